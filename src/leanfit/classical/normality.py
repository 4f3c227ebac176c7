"""Tests of normality, and the judgement of shape by which a test is chosen."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.closing import quantile_pictures
from leanfit.classical.outcome import (
    Question,
    Statistic,
    question,
    refer,
    refer_upper,
)
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    is_averaged,
    sequence_check,
)
from leanfit.classical.sample_words import (
    histogram_drawing,
)
from leanfit.classical.samples import Groups, independent, is_constant, read_given
from leanfit.classical.wording import moment_grid
from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import Block, Picture, number
from leanfit.errors import LeanfitError, require_choice, warn
from leanfit.inference.study import Study
from leanfit.numerics import normality
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import kurtosis, skewness, skewness_error
from leanfit.numerics.references import ChiSquare, Normal
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.limits import require_randomised
from leanfit.prose.styles import bounded, figure, joined, p_phrase, p_text
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEWEST = {"shapiro": 3, "ks": 5, "skewness": 3}
_FEWEST_TO_JUDGE, _FEWEST_FOR_POWER = 8, 20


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
        size = Finding(
            "sample_size", "ok", f"With {self.n:,} values, a large departure would show."
        )
        if self.n < _FEWEST_FOR_POWER:
            evidence = f"With {self.n} values, only a gross departure would show."
            size = Finding("sample_size", "doubtful", evidence, "Judge from the plot as well.")
        return [sequence_check(self.groups, order), size]

    @property
    def study(self) -> Study:
        return Study(self.groups.response or self.groups.names[0], (), self.n_missing)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        """The groups may have been assigned at random, but no effect of theirs is claimed."""
        require_randomised(voice, self.groups.study.variables)
        return self.study.limits(replace(voice, randomised=()), self.caveat())

    def caveat(self) -> str:
        return (
            "No real values are exactly normal. What matters is whether they are near enough for "
            "the method in hand, which the plot shows best."
        )

    def apa_figures(self, voice: Voice) -> str:
        return self._test_text(voice)

    def words(self, voice: Voice) -> Words:
        groups, skew, tails = self.groups, self.estimate, self.effect.value
        subject = _subject(groups)
        fault = "skew" if self.test.symbol == "z" else "departure from normality"
        topic, owner = f"{fault} in {subject.rstrip(',')}", "" if voice.tests else f"of {subject} "
        be = "was" if voice.style == "apa" else "is"
        size = f"The skewness {owner}{be} {skew.amount(voice, self.level)}"
        if not np.isnan(tails):
            size += f", and the excess kurtosis {be} {figure(voice, tails)}"
        if voice.style == "apa":
            return Words(topic, f"{size}.")
        side = "right" if skew.value > 0 else "left"
        form = (
            f"has a long tail to the {side}" if abs(skew.value) >= 0.5 else "is roughly symmetric"
        )
        if abs(skew.value) < 0.5 and abs(tails) >= 1:
            form += ", with heavy tails" if tails > 0 else ", but flat or in clumps"
        return Words(
            topic,
            f"{size}.",
            f"Both are 0 for a normal distribution. This sample of {self.n:,} {form}.",
        )

    def drawing(self) -> Drawing:
        groups = self.groups
        what = f"`{groups.response}` less its group's mean" if groups.factor else groups.levels[0]
        return histogram_drawing(self.values, what)

    def pictures(self) -> list[Picture]:
        return [*super().pictures(), *quantile_pictures(self.values)]

    def _test_text(self, voice: Voice) -> str:
        symbol = self.test.symbol
        if symbol not in ("W", "D"):
            return super()._test_text(voice)
        symbol += f"({self.n})" * (symbol == "D" and voice.style == "apa")
        return joined(
            f"{symbol} = {bounded(voice, self.statistic, 3)}", p_text(voice, self.p_value)
        )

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

        chart, (left, right) = panels(2)
        self.draw(left)
        normal_quantiles(
            right, (self.values - self.values.mean()) / self.values.std(ddof=1), lambda _: ""
        )
        label(right, y="Standardised value")
        return chart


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
    is_blunted = is_averaged(skew, tails, n_per_mean)
    if is_blunted or (abs(skew) < 0.5 and abs(tails) < 1):
        why = (
            "too slight to matter"
            if not is_blunted
            else "too slight to matter for means of this many values"
        )
        return Shape(False, "ok", f"a departure that is {why} ({figures})")
    form = "skew" if abs(skew) >= 0.5 else "heavy tails" if tails > 0 else "a flat or lumpy shape"
    return Shape(True, "doubtful", f"{form} ({figures})")
