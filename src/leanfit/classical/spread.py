"""Levene's test of equal variances, and the check that pooled tests make of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.outcome import (
    Question,
    Statistic,
    question,
    refer,
    refer_upper,
)
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    sequence_check,
)
from leanfit.classical.sample_words import (
    drawing_of,
    measured,
    share_sentence,
)
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.wording import (
    among_several,
    between_two,
    group_grid,
)
from leanfit.diagnostics.finding import Finding, Limits, too_few
from leanfit.display import Block, Paragraph, number
from leanfit.errors import LeanfitError, counted, listing, require_choice
from leanfit.inference.study import Study
from leanfit.kernels.effect_limits import share_limits
from leanfit.kernels.scores import ratio
from leanfit.numerics.references import FisherF, StudentT
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import capital, figure
from leanfit.prose.voice import Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

BALANCED = 1.25  # The largest group may be this many times the smallest, and count as one size.
_BALANCED_LIMITS, _UNBALANCED_LIMITS = Limits(2, 4), Limits(1.25, 2)


@recorded
def levene_test(
    *samples: Any,
    data: Any = None,
    center: str = "median",
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
) -> "LeveneTest":
    """Test whether groups are equally spread: `("y ~ group", data)`, or one array for each.

    It compares the mean distance from each group's `center`, `"median"` or `"mean"`. The estimate
    is the largest variance over the smallest. Two groups can be tested one-tailed.
    """
    asked, center = (
        question(alpha, alternative),
        require_choice("center", center, ("median", "mean")),
    )
    groups = independent(read_given(samples, data, subset))
    require_several(groups, None if asked.alternative == "two-sided" else 2, "the two-sided test")
    if (found := _levene(groups, center, asked)) is None:
        raise LeanfitError(
            "Within each group, every value is equally far from the centre: the groups are "
            "constant, or have two values or fewer. There is no spread to compare."
        )
    return LeveneTest(
        title=f"Levene's test about the {center}s",
        kind=groups.kind,
        question=asked,
        test=found[0],
        estimate=Measure("largest variance over smallest", _variance_ratio(groups)),
        effect=Measure("eta²", found[1]),
        n=len(groups.values),
        n_missing=groups.n_missing,
        unit=groups.unit,
        groups=groups,
    )


def pooled_f(groups: Groups) -> tuple[float, FisherF, float]:
    """The classical one-way F, its distribution, and the share of variation between the groups."""
    n, k, means = len(groups.values), len(groups.names), groups.means - groups.means[0]
    between = groups.sizes @ (means - groups.sizes @ means / n) ** 2
    within = groups.residuals @ groups.residuals
    return (
        between / (k - 1) / (within / (n - k)),
        FisherF(k - 1, n - k),
        between / (between + within),
    )


def levene_p(groups: Groups) -> float:
    """NaN if there is no spread to compare."""
    found = _levene(groups, "median", Question(0.05))
    return np.nan if found is None else found[0].p_value


def equal_variance_check(groups: Groups, remedy: str, limits: Limits | None = None) -> Finding:
    """Levene's test, weighed by the ratio of variances. Groups of one size bear a larger one."""
    if (tested := _levene(groups, "median", Question(0.05))) is None:
        return Finding("equal_variance", "unchecked", "The groups are too small to judge.")
    test, times = tested[0], _variance_ratio(groups)
    evidence = f"The largest variance is {number(times, 3)} times the smallest."
    if not np.isfinite(times):
        evidence, times = "A group is constant.", np.inf
    is_balanced = groups.sizes.max() <= BALANCED * groups.sizes.min()
    limits = limits or (_BALANCED_LIMITS if is_balanced else _UNBALANCED_LIMITS)
    df = len(groups.values) - len(groups.names)
    verdict = limits.verdict(times, test.p_value, df)
    if verdict == "unchecked":
        evidence = f"{evidence} {too_few(df)}"
    elif verdict == "ok" and times >= limits.notable:
        evidence += " Samples of this size can differ as much by chance."
    found = Finding(
        "equal_variance", verdict, evidence, "", test.value, test.p_value, method="Levene's F"
    )
    return found._replace(advice=remedy) if found.is_concern else found


def _levene(groups: Groups, center: str, asked: Question) -> tuple[Statistic, float] | None:
    centres = groups.medians if center == "median" else groups.means
    distances = groups.with_values(np.abs(groups.values - centres.repeat(groups.sizes)))
    if is_constant(np.abs(distances.residuals).max(), np.abs(groups.values).max()):
        return None
    statistic, reference, share = pooled_f(distances)
    if asked.alternative == "two-sided":
        return refer_upper("F", statistic, reference, asked.alpha), share
    signed = np.copysign(statistic**0.5, distances.means[0] - distances.means[1])
    return refer("t", signed, StudentT(reference.df_residual), asked), share


def _variance_ratio(groups: Groups) -> float:
    return float(ratio(np.nanmax(groups.variances), np.nanmin(groups.variances)))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class LeveneTest(HypothesisTest):
    groups: Groups

    def hypotheses(self) -> Hypotheses:
        groups, centre = self.groups, "spread"
        if len(groups.names) == 2:
            return between_two(centre, groups.response, groups.levels, 0, self.question)
        return among_several(centre, groups.response, groups.collective)

    def details(self) -> list[Block]:
        variances, times = self.groups.variances, self.estimate.value
        side = "within" if times <= 2 else "beyond"
        rule = (
            f"The variance ratio is {side} the factor of 2 that some courses allow. That is only a "
            "rule of thumb: small samples often exceed it by chance. Do not pick a test by it."
        )
        return [
            group_grid(self.groups, {"SD": np.sqrt(variances), "Variance": variances}),
            Paragraph(rule),
        ]

    def findings(self, order: Any = None) -> list[Finding]:
        fewest = int(self.groups.sizes.min())
        evidence = f"The smallest group has {counted(fewest, 'value')}."
        size = Finding("sample_size", "ok", evidence)
        if fewest < 5:
            size = size._replace(verdict="doubtful", advice="So few values say little of a spread.")
        return [sequence_check(self.groups, order), size]

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)

    @property
    def study(self) -> Study:
        return self.groups.study

    def effect_interval(self) -> Measure:
        """Of the distances from the centres."""
        name, share, _, _ = self.effect
        k, tail = len(self.groups.names), self.question.alpha / 2
        return Measure(name, share, *share_limits(share, k - 1, self.n - k, tail))

    def words(self, voice: Voice) -> Words:
        groups, sds = self.groups, np.sqrt(self.groups.variances)
        low, high = (
            f"{figure(voice, sds[n])} for {groups.levels[n]}"
            for n in (np.nanargmin(sds), np.nanargmax(sds))
        )
        runs, be = ("ran", "was") if voice.style == "apa" else ("runs", "is")
        subject = measured("standard deviation", groups.response)
        size = f"{capital(subject)} {runs} from {low} to {high}"
        if np.isfinite(times := self.estimate.value):
            size += f", so the largest variance {be} {figure(voice, times)} times the smallest"
        among = (
            f"between {listing(groups.levels)}" if len(sds) == 2 else f"among {groups.collective}"
        )
        topic = f"difference in {measured('spread', groups.response)} {among}"
        whole = "the variation in distance from the groups' centres"
        share = share_sentence(voice, self.effect_interval(), self.level, whole)
        return Words(topic, f"{size}.", "" if voice.style == "apa" else share)

    def drawing(self) -> Drawing:
        return drawing_of(self.groups)
