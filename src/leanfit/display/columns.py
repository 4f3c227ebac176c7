"""Columns of any type, reduced to the few types that a file can hold."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import polars as pl

Columns: TypeAlias = Mapping[str, Iterable[Any]] | pl.DataFrame


def plain_columns(columns: Columns) -> list[pl.Series]:
    """Each column as numbers, booleans or text, with nulls for whatever is missing."""
    named = columns.to_dict() if isinstance(columns, pl.DataFrame) else columns
    return [_plain(_series(values)).alias(_encodable(name)) for name, values in named.items()]


def _series(values: Iterable[Any]) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, np.ndarray) and values.dtype.kind in "fiub" and values.itemsize <= 8:
        return pl.Series(values)
    cells = [cell.item() if isinstance(cell, np.number | np.bool_) else cell for cell in values]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds == {int, float}:
        return pl.Series(cells, dtype=pl.Float64)
    if kinds in ({float}, {bool}) or (kinds == {int} and all(abs(n or 0) < 2**63 for n in cells)):
        return pl.Series(cells)
    return pl.Series(list(map(_text, cells)), dtype=pl.String)


def _plain(series: pl.Series) -> pl.Series:
    dtype = series.dtype
    if dtype.is_float():
        return series.fill_nan(None)
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.String):
        return series
    if dtype in (pl.Categorical, pl.Enum, pl.Date, pl.Null):
        return series.cast(pl.String)
    if dtype == pl.Datetime:
        zone = "%:z" if getattr(dtype, "time_zone", None) else ""
        return series.dt.to_string(f"%F %T%.f{zone}")
    return pl.Series(list(map(_text, series.to_list())), dtype=pl.String)


def _text(cell: object) -> str | None:
    if cell is None or (isinstance(cell, float) and cell != cell):
        return None
    if isinstance(cell, list | tuple | np.ndarray):
        return ", ".join(_text(item) or "" for item in cell)
    return _encodable(cell)


def _encodable(value: object) -> str:
    text = str(value)
    return text if text.isascii() else text.encode("utf-8", "backslashreplace").decode()
