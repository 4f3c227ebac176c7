"""Iteratively reweighted least squares: the one loop that fits every family."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.blocks import RowSource, per_row
from leanfit.numerics.pooled import Pooled
from leanfit.numerics.reduce import SMALL_CELLS
from leanfit.numerics.separable import Separated, Suspects, separated_rows
from leanfit.numerics.solution import Solution, solve
from leanfit.numerics.triangle import Triangle, triangular
from leanfit.numerics.working import Linearised, Problem

MAX_ITERATIONS = 100
_MOST_HALVINGS = 30
# The fit ends when the next step could take no more than this share of the deviance.
_SMALL_TOLERANCE, _LARGE_TOLERANCE, _ROUGH_TOLERANCE = 1e-16, 1e-11, 1e-4
# By this point, rows that are still on the move may be separated.
_SETTLED = 1e-9
# The shares of the deviance below which a row is suspected of that: then, and after a failure.
_EXACT, _NEARLY_EXACT = 1e-6, 1e-4
# A fit that has taken this many plain steps starts to correct their curvature.
_PLAIN_STEPS = 6
# A fit to every so-manyth row starts a large one close to its answer.
_THINNING, _THINNED_ROWS_PER_COLUMN = 13, 150


class NoPossibleMeans(LeanfitError):
    """No coefficients were found that put every row's mean within its family's bounds."""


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
    exact: Separated | None  # the rows that some estimate fits exactly by going to infinity

    @cached_property
    def separated(self) -> Bools | None:
        """Which of the problem's own rows those are."""
        return None if self.exact is None else self.exact.rule.among(self.problem)

    @property
    def is_interior(self) -> bool:
        """Whether this is a maximum at finite coefficients."""
        return self.convergence.converged and self.exact is None

    @property
    def is_wholly_separated(self) -> bool:
        return self.exact is not None and self.exact.n_rows == self.problem.n_rows

    def total(self, measure: Callable[[Problem, Floats], Any]) -> Any:
        """The sum, over all the parts, of a measure of a part and its fitted means."""
        if not isinstance(self.problem, Pooled):
            return measure(self.problem, self.mean)
        coefficients = self.coefficients
        return self.problem.total(lambda part: measure(part, part.means(coefficients)))

    def on_part(self) -> Callable[[RowSource], "Estimate"]:
        """The same estimate with one part of a pooled problem's rows. The function holds none."""
        assert isinstance(self.problem, Pooled)
        of_part, coefficients, kept = self.problem.of_part(), self.coefficients, self.kept
        rest = self.deviance, self.objective, self.convergence, self.exact

        def on_part(source: RowSource) -> Estimate:
            problem = of_part(source)
            last = quiet(problem.linearise)(coefficients)
            return Estimate(problem, coefficients, kept, last, *rest)

        return on_part

    @property
    def n_pinned(self) -> int:
        """How many rows have a mean on its bound, though their linear predictor is finite."""
        problem = self.problem
        if problem.is_canonical or problem.family.has_scale:
            return 0
        unit = problem.events / problem.data.weights.sum()
        if not problem.edge_rows.any():
            return 0
        near = 1e-7 * min(unit, 1.0)
        return int(self.total(lambda p, mean: (p.edge_rows & (abs(p.data.y - mean) < near)).sum()))

    @cached_property
    @quiet
    def mean(self) -> Floats:
        return self.problem.link.mean(self.last.linear)

    @cached_property
    def pearson_residuals(self) -> Floats:
        return self.problem.pearson_residuals(self.mean)

    @cached_property
    def root_weights(self) -> Floats:
        """The roots of the working weights, negative where the link slopes down."""
        problem = self.problem
        slope = problem.link.slope(self.last.linear, self.mean)
        variance = problem.family.variance(self.mean)
        return np.asarray(slope * np.sqrt(problem.data.weights / variance))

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


class _Point(NamedTuple):
    coefficients: Floats
    linearised: Linearised
    deviance: float
    objective: float


@quiet
def reweight(
    problem: Problem,
    start: Floats | None = None,
    free: Ints | None = None,
    firth: bool = False,
    tolerance: float | None = None,
) -> Estimate:
    """Maximise the likelihood over the `free` columns. The others keep their values in `start`."""
    is_small = problem.n_rows * problem.source.width <= SMALL_CELLS
    tolerance = tolerance or (_SMALL_TOLERANCE if is_small else _LARGE_TOLERANCE)
    start, kept = _first_guess(problem) if start is None else (start, None)
    here, halvings = _first_point(problem, start, free, firth)
    if kept is None:
        kept, _ = here.linearised.triangle.eliminate(free, problem.intercept)
    before = None
    for iteration in range(1, MAX_ITERATIONS + 1):
        aimed = _firth_aim(problem, here) if firth else here.linearised
        step, decrement = newton_step(aimed.triangle, kept)
        scale, separated = _scale(problem, here), None
        if decrement <= _SETTLED * scale and not firth and _is_spent(aimed, decrement, scale):
            separated = _separated(problem, kept, here, _EXACT * scale, step)
        is_done = decrement <= tolerance * scale or separated is not None
        if is_done or iteration == MAX_ITERATIONS or not np.isfinite(decrement):
            break
        is_blocked = halvings and problem.edge_rows.any()
        if iteration >= _PLAIN_STEPS and (firth or not problem.is_canonical) and not is_blocked:
            now = _Slope.at(here.coefficients, aimed.triangle)
            step, before = _corrected(step, now, before, aimed.triangle, kept), now
        # Round-off can explain a slight rise.
        ceiling = here.objective + 1e-11 * scale + 1e-3 * decrement
        there, count = _retreat(problem, here.coefficients, step, ceiling, firth)
        halvings += count
        if there is None:
            break
        here = there
    if not (is_done or firth):
        separated = _separated(problem, kept, here, _NEARLY_EXACT * scale)
    record = Convergence(is_done, iteration, halvings, decrement)
    return Estimate(
        problem, here.coefficients, kept, aimed, here.deviance, here.objective, record, separated
    )


