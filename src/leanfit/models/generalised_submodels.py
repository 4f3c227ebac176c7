"""The likelihoods of a generalised linear model's submodels, all on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.design import Frame
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.families import Family, Observations
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Estimate, NoPossibleMeans, newton_step, reweight
from leanfit.numerics.theta import maximise
from leanfit.numerics.working import Problem


def problem_of(frame: Frame, data: Observations, family: Family, link: Link) -> Problem:
    formula = frame.design.formula
    offset = np.asarray(frame.offset()) if formula.offsets else None
    columns = replace(frame, has_response=False)
    return Problem.of(columns, formula.intercept, data, offset, family, link)


@dataclass(frozen=True, eq=False)
class Submodels:
    """A submodel is the positions of its terms. None is penalised, even if the whole model is."""

    frame: Frame
    whole: Estimate
    is_penalised: bool

    def estimate(self, positions: Sequence[int]) -> Estimate:
        if len(positions) == len(self.frame.design.codings) and not self.is_penalised:
            return self.whole
        problem, start = self._problem(positions), self._start(positions)
        if start is not None:
            try:
                if (estimate := maximise(problem, start)).convergence.converged:
                    return estimate
            except NoPossibleMeans:
                pass
        return maximise(problem)

    def rank_and_deviance(self, positions: Sequence[int]) -> tuple[int, float]:
        """The deviance is infinite for a submodel that can give some row no possible mean."""
        try:
            estimate = self.estimate(positions)
        except NoPossibleMeans:
            design = self.frame.design
            return len(design.columns_of(positions)) + design.formula.intercept, np.inf
        problem, rank, deviance = estimate.problem, len(estimate.kept), max(estimate.deviance, 0.0)
        if problem.family != self.whole.problem.family:
            # Each model has its own theta. Measured from one saturated model, deviances compare.
            own_constant = problem.family.likelihood_constant(problem.data)
            return rank, deviance + 2 * (self.likelihood_constant - own_constant)
        is_round_off = not problem.family.known_dispersion and (
            deviance <= 1e-13 * self.null_deviance or self.null_deviance == 0
        )
        return rank, 0.0 if is_round_off or estimate.is_wholly_separated else deviance

    @cached_property
    def likelihood_constant(self) -> float:
        problem = self.whole.problem
        return problem.family.likelihood_constant(problem.data)

    @cached_property
    @quiet
    def null_deviance(self) -> float:
        """With only the intercept and any offset, at the whole model's theta if it has one."""
        problem = self.whole.problem
        y, weights, _ = problem.data
        if not problem.intercept:
            mean = problem.link.mean(np.zeros(1) if problem.offset is None else problem.offset)
        elif problem.offset is not None:
            try:
                return reweight(self._problem([])).deviance
            except NoPossibleMeans:
                return np.nan
        elif np.ptp(y):
            mean = np.average(y, weights=weights, keepdims=True)
        else:
            return 0.0
        deviance = float(weights @ problem.family.deviance(y, mean))
        return deviance if np.isfinite(deviance) else np.nan

    def _problem(self, positions: Sequence[int]) -> Problem:
        whole = self.whole.problem
        return problem_of(self.frame.keeping(positions), whole.data, whole.family, whole.link)

    def _start(self, positions: Sequence[int]) -> Floats | None:
        """The submodel's fit to the whole model's working response, if that is a guide."""
        design = self.frame.design
        if not (self.whole.is_interior and design.is_slice(positions)):
            return None
        triangle = self.whole.triangle.select(np.array([0, *design.columns_of(positions), -1]))
        kept, _ = triangle.eliminate(None, design.formula.intercept)
        return newton_step(triangle, kept)[0]
