"""How much each variable does in a tree, by its own splits and those that it could stand in for."""

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.trees.growing import Branch
from leanfit.numerics.trees.splits import Predictors

_MOST_STAND_INS = 5
_FEWEST_EACH_WAY = 2


def importances(root: Branch, x: Predictors, weights: Floats) -> tuple[Floats, Floats]:
    """The gains of each variable's own splits, and its credit as a surrogate for others'."""
    own, borrowed = np.zeros((2, len(x.columns)))
    for node, rows in root.routed(x, np.arange(len(weights))):
        if (split := node.split) is None:
            continue
        own[split.variable] += split.gain
        votes = np.where(x.goes_left(split, rows), weights[rows], -weights[rows])
        margins = np.array(
            [_margin(c[rows], n, votes) for c, n in zip(x.columns, x.n_levels, strict=True)]
        )
        margins[split.variable] = 0.0
        majority = abs(votes.sum())
        best = np.argsort(-margins, kind="stable")[:_MOST_STAND_INS]
        skill = (margins[best] - majority) / (np.abs(votes).sum() - majority)
        borrowed[best] += split.gain * skill * (skill > 1e-10)
    return own, borrowed


def _margin(values: Floats | Ints, n_levels: int, votes: Floats) -> float:
    """The weight of the rows that a variable's best split sends the right way, less the rest."""
    if n_levels:
        codes = values.astype(np.intp)
        totals = np.bincount(codes, votes)
        # A level that is evenly divided goes with the majority.
        goes_left = totals >= 0 if votes.sum() >= 0 else totals > 0
        n_left = np.count_nonzero(goes_left[codes])
        is_split = min(n_left, len(codes) - n_left) >= _FEWEST_EACH_WAY
        return float(np.abs(totals).sum()) if is_split else 0.0
    order = values.argsort()
    margins = np.abs(2 * votes[order].cumsum()[:-1] - votes.sum()) * (np.diff(values[order]) > 0)
    return float(margins[_FEWEST_EACH_WAY - 1 : 1 - _FEWEST_EACH_WAY].max(initial=0.0))
