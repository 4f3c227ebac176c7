"""The algebra at one node of the subset tree, compiled by Numba.

A node holds β and the inverse cross-product A of the columns that may still leave. Dropping a set D
of them adds β'(A_DD)⁻¹β to the RSS. If a diagonal matrix of `ceilings` is at least A, that is at
least the sum over D of β²/ceiling: a bound on dropping many terms at once. A only shrinks as terms
go, so a node's ceilings serve all the nodes below it.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

from leanfit.numerics.arrays import Floats, Ints

# Workspaces come from the caller, so the compiled code neither allocates nor counts references.
OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "reassoc"},
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
helper = njit(no_cpython_wrapper=True, forceinline=True, **OPTIONS)
# Numba tests every signed index for a negative value, which stops loops from vectorising.
index = np.uint64


class Level(NamedTuple):
    """A node's columns. In a stack of levels, each array has a first axis for the level."""

    matrix: Floats  # A, of which only the upper triangle is kept
    beta: Floats
    precision: Floats  # 1 / ceiling


@helper
def fit_columns(
    products: Floats, columns: Ints, n_fixed: int, count: int, out: Level, swept: Floats
) -> float:
    """Fit `count` columns, of which the first are fixed, to the one after. Returns the RSS."""
    for i in range(count + 1):
        for j in range(count + 1):
            swept[i, j] = products[columns[i], columns[j]]
    row = swept[len(swept) - 1]
    for k in range(count):
        pivot, low = swept[k, k], min(k, n_fixed)
        for j in range(count + 1):
            row[j] = swept[k, j]
        for i in range(low, count + 1):
            _subtract(swept[i], row[i] / pivot, row, low, count + 1)
        for j in range(low, count + 1):
            swept[k, j] = swept[j, k] = row[j] / pivot
        swept[k, k] = -1 / pivot
    for i in range(count - n_fixed):
        out.beta[i] = swept[n_fixed + i, count]
        for j in range(count - n_fixed):
            out.matrix[i, j] = -swept[n_fixed + i, n_fixed + j]
    return float(swept[count, count])


@helper
def set_ceilings(node: Level, low: int, high: int, work: Floats) -> None:
    """Take A's diagonal, times a bound on the top eigenvalue of A as a correlation matrix C.

    That eigenvalue is at most 1 + the 8th root of the sum of squares of (C - I)⁴.
    """
    size, scale = high - low, node.precision[low:]
    for i in range(size):
        scale[i] = 1 / np.sqrt(node.matrix[low + i, low + i])
    for i in range(size):
        work[0, i, i] = 0.0
        for j in range(i + 1, size):
            work[0, i, j] = work[0, j, i] = node.matrix[low + i, low + j] * scale[i] * scale[j]
    total = 0.0
    for source in range(2):
        total = 0.0
        for i in range(size):
            for j in range(i, size):
                entry = _dot(work[source, i], work[source, j], size)
                work[1 - source, i, j] = work[1 - source, j, i] = entry
                total += entry * entry * (1 if i == j else 2)
    for i in range(size):
        scale[i] *= scale[i] / (1 + total**0.125)


@helper
def drop_columns(
    node: Level, low: int, width: int, high: int, beta: Floats, removed: Floats
) -> None:
    """The later columns' β once `width` columns go, and rows U such that their A is less U'U."""
    for j in range(index(low), index(high)):
        beta[j] = node.beta[j]
    for k in range(width):
        pivot, row = low + k, removed[k]
        for j in range(index(pivot), index(high)):
            row[j] = node.matrix[pivot, j]
        for earlier in range(k):
            _subtract(row, removed[earlier, pivot], removed[earlier], pivot, high)
        scale = 1 / np.sqrt(row[pivot])
        step = beta[pivot] * scale
        for j in range(index(pivot), index(high)):
            row[j] *= scale
            beta[j] -= step * row[j]


@helper
def exact_cost(
    node: Level, removed: Floats, n_removed: int, beta: Floats, low: int, width: int, work: Floats
) -> float:
    """What dropping one more term would add to the RSS, without building the new A."""
    if width == 1 and n_removed == 1:
        at = index(low)
        return float(beta[at] ** 2 / (node.matrix[at, at] - removed[0, at] ** 2))
    for i in range(width):
        work[i, width] = beta[low + i]
        for j in range(i, width):
            work[i, j] = node.matrix[low + i, low + j]
            for k in range(n_removed):
                work[i, j] -= removed[k, low + i] * removed[k, low + j]
    cost = 0.0
    for k in range(width):
        cost += work[k, width] ** 2 / work[k, k]
        for i in range(k + 1, width):
            _subtract(work[i], work[k, i] / work[k, k], work[k], i, width + 1)
    return cost


@helper
def build(
    node: Level,
    removed: Floats,
    n_removed: int,
    beta: Floats,
    sources: Ints,
    low: int,
    high: int,
    out: Level,
) -> None:
    """A child's columns from `low` on, in their new order."""
    for i in range(index(low), index(high)):
        row = index(sources[i])
        out.beta[i], out.precision[i] = beta[row], node.precision[row]
        share = removed[0, row] if n_removed else 0.0
        for j in range(i, index(high)):
            column = index(sources[j])
            entry = node.matrix[min(row, column), max(row, column)]
            out.matrix[i, j] = entry - share * removed[0, column]
        for k in range(1, n_removed):
            for j in range(i, index(high)):
                out.matrix[i, j] -= removed[k, row] * removed[k, sources[j]]


@helper
def _subtract(target: Floats, share: float, source: Floats, low: int, high: int) -> None:
    for j in range(index(low), index(high)):
        target[j] -= share * source[j]


@helper
def _dot(one: Floats, other: Floats, size: int) -> float:
    total = 0.0
    for j in range(index(size)):
        total += one[j] * other[j]
    return total
