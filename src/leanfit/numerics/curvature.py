"""The first three derivatives of a generalised linear model's likelihood, row by row."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.working import Problem

# Differences move the mean by this share of its distance from a bound: they keep seven digits.
_NUDGE = 1e-3


class Curvature(NamedTuple):
    """By the linear predictor, at a dispersion of 1."""

    mean: Floats
    score: Floats
    expected: Floats  # Fisher's weight
    observed: Floats  # Newton's weight, which can be negative


def curvature(problem: Problem, rows: slice, linear: Floats) -> Curvature:
    """For any family and link: only their slope and variance are differenced."""
    y, weights = problem.data.y[rows], problem.data.weights[rows]
    mean, slope, gain = _at(problem, linear)
    miss = weights * (y - mean)
    observed = expected = weights * slope * gain
    if not problem.is_canonical:
        step = _step(problem, linear, mean, slope)
        rise = (_at(problem, linear + step)[2] - _at(problem, linear - step)[2]) / (2 * step)
        observed = expected - miss * rise
    return Curvature(mean, miss * gain, expected, observed)


def drift(problem: Problem, rows: slice, linear: Floats) -> Floats:
    """The derivative of Newton's weight."""
    mean, slope, gain = _at(problem, linear)
    step = _step(problem, linear, mean, slope)
    _, slope_below, below = _at(problem, linear - step)
    _, slope_above, above = _at(problem, linear + step)
    change = (slope_above * above - slope_below * below + slope * (above - below)) / (2 * step)
    bend = (above - 2 * gain + below) / step**2
    return np.asarray(problem.data.weights[rows] * (change - (problem.data.y[rows] - mean) * bend))


def _step(problem: Problem, linear: Floats, mean: Floats, slope: Floats) -> Floats:
    room = np.minimum(np.abs(mean), problem.family.bounds[1] - mean)
    return np.asarray(_NUDGE * np.maximum(room / np.abs(slope), 1e-6 * np.abs(linear)))


def _at(problem: Problem, linear: Floats) -> tuple[Floats, Floats, Floats | float]:
    """The mean, its slope, and the slope over the variance."""
    mean = problem.link.mean(linear)
    slope = problem.link.slope(linear, mean)
    return mean, slope, 1.0 if problem.is_canonical else slope / problem.family.variance(mean)
