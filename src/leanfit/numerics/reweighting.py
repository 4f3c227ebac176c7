"""Iteratively reweighted least squares: the one loop that fits every family."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.blocks import per_row
from leanfit.numerics.reduce import SMALL_CELLS
from leanfit.numerics.solution import Solution, solve
from leanfit.numerics.triangle import Triangle, triangular
from leanfit.numerics.working import Linearised, Problem

MAX_ITERATIONS = 100
_MOST_HALVINGS = 30
# The fit ends when the next step could take no more than this share of the deviance.
_SMALL_TOLERANCE, _LARGE_TOLERANCE = 1e-14, 1e-11
# By this point a step that is still long is heading for infinity.
_SETTLED, _LONG_STEP = 1e-9, 0.01
# A fit to every so-manyth row starts a large one close to its answer.
_THINNING, _THINNED_ROWS_PER_COLUMN = 13, 150


class Convergence(NamedTuple):
    converged: bool
    iterations: int
    halvings: int
    decrement: float  # what one more step would have taken from the deviance


@dataclass(frozen=True, eq=False)
class Estimate:
    problem: Problem
    coefficients: Floats
    kept: Ints
    last: Linearised  # at `coefficients`
    deviance: float
    objective: float  # the deviance, less Firth's penalty if that is in use
    convergence: Convergence
    separated: Bools | None  # the rows that some estimate fits exactly by going to infinity

    @cached_property
    def triangle(self) -> Triangle:
        """Of the columns and the working response, whose solution is the estimate."""
        factor = self.last.triangle.factor.copy()
        factor[:, -1] += factor @ self.coefficients
        return replace(self.last.triangle, factor=factor)

    def solution(self) -> Solution:
        """Takes the last step, unless the loop never settled."""
        triangle = self.triangle
        if not self.convergence.converged:
            factor = triangle.factor.copy()
            factor[:-1, -1] -= self.last.triangle.factor[:-1, -1]
            triangle = replace(triangle, factor=factor)
        return solve(triangle, self.problem.intercept)


@quiet
def reweight(
    problem: Problem, start: Floats | None = None, free: Ints | None = None, firth: bool = False
) -> Estimate:
    """Maximise the likelihood over the `free` columns. The others keep their values in `start`."""
    is_small = problem.source.n_rows * problem.source.width <= SMALL_CELLS
    tolerance = _SMALL_TOLERANCE if is_small else _LARGE_TOLERANCE
    coefficients, kept = _first_guess(problem) if start is None else (start, None)
    accepted, halvings = None, 0
    for iteration in range(1, MAX_ITERATIONS + 1):
        for _ in range(_MOST_HALVINGS):
            here = problem.linearise(coefficients)
            deviance = float(np.add.reduce(here.deviances))
            objective = deviance - _penalty(problem, here) if firth else deviance
            if objective <= (np.inf if accepted is None else accepted.objective + _slack(accepted)):
                break
            anchor = (
                _null_guess(problem, coefficients, free)
                if accepted is None
                else accepted.coefficients
            )
            coefficients, halvings = (coefficients + anchor) / 2, halvings + 1
        else:
            break
        if kept is None:
            kept, _ = here.triangle.eliminate(free, problem.intercept)
        aimed = problem.linearise(coefficients, _firth_nudge(problem, here)) if firth else here
        step, decrement = newton_step(aimed.triangle, kept)
        scale, separated = _scale(problem, here, coefficients, deviance), None
        if decrement <= _SETTLED * scale and not firth:
            separated = _separated_rows(problem, here, step, decrement)
        is_done = decrement <= tolerance * scale or separated is not None
        record = Convergence(is_done, iteration, halvings, decrement)
        accepted = Estimate(
            problem, coefficients, kept, aimed, deviance, objective, record, separated
        )
        if is_done or not np.isfinite(decrement):
            break
        coefficients = coefficients + step
    if accepted is None:
        raise LeanfitError(
            f"With the {problem.link.name} link, no coefficients were found that give every row a "
            f"possible {problem.family.title} mean. Try the {problem.family.links[0]} link, "
            "or a model with an intercept."
        )
    return accepted


def newton_step(triangle: Triangle, kept: Ints) -> tuple[Floats, float]:
    """The least-squares coefficients of these columns, and the sum of squares that they take."""
    factor, step = triangle.factor, np.zeros(len(triangle.shift))
    if not len(kept):
        return step, 0.0
    if len(kept) < len(step) - 1:
        factor = triangular(factor[:, np.append(kept, -1)])
    effects = factor[:-1, -1]
    step[kept], singular = lapack.dtrtrs(factor[:-1, :-1], effects)
    return step, np.nan if singular else float(effects @ effects)


def _scale(problem: Problem, here: Linearised, coefficients: Floats, deviance: float) -> float:
    """What a change in deviance is small against, even when the fit is perfect."""
    if not problem.family.has_scale:
        return deviance + 0.1
    whitened = here.triangle.factor @ coefficients
    return deviance + 1e-14 * float(whitened @ whitened) + 1e-300


def _slack(accepted: Estimate) -> float:
    """A rise in the objective that round-off can explain."""
    return (
        1e-11 * abs(accepted.deviance)
        + accepted.convergence.decrement * 1e-3
        + 1e-13 * (not accepted.problem.family.has_scale)
    )


def _first_guess(problem: Problem) -> tuple[Floats, Ints]:
    """Coefficients to start from, and the columns that are not aliased."""
    source = problem.source
    if source.n_rows >= _THINNING * _THINNED_ROWS_PER_COLUMN * max(source.dense_width, 20):
        try:
            rough = reweight(problem.thinned(_THINNING))
        except LeanfitError:
            rough = None
        is_whole = rough and len(rough.kept) == source.width - 2 + problem.intercept
        if rough and is_whole and rough.convergence.converged and rough.separated is None:
            return rough.coefficients, rough.kept
    triangle = problem.linearise(None).triangle
    kept, _ = triangle.eliminate(None, problem.intercept)
    return newton_step(triangle, kept)[0], kept


def _null_guess(problem: Problem, coefficients: Floats, free: Ints | None) -> Floats:
    """The overall mean for every row: somewhere possible to retreat to."""
    guess, data = coefficients.copy(), problem.data
    guess[slice(None) if free is None else free] = 0.0
    if problem.intercept and (free is None or 0 in free):
        mean = np.average(problem.family.first_mean(data), weights=data.weights, keepdims=True)
        guess[0] = problem.link.linear(mean)[0]
    return guess


def _separated_rows(
    problem: Problem, here: Linearised, step: Floats, decrement: float
) -> Bools | None:
    """Rows on a bound that the estimate still runs towards, though the deviance has settled."""
    y, (low, high) = problem.data.y, problem.family.bounds
    if problem.family.has_scale or here.deviances.min() > 100 * decrement + 1e-12:
        return None
    heading = (y == high).astype(float) - (y == low)
    is_running = (
        heading * per_row(problem.source, problem.shift, lambda b: b.combine(step)) > _LONG_STEP
    )
    is_there = (heading != 0) & (here.deviances < 1e-7 * problem.data.weights)
    is_separated = (is_running & (here.deviances <= 100 * decrement + 1e-7)).any()
    return is_running | is_there if is_separated else None


def _penalty(problem: Problem, here: Linearised) -> float:
    """The log determinant of the information: Jeffreys' prior."""
    _, factor = here.triangle.eliminate(None, problem.intercept)
    return float(2 * np.log(np.abs(factor.diagonal()[:-1])).sum())


def _firth_nudge(problem: Problem, here: Linearised) -> Floats:
    """Firth's (1993) change to each working residual, for the logit and the Poisson log link."""
    solution = solve(here.triangle, problem.intercept)
    variance = per_row(problem.source, problem.shift, solution.unit_variance, full_width=True)
    tilt = 1 - 2 * problem.link.mean(here.linear) / problem.family.bounds[1]
    return variance * tilt / 2
