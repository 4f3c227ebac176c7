"""Descriptive statistics of many samples at once, laid end to end in one array."""

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, Numbers, quiet
from leanfit.numerics.distributions import t_critical

_ROUND_OFF = 8 * float(np.finfo(float).eps)
_QUARTERS = np.linspace(0, 1, 5)[:, None]


@quiet
def summarise(values: Floats, sizes: Ints, level: float) -> dict[str, Numbers]:
    """Each statistic for each sample. No size may be 0, and `values` is overwritten."""
    ends = sizes.cumsum()
    starts = ends - sizes
    for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
        values[start:end].sort()  # Missing values go last.

    def total(each: Numbers) -> Numbers:
        return np.add.reduceat(each, starts)

    def spread_out(each: Floats) -> Numbers:
        return each if len(sizes) == 1 else each.repeat(sizes)

    is_gap = np.isnan(values) if np.isnan(values[ends - 1]).any() else None
    count = sizes if is_gap is None else sizes - total(is_gap)
    n, n_zero = np.where(count > 0, count, np.nan), total(values == 0)
    low, q1, median, q3, high = _quartiles(values, starts, count)

    def cleared() -> Floats:
        if is_gap is not None:
            values[is_gap] = 0
        return values

    # Measuring from the median keeps the digits of huge values, and a power of two near the range
    # keeps the fourth powers finite without rounding anything.
    sums, scale = total(cleared()), np.ldexp(1.0, np.frexp(high - low)[1])
    values -= spread_out(median)
    offset = total(cleared()) / n
    values -= spread_out(offset)
    values /= spread_out(scale)
    squares = cleared() * values
    m2 = total(squares) / n
    m3, m4 = (total(np.multiply(each, squares, out=each)) / n for each in (values, squares))
    mean, sd = median + offset, scale * np.sqrt(m2 * n / (n - 1))
    is_constant = sd <= _ROUND_OFF * np.abs(mean)
    sd[is_constant], m2[is_constant] = 0, np.nan
    se = sd / np.sqrt(n)
    skewness = np.where(n > 2, m3 / m2**1.5 * np.sqrt(n * (n - 1)) / (n - 2), np.nan)
    kurtosis = ((n + 1) * (m4 / m2**2 - 3) + 6) * (n - 1) / ((n - 2) * (n - 3))
    return {
        "n": count,
        "n_missing": sizes - count,
        "n_zero": n_zero,
        "min": low,
        "max": high,
        "range": high - low,
        "sum": np.where(count > 0, sums, np.nan),
        "median": median,
        "mean": mean,
        "se_mean": se,
        "ci_half_width": t_critical(level, n - 1) * se,
        "variance": sd * sd,
        "sd": sd,
        "cv": np.where(np.abs(mean) > _ROUND_OFF * sd, sd / mean, np.nan),
        "skewness": skewness,
        "skewness_z": skewness / np.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3))),
        "q1": q1,
        "q3": q3,
        "kurtosis": np.where(n > 3, kurtosis, np.nan),
    }


def _quartiles(ordered: Floats, starts: Ints, count: Ints) -> Floats:
    """With the extremes, by Hyndman and Fan's type 7, which is R's and NumPy's default."""
    places = _QUARTERS * np.maximum(count - 1, 0)
    below = ordered[starts + places.astype(np.intp)]
    above = ordered[starts + np.ceil(places).astype(np.intp)]
    return np.asarray(below + places % 1 * (above - below))
