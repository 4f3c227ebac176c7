"""A penalised fit as a least-squares solution, and the degrees of freedom that it uses."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.penalised import Penalised
from leanfit.numerics.reweighting import Estimate, reweight
from leanfit.numerics.separable import Separated
from leanfit.numerics.solution import Solution, solve
from leanfit.numerics.triangle import Triangle, triangular

# An estimate that owes more of its precision than this to the ridge may be infinite.
_HELD_BY_RIDGE = 1e-4
# Where REML is flatter than this, a curve is at a limit and its smoothness is not in doubt.
_FLAT = 1e-3


@dataclass(frozen=True, eq=False)
class Posterior:
    """The penalty acts as extra rows, so the solution's covariance is Wahba's Bayesian one."""

    penalised: Penalised

    @cached_property
    @quiet
    def estimate(self) -> Estimate:
        """Its triangle is of the data alone."""
        problem, rotation, _, best, record = self.penalised
        coefficients = best.coefficients @ rotation.matrix
        last, kept = problem.linearise(coefficients), np.flatnonzero(rotation.matrix.any(axis=0))
        deviance = max(last.deviance, 0.0)
        return Estimate(
            problem, coefficients, kept, last, deviance, best.objective, record, self._separated()
        )

    @cached_property
    def solution(self) -> Solution:
        estimate = self.estimate
        triangle = self.with_penalty(estimate.last.triangle)
        factor = triangle.factor.copy()
        factor[:, -1] = factor @ estimate.coefficients
        factor[-1, -1] = np.sqrt(estimate.deviance)
        triangle = replace(triangle, factor=factor)
        # Aliasing has been decided, in another order than `solve` would take.
        is_used = np.isin(np.arange(len(factor)), [*estimate.kept, len(factor) - 1])
        solution = solve(replace(triangle, factor=factor * is_used), estimate.problem.intercept)
        is_perfect = estimate.deviance <= 100 * self.penalised.least_deviance
        return replace(solution, triangle=triangle, is_perfect=is_perfect)

    def with_penalty(self, triangle: Triangle, has_ridge: bool = True) -> Triangle:
        """The triangle of some rows and the penalty."""
        rows = self._penalty_rows[0 if has_ridge else self.penalised.rotation.n_free :]
        return replace(triangle, factor=triangular(np.vstack([triangle.factor, rows])))

    @cached_property
    def edf(self) -> Floats:
        """Each column's effective degrees of freedom."""
        return self._by_column(self._shrinkage.diagonal())

    @cached_property
    def test_df(self) -> Floats:
        """Each column's df once the bias of smoothing is corrected, as tests need them."""
        return self._by_column((self._shrinkage * self._shrinkage.T).sum(axis=1))

    @cached_property
    def aic_df(self) -> float:
        """The model's df, with a charge for estimating smoothness (Wood, Pya and Säfken 2016)."""
        _, rotation, criterion, best, _ = self.penalised
        covariance, information = best.covariance, criterion.expansion.information
        values, vectors = np.linalg.eigh(criterion.derivatives(best)[1] / 2)
        doubt = vectors * np.where(values > _FLAT, 1 / np.maximum(values, _FLAT), 0.0) @ vectors.T
        scaled = rotation.penalty.members * np.exp(best.smoothing)[:, None]
        spread = covariance @ information @ covariance
        pulls = scaled * best.coefficients
        of_estimates = criterion.misfit(best.objective)[1] * pulls @ spread @ pulls.T
        of_errors = scaled @ (spread * covariance) @ scaled.T / 4
        charge = max(float((doubt * (of_estimates + of_errors)).sum()), 0.0)
        return min(float(self.edf.sum()) + charge, float(self.test_df.sum()))

    @cached_property
    def _penalty_rows(self) -> Floats:
        return self.penalised.rotation.penalty_rows(self.penalised.best.smoothing)

    @cached_property
    def _shrinkage(self) -> Floats:
        """The covariance times the penalty."""
        root, rows = self.solution.whitener, self._penalty_rows[self.penalised.rotation.n_free :]
        return np.asarray(root.T @ (root @ rows.T) @ rows)

    def _by_column(self, lost: Floats) -> Floats:
        df = np.zeros(len(lost))
        df[self.estimate.kept] = 1 - lost[self.estimate.kept]
        return df

    def _separated(self) -> Separated | None:
        """No penalised coefficient can be infinite, so the other columns alone decide this."""
        problem, rotation, _, best, _ = self.penalised
        if not (rotation.penalty.ridge * best.covariance.diagonal() > _HELD_BY_RIDGE).any():
            return None
        return reweight(problem, np.zeros(problem.source.width), rotation.free).exact
