"""Minimise the profiled deviance: a few scoring steps to come near, and then Newton's method."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.mixed.groups import slices
from leanfit.numerics.mixed.likelihood import Likelihood, Point

MOST_STEPS = 200
# Effects that spread less than this, beside the error, count as not varying. lme4 uses the same.
SINGULAR = 1e-4
_MOST_SCORING_STEPS = 8
_MOST_HALVINGS = 20
# In units of deviance. The search may stop short of the first if round-off bars the way.
_SETTLED, _NEAR_ENOUGH = 1e-11, 1e-3
_DIFFERENCE = 1e-5
# The curvature is kept for as long as each step leaves this share of the gain or less.
_QUICK = 0.02
# Round-off makes a flat direction seem this curved, beside the most curved one.
FLAT = 1e-7


class Outcome(NamedTuple):
    point: Point
    has_converged: bool


@quiet
def minimise(likelihood: Likelihood, start: Floats | None = None) -> Outcome:
    """Where a variance reaches its bound, the point holds an exact zero."""
    point = None if start is None else likelihood.at(start)
    if point is None or not np.isfinite(point.deviance):
        point = _by_scoring(likelihood)
    if not np.isfinite(point.deviance):
        return Outcome(point, False)
    point, has_converged = _by_newton(point)
    return Outcome(_with_exact_zeros(point), has_converged)


def natural_units(point: Point) -> Floats:
    """For each parameter, a change that matters: its own size, or a level's standard error."""
    model, units = point.likelihood, []
    for shape, root in zip(model.shapes, point.roots, strict=True):
        spread = ((root * root).sum(axis=0) + shape.n_levels / model.n_rows) ** 0.25
        units.append(spread[:, None] * spread)
    return model.parameters(units)


def _by_scoring(likelihood: Likelihood) -> Point:
    """Fisher's scoring as if all levels were alike, which for a balanced design they are."""
    point = likelihood.at(likelihood.parameters([np.eye(s.width) for s in likelihood.shapes]))
    for _ in range(_MOST_SCORING_STEPS if np.isfinite(point.deviance) else 0):
        trial = likelihood.at(likelihood.parameters(_scored(point)))
        if not (gain := point.deviance - trial.deviance) > 0:
            break
        point = trial
        if gain < 0.5:
            break
    return point


def _scored(point: Point) -> list[Floats]:
    model, roots = point.likelihood, []
    parts = zip(model.shapes, point.roots, point.pulls, point.standardised_modes(), strict=True)
    for shape, root, pull, modes in parts:
        scored = np.zeros_like(root)
        for run in slices(shape.sizes):
            own = root[run, run]
            # In the scale of S, the gradient is the information less the modes' squares.
            spherical, gradient = np.linalg.solve(own, modes[run]), own @ pull[run, run]
            information = gradient + spherical @ spherical.T + 1e-8 * np.eye(len(own))
            reach = np.linalg.solve(information, own)
            sizes, axes = np.linalg.eigh(own @ own - shape.n_levels * reach.T @ gradient @ reach)
            least = 0.01 * shape.n_levels / model.n_rows
            scored[run, run] = axes * np.sqrt(np.maximum(sizes, least)) @ axes.T
        roots.append(scored)
    return roots


def _by_newton(point: Point) -> Outcome:
    """With the curvature from differences of the gradient, and made positive."""
    last_gain, age = np.inf, 0
    for _ in range(MOST_STEPS):
        if not age:
            units = natural_units(point)
            if not np.isfinite(curvature := _curvature(point, units)).all():
                break
            sizes, axes = np.linalg.eigh(curvature)
            floor = FLAT * max(sizes[-1], 1.0)
        slopes = (point.gradient * units) @ axes
        moves = -slopes / np.maximum(np.abs(sizes), floor)
        gain = -slopes @ moves / 2
        if age and (gain > _QUICK * last_gain or sizes[0] < -floor):
            age = 0
            continue
        is_saddle = sizes[0] < -1e3 * floor
        if is_saddle:
            moves[0] = np.copysign(max(abs(moves[0]), 0.1), moves[0])
        elif gain < _SETTLED:
            return Outcome(point, True)
        better = _along(point, units * (axes @ moves) / max(np.abs(moves).max(), 1.0), gain)
        if better is None and not age:
            return Outcome(point, bool(gain < _NEAR_ENOUGH))
        is_stalled = better is not None and point.deviance - better.deviance < _SETTLED
        if is_stalled and not age and gain < _NEAR_ENOUGH:
            return Outcome(better or point, True)
        point, last_gain, age = better or point, gain, 0 if better is None else age + 1
    return Outcome(point, False)


def _curvature(point: Point, units: Floats) -> Floats:
    nearby = (point.likelihood.at(point.parameters + _DIFFERENCE * move) for move in np.diag(units))
    changes = (np.array([each.gradient for each in nearby]) - point.gradient) * units
    return np.asarray((changes + changes.T) / (2 * _DIFFERENCE))


def _along(point: Point, step: Floats, gain: float) -> Point | None:
    """The first of a step's halves that lowers the deviance. A tiny gain is lost in round-off."""
    round_off = 1e-14 * (abs(point.deviance) + point.likelihood.n_rows)
    for halvings in range(_MOST_HALVINGS):
        trial = point.likelihood.at(point.parameters + step / 2**halvings)
        if trial.deviance < point.deviance + round_off * (gain < _NEAR_ENOUGH):
            return trial
    return None


def _with_exact_zeros(point: Point) -> Point:
    roots, is_changed = [root.copy() for root in point.roots], False
    for shape, root in zip(point.likelihood.shapes, roots, strict=True):
        for run in slices(shape.sizes):
            sizes, axes = np.linalg.eigh(root[run, run])
            if (is_nil := np.abs(sizes) < SINGULAR).any():
                root[run, run], is_changed = axes * (sizes * ~is_nil) @ axes.T, True
    return point.likelihood.at(point.likelihood.parameters(roots)) if is_changed else point
