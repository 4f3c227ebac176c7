"""The numbers that every test ends in."""

from typing import NamedTuple

import numpy as np

from leanfit.errors import require_choice, require_probability
from leanfit.numerics.references import Reference

_SIDES = {"two-sided": "two-sided", "two.sided": "two-sided", "less": "less", "greater": "greater"}


class Question(NamedTuple):
    """The level of a test, and the side or sides on which it rejects."""

    alpha: float
    alternative: str = "two-sided"

    @property
    def tail(self) -> float:
        return self.alpha / 2 if self.alternative == "two-sided" else self.alpha

    def interval(self, low: float, high: float) -> tuple[float, float]:
        """An interval whose ends each leave out `tail`, opened where the test is one-sided."""
        return (
            -np.inf if self.alternative == "less" else low,
            np.inf if self.alternative == "greater" else high,
        )

    def words(self, differs: str, less: str, greater: str) -> str:
        return {"two-sided": differs, "less": less, "greater": greater}[self.alternative]


def question(alpha: float, alternative: str = "two-sided") -> Question:
    """Check the user's `alpha` and `alternative`."""
    side = _SIDES.get(alternative) or _SIDES[require_choice("alternative", alternative, _SIDES)]
    return Question(require_probability("alpha", alpha), side)


class Statistic(NamedTuple):
    """A test statistic, and where it would have to lie for the test to reject."""

    symbol: str
    value: float
    p_value: float
    reference: Reference | None = None
    low: float = np.nan  # reject at or below this
    high: float = np.nan  # reject at or above this

    @property
    def critical_value(self) -> float:
        """Of two, the positive one where they mirror each other, and else the nearer."""
        if np.isnan(self.low) or self.low == -self.high:
            return self.high
        return self.high if self.value > (self.low + self.high) / 2 else self.low


def refer(symbol: str, value: float, reference: Reference, asked: Question) -> Statistic:
    """Find a statistic's p-value and critical values."""
    low = high = np.nan
    below = above = 1.0
    if asked.alternative != "greater":
        below, low = reference.below(value), reference.low(asked.tail)
    if asked.alternative != "less":
        above, high = reference.above(value), reference.high(asked.tail)
    p_value = min(min(below, above) * asked.alpha / asked.tail, 1.0)
    return Statistic(symbol, float(value), float(p_value), reference, low, high)


def refer_upper(symbol: str, value: float, reference: Reference, alpha: float) -> Statistic:
    """For a statistic, such as F, that any departure from the null makes larger."""
    return refer(symbol, value, reference, Question(alpha, "greater"))
