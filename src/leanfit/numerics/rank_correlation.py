"""Spearman's rho and Kendall's tau, and their distributions when nothing is related."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.numerics.ranks import starts_of_runs
from leanfit.numerics.references import Exact, Reference

SPEARMAN_LISTED, SPEARMAN_SERIES, KENDALL_LISTED = 9, 1290, 49  # the most pairs for each
_PACKED_ROWS = 20_000
_LISTED_ROWS = 100  # Up to here, comparing every pair beats sorting.


class Coded(NamedTuple):
    """Each value's place among the distinct values, and how many share each place."""

    codes: Ints
    sizes: Ints

    @property
    def is_untied(self) -> bool:
        return len(self.sizes) == len(self.codes) and bool(self.sizes.all())

    @property
    def ranks(self) -> Floats:
        if self.is_untied:
            return np.asarray(self.codes + 1.0)
        return np.asarray((self.sizes.cumsum() - (self.sizes - 1) / 2)[self.codes])

    @property
    def ties(self) -> tuple[float, float]:
        """The ordered pairs, and the ordered triples, of equal values."""
        if self.is_untied:
            return 0.0, 0.0
        t = self.sizes[self.sizes > 1].astype(float)
        pairs = t * (t - 1)
        return float(pairs.sum()), float(pairs @ (t - 2))

    def among(self, rows: Bools) -> "Coded":
        codes = self.codes[rows]
        return Coded(codes, np.bincount(codes))


def coded(values: Floats) -> Coded:
    """Round-off breaks no tie."""
    order, ordered = _sorted(values)
    is_start, codes = starts_of_runs(ordered), np.empty(len(values), dtype=np.intp)
    if is_start.all():
        codes[order] = np.arange(len(values))
        return Coded(codes, np.ones(len(values), dtype=np.intp))
    codes[order] = places = is_start.cumsum() - 1
    return Coded(codes, np.bincount(places))


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order and the sorted values. NumPy sorts whole numbers much sooner than it orders."""
    if len(values) < _PACKED_ROWS:
        order = values.argsort()
        return order, values[order]
    # Each row's number takes the place of its value's last bits, and a second sort mends that.
    raw, mask = values.view(np.int64), (1 << len(values).bit_length()) - 1
    keys = raw >> 63 & np.iinfo(np.int64).max
    keys ^= raw
    keys &= ~mask
    keys |= np.arange(len(values))
    keys.sort()
    keys &= mask
    ordered = values.take(keys)
    if (ordered[1:] >= ordered[:-1]).all():
        return keys, ordered
    mended = ordered.argsort(kind="stable")
    return keys.take(mended), ordered.take(mended)


def kendall_score(x: Coded, y: Coded) -> float:
    """Concordant pairs less discordant ones, in O(n log n) by Knight's method."""
    if len(x.codes) <= _LISTED_ROWS:
        return float(np.sign((x.codes[:, None] - x.codes) * (y.codes[:, None] - y.codes)).sum() / 2)
    if len(x.sizes) < len(y.sizes):
        x, y = y, x
    n, bits = len(x.codes), (len(y.sizes) - 1).bit_length()
    keys = np.sort(x.codes << bits | y.codes)
    edges = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1], [True]]))
    joint = edges[1:] - edges[:-1]
    untied = n * n + int(joint @ joint) - int(x.sizes @ x.sizes) - int(y.sizes @ y.sizes)
    return untied / 2 - 2 * _inversions((keys & (1 << bits) - 1).astype(np.int32), y.sizes, bits)


def _inversions(codes: Numbers, sizes: Ints, bits: int) -> int:
    """Count the pairs that are out of order, at the highest bit in which each pair differs.

    Moving the zeros of each bit to the front keeps together the codes that agree so far. A one
    before a zero is then an inversion, unless they are in different runs, which `sizes` can tell.
    """
    before = np.full((1 << bits) + 1, len(codes))
    before[: len(sizes)] = sizes.cumsum() - sizes
    total, runs = 0, np.zeros(1, dtype=np.intp)
    for bit in reversed(range(bits)):
        if bit in (7, 15):  # The higher bits are done with, and narrow numbers move sooner.
            codes = codes.astype(f"uint{bit + 1}")
        is_one = (codes & 1 << bit) != 0
        zeros = (~is_one).nonzero()[0]
        edges = before[:: 1 << bit]
        halves = edges[1:] - edges[:-1]
        n_zeros, n_ones = halves[::2][runs], halves[1::2][runs]
        total += int(zeros.sum()) - len(zeros) * (len(zeros) - 1) // 2
        total -= int(n_zeros @ (n_ones.cumsum() - n_ones))
        codes = np.concatenate([codes.take(zeros), codes.compress(is_one)])
        runs = np.concatenate([2 * runs, 2 * runs + 1])
    return total


@quiet
def kendall_tau(score: Numbers, n: Numbers, x: Numbers, y: Numbers) -> tuple[Numbers, Numbers]:
    """Tau-b and its z score. `x` and `y` are each sample's `Coded.ties`."""
    pairs = n * (n - 1.0)
    triples = pairs * (n - 2)
    untied = (pairs - x[0]) * (pairs - y[0])
    variance = untied / (2 * pairs) + (triples - x[1]) * (triples - y[1]) / (9 * triples)
    return 2 * score / np.sqrt(untied), score / np.sqrt(variance)


