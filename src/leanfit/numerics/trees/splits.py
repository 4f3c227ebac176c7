"""The best split of one node.

Gini's index is the sum of squares of the classes' indicators, so one criterion serves both kinds of
tree. With the node's mean taken out, a split gains |L|² (1/l + 1/r), where L sums the rows that go
left, and l and r are the weights of the two sides.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.threads import in_parallel

MOST_EXHAUSTED = 12  # levels in a node, up to which every division among 3 or more classes is tried
_TIED = 1 - 1e-10  # round-off must not choose between equal splits: the first wins
_THREADED_ROWS = 8_000


class Split(NamedTuple):
    variable: int
    gain: float
    cut: float = np.nan  # a number below this goes left
    sides: Ints | None = None  # for each level, -1 for left, 1 for right, and 0 if it is absent


@dataclass(frozen=True, eq=False)
class Predictors:
    columns: list[NDArray[Any]]  # numbers, or the codes of levels
    n_levels: list[int]  # 0 for numbers

    @cached_property
    def numeric(self) -> list[int]:
        return [n for n, size in enumerate(self.n_levels) if not size]

    @cached_property
    def factors(self) -> list[int]:
        return [n for n, size in enumerate(self.n_levels) if size]

    @cached_property
    def values(self) -> Floats:
        return np.array([self.columns[n] for n in self.numeric]).reshape(-1, len(self.columns[0]))

    @cached_property
    def cells(self) -> Ints:
        """The factors' codes, numbered through a table that has a row for each factor."""
        codes = np.array([self.columns[n] for n in self.factors], dtype=np.intp)
        return codes + max(self.n_levels) * np.arange(len(codes))[:, None]

    def goes_left(self, split: Split, rows: Ints, is_left_larger: bool = True) -> Bools:
        """A level that the node never saw goes with the majority."""
        values = self.columns[split.variable].take(rows)
        if split.sides is None:
            return np.asarray(values < split.cut)
        return np.asarray((split.sides <= 0 if is_left_larger else split.sides < 0).take(values))


class Node(NamedTuple):
    rows: Ints
    orders: Ints  # for each numeric predictor, the rows from least to greatest
    values: Floats  # that predictor's values in that order


def best_split(
    x: Predictors, node: Node, pulls: Floats, weights: Floats | None, least: int
) -> Split | None:
    """`pulls` has a row for each response: on the node's rows, the weighted residuals."""
    if len(node.rows) < _THREADED_ROWS:
        found = _numeric(node, slice(None), pulls, weights, least) if x.numeric else []
    else:
        each = [slice(n, n + 1) for n in range(len(x.numeric))]
        found = [
            s for (s,) in in_parallel(lambda at: _numeric(node, at, pulls, weights, least), each)
        ]
    splits = [Split(n, *pair) for n, pair in zip(x.numeric, found, strict=True)]
    if x.factors:
        splits += _by_levels(x, node.rows, pulls, weights, least)
    most = max(split.gain for split in splits)
    return min(split for split in splits if split.gain >= most * _TIED) if most > 0 else None


def _numeric(
    node: Node, which: slice, pulls: Floats, weights: Floats | None, least: int
) -> list[tuple[float, float]]:
    """The gain and the cut of each predictor."""
    orders, values, size = node.orders[which], node.values[which], len(node.rows)
    places = slice(least - 1, size - least)
    gains = np.square(pulls[0].take(orders).cumsum(axis=1)[:, places])
    for pull in pulls[1:]:
        gains += np.square(pull.take(orders).cumsum(axis=1)[:, places])
    left = np.arange(1.0, size + 1) if weights is None else weights.take(orders).cumsum(axis=1)
    whole, left = left[..., -1:], left[..., places]
    gains *= whole / (left * (whole - left))
    below, above = values[:, places], values[:, least : size - least + 1]
    gains *= below < above
    most = gains.max(axis=1)
    best = np.arange(len(gains)), (gains >= most[:, None] * _TIED).argmax(axis=1)
    cuts = np.maximum(below[best] / 2 + above[best] / 2, np.nextafter(below[best], np.inf))
    # Halfway from 18.6 to 18.8 is 18.7, and a new row at 18.7 must not be decided by round-off.
    plain = np.array([float(f"{cut:.15g}") for cut in cuts])
    cuts = np.where((below[best] < plain) & (plain <= above[best]), plain, cuts)
    return list(zip(most.tolist(), cuts.tolist(), strict=True))


def _by_levels(
    x: Predictors, rows: Ints, pulls: Floats, weights: Floats | None, least: int
) -> list[Split]:
    cells, shape = x.cells.take(rows, axis=1).ravel(), (len(x.factors), max(x.n_levels))

    def summed(values: Floats | None) -> Floats:
        each = None if values is None else np.tile(values.take(rows), shape[0])
        return np.asarray(np.bincount(cells, each, shape[0] * shape[1]).reshape(shape), dtype=float)

    counts = summed(None)
    tables = np.array([counts, counts if weights is None else summed(weights), *map(summed, pulls)])
    splits = []
    for variable, table in zip(x.factors, tables.swapaxes(0, 1), strict=True):
        present = np.flatnonzero(table[0])
        gain, is_left = _divided(table[:, present], least) if len(present) > 1 else (0.0, None)
        sides = np.zeros(x.n_levels[variable], dtype=np.intp)
        if is_left is not None:
            sides[present] = np.where(is_left, -1, 1)
        splits.append(Split(variable, gain, sides=sides))
    return splits


def _divided(table: Floats, least: int) -> tuple[float, Bools]:
    """From each level's count, weight and sums. For one response, the best keeps means in order.

    Among many levels and classes, the order is that of Coppersmith, Hong and Hosking (1999).
    """
    size, sums = table.shape[1], table[2:]
    if is_exhaustive := len(sums) > 1 and size <= MOST_EXHAUSTED:
        left = table @ _subsets(size).T
    else:
        if len(sums) > 1:
            sums = np.linalg.eigh(sums / table[1] @ sums.T)[1][:, -1:].T @ sums
        order = (sums[0] / table[1]).argsort(kind="stable")
        left = table[:, order[:-1]].cumsum(axis=1)
    count, whole = table[:2].sum(axis=1)
    gains = np.square(left[2:]).sum(axis=0) * whole / (left[1] * (whole - left[1]))
    gains *= (left[0] >= least) & (left[0] <= count - least)
    best = int((gains >= gains.max() * _TIED).argmax())
    return float(gains[best]), _subsets(size)[best] if is_exhaustive else order.argsort() <= best


@cache
def _subsets(size: int) -> Bools:
    """Each way to send some levels left while the last goes right."""
    return np.asarray(np.arange(1, 2 ** (size - 1))[:, None] >> np.arange(size) & 1, dtype=bool)
