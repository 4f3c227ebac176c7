"""The result of any classical test."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.classical.closing import closing_blocks, quantile_pictures
from leanfit.classical.outcome import Question, Statistic
from leanfit.classical.stages import outcome_text, six_stages
from leanfit.data.table import NativeTable
from leanfit.display import Block, Heading, Paragraph, Picture, number
from leanfit.errors import counted
from leanfit.inference.study import Study, cause_sentence, concern_notes
from leanfit.numerics.arrays import Floats
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import capital, joined, p_text, sentences, statistic_text
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_COUNTED = ("V", "W", "S", "T")  # sums of ranks or of pairs, which need no rounding


class Hypotheses(NamedTuple):
    """Clauses in the user's own names, which can follow "there is evidence that"."""

    null: str
    alternative: str


class Words(NamedTuple):
    """What one test says of its data, in one voice."""

    topic: str  # follows "a significant", as "difference in the mean of `y` between `a` and `b`"
    size: str  # the estimate with its interval, in sentences
    context: str = ""  # the samples and the effect size, in sentences


class Drawing(NamedTuple):
    alt: str
    caption: str


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class HypothesisTest(Checkable):
    """A subclass holds its data, and words its hypotheses, checks and tables only when asked."""

    title: str
    kind: TableKind
    question: Question
    test: Statistic
    estimate: Measure = field(default_factory=Measure)
    effect: Measure = field(default_factory=Measure)
    n: int
    n_missing: int = 0
    unit: str = "row"  # what `n_missing` counts
    notes: tuple[str, ...] = ()

    @abstractmethod
    def hypotheses(self) -> Hypotheses: ...

    @abstractmethod
    def details(self) -> list[Block]:
        """Tables of the data, which come before the stages."""

    @abstractmethod
    def draw(self, axes: "Axes") -> None:
        """Show the data."""

    @abstractmethod
    def drawing(self) -> Drawing:
        """What `draw` shows."""

    @abstractmethod
    def words(self, voice: Voice) -> Words: ...

    @property
    @abstractmethod
    def study(self) -> Study: ...

    def effect_interval(self) -> Measure:
        """The effect size with its two-sided interval, which is worked out only when asked for."""
        return self.effect

    def apa_figures(self, voice: Voice) -> str:
        """The statistic, its p-value and the effect size."""
        return joined(self._test_text(voice), self.effect_interval().text(voice, self.level))

    def caveat(self) -> str:
        """A limit of this kind of test."""
        return ""

    def normal_values(self) -> Floats | None:
        """The values that the test takes to be normal, if there are any."""
        return None

    @property
    def level(self) -> float:
        """Of the intervals."""
        return 1 - self.question.alpha

    def finding(self) -> str:
        """What a rejection supports. It may say more than the alternative, such as which way."""
        return self.hypotheses().alternative

    @property
    def table_kind(self) -> TableKind:
        return self.kind

    @property
    def statistic(self) -> float:
        return self.test.value

    @property
    def p_value(self) -> float:
        return self.test.p_value

    @property
    def rejected(self) -> bool:
        """Whether the null hypothesis is rejected at `alpha`."""
        return self.p_value <= self.question.alpha

    def tidy(self) -> NativeTable:
        """One row: the test, the estimate with its interval, and the effect size."""
        return self._row(**self.figures())

    def glance(self) -> NativeTable:
        """The row of `tidy`, with the test's name, its settings and the counts."""
        return self._row(
            test=self.title,
            **self.figures(),
            **self.question._asdict(),
            rejected=self.rejected,
            n=self.n,
            n_missing=self.n_missing,
        )

    def write_up(self) -> str:
        """A sentence to paste into a report."""
        claim = (
            f"evidence that {self.finding()}"
            if self.rejected
            else f"no clear evidence that {self.hypotheses().alternative}"
        )
        figures = [outcome_text(self.test), *self._measure_texts()]
        return f"There was {claim} ({self.title}, {'; '.join(figures)}).".replace("`", "")

    def plot(self) -> "Figure":
        """The data, and the statistic against its rejection region."""
        from leanfit.charts.distributions import rejection_region
        from leanfit.charts.style import panels

        test = self.test
        chart, grid = panels(1 if test.reference is None else 2)
        self.draw(grid[0])
        if test.reference is not None:
            marks = [test.reference.low(0.0005), test.reference.high(0.0005), test.low, test.high]
            curve = test.reference.curve(*_span(marks))
            rejection_region(grid[1], *curve, test.value, test.low, test.high, test.symbol)
        return chart

    def pictures(self) -> list[Picture]:
        from leanfit.charts.style import panels

        chart, (axes,) = panels(1)
        self.draw(axes)
        alt, caption = self.drawing()
        return [Picture(chart, alt.replace("`", ""), caption)]

    def check_pictures(self) -> list[Picture]:
        values = self.normal_values()
        return [] if values is None else quantile_pictures(values)

    def body(self) -> list[Block]:
        blocks: list[Block] = [Heading(capital(self.title), 1), *self.details()]
        if self.n_missing:
            blocks.append(Paragraph(self.missing_text()))
        return [*blocks, *self.stage_blocks()]

    def stage_blocks(self) -> list[Block]:
        """The six stages, and the estimates."""
        null, alternative = self.hypotheses()
        stages = six_stages(null, alternative, self.finding(), self.question, self.test)
        measures = sentences(*(f"{capital(text)}." for text in self._measure_texts()))
        blocks: list[Block] = [Paragraph(stage, is_test=True) for stage in stages]
        return blocks + [Paragraph(measures)] * bool(measures)

    def blocks(self) -> list[Block]:
        return [*self.body(), *closing_blocks(self, self.write_up())]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        words = self.words(voice)
        assigned = self.study.assigned(voice) if self.rejected or not voice.tests else []
        verdict = self._verdict(voice, words.topic)
        return [Paragraph(sentences(verdict, words.size, cause_sentence(voice, assigned)))]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return [*self.account(voice), *concern_notes(voice, self.findings())]

    def account(self, voice: Voice) -> list[Block]:
        """The explanation, less what the checks have to say."""
        texts = [self.words(voice).context, self._meaning() if voice.style == "plain" else ""]
        return [*self.headline(voice), *(Paragraph(text) for text in texts if text)]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return self.study.limits(voice, self.caveat())

    def _verdict(self, voice: Voice, topic: str) -> str:
        if not voice.tests:
            return ""
        is_sided, claim = self.question.alternative != "two-sided", self.hypotheses().alternative
        if voice.style == "plain":
            figures = joined(self.title, self._test_text(voice), "one-tailed" * is_sided)
            strength = "evidence" if self.rejected else "no clear evidence"
            return f"There is {strength} that {claim} ({figures})."
        is_owned = "'s" in self.title.split()[0]
        test = capital(self.title if is_owned else f"the {self.title}")
        found, figures = "a" if self.rejected else "no", self.apa_figures(voice)
        if not is_sided:
            return f"{test} showed {found} significant {topic}, {figures}."
        return (
            f"The hypothesis was that {claim}. {test} (one-tailed) showed {found} significant "
            f"{topic} in that direction, {figures}."
        )

    def _meaning(self) -> str:
        p = self.p_value
        chance = "under 0.01%" if p < 1e-4 else f"{number(100 * p, 2)}%"
        meaning = (
            f"Suppose that {self.hypotheses().null}. A result at least as extreme as this one "
            f"would then turn up in {chance} of samples."
        )
        doubt = (
            "That is too often to rule it out, but does not show that the null hypothesis is true."
        )
        return sentences(meaning, doubt * (not self.rejected))

    def _test_text(self, voice: Voice) -> str:
        test = self.test
        dfs = test.reference.dfs if test.reference else ()
        if np.isinf(test.value):
            return p_text(voice, test.p_value)
        if test.symbol in _COUNTED:
            return joined(f"{test.symbol} = {number(test.value, 15)}", p_text(voice, test.p_value))
        return statistic_text(voice, test.symbol, test.value, dfs, test.p_value, self.n)

    def missing_text(self) -> str:
        return f"Left out for missing values: {counted(self.n_missing, self.unit)}."

    def figures(self) -> dict[str, float]:
        """The columns of `tidy`."""
        test, estimate = self.test, self.estimate
        dfs = test.reference.dfs if test.reference else ()
        return {
            "statistic": test.value,
            "df": float(dfs[0]) if dfs else np.nan,
            **({"df_residual": float(dfs[1])} if len(dfs) > 1 else {}),
            "p_value": test.p_value,
            "critical_value": float(test.critical_value),
            "estimate": float(estimate.value),
            "conf_low": float(estimate.low),
            "conf_high": float(estimate.high),
            "effect_size": float(self.effect.value),
        }

    def _measure_texts(self) -> list[str]:
        texts = []
        for name, value, low, high in dict.fromkeys([self.estimate, self.effect_interval()]):
            if np.isnan(value):
                continue
            ends = f"{number(low)} to {number(high)}"
            if np.isinf(low) != np.isinf(high):
                ends = f"at most {number(high)}" if np.isinf(low) else f"at least {number(low)}"
            level = f"{100 * (1 - self.question.alpha):g}%"
            interval = f", {level} CI {ends}" if np.isfinite(low) or np.isfinite(high) else ""
            texts.append(f"{name} = {number(value, 4 if interval else 3)}{interval}")
        return texts


def _span(marks: list[float]) -> tuple[float, float]:
    """From the lowest to the highest mark, or everything for a distribution of few values."""
    if np.isnan(marks[0]) or np.isnan(marks[1]):
        return -np.inf, np.inf
    return float(np.nanmin(marks)), float(np.nanmax(marks))
