"""An exact search of a model's subsets, by branch and bound.

Dropping terms cannot lower the deviance, so a model that already fits too badly rules out all the
models within it. This search serves any fit through its scorer. It hands every well-conditioned
least-squares subtree to the kernels, which are thousands of times faster.
"""

import time
from contextlib import closing
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leanfit.design import Design
from leanfit.display.progress import Progress
from leanfit.kernels.subset_problem import Problem
from leanfit.kernels.subset_search import search
from leanfit.models.scoring import LeastSquares, Scorer, toggled
from leanfit.numerics.arrays import Bools
from leanfit.selection.ledger import Ledger, most_columns

# So few terms have so few subsets that a greedy start saves nothing.
_UNSEEDED_TERMS = 11


class _Node(NamedTuple):
    included: Bools
    loose: Bools  # the terms that may still leave
    deviance: float  # the least of any model within
    low: int  # the range of sizes within
    high: int


class Branching:
    """One search. `run` can be interrupted, and the ledger then holds the best so far."""

    def __init__(self, scorer: Scorer, ledger: Ledger, keep: Bools, deadline: float) -> None:
        self._scorer, self._ledger, self._keep, self._deadline = scorer, ledger, keep, deadline
        self._hierarchy = scorer.design.formula.hierarchy
        self._progress = Progress()
        self.n_nodes = 0

    def run(self) -> bool:
        """Search, and say whether every model has been seen or ruled out."""
        everything = np.ones_like(self._keep)
        stack = [_Node(everything, ~self._keep, -np.inf, 0, self._ledger.n_sizes)]
        with self._progress:
            self._seed()
            while stack and self._may_go_on():
                node = stack.pop()
                if node.deviance > self._ledger.reach(node.low, node.high):
                    continue
                if not (squares := self._least_squares(node)):
                    stack += self._children(node)
                elif not self._hand_over(node, squares):
                    return False
        return not stack

    def _seed(self) -> None:
        """Enter the maximal model and the greedy path up to it, for a good model of every size."""
        ledger, included, maximal = self._ledger, self._keep, self._scorer.maximal
        seeds = [(np.ones_like(included)[None], maximal.rank[0], maximal.deviance[0])]
        n_steps = ledger.max_terms - included.sum() if (~included).sum() > _UNSEEDED_TERMS else 0
        try:
            start = self._scorer.at(included)
            seeds.append((included[None], start.rank[0], start.deviance[0]))
            while n_steps > 0 and self._may_go_on():
                addable = self._hierarchy.addable(included)
                scores = self._scorer.around(included[None], addable[None])
                moves = np.flatnonzero(addable)
                moves = moves[np.argsort(scores.deviance[0, moves])[: ledger.n_best]]
                models = toggled(included, moves)
                seeds.append((models, scores.rank[0, moves], scores.deviance[0, moves]))
                included, n_steps = models[0], n_steps - 1
        finally:
            ledger.offer(*map(np.concatenate, zip(*seeds, strict=True)))

    def _may_go_on(self) -> bool:
        self._progress.say(
            f"Best subsets: {self.n_nodes:,} branches searched. Ctrl-C keeps the best so far."
        )
        return time.monotonic() < self._deadline

    def _children(self, node: _Node) -> list[_Node]:
        """Child i drops the i-th costliest term that is free to go, and fixes the costlier ones."""
        self.n_nodes += 1
        ledger, is_free = self._ledger, self._hierarchy.droppable(node.included) & node.loose
        scores = self._scorer.around(node.included[None], is_free[None])
        ranks, deviances, free = scores.rank[0], scores.deviance[0], np.flatnonzero(is_free)
        # Aliased terms go first, as the kernels can take over once they are settled.
        is_aliased = (ranks[free] == ranks[-1]) & self._has_aliased_squares
        free = free[np.lexsort((-deviances[free], ~is_aliased))]
        models = toggled(node.included, free)
        ledger.offer(models, ranks[free], deviances[free])
        dropped, floors = node.included ^ models, scores.floor[0, free]
        fixed = self._hierarchy.closure(np.logical_or.accumulate(dropped) ^ dropped)
        loose = node.loose & models & ~fixed
        high = ledger.size_of(models, ranks[free])
        low = high - loose @ ledger.term_sizes(most_columns(self._scorer.design))
        is_open = loose.any(axis=1) & ((models ^ loose).sum(axis=1) <= ledger.max_terms)
        return [
            _Node(models[i], loose[i], floors[i], low[i], high[i])
            if _spans_its_submodels(self._scorer.design, models[i], loose[i])
            else _Node(models[i], loose[i], node.deviance, low[i], node.high)
            for i in np.flatnonzero(is_open)
        ]

    @cached_property
    def _has_aliased_squares(self) -> bool:
        """Whether this is least squares, with columns that others make up."""
        design = self._scorer.design
        if self._scorer.maximal.rank.item() == design.width - 2 + design.formula.intercept:
            return False
        return self._scorer.least_squares(np.zeros_like(self._keep)) is not None

    def _least_squares(self, node: _Node) -> LeastSquares | None:
        """The node's cross-products if the kernels can use them, less any redundant fixed terms."""
        squares = self._scorer.least_squares(node.included)
        if squares or not self._has_aliased_squares:
            return squares
        redundant = self._redundant(node.included & ~node.loose)
        squares = self._scorer.least_squares(node.included & ~redundant)
        return squares and _without_columns_of(redundant, squares)

    def _redundant(self, model: Bools) -> Bools:
        """Terms that can all leave a model and not change its fit."""
        rest = model
        while True:
            droppable = self._hierarchy.droppable(rest)
            ranks = self._scorer.around(rest[None], droppable[None]).rank[0]
            is_redundant = droppable & (ranks[:-1] == ranks[-1])
            if not is_redundant.any():
                return model ^ rest
            rest = toggled(rest, int(is_redundant.argmax()))

    def _hand_over(self, node: _Node, squares: LeastSquares) -> bool:
        """Let the kernels search below a node, and say whether they finished in time."""
        ledger, hierarchy, widths = self._ledger, self._hierarchy, np.diff(squares.starts)
        problem = Problem(
            squares.products,
            squares.starts,
            ledger.term_sizes(widths),
            hierarchy.needs > 0,
            hierarchy.is_flat,
            ledger.max_terms,
            ledger.n_best,
        )
        root, intercept = (
            node.included.astype(np.int8) + node.loose,
            self._scorer.design.formula.intercept,
        )
        stretches = search(problem, root, lambda: ledger.limits / squares.scale, self._deadline)
        with closing(stretches):
            for models, rss, n_nodes in stretches:
                ranks = (models @ widths + intercept).astype(np.float64)
                ledger.offer(models, ranks, rss * squares.scale)
                self.n_nodes += n_nodes
                if not self._may_go_on():
                    return False
        return True


