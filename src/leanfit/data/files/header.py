"""Find the line that names the columns, among titles above it and units below."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from leanfit.data.files.marks import is_mark
from leanfit.data.files.numbers import looks_numeric
from leanfit.data.files.options import Account, option
from leanfit.data.files.records import Record
from leanfit.errors import LeanfitError, counted, quoted

HEAD_ROWS = 80
_UNIT = re.compile(r"[(\[].*[)\]]")


class Header(NamedTuple):
    names: list[str]  # with "" for a column that has none
    line: int  # 0 if no line names the columns
    data_line: int  # the data starts here or later


def find_header(head: Sequence[Record], account: Account) -> Header:
    """From the first rows of a file or a sheet."""
    rows = [Record(r.line, [c.strip() for c in r.cells]) for r in head if not r.is_blank]
    if not rows:
        raise LeanfitError(f"`{account.name}` is empty.")
    sample, given = _Sample(rows, account), account.options.header
    if given is None:
        top = sample.names_row()
    elif (top := next((row for row in rows if row.line == given), None)) is None and given:
        raise LeanfitError(f"Line {given:,} of `{account.name}` is empty, so it names no columns.")
    if top is None:
        start = rows[0] if given == 0 else sample.start
        _note_above(rows, start, account)
        return Header([""] * len(start.cells), 0, start.line + (account.options.skip or 0))
    if given is None:
        _note_above(rows, top, account)
    skip = account.options.skip
    if skip is None:
        skip = sample.units_under(top)
    later = [row.line for row in head if row.line > top.line][skip:]
    data_line = later[0] if later else max(top.line + skip + 1, head[-1].line + 1)
    return Header(_names(top, account), top.line, data_line)


def _note_above(rows: Sequence[Record], top: Record, account: Account) -> None:
    if above := sum(row.line < top.line for row in rows):
        lines = counted(above, "line")
        account.assume(f"The table starts at line {top.line:,}, under {lines} of other text.")


def _names(top: Record, account: Account) -> list[str]:
    names = [" ".join(name.splitlines()) for name in top.cells]
    if twice := [name for name, count in Counter(names).items() if name and count > 1]:
        raise LeanfitError(
            f"Line {top.line:,} of `{account.name}` names more than one column {quoted(twice)}. "
            "Give each its own name."
        )
    return names


class _Sample:
    """The first rows that are not blank. The later ones show what the data looks like."""

    def __init__(self, rows: Sequence[Record], account: Account) -> None:
        self.rows, self.account = rows, account
        sizes = [len(row.filled) for row in rows]
        most = max(sizes[len(rows) // 3 :])
        self.full = [row for row, size in zip(rows, sizes, strict=True) if size > most / 2]
        self.start = self._with_corner(self.full[0])
        self.numeric = self._numeric_columns(self.full[(len(self.full) + 1) // 2 :][-20:])

    def names_row(self) -> Record | None:
        top = self._after_details()
        if self._is_data(top):
            return self._numbers_as_names(top)
        while (below := self._below(top)) and self._is_names(below) and not self._is_units(below):
            if len(below.filled) <= len(set(top.cells) - {""}):
                break
            top = below  # The one above names groups of columns, or is a title in several cells.
        return top

    def units_under(self, top: Record) -> int:
        """How many lines under the names are not data."""
        below = self._below(top)
        if not (below and self._is_names(below)):
            return 0
        if self._is_units(below):
            self.account.assume(f"Line {below.line:,} holds units, and was left out.")
            return below.line - top.line
        if len(self.numeric) > 1:
            raise LeanfitError(
                f"Line {below.line:,} of `{self.account.name}` has text, such as "
                f"`{self._words(below)[0]}`, in every column of numbers. If it names the columns, "
                f"give {option('header', below.line)}. To leave it out, give "
                f"{option('skip', below.line - top.line)}."
            )
        return 0

    def _with_corner(self, first: Record) -> Record:
        """Names for half of the columns or fewer still count, if data follows them at once."""
        above = [row for row in self.rows if row.line == first.line - 1]
        has_numbers = any(map(looks_numeric, first.cells))
        is_names = above and has_numbers and len(above[0].filled) >= len(first.filled) / 2
        is_corner = above and (len(above[0].filled) > 1 or not above[0].cells[0])
        return above[0] if is_names and (is_corner or len(above[0].cells) == 1) else first

    @staticmethod
    def _numeric_columns(rows: Sequence[Record]) -> list[int]:
        votes: Counter[int] = Counter()
        for row in rows:
            for position, cell in enumerate(row.cells):
                if cell and not is_mark(cell):
                    votes[position] += 1 if looks_numeric(cell) else -1
        return sorted(position for position, vote in votes.items() if vote > 0)

    def _after_details(self) -> Record:
        """Pass over lines such as `Exported by, Ann`, which end at a blank line or at a colon."""
        top, data_rows = self.start, 0
        for before, row in pairwise(self.rows):
            if row.line <= top.line:
                continue
            data_rows += self._is_data(before) and before in self.full
            if data_rows > 1:
                break
            is_apart = row.line > before.line + 1 or before.cells[0].endswith(":")
            if is_apart and row in self.full and self._is_names(row):
                top = row
        return top

    def _below(self, top: Record) -> Record | None:
        return next((row for row in self.rows if row.line > top.line), None)

    def _in_numeric(self, row: Record) -> list[str]:
        return [row.cells[at] if at < len(row.cells) else "" for at in self.numeric]

    def _words(self, row: Record) -> list[str]:
        return [cell for cell in self._in_numeric(row) if cell and not is_mark(cell)]

    def _is_data(self, row: Record) -> bool:
        words = self._words(row)
        return bool(words) and all(map(looks_numeric, words))

    def _is_names(self, row: Record) -> bool:
        words = self._words(row)
        return bool(words) and not any(map(looks_numeric, words)) and not self._recurs(row)

    def _recurs(self, row: Record) -> bool:
        """Whether some text of the row comes again under it, as levels do and names do not."""
        later = [other for other in self.rows if other.line > row.line and other.cells != row.cells]
        return any(
            other.cells[at : at + 1] == [row.cells[at]]
            for at in row.filled
            if not looks_numeric(row.cells[at]) and not is_mark(row.cells[at])
            for other in later
        )

    def _is_units(self, row: Record) -> bool:
        """In brackets, or else standing over the numbers alone."""
        if all(_UNIT.fullmatch(word) for word in self._words(row)):
            return True
        has_text_columns = len(self.full[-1].filled) > len(self.numeric)
        return has_text_columns and len(self.numeric) > 1 and set(row.filled) <= set(self.numeric)

    def _numbers_as_names(self, top: Record) -> Record | None:
        """Years and doses name columns too. Such names rise from left to right."""
        words = self._words(top)
        values = [int(word) for word in words if word.isdecimal()]
        is_rising = len(values) == len(words) and all(a < b for a, b in pairwise(values))
        if not is_rising or self._recurs(top):
            text = "No line names the columns, so they are `column_1`, `column_2` and so on."
            self.account.assume(text, is_bold=True)
            return None
        are_years = len(values) > 1 and values[0] >= 1800 and values[-1] <= 2200
        if are_years or (not top.cells[0] and self.full[-1].cells[0]):
            return top
        raise LeanfitError(
            f"Line {top.line:,} of `{self.account.name}` is numbers, and could be names or data. "
            f"Give {option('header', top.line)} for names, or {option('header', 0)} for data."
        )
