"""The exact distributions of Wilcoxon's statistics, and the estimates that go with them."""

from functools import lru_cache, partial
from typing import Literal

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.references import Exact
from leanfit.numerics.threads import in_parallel

_THREADED = 20_000  # values
_LISTED = 50_000
_SAMPLED = 20_000


@lru_cache(maxsize=64)
def signed_rank_distribution(n: int) -> Exact:
    """Each of the ranks 1 to n counts with a chance of one half."""
    chances = np.zeros(n * (n + 1) // 2 + 1)
    chances[0] = 0.5**n
    for rank in range(1, n + 1):
        chances[rank:] += chances[:-rank].copy()
    return Exact(np.arange(len(chances), dtype=float), chances)


@lru_cache(maxsize=64)
def rank_sum_distribution(m: int, n: int) -> Exact:
    """The coefficients of the Gaussian binomial, in whole numbers so that no digit is lost."""
    ways = np.zeros(m * n + 1, dtype=object)
    ways[0] = 1
    for k in range(1, min(m, n) + 1):
        step = max(m, n) + k
        ways[step:] -= ways[:-step].copy()
        for start in range(k):
            ways[start::k] = ways[start::k].cumsum()
    return Exact(np.arange(len(ways), dtype=float), (ways / ways.sum()).astype(float))


def ordered_sums(a: Floats, b: Floats | None, places: list[int]) -> list[float]:
    """Among all the sums a[i] + b[j] in ascending order, those at some places, counted from 0.

    Without `b`, the sums are those of a[i] and a[j] for i <= j. Both arrays must be sorted.
    """
    first = np.arange(len(a)) if b is None else np.zeros(len(a), dtype=np.intp)
    b = a if b is None else b
    if len(a) * len(b) <= _LISTED:
        sums = np.sort((a[:, None] + b)[np.arange(len(b)) >= first[:, None]])
        return [float(sums[place]) for place in places]
    wanted, select = sorted(set(places)), partial(_select, a, b, first)
    values = in_parallel(select, wanted) if len(a) > _THREADED else map(select, wanted)
    found = dict(zip(wanted, values, strict=True))
    return [found[place] for place in places]


def _select(a: Floats, b: Floats, first: Ints, place: int) -> float:
    """Floyd and Rivest's selection: a sample of the sums brackets the one that is wanted.

    Row i's candidates are b[left[i]:right[i]], and no more than a few for each row are listed.
    """
    left, right, random = first, np.full(len(a), len(b)), np.random.default_rng(0)
    fuzz = 4 * np.finfo(float).eps * (np.abs(a[[0, -1]]).max() + np.abs(b[[0, -1]]).max())

    def bound(value: float, side: Literal["left", "right"]) -> Ints:
        keys = value - a[::-1] + (fuzz if side == "right" else -fuzz)
        return np.asarray(b.searchsorted(keys, side)[::-1].clip(left, right))

    while True:
        ends = (right - left).cumsum()
        count, wanted = int(ends[-1]), place - int((left - first).sum())
        is_few = count <= max(_LISTED, len(a))
        picks = np.arange(count) if is_few else np.sort(random.integers(count, size=_SAMPLED))
        rows = ends.searchsorted(picks, "right")
        sums = np.sort(a[rows] + b[right[rows] - (ends[rows] - picks)])
        if is_few:
            return float(sums[wanted])
        centre, reach = wanted / count * _SAMPLED, 1.5 * _SAMPLED**0.5
        low, high = sums[np.clip([int(centre - reach), int(centre + reach)], 0, _SAMPLED - 1)]
        if ((past_low := bound(low, "right")) - first).sum() > place:
            right = bound(low, "left")
            if (right - first).sum() <= place:
                return float(low)
            continue
        left = past_low
        if ((before_high := bound(high, "left")) - first).sum() > place:
            right = before_high
        elif ((left := bound(high, "right")) - first).sum() > place:
            return float(high)
