"""The nested subtrees of a tree, and the error of each on rows held out."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.trees.growing import Branch, Limits, Response, grow
from leanfit.numerics.trees.splits import Predictors


class Path(NamedTuple):
    """A row for each subtree, from the root alone. Errors are shares of the root's risk."""

    cp: Floats  # the least at which it is the best
    n_leaves: Ints
    error: Floats
    cv_error: Floats
    cv_std_error: Floats

    @property
    def chosen(self) -> int:
        """The smallest within one standard error of the best."""
        best = self.cv_error.argmin()
        return int((self.cv_error <= self.cv_error[best] + self.cv_std_error[best]).argmax())

    @property
    def typical_cp(self) -> Floats:
        """One from the middle of each subtree's range."""
        return np.asarray(np.sqrt(self.cp * np.append(max(10 * self.cp[0], 1), self.cp[:-1])))


def pruning_path(
    root: Branch, x: Predictors, y: Response, limits: Limits, cp: float, folds: Ints
) -> Path:
    """`root` was grown at `cp`. `folds` has a number for each row."""
    nodes, (lows, highs) = list(root.walk()), np.array(list(_lives(root, np.inf))).T
    scale, prices = root.risk or 1.0, np.unique(lows[lows < highs])[::-1]
    cps = np.maximum(prices / scale, cp)
    sizes = _totals(prices, lows, highs, np.ones(len(nodes))).round().astype(np.intp)
    errors = _totals(prices, lows, highs, np.array([each.risk for each in nodes])) / scale
    path = Path(cps, sizes, errors, errors, errors)
    weights = np.ones(len(folds)) if y.weights is None else y.weights
    sums = np.zeros((2, len(prices)))
    for fold in np.unique(folds):
        rows, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        own = Response(y.values[rows], None if y.weights is None else weights[rows], y.n_classes)
        own_x = Predictors([column[rows] for column in x.columns], x.n_levels)
        # A leaf has the same price for each row as in the whole table.
        share = weights[rows].sum() / weights.sum()
        tree = grow(own_x, own, limits, cp)
        moments = []
        for node, reached in tree.routed(x, held):
            misses = y.values[reached] - node.value
            losses = weights[reached] * (misses != 0 if y.n_classes else misses**2) / scale
            moments.append((losses.sum(), losses @ losses))
        lows, highs = np.array(list(_lives(tree, np.inf))).T
        at = path.typical_cp * scale * share
        sums += [_totals(at, lows, highs, each) for each in np.array(moments).T]
    spread = np.sqrt(np.maximum(sums[1] - sums[0] ** 2 / len(folds), 0.0))
    return path._replace(cv_error=sums[0], cv_std_error=spread)


def _lives(node: Branch, until: float) -> Iterator[tuple[float, float]]:
    """For each node, the prices from which and until which it is a leaf."""
    worth = min(node.worth, until)
    yield worth, until
    for child in node.children:
        yield from _lives(child, worth)


def _totals(prices: Floats, lows: Floats, highs: Floats, amounts: Floats) -> Floats:
    """At each of some falling prices, the sum of the amounts of the leaves."""
    starts, stops = (np.searchsorted(-prices, -ends, "right") for ends in (highs, lows))
    changes = np.bincount(starts, amounts, len(prices) + 1) - np.bincount(
        stops, amounts, len(prices) + 1
    )
    return np.asarray(changes.cumsum()[:-1], dtype=float)
