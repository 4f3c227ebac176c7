"""What the top of a text file shows: its separator, its names, and where its data starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from leanfit.data.files.content import not_text
from leanfit.data.files.header import HEAD_ROWS, Header, find_header
from leanfit.data.files.options import Account
from leanfit.data.files.records import DECLARED, Record, first_records, records, separator_of

_SEPARATOR_WORDS = {";": "Semicolons", "\t": "Tabs", " ": "Spaces", "|": "Bars"}
_BINARY = re.compile(r"PK\x03|PAR1|ARROW1|\$FL[23]|\x1f")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Header
    rows: Sequence[Record]  # the first of the data

    @staticmethod
    def of(head: str, account: Account) -> "Layout":
        options = account.options
        if head.count("\0") > len(head) / 10 or _BINARY.match(head):
            raise not_text(account)
        separator = options.separator or separator_of(head, options.format == "csv")
        if separator in _SEPARATOR_WORDS and not options.separator:
            account.assume(f"{_SEPARATOR_WORDS[separator]} separate the columns.")
        top = first_records(head, separator, HEAD_ROWS + (options.header or 0))
        top = top or list(records(head, separator, account.name))  # raises what stopped the first
        header = find_header(top[1:] if DECLARED.match(head) else top, account)
        rows = [row for row in top if row.line >= header.data_line and not row.is_blank]
        if _lacks_corner(header, rows):
            header = header._replace(names=["", *header.names])
        return Layout(separator, header, rows)

    @property
    def width(self) -> int:
        return len(self.header.names)


def _lacks_corner(header: Header, rows: Sequence[Record]) -> bool:
    """R's `write.table` puts a row name before each row, and nothing above them."""
    return (
        bool(header.line)
        and all(len(row.cells) == len(header.names) + 1 for row in rows)
        and any(row.cells[-1].strip() for row in rows)
        and len({row.cells[0] for row in rows}) == len(rows) > 1
    )
