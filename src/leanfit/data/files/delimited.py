"""Text with separators. Polars parses a regular file, and the `csv` module any other."""

from itertools import islice
from pathlib import Path

import polars as pl

from leanfit.data.files.body import count_footer, table_of, tail_rows
from leanfit.data.files.content import content_of, encoding_of, is_compressed, text_of
from leanfit.data.files.layout import Layout
from leanfit.data.files.options import Account
from leanfit.data.files.records import Record, records
from leanfit.data.files.regular import regular_cells
from leanfit.errors import LeanfitError, counted

_HEAD_BYTES = 1 << 15
_HEAD_LINES = 30  # more, however long they are


def read_delimited(file: Path, account: Account) -> pl.DataFrame:
    options = account.options
    if not (is_compressed(file) or options.encoding or options.header) and (head := _head(file)):
        layout, text = Layout.of(head, account), None
        cells = regular_cells(file, layout, options)
    else:
        text = text_of(content_of(file), account)
        layout = Layout.of(text[: text.find("\n", 32 * _HEAD_BYTES) + 1 or None], account)
        cells = regular_cells(text.encode("utf-8", "replace"), layout, options)
    if cells is None:
        cells = any_cells(text or text_of(content_of(file), account), layout, account)
    return table_of(cells, layout.header, account, layout.separator)


def _head(file: Path) -> str | None:
    """The first lines, if they are in UTF-8, which Polars can read where it lies."""
    with file.open("rb") as stream:
        head = b"".join([*stream.readlines(_HEAD_BYTES), *islice(stream, _HEAD_LINES)])
    return head.decode("utf-8-sig") if encoding_of(head) == "utf_8" else None


def any_cells(text: str, layout: Layout, account: Account) -> pl.DataFrame:
    header, width = layout.header, layout.width
    every = records(text, layout.separator, account.name, account.lines_before)
    rows = [row for row in every if row.line >= header.data_line]
    while rows and rows[-1].is_blank:
        rows.pop()
    del rows[len(rows) - count_footer(rows[-tail_rows(account) :], account) :]
    named = max((at + 1 for at, name in enumerate(header.names) if name), default=width)
    kept = []
    for row in rows:
        if row.is_blank:
            continue
        if len(cells := row.cells) != width:
            if len(cells) < named or "".join(cells[width:]).strip():
                is_cut = row is rows[-1] and len(cells) < named
                raise _ragged(row, named, header.line, is_cut, account)
            cells = [*cells, *[""] * width][:width]
        kept.append(cells)
    return pl.DataFrame(kept, {f"column_{n}": pl.String for n in range(width)}, orient="row")


def _ragged(row: Record, width: int, names_at: int, is_cut: bool, account: Account) -> LeanfitError:
    standard = f"line {names_at:,} names" if names_at else "the first row has"
    found = counted(len(row.cells), "cell")
    advice = "The file may be cut off." if is_cut else "Check its separators and quotation marks."
    return LeanfitError(
        f"Line {account.lines_before + row.line:,} of `{account.name}` has {found}, but "
        f"{standard} {counted(width, 'column')}. {advice}"
    )
