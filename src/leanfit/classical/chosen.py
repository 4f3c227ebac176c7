"""The result of `compare_groups`: the test that it picked, the follow-up, and its reasons."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from leanfit.classical.result import HypothesisTest
from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Heading, Paragraph, Picture
from leanfit.display.blocks import nested
from leanfit.inference.pairwise import Pairwise
from leanfit.inference.study import concern_notes
from leanfit.prose.styles import sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HEADING = Heading("Comparison of groups", 1)
_GROUNDS = {
    "means": "",
    "geometric means": "The values are too far from normal for means, but their logs are not.",
    "ranks": "Means would suit neither the values nor their logs.",
}
_CAVEATS = {
    "means": "",
    "geometric means": (
        " Logs change the question: the result is about ratios, not about ordinary means. "
        "The table and plot of the groups are of the logs."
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

    def pictures(self) -> list[Picture]:
        return [*self.test.pictures(), *(self.follow_up.pictures() if self.follow_up else [])]

    def check_pictures(self) -> list[Picture]:
        return self.test.check_pictures()

    def blocks(self) -> list[Block]:
        return [_HEADING, self._why(PLAIN), *self.test.blocks(), *self._pair_tables()]

    def body(self) -> list[Block]:
        return [_HEADING, *nested([*self.test.body(), *self._pair_tables()], 2)]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return self.test.headline(voice)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        blocks = self.test.account(voice)
        if pairs := self.follow_up:
            # The test's own headline has already spoken of cause.
            blocks += [*pairs.headline(replace(voice, randomised=())), *pairs.pair_blocks(voice)]
        return [*blocks, self._why(voice), *concern_notes(voice, self.findings())]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return self.test.limits(voice)

    def _pair_tables(self) -> list[Block]:
        return self.follow_up.blocks() if self.follow_up else []

    def _why(self, voice: Voice) -> Paragraph:
        """The reasons after the first quote tests, in the plain style."""
        reasons = (
            self.reasons if voice.style == "plain" else [self.reasons[0], _GROUNDS[self.compared]]
        )
        compared = f"What is compared: {self.compared}.{_CAVEATS[self.compared]}"
        return Paragraph(sentences(*reasons, compared))
