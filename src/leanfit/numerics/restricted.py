"""A family's share in a restricted likelihood: its dispersion, or its theta."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats
from leanfit.numerics.families import Gamma, NegativeBinomial, Observations
from leanfit.numerics.theta import LEAST_THETA, MOST_THETA
from leanfit.numerics.working import Problem

_ROUND_OFF = 1e-26  # of the response's squares: a deviance below this is a perfect fit
_TIE = 1e-3  # a finite theta must gain this much on none


@dataclass(frozen=True, eq=False)
class Misfit:
    """Minus twice the log-likelihood for a penalised deviance, at the best dispersion.

    A quasi family takes the normal's form, as in extended quasi-likelihood.
    """

    problem: Problem
    n_free: int  # unpenalised coefficients, each of which costs the dispersion one df

    def __call__(self, objective: float) -> tuple[float, float, float]:
        """The value and its first two derivatives."""
        family = self.problem.family
        if family.known_dispersion:
            return objective + self._constant, 1.0, 0.0
        df = len(self.problem.data.y) - self.n_free
        if objective <= self.least_deviance:
            return self(2 * self.least_deviance)[0] - df * np.log(2), 0.0, 0.0
        precision = df / objective
        value = df * np.log(objective)
        if isinstance(family, Gamma):
            value, precision = self._gamma(objective, precision)
        return value, precision, -precision / objective

    @cached_property
    def least_deviance(self) -> float:
        y, weights, _ = data = self.problem.data
        variance = self.problem.family.variance(self.problem.family.first_mean(data))
        return max(_ROUND_OFF * float(weights @ (y * y / variance)), 1e-280)

    @cached_property
    def _constant(self) -> float:
        """It matters only where theta changes it."""
        family = self.problem.family
        is_needed = isinstance(family, NegativeBinomial)
        return -2 * family.likelihood_constant(_tallied(self.problem.data)) if is_needed else 0.0

    @cached_property
    def _weights(self) -> tuple[Floats, Floats]:
        weights, counts = np.unique(self.problem.data.weights, return_counts=True)
        return weights, counts.astype(float)

    def _gamma(self, objective: float, precision: float) -> tuple[float, float]:
        """The gamma's shape is the weight times the precision, which Newton's method finds."""
        weights, counts = self._weights
        # Stirling's series makes the equation a quadratic, whose root is a close start.
        correction = float(counts @ (1 / weights)) / (6 * objective * precision**2)
        precision *= 0.5 + np.sqrt(0.25 + correction)
        for _ in range(50):
            value, slope, bend = (float(counts @ x) for x in _gamma_terms(weights * precision))
            value += objective * precision + self.n_free * np.log(precision)
            slope += objective * precision + self.n_free
            step = -slope / (bend + objective * precision)
            precision *= np.exp(min(max(step, -1.0), 1.0))
            if abs(step) < 1e-5:
                break
        return value + slope * step / 2, precision


def _gamma_terms(shape: Floats) -> tuple[Floats, Floats, Floats]:
    """Minus twice the saturated likelihood, and two derivatives by the log of the shape."""
    value = 2 * (special.gammaln(shape) - shape * (np.log(shape) - 1))
    slope = 2 * shape * (special.digamma(shape) - np.log(shape))
    bend = slope + 2 * shape * (shape * special.zeta(2, shape) - 1)
    # For a large shape those terms cancel, and Stirling's series has more digits.
    is_large, rest = shape > 1e3, 1 / (6 * shape)
    if not is_large.any():
        return value, slope, bend
    return (
        np.where(is_large, np.log(2 * np.pi / shape) + rest, value),
        np.where(is_large, -1 - rest, slope),
        np.where(is_large, rest, bend),
    )


def with_theta(problem: Problem, theta: float) -> Problem:
    assert isinstance(problem.family, NegativeBinomial)
    return replace(problem, family=replace(problem.family, theta=theta))


def best_theta(problem: Problem, mean: Floats, tilt: float) -> tuple[float, float]:
    """The theta that is best at these means, and what it takes from the criterion.

    `tilt` is the slope of the log determinant in log theta. It fades as the working weights do.
    """
    from scipy.optimize import minimize_scalar

    family, (y, weights, _), tallied = problem.family, problem.data, _tallied(problem.data)
    assert isinstance(family, NegativeBinomial)
    typical = float(np.median(mean))
    reach = tilt * (1 + family.theta / typical)

    def criterion(log_theta: float) -> float:
        trial = replace(family, theta=np.exp(log_theta))
        misfit = weights @ trial.deviance(y, mean) - 2 * trial.likelihood_constant(tallied)
        return float(misfit - reach * np.log1p(typical / trial.theta))

    # Beyond this it adds no variance that counts.
    most, now = np.log(min(MOST_THETA, 1e5 * max(y.max(), 1.0))), np.log(family.theta)
    bounds = (np.log(LEAST_THETA), most) if now >= most else (now - 2, min(now + 2, most))
    found = minimize_scalar(criterion, bounds=bounds, method="bounded", options={"xatol": 1e-4})
    gains = criterion(now) - np.array([found.fun, criterion(np.log(MOST_THETA))])
    if gains[1] > gains[0] - _TIE:
        return MOST_THETA, float(gains[1])
    return float(np.exp(found.x)), float(gains[0])


def _tallied(data: Observations) -> Observations:
    counts, which = np.unique(data.y, return_inverse=True)
    return Observations(counts, np.bincount(which, data.weights).astype(float))
