"""Lines of text as numbered rows of cells, and the separator that makes a table of them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from leanfit.data.files.numbers import looks_numeric
from leanfit.errors import LeanfitError

NO_SEPARATOR = "\x1f"  # for a file of one column
_SEPARATORS = "\t;|,"  # A tie goes to the one that is least likely within a cell.
_SAMPLE_LINES = 50
DECLARED = re.compile(r'"?sep=(.)"?\s*$', re.MULTILINE)  # Excel's convention


class Record(NamedTuple):
    line: int  # where it starts, from 1
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not "".join(self.cells).strip()

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that hold something."""
        return [position for position, cell in enumerate(self.cells) if cell.strip()]


def records(text: str, separator: str, name: str, lines_before: int = 0) -> Iterator[Record]:
    """Every row, blank ones too. A quotation mark that swallows the lines after it is an error."""
    lines = io.StringIO(text, newline=None).readlines()
    if separator == " ":
        lines = [line.replace("\t", " ").strip(" \n") + "\n" for line in lines]
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    done = 0
    try:
        for cells in rows:
            is_open_at_end = rows.line_num == len(lines) and lines[-1].count('"') % 2
            if rows.line_num > done + 1 or is_open_at_end:
                own = lines[done : rows.line_num]
                next(csv.reader(own, delimiter=separator, skipinitialspace=True, strict=True))
            yield Record(done + 1, cells)
            done = rows.line_num
    except csv.Error:
        raise LeanfitError(
            f"Line {lines_before + done + 1:,} of `{name}` opens quotation marks that do not "
            "close with the cell. Correct them, or see whether the file is cut off."
        ) from None


def first_records(text: str, separator: str, most: int) -> list[Record]:
    """The rows at the top of a file. Its text may stop in the middle of one."""
    found: list[Record] = []
    with suppress(LeanfitError):
        found.extend(islice(records(text, separator, ""), most))
    return found


def separator_of(head: str, is_csv: bool) -> str:
    """The separator that gives the most lines the same number of cells."""
    if declared := DECLARED.match(head):
        return declared[1]
    lines = list(islice(filter(str.strip, io.StringIO(head, newline=None)), _SAMPLE_LINES))
    sample = "".join(lines)
    if len(lines) > 1 and "," not in lines[0] and all(map(_is_one_number, lines[1:])):
        return NO_SEPARATOR
    scores = {mark: _evenness(_rows(sample, mark)) for mark in _SEPARATORS if mark in sample}
    if " " in sample and max(scores.values(), default=0) < 1:
        scores[" "] = _evenness_by_spaces(_rows(sample, " "), is_csv)
    best = max(scores, key=scores.__getitem__, default=NO_SEPARATOR)
    # A line or two with the mark is a ragged table if the first is among them, and else text.
    is_table = scores.get(best, 0) > 0.25 or (scores.get(best, 0) and best in lines[0].strip())
    return best if is_table else NO_SEPARATOR


def _is_one_number(line: str) -> bool:
    """Such as `1,5`, which under a single name is one number and not two."""
    return bool(re.fullmatch(r"(-?[\d.]+(,\d+)?|NA)\s*", line))


def _rows(sample: str, separator: str) -> list[list[str]]:
    return [record.cells for record in first_records(sample, separator, _SAMPLE_LINES)]


def _evenness(rows: Sequence[list[str]]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0.0


def _evenness_by_spaces(rows: Sequence[list[str]], is_csv: bool) -> float:
    """Spaces are common within cells, so they separate only where nothing speaks against it."""
    if is_csv and not any(looks_numeric(cell) for row in rows[1:] for cell in row):
        return 0.0
    clean = [
        row if all(looks_numeric(cell) or not set(cell) & set(",;|") for cell in row) else []
        for row in rows
    ]
    is_one_column = sum(len(row) == 1 for row in rows) >= 0.3 * len(rows)
    return 0.0 if is_one_column or (evenness := _evenness(clean)) < 0.5 else evenness
