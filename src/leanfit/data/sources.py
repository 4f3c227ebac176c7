"""Recognise what the user passed as data."""

import os
import sys
from collections.abc import Iterable, Mapping, Set
from typing import Any, TypeAlias

import numpy as np
import polars as pl

from leanfit.data.columns import Column
from leanfit.data.file import File
from leanfit.data.files.formats import is_file_name
from leanfit.data.polars_table import PolarsTable, polars_column
from leanfit.data.streams import Chunks
from leanfit.data.streams.lazy import collected, of_query
from leanfit.data.table import Table
from leanfit.errors import LeanfitError, counted, listing

# A Polars, pandas or Arrow table, a dict of columns, or a path.
Data: TypeAlias = Any
_SOURCES = pl.DataFrame, pl.LazyFrame, Table, Chunks, File, Mapping, os.PathLike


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
        return File(os.fspath(data), {}).table()
    if isinstance(data, File):
        return data.table()
    if isinstance(data, pl.LazyFrame):
        return PolarsTable(collected(data))
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if _is_instance(data, "pyarrow", "Table") or _is_instance(data, "pyarrow", "RecordBatch"):
        return PolarsTable(_from_arrow(data))
    if isinstance(data, Chunks):
        return data.whole()
    if _is_instance(data, "dask.dataframe", "DataFrame"):
        raise LeanfitError(
            "Only `lm` and `glm` run on a Dask table. For this, pass the columns that it needs, "
            'as in `table[["y", "x"]].compute()`.'
        )
    raise LeanfitError(
        "The data must be a Polars, pandas or Arrow table, a dict of columns or a path, "
        f"not a {type(data).__name__}."
    )


def as_rows(data: Data) -> Table | Chunks:
    """The same, or chunks if the data is large, for an analysis that can stream."""
    if isinstance(data, pl.DataFrame):
        return PolarsTable(data)
    if isinstance(data, str | os.PathLike | File):
        return (data if isinstance(data, File) else File(os.fspath(data), {})).rows()
    if isinstance(data, pl.LazyFrame):
        return of_query(data)
    if _is_instance(data, "dask.dataframe", "DataFrame"):
        from leanfit.data.streams.cluster import DaskChunks

        return DaskChunks(data)
    return data if isinstance(data, Chunks) else as_table(data)


def is_table(value: object) -> bool:
    """Whether `as_table` would take this, where a column or a column's name could also stand."""
    if isinstance(value, str):
        return os.path.isfile(value) or is_file_name(value)  # noqa: PTH113
    return (
        isinstance(value, _SOURCES)
        or _is_instance(value, "dask.dataframe", "DataFrame")
        or _is_instance(value, "pandas", "DataFrame")
        or _is_instance(value, "pyarrow", "Table")
        or _is_instance(value, "pyarrow", "RecordBatch")
    )


def kind_of(values: object) -> type[Table]:
    """The kind of table to hand back to one who gave these values."""
    if _is_instance(values, "pandas", "Series"):
        from leanfit.data.pandas_table import PandasTable

        return PandasTable
    return PolarsTable


def as_column(values: Any, name: str) -> Column:
    """A snapshot of one list, array or series."""
    if type(values) is np.ndarray and values.ndim == 1 and values.dtype in (float, int):
        return values.copy()
    if isinstance(values, pl.Series):
        column = polars_column(values)
        return column.copy() if isinstance(column, np.ndarray) else column
    if _is_instance(values, "pandas", "Series"):
        from leanfit.data.pandas_table import pandas_column

        return pandas_column(values.copy())
    if _is_single(values):
        raise LeanfitError(f"`{name}` must hold a value for each row, not just {values!r}.")
    return PolarsTable(_series(name, values).to_frame())[name]


def _is_instance(value: object, module: str, name: str) -> bool:
    """Test for a class of an optional library without importing it."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _is_single(values: object) -> bool:
    if isinstance(values, np.ndarray):
        return not values.ndim
    return isinstance(values, str | bytes) or not isinstance(values, Iterable)


def _require_sequence(name: str, values: Any) -> None:
    if isinstance(values, Mapping | Set):
        raise LeanfitError(
            f"`{name}` must list its values in the order of the rows, "
            f"but it is a {type(values).__name__}."
        )
    if len(shape := getattr(values, "shape", ())) > 1:
        raise LeanfitError(f"`{name}` must be one column, but its shape is {shape}.")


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
    columns = {name: v if name in lengths else _repeated(v, n_rows) for name, v in columns.items()}
    if any(type(values).__module__.startswith("pandas") for values in columns.values()):
        # Rows pair up by position, as for every other kind of column, and never by index.
        for name, values in columns.items():
            _require_sequence(name, values)
        arrays = {name: getattr(values, "array", values) for name, values in columns.items()}
        return as_table(sys.modules["pandas"].DataFrame(arrays, copy=True))
    return PolarsTable(pl.DataFrame([_series(name, values) for name, values in columns.items()]))


def _repeated(value: object, n_rows: int) -> list[object]:
    return [value.item() if isinstance(value, np.ndarray) else value] * n_rows


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if isinstance(values, np.ndarray) and values.ndim == 1:
        if values.dtype.kind in "fiub" and not np.ma.isMaskedArray(values):
            return pl.Series(name, values.astype(float) if values.itemsize > 8 else values.copy())
        if values.dtype.kind in "Mm":
            return pl.Series(name, values.astype(f"{values.dtype.kind}8[us]"))
        return _from_cells(name, values.tolist())
    if not isinstance(values, list):
        _require_sequence(name, values)
        if _is_instance(values, "pyarrow", "Array"):
            values = sys.modules["pyarrow"].chunked_array([values])
        if _is_instance(values, "pyarrow", "ChunkedArray"):
            return _arrow_series(name, values)
        if hasattr(values, "__arrow_c_array__") or hasattr(values, "__arrow_c_stream__"):
            return pl.Series(name, values)
    return _from_cells(name, values)


def _from_cells(name: str, values: Iterable[Any]) -> pl.Series:
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in values]
    # Among text, a NaN would otherwise turn into the level "NaN".
    cells = [None if isinstance(cell, float) and cell != cell else cell for cell in cells]
    series = pl.Series(name, cells, strict=False)
    if series.dtype == pl.Object and "pandas" in sys.modules:
        pandas = sys.modules["pandas"]
        cells = [None if cell is pandas.NA or cell is pandas.NaT else cell for cell in cells]
        series = pl.Series(name, cells, strict=False)
    if series.has_nulls():
        for row in series.is_null().arg_true():
            if cells[row] is not None:
                raise LeanfitError(
                    f"`{name}` holds {cells[row]!r} in row {row + 1}, which does not go with its "
                    "other values. Convert them all to floats, or all to text."
                )
    return series


def _from_arrow(data: Any) -> pl.DataFrame:
    table = sys.modules["pyarrow"].table(data)
    try:
        return pl.DataFrame(list(map(_arrow_series, table.column_names, table.columns)))
    except pl.exceptions.DuplicateError as error:
        raise LeanfitError(f"The table's columns need distinct names: {error}") from None


def _arrow_series(name: str, chunks: Any) -> pl.Series:
    """Convert an Arrow column, keeping the order in which a dictionary declares its levels."""
    arrow = sys.modules["pyarrow"]
    if not (arrow.types.is_dictionary(chunks.type) and chunks.num_chunks):
        return pl.Series(name, chunks)
    levels = chunks.unify_dictionaries().chunk(0).dictionary.cast(arrow.string()).drop_null()
    return pl.Series(name, chunks.cast(arrow.string())).cast(pl.Enum(levels.unique().to_pylist()))
