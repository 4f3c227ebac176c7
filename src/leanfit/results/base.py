"""What every result has in common: it prints, displays, tabulates, explains and plots."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

from leanfit.data.table import Columns, NativeTable, Table
from leanfit.display import Block, Document, Note, Paragraph, Picture
from leanfit.prose.voice import PLAIN, Voice, voice_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leanfit.results.origin import Origin

# Results name the class of table to hand back, so that a small one need not hold the data.
TableKind: TypeAlias = type[Table]


class Result(ABC):
    """An immutable, picklable answer."""

    notes: tuple[str, ...] = ()
    origin: "Origin | None" = None

    @property
    @abstractmethod
    def table_kind(self) -> TableKind: ...

    @abstractmethod
    def blocks(self) -> list[Block]:
        """The summary without its notes, in pieces that any renderer can draw."""

    @abstractmethod
    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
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

    def explain(
        self,
        style: str = "plain",
        random_sample: str | None = None,
        randomised: Iterable[str] | str | None = None,
    ) -> Document:
        """The result in words, with its limits.

        Args:
            style: `"plain"`, `"apa"`, or `"estimates"` for no p-values or talk of significance.
            random_sample: The population that the rows were drawn from at random, if they were.
            randomised: The variables that were assigned at random. Only their effects are causal.
        """
        voice = voice_of(style, random_sample, randomised)
        return Document([*self.sentences(voice), *self.limits(voice)])

    def body(self) -> list[Block]:
        """The summary for a report, which has its own sections for checks and words."""
        return self.blocks()

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        """The answer in a few sentences, which opens a report."""
        paragraphs: list[Block] = [b for b in self.sentences(voice) if isinstance(b, Paragraph)]
        return paragraphs[:1]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        """Whom the result extends to, and whether it shows a cause."""
        return []

    def pictures(self) -> list[Picture]:
        """The figures that show the result in a report, each with its alt text."""
        return [Picture(self.plot(), "A chart of the result above.")]

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()

    def _table(self, columns: Columns) -> NativeTable:
        return self.table_kind.build(columns)

    def _row(self, **values: Any) -> NativeTable:
        return self.table_kind.build_row(values)
