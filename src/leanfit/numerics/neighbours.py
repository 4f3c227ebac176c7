"""The deviances of many nearby generalised linear models, fitted together.

Each starts from the present model and keeps its curvature, so a step needs only a gradient, and
one matrix product gives the gradients of them all. The answer is the same maximum that reweighting
finds; a model that is too far away to settle is handed back for that.
"""

from functools import partial

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, quiet
from leanfit.numerics.blocks import Block, total
from leanfit.numerics.working import Problem

_MOST_STEPS = 12
_TOLERANCE = 1e-7  # of the dispersion: what a further step could take from the deviance
_PIECE_CELLS = 32_768  # of the models' linear predictors at a time, which then stay in the cache


@quiet
def fit_neighbours(
    problem: Problem, coefficients: Floats, uses: Bools, dispersion: float
) -> tuple[Floats, Floats]:
    """The coefficients and deviance of each model in `uses`, a row of columns for each.

    The deviance is NaN for a model that did not settle.
    """
    try:
        estimates, inverses = _first_steps(problem, coefficients, uses)
    except np.linalg.LinAlgError:  # columns so alike that their cross-product is singular
        return np.zeros((len(uses), len(coefficients))), np.full(len(uses), np.nan)
    decrements, open_ = np.full(len(uses), np.inf), np.arange(len(uses))
    steps, gradients = np.zeros((2, *uses.shape))
    for turn in range(_MOST_STEPS):
        gradient = problem.total(partial(_gradients, estimates[open_])) * uses[open_]
        if turn:
            inverses[open_] = _corrected(inverses[open_], steps[open_], gradients[open_] - gradient)
        steps[open_] = step = (inverses[open_] @ gradient[:, :, None])[:, :, 0]
        gradients[open_], decrement = gradient, (step * gradient).sum(axis=1)
        is_closing = np.abs(decrement) < decrements[open_]
        decrements[open_] = np.where(is_closing, np.abs(decrement), np.inf)
        estimates[open_, :-1] += step
        if not len(open_ := open_[is_closing & (decrements[open_] > _TOLERANCE * dispersion)]):
            break
    is_settled = decrements <= _TOLERANCE * dispersion
    return estimates, np.where(is_settled, problem.total(partial(_deviances, estimates)), np.nan)


def _first_steps(problem: Problem, coefficients: Floats, uses: Bools) -> tuple[Floats, Floats]:
    """Each model's fit to the present working response, and the inverse of its curvature."""
    factor = problem.linearise(coefficients).triangle.factor
    length = np.sqrt(np.square(factor[:, :-1]).sum(axis=0))
    unit = factor[:, :-1] / length
    is_pair = uses[:, :, None] & uses[:, None, :]
    curvature = np.where(is_pair, unit.T @ unit, np.eye(len(length)))
    inverses = np.linalg.inv(curvature) * is_pair / np.outer(length, length)
    target = factor[:, :-1].T @ (factor @ np.append(coefficients[:-1], 1.0))
    return np.pad(inverses @ target, ((0, 0), (0, 1))), inverses


def _corrected(inverses: Floats, step: Floats, change: Floats) -> Floats:
    """The BFGS update, by which each model learns its own curvature along the way it came."""
    bend = (step * change).sum(axis=1, keepdims=True)
    mapped = (inverses @ change[:, :, None])[:, :, 0]
    stretch = 1 + (change * mapped).sum(axis=1, keepdims=True) / bend
    update = (step * stretch / 2 - mapped)[:, :, None] * (step / bend)[:, None, :]
    return np.asarray(inverses + update + update.transpose(0, 2, 1))


def _gradients(estimates: Floats, problem: Problem) -> Floats:
    family, link, data = problem.family, problem.link, problem.data

    def measure(block: Block) -> Floats:
        gradient = np.zeros_like(estimates)
        for piece in block.pieces(_PIECE_CELLS // len(estimates)):
            linear = problem.linear(piece, estimates)
            mean = link.mean(linear)
            pull = data.y[piece.rows] - mean
            if not problem.is_canonical:
                pull *= link.slope(linear, mean) / family.variance(mean)
            pull *= data.weights[piece.rows]
            gradient += pull @ piece.dense.T
        return gradient

    return total(problem.source, problem.shift, measure, full_width=True)[:, :-1]


def _deviances(estimates: Floats, problem: Problem) -> Floats:
    def measure(block: Block) -> Floats:
        deviances = np.zeros(len(estimates))
        for piece in block.pieces(_PIECE_CELLS // len(estimates)):
            mean = problem.link.mean(problem.linear(piece, estimates))
            deviances += problem.deviances(piece.rows, mean) @ problem.data.weights[piece.rows]
        return deviances

    return total(problem.source, problem.shift, measure, full_width=True)