def _separated(
    problem: Problem, kept: Ints, here: _Point, threshold: float, step: Floats | None = None
) -> Separated | None:
    if not here.linearised.least <= threshold:
        return None
    return separated_rows(problem, kept, Suspects(here.coefficients, threshold), step)


def _point(problem: Problem, coefficients: Floats, firth: bool) -> _Point:
    linearised = problem.linearise(coefficients)
    deviance = linearised.deviance
    objective = deviance - _penalty(problem, linearised) if firth else deviance
    return _Point(coefficients, linearised, deviance, objective)


def _retreat(
    problem: Problem, origin: Floats, step: Floats, ceiling: float, firth: bool
) -> tuple[_Point | None, int]:
    """Halve a step until its objective is no more than `ceiling`, and count the halvings."""
    for halvings in range(_MOST_HALVINGS):
        if (point := _point(problem, origin + step, firth)).objective <= ceiling:
            return point, halvings
        step = step / 2
    return None, _MOST_HALVINGS


def _first_point(
    problem: Problem, start: Floats, free: Ints | None, firth: bool
) -> tuple[_Point, int]:
    """`start` if its means are possible, and else a point on the way to the null model."""
    if np.isfinite((point := _point(problem, start, firth)).objective):
        return point, 0
    origin = _null_guess(problem, start, free)
    found, halvings = _retreat(problem, origin, (start - origin) / 2, 1e300, firth)
    if found is None:
        family = problem.family
        fixes = [f"the {family.safe_link} link"] * (problem.link.name != family.safe_link)
        fixes += ["rescaling any offset" if problem.intercept else "a model with an intercept"]
        raise NoPossibleMeans(
            f"With the {problem.link.name} link, no coefficients were found that give every row a "
            f"mean that the {family.name} family allows. Try {', or '.join(fixes)}."
        )
    return found, halvings + 1


class _Slope(NamedTuple):
    coefficients: Floats
    gradient: Floats

    @staticmethod
    def at(coefficients: Floats, triangle: Triangle) -> "_Slope":
        return _Slope(coefficients, triangle.factor[:, -1] @ triangle.factor)


def _corrected(
    step: Floats, now: _Slope, before: _Slope | None, triangle: Triangle, kept: Ints
) -> Floats:
    """The step after a BFGS update for the last move.

    Reweighting uses the expected curvature. Where the real one is far from that, plain steps
    crawl or swing from side to side.
    """
    if before is None:
        return step
    move, change = now.coefficients - before.coefficients, before.gradient - now.gradient
    if not (bend := move @ change) > 0:
        return step
    along, factor = move @ now.gradient / bend, triangular(triangle.factor[:, kept])
    across = np.zeros_like(step)
    across[kept] = lapack.dpotrs(factor, (now.gradient - along * change)[kept])[0]
    return np.asarray(across + move * (along - change @ across / bend))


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


def _scale(problem: Problem, here: _Point) -> float:
    """What a change in deviance is small against, in any units and even if the fit is perfect."""
    # Round-off in the linear predictor goes with the size of its parts, even where they cancel.
    whitened = np.abs(here.linearised.triangle.factor) @ np.abs(here.coefficients)
    floor = 1e-300 if problem.family.has_scale else 0.1 * min(problem.events, 1.0)
    return here.deviance + 1e-13 * float(whitened @ whitened) + floor


def _is_spent(here: Linearised, decrement: float, scale: float) -> bool:
    """Whether some row has, as separated rows do, little more deviance than a step would take."""
    return bool(here.least <= 100 * decrement + 1e-14 * scale)


def _first_guess(problem: Problem) -> tuple[Floats, Ints]:
    """Coefficients to start from, and the columns that are not aliased."""
    source = problem.source
    if problem.n_rows >= _THINNING * _THINNED_ROWS_PER_COLUMN * max(source.dense_width, 20):
        with suppress(LeanfitError):
            rough = reweight(problem.thinned(_THINNING), tolerance=_ROUGH_TOLERANCE)
            if rough.is_interior and len(rough.kept) == source.width - 2 + problem.intercept:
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


def _penalty(problem: Problem, here: Linearised) -> float:
    """The log determinant of the information: Jeffreys' prior."""
    _, factor = here.triangle.eliminate(None, problem.intercept)
    return float(2 * np.log(np.abs(factor.diagonal()[:-1])).sum())


def _firth_aim(problem: Problem, here: _Point) -> Linearised:
    """With Firth's (1993) change to each working residual, for the logit and Poisson log links."""
    solution = solve(here.linearised.triangle, problem.intercept)
    variance = per_row(problem.source, problem.shift, solution.unit_variance)
    tilt = 1 - 2 * problem.link.mean(here.linearised.linear) / problem.family.bounds[1]
    return problem.linearise(here.coefficients, variance * tilt / 2)
