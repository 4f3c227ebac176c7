"""The statistics of the tests of normality, and their null distributions."""

import math
from functools import lru_cache

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats

SHAPIRO_MOST = 5_000
_SHAPIRO_SMALL = 11
_SHAPIRO_ENDS = (
    (-3.582633, 5.682633, -1.752461, -0.293762, 0.042981, 0.0),
    (-2.706056, 4.434685, -2.071190, -0.147981, 0.221157, 0.0),
)
# Dallal and Wilkinson's formula holds below this p, and scales larger samples to this size.
_TAIL, _REFERENCE_SIZE = 0.1, 100


def shapiro_wilk(x: Floats) -> tuple[float, float]:
    """W and its p-value, by Royston's (1992) method. SciPy's takes far longer to load."""
    n, ordered = len(x), np.sort(x)
    ordered = (ordered - ordered[n // 2]) / (ordered[-1] - ordered[0])
    ordered -= ordered.mean()
    statistic = min(float((_shapiro_weights(n) @ ordered) ** 2 / (ordered @ ordered)), 1.0)
    if n == 3:
        return statistic, min(max(6 / math.pi * math.asin(statistic**0.5) - 2, 0.0), 1.0)
    gap = math.log(max(1 - statistic, 1e-300))
    if n <= _SHAPIRO_SMALL:
        gap = -math.log(max(_shapiro_bound(n) - gap, 1e-300))
    mean, sd = _shapiro_moments(n)
    return statistic, float(special.ndtr((mean - gap) / sd))


def shapiro_critical(n: int, alpha: float) -> float:
    """The W at or below which the test rejects."""
    if n == 3:
        return float(np.sin(np.pi / 3 + alpha * np.pi / 6) ** 2)
    mean, sd = _shapiro_moments(n)
    gap = mean - sd * special.ndtri(alpha)
    return 1 - math.exp(_shapiro_bound(n) - math.exp(-gap) if n <= _SHAPIRO_SMALL else gap)


@lru_cache(maxsize=16)
def _shapiro_weights(n: int) -> Floats:
    """Normal scores at unit length, with a correction to the outermost."""
    if n == 3:
        return np.array([-(0.5**0.5), 0.0, 0.5**0.5])
    scores = special.ndtri((np.arange(n) + 0.625) / (n + 0.25))
    scores /= math.sqrt(scores @ scores)
    count = 2 if n > 5 else 1
    ends = scores[-count:] + [np.polyval(curve, n**-0.5) for curve in _SHAPIRO_ENDS[-count:]]
    inner = scores[count:-count]
    inner = inner * math.sqrt((1 - 2 * ends @ ends) / (inner @ inner))
    return np.concatenate([-ends[::-1], inner, ends])


@lru_cache(maxsize=16)
def _shapiro_moments(n: int) -> tuple[float, float]:
    """The mean and standard deviation of the transform that makes W normal."""
    if n <= _SHAPIRO_SMALL:
        mean = np.polyval([-0.0006714, 0.025054, -0.39978, 0.544], n)
        return float(mean), math.exp(np.polyval([-0.0020322, 0.062767, -0.77857, 1.3822], n))
    mean = np.polyval([0.0038915, -0.083751, -0.31082, -1.5861], math.log(n))
    return float(mean), math.exp(np.polyval([0.0030302, -0.082676, -0.4803], math.log(n)))


def _shapiro_bound(n: int) -> float:
    return 0.459 * n - 2.273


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
