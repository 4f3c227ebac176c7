"""From the cells under the header to a table: without footers, totals and empty margins."""

import re
from collections.abc import Mapping, Sequence

import polars as pl

from leanfit.data.files.columns import require_columns, with_types
from leanfit.data.files.header import Header
from leanfit.data.files.numbers import MARKS, looks_numeric, taken_apart
from leanfit.data.files.options import Account, option
from leanfit.data.files.records import Record
from leanfit.data.table import ROW_NAMES
from leanfit.errors import counted, quoted

_NOTE = re.compile(r"(?i)(sources?|notes?)\b.*:|#|\*\s*\w|```|©|\(\d+ rows|(generated|exported) ")
_SUMMARY = re.compile(r"(?i)((grand|overall) )?(totals?|sum|mean|average):?")
_MOST_SUMMARIES = 3
_UNNAMED = re.compile(
    r"|Unnamed: 0|\.\.\.1"
)  # as R leaves it, and as pandas and readr save it again


def tail_rows(account: Account) -> int:
    """How many of the last rows `count_footer` needs."""
    return 30 + 2 * (account.options.footer or 0)


def count_footer(tail: Sequence[Record], account: Account) -> int:
    """How many of the last rows, blank ones included, are notes under the table."""
    if (given := account.options.footer) is not None:
        filled = [at for at, row in enumerate(tail) if not row.is_blank]
        return len(tail) - (filled[-given:] or [0])[0] if given else 0
    widest = max((len(row.filled) for row in tail), default=0)
    end = len(tail)
    while end and len(tail[end - 1].filled) <= (widest > 1):
        end -= 1
    start = next((at for at in range(end, len(tail)) if _opens_notes(tail, at)), len(tail))
    if notes := sum(not row.is_blank for row in tail[start:]):
        account.assume(f"The text under the table, {counted(notes, 'line')}, was left out.")
    return len(tail) - start


def _opens_notes(tail: Sequence[Record], at: int) -> bool:
    """A lone cell could also be a row with gaps, or what is left of one in a file cut off."""
    row, before = tail[at], tail[at - 1]
    if row.is_blank:
        return all(later.is_blank for later in tail[at:])
    text, position = row.cells[row.filled[0]].strip(), row.filled[0]
    is_among_numbers = position in before.filled and looks_numeric(before.cells[position].strip())
    is_prose = " " in text and is_among_numbers and not looks_numeric(text)
    return bool(_NOTE.match(text)) or is_prose or (before.is_blank and not looks_numeric(text))


def table_of(cells: pl.DataFrame, header: Header, account: Account, separator: str) -> pl.DataFrame:
    """The finished table, from its rows. Some columns may be numbers already."""
    rows = finished_rows(cells, kept_columns(cells, header, account), header, account)
    require_columns(rows, account)
    return with_types(rows, account, separator)


def finished_rows(
    cells: pl.DataFrame, names: Mapping[int, str], header: Header, account: Account
) -> pl.DataFrame:
    """The columns at these positions, named, without the rows that are not data."""
    named = pl.DataFrame([cells.to_series(at).alias(name) for at, name in names.items()])
    if named.width and account.options.types.get(named.columns[0]) == "text":  # row names
        named = named.with_columns(named.to_series(0).cast(pl.String))
    if header.line and named.height:
        named = _without_repeated_header(named, account)
    return _without_summaries(named, account) if account.options.footer is None else named


def kept_columns(cells: pl.DataFrame, header: Header, account: Account) -> dict[int, str]:
    """The name of each column that is part of the table, by its position."""
    names = [*header.names, *[""] * (cells.width - len(header.names))]
    kept = {at: names[at] for at, column in enumerate(cells) if names[at] or not _is_empty(column)}
    if header.line and len(kept) > 1 and _UNNAMED.fullmatch(kept[first := min(kept)]):
        if (name := _row_names(cells.to_series(first), names, account)) is None:
            del kept[first]
        else:
            kept[first] = name
    return {
        at: name or _unused(f"column_{n}", names) for n, (at, name) in enumerate(kept.items(), 1)
    }


def _is_empty(column: pl.Series) -> bool:
    if column.dtype != pl.String:
        return column.count() == 0
    return (column.str.strip_chars() == "").all()


