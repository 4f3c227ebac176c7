"""Arithmetic with twice the digits of a float, as a high and a low part.

The error-free steps are Knuth's and Dekker's. They need no long double, which some machines lack.
"""

import numpy as np

from leanfit.numerics.arrays import Floats


def two_sum(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded sum, and exactly what the rounding lost."""
    high = a + b
    from_b = high - a
    return high, (a - (high - from_b)) + (b - from_b)


def two_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product, and exactly what the rounding lost."""
    high = a * b
    (a_top, a_rest), (b_top, b_rest) = _halves(a), _halves(b)
    return high, ((a_top * b_top - high) + a_top * b_rest + a_rest * b_top) + a_rest * b_rest


def precise_sum(high: Floats, low: Floats, axis: int) -> tuple[Floats, Floats]:
    """The sum along an axis, by splitting each term where all the leading parts add exactly."""
    bound = np.abs(high).max(axis, keepdims=True) * 2 * high.shape[axis]
    pivot = np.ldexp(1.0, np.frexp(bound)[1])
    leading = (high + pivot) - pivot
    return two_sum(leading.sum(axis), ((high - leading) + low).sum(axis))


def _halves(value: Floats) -> tuple[Floats, Floats]:
    spread = value * (2.0**27 + 1)
    top = spread - (spread - value)
    return top, value - top
