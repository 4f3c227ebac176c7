"""Tell a column of values with a stray cell from a factor whose levels are mostly numbers."""

import polars as pl

from leanfit.data.files.meanings import FEW_LEVELS, Meaning
from leanfit.data.files.options import Account, option
from leanfit.errors import counted

_PLURALS = {"number": "numbers", "date": "dates", "boolean": "true or false"}
_SMALL_COUNT = 20
_FEW_STRAYS = 3
_NO_LABEL = r"^(#.*|[^\p{L}\d]*)$"  # such as #DIV/0!, ? and -


def stray_cells(
    column: pl.Series, cells: pl.Series, is_stray: pl.Series, meaning: Meaning, account: Account
) -> str:
    """The message on the first cell that does not fit, or "" if the column is rightly text.

    `cells` are the column's distinct cells, in the order of the meaning's values.
    """
    strays, name = cells.filter(is_stray), column.name
    rows = column.is_in(strays.implode()).arg_true()
    n_fitting = int(column.is_in(cells.filter(~is_stray).implode()).sum())
    if name not in account.options.types and not _is_slip(strays, len(rows), n_fitting, meaning):
        return ""
    cell = str(column[rows[0]]).strip()
    shown = cell if len(cell) <= 60 else f"{cell[:57]}..."
    others = f", and {counted(len(rows) - 1, 'other row')} do not fit" if len(rows) > 2 else ""
    return (
        f"Column `{name}` of `{account.name}` looks like {_PLURALS[meaning.type]}, but row "
        f"{account.rows_before + rows[0] + 1:,} holds `{shown}`{others}. Correct it; or give "
        f"{option('missing', ['NA', shown])} if it marks a missing value, or "
        f"{option('types', {name: 'text'})} if these are labels."
    )


def _is_slip(strays: pl.Series, n_strays: int, n_fitting: int, meaning: Meaning) -> bool:
    values = meaning.values.drop_nulls().unique()
    if meaning.type == "boolean" or len(values) < 2:
        return False
    if meaning.unit and len(values) > FEW_LEVELS:  # the rest are in another unit
        return n_strays <= n_fitting
    if len(strays) > max(_FEW_STRAYS, len(values) / 20) or len(strays) >= len(values):
        return False
    if meaning.type == "date" or len(values) > FEW_LEVELS:
        return True
    # Levels repeat, or else they are small counts such as 1, 2, 3 and "4 or more".
    are_counts = values.dtype.is_integer() and (values.abs() <= _SMALL_COUNT).all()
    are_levels = are_counts or n_fitting >= 2 * len(values)
    return not are_levels or strays.str.contains(_NO_LABEL).all()
