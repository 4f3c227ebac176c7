"""The studentized range, by two trapezoid rules, for many values at once.

Both integrands are smooth and fade fast, and on those the trapezoid rule converges geometrically.
"""

from functools import lru_cache

import numpy as np
from numpy.polynomial import Chebyshev
from scipy import special

from leanfit.numerics.arrays import Floats, Numbers, quiet

# Past this range, two pairs are never both so far apart, and Bonferroni's bound is exact.
_WIDEST, _STEP = 18.0, 0.02
_FADED = 22.0  # how far the log of an integrand falls before the rest is left out
_CHUNK = 2_048
_QUANTILE_DEGREE = 24


@quiet
def range_upper(q: Numbers, k: int, df: Numbers) -> Floats:
    """The chance that the range of `k` means passes `q` standard errors estimated on `df`."""
    q, df = np.broadcast_arrays(np.asarray(q, dtype=float), np.asarray(df, dtype=float))
    if k == 2:
        return np.asarray(2 * special.stdtr(df, -q / 2**0.5))
    p = np.where(np.isinf(q) & (df > 0), 0.0, np.nan).ravel()
    known = np.flatnonzero(np.isfinite(q) & (df > 0))
    for start in range(0, len(known), _CHUNK):
        at = known[start : start + _CHUNK]
        p[at] = _mixed(q.flat[at][:, None], k, np.minimum(df.flat[at], 1e12)[:, None])
    return np.minimum(p, 1.0).reshape(q.shape)


def range_critical(alpha: float, k: int, df: Numbers) -> Floats:
    """The q that leaves `alpha` above it, for each `df`."""
    df = np.asarray(df, dtype=float)
    distinct, places = np.unique(df[df > 0], return_inverse=True)
    critical = np.full(df.shape, np.nan)
    if len(distinct) == 1:
        critical[df > 0] = _one_quantile(alpha, k, float(distinct[0]))
    elif len(distinct) > 2 * _QUANTILE_DEGREE:
        # The log of the quantile is all but straight in 1 / df.
        ends = (1 / distinct[-1], 1 / distinct[0])
        curve = Chebyshev.interpolate(
            lambda x: np.log(_quantiles(alpha, k, 1 / x)), _QUANTILE_DEGREE, ends
        )
        critical[df > 0] = np.exp(curve(1 / distinct))[places]
    elif len(distinct):
        critical[df > 0] = _quantiles(alpha, k, distinct)[places]
    return critical


@lru_cache(maxsize=256)
def _one_quantile(alpha: float, k: int, df: float) -> float:
    return float(_quantiles(alpha, k, np.array([df]))[0])


@quiet
def _quantiles(alpha: float, k: int, df: Floats) -> Floats:
    """Secants from Bonferroni's bound. Log p is concave in log q, so they never overshoot."""
    bound = -(2**0.5) * special.stdtrit(df, alpha / (k * (k - 1)))
    if k == 2:
        return np.asarray(bound)
    x, step = np.log(bound), np.full(len(df), -0.01)
    before, miss = np.log(range_upper(np.exp([x - step, x]), k, df) / alpha)
    for _ in range(60):
        step = np.where(np.abs(miss) > 1e-11, step * miss / (before - miss), 0.0)
        x = x + np.nan_to_num(step, posinf=0, neginf=0)
        if not (np.abs(step) > 1e-7).any():
            break
        before, miss = miss, np.log(range_upper(np.exp(x), k, df) / alpha)
    return np.asarray(np.exp(x))


def _mixed(q: Floats, k: int, df: Floats) -> Floats:
    """Average the known-variance tail over u, the log of the estimated SD over the true one.

    The nodes follow the integrand's peak, so a tiny p-value keeps its digits.
    """
    reach = np.sqrt(_FADED / df)
    low = -0.5 * np.log1p(q * q / (2 * df)) - reach - _FADED / df
    high = np.minimum(0.5 * np.log((df + 4 * np.log(k)) / (df + q * q / 2)), 0) + np.log1p(reach)
    high += 0.15 * np.log1p(reach)
    spacing = 0.6 / np.sqrt(2 * df + 8 * np.log(k) ** 2 + 4)
    count = int(((high - low) / spacing).max()) + 2
    u = low + (high - low) * np.linspace(0, 1, count)
    log_density = _log_constant(df / 2) + df * (u - np.expm1(2 * u) / 2)
    heights = np.exp(log_density) * _normal_range_upper(q * np.exp(u), k)
    return np.asarray(heights.sum(axis=1) * (high - low)[:, 0] / (count - 1))


def _log_constant(half: Floats) -> Floats:
    """Of the density of u. Stirling's series avoids the cancellation at large df."""
    series = 0.5 * np.log(half / (2 * np.pi)) - 1 / (12 * half)
    exact = half * (np.log(half) - 1) - special.gammaln(half)
    return np.asarray(np.log(2) + np.where(half > 1e3, series, exact))


def _normal_range_upper(w: Floats, k: int) -> Floats:
    """The tail for one pair, times a smooth multiple that is read from cubic pieces."""
    place = np.minimum(w, _WIDEST) / _STEP
    piece = place.astype(np.intp)
    a, b, c, d = (row.take(piece) for row in _log_multiples(k))
    place -= piece
    return np.asarray(special.erfc(w / 2) * np.exp(a + place * (b + place * (c + place * d))))


@lru_cache(maxsize=32)
def _log_multiples(k: int) -> Floats:
    """Given the largest value z, the range passes w unless all the others lie within w of it."""
    w = np.arange(round(_WIDEST / _STEP) + 4) * _STEP
    z, spacing = np.linspace(-6.5, 14.5, 211, retstep=True)
    below = special.ndtr(z)
    largest = k * below ** (k - 1) * np.exp(-z * z / 2) / np.sqrt(2 * np.pi)
    with np.errstate(divide="ignore"):
        strays = -np.expm1((k - 1) * np.log1p(-special.ndtr(z - w[:, None]) / below))
    logs = np.log(strays @ largest * spacing / special.erfc(w / 2))
    # The first piece has no node before it, so extend the cubic through its neighbours.
    logs = np.append(logs[:5] @ [5, -10, 10, -5, 1], logs)
    windows = np.lib.stride_tricks.sliding_window_view(logs, 4)
    return np.ascontiguousarray(np.linalg.solve(np.vander([-1, 0, 1, 2], 4, True), windows.T))
