"""The result of testing one correlation."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.correlation_checks import pair_independence, pearson_checks, rank_checks
from leanfit.classical.outcome import Question
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
)
from leanfit.classical.source import Source
from leanfit.classical.wording import observed_side
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Facts, number
from leanfit.errors import (
    quoted,
)
from leanfit.inference.study import Study
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import Normal
from leanfit.prose.effect_sizes import share_text, strength_of
from leanfit.prose.scatter import describe_scatter
from leanfit.prose.styles import joined, p_text, sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COEFFICIENTS = {"pearson": "Pearson's r", "spearman": "Spearman's rho", "kendall": "Kendall's tau"}


class Pairs(NamedTuple):
    """Two variables on the rows that have both."""

    x: Floats
    y: Floats
    names: tuple[str, str]
    scales: tuple[tuple[str, ...], ...]  # the levels of each, if it is an ordered factor
    n_missing: int
    kind: TableKind
    source: Source


def shape_caveat(method: str) -> str:
    shape = "a straight line" if method == "pearson" else "a trend in one direction"
    return (
        f"{COEFFICIENTS[method]} measures only {shape}, so it can miss a relation of another shape."
    )


def correlation_limits(r: float, n: int, method: str, asked: Question) -> tuple[float, float]:
    """By Fisher's z, with Bonett and Wright's variance for rho and Fieller's for tau."""
    factor, lost = {"pearson": (1, 3), "spearman": (1 + r * r / 2, 3), "kendall": (0.437, 4)}[
        method
    ]
    if n <= lost or (abs(r) == 1 and method != "pearson"):
        return np.nan, np.nan
    z = math.atanh(r) if abs(r) < 1 else r * math.inf
    margin = Normal().high(asked.tail) * math.sqrt(factor / (n - lost))
    low, high = asked.interval(z - margin, z + margin)
    return math.tanh(low), math.tanh(high)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CorrelationTest(HypothesisTest):
    method: str
    pairs: Pairs | None
    critical_r: float
    source: str

    def hypotheses(self) -> Hypotheses:
        return Hypotheses(f"{self._subject()} are not correlated", self._claim(self.question))

    def finding(self) -> str:
        is_open = self.question.alternative == "two-sided"
        return self._claim(
            observed_side(self.question, self.estimate.value) if is_open else self.question
        )

    def details(self) -> list[Block]:
        symbol, r = self.estimate.name.split()[1], self.estimate.value
        sign = self.question.words("±", "-", "") if not np.isnan(self.critical_r) else ""
        facts = {
            "Pairs": f"{self.n:,}",
            symbol: number(r),
            f"{symbol}²": number(r * r),
            f"Critical {symbol}": sign + number(self.critical_r),
            "p-value": self.source,
        }
        return [Facts(facts)]

    def findings(self, order: Any = None) -> list[Finding]:
        if self.pairs is None:
            what = (
                "straight-line relation of normal variables"
                if self.method == "pearson"
                else "steady trend without ties"
            )
            return [
                INDEPENDENCE,
                Finding(
                    "shape",
                    "unchecked",
                    f"The test assumes a {what}, which only the data could show.",
                ),
            ]
        x, y, names, _, _, _, source = self.pairs
        is_linear = self.method == "pearson"
        shape = pearson_checks(x, y, names, source) if is_linear else rank_checks(x, y, names)
        return [pair_independence(x, y, source, order), *shape]

    @property
    def study(self) -> Study:
        if (pairs := self.pairs) is None:
            return Study("y", ("x",), is_symmetric=True)
        x, y = (pairs.source.columns(name) for name in pairs.names)
        return Study(y[0] if len(y) == 1 else pairs.names[1], x, pairs.n_missing, len(x) == 1)

    def caveat(self) -> str:
        return shape_caveat(self.method)

    def apa_figures(self, voice: Voice) -> str:
        symbol = {"pearson": f"r({self.n - 2})", "spearman": f"rs({self.n - 2})", "kendall": "τ"}
        coefficient = f"{symbol[self.method]} = {self.estimate.value_text(voice)}"
        size = f"N = {self.n}" * (self.method == "kendall")
        interval = self.estimate.interval_text(voice, self.level)
        return joined(coefficient, size, p_text(voice, self.p_value), interval)

    def words(self, voice: Voice) -> Words:
        names, r = (
            quoted(self.pairs.names) if self.pairs else "the two variables",
            self.estimate.value,
        )
        sign = "positive" if r > 0 else "negative"
        topic = f"{f'{sign} ' * self.rejected}correlation between {names}"
        if voice.style == "apa":
            return Words(topic, "")
        kind = f"{strength_of(r)} and {sign}" if abs(r) >= 0.1 else "near zero"
        lead = "In this sample the correlation" if voice.tests else f"The correlation of {names}"
        size = f"{lead} is {kind} ({self.estimate.text(voice, self.level)}, n = {self.n:,})."
        what = "variation" if self.method == "pearson" else "variation in rank"
        meaning = (
            f"A straight line on either accounts for {share_text(r * r)} of the other's {what}."
        )
        if self.method == "kendall":
            meaning = (
                f"About {share_text((1 + r) / 2)} of the pairs of rows are in the same order on "
                "both variables, with ties counting half."
            )
        return Words(topic, size, sentences(meaning, self._scatter()))

    def drawing(self) -> Drawing:
        coefficient = self.estimate.text(PLAIN, self.level)
        if self.pairs is None:
            return Drawing(
                f"A point with its interval: {coefficient}.", "The coefficient and its interval."
            )
        x, y = (quoted([name]) for name in self.pairs.names)
        return Drawing(
            f"A scatter plot of {y} against {x}. {self._scatter() or f'{coefficient}.'}",
            f"{y} against {x}, with a smooth trend.",
        )

    def _scatter(self) -> str:
        """What the eye sees. It speaks of Pearson's r, so it suits only that method."""
        if (pairs := self.pairs) is None or self.method != "pearson":
            return ""
        return describe_scatter(pairs.x, pairs.y, *pairs.names, pairs.source.row_label)

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.comparisons import intervals
        from leanfit.charts.correlations import scatter

        if self.pairs is not None:
            scatter(axes, self.pairs.x, self.pairs.y, self.pairs.names, self.pairs.scales)
            return
        name, value, low, high = self.estimate
        intervals(axes, [f"n = {self.n:,}"], [value], [low], [high], name)
        axes.set_xlim(-1.05, 1.05)

    def _subject(self) -> str:
        names = quoted(self.pairs.names) if self.pairs else "the two variables"
        return names if self.method == "pearson" else f"the ranks of {names}"

    def _claim(self, asked: Question) -> str:
        return f"{self._subject()} are {asked.words('', 'negatively ', 'positively ')}correlated"
