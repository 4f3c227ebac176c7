"""Read a table from a file."""

import os
from collections import Counter
from pathlib import Path

import polars as pl

from leanfit.errors import LeanfitError, quoted, suggestion

_MISSING_MARKS = ["", "NA"]


def read(path: str | os.PathLike[str]) -> pl.DataFrame:
    """Read a CSV or Parquet file into a Polars table.

    In a CSV file the first line names the columns, an empty cell or `NA` is missing, and each
    column's type is decided from all of its rows.
    """
    file = Path(path).expanduser()
    if not file.is_file():
        raise LeanfitError(_describe_absent(file))
    try:
        if file.suffix.lower() in (".parquet", ".pq"):
            return pl.read_parquet(file, glob=False)
        return _read_csv(file)
    except (pl.exceptions.PolarsError, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise LeanfitError(
            f"Cannot read `{file}`: {reason}. It should be Parquet, or CSV in UTF-8."
        ) from None


def _read_csv(file: Path) -> pl.DataFrame:
    header = pl.read_csv(file, has_header=False, n_rows=1, infer_schema=False, glob=False).row(0)
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise LeanfitError(f"Line 1 of `{file}` names more than one column {quoted(twice)}.")
    if len(header) == 1 and any(mark in (header[0] or "") for mark in ";\t"):
        raise LeanfitError(f"The columns of `{file}` are not separated by commas. Save it as CSV.")
    cells = pl.read_csv(file, infer_schema=False, glob=False)
    return pl.DataFrame([_typed(column) for column in cells])


def _typed(cells: pl.Series) -> pl.Series:
    """The column in the first type that every one of its cells can take."""
    text = cells.str.strip_chars()
    text = text.set(text.is_in(_MISSING_MARKS), None)
    first = text.drop_nulls().head(50)
    for convert in (_integers, _floats, _booleans, _dates):
        if not convert(first).has_nulls():
            typed = convert(text)
            if typed.null_count() == text.null_count():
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
