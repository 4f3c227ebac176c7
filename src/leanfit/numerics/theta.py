"""Fit a negative binomial model: its coefficients and its theta, in turn."""

from dataclasses import replace

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.families import NegativeBinomial, Observations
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


def excess_variance(data: Observations, mean: Floats) -> float:
    """Beyond Poisson's, in total. Only if it is positive does a finite theta fit better."""
    return float(data.weights @ ((data.y - mean) ** 2 - data.y))


def maximise(problem: Problem, start: Floats | None = None, firth: bool = False) -> Estimate:
    """The fit for any family, with whatever that family has to estimate besides coefficients."""
    estimate, family = reweight(problem, start, firth=firth), problem.family
    if not isinstance(family, NegativeBinomial) or family.is_quasi:
        return estimate
    counts, which = np.unique(problem.data.y, return_inverse=True)
    tally = np.bincount(which, problem.data.weights).astype(float)
    iterations = estimate.convergence.iterations
    for _ in range(_MOST_TURNS):
        mean = estimate.mean
        theta = _best_theta(problem.data, mean, counts, tally, family.theta)
        # Theta matters through the variance that it adds, which at a huge theta is none.
        floor = 1e-3 / max(counts[-1], 1.0)
        if is_settled := abs(np.log((1 / theta + floor) / (1 / family.theta + floor))) < 1e-7:
            break
        family = replace(family, theta=theta)
        estimate = reweight(replace(problem, family=family), estimate.coefficients)
        iterations += estimate.convergence.iterations
    record = estimate.convergence
    record = record._replace(converged=bool(record.converged and is_settled), iterations=iterations)
    return replace(estimate, convergence=record)


@quiet
def _best_theta(
    data: Observations, mean: Floats, counts: Floats, tally: Floats, theta: float
) -> float:
    """Newton's method on log theta, kept within a bracket of the likelihood's peak."""
    y, weights = data.y, data.weights
    if (excess := excess_variance(data, mean)) <= 0 or not counts[-1]:
        return MOST_THETA
    if theta >= MOST_THETA:
        theta = float(np.clip(weights @ mean**2 / excess, 1e-3, 1e6))
    low, high, at = np.log(LEAST_THETA), np.log(MOST_THETA), np.log(theta)
    for _ in range(60):
        theta, total = np.exp(at), mean + np.exp(at)
        slope = tally @ (special.digamma(counts + theta) - special.digamma(theta))
        slope += weights @ ((mean - y) / total - np.log1p(mean / theta))
        bend = tally @ (special.zeta(2, counts + theta) - special.zeta(2, theta))
        bend += weights @ (mean / (theta * total) - (mean - y) / total**2)
        low, high = (at, high) if slope > 0 else (low, at)
        step = -slope / (theta * bend + slope)
        if abs(step) < 1e-9 or high - low < 1e-9:
            break
        at = at + step if low < at + step < high else (low + high) / 2
    return float(theta)
