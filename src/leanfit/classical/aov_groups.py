"""The one-way design, from group totals. Its cost does not grow with the number of groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np

from leanfit.classical.aov_fit import AovFit
from leanfit.data import Factor
from leanfit.design import Frame
from leanfit.formula import Term
from leanfit.inference.analysis import KnowsMeans
from leanfit.inference.means import Differences, codes_of
from leanfit.inference.pairwise import pairs
from leanfit.kernels.scores import Score, Test, gaussian_log_lik, reduction_test
from leanfit.models.linear import LinearFit
from leanfit.numerics.arrays import Floats, Ints, frozen, quiet
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import Triangle

# Residuals this small a share of the response may be round-off, which the general fit judges.
_NEARLY_PERFECT, _ROUND_OFF = 1e-10, 1e-14


class Totals(NamedTuple):
    sizes: Ints
    origin: float
    means: Floats  # measured from `origin`, which keeps the digits of huge values
    between: float
    within: float


@quiet
def from_totals(frame: Frame, notes: Sequence[str], type: int, alpha: float) -> "GroupsAov | None":
    """The fit of a one-way frame, or None if its response is not plain numbers that vary."""
    formula = frame.design.formula
    column = frame.variable(formula.response)
    if isinstance(column, Factor) or column.ndim > 1:
        return None
    codes, origin = codes_of(frame, formula.predictors[0]), float(column[0])
    sizes, residuals = np.bincount(codes), np.subtract(column, origin, dtype=float)
    means = np.bincount(codes, residuals) / sizes
    residuals -= means.take(codes)
    missed = np.bincount(codes, residuals) / sizes  # what the first sums lost to round-off
    means += missed
    within = float(np.square(residuals, out=residuals).sum() - sizes @ missed**2)
    between = float(sizes @ (means - sizes @ means / len(codes)) ** 2)
    floor = max(_NEARLY_PERFECT * between**0.5, _ROUND_OFF * abs(origin) * len(codes) ** 0.5)
    if not (floor * floor < within and within + between < 1e300):
        return None
    totals = Totals(sizes, origin, means, between, within)
    unsolved: Solution = None  # type: ignore[assignment]
    return GroupsAov(frame, unsolved, notes=tuple(notes), type=type, alpha=alpha, totals=totals)


@dataclass(frozen=True, eq=False, repr=False)
class GroupsAov(AovFit, KnowsMeans):  # type: ignore[misc]
    """It solves for coefficients only if something asks for them."""

    totals: Totals = field(kw_only=True)

    @classmethod
    def assemble(cls, frame: Frame, notes: Sequence[str], triangle: Triangle | None = None) -> Self:
        """Other rows or terms have other totals, so they get the general fit."""
        return cast(Self, AovFit.assemble(frame, notes, triangle))

    def __post_init__(self) -> None:
        if self.solution is None:
            del vars(self)["solution"]

    @cached_property  # type: ignore[misc]
    def solution(self) -> Solution:
        return LinearFit.assemble(self.frame, ()).solution

    @cached_property
    def own_score(self) -> Score:
        n, (sizes, _, _, between, within) = self.frame.n_rows, self.totals
        return Score(len(sizes), within, gaussian_log_lik(within, n, 0), n, between + within, True)

    @cached_property
    def overall_test(self) -> Test:
        score = self.own_score
        return reduction_test(
            self.totals.between, score.rank - 1, self.dispersion, score.df_residual
        )

    @property
    def leverage(self) -> Floats:
        return frozen((1 / self.totals.sizes)[self._codes])

    def reductions(self) -> tuple[Ints, Floats]:
        return np.array([len(self.totals.sizes) - 1]), np.array([self.totals.between])

    def differences(self, term: Term) -> Differences:
        (sizes, origin, means, _, _), score = self.totals, self.own_score
        first, second = pairs(len(sizes))
        std_error = score.sigma * np.sqrt(1 / sizes[first] + 1 / sizes[second])
        levels, estimate = self.frame.design.levels[term.label], means[second] - means[first]
        return Differences(levels, origin + means, estimate, std_error, score.df_residual)

    @property
    def _codes(self) -> Ints:
        return codes_of(self.frame, self.frame.design.formula.predictors[0])

    @cached_property
    def _residuals(self) -> Floats:
        return self.frame.response() - self.totals.origin - self.totals.means[self._codes]
