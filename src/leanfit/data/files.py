"""Read a table from a file."""

import csv
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from leanfit.data.provenance import Source, remember
from leanfit.errors import LeanfitError, counted, quoted, suggestion

_MISSING_MARKS = ["", "NA"]
# Those of Minitab, SAS, SPSS and Excel. In a column of text, any of these could be a true level.
_MARKS_AMONG_VALUES = ["*", ".", "#N/A", "N/A", "n/a"]


def read(path: str | os.PathLike[str]) -> pl.DataFrame:
    """Read a CSV or Parquet file into a Polars table.

    In a CSV file the first line names the columns, an empty cell or `NA` is missing, and each
    column's type is decided from all of its rows.
    """
    if not isinstance(path, str | os.PathLike):
        raise LeanfitError(f"`read` takes the path of a file, not a {type(path).__name__}.")
    try:
        file = Path(path).expanduser()
        is_file = file.is_file()
    except (OSError, RuntimeError) as error:
        raise LeanfitError(f"Cannot look for the file: {error}") from None
    if not is_file:
        raise LeanfitError(_describe_absent(file))
    try:
        is_parquet = file.suffix.lower() in (".parquet", ".pq")
        table = pl.read_parquet(file, glob=False) if is_parquet else _read_csv(file)
        return remember(table, Source("read", os.fspath(path), {}))
    except (pl.exceptions.PolarsError, OSError, UnicodeError, csv.Error) as error:
        reason = str(error).partition("\n")[0]
        raise LeanfitError(
            f"Cannot read `{file}`: {reason}. It should be Parquet, or CSV in UTF-8."
        ) from None


def _read_csv(file: Path) -> pl.DataFrame:
    try:
        cells = pl.read_csv(file, has_header=False, infer_schema=False, glob=False)
    except pl.exceptions.PolarsError:
        _filled_rows(file)  # names the faulty line, if it can
        raise
    names = _names(cells.row(0), file)
    # Polars pads a short or blank line with nulls, so only then need the lines be counted.
    if cells.width > 1 and cells.to_series(-1).has_nulls():
        cells = cells.filter(pl.Series(_filled_rows(file)))
    columns = [_typed(column).alias(name) for name, column in zip(names, cells[1:], strict=True)]
    first = columns[0]
    if not cells.item(0, 0) and first.dtype.is_integer() and first.n_unique() == len(first) > 2:
        # R and pandas save their row names like this. As text, `.` does not take them for data.
        columns[0] = first.cast(pl.String)
    return pl.DataFrame(columns)


def _names(header: Sequence[str | None], file: Path) -> list[str]:
    names = [(name or "").strip() or f"column_{n}" for n, name in enumerate(header, 1)]
    if any("\r" in name.replace("\r\n", "") for name in names):
        raise LeanfitError(f"The lines of `{file}` end in a bare carriage return. Save it as CSV.")
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise LeanfitError(f"Line 1 of `{file}` names more than one column {quoted(twice)}.")
    if len(names) == 1 and any(mark in names[0] for mark in ";\t|"):
        raise LeanfitError(f"The columns of `{file}` are not separated by commas. Save it as CSV.")
    return names


def _filled_rows(file: Path) -> list[bool]:
    """Which rows are not blank lines. Each of those must have a cell for every column."""
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = csv.reader(lines)
        if not (names := _names(next(rows, []), file)):
            raise LeanfitError(f"Line 1 of `{file}` is empty. It should name the columns.")
        filled = [True]
        for row in rows:
            filled.append(len(row) > 1 or bool("".join(row).strip()))
            if filled[-1] and len(row) != len(names):
                raise LeanfitError(
                    f"Line {rows.line_num} of `{file}` has {counted(len(row), 'cell')}, but line 1 "
                    f"names {counted(len(names), 'column')}. Check its commas and quotation marks."
                )
    return filled


def _typed(cells: pl.Series) -> pl.Series:
    """The column in the first type that every one of its cells can take."""
    text = cells.str.strip_chars()
    text = text.set(text.is_in(_MISSING_MARKS), None)
    is_marked = text.is_in(_MARKS_AMONG_VALUES)
    values = text.set(is_marked, None) if is_marked.any() and not is_marked.all() else text
    first = values.drop_nulls().head(50)
    for convert in (_integers, _floats, _booleans, _dates):
        if not convert(first).has_nulls():
            typed = convert(values)
            if typed.null_count() == values.null_count():
                return typed
    return text


def _integers(text: pl.Series) -> pl.Series:
    return text.cast(pl.Int64, strict=False)


def _floats(text: pl.Series) -> pl.Series:
    return text.cast(pl.Float64, strict=False)


def _booleans(text: pl.Series) -> pl.Series:
    truth = {"true": True, "false": False}
    return text.str.to_lowercase().replace_strict(truth, default=None, return_dtype=pl.Boolean)


def _dates(text: pl.Series) -> pl.Series:
    is_iso = text.str.contains(r"^\d{4}-\d\d-\d\d$")
    return text.set(~is_iso.fill_null(True), None).str.to_date("%Y-%m-%d", strict=False)


def _describe_absent(file: Path) -> str:
    if file.is_dir():
        return f"`{file}` is a folder. Name a CSV or Parquet file."
    siblings = [path.name for kind in ("csv", "parquet") for path in file.parent.glob(f"*.{kind}")]
    return f"No file `{file}`. {suggestion(file.name, sorted(siblings))}".strip()