def _without_columns_of(terms: Bools, squares: LeastSquares) -> LeastSquares:
    widths = np.diff(squares.starts)
    is_kept = np.append(np.repeat(~terms, widths), True)
    products = np.ascontiguousarray(squares.products[np.ix_(is_kept, is_kept)])
    return LeastSquares(products, np.append(0, np.cumsum(widths * ~terms)), squares.scale)


def _spans_its_submodels(design: Design, model: Bools, loose: Bools) -> bool:
    """Whether no model within this one can fit better.

    In `x:z + x:a`, R gives the factor `a` no baseline column, as if `x:z` held `x`. Dropping `x:z`
    brings that column back. Marginality rules this out where the margin is a term itself.
    """
    if design.always_slices:
        return True
    own = design.keeping(np.flatnonzero(model).tolist())
    keys = [term.key for term in own.formula.terms]
    margins, fixed = {frozenset[str](), *keys}, list[frozenset[str]]()
    for key, coding, is_loose in zip(keys, own.codings, loose[model], strict=True):
        for part in coding.parts:
            margin = key - {part.variable.label}
            is_settled = margin in margins or any(margin <= other for other in fixed)
            if part.first_level == 1 and not is_settled:
                return False
        # Without an intercept, any factor may come to be the first and regain its baseline.
        if design.formula.intercept and not is_loose:
            fixed.append(key)
    return True
