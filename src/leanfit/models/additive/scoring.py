"""Score and test the submodels of an additive model.

Each submodel chooses its smoothness afresh, so a fall in deviance has no chi-square distribution,
and dropping a term can even raise the df. Terms are tested within the larger model instead.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from leanfit.formula import Term
from leanfit.kernels.scores import Score, Test, reduction_test
from leanfit.kernels.smooth_tests import Tested, joint_test
from leanfit.models.scoring import OneByOne, toggled
from leanfit.numerics.arrays import Bools, Floats, Numbers


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the tests need of a fit. It holds no rows."""

    parts: Mapping[Term, Sequence[Tested]]
    coefficients: Floats
    root: Floats  # its cross-product is their covariance, at a dispersion of 1
    dispersion: float
    df_residual: float | None  # None where the dispersion is known
    test_df: float
    misfit: float  # the deviance, or minus twice the likelihood where the dispersion is known
    fixed: tuple[Any, ...]  # the intercept and offsets, which two models must share

    def test(self, parts: Sequence[Tested]) -> Test:
        return joint_test(parts, self.root, self.coefficients, self.dispersion, self.df_residual)

    def holds(self, other: "Evidence") -> bool:
        """Whether the other model is this one with some terms set to zero."""
        return self.fixed == other.fixed and all(
            term in self.parts and _width(self.parts[term]) == _width(parts)
            for term, parts in other.parts.items()
        )

    def against(self, other: "Evidence") -> Test:
        """Test the smaller of two nested models, whichever that is."""
        for large, small in ((self, other), (other, self)):
            if large.holds(small):
                extra = (parts for term, parts in large.parts.items() if term not in small.parts)
                return large.test([part for parts in extra for part in parts])
        # Such as a line against a curve. On a fraction of one df, any gain would be significant.
        small, large = sorted((self, other), key=lambda each: each.test_df)
        df = max(large.test_df - small.test_df, 1.0)
        return reduction_test(small.misfit - large.misfit, df, large.dispersion, large.df_residual)


@dataclass(frozen=True)
class AdditiveScore(Score):
    """`rank` is the df that AIC charges for."""

    edf: Numbers = np.nan
    evidence: Any = None  # an `Evidence` for each model, or None for one that was not fitted

    measures: ClassVar[tuple[str, ...]] = (*Score.measures, "edf", "evidence")

    @property
    def df_residual(self) -> Numbers:
        return self.n - self.edf

    @property
    def floor(self) -> Numbers:
        """Without a term the other curves may bend more, and so fit better."""
        return np.full(np.shape(self.deviance), -np.inf)

    def own_test(self, other: Score) -> Test | None:
        if not isinstance(other, AdditiveScore):
            return None
        pairs = np.broadcast(np.asarray(self.evidence), np.asarray(other.evidence))
        tests = [one.against(two) if one and two else (np.nan,) * 3 for one, two in pairs]
        return Test(*np.array(tests, dtype=float).T.reshape(3, *pairs.shape))


class AdditiveScorer(OneByOne):
    """Keeps the whole of each score, and not only its rank and deviance."""

    def around(self, included: Bools, wanted: Bools) -> Score:
        return Score.stack(
            [self._row(*each) for each in enumerate(zip(included, wanted, strict=True))]
        )

    def _row(self, sample: int, move: tuple[Bools, Bools]) -> Score:
        model, wanted = move
        own = self._score(sample, model)
        unknown: dict[str, Any] = dict.fromkeys(("rank", "deviance", "log_lik", "edf"), np.nan)
        unknown["evidence"] = None
        scores = [replace(own, **unknown)] * len(model)
        for term in np.flatnonzero(wanted).tolist():
            scores[term] = self._score(sample, toggled(model, term))
        return Score.stack([*scores, own])


def _width(parts: Sequence[Tested]) -> int:
    """A term gains columns when another that aliased them goes."""
    return sum(len(part.columns) for part in parts)
