"""Tests of normality, and the check that other tests make of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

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
from leanfit.classical.samples import Groups, independent, is_constant, read_given
from leanfit.classical.wording import INDEPENDENCE, moment_grid
from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import Block, number
from leanfit.errors import LeanfitError, require_choice, warn
from leanfit.numerics import normality
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import kurtosis, skewness, skewness_error
from leanfit.numerics.references import ChiSquare, Normal
from leanfit.prose.model import p_phrase
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEWEST = {"shapiro": 3, "ks": 5, "skewness": 3}
_FEWEST_TO_JUDGE = 8


@recorded
def normality_test(
    x: Any,
    data: Any = None,
    method: str = "shapiro",
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
) -> "NormalityTest":
    """Test whether a sample comes from a normal distribution.

    Args:
        x: An array, a column's name, or `"y ~ group"` for the residuals about the group means.
        data: The table, if `x` names columns.
        method: `"shapiro"`, `"ks"` (Lilliefors' form) or `"skewness"` (its z score). Past 5,000
            values, Shapiro-Wilk gives way to D'Agostino and Pearson's test.
        alternative: For `"skewness"`: `"less"` is a long left tail, and `"greater"` a right one.
        alpha: The rejection level.
        subset: A condition on the table's rows.
    """
    asked, method = question(alpha, alternative), require_choice("method", method, _FEWEST)
    if method != "skewness" and asked.alternative != "two-sided":
        raise LeanfitError('Only `method="skewness"` has a one-tailed form.')
    groups = independent(read_given([x], data, subset))
    if len(groups.names) > 1 and not groups.factor:
        raise LeanfitError("Name the one column to test.")
    values = groups.residuals if groups.factor else groups.values
    if len(values) < _FEWEST[method]:
        raise LeanfitError(f"This test needs at least {_FEWEST[method]} values, not {len(values)}.")
    if is_constant(values.std(), np.abs(groups.means).max()):
        raise LeanfitError(f"{_subject(groups)} is constant, so it has no distribution to test.")
    title, test = _test(values, method, asked)
    notes = []
    if method == "shapiro" and len(values) > normality.SHAPIRO_MOST:
        notes.append(
            f"Shapiro-Wilk holds up to {normality.SHAPIRO_MOST:,} values, so this is the {title}."
        )
    warn(notes)
    skew, margin = skewness(values), Normal().high(asked.tail) * skewness_error(len(values))
    return NormalityTest(
        title=title,
        kind=groups.kind,
        question=asked,
        test=test,
        estimate=Measure("skewness", skew, *asked.interval(skew - margin, skew + margin)),
        effect=Measure("excess kurtosis", kurtosis(values)),
        n=len(values),
        n_missing=groups.n_missing,
        unit=groups.unit,
        notes=tuple(notes),
        groups=groups,
        values=values,
    )


def _test(values: Floats, method: str, asked: Question) -> tuple[str, Statistic]:
    n, alpha = len(values), asked.alpha
    if method == "skewness":
        return "z test of skewness", refer(
            "z", skewness(values) / skewness_error(n), Normal(), asked
        )
    if method == "ks":
        distance = float(normality.lilliefors_distance(values))
        p_value, critical = (
            normality.lilliefors_p(distance, n),
            normality.lilliefors_critical(n, alpha),
        )
        return "Kolmogorov-Smirnov test with Lilliefors' correction", Statistic(
            "D", distance, p_value, high=critical
        )
    if n > normality.SHAPIRO_MOST:
        return "D'Agostino-Pearson test", refer_upper(
            "K²", normality.omnibus(values), ChiSquare(2), alpha
        )
    critical = normality.shapiro_critical(n, alpha)
    return "Shapiro-Wilk test", Statistic("W", *normality.shapiro_wilk(values), low=critical)


def _subject(groups: Groups) -> str:
    if groups.factor:
        return f"`{groups.response}`, within {groups.collective},"
    return f"`{groups.names[0]}`"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class NormalityTest(HypothesisTest):
    groups: Groups
    values: Floats

    def hypotheses(self) -> Hypotheses:
        subject, other = _subject(self.groups), "is not normally distributed"
        if self.test.symbol == "z":
            other = self.question.words(
                "is skewed", "is skewed to the left", "is skewed to the right"
            )
        return Hypotheses(f"{subject} is normally distributed", f"{subject} {other}")

    def details(self) -> list[Block]:
        return [moment_grid(self.groups)]

    def findings(self, order: Any = None) -> list[Finding]:
        advice = "Judge the size of any departure from the plot as well."
        if self.n < 20:
            return [
                INDEPENDENCE,
                Finding(
                    "power",
                    "doubtful",
                    f"With {self.n} values, only a gross departure would show. {advice}",
                ),
            ]
        return [
            INDEPENDENCE,
            Finding("power", "ok", f"A large sample rejects even a harmless departure. {advice}"),
        ]

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.distributions import histogram

        groups = self.groups
        histogram(
            axes,
            self.values,
            f"{groups.response} less its group's mean" if groups.factor else groups.names[0],
        )

    def plot(self) -> "Figure":
        """The histogram and the normal quantile plot."""
        from leanfit.charts.residuals import normal_quantiles
        from leanfit.charts.style import label, panels

        figure, (left, right) = panels(2)
        self.draw(left)
        normal_quantiles(
            right, (self.values - self.values.mean()) / self.values.std(ddof=1), lambda _: ""
        )
        label(right, y="Standardized value")
        return figure


class Shape(NamedTuple):
    """How far some values are from normal, and whether that matters to a test of means."""

    is_harmful: bool
    verdict: Verdict
    evidence: str


def judge_shape(values: Floats, n_per_mean: int = 0, alpha: float = 0.01) -> Shape:
    """A departure must be both clear and large. `n_per_mean` values blunt it, by averaging."""
    if len(values) < _FEWEST_TO_JUDGE or not np.ptp(values):
        return Shape(False, "unchecked", "too few values to judge")
    title, test = _test(values, "shapiro", Question(alpha))
    skew, tails = skewness(values), kurtosis(values)
    figures = f"{title.removesuffix(' test')} {p_phrase(test.p_value)}, skewness {number(skew, 2)}"
    if test.p_value > alpha:
        return Shape(False, "ok", f"no departure at the {alpha:.0%} level ({figures})")
    # Cochran's rule: a mean is near enough normal once n passes 25 times the squared skewness.
    is_averaged = n_per_mean >= max(25 * skew**2, 10 * tails, 15)
    if is_averaged or (abs(skew) < 0.5 and abs(tails) < 1):
        why = (
            "too slight to matter"
            if not is_averaged
            else "too slight to matter for means of this many values"
        )
        return Shape(False, "ok", f"a departure that is {why} ({figures})")
    form = "skew" if abs(skew) >= 0.5 else "heavy tails" if tails > 0 else "a flat or lumpy shape"
    return Shape(True, "doubtful", f"{form} ({figures})")


def normality_check(values: Floats, what: str, n_per_mean: int = 0) -> Finding:
    """The check of a test that assumes `what`, a plural, to be normal."""
    shape = judge_shape(values, n_per_mean)
    verb = "are" if shape.verdict == "unchecked" else "show"
    advice = " Try a transform or a rank test." if shape.is_harmful else ""
    evidence = "too few to judge" if shape.verdict == "unchecked" else shape.evidence
    return Finding(
        "normality", shape.verdict, f"{what[0].upper()}{what[1:]} {verb} {evidence}.{advice}"
    )


def standardised_residuals(groups: Groups) -> Floats:
    """Each group in its own spread, so that unequal variances do not pass for heavy tails."""
    spread = np.sqrt(groups.variances)
    is_telling = (groups.sizes > 2) & (spread > 0)
    if not is_telling.any() or np.median(groups.sizes) < 5:
        return groups.residuals[(groups.sizes > 1).repeat(groups.sizes)]
    return (groups.residuals / np.where(is_telling, spread, 1).repeat(groups.sizes))[
        is_telling.repeat(groups.sizes)
    ]