def _unused(name: str, names: Sequence[str]) -> str:
    return _unused(f"{name}_", names) if name in names else name


def _row_names(column: pl.Series, names: Sequence[str], account: Account) -> str | None:
    """R and pandas save their row names first, without a name. Mere numbering says nothing."""
    if column.has_nulls() or column.n_unique() < len(column):
        return ""
    text = column.str.strip_chars() if column.dtype == pl.String else column
    number = text.cast(pl.Int64, strict=False)
    if column.dtype.is_float() or (number.has_nulls() and all(map(looks_numeric, text.head(9)))):
        return ""
    if not number.has_nulls() and number.min() in (0, 1) and (number.diff() == 1).all():
        account.assume("The first column only numbers the rows, and was left out.")
        return None
    name = _unused(ROW_NAMES, names)
    account.assume(f"The first column has no name. It was read as text, and called `{name}`.")
    account.options.types = {name: "text", **account.options.types}
    return name


def _without_repeated_header(table: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Files that were joined end to end have their names in the middle."""
    if table.width < 2 or any(dtype != pl.String for dtype in table.dtypes):
        return table
    is_names = pl.all_horizontal(column.eq_missing(column.name) for column in table)
    rows = table.filter(~is_names)
    if repeats := table.height - rows.height:
        account.assume(f"The repeat of the names, in {counted(repeats, 'row')}, was left out.")
    return rows


def _without_summaries(table: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Leave out last rows such as `Total`, if their numbers are the sums or means of the rest."""
    labels: list[str] = []
    for row in reversed(table.tail(_MOST_SUMMARIES).rows()):
        found = [c.strip() for c in row if isinstance(c, str) and _SUMMARY.fullmatch(c.strip())]
        if not found or table.height - len(labels) <= 2:
            break
        labels.insert(0, found[0])
    if labels and account.lines_before and all(_is_once(label, table) for label in labels):
        # This is the end of a streamed file, whose other rows are not at hand to be added up.
        account.assume(
            f"The last of the rows, {quoted(labels)}, was taken for a summary and left out. "
            f"To keep it, give {option('footer', 0)}.",
            is_bold=True,
        )
        return table.head(-len(labels))
    for count in range(len(labels), 0, -1):
        rest, summaries = table.head(-count), table.tail(count)
        if all(_sums_up(row, rest) for row in summaries.iter_slices(1)):
            account.assume(f"The summary under the table, {quoted(labels[-count:])}, was left out.")
            return rest
    if labels and "total" in labels[-1].lower() and _is_once(labels[-1], table):
        account.assume(
            f"The last row is labelled `{labels[-1]}`, but is not the sum of the others, and was "
            f"kept. To leave it out, give {option('footer', 1)}.",
            is_bold=True,
        )
    return table


def _is_once(label: str, table: pl.DataFrame) -> bool:
    return sum((column == label).sum() for column in table if column.dtype == pl.String) <= 1


def _sums_up(row: pl.DataFrame, rest: pl.DataFrame) -> bool:
    """Whether most of the row's numbers are, to rounding, the sum or the mean of their column."""
    verdicts = []
    for last, column in zip(row, rest, strict=True):
        readings = [each for each in _as_numbers(pl.concat([column, last])) if each[-1] is not None]
        if readings:
            verdicts.append(any(_is_summary(each[-1], each.head(-1)) for each in readings))
    return any(verdicts) and sum(verdicts) >= len(verdicts) / 2


def _as_numbers(column: pl.Series) -> list[pl.Series]:
    if column.dtype != pl.String:
        return [column.cast(pl.Float64)] if column.dtype.is_numeric() else []
    written = taken_apart(column.str.strip_chars())
    return [written.values(mark).cast(pl.Float64) for mark in MARKS]


def _is_summary(value: float, others: pl.Series) -> bool:
    total, count = float(others.fill_nan(None).sum()), others.count()
    decimals = len(f"{value:.12g}".partition(".")[2])
    slack = 0.5 * 10.0**-decimals * bool(decimals) + 1e-9 * abs(value)
    return count > 1 and min(abs(total - value), abs(total / count - value)) <= slack
