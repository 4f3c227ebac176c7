"""The distributions of a generalised linear model. To add one, add it to `FAMILIES`."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Bools, Floats, Numbers

_TINY = 1e-300  # stands in for a zero whose log is about to be multiplied by zero


class Observations(NamedTuple):
    """A binomial response is a proportion, and its weights include its number of trials."""

    y: Floats
    weights: Floats
    trials: Floats | None = None

    def taking(self, rows: Bools | slice) -> "Observations":
        trials = None if self.trials is None else self.trials[rows]
        return Observations(self.y[rows], self.weights[rows], trials)


class Steps(NamedTuple):
    """A distribution function just below each response, and at it."""

    below: Floats
    at: Floats


@dataclass(frozen=True)
class Family(ABC):
    """A quasi family keeps only the variance's shape, and estimates its scale."""

    is_quasi: bool = False

    title: ClassVar[str]
    links: ClassVar[tuple[str, ...]]  # the first is the default
    bounds: ClassVar[tuple[float, float]]  # of the mean
    demands: ClassVar[str]  # of the response, in words
    has_scale: ClassVar[bool] = False

    @property
    def name(self) -> str:
        return "quasi" + self.title if self.is_quasi else self.title

    @property
    def safe_link(self) -> str:
        """The usual link under which every linear predictor gives a possible mean."""
        return "logit" if self.bounds[1] == 1 else "log"

    @property
    def known_dispersion(self) -> bool:
        return not (self.is_quasi or self.has_scale)

    @property
    def other_parameters(self) -> int:
        return 0 if self.known_dispersion else 1

    def allows(self, y: Floats) -> Bools:
        return (y >= self.bounds[0]) & (y <= self.bounds[1])

    def first_mean(self, data: Observations) -> Floats:
        """The response, nudged to where a link can take it."""
        return data.y

    @abstractmethod
    def variance(self, mean: Floats) -> Floats: ...

    @abstractmethod
    def deviance(self, y: Floats, mean: Floats) -> Floats:
        """Each row's deviance at unit weight, or NaN where the mean is out of bounds."""

    @abstractmethod
    def likelihood_constant(self, data: Observations) -> float:
        """The part of the log-likelihood that is the same for every model."""

    def likelihood_of(self, deviance: Numbers, n: int, total: float) -> Numbers:
        """The rest of the log-likelihood, for `n` rows whose weights add up to `total`."""
        return -deviance / 2

    def cumulative(self, data: Observations, mean: Floats, dispersion: float) -> Steps | None:
        """Each row's chance of a smaller response, and of one no larger.

        None means that the scaled deviance residual is exact, or is all that there is to go on.
        """
        return None


