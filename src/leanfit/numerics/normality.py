"""The statistics of the tests of normality, and their null distributions."""

from functools import lru_cache

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats

SHAPIRO_MOST = 5_000
# Dallal and Wilkinson's formula holds below this p, and scales larger samples to this size.
_TAIL, _REFERENCE_SIZE = 0.1, 100


def shapiro_wilk(x: Floats) -> tuple[float, float]:
    """W and its p-value."""
    from scipy import stats

    centred = x - np.median(x)
    statistic, p_value = stats.shapiro(centred / np.abs(centred).max())
    return float(statistic), float(p_value)


def shapiro_critical(n: int, alpha: float) -> float:
    """The W at or below which the test rejects, by Royston's (1992) normalising transform."""
    if n == 3:
        return float(np.sin(np.pi / 3 + alpha * np.pi / 6) ** 2)
    z = -special.ndtri(alpha)
    if n <= 11:
        mean = np.polyval([-0.0006714, 0.025054, -0.39978, 0.544], n)
        sd = np.exp(np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], n))
        return float(1 - np.exp(0.459 * n - 2.273 - np.exp(-(mean + sd * z))))
    mean = np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], np.log(n))
    sd = np.exp(np.polyval([0.0030302, -0.082676, -0.4803], np.log(n)))
    return float(1 - np.exp(mean + sd * z))


def omnibus(x: Floats) -> float:
    """D'Agostino and Pearson's K², a chi-square on 2 df."""
    from scipy import stats

    centred = x - x.mean()
    return float(stats.normaltest(centred / np.abs(centred).max()).statistic)


def lilliefors_distance(samples: Floats) -> Floats:
    """Along the last axis, the largest gap to the normal curve of the same mean and spread."""
    ordered, n = np.sort(samples), samples.shape[-1]
    ordered -= ordered.mean(axis=-1, keepdims=True)
    ordered /= np.sqrt(np.square(ordered).sum(axis=-1, keepdims=True) / (n - 1))
    return np.asarray(
        np.abs(special.ndtr(ordered) - (np.arange(n) + 0.5) / n).max(axis=-1) + 0.5 / n
    )


def lilliefors_p(distance: float, n: int) -> float:
    """By Dallal and Wilkinson's (1986) formula in the tail, and by a seeded simulation above it."""
    size, stretch, (a, b, c) = _tail_curve(n)
    scaled = distance * stretch
    # The formula is a parabola, and only its falling side means anything.
    if scaled > -b / (2 * a) and (p_value := float(np.exp((a * scaled + b) * scaled + c))) <= _TAIL:
        return p_value
    return max(float((_simulated(size) >= scaled).mean()), np.nextafter(_TAIL, 1))


def lilliefors_critical(n: int, alpha: float) -> float:
    size, stretch, (a, b, c) = _tail_curve(n)
    if alpha > _TAIL:
        return float(np.quantile(_simulated(size), 1 - alpha)) / stretch
    return float((-b - np.sqrt(b * b - 4 * a * (c - np.log(alpha)))) / (2 * a)) / stretch


def _tail_curve(n: int) -> tuple[int, float, tuple[float, float, float]]:
    size = min(n, _REFERENCE_SIZE)
    shifted = size + 2.78019
    constant = -0.122119 + 0.974598 / size**0.5 + 1.67997 / size
    return size, (n / size) ** 0.49, (-7.01256 * shifted, 2.99587 * shifted**0.5, constant)


@lru_cache(maxsize=16)
def _simulated(size: int) -> Floats:
    return lilliefors_distance(np.random.default_rng(0).normal(size=(10_000, size)))
