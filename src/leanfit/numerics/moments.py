"""Skewness and kurtosis, in the adjusted forms that SPSS and Excel print."""

import numpy as np

from leanfit.numerics.arrays import Floats, quiet


@quiet
def shape(x: Floats) -> tuple[float, float]:
    """The third and fourth moments in units of the standard deviation, or NaN for a constant."""
    centred = x - x.mean()
    centred /= np.abs(centred).max()
    squares = centred * centred
    variance = squares.mean()
    return float(squares @ centred / len(x) / variance**1.5), float(
        squares @ squares / len(x) / variance**2
    )


def skewness(x: Floats) -> float:
    n = len(x)
    return shape(x)[0] * (n * (n - 1)) ** 0.5 / (n - 2) if n > 2 else np.nan


def skewness_error(n: int) -> float:
    """The standard error of `skewness` in normal samples."""
    return float((6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3))) ** 0.5) if n > 2 else np.nan


def kurtosis(x: Floats) -> float:
    """The excess over the normal distribution's."""
    n = len(x)
    return ((n + 1) * (shape(x)[1] - 3) + 6) * (n - 1) / ((n - 2) * (n - 3)) if n > 3 else np.nan
