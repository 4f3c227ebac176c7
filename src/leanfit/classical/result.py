"""The result of any classical test, told in the six stages that courses teach."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.classical.outcome import Measure, Question, Statistic
from leanfit.data.table import NativeTable
from leanfit.display import Block, Grid, Heading, Note, Paragraph, labels, number
from leanfit.errors import counted, listing
from leanfit.prose.model import p_phrase
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Hypotheses(NamedTuple):
    """Clauses in the user's own names, which can follow "there is evidence that"."""

    null: str
    alternative: str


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
        figures = [f"{self._statistic_text()}, {p_phrase(self.p_value)}", *self._measure_texts()]
        return f"There was {claim} ({self.title}, {'; '.join(figures)}).".replace("`", "")

    def plot(self) -> "Figure":
        """The data, and the statistic against its rejection region."""
        from leanfit.charts.distributions import rejection_region
        from leanfit.charts.style import panels

        test = self.test
        figure, grid = panels(1 if test.reference is None else 2)
        self.draw(grid[0])
        if test.reference is not None:
            marks = [test.reference.low(0.0005), test.reference.high(0.0005), test.low, test.high]
            curve = test.reference.curve(*_span(marks))
            rejection_region(grid[1], *curve, test.value, test.low, test.high, test.symbol)
        return figure

    def blocks(self) -> list[Block]:
        stages = self._stages()
        blocks: list[Block] = [Heading(self.title[0].upper() + self.title[1:], 1), *self.details()]
        if self.n_missing:
            blocks.append(Paragraph(self.missing_text()))
        blocks += [
            Paragraph(f"{n}. {name}: {text}") for n, (name, text) in enumerate(stages.items(), 1)
        ]
        if measures := self._measure_texts():
            blocks.append(Paragraph(" ".join(f"{text[0].upper()}{text[1:]}." for text in measures)))
        found = self.findings()
        headers = ("Assumption", "Verdict", "Evidence")
        blocks.append(Grid([labels(h, [each[n] for each in found]) for n, h in enumerate(headers)]))
        return [*blocks, Heading("For a write-up"), Paragraph(self.write_up())]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        chance = "under 0.0001" if self.p_value < 1e-4 else number(self.p_value, 2)
        meaning = (
            f"If {self.hypotheses().null}, the chance of a result at least as extreme as this one "
            f"is {chance}."
        )
        measures = [f"{text[0].upper()}{text[1:]}." for text in self._measure_texts()]
        doubts = [Note(each.evidence) for each in self.findings() if each.verdict == "doubtful"]
        return [Paragraph(" ".join([self._conclusion(), meaning, *measures])), *doubts]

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

    def _stages(self) -> dict[str, str]:
        null, alternative = self.hypotheses()
        alpha, test = f"{self.question.alpha:g}", self.test
        is_two_tailed = not (np.isnan(test.low) or np.isnan(test.high))
        tails = (
            ", one-tailed"
            if self.question.alternative != "two-sided"
            else ", two-tailed"
            if is_two_tailed
            else ""
        )
        figures = f"{self._statistic_text()}, {p_phrase(self.p_value)}"
        decision = "at or below" if self.rejected else "above"
        verb = "reject" if self.rejected else "do not reject"
        return {
            "Null hypothesis": f"{null}.",
            "Alternative hypothesis": f"{alternative}.",
            "Rejection level": f"{alpha}{tails}.",
            "Test statistic": f"{figures}. {self._critical_text()}".strip(),
            "Decision": f"p is {decision} {alpha}, so {verb} the null hypothesis.",
            "Conclusion": self._conclusion()[0].lower() + self._conclusion()[1:],
        }

    def _conclusion(self) -> str:
        if self.rejected:
            return f"There is evidence that {self.finding()}."
        return (
            f"There is not enough evidence that {self.hypotheses().alternative}. "
            "That does not show that the null hypothesis is true."
        )

    def _statistic_text(self) -> str:
        test = self.test
        dfs = ", ".join(number(df, 3) for df in test.reference.dfs) if test.reference else ""
        return f"{test.symbol}{f'({dfs})' if dfs else ''} = {number(test.value)}"

    def _critical_text(self) -> str:
        test = self.test
        bounds = {"at or below": test.low, "at or above": test.high}
        regions = [
            f"{side} {number(bound)}" for side, bound in bounds.items() if not np.isnan(bound)
        ]
        if regions:
            return f"Critical value{'s' if len(regions) > 1 else ''}: {listing(regions, 'or')}."
        return "With so few values, no result could be rejected." if test.reference else ""

    def _measure_texts(self) -> list[str]:
        texts = []
        for name, value, low, high in (self.estimate, self.effect):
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
