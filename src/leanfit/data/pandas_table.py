"""pandas tables. This module is imported only once the user has imported pandas."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from leanfit.data.columns import Column, days, from_booleans, labelled, level_label
from leanfit.data.table import Columns, NativeTable, Table, unusable
from leanfit.errors import LeanfitError

# From pandas 3 on, a shallow copy is a snapshot: whoever writes first gets their own data.
_COPIES_ON_WRITE = int(pd.__version__.partition(".")[0]) >= 3
_NUMBERS = {"integer", "floating", "mixed-integer-float", "decimal", "empty"}
_NUMBER = Real | Decimal


class PandasTable(Table):
    def __init__(self, frame: pd.DataFrame) -> None:
        names = [str(name) for name in frame.columns.tolist()]
        super().__init__(frame.copy(deep=not _COPIES_ON_WRITE), names)
        self._keys = frame.columns.tolist()

    def _convert(self, position: int) -> Column:
        return pandas_column(self.native[self._keys[position]])

    def row_label(self, position: int) -> str:
        return str(self.native.index[position])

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
        return pd.DataFrame(dict(columns))

    def beside(self, columns: Columns) -> NativeTable:
        return pd.DataFrame(dict(columns), index=self.native.index)

    def extended(self, columns: Mapping[str, NDArray[np.float64]]) -> NativeTable:
        return self.native.assign(**{name: values.copy() for name, values in columns.items()})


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
