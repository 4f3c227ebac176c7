"""pandas tables. This module is imported only once the user has imported pandas."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leanfit.data.columns import (
    SHORT_TEXT,
    Column,
    days,
    from_booleans,
    from_text,
    labelled,
    level_label,
)
from leanfit.data.table import Columns, NativeTable, Table, unusable
from leanfit.errors import LeanfitError

# From pandas 3 on, a shallow copy is a snapshot: whoever writes first gets their own data.
_IS_PANDAS_3 = int(pd.__version__.partition(".")[0]) >= 3
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_NUMBER = Real | Decimal


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        self._keys = frame.columns.tolist()
        super().__init__(frame.copy(deep=not _IS_PANDAS_3), list(map(str, self._keys)))

    def _convert(self, position: int) -> Column:
        return pandas_column(self.native[self._keys[position]])

    def _own_label(self, position: int) -> str:
        return str(self.native.index[position])

    def _rows(self, rows: NDArray[np.intp]) -> NativeTable:
        return self.native.iloc[rows]

    @staticmethod
    def stack(tables: Sequence[NativeTable]) -> NativeTable:
        return pd.concat(tables)

    def aligned(self, values: Any, argument: str) -> Any:
        index = self.native.index
        if not isinstance(values, pd.Series) or values.index.equals(index):
            return values
        if values.index.is_unique and index.isin(values.index).all():
            return values.reindex(index)
        raise LeanfitError(
            f"The index of `{argument}` does not match the table's. "
            "To pair them by position, pass `.to_numpy()`."
        )

    @staticmethod
    def build(columns: Columns) -> NativeTable:
        if not _IS_PANDAS_3:
            return pd.DataFrame(dict(columns))
        # pandas' own constructor would take longer than the whole of a small fit.
        from pandas.api.internals import create_dataframe_from_blocks

        blocks = [(_block(values), np.array([n])) for n, values in enumerate(columns.values())]
        index = pd.RangeIndex(blocks[0][0].shape[-1])
        return create_dataframe_from_blocks(blocks, index, _header(tuple(columns)).view())

    @staticmethod
    def texts(labels: Sequence[str], codes: NDArray[np.intp]) -> Any:
        return pd.Series(labels).array.take(codes)

    def beside(self, columns: Columns) -> NativeTable:
        return pd.DataFrame(dict(columns), index=self.native.index)

    def extended(self, columns: Mapping[str, NDArray[np.float64]]) -> NativeTable:
        return self.native.assign(**{name: values.copy() for name, values in columns.items()})


def _block(values: NDArray[Any] | Sequence[Any]) -> Any:
    if isinstance(values, np.ndarray):
        return np.array(values, ndmin=2)
    if isinstance(values, pd.api.extensions.ExtensionArray):
        return values
    if all(isinstance(value, str | None) for value in values):
        return pd.array(values, dtype=pd.StringDtype(na_value=np.nan))
    return pd.Series(values).to_numpy(copy=True)[None]


@lru_cache(maxsize=64)
def _header(names: tuple[str, ...]) -> Any:
    return pd.Index(names)


def pandas_column(series: Any) -> Column:
    """A pandas series as numbers or a factor."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind in "fiu":
        return np.asarray(series.values)
    if isinstance(dtype, pd.ArrowDtype) and hasattr(dtype.pyarrow_dtype, "index_type"):
        return pandas_column(series.array.__arrow_array__().to_pandas())  # keeps the levels' order
    if isinstance(dtype, pd.CategoricalDtype):
        labels = [level_label(level) for level in dtype.categories.tolist()]
        return labelled(series.array.codes, labels, list(dict.fromkeys(labels)), dtype.ordered)
    if isinstance(dtype, pd.StringDtype) and len(series) <= SHORT_TEXT:
        return from_text(series.array.to_numpy(dtype=object, na_value=None).tolist())
    content = pd.api.types.infer_dtype(series, skipna=True)
    is_mixed = content in ("mixed", "mixed-integer")
    if content in _NUMBERS or (is_mixed and all(isinstance(v, _NUMBER) for v in series.dropna())):
        return np.asarray(series.to_numpy(dtype=float, na_value=np.nan))
    if content == "boolean":
        return from_booleans(series.to_numpy(dtype=bool, na_value=False), series.isna().to_numpy())
    if content in ("date", "datetime", "datetime64"):
        return days(pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy())
    if content in ("timedelta", "timedelta64"):
        return days(pd.to_timedelta(series).to_numpy())
    if content == "complex":
        raise unusable(series.name, dtype)
    try:
        codes, values = series.array.factorize()
    except (TypeError, NotImplementedError):
        raise unusable(series.name, dtype) from None
    return labelled(codes, [level_label(value) for value in values.tolist()])
