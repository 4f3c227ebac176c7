"""Recognise what the user passed as data."""

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from leanfit.data.columns import Column
from leanfit.data.files import read
from leanfit.data.polars_table import PolarsTable, polars_column
from leanfit.data.table import Table
from leanfit.errors import LeanfitError, counted, listing

# A Polars, pandas or Arrow table, a dict of columns, or a path.
Data: TypeAlias = Any


def as_table(data: Data) -> Table:
    """A snapshot of `data`."""
    if isinstance(data, pl.DataFrame):
        return PolarsTable(data)
    if isinstance(data, Table):
        return data
    if _is_instance(data, "pandas", "DataFrame"):
        from leanfit.data.pandas_table import PandasTable

        return PandasTable(data)
    if isinstance(data, str | os.PathLike):
        return PolarsTable(read(data))
    if isinstance(data, pl.LazyFrame):
        return PolarsTable(data.collect())
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if _is_instance(data, "pyarrow", "Table") or _is_instance(data, "pyarrow", "RecordBatch"):
        return PolarsTable(_from_arrow(data))
    raise LeanfitError(
        "The data must be a Polars, pandas or Arrow table, a dict of columns or a path, "
        f"not a {type(data).__name__}."
    )


def as_column(values: Any, name: str) -> Column:
    """A snapshot of one list, array or series."""
    if _is_instance(values, "pandas", "Series"):
        from leanfit.data.pandas_table import pandas_column

        return pandas_column(values.copy())
    if _is_single(values):
        raise LeanfitError(f"`{name}` must hold a value for each row, not just {values!r}.")
    return polars_column(_series(name, values))


def _is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class of an optional library without importing it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _is_single(values: object) -> bool:
    return isinstance(values, str) or not isinstance(values, Iterable)


def _from_mapping(data: Mapping[Any, Any]) -> Table:
    columns = {
        str(name): values if _is_single(values) or hasattr(values, "__len__") else list(values)
        for name, values in data.items()
    }
    lengths = {name: len(values) for name, values in columns.items() if not _is_single(values)}
    if len(set(lengths.values())) > 1:
        sizes = listing(f"`{name}` has {counted(n, 'value')}" for name, n in lengths.items())
        raise LeanfitError(f"The columns must be equally long, but {sizes}.")
    n_rows = max(lengths.values(), default=1)
    columns = {name: v if name in lengths else [v] * n_rows for name, v in columns.items()}
    if any(type(values).__module__.startswith("pandas") for values in columns.values()):
        # Rows pair up by position, as for every other kind of column, and never by index.
        arrays = {name: getattr(values, "array", values) for name, values in columns.items()}
        return as_table(sys.modules["pandas"].DataFrame(arrays, copy=True))
    return PolarsTable(pl.DataFrame([_series(name, values) for name, values in columns.items()]))


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, np.ndarray):
        if values.ndim != 1:
            raise LeanfitError(f"`{name}` must be one column, but its shape is {values.shape}.")
        if values.dtype.kind in "fiub" and not np.ma.isMaskedArray(values):
            return pl.Series(name, values.copy())
        if values.dtype.kind in "Mm":
            return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))
        values = values.tolist()
    elif hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
        return pl.Series(name, values)
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in values]
    # Among text, a NaN would otherwise turn into the level "NaN".
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
    return pl.Series(name, cells, strict=False)


def _from_arrow(data: Any) -> pl.DataFrame:
    """Convert an Arrow table, keeping the order in which its dictionaries declare their levels."""
    arrow = sys.modules["pyarrow"]
    table = arrow.table(data).unify_dictionaries()
    columns = []
    for name, chunks in zip(table.column_names, table.columns, strict=True):
        if arrow.types.is_dictionary(chunks.type) and chunks.num_chunks:
            levels = chunks.chunk(0).dictionary.cast(arrow.string()).drop_null().to_pylist()
            columns.append(pl.Series(name, chunks.cast(arrow.string())).cast(pl.Enum(levels)))
        else:
            columns.append(pl.Series(name, chunks))
    try:
        return pl.DataFrame(columns)
    except pl.exceptions.DuplicateError as error:
        raise LeanfitError(f"The table's columns need distinct names: {error}") from None
