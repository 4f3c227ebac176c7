"""What the layers above may ask of a table, whichever library it came from."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from copy import copy
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leanfit.data.columns import Column
from leanfit.errors import LeanfitError, quoted, suggestion

# A Polars or a pandas DataFrame: users get back the kind that they gave.
NativeTable: TypeAlias = Any

# A result's columns. In an array of floats, NaN becomes null.
Columns: TypeAlias = Mapping[str, NDArray[Any] | Sequence[Any]]

ROW_NAMES = "row_name"  # what the reader calls an unnamed first column, as R writes one
_THREADED_ROWS = 100_000


class Table(ABC):
    """A snapshot of the user's table. Columns are converted when first asked for."""

    # Where these rows stand in a larger table, if they are a chunk or a sample of one.
    origins: NDArray[np.intp] | None = None

    def __init__(self, native: NativeTable, names: Sequence[str]) -> None:
        self.native = native
        self.names = tuple(names)
        self.n_rows = len(native)
        self._positions = {name: position for position, name in enumerate(names)}
        self._converted: dict[str, Column] = {}
        if len(self._positions) < len(names):
            twice = [name for name, count in Counter(names).items() if count > 1]
            raise LeanfitError(f"More than one column is named {quoted(twice)}. Rename them.")

    def __contains__(self, name: object) -> bool:
        return name in self._positions

    def __getitem__(self, name: str) -> Column:
        column = self._converted.get(name)
        if column is None:
            if name not in self:
                raise LeanfitError(self.describe_absent(name))
            column = self._converted[name] = self._convert(self._positions[name])
        return column

    def prepare(self, names: Sequence[str]) -> None:
        """Convert the columns of a long table on all cores. Any fault shows when one is used."""

        def convert(name: str) -> None:
            with suppress(LeanfitError):
                self[name]

        if self.n_rows > _THREADED_ROWS:
            with ThreadPoolExecutor() as pool:
                list(pool.map(convert, names))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_converted": {}}

    def describe_absent(self, name: str) -> str:
        """The message for a column that the table lacks."""
        longer = [other for other in self.names if name and other.startswith(name)]
        longer = longer or [other for other in self.names if f"({name})" in other][:1]
        if len(longer) == 1 and not longer[0].replace(".", "_").isidentifier():
            return f"No column `{name}`. Did you mean `{longer[0]}`? Type it with the backquotes."
        return f"No column `{name}`. {suggestion(name, self.names)}".strip()

    def row_label(self, position: int) -> str:
        """How the user knows a row: by its index or its name, or else counting from 1."""
        if self.origins is not None:
            return str(self.origins[position] + 1)
        return self._own_label(position) or str(position + 1)

    def _own_label(self, position: int) -> str:
        is_named = self.names[:1] == (ROW_NAMES,)
        return str(self.native[ROW_NAMES][position] or "") if is_named else ""

    def taking(self, rows: NDArray[np.intp]) -> Self:
        """Some rows of a chunk."""
        assert self.origins is not None
        return self._holding(self._rows(rows), self.origins[rows])

    def followed_by(self, others: Sequence[Self]) -> Self:
        """The rows of this chunk, and then those of others."""
        tables = [self, *others]
        origins = np.concatenate([each.origins for each in tables if each.origins is not None])
        return self._holding(self.stack([each.native for each in tables]), origins)

    def _holding(self, native: NativeTable, origins: NDArray[np.intp]) -> Self:
        table = copy(self)  # without the converted columns
        table.native, table.n_rows, table.origins = native, len(native), origins
        return table

    def require_unchanged(self) -> None:
        """Raise if memory that the table could not afford to copy has been written to."""
        return

    def aligned(self, values: Any, argument: str) -> Any:
        """Values that were given beside the table, in the order of its rows."""
        return values

    @abstractmethod
    def _convert(self, position: int) -> Column: ...

    def _rows(self, rows: NDArray[np.intp]) -> NativeTable:
        raise NotImplementedError

    @staticmethod
    def stack(tables: Sequence[NativeTable]) -> NativeTable:
        """One table of this kind with the rows of several."""
        raise NotImplementedError

    @staticmethod
    @abstractmethod
    def build(columns: Columns) -> NativeTable:
        """A new table of this kind."""

    @classmethod
    def build_row(cls, values: Mapping[str, Any]) -> NativeTable:
        """A new table of this kind, with one row."""
        return cls.build(
            {
                name: np.array([value]) if isinstance(value, float | int) else [value]
                for name, value in values.items()
            }
        )

    @staticmethod
    def texts(labels: Sequence[str], codes: NDArray[np.intp]) -> Any:
        """A column for `build` that repeats a few labels."""
        return [labels[code] for code in codes.tolist()]

    def beside(self, columns: Columns) -> NativeTable:
        """A new table of this kind, with a row for each of this table's, and its index."""
        return self.build(columns)

    @abstractmethod
    def extended(self, columns: Mapping[str, NDArray[np.float64]]) -> NativeTable:
        """This table with more columns."""


def unusable(name: str, dtype: object) -> LeanfitError:
    """The error for a column that holds neither numbers, text, booleans nor dates."""
    return LeanfitError(
        f"Column `{name}` has the type {dtype}, which a model cannot use. "
        "Convert it to numbers or text, or leave it out."
    )
