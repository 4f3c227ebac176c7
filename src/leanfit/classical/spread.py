"""Levene's test of equal variances, and the check that pooled tests make of them."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.outcome import (
    Measure,
    Question,
    Statistic,
    question,
    refer,
    refer_upper,
)
from leanfit.classical.result import Hypotheses, HypothesisTest
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.wording import (
    INDEPENDENCE,
    among_several,
    between_two,
    group_grid,
)
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Paragraph, number
from leanfit.errors import LeanfitError, require_choice
from leanfit.kernels.scores import ratio
from leanfit.numerics.references import FisherF, StudentT
from leanfit.prose.model import p_phrase
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
        effect=Measure("eta² of the distances", found[1]),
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


def equal_variance_check(groups: Groups, remedy: str) -> Finding:
    if np.isnan(p_value := levene_p(groups)):
        return Finding("equal variance", "unchecked", "The groups are too small to judge.")
    times = _variance_ratio(groups)
    size = (
        f"The largest variance is {number(times, 3)} times the smallest"
        if np.isfinite(times)
        else "A group is constant"
    )
    evidence = f"{size} (Levene's {p_phrase(p_value)})."
    # A huge sample rejects even a ratio that harms nothing.
    if p_value <= 0.05 and not times < 1.2:
        return Finding("equal variance", "doubtful", f"{evidence} {remedy}")
    return Finding("equal variance", "ok", evidence)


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
            return between_two(centre, groups.response, groups.names, 0, self.question)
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
        evidence = f"The smallest group has {fewest:,} values."
        if fewest < 5:
            return [
                INDEPENDENCE,
                Finding("group sizes", "doubtful", f"{evidence} So few say little of its spread."),
            ]
        return [INDEPENDENCE, Finding("group sizes", "ok", evidence)]

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)
