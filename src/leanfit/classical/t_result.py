"""The result of a t test."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.matched import Matched
from leanfit.classical.mean_words import Means, one_mean, two_means
from leanfit.classical.outcome import Question
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
    instead_of_means,
    mean_checks,
    standardised_residuals,
)
from leanfit.classical.sample_words import (
    drawing_of,
    histogram_drawing,
    measured,
    moment_text,
    moment_texts,
)
from leanfit.classical.samples import Groups
from leanfit.classical.spread import equal_variance_check
from leanfit.classical.wording import (
    against_value,
    between_two,
    moment_grid,
    observed_side,
)
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Grid, counts, labels, number, numbers
from leanfit.errors import quoted
from leanfit.inference.study import UNNAMED, Study
from leanfit.kernels.effect_limits import d_limits
from leanfit.numerics.arrays import Floats
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.voice import PLAIN, Voice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Summary(NamedTuple):
    name: str
    n: int
    mean: float
    variance: float


def two_sample_error(summaries: Sequence[Summary], equal_var: bool) -> tuple[float, float, float]:
    """The variance of the difference, its df, and the pooled variance of one value."""
    df = sum(each.n - 1 for each in summaries)
    pooled = sum((each.n - 1) * each.variance for each in summaries if each.n > 1) / df
    if equal_var:
        return sum(pooled / each.n for each in summaries), df, pooled
    variance = sum(each.variance / each.n for each in summaries)
    return (
        variance,
        1 / sum((each.variance / each.n / variance) ** 2 / (each.n - 1) for each in summaries),
        pooled,
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class TTest(HypothesisTest):
    summaries: Sequence[Summary]
    samples: Groups | Matched | None
    is_pooled: bool
    mu: float
    centre: str

    def hypotheses(self) -> Hypotheses:
        return self._worded(self.question)

    def finding(self) -> str:
        return self._worded(observed_side(self.question, self.statistic)).alternative

    def details(self) -> list[Block]:
        if isinstance(self.samples, Groups):
            return [moment_grid(self.samples)]
        rows = list(self.summaries)
        if self.samples is not None:
            groups = self.samples.groups
            rows[:0] = map(Summary, groups.names, groups.sizes, groups.means, groups.variances)
        names, sizes, means, variances = zip(*rows, strict=True)
        sds = np.sqrt(variances)
        fields = [labels("Sample", names), counts("n", sizes), numbers("Mean", means)]
        return [Grid([*fields, numbers("SD", sds), numbers("SE", sds / np.sqrt(sizes))])]

    def findings(self, order: Any = None) -> list[Finding]:
        if (samples := self.samples) is None:
            return [INDEPENDENCE, Finding("normality", "unchecked", "Summaries cannot show this.")]
        instead = instead_of_means(samples, "`wilcoxon_test`")
        if isinstance(samples, Matched):
            return mean_checks(samples.differences, "The differences", instead, order)
        subject = "The values within groups" if len(samples.names) > 1 else "The values"
        found = mean_checks(samples, subject, instead, order)
        if self.is_pooled:
            found.append(equal_variance_check(samples, "Use Welch's test: `equal_var=False`."))
        return found

    @property
    def study(self) -> Study:
        if self.samples is not None:
            return self.samples.study
        return Study("", UNNAMED) if len(self.summaries) > 1 else Study(self.summaries[0].name)

    def effect_interval(self) -> Measure:
        """The size that d stands for is chosen so that its interval agrees with the test."""
        size, df = float(self.summaries[0].n), self.n - 1.0
        if len(self.summaries) > 1:
            variance, df, pooled = two_sample_error(self.summaries, self.is_pooled)
            size = pooled / variance
        name, d, _, _ = self.effect
        return Measure(name, d, *d_limits(d, size, df, self.question.alpha / 2))

    def words(self, voice: Voice) -> Words:
        texts = [moment_text(voice, s.mean, s.variance**0.5, s.n) for s in self.summaries]
        texts = texts if self._groups is None else moment_texts(voice, self._groups)
        told = Means(
            measured(self.centre, self._response),
            self._levels,
            texts,
            self.estimate,
            self.effect_interval(),
            self.mu,
            self.level,
            isinstance(self.samples, Matched),
        )
        return one_mean(voice, told) if len(told.levels) == 1 else two_means(voice, told)

    def drawing(self) -> Drawing:
        samples, mark = self.samples, f"The upright line is at {number(self.mu, 10)}."
        if samples is None:
            estimate = self.estimate.text(PLAIN, self.level)
            return Drawing(
                f"A point with its interval: {estimate}.", f"The estimate and its interval. {mark}"
            )
        if isinstance(samples, Groups) and len(samples.names) == 1:
            return histogram_drawing(samples.values, samples.levels[0], mark)
        return drawing_of(samples)

    def normal_values(self) -> Floats | None:
        if isinstance(self.samples, Matched):
            return self.samples.differences.values
        return None if self.samples is None else standardised_residuals(self.samples)

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.comparisons import intervals
        from leanfit.charts.distributions import histogram

        samples = self.samples
        if isinstance(samples, Matched):
            samples.draw(axes)
        elif samples is None:
            name, value, low, high = self.estimate
            low, high = (value if np.isinf(end) else end for end in (low, high))
            intervals(axes, [name], [value], [low], [high], "Estimate", self.mu)
        elif len(samples.names) == 1:
            histogram(axes, samples.values, samples.names[0], self.mu)
        else:
            samples.draw(axes)

    def _worded(self, asked: Question) -> Hypotheses:
        levels = self._levels
        if len(levels) == 1:
            return against_value(f"the {self.centre} of {levels[0]}", self.mu, asked)
        return between_two(self.centre, self._response, levels, self.mu, asked)

    @property
    def _levels(self) -> list[str]:
        if self._groups is None:
            return [quoted([each.name]) for each in self.summaries]
        return self._groups.levels

    @property
    def _groups(self) -> Groups | None:
        return self.samples.groups if isinstance(self.samples, Matched) else self.samples

    @property
    def _response(self) -> str:
        return self.samples.response if self.samples else ""
