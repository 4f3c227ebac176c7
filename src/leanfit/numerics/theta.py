"""Fit a negative binomial model: its coefficients and its theta, in turn."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.families import NegativeBinomial
from leanfit.numerics.reweighting import Estimate, reweight
from leanfit.numerics.working import Problem

# At the upper limit the distribution is Poisson's, for any practical count.
LEAST_THETA, MOST_THETA = 1e-8, 1e8
_MOST_TURNS = 100


def is_poisson(problem: Problem) -> bool:
    """Whether a negative binomial's theta has run off to where it adds no variance."""
    family = problem.family
    return isinstance(family, NegativeBinomial) and family.theta >= min(
        MOST_THETA, 1e5 * max(problem.data.y.max(), 1.0)
    )


def excess_variance(estimate: Estimate) -> float:
    """Beyond Poisson's, in total. Only if it is positive does a finite theta fit better."""
    return float(
        estimate.total(lambda p, mean: p.data.weights @ ((p.data.y - mean) ** 2 - p.data.y))
    )


def maximise(problem: Problem, start: Floats | None = None, firth: bool = False) -> Estimate:
    """The fit for any family, with whatever that family has to estimate besides coefficients."""
    estimate, family = reweight(problem, start, firth=firth), problem.family
    if not isinstance(family, NegativeBinomial) or family.is_quasi:
        return estimate
    # Theta matters through the variance that it adds, which at a huge theta is none.
    floor = 1e-3 / max(problem.data.y.max(), 1.0)
    iterations = estimate.convergence.iterations
    for _ in range(_MOST_TURNS):
        theta = _best_theta(estimate, family.theta)
        if is_settled := abs(np.log((1 / theta + floor) / (1 / family.theta + floor))) < 1e-7:
            break
        family = replace(family, theta=theta)
        estimate = reweight(replace(problem, family=family), estimate.coefficients)
        iterations += estimate.convergence.iterations
    record = estimate.convergence
    record = record._replace(converged=bool(record.converged and is_settled), iterations=iterations)
    return replace(estimate, convergence=record)


@quiet
def _best_theta(estimate: Estimate, theta: float) -> float:
    """Newton's method on log theta, kept within a bracket of the likelihood's peak."""
    if (excess := excess_variance(estimate)) <= 0 or not estimate.problem.data.y.any():
        return MOST_THETA
    if theta >= MOST_THETA:
        squares = estimate.total(lambda part, mean: part.data.weights @ mean**2)
        theta = float(np.clip(squares / excess, 1e-3, 1e6))
    low, high, at = np.log(LEAST_THETA), np.log(MOST_THETA), np.log(theta)
    for _ in range(60):
        theta = np.exp(at)
        slope, bend = estimate.total(partial(_derivatives, theta))
        low, high = (at, high) if slope > 0 else (low, at)
        step = -slope / (theta * bend + slope)
        if abs(step) < 1e-9 or high - low < 1e-9:
            break
        at = at + step if low < at + step < high else (low + high) / 2
    return float(theta)


def _derivatives(theta: float, part: Problem, mean: Floats) -> Floats:
    """The log-likelihood's first two, by theta."""
    (y, weights, _), (counts, tally), total = part.data, part.tally, mean + theta
    slope = tally @ (special.digamma(counts + theta) - special.digamma(theta))
    slope += weights @ ((mean - y) / total - np.log1p(mean / theta))
    bend = tally @ (special.zeta(2, counts + theta) - special.zeta(2, theta))
    bend += weights @ (mean / (theta * total) - (mean - y) / total**2)
    return np.array([slope, bend])
