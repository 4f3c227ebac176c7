"""Polars tables. Arrow tables, dicts and files become these too."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leanfit.data.columns import (
    SHORT_TEXT,
    Column,
    Factor,
    days,
    from_booleans,
    from_text,
    labelled,
)
from leanfit.data.table import Columns, NativeTable, Table, unusable
from leanfit.errors import LeanfitError, UnreadColumnError

# Polars can borrow a NumPy array's memory, which its owner may then change. A table up to this size
# is copied. A larger one is shared, and a fit that reads it again checks it.
_COPIED_CELLS = 2_000_000
_PROBED_ROWS = 256
_FEW_ROWS = 16
_FEW_LEVELS = 6
_FLOAT = pl.Float64()
_SIMPLE = {float, int, str, bool}
_PLAIN_NUMBERS = {pl.Float64, pl.Float32, pl.Int64, pl.Int32}


class PolarsTable(Table):
    native: pl.DataFrame

    def __init__(
        self, frame: pl.DataFrame, faults: Mapping[str, str] | None = None, is_own: bool = False
    ) -> None:
        """`faults` says why any column of a file cannot be used. No user holds a table `is_own`."""
        self._faults = faults or {}
        n_rows, width = frame.shape
        is_copied = not is_own and 0 < n_rows * width <= _COPIED_CELLS
        super().__init__(frame[_every_row(n_rows)] if is_copied else frame.clone(), frame.columns)
        self._probes: dict[str, tuple[NDArray[Any], bytes]] | None = None
        if not (is_copied or is_own):
            self._probes = {}

    def _rows(self, rows: NDArray[np.intp]) -> pl.DataFrame:
        # Gathered text still points into its chunk's buffers, and would keep them all alive.
        return self.native[rows].with_columns(pl.col(pl.String) + "")

    @staticmethod
    def stack(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
        return pl.concat(tables, how="vertical_relaxed", rechunk=True)

    def _convert(self, position: int) -> Column:
        if fault := self._faults.get(self.names[position]):
            raise UnreadColumnError(fault)
        column = polars_column(self.native.to_series(position))
        if self._probes is not None and isinstance(column, np.ndarray):
            probe = column[:: max(1, len(column) // _PROBED_ROWS)]
            self._probes[self.names[position]] = probe, probe.tobytes()
        return column

    def require_unchanged(self) -> None:
        for name, (probe, before) in list((self._probes or {}).items()):
            if probe.tobytes() != before:
                raise LeanfitError(
                    f"The data has changed since the fit: `{name}` shares memory with an array "
                    "that was then written to. Fit the model again."
                )

    @staticmethod
    def build(columns: Columns) -> pl.DataFrame:
        if 0 < len(next(iter(columns.values()))) <= _FEW_ROWS:
            # Polars takes a few full rows three times sooner than it takes the same columns.
            cells = [v.tolist() if isinstance(v, np.ndarray) else v for v in columns.values()]
            if all(cell == cell and type(cell) in _SIMPLE for column in cells for cell in column):
                return pl.DataFrame(list(zip(*cells, strict=True)), list(columns), orient="row")
        return pl.DataFrame([_series(name, values) for name, values in columns.items()])

    @classmethod
    def build_row(cls, values: Mapping[str, Any]) -> NativeTable:
        row = {name: v.item() if isinstance(v, np.generic) else v for name, v in values.items()}
        if not all(type(cell) in _SIMPLE for cell in row.values()):
            return super().build_row(values)
        gaps = {name: _FLOAT for name, cell in row.items() if cell != cell}
        return pl.DataFrame([row | dict.fromkeys(gaps)], schema_overrides=gaps or None)

    @staticmethod
    def texts(labels: Sequence[str], codes: NDArray[np.intp]) -> pl.Series:
        return pl.Series(values=labels, dtype=pl.String).gather(codes)

    def extended(self, columns: Mapping[str, NDArray[np.float64]]) -> pl.DataFrame:
        return self.native.with_columns(self.build(columns).get_columns())


@lru_cache(maxsize=1)
def _every_row(n_rows: int) -> pl.Series:
    return pl.Series(np.arange(n_rows, dtype=np.uint32))


def _series(name: str, values: NDArray[Any] | Sequence[Any]) -> pl.Series:
    if isinstance(values, np.ndarray) and values.dtype == object:
        return pl.Series(name, values.tolist(), pl.String)
    if isinstance(values, np.ndarray):
        return pl.Series(name, values.copy(), nan_to_null=True)
    return pl.Series(name, values)


def polars_column(series: pl.Series) -> Column:
    """A Polars series as numbers or a factor."""
    dtype = series.dtype
    if type(dtype) in _PLAIN_NUMBERS:
        return series.to_numpy()
    if dtype.is_numeric() or isinstance(dtype, pl.Null):
        return series.cast(pl.Float64).to_numpy()
    if type(dtype) in (pl.String, pl.Categorical):
        return from_text(series.to_list()) if len(series) <= SHORT_TEXT else _long_text(series)
    if isinstance(dtype, pl.Enum):
        return Factor(_codes(series), tuple(dtype.categories), ordered=True)
    if isinstance(dtype, pl.Boolean):
        return from_booleans(series.fill_null(False).to_numpy(), series.is_null().to_numpy())
    if isinstance(dtype, pl.Date | pl.Datetime | pl.Duration):
        return days(series.to_numpy())
    raise unusable(series.name, dtype)


def _long_text(series: pl.Series) -> Factor:
    # Hashing every row once is enough when a sample already shows all the levels.
    # The sample is random because a fixed step can keep time with a design that repeats.
    sample = series.gather(
        np.random.default_rng(0).integers(len(series), size=min(len(series), 10_000))
    )
    labels = sample.unique().drop_nulls().to_list()
    if 0 < len(labels) <= _FEW_LEVELS and (factor := _by_comparing(series, labels)) is not None:
        return factor
    coded = series.cast(pl.Enum(labels), strict=False)
    if coded.null_count() > series.null_count():
        labels = series.unique().drop_nulls().to_list()
        coded = series.cast(pl.Enum(labels))
    return labelled(_codes(coded), labels)


def _by_comparing(series: pl.Series, labels: list[str]) -> Factor | None:
    """Comparing every row with a few labels beats hashing it. None if some row has another."""
    codes = np.full(len(series), -1, dtype=np.int8)
    for code, label in enumerate(labels, 1):
        codes += series.eq_missing(label).to_numpy().view(np.int8) * np.int8(code)
    return labelled(codes, labels) if np.count_nonzero(codes < 0) == series.null_count() else None


def _codes(series: pl.Series) -> NDArray[Any]:
    codes = series.to_physical()
    if codes.has_nulls():
        return codes.cast(pl.Int32).fill_null(-1).to_numpy()
    unsigned = codes.to_numpy()
    return unsigned.astype(np.int16 if unsigned.itemsize == 1 else np.int32)