@dataclass(frozen=True)
class Gaussian(Family):
    title, links = "gaussian", ("identity", "log", "inverse")
    bounds, demands, has_scale = (-np.inf, np.inf), "numbers", True

    def variance(self, mean: Floats) -> Floats:
        return np.ones_like(mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return (y - mean) ** 2

    def likelihood_constant(self, data: Observations) -> float:
        return float(np.log(data.weights).sum() / 2)

    def likelihood_of(self, deviance: Numbers, n: int, total: float) -> Numbers:
        return -n / 2 * (np.log(np.maximum(deviance, _TINY) * (2 * np.pi / n)) + 1)


@dataclass(frozen=True)
class Binomial(Family):
    title, links = "binomial", ("logit", "probit", "cloglog", "cauchit", "log")
    bounds, demands = (0.0, 1.0), "values from 0 to 1"

    def first_mean(self, data: Observations) -> Floats:
        return (data.weights * data.y + 0.5) / (data.weights + 1)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (_log_ratio(y, mean) + _log_ratio(1 - y, 1 - mean))

    def likelihood_constant(self, data: Observations) -> float:
        if data.trials is None:
            return 0.0
        y, trials = data.y, data.trials
        ways = -special.betaln(trials * y + 1, trials * (1 - y) + 1) - np.log1p(trials)
        return float(data.weights @ (ways / trials + _log_ratio(y, 1) + _log_ratio(1 - y, 1)))

    def cumulative(self, data: Observations, mean: Floats, dispersion: float) -> Steps | None:
        trials = np.ones(1) if data.trials is None else data.trials
        if (trials == 1).all() and _are_whole(data.y, 1e-9):
            return Steps(data.y * (1 - mean), 1 - (1 - data.y) * mean)
        if self.is_quasi or not (_are_whole(trials) and _are_whole(data.y * trials)):
            return None
        trials = np.rint(trials)
        return _steps(
            data.y * trials,
            lambda k: np.where(k < trials, special.betainc(trials - k, k + 1, 1 - mean), 1.0),
        )


@dataclass(frozen=True)
class Poisson(Family):
    title, links = "poisson", ("log", "identity", "sqrt")
    bounds, demands = (0.0, np.inf), "counts of 0 or more"

    def first_mean(self, data: Observations) -> Floats:
        return data.y + 0.1 * min(float(data.y.max()) or 1.0, 1.0)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * (y * np.log1p(_excess(y, mean)) - (y - mean))

    def likelihood_constant(self, data: Observations) -> float:
        y = data.y
        exact = _log_ratio(y, 1) - y - special.gammaln(y + 1)
        # For huge counts those terms cancel, and Stirling's series has more digits.
        large = np.maximum(y, 1e4)
        stirling = -np.log(2 * np.pi * large) / 2 - 1 / (12 * large)
        return float(data.weights @ np.where(y < large, exact, stirling))

    def cumulative(self, data: Observations, mean: Floats, dispersion: float) -> Steps | None:
        """The quasi family borrows the negative binomial that has its mean and variance."""
        counts = data.y
        if not _are_whole(counts, 1e-9):  # a rate, whose weight is its exposure
            counts, mean = counts * data.weights, mean * data.weights
        elif self.is_quasi and np.ptp(data.weights):
            return None
        if not _are_whole(counts) or dispersion < 0.8:
            return None
        if dispersion > 1.001:
            size = mean / (dispersion - 1)
            return _steps(counts, lambda k: special.betainc(size, k + 1, 1 / dispersion))
        return _steps(counts, lambda k: special.gammaincc(k + 1, mean))


@dataclass(frozen=True)
class NegativeBinomial(Poisson):
    """The variance is mean + mean² / theta. A fit estimates theta, unless the family is quasi."""

    theta: float = 1e8

    title = "negative_binomial"

    @property
    def other_parameters(self) -> int:
        return 1

    def variance(self, mean: Floats) -> Floats:
        return mean + mean**2 / self.theta

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        theta = self.theta
        gain = y * np.log1p(_excess(y, mean) * (theta / (y + theta)))
        # log((y + theta) / (mean + theta)), with all its digits whichever is the larger.
        growth = np.sign(y - mean) * np.log1p(np.abs(y - mean) / (np.minimum(y, mean) + theta))
        return np.asarray(2 * (gain - theta * growth))

    def likelihood_constant(self, data: Observations) -> float:
        y, theta = data.y, self.theta
        ways = -special.betaln(theta, y + 1) - np.log(y + theta)
        shortfall = y * np.log1p(theta / np.maximum(y, 1e-200))
        return float(data.weights @ (ways - theta * np.log1p(y / theta) - shortfall))

    def cumulative(self, data: Observations, mean: Floats, dispersion: float) -> Steps | None:
        if not _are_whole(data.y, 1e-9):
            return None
        share = self.theta / (self.theta + mean)
        return _steps(data.y, lambda k: special.betainc(self.theta, k + 1, share))


@dataclass(frozen=True)
class Gamma(Family):
    title, links = "gamma", ("inverse", "log", "identity")
    bounds, demands, has_scale = (0.0, np.inf), "values above 0", True

    def allows(self, y: Floats) -> Bools:
        return y > 0

    def variance(self, mean: Floats) -> Floats:
        return mean**2

    def deviance(self, y: Floats, mean: Floats) -> Floats:
        return 2 * ((y - mean) / mean - np.log(y / mean))

    def likelihood_constant(self, data: Observations) -> float:
        return float(-data.weights @ np.log(data.y))

    def likelihood_of(self, deviance: Numbers, n: int, total: float) -> Numbers:
        """At the shape that the mean deviance suggests, as R takes it."""
        shape = total / np.clip(deviance, 1e-12 * total, 1e300)
        return total * (shape * (np.log(shape) - 1) - special.gammaln(shape) - 0.5)

    def cumulative(self, data: Observations, mean: Floats, dispersion: float) -> Steps | None:
        shape = data.weights / dispersion
        chance = special.gammainc(shape, shape * data.y / mean)
        return Steps(chance, chance)


def _are_whole(values: Floats, tolerance: float = 0.05) -> bool:
    """By default, as near as counts come that are worked back from a rounded rate."""
    return bool(np.abs(values - np.rint(values)).max() <= tolerance)


def _steps(counts: Floats, up_to: Callable[[Floats], Floats]) -> Steps:
    counts = np.rint(counts)
    return Steps(np.where(counts > 0, up_to(np.maximum(counts - 1, 0)), 0.0), up_to(counts))


def _log_ratio(y: Floats, mean: Floats | float) -> Floats:
    """y log(y / mean), which is 0 at y = 0."""
    return y * np.log(np.maximum(y, _TINY) / mean)


def _excess(y: Floats, mean: Floats) -> Floats:
    """y / mean - 1, with all its digits when the two are close, and above -1 at y = 0."""
    return (np.maximum(y, 1e-14 * mean) - mean) / mean


FAMILIES: dict[str, Family] = {
    family.name: family
    for family in (
        *(Gaussian(), Binomial(), Poisson(), Gamma()),
        *(Binomial(is_quasi=True), Poisson(is_quasi=True), NegativeBinomial()),
    )
}
