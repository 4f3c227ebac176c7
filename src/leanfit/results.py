"""What every result has in common: it prints, displays, tabulates, explains and plots."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, TypeAlias

from leanfit.data.table import Columns, NativeTable, Table
from leanfit.display import Block, Document, Note

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Results name the class of table to hand back, so that a small one need not hold the data.
TableKind: TypeAlias = type[Table]


class Result(ABC):
    """An immutable, picklable answer."""

    notes: tuple[str, ...] = ()

    @property
    @abstractmethod
    def table_kind(self) -> TableKind: ...

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The summary without its notes, in pieces that any renderer can draw."""

    @abstractmethod
    def sentences(self) -> list[Block]:
        """The explanation, in pieces that any renderer can draw."""

    @abstractmethod
    def tidy(self) -> NativeTable:
        """The main table."""

    @abstractmethod
    def glance(self) -> NativeTable:
        """The result in one row."""

    @abstractmethod
    def plot(self) -> "Figure":
        """A Matplotlib figure."""

    def summary(self) -> Document:
        """What `print` shows."""
        return Document([*self.blocks(), *map(Note, self.notes)])

    def explain(self) -> Document:
        """The result in plain words."""
        return Document(self.sentences())

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _table(self, columns: Columns) -> NativeTable:
        return self.table_kind.build(columns)

    def _row(self, **values: Any) -> NativeTable:
        return self.table_kind.build_row(values)
