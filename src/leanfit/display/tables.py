"""Plain columns as a grid to read, or as CSV that a spreadsheet shows and never runs."""

from typing import TYPE_CHECKING

from leanfit.display.blocks import Field, Grid
from leanfit.display.numbers import counts, labels, numbers, p_values

if TYPE_CHECKING:
    from polars import Series

    from leanfit.display.columns import Columns

_FORMULA = r"^\s*[=+\-@\uff1d\uff0b\uff0d\uff20]"  # Excel obeys the full-width signs too
_SIGN_OR_NUMBER = r"^[-+]((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?$"
_EXACT = 1e12  # whole numbers below this are written digit by digit


def to_grid(columns: "Columns", caption: str = "", footnote: str = "") -> Grid:
    """Every row, with the numbers rounded as in a summary."""
    from leanfit.display.columns import plain_columns

    return Grid(list(map(_field, plain_columns(columns))), caption, footnote)


def to_csv(columns: "Columns", has_header: bool = True) -> str:
    """Numbers in full, text in quotes, and missing values blank.

    Text that starts as a formula does gets a tab before it, which a spreadsheet does not show.
    """
    import polars as pl

    from leanfit.display.columns import plain_columns

    series = plain_columns(columns)
    if not series:
        return ""
    names = _guarded(pl.Series([column.name for column in series]))
    header = ",".join('"{}"'.format(name.replace('"', '""')) for name in names)
    safe = (_guarded(column) if column.dtype == pl.String else column for column in series)
    body = pl.DataFrame({str(place): column for place, column in enumerate(safe)})
    # Only inside quotes is a tab or a semicolon sure not to start a new cell.
    return f"{header}\n" * has_header + body.write_csv(
        include_header=False, quote_style="non_numeric"
    )


def _field(column: "Series") -> Field:
    name, values = column.name, column.to_list()
    if not column.dtype.is_float():
        return Field(name, labels(name, values).cells, numeric=column.dtype.is_numeric())
    if name.startswith("p_value") or name.endswith("_p_value"):
        return p_values(name, values)
    is_whole = ((column == column.round()) & (column.abs() < _EXACT)).all()
    return counts(name, values) if is_whole else numbers(name, values)


def _guarded(texts: "Series") -> "Series":
    is_formula = texts.str.contains(_FORMULA)
    if not is_formula.any():
        return texts
    return ("\t" + texts).zip_with(is_formula & ~texts.str.contains(_SIGN_OR_NUMBER), texts)
