"""Confidence limits for standardised effect sizes, most from the noncentral t and F."""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats

# Past these, the exact search is slow or fails, and the normal approximation is close.
_MOST_T, _MOST_DF, _MOST_NONCENTRALITY = 30, 1e5, 3_000


def d_limits(d: float, n: float, df: float, tail: float) -> tuple[float, float]:
    """Limits for Cohen's d, each leaving out `tail`. For two groups, `n` is n₁n₂ / (n₁ + n₂)."""
    t = d * n**0.5
    if abs(t) > _MOST_T or df > _MOST_DF:
        low, high = _root_limits(abs(t), df, tail)
    else:
        low, high = (
            _polished(
                special.nctdtrinc(df, p, abs(t)), p, lambda nc: special.nctdtr(df, nc, abs(t))
            )
            for p in (1 - tail, tail)
        )
    return (low / n**0.5, high / n**0.5) if d >= 0 else (-high / n**0.5, -low / n**0.5)


def share_limits(share: float, df: float, df_residual: float, tail: float) -> tuple[float, float]:
    """Limits for eta² or partial eta² (Smithson 2001). The upper one is never below the share."""
    if not (0 <= share < 1 and df > 0 and df_residual > 0):
        return math.nan, math.nan
    total = share / (1 - share) * df_residual
    if total > _MOST_NONCENTRALITY:
        roots = _root_limits(max(total - df + 1, 0) ** 0.5, df_residual, tail)
        ends = [max(root, 0) ** 2 for root in roots]
    else:
        f, df_error = total / df, min(df_residual, _MOST_DF)
        central = special.fdtr(df, df_error, f)
        ends = [
            _polished(
                special.ncfdtrinc(df, df_error, p, f),
                p,
                lambda nc: special.ncfdtr(df, df_error, nc, f),
            )
            if central > p
            else 0.0
            for p in (1 - tail, tail)
        ]
    low, high = (max(end, 0) / (end + df + df_residual + 1) for end in ends)
    return min(low, share), max(high, share)


def dominance(values: Floats, others: Floats) -> Floats:
    """For each value, the share of the others below it less the share above it."""
    others = np.sort(others)
    below = others.searchsorted(values) + others.searchsorted(values, "right")
    return np.asarray(below / len(others) - 1)


def dominance_limits(r: float, variance: float, tail: float) -> tuple[float, float]:
    """Limits for a rank-biserial correlation of known variance, by way of Fisher's z."""
    if abs(r) >= 1 or not variance > 0:
        return math.nan, math.nan
    margin = -float(special.ndtri(tail)) * variance**0.5 / (1 - r * r)
    return math.tanh(math.atanh(r) - margin), math.tanh(math.atanh(r) + margin)


def _polished(root: float, chance: float, cumulative: Callable[[float], float]) -> float:
    """Two Newton steps, as SciPy's inverses of the noncentral distributions have few digits."""
    for _ in range(2):
        step, here = 1e-4 * (1 + abs(root) ** 0.5), float(cumulative(root))
        slope = (float(cumulative(root + step)) - here) / step
        root -= (here - chance) / slope if slope < 0 else 0
    return float(root)


def _root_limits(t: float, df: float, tail: float) -> tuple[float, float]:
    """Each end joins the error of the mean to that of the spread, which may be far from normal."""
    z = -float(special.ndtri(tail))
    least, most = (math.sqrt(special.chdtri(df, above) / df) for above in (1 - tail, tail))
    return t - math.hypot(z, t * (1 - least)), t + math.hypot(z, t * (most - 1))
