"""The distributions that test statistics are referred to."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats, Numbers, quiet


class Reference(ABC):
    """The distribution of a statistic when the null hypothesis is true."""

    @property
    def dfs(self) -> tuple[float, ...]:
        return ()

    @abstractmethod
    def below(self, x: Numbers) -> Numbers:
        """The chance of x or less."""

    @abstractmethod
    def above(self, x: Numbers) -> Numbers:
        """The chance of x or more."""

    @abstractmethod
    def low(self, tail: float) -> float:
        """The largest x with no more than `tail` at or below it, or NaN if there is none."""

    @abstractmethod
    def high(self, tail: float) -> float:
        """The smallest x with no more than `tail` at or above it, or NaN if there is none."""

    @quiet
    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        """Points on the density between two values."""
        edges = np.linspace(low, high, 401)
        return (edges[1:] + edges[:-1]) / 2, np.diff(self.below(edges)) / np.diff(edges)


@dataclass(frozen=True)
class Normal(Reference):
    """With `continuity`, it stands in for a statistic that moves in steps of twice that."""

    mean: float = 0.0
    sd: float = 1.0
    continuity: float = 0.0

    def below(self, x: Numbers) -> Numbers:
        return special.ndtr((x + self.continuity - self.mean) / self.sd)

    def above(self, x: Numbers) -> Numbers:
        return self.below(2 * self.mean - x)

    def low(self, tail: float) -> float:
        return float(self.mean + self.sd * special.ndtri(tail) - self.continuity)

    def high(self, tail: float) -> float:
        return 2 * self.mean - self.low(tail)


@dataclass(frozen=True)
class StudentT(Reference):
    df: float

    @property
    def dfs(self) -> tuple[float, ...]:
        return (self.df,)

    def below(self, x: Numbers) -> Numbers:
        return special.stdtr(self.df, x)

    def above(self, x: Numbers) -> Numbers:
        return self.below(-x)

    def low(self, tail: float) -> float:
        return float(special.stdtrit(self.df, tail))

    def high(self, tail: float) -> float:
        return -self.low(tail)


@dataclass(frozen=True)
class ChiSquare(Reference):
    df: float

    @property
    def dfs(self) -> tuple[float, ...]:
        return (self.df,)

    def below(self, x: Numbers) -> Numbers:
        return special.chdtr(self.df, x)

    def above(self, x: Numbers) -> Numbers:
        return special.chdtrc(self.df, x)

    def low(self, tail: float) -> float:
        return float(special.chdtri(self.df, 1 - tail))

    def high(self, tail: float) -> float:
        return float(special.chdtri(self.df, tail))


@dataclass(frozen=True)
class FisherF(Reference):
    df: float
    df_residual: float

    @property
    def dfs(self) -> tuple[float, ...]:
        return self.df, self.df_residual

    def below(self, x: Numbers) -> Numbers:
        return special.fdtr(self.df, self.df_residual, x)

    def above(self, x: Numbers) -> Numbers:
        return special.fdtrc(self.df, self.df_residual, x)

    def low(self, tail: float) -> float:
        return float(special.fdtri(self.df, self.df_residual, tail))

    def high(self, tail: float) -> float:
        return self.low(1 - tail)


@dataclass(frozen=True, eq=False)
class Exact(Reference):
    """A statistic that takes the ascending `values` with these `chances`."""

    values: Floats
    chances: Floats

    def below(self, x: Numbers) -> Numbers:
        return self.chances[self.values <= x].sum()

    def above(self, x: Numbers) -> Numbers:
        return self.chances[self.values >= x].sum()

    def low(self, tail: float) -> float:
        count = np.count_nonzero(self.chances.cumsum() <= tail * (1 + 1e-12))
        return float(self.values[count - 1]) if count else np.nan

    def high(self, tail: float) -> float:
        return -Exact(-self.values[::-1], self.chances[::-1]).low(tail)

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        is_shown = (self.values >= low) & (self.values <= high)
        return self.values[is_shown], self.chances[is_shown]
