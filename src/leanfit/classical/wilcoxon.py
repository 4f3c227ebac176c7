"""Wilcoxon's signed-rank test, and the Mann-Whitney rank-sum test."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.matched import Matched, matched, require_pairs
from leanfit.classical.outcome import Measure, Question, Statistic, question, refer
from leanfit.classical.rank_groups import rank_grid, same_shape_check
from leanfit.classical.result import Hypotheses, HypothesisTest
from leanfit.classical.samples import Groups, independent, read_given, require_several
from leanfit.classical.wording import (
    INDEPENDENCE,
    against_value,
    group_grid,
    observed_side,
)
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Paragraph, number
from leanfit.errors import LeanfitError, require_number, warn
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import skewness, skewness_error
from leanfit.numerics.rank_sums import ordered_sums, rank_sum_distribution, signed_rank_distribution
from leanfit.numerics.ranks import midranks
from leanfit.numerics.references import Exact, Normal, Reference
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
        groups = self.samples.groups if isinstance(self.samples, Matched) else self.samples
        zeros = (
            f" Set aside, as equal to {number(self.mu)}: {self.n_zero:,}." if self.n_zero else ""
        )
        return [
            group_grid(groups, {"Median": groups.medians}),
            Paragraph(_method(self.test) + zeros),
        ]

    def findings(self, order: Any = None) -> list[Finding]:
        skew = skewness(self.values)
        if self.n < 8 or np.isnan(skew):
            return [INDEPENDENCE, Finding("symmetry", "unchecked", "Too few values to judge.")]
        evidence = (
            f"The skewness is {number(skew, 2)} (standard error {skewness_error(self.n):.2g})."
        )
        if abs(skew) > max(2.58 * skewness_error(self.n), 0.5):
            advice = "Without symmetry, this is not a test of the median. Try a transform."
            return [INDEPENDENCE, Finding("symmetry", "doubtful", f"{evidence} {advice}")]
        return [INDEPENDENCE, Finding("symmetry", "ok", evidence)]

    def draw(self, axes: "Axes") -> None:
        self.samples.draw(axes)

    @property
    def _subject(self) -> str:
        names, response = self.samples.names, self.samples.response
        if len(names) == 1:
            return f"the centre of `{names[0]}`"
        measured = f" in `{response}`" if response else ""
        return f"the typical difference{measured}, `{names[0]}` less `{names[1]}`,"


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
        return [INDEPENDENCE, same_shape_check(self.groups)]

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)

    def _worded(self, asked: Question) -> Hypotheses:
        first, second = (f"`{name}`" for name in self.groups.names)
        first += f", less {number(self.mu, 10)}," if self.mu else ""
        subject = f"values of `{self.groups.response}`" if self.groups.response else "values"
        way = asked.words("higher or lower", "lower", "higher")
        return Hypotheses(
            f"{subject} have the same distribution for {first} and {second}",
            f"{subject} tend to rank {way} for {first} than for {second}",
        )
