"""Score the submodels of a mixed model, which keep its random terms.

Criteria come from maximum likelihood, as restricted likelihoods of different fixed terms describe
different data. A term's test is Satterthwaite's F within the larger model: with few groups, a
likelihood ratio would reject too often.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from leanfit.design import Frame
from leanfit.kernels.scores import FTest, Score, Test
from leanfit.models.mixed.wald import NO_TEST, Wald
from leanfit.models.scoring import OneByOne, toggled
from leanfit.numerics.arrays import Bools, Floats, Numbers
from leanfit.numerics.distributions import chisq_upper

if TYPE_CHECKING:
    from leanfit.models.mixed.estimates import MixedModel


@dataclass(frozen=True, eq=False)
class Evidence:
    """What tests need of one model. Most searches ask for none, so the work waits."""

    parent: "MixedModel"
    frame: Frame
    rank: int
    log_lik: float

    def against(self, other: "Evidence") -> FTest:
        small, large = sorted((self, other), key=lambda each: each.rank)
        if small.rank == large.rank:
            return NO_TEST
        inner, design = small.frame.design.formula, large.frame.design
        outer = design.formula
        if inner.intercept == outer.intercept and set(inner.terms) < set(outer.terms):
            before = outer.find(inner.terms)
            test = large.wald.after(before, [n for n in range(len(outer.terms)) if n not in before])
            if test.df == large.rank - small.rank:
                return test
        # The smaller model is coded differently, as when levels are merged.
        df, gain = large.rank - small.rank, max(2 * (large.log_lik - small.log_lik), 0.0)
        return FTest(df, np.inf, gain / df, float(chisq_upper(gain, df)))

    @cached_property
    def wald(self) -> Wald:
        parent = self.parent
        return (parent if self.frame is parent.frame else parent.on_same_rows(self.frame)).wald


@dataclass(frozen=True)
class MixedScore(Score):
    """The deviance is minus twice the likelihood, so it gives no R², S or Cp."""

    evidence: Any = None  # an `Evidence` for each model, or None for one that was not fitted

    measures: ClassVar[tuple[str, ...]] = (*Score.measures, "evidence")

    @property
    def mean_deviance(self) -> Numbers:
        return self.deviance * np.nan

    def own_test(self, other: Score) -> Test | None:
        df, _, statistic, p_value = self._tests(other)
        return Test(df, statistic, p_value)

    def error_df(self, other: Score) -> Numbers:
        return self._tests(other)[1]

    def _tests(self, other: Score) -> Floats:
        assert isinstance(other, MixedScore)
        pairs = np.broadcast(np.asarray(self.evidence), np.asarray(other.evidence))
        tests = [one.against(two) if one and two else (np.nan,) * 4 for one, two in pairs]
        return np.array(tests, dtype=float).T.reshape(4, *pairs.shape)


class MixedScorer(OneByOne):
    """Passes on each model's evidence with its numbers."""

    def around(self, included: Bools, wanted: Bools) -> Score:
        scores = super().around(included, wanted)
        assert isinstance(scores, MixedScore)
        evidence = np.full(scores.deviance.shape, None)
        evidence[:, -1:] = scores.evidence
        for sample, term in np.argwhere(wanted).tolist():
            score = self._score(sample, toggled(included[sample], term))
            assert isinstance(score, MixedScore)
            evidence[sample, term] = score.evidence
        return replace(scores, evidence=evidence)
