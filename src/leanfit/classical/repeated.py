"""Several treatments within blocks: the one-way repeated-measures test, and its follow-up."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.matched import Matched
from leanfit.classical.outcome import Question, refer_upper
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
    instead_of_means,
    normality_check,
)
from leanfit.classical.sample_words import (
    drawing_of,
    several_words,
    share_sentence,
)
from leanfit.classical.wording import among_several, moment_grid
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, number
from leanfit.errors import LeanfitError
from leanfit.inference.pairwise import Pairwise, holm
from leanfit.inference.study import Study
from leanfit.kernels.effect_limits import share_limits
from leanfit.kernels.sphericity import sphericity
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import FisherF
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.voice import Voice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def block_residuals(blocks: Matched) -> Floats:
    """What neither the blocks nor the treatments account for."""
    within = blocks.matrix - blocks.matrix.mean(axis=1, keepdims=True)
    return np.asarray(within - within.mean(axis=0))


def repeated_of(blocks: Matched, alpha: float, centre: str = "mean") -> "RepeatedTest":
    """The F test, always with the Greenhouse-Geisser correction."""
    (n, k), residuals = blocks.matrix.shape, block_residuals(blocks)
    if np.abs(residuals).max() <= blocks.noise:
        raise LeanfitError("The differences within blocks are constant, so there is no error.")
    between, error = n * k * blocks.matrix.mean(axis=0).var(), np.square(residuals).sum()
    epsilon = sphericity(blocks.matrix).epsilon
    reference = FisherF(epsilon * (k - 1), epsilon * (k - 1) * (n - 1))
    return RepeatedTest(
        title="repeated-measures ANOVA with the Greenhouse-Geisser correction",
        kind=blocks.kind,
        question=Question(alpha),
        test=refer_upper("F", between * (n - 1) / error, reference, alpha),
        effect=Measure("partial eta²", between / (between + error)),
        n=n,
        n_missing=blocks.n_missing,
        unit=blocks.unit,
        samples=blocks,
        epsilon=epsilon,
        centre=centre,
    )


def paired_follow_up(
    blocks: Matched,
    alpha: float,
    omnibus: HypothesisTest,
    test: Callable[[Matched, float, Question], HypothesisTest],
) -> Pairwise:
    """A paired test of each two treatments, with Holm's p-values and Bonferroni's intervals."""
    pairs = list(combinations(range(len(blocks.names)), 2))
    rows, title = np.full((len(pairs), 5), np.nan), "paired test"
    groups, is_ranked = blocks.groups, not isinstance(omnibus, RepeatedTest)
    for row, (first, second) in zip(rows, pairs, strict=True):
        two = replace(
            blocks,
            names=(blocks.names[second], blocks.names[first]),
            matrix=blocks.matrix[:, [second, first]],
        )
        try:
            result = test(two, 0.0, Question(alpha / len(pairs)))
        except LeanfitError:  # constant differences
            continue
        row[:], title = (*result.estimate[1:], result.statistic, result.p_value), result.title
    rows[:, -1] = holm(rows[:, -1])
    return Pairwise(
        title=f"{title[0].upper()}{title[1:]}s with Holm's correction",
        kind=blocks.kind,
        subject=f"{'typical' if is_ranked else 'mean'} {groups.subject}",
        levels=blocks.names,
        centres=groups.medians if is_ranked else groups.means,
        columns=dict(
            zip(("estimate", "conf_low", "conf_high", "statistic", "p_value"), rows.T, strict=True)
        ),
        alpha=alpha,
        study=blocks.study,
        basis=omnibus,
        factor=groups.factor_name,
        symbol="V" if is_ranked else "t",
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RepeatedTest(HypothesisTest):
    samples: Matched
    epsilon: float
    centre: str

    def hypotheses(self) -> Hypotheses:
        return among_several(self.centre, self.samples.response, self.samples.groups.collective)

    def details(self) -> list[Block]:
        return [moment_grid(self.samples.groups)]

    def findings(self, order: Any = None) -> list[Finding]:
        instead = instead_of_means(self.samples, "`friedman_test`")
        residuals = normality_check(self.normal_values(), "The residuals", self.n, instead)
        evidence = f"It is not assumed: the df are multiplied by {number(self.epsilon, 3)}."
        return [INDEPENDENCE, residuals, Finding("sphericity", "ok", evidence)]

    def draw(self, axes: "Axes") -> None:
        self.samples.draw(axes)

    @property
    def study(self) -> Study:
        return self.samples.study

    def effect_interval(self) -> Measure:
        name, share, _, _ = self.effect
        df = self.epsilon * (len(self.samples.names) - 1)
        return Measure(name, share, *share_limits(share, df, df * (self.n - 1), self.question.tail))

    def words(self, voice: Voice) -> Words:
        whole = "the variation within blocks"
        share = share_sentence(voice, self.effect_interval(), self.level, whole)
        return several_words(voice, self.samples.groups, self.centre, share)

    def drawing(self) -> Drawing:
        return drawing_of(self.samples)

    def normal_values(self) -> Floats:
        return block_residuals(self.samples).ravel()
