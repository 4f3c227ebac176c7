"""A lower bound on the cost of dropping many terms at once.

Take a diagonal matrix Δ of ceilings, such that P = Δ - A has no negative eigenvalue. For any
vector w, and v = β + Pw, dropping the columns D adds to the RSS at least

    the sum over D of v²/Δ, less w'Pw.

Each term now has a price of its own, so the cheapest set of any size is plain to see. The bound
is concave in w, and a few steps uphill bring it near the true cost. It is the dual of what the
literature on sparse regression calls the perspective relaxation.
"""

from typing import NamedTuple

import numpy as np

from leanfit.kernels.subset_compiler import helper, index
from leanfit.numerics.arrays import Bools, Floats, Ints

# `_multiply` takes four rows at a time, so its matrices and results need this many to spare.
SPARE_ROWS = 3
# These three were tuned for speed. The bound holds whatever they are.
_SHIFT, _STEPS, _OVERSHOOT = 0.8, 5, 1.5
# The share of w'Δw that is given up to round-off.
_SAFETY = 1e-12


class Loose(NamedTuple):
    """A node, and the run of its terms from which some are to go."""

    node: Floats
    ceilings: Floats
    starts: Ints
    units: Floats  # what each term adds to a model's size
    first: int
    stop: int


@helper
def set_ceilings(node: Floats, size: int, ceilings: Floats, work: Floats) -> None:
    """Bound A through its correlation matrix C, and E = C - sI.

    E⁴ is at most the diagonal matrix of its absolute row sums, and roots of matrices keep order.
    """
    count = index(size)
    for i in range(count):
        ceilings[i] = 1 / np.sqrt(node[i, i])
    for i in range(count):
        for j in range(count):
            work[0, i, j] = node[i, j] * ceilings[i] * ceilings[j]
        work[0, i, i] = 1 - _SHIFT
    for turn in range(2):
        source, square = work[turn], work[1 - turn]
        for i in range(count):
            _multiply(source, source[i], i, index(0), count, square[i])
            for j in range(i):
                square[i, j] = square[j, i]
    for i in range(count):
        total = 0.0
        for j in range(count):
            total += abs(work[0, i, j])
        ceilings[i] = node[i, i] * (_SHIFT + np.sqrt(np.sqrt(total)))


@helper
def rule_out(
    loose: Loose, shed: int, slack: float, w: Floats, is_open: Bools, work: Floats
) -> None:
    """Close the children below which shedding so many units must cost more than `slack`.

    `w` is a first guess, and is left at the best one.
    """
    node, ceilings, starts, units, first, stop = loose
    v, direction, change, excess, rates = work[0], work[1], work[2], work[3], work[4]
    low, end = index(starts[first]), index(starts[stop])
    _multiply(node, w, low, low, end, change)
    for j in range(low, end):
        v[j] = node[j, end] + ceilings[j] * w[j] - change[j]
    for steps_left in range(_STEPS, -1, -1):
        bound = 0.0
        for j in range(low, end):
            bound -= w[j] * (v[j] - node[j, end] + _SAFETY * ceilings[j] * w[j])
            change[j] = v[j] * v[j] / ceilings[j]
        rate, price = _price(change, starts, units, first, stop, shed, excess, rates)
        room = slack - bound - price
        if not (_close_children(excess, first, stop, room, is_open) and steps_left):
            return
        for i in range(index(first), index(stop)):
            for j in range(index(starts[i]), index(starts[i + index(1)])):
                direction[j] = (rates[i] <= rate) * v[j] / ceilings[j] - w[j]
        _multiply(node, direction, low, low, end, change)
        slope = 0.0
        for j in range(low, end):
            change[j] = ceilings[j] * direction[j] - change[j]
            slope += 2 * direction[j] * change[j]
        if not slope > 0:
            return
        length = min(_OVERSHOOT * room / slope, 1.0)  # Polyak's step, aimed past the slack
        for j in range(low, end):
            w[j] += length * direction[j]
            v[j] += length * change[j]


@helper
def _price(
    by_column: Floats,
    starts: Ints,
    units: Floats,
    first: int,
    stop: int,
    shed: int,
    excess: Floats,
    rates: Floats,
) -> tuple[float, float]:
    """The price of the last unit and of them all, when the cheapest are shed first.

    Also sets each term's price per unit, and how far its price is above that of the last units.
    """
    for i in range(index(first), index(stop)):
        price = 0.0
        for j in range(index(starts[i]), index(starts[i + index(1)])):
            price += by_column[j]
        excess[i], rates[i] = price, price / max(units[i], 1.0)
    rate = 0.0
    for i in range(index(first), index(stop)):
        cheaper = 0.0  # Counting has no branches to mispredict, and so beats sorting.
        for j in range(index(first), index(stop)):
            cheaper += units[j] * (rates[j] < rates[i])
        rate = max(rate, rates[i] * (cheaper < shed))
    total = rate * shed
    for i in range(index(first), index(stop)):
        excess[i] -= rate * units[i]
        total += min(excess[i], 0.0)
    return rate, total


@helper
def _close_children(excess: Floats, first: int, stop: int, room: float, is_open: Bools) -> bool:
    """A child pays for dropping a dear term and for fixing cheap ones. Says if any stays open."""
    is_any = False
    for i in range(index(first), index(stop)):
        is_open[i] &= not max(excess[i], 0.0) > room
        is_any |= is_open[i]
        room += min(excess[i], 0.0)
    return is_any


@helper
def _multiply(matrix: Floats, x: Floats, top: int, low: int, end: int, out: Floats) -> None:
    """Rows from `top` and columns from `low`, times x. Four sums at once keep a core busy."""
    for i in range(top, end, index(4)):
        j, k, m = i + index(1), i + index(2), i + index(3)
        a = b = c = d = 0.0
        for column in range(low, end):
            a += matrix[i, column] * x[column]
            b += matrix[j, column] * x[column]
            c += matrix[k, column] * x[column]
            d += matrix[m, column] * x[column]
        out[i], out[j], out[k], out[m] = a, b, c, d
