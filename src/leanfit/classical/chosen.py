"""The result of `compare_groups`: the test that it picked, the follow-up, and its reasons."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from leanfit.classical.result import HypothesisTest
from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Heading, Paragraph
from leanfit.inference.pairwise import Pairwise
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CAVEATS = {
    "means": "",
    "geometric means": (
        " Logs change the question: the result is about ratios, not about ordinary means. "
        "The tables and plots are of the logs."
    ),
    "ranks": " Ranks change the question: the result is about order, and not about means.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Chosen(Checkable):
    """`compared` is "means", "geometric means" or "ranks". `follow_up` comes after a rejection."""

    test: HypothesisTest
    follow_up: Pairwise | None
    compared: str
    reasons: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.test.table_kind

    @property
    def statistic(self) -> float:
        return self.test.statistic

    @property
    def p_value(self) -> float:
        return self.test.p_value

    def tidy(self) -> NativeTable:
        """The test's row, with its name and what it compared."""
        return self._row(**self.test.figures(), test=self.test.title, compared=self.compared)

    def glance(self) -> NativeTable:
        """The test's own `glance`."""
        return self.test.glance()

    def findings(self, order: Any = None) -> list[Finding]:
        return self.test.findings(order)

    def write_up(self) -> str:
        """A sentence to paste into a report."""
        return self.test.write_up()

    def plot(self) -> "Figure":
        """The test's own plot."""
        return self.test.plot()

    def blocks(self) -> list[Block]:
        pairs = [] if self.follow_up is None else self.follow_up.blocks()
        return [Heading("Comparison of groups", 1), self._why(), *self.test.blocks(), *pairs]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        pairs = [] if self.follow_up is None else self.follow_up.sentences(voice)
        return [self._why(), *self.test.sentences(voice), *pairs]

    def _why(self) -> Paragraph:
        compared = f"What is compared: {self.compared}.{_CAVEATS[self.compared]}"
        return Paragraph(" ".join([*self.reasons, compared]))
