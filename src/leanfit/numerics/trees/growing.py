"""Grow a tree from the root down, and prune it by cost and complexity."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.threads import in_parallel
from leanfit.numerics.trees.splits import Node, Predictors, Split, best_split

_SLACK = 1 + 1e-10  # a split that only just pays its way is pruned, whatever the round-off
_THREADED_ROWS = 8_000


class Limits(NamedTuple):
    min_split: int
    min_leaf: int
    max_depth: int


class Response(NamedTuple):
    values: Floats  # numbers, or the positions of classes
    weights: Floats | None
    n_classes: int  # 0 for numbers

    def losses(self, rows: Ints, predicted: float) -> float:
        misses = self.values.take(rows) - predicted
        losses = misses != 0 if self.n_classes else misses * misses
        return float(losses.sum() if self.weights is None else losses @ self.weights.take(rows))


@dataclass(frozen=True, eq=False)
class Branch:
    """A node with all that is below it."""

    n_rows: int
    value: float  # the mean, or the position of the commonest class
    risk: float  # the sum of squares, or the weight of the rows in other classes
    shares: Floats  # of each class
    split: Split | None = None
    children: tuple["Branch", ...] = ()
    worth: float = 0.0  # the price of a leaf, in risk, at which this becomes a leaf itself

    def pruned(self, price: float) -> "Branch":
        if self.worth <= price * _SLACK:
            return Branch(self.n_rows, self.value, self.risk, self.shares)
        return replace(self, children=tuple(child.pruned(price) for child in self.children))

    def walk(self) -> Iterator["Branch"]:
        yield self
        for child in self.children:
            yield from child.walk()

    @property
    def leaves(self) -> list["Branch"]:
        return [each for each in self.walk() if not each.children]

    def routed(self, x: Predictors, rows: Ints) -> Iterator[tuple["Branch", Ints]]:
        """Each node, in the order of `walk`, with the rows that reach it."""
        yield self, rows
        if self.split is not None:
            left, right = self.children
            goes_left = x.goes_left(self.split, rows, left.n_rows >= right.n_rows)
            yield from left.routed(x, rows.compress(goes_left))
            yield from right.routed(x, rows.compress(~goes_left))


def grow(x: Predictors, y: Response, limits: Limits, cp: float) -> Branch:
    """The best subtree when each leaf costs `cp` times the risk of the root."""
    n_rows = len(y.values)
    if n_rows < _THREADED_ROWS or not x.numeric:
        orders, values = x.values.argsort(axis=1), np.sort(x.values, axis=1)
    else:
        orders, values = (np.array(in_parallel(f, list(x.values))) for f in (np.argsort, np.sort))
    node = Node(np.arange(n_rows), orders, values)
    grower = _Grower(x, y, limits)
    root = grower.leaf(node.rows)
    price = cp * root.risk
    return grower.grown(root, node, price, root.risk, 0)[0].pruned(price)


# A price at which part of a tree is pruned, negated for a heap; the risk; and the splits, in it.
_Link = tuple[float, float, int]


class _Grower:
    def __init__(self, x: Predictors, y: Response, limits: Limits) -> None:
        self.x, self.y, self.limits = x, y, limits
        self.targets = y.values[None]
        if y.n_classes:
            # Two indicators mirror each other, so one that is scaled serves for both.
            classes = np.arange(y.n_classes == 2, y.n_classes)[:, None]
            self.targets = (y.values == classes) * (np.sqrt(2.0) if y.n_classes == 2 else 1.0)
        self.pulls = np.empty(self.targets.shape)
        self.is_left = np.empty(len(y.values), dtype=bool)

    def leaf(self, rows: Ints) -> Branch:
        values, y = self.y.values.take(rows), self.y
        weights = None if y.weights is None else y.weights.take(rows)
        if not y.n_classes:
            # Measured from one of its own values, a constant has no round-off to split on.
            value = float(values[0] + _mean(values - values[0], weights))
            return Branch(len(rows), value, y.losses(rows, value), np.empty(0))
        totals = np.bincount(values.astype(np.intp), weights, y.n_classes)
        whole = totals.sum()
        return Branch(
            len(rows), float(totals.argmax()), float(whole - totals.max()), totals / whole
        )

    def grown(
        self, leaf: Branch, node: Node, price: float, budget: float, depth: int
    ) -> tuple[Branch, list[_Link]]:
        """`budget` is the most that splits here could gain, after paying for those above."""
        split = self._split(node)
        if split is None:
            return leaf, []
        goes_left = self.x.goes_left(split, node.rows)
        parts = node.rows.compress(goes_left), node.rows.compress(~goes_left)
        children, links = [self.leaf(rows) for rows in parts], []
        gain, count = leaf.risk - children[0].risk - children[1].risk, 1
        for side, (child, rows) in enumerate(zip(list(children), parts, strict=True)):
            left = min(budget - price, child.risk)
            if left > price and self._may_split(len(rows), depth + 1):
                below = self._part(node, rows)
                children[side], more = self.grown(child, below, price, left, depth + 1)
                links += more
        heapq.heapify(links)
        while links and -links[0][0] > gain / count:
            _, risk, n_splits = heapq.heappop(links)
            gain, count = gain + risk, count + n_splits
        worth = gain / count if gain > 1e-12 * leaf.risk else 0.0
        branch = Branch(
            leaf.n_rows, leaf.value, leaf.risk, leaf.shares, split, tuple(children), worth
        )
        return branch, [*links, (-worth, gain, count)]

    def _may_split(self, n_rows: int, depth: int) -> bool:
        limits = self.limits
        return n_rows >= max(limits.min_split, 2 * limits.min_leaf) and depth < limits.max_depth

    def _split(self, node: Node) -> Split | None:
        if not self._may_split(len(node.rows), 0):
            return None
        rows, weights = node.rows, self.y.weights
        targets, own = (
            self.targets.take(rows, axis=1),
            weights if weights is None else weights[rows],
        )
        targets -= _mean(targets, own)[:, None]
        self.pulls[:, rows] = targets if own is None else targets * own
        split = best_split(self.x, node, self.pulls, weights, self.limits.min_leaf)
        is_real = split and split.gain > 1e-12 * np.vdot(targets, self.pulls.take(rows, axis=1))
        return split if is_real else None

    def _part(self, node: Node, rows: Ints) -> Node:
        self.is_left[node.rows], self.is_left[rows] = False, True
        shape = len(node.orders), len(rows)
        places = np.flatnonzero(self.is_left.take(node.orders)).reshape(shape)
        return Node(rows, node.orders.take(places), node.values.take(places))


def _mean(values: Floats, weights: Floats | None) -> Floats:
    if weights is None:
        return np.asarray(values.sum(axis=-1) / values.shape[-1])
    return np.asarray(values @ weights / weights.sum())
