"""Nonlinear least squares within bounds, by the method of Levenberg and Marquardt."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.nonlinear.surface import Surface
from leanfit.numerics.reduce import SMALL_CELLS, factor_of
from leanfit.numerics.triangle import RANK_TOLERANCE, norms, triangular

_FEW_STEPS, _FIRST_STEPS, _MOST_STEPS = 50, 200, 1_000
# The squared length of the next step, in standard errors. The second serves if none succeeds.
_SETTLED, _NEAR_ENOUGH = 1e-14, 1e-6
_ROUND_OFF = 1e-15  # of the response
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-3, 1e-20, 1e16
_SHORT_STRIDE = 0.3
_SAMPLE_ROWS = 2_000
# A parameter that could double without moving the curve by this share has fallen out of it.
_LEAST_EFFECT = 1e-12
_NEARLY_TANGLED = 1e-4


class Bounds(NamedTuple):
    lower: Floats
    upper: Floats


class Point(NamedTuple):
    coefficients: Floats
    rss: float  # infinite where the curve or its slopes are undefined
    factor: Floats  # the triangle of the weighted Jacobian and residuals


class Descent(NamedTuple):
    point: Point
    n_steps: int
    has_converged: bool

    def is_better_than(self, other: "Descent") -> bool:
        """Clearly lower or, if only this one has converged, as good as level."""
        slack = 1e-6 if self.has_converged > other.has_converged else -1e-6
        return self.point.rss < other.point.rss * (1 + slack)


@dataclass(frozen=True, eq=False)
class Problem:
    surface: Surface
    response: Floats
    weights: Floats | None = None
    bounds: Bounds | None = None

    @cached_property
    def round_off(self) -> float:
        """The length that the residuals of an exact fit may have."""
        weighted = self.response if self.weights is None else self.response * self.weights
        return _ROUND_OFF * math.sqrt(np.vdot(weighted, self.response))

    @cached_property
    def total(self) -> float:
        """The sum of squares about the mean."""
        if self.weights is None:
            centred = self.response - self.response.sum() / len(self.response)
            return float(centred @ centred)
        centred = self.response - np.average(self.response, weights=self.weights)
        return float(centred * self.weights @ centred)

    @cached_property
    def _root_weights(self) -> Floats | None:
        return None if self.weights is None else np.sqrt(self.weights)

    def taking(self, rows: Ints) -> "Problem":
        weights = None if self.weights is None else self.weights[rows]
        return Problem(self.surface.taking(rows), self.response[rows], weights, self.bounds)

    def holding(self, place: int, value: float, size: int) -> "Problem":
        """The problem with one of its `size` coefficients fixed."""
        lower, upper = np.array(self.bounds or np.full((size, 2), [-np.inf, np.inf]).T)
        lower[place] = upper[place] = value
        return replace(self, bounds=Bounds(lower, upper))

    def at(self, coefficients: Floats) -> Point:
        """The nearest point within the bounds."""
        if self.bounds is not None:
            coefficients = coefficients.clip(*self.bounds)
        columns = self.surface.linearised(coefficients)
        residuals = np.subtract(self.response, columns[-1], out=columns[-1])
        if self._root_weights is not None:
            columns *= self._root_weights
        factor = factor_of(columns @ columns.T) if columns.size > SMALL_CELLS else None
        if factor is None:
            factor = triangular(columns.T)
        is_defined = math.isfinite(np.vdot(factor, factor))
        return Point(coefficients, float(residuals @ residuals) if is_defined else math.inf, factor)

    def free(self, point: Point) -> Bools | None:
        """The coefficients that are not pressed against a bound, or None if that is all."""
        if self.bounds is None:
            return None
        pull = point.factor[:, -1] @ point.factor[:, :-1]
        is_held = (point.coefficients <= self.bounds.lower) & (pull <= 0)
        is_held |= (point.coefficients >= self.bounds.upper) & (pull >= 0)
        return ~is_held if is_held.any() else None


@quiet
def minimise(problem: Problem, start: Floats) -> Descent:
    """A long problem is first solved on a sample, where wandering is cheap."""
    n_rows, n_sampled = problem.surface.n_rows, max(_SAMPLE_ROWS, 50 * len(start))
    if n_rows > 5 * n_sampled:
        rows = np.random.default_rng(0).integers(n_rows, size=n_sampled)
        rough = _persist(problem.taking(rows), start, _MOST_STEPS)
        if rough.has_converged:
            found = descend(problem, rough.point.coefficients, _FEW_STEPS)
            if found.has_converged:
                return found
        return _persist(problem, start, _FEW_STEPS)
    return _persist(problem, start, _MOST_STEPS)


def _persist(problem: Problem, start: Floats, most_steps: int) -> Descent:
    """Plain steps are quickest. The others get through curved valleys, and avoid plateaus."""

    def damped() -> Iterator[Descent]:
        is_linear = np.isin(problem.surface.owners, problem.surface.program.linear)
        if is_linear.any():
            yield descend(problem, start, most_steps, 1.0, is_linear)
        yield descend(problem, start, most_steps, 1.0, is_linear, _SHORT_STRIDE)
        yield descend(problem, start, most_steps, 1.0)
        if most_steps == _MOST_STEPS:
            yield descend(problem, _by_trust_region(problem, start), _FEW_STEPS)

    return best_descent(descend(problem, start, min(most_steps, _FIRST_STEPS)), damped())


def _by_trust_region(problem: Problem, start: Floats) -> Floats:
    """Slow, but it follows a long and narrow valley where damped steps lose it."""
    from scipy.optimize import least_squares

    if problem.at(start).rss == math.inf:
        return start
    heights = 1.0 if problem.weights is None else np.sqrt(problem.weights)
    surface = problem.surface
    found = least_squares(
        lambda at: (surface.values(surface.parameters(at)) - problem.response) * heights,
        start,
        lambda at: np.nan_to_num(surface.linearised(at)[:-1] * heights).T,
        gtol=None,
        max_nfev=_MOST_STEPS,
    )
    return np.asarray(found.x)


def best_descent(first: Descent, others: Iterator[Descent]) -> Descent:
    """The first to converge, unless one that did not has come clearly lower."""
    best = first
    while not best.has_converged and (other := next(others, None)):
        best = other if other.is_better_than(best) else best
    return best


def descend(
    problem: Problem,
    start: Floats,
    most_steps: int,
    damping: float = 0.0,
    is_linear: Bools | None = None,
    stride: float | None = None,
) -> Descent:
    """Take Gauss-Newton steps, damped for as long as they fail to gain what they promise.

    Coefficients that are marked linear are solved for after each step, which is Kaufman's form of
    variable projection. With `stride`, no other moves by more than that share of itself in a step,
    so none can leap across a pole at zero.
    """
    point, scale, growth = _settled(problem, start, is_linear), np.zeros(len(start)), 2.0
    df, round_off = max(problem.surface.n_rows - len(start), 1), problem.round_off
    if point.rss == math.inf:
        return Descent(point, 0, False)
    for n_steps in range(most_steps):
        is_free = problem.free(point)
        factor = point.factor if is_free is None else _of_columns(point.factor, is_free)
        promise = float(factor[:-1, -1] @ factor[:-1, -1])
        if promise <= _SETTLED * point.rss / df + round_off**2:
            return Descent(point, n_steps, _is_determined(point, is_free))
        if damping:
            scale = np.maximum(scale, norms(point.factor[:, :-1]))
            penalty = math.sqrt(damping) * np.where(scale > 0, scale, 1.0)
            if is_linear is not None:
                penalty[is_linear] *= RANK_TOLERANCE
            factor = _damped(factor, penalty if is_free is None else penalty[is_free])
        step = _step(factor, is_free)
        if stride is not None:
            shares = np.where(
                False if is_linear is None else is_linear, 0.0, np.abs(step / point.coefficients)
            )
            step *= stride / shares[np.isfinite(shares)].max(initial=stride)
        trial = _settled(problem, point.coefficients + step, is_linear)
        gain, noise = point.rss - trial.rss, round_off * math.sqrt(point.rss)
        is_near = promise <= _NEAR_ENOUGH * point.rss / df + noise
        if gain > 0 or (promise < noise and gain > -noise and not damping):
            if gain < 0.25 * promise and promise > noise and not damping:
                damping = _FIRST_DAMPING
            elif damping:
                missed = point.factor[:-1, -1] - point.factor[:-1, :-1] @ step
                share = min(gain / max(promise - float(missed @ missed), gain), 1.0)
                damping *= max(0.1, 1 - (2 * share - 1) ** 3)
                damping *= damping > _LEAST_DAMPING
            point, growth = trial, 2.0
        elif damping > _MOST_DAMPING or (is_near and damping > 1):
            return Descent(point, n_steps, is_near and _is_determined(point, is_free))
        else:
            damping, growth = damping * growth or _FIRST_DAMPING, 2 * growth
    return Descent(point, most_steps, False)


@quiet
def undetermined(problem: Problem, point: Point) -> tuple[Bools, Bools]:
    """The coefficients that have no effect here, and those whose effects are nearly the same."""
    is_free = problem.free(point)
    is_free = np.ones(len(point.coefficients), dtype=bool) if is_free is None else is_free
    factor = point.factor[:, :-1]
    is_idle = is_free & ~_is_felt(norms(factor), point.coefficients, point.rss)
    is_active, is_tangled = is_free & ~is_idle, np.zeros_like(is_free)
    if is_active.any():
        _, sizes, axes = np.linalg.svd((factor / norms(factor))[:, is_active], full_matrices=False)
        is_tangled[is_active] = norms(axes[sizes <= _NEARLY_TANGLED]) > 1e-2
    return is_idle, is_tangled


def _is_felt(lengths: Floats, values: Floats, rss: float) -> Bools:
    return lengths * np.maximum(np.abs(values), 1.0) > _LEAST_EFFECT * math.sqrt(rss)


def _is_determined(point: Point, is_free: Bools | None) -> bool:
    """Whether this is a minimum, and not a plateau or a ridge on which the steps died out."""
    factor, values = point.factor, point.coefficients
    if is_free is not None:
        factor, values = _of_columns(factor, is_free), values[is_free]
    lengths = norms(factor[:, :-1])
    is_distinct = np.abs(factor.diagonal()[:-1]) > RANK_TOLERANCE * lengths
    return bool((is_distinct & _is_felt(lengths, values, point.rss)).all())


def _settled(problem: Problem, coefficients: Floats, is_linear: Bools | None) -> Point:
    point = problem.at(coefficients)
    if is_linear is None or point.rss == math.inf:
        return point
    solved = problem.at(point.coefficients + _step(_of_columns(point.factor, is_linear), is_linear))
    return solved if solved.rss < point.rss else point


def _of_columns(factor: Floats, is_kept: Bools) -> Floats:
    return triangular(factor[:, np.append(is_kept, True)])


def _damped(factor: Floats, penalty: Floats) -> Floats:
    return triangular(
        np.concatenate([factor, np.eye(len(penalty), len(factor)) * penalty[:, None]])
    )


def _step(factor: Floats, is_moved: Bools | None) -> Floats:
    """The least-squares solution, with zeros for the coefficients that the triangle lacks."""
    if len(factor) == 1:
        return np.zeros(0 if is_moved is None else len(is_moved))
    solved, is_singular = lapack.dtrtrs(factor[:-1, :-1], factor[:-1, -1])
    if is_singular:
        solved[:] = np.nan
    if is_moved is None:
        return np.asarray(solved)
    step = np.zeros(len(is_moved))
    step[is_moved] = solved
    return step
