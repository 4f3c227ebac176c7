"""Wilcoxon's signed-rank test, and the Mann-Whitney rank-sum test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.matched import Matched, matched, require_pairs
from leanfit.classical.outcome import Question, Statistic, question, refer
from leanfit.classical.rank_groups import RANK_CAVEAT, rank_grid, same_shape_check
from leanfit.classical.rank_words import Ranked, rank_figures, shift_words, signed_words
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    sequence_check,
)
from leanfit.classical.sample_words import (
    drawing_of,
)
from leanfit.classical.samples import Groups, independent, read_given, require_several
from leanfit.classical.wording import (
    against_value,
    group_grid,
    observed_side,
)
from leanfit.data.sources import is_table
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Paragraph, number
from leanfit.errors import LeanfitError, require_number, warn
from leanfit.inference.study import Study
from leanfit.kernels.effect_limits import dominance, dominance_limits
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import skewness, skewness_error
from leanfit.numerics.rank_sums import ordered_sums, rank_sum_distribution, signed_rank_distribution
from leanfit.numerics.ranks import midranks
from leanfit.numerics.references import Exact, Normal, Reference
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.voice import Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# As in R: smaller samples without ties get exact p-values.
_EXACT_BELOW = 50


@recorded
def wilcoxon_test(
    x: Any,
    y: Any = None,
    paired: bool = False,
    mu: float = 0,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    data: Any = None,
    subset: Any = None,
) -> HypothesisTest:
    """The signed-rank test of one sample or of pairs, or the Mann-Whitney test of two groups.

    The arguments are those of `t_test`, and the values may be an ordered factor. The estimate is
    Hodges and Lehmann's, and the effect size the rank-biserial correlation.
    """
    asked, mu = question(alpha, alternative), require_number("mu", mu)
    if data is None and is_table(paired):  # as in ("before", "after", data)
        data, paired = paired, False
    given = read_given([x, y], data, subset)
    if paired or given.block is not None:
        pairs = require_pairs(matched(given, as_ranks=True), "`friedman_test`")
        warn(pairs.notes)
        return signed_rank_of(pairs, mu, asked)
    groups = independent(given, as_ranks=True)
    if len(groups.names) == 1 and not groups.factor:
        return signed_rank_of(groups, mu, asked)
    return rank_sum_of(require_several(groups, 2, "`kruskal_test`"), mu, asked)


def signed_rank_of(samples: Groups | Matched, mu: float, asked: Question) -> "SignedRankTest":
    if isinstance(samples, Matched):
        values, noise, what = (
            samples.matrix[:, 0] - samples.matrix[:, 1],
            samples.noise,
            "paired differences",
        )
    else:
        values, noise, what = samples.values, 4 * np.finfo(float).eps * abs(mu), "values"
    if np.ptp(values) <= noise + 4 * np.finfo(float).eps * np.abs(values).max() and not (
        samples.scale and values[0] != mu
    ):
        raise LeanfitError(f"The {what} are constant, at {values[0]:.10g}, so ranks say nothing.")
    gaps = values - mu
    gaps = gaps[np.abs(gaps) > noise]
    n, ranks = len(gaps), midranks(np.abs(gaps), noise)
    statistic, total = float(ranks.values @ (gaps > 0)), n * (n + 1) / 2
    reference: Reference = Normal(
        total / 2, (total * (2 * n + 1) / 12 - ranks.ties / 48) ** 0.5, 0.5
    )
    if n < _EXACT_BELOW and n == len(values) and not ranks.ties:
        reference = signed_rank_distribution(n)
    # The estimate keeps the zeros that the test sets aside, and so takes its own reference.
    count = len(values) * (len(values) + 1) // 2
    whole = (
        reference
        if n == len(values)
        else Normal(count / 2, (count * (2 * len(values) + 1) / 12) ** 0.5, 0.5)
    )
    name = "pseudomedian" + (" of the differences" if isinstance(samples, Matched) else "")
    return SignedRankTest(
        title="Wilcoxon signed-rank test",
        kind=samples.kind,
        question=asked,
        test=refer("V", statistic, reference, asked),
        estimate=_hodges_lehmann(name, np.sort(values) / 2, None, count, whole, asked),
        effect=Measure("rank-biserial r", 2 * statistic / total - 1),
        n=len(values),
        n_missing=samples.n_missing,
        unit=samples.unit,
        notes=samples.notes if isinstance(samples, Matched) else (),
        samples=samples,
        values=values,
        n_zero=len(values) - n,
        mu=mu,
    )


def rank_sum_of(groups: Groups, mu: float, asked: Question) -> "RankSumTest":
    (x, y), (m, n) = groups.samples, groups.sizes.tolist()
    ranks = midranks(
        np.concatenate([x - mu, y]) if mu else groups.values, 4 * np.finfo(float).eps * abs(mu)
    )
    variance = m * n / 12 * (m + n + 1 - ranks.ties / ((m + n) * (m + n - 1)))
    if variance <= 1e-9 * m * n:
        raise LeanfitError("The values are constant, so ranks say nothing.")
    statistic = float(ranks.values[:m].sum()) - m * (m + 1) / 2
    is_exact = max(m, n) < _EXACT_BELOW and not ranks.ties
    reference = rank_sum_distribution(m, n) if is_exact else Normal(m * n / 2, variance**0.5, 0.5)
    return RankSumTest(
        title="Mann-Whitney test",
        kind=groups.kind,
        question=asked,
        test=refer("W", statistic, reference, asked),
        estimate=_hodges_lehmann(
            "median of the differences", np.sort(x), np.sort(-y), m * n, reference, asked
        ),
        effect=Measure("rank-biserial r", 2 * statistic / (m * n) - 1),
        n=m + n,
        n_missing=groups.n_missing,
        unit=groups.unit,
        groups=groups,
        ranks=ranks.values,
        mu=mu,
    )


def _hodges_lehmann(
    name: str, a: Floats, b: Floats | None, count: int, reference: Reference, asked: Question
) -> Measure:
    """The median of all the sums, and those that the test would just reject."""
    edge = reference.low(asked.tail)
    is_bounded = edge >= 0
    place = int(edge) if is_bounded else 0
    below, above, low, high = ordered_sums(
        a, b, [(count - 1) // 2, count // 2, place, count - 1 - place]
    )
    return Measure(
        name, (below + above) / 2, *(asked.interval(low, high) if is_bounded else (-np.inf, np.inf))
    )


def _method(test: Statistic) -> str:
    if isinstance(test.reference, Exact):
        return "The p-value is exact."
    return "The p-value is from the normal approximation, corrected for ties and continuity."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SignedRankTest(HypothesisTest):
    samples: Groups | Matched
    values: Floats
    n_zero: int
    mu: float

    def hypotheses(self) -> Hypotheses:
        return against_value(self._subject, self.mu, self.question)

    def finding(self) -> str:
        return against_value(
            self._subject, self.mu, observed_side(self.question, self.effect.value)
        ).alternative

    def details(self) -> list[Block]:
        groups = self._groups
        zeros = (
            f" Set aside, as equal to {number(self.mu)}: {self.n_zero:,}." if self.n_zero else ""
        )
        return [
            group_grid(groups, {"Median": groups.medians}),
            Paragraph(_method(self.test) + zeros),
        ]

    def findings(self, order: Any = None) -> list[Finding]:
        samples, skew, error = self.samples, skewness(self.values), skewness_error(max(self.n, 3))
        sequence = sequence_check(
            samples.differences if isinstance(samples, Matched) else samples, order
        )
        if self.n < 8 or np.isnan(skew):
            return [
                sequence,
                Finding("symmetry", "unchecked", "There are too few values to judge."),
            ]
        evidence = f"The skewness is {number(skew, 2)} (standard error {error:.2g})."
        found = Finding("symmetry", "ok", evidence, statistic=skew)
        if abs(skew) > max(2.58 * error, 0.5):
            advice = "Without symmetry, the result is not about the median. Try a transform."
            found = found._replace(verdict="doubtful", advice=advice)
        return [sequence, found]

    @property
    def study(self) -> Study:
        return self.samples.study

    def effect_interval(self) -> Measure:
        """r is nearly the mean sign of the sums of two values, whose variance is Hoeffding's."""
        gaps = self.values[self.values != self.mu] - self.mu
        variance = 4 * dominance(gaps, -gaps).var() / max(len(gaps) - 1, 1)
        name, r, _, _ = self.effect
        return Measure(name, r, *dominance_limits(r, variance, self.question.alpha / 2))

    def apa_figures(self, voice: Voice) -> str:
        return rank_figures(self, voice, "T")

    def words(self, voice: Voice) -> Words:
        told = Ranked(self._groups, self.estimate, self.effect_interval(), self.mu, self.level)
        return signed_words(voice, told, self.values, self._subject)

    def drawing(self) -> Drawing:
        return drawing_of(self.samples)

    def draw(self, axes: "Axes") -> None:
        self.samples.draw(axes)

    @property
    def _groups(self) -> Groups:
        return self.samples.groups if isinstance(self.samples, Matched) else self.samples

    @property
    def _subject(self) -> str:
        levels, response = self._groups.levels, self.samples.response
        if len(levels) == 1:
            return f"the centre of {levels[0]}"
        where = f" in `{response}`" if response else ""
        return f"the typical difference{where} ({levels[0]} less {levels[1]})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RankSumTest(HypothesisTest):
    groups: Groups
    ranks: Floats
    mu: float

    def hypotheses(self) -> Hypotheses:
        return self._worded(self.question)

    def finding(self) -> str:
        return self._worded(observed_side(self.question, self.effect.value)).alternative

    def details(self) -> list[Block]:
        return [rank_grid(self.groups, self.ranks), Paragraph(_method(self.test))]

    def findings(self, order: Any = None) -> list[Finding]:
        sequence = sequence_check(self.groups.with_values(self.ranks), order)
        return [sequence, same_shape_check(self.groups)]

    @property
    def study(self) -> Study:
        return self.groups.study

    def effect_interval(self) -> Measure:
        """With DeLong's variance, which does not assume that the groups have one shape."""
        x, y = self.groups.samples
        sides = dominance(x - self.mu, y), dominance(y, x - self.mu)
        variance = sum(side.var() / max(len(side) - 1, 1) for side in sides)
        name, r, _, _ = self.effect
        return Measure(name, r, *dominance_limits(r, variance, self.question.alpha / 2))

    def apa_figures(self, voice: Voice) -> str:
        return rank_figures(self, voice, "U")

    def words(self, voice: Voice) -> Words:
        told = Ranked(self.groups, self.estimate, self.effect_interval(), self.mu, self.level)
        return shift_words(voice, told)

    def drawing(self) -> Drawing:
        return drawing_of(self.groups)

    def caveat(self) -> str:
        return RANK_CAVEAT

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)

    def _worded(self, asked: Question) -> Hypotheses:
        first, second = self.groups.levels
        first += f", less {number(self.mu, 10)}," if self.mu else ""
        subject = f"values of `{self.groups.response}`" if self.groups.response else "values"
        way = asked.words("", "lower", "higher")
        other = (
            f"{way} for {first} than for {second}"
            if way
            else f"differently for {first} and {second}"
        )
        return Hypotheses(
            f"{subject} have the same distribution for {first} and {second}",
            f"{subject} tend to rank {other}",
        )
