"""Link functions. To add one, add it to `LINKS` and name it in the families that take it."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats, quiet

# A mean stays this far inside its range, so that its weight and deviance stay finite.
_MARGIN = float(np.finfo(float).eps)


class Link(ABC):
    name: str

    @abstractmethod
    def linear(self, mean: Floats) -> Floats:
        """The linear predictor that gives a mean."""

    @abstractmethod
    def mean(self, linear: Floats) -> Floats:
        """The mean for a linear predictor, or NaN where it has none."""

    @abstractmethod
    def slope(self, linear: Floats, mean: Floats) -> Floats:
        """The derivative of the mean."""

    def span(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """The means at the ends of an interval for the linear predictor."""
        return self.mean(low), self.mean(high)


class Identity(Link):
    name = "identity"

    def linear(self, mean: Floats) -> Floats:
        return mean

    def mean(self, linear: Floats) -> Floats:
        return linear

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return np.ones_like(linear)


class Log(Link):
    name = "log"

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, linear: Floats) -> Floats:
        return np.maximum(np.exp(linear), 1e-150)

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return mean


class Root(Link):
    name = "sqrt"

    def linear(self, mean: Floats) -> Floats:
        return np.sqrt(mean)

    def mean(self, linear: Floats) -> Floats:
        return np.where(linear >= 0, linear**2, np.nan)

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return 2 * linear

    def span(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        return super().span(np.maximum(low, 0), np.maximum(high, 0))


class Inverse(Link):
    name = "inverse"

    def linear(self, mean: Floats) -> Floats:
        return 1 / mean

    def mean(self, linear: Floats) -> Floats:
        return 1 / linear

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return -mean * mean

    def span(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        crosses, is_positive = (low <= 0) & (high >= 0), low + high > 0
        lower = np.where(crosses & ~is_positive, -np.inf, 1 / high)
        return lower, np.where(crosses & is_positive, np.inf, 1 / low)


class Logit(Link):
    name = "logit"

    def linear(self, mean: Floats) -> Floats:
        return np.log(mean / (1 - mean))

    def mean(self, linear: Floats) -> Floats:
        return _inside(1 / (1 + np.exp(-linear)))

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return mean * (1 - mean)


class Probit(Link):
    name = "probit"

    def linear(self, mean: Floats) -> Floats:
        return np.asarray(special.ndtri(mean))

    def mean(self, linear: Floats) -> Floats:
        return _inside(special.ndtr(linear))

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return np.asarray(np.maximum(np.exp(-0.5 * linear**2) / np.sqrt(2 * np.pi), _MARGIN))


class ComplementaryLogLog(Link):
    name = "cloglog"

    def linear(self, mean: Floats) -> Floats:
        return np.log(-np.log1p(-mean))

    def mean(self, linear: Floats) -> Floats:
        return _inside(-np.expm1(-np.exp(linear)))

    @quiet
    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return np.maximum(np.exp(linear - np.exp(linear)), _MARGIN)


class Cauchit(Link):
    name = "cauchit"

    def linear(self, mean: Floats) -> Floats:
        return np.tan(np.pi * (mean - 0.5))

    def mean(self, linear: Floats) -> Floats:
        return _inside(np.arctan2(1, -linear) / np.pi)

    def slope(self, linear: Floats, mean: Floats) -> Floats:
        return 1 / (np.pi * (1 + linear**2))


def _inside(chance: Floats) -> Floats:
    return np.minimum(np.maximum(chance, _MARGIN), 1 - _MARGIN)


LINKS = {
    link.name: link
    for link in (
        Identity(),
        Log(),
        Root(),
        Inverse(),
        Logit(),
        Probit(),
        ComplementaryLogLog(),
        Cauchit(),
    )
}