@lru_cache(maxsize=KENDALL_LISTED)
def concordance_distribution(n: int) -> Exact:
    """Concordant pairs. The kth value makes from 0 to k - 1 of them, each as likely."""
    chances = np.ones(1)
    for k in range(2, n + 1):
        chances = np.convolve(chances, np.full(k, 1 / k))
    return Exact(np.arange(len(chances), dtype=float), chances)


@lru_cache(maxsize=SPEARMAN_LISTED)
def _listed_spearman(n: int) -> Exact:
    """Count every order, by the set of ranks that the first few places have used."""
    ways = np.zeros((1 << n, (n**3 - n) // 3 + 1))
    ways[0, 0] = 1
    for used in range(1 << n):
        for rank in (rank for rank in range(n) if not used >> rank & 1):
            step = (rank - used.bit_count()) ** 2
            ways[used | 1 << rank, step:] += ways[used, : ways.shape[1] - step]
    return Exact(np.arange(0.0, ways.shape[1], 2), ways[-1, ::2] / math.factorial(n))


@dataclass(frozen=True)
class SpearmanS(Reference):
    """The sum of squared differences of ranks, which is small when rho is large."""

    n: int
    is_tied: bool

    @property
    def most(self) -> float:
        return (self.n**3 - self.n) / 3

    @property
    def is_by_t(self) -> bool:
        return self.is_tied or self.n > SPEARMAN_SERIES

    @quiet
    def below(self, x: Numbers) -> Numbers:
        if self.is_by_t:
            share = np.clip(x / self.most, 0, 1)
            return special.stdtr(
                self.n - 2, (share - 0.5) * np.sqrt((self.n - 2) / (share * (1 - share)))
            )
        if self.n <= SPEARMAN_LISTED:
            return _listed_spearman(self.n).chances.cumsum()[np.rint(x / 2).astype(np.intp)]
        # Even a perfect order has a chance, which the series misses.
        return np.minimum(np.maximum(self._series(x), math.exp(-math.lgamma(self.n + 1))), 1.0)

    def _series(self, x: Numbers) -> Numbers:
        """The Edgeworth series of Best and Roberts (1975)."""
        b, z = 1 / self.n, (1 - 2 * (x + 1) / self.most) * math.sqrt(self.n - 1)
        y = z * z
        inner = 0.0879 + 0.0151 * b - y * (0.0072 - 0.0831 * b + y * b * (0.0131 - 0.00046 * y))
        outer = -0.0758 + b * (0.1033 + 0.3932 * b) - y * b * inner
        correction = z * b * (0.2274 + b * (0.2531 + 0.1745 * b) + y * outer)
        return special.ndtr(-z) + correction * np.exp(-y / 2)

    def above(self, x: Numbers) -> Numbers:
        return self.below(self.most - x)

    def low(self, tail: float) -> float:
        if self.is_by_t:
            t = special.stdtrit(self.n - 2, tail)
            return float(self.most / 2 * (1 + t / math.sqrt(self.n - 2 + t * t)))
        return _spearman_low(self, tail)

    def high(self, tail: float) -> float:
        return self.most - self.low(tail)

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        if self.is_by_t or self.n > SPEARMAN_LISTED:
            return super().curve(max(low, 0), min(high, self.most))
        return _listed_spearman(self.n).curve(low, high)


@lru_cache(maxsize=256)
def _spearman_low(reference: SpearmanS, tail: float) -> float:
    count = bisect_right(range(0, int(reference.most), 2), tail * (1 + 1e-12), key=reference.below)
    return 2.0 * (count - 1) if count else np.nan


def spearman_p(rho: Floats, n: Ints, is_tied: Bools) -> Floats:
    """Two-sided p-values for many coefficients."""
    p_values, kinds = np.full(len(rho), np.nan), np.where(np.isnan(rho), 0, 2 * n + is_tied)
    for kind in np.unique(kinds[kinds > 0]).tolist():
        reference, which = SpearmanS(kind // 2, bool(kind % 2)), kinds == kind
        p_values[which] = 2 * reference.below(reference.most * (1 - np.abs(rho[which])) / 2)
    return np.asarray(np.minimum(p_values, 1))


def kendall_p(tau: Floats, z: Floats, n: Ints, is_tied: Bools) -> Floats:
    """Two-sided p-values for many coefficients."""
    p_values = 2 * special.ndtr(-np.abs(z))
    is_listed = (n <= KENDALL_LISTED) & ~is_tied & ~np.isnan(tau)
    for size in np.unique(n[is_listed]).tolist():
        which = is_listed & (n == size)
        fewer = np.rint(size * (size - 1) * (1 - np.abs(tau[which])) / 4).astype(np.intp)
        p_values[which] = 2 * concordance_distribution(size).chances.cumsum()[fewer]
    return np.asarray(np.where(np.isnan(tau), np.nan, np.minimum(p_values, 1)))
