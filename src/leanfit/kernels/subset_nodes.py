"""The algebra at one node of the subset tree.

A node holds the inverse cross-product A of its loose columns, and their coefficients β in the
column after. Dropping a set D of them adds β'(A_DD)⁻¹β to the RSS.
"""

from leanfit.kernels.subset_compiler import helper, index
from leanfit.numerics.arrays import Floats, Ints


@helper
def gather(source: Floats, picks: Ints, count: int, out: Floats) -> None:
    """Copy `count` rows and columns, from the upper triangle of one matrix to all of another."""
    for i in range(index(count)):
        row = index(picks[i])
        for j in range(i, index(count)):
            column = index(picks[j])
            out[i, j] = out[j, i] = source[min(row, column), max(row, column)]


@helper
def invert(matrix: Floats, n_fixed: int, count: int) -> float:
    """Sweep the cross-products of `count` columns and the response into a node. Returns the RSS.

    The first `n_fixed` rows and columns are left meaningless.
    """
    for k in range(count):
        pivot, low = matrix[k, k], min(k, n_fixed)
        for i in range(low, count + 1):
            if i != k:
                share = matrix[i, k] / pivot
                for j in range(index(low), index(count + 1)):
                    matrix[i, j] -= share * matrix[k, j]
                matrix[i, k] = -share
        for j in range(index(low), index(count + 1)):
            matrix[k, j] /= pivot
        matrix[k, k] = 1 / pivot
    return float(matrix[count, count])


@helper
def drop(node: Floats, low: int, high: int, end: int, out: Floats) -> None:
    """The upper triangle of the columns from `high` to `end`, once those from `low` have gone."""
    pivot = index(low)
    scale = 1 / node[pivot, pivot] if high > low else 0.0
    for i in range(pivot, index(end)):
        share = node[pivot, i] * scale
        for j in range(i, index(end + 1)):
            out[i, j] = node[i, j] - share * node[pivot, j]
    for k in range(index(low + 1), index(high)):
        for i in range(k + index(1), index(end)):
            share = out[k, i] / out[k, k]
            for j in range(i, index(end + 1)):
                out[i, j] -= share * out[k, j]


@helper
def cost_of_dropping(node: Floats, low: int, high: int, end: int, work: Floats) -> float:
    """What dropping the columns from `low` to `high` adds to the RSS. β is in column `end`."""
    if high == low + 1:
        return float(node[low, end] ** 2 / node[low, low])
    cost = 0.0
    for i in range(index(low), index(high)):
        beta = node[i, index(end)]
        for j in range(i, index(high)):
            work[i, j] = node[i, j]
        for k in range(index(low), i):
            share = work[k, i] / work[k, k]
            beta -= share * work[k, index(end)]
            for j in range(i, index(high)):
                work[i, j] -= share * work[k, j]
        work[i, index(end)] = beta
        cost += beta * beta / work[i, i]
    return cost
