"""Polars tables. Arrow tables, dicts and files become these too."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leanfit.data.columns import Column, Factor, days, from_booleans, from_text, labelled
from leanfit.data.table import Columns, Table, unusable

# Polars can borrow a NumPy array's memory, which its owner may then change. Columns up to this
# length are copied. Longer ones are shared, and a fit that reads them again checks them.
_COPIED_ROWS = 100_000
_SHORT_TEXT = 2_000


class PolarsTable(Table):
    native: pl.DataFrame

    def __init__(self, frame: pl.DataFrame) -> None:
        super().__init__(frame.clone(), frame.columns)

    def _convert(self, position: int) -> Column:
        return polars_column(self.native.to_series(position))

    @staticmethod
    def build(columns: Columns) -> pl.DataFrame:
        return pl.DataFrame([_series(name, values) for name, values in columns.items()])

    def extended(self, columns: Mapping[str, NDArray[np.float64]]) -> pl.DataFrame:
        return self.native.with_columns(self.build(columns).get_columns())


def _series(name: str, values: NDArray[Any] | Sequence[Any]) -> pl.Series:
    if isinstance(values, np.ndarray):
        return pl.Series(name, values.copy(), nan_to_null=True)
    return pl.Series(name, values)


def polars_column(series: pl.Series) -> Column:
    """A Polars series as numbers or a factor."""
    dtype = series.dtype
    if dtype.is_numeric() or isinstance(dtype, pl.Null):
        is_plain = isinstance(dtype, pl.Float64 | pl.Float32 | pl.Int64 | pl.Int32)
        values = (series if is_plain else series.cast(pl.Float64)).to_numpy()
        return values.copy() if len(values) <= _COPIED_ROWS else values
    if isinstance(dtype, pl.String | pl.Categorical):
        return from_text(series.to_list()) if len(series) <= _SHORT_TEXT else _long_text(series)
    if isinstance(dtype, pl.Enum):
        return Factor(_codes(series), tuple(dtype.categories), ordered=True)
    if isinstance(dtype, pl.Boolean):
        return from_booleans(series.fill_null(False).to_numpy(), series.is_null().to_numpy())
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        return days(series.to_numpy())
    raise unusable(series.name, dtype)


def _long_text(series: pl.Series) -> Factor:
    # Hashing every row once is enough when a sample already shows all the levels.
    sample = series.gather_every(max(1, len(series) // 5_000))
    labels = sample.unique().drop_nulls().to_list()
    coded = series.cast(pl.Enum(labels), strict=False)
    if coded.null_count() > series.null_count():
        labels = series.unique().drop_nulls().to_list()
        coded = series.cast(pl.Enum(labels))
    return labelled(_codes(coded), labels)


def _codes(series: pl.Series) -> NDArray[np.int32]:
    return series.to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
