"""The likelihoods of a generalised linear model's submodels, all on the same rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from leanfit.design import Frame
from leanfit.models.outcome import Outcome
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.families import Family, Observations
from leanfit.numerics.links import Link
from leanfit.numerics.pooled import Pooled
from leanfit.numerics.reduce import rough_means
from leanfit.numerics.reweighting import Estimate, NoPossibleMeans, newton_step, reweight
from leanfit.numerics.theta import maximise
from leanfit.numerics.working import Problem


def problem_of(
    frame: Frame, outcome: Outcome, family: Family, link: Link, data: Observations | None = None
) -> Problem:
    """Give the frame's `data` if that has been read already."""
    columns, intercept = replace(frame, has_response=False), frame.design.formula.intercept
    rows = data or outcome.observations(frame), _offset(frame)
    if frame.stream is None:
        return Problem.of(columns, intercept, *rows, family, link)
    shift, observe = rough_means(columns) * intercept, partial(_observed, outcome)
    return Pooled(columns, shift, intercept, *rows, family, link, columns, observe, frame.n_used)


def _observed(outcome: Outcome, frame: Frame) -> tuple[Observations, Floats | None]:
    return outcome.observations(frame), _offset(frame)


def _offset(frame: Frame) -> Floats | None:
    return np.asarray(frame.offset()) if frame.design.formula.offsets else None


def _constant(problem: Problem) -> float:
    return float(problem.total(lambda part: part.family.likelihood_constant(part.data)))


@dataclass(frozen=True, eq=False)
class Submodels:
    """A submodel is the positions of its terms. None is penalised, even if the whole model is."""

    frame: Frame
    outcome: Outcome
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
            return rank, deviance + 2 * (self.likelihood_constant - _constant(problem))
        is_round_off = not problem.family.known_dispersion and (
            deviance <= 1e-13 * self.null_deviance or self.null_deviance == 0
        )
        return rank, 0.0 if is_round_off or estimate.is_wholly_separated else deviance

    @cached_property
    def likelihood_constant(self) -> float:
        return _constant(self.whole.problem)

    @cached_property
    @quiet
    def null_deviance(self) -> float:
        """With only the intercept and any offset, at the whole model's theta if it has one."""
        problem = self.whole.problem
        if problem.intercept and problem.offset is not None:
            try:
                return reweight(self._problem([])).deviance
            except NoPossibleMeans:
                return np.nan
        if problem.intercept and not np.ptp(problem.data.y):
            return 0.0
        overall = problem.sums[1:] / problem.sums[0] if problem.intercept else None

        def of_part(part: Problem) -> float:
            linear = np.zeros(1) if part.offset is None else part.offset
            mean = part.link.mean(linear) if overall is None else overall
            return float(part.data.weights @ part.family.deviance(part.data.y, mean))

        deviance = float(problem.total(of_part))
        return deviance if np.isfinite(deviance) else np.nan

    def _problem(self, positions: Sequence[int]) -> Problem:
        whole = self.whole.problem
        frame = self.frame.keeping(positions)
        return problem_of(frame, self.outcome, whole.family, whole.link, whole.data)

    def _start(self, positions: Sequence[int]) -> Floats | None:
        """The submodel's fit to the whole model's working response, if that is a guide."""
        design = self.frame.design
        if not (self.whole.is_interior and design.is_slice(positions)):
            return None
        triangle = self.whole.triangle.select(np.array([0, *design.columns_of(positions), -1]))
        kept, _ = triangle.eliminate(None, design.formula.intercept)
        return newton_step(triangle, kept)[0]
