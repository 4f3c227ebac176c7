"""An exact search of a model's subsets, by branch and bound.

Dropping terms cannot lower the deviance, so a model that already fits too badly rules out all the
models within it. This search serves any fit through its scorer. Once a least-squares search has
run long enough to repay loading Numba, whole subtrees go to the compiled kernel on every core.
"""

import time
from collections.abc import Callable
from functools import partial
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np

from leanfit.display.progress import Progress
from leanfit.models.scoring import LeastSquares, Scorer, toggled
from leanfit.numerics.arrays import Bools
from leanfit.numerics.threads import n_threads
from leanfit.selection.ledger import Ledger

# Python may search for this long, over the life of the process, before the kernel is loaded.
_PYTHON_SECONDS = 1.5
_SURELY_LONG_TERMS = 32
# The kernel hands back after this many nodes: a first few to share out, then some 30 ms' worth.
_FIRST_BUDGET, _BUDGET = 4_000, 100_000


class _Node(NamedTuple):
    included: Bools
    loose: Bools  # the terms that may still leave
    deviance: float
    low: int  # the range of sizes within
    high: int


class Branching:
    """One search. `run` can be interrupted, and the ledger then holds the best so far."""

    python_seconds = 0.0

    def __init__(self, scorer: Scorer, ledger: Ledger, keep: Bools) -> None:
        self._scorer, self._ledger, self._keep = scorer, ledger, keep
        self._hierarchy = scorer.design.formula.hierarchy
        widths = np.bincount(scorer.design.owners[1:], minlength=len(keep))
        self._sizes = ledger.term_sizes(widths)
        self._deadline = np.inf
        self._progress = Progress()
        self._n_expanded = 0

    def seed(self) -> None:
        """Follow the greedy path up from the smallest model, for a good model of every size."""
        included = self._keep
        models, ranks, deviances = [], [], []
        while True:
            addable = self._hierarchy.addable(included) & (included.sum() < self._ledger.max_terms)
            scores = self._scorer.around(included[None], addable[None])
            moves = np.flatnonzero(addable)
            moves = moves[np.argsort(scores.deviance[0, moves])[: self._ledger.n_best]]
            models += [*toggled(included, moves), included]
            ranks += scores.rank[0, [*moves, -1]].tolist()
            deviances += scores.deviance[0, [*moves, -1]].tolist()
            if not len(moves):
                break
            included = toggled(included, moves[0])
        self._ledger.offer(np.array(models), np.array(ranks), np.array(deviances))

    def run(self, time_limit: float | None) -> bool:
        """Search, and say whether every model has been seen or ruled out."""
        self._deadline = time.monotonic() + (np.inf if time_limit is None else time_limit)
        everything, maximal = np.ones_like(self._keep), self._scorer.maximal[0]
        self._ledger.offer(everything[None], maximal.rank, maximal.deviance)
        stack = [_Node(everything, ~self._keep, 0.0, 0, len(self._ledger.limits))]
        with self._progress:
            while stack and self._may_go_on():
                node = stack.pop()
                if node.deviance > self._ledger.reach(node.low, node.high):
                    continue
                is_long = node.loose.sum() >= _SURELY_LONG_TERMS
                is_long |= Branching.python_seconds > _PYTHON_SECONDS
                if is_long and (problem := self._scorer.least_squares(node.included)):
                    if not self._hand_over(node, problem):
                        return False
                    continue
                started = time.monotonic()
                stack += self._children(node)
                Branching.python_seconds += time.monotonic() - started
        return not stack

    def _may_go_on(self) -> bool:
        self._progress.say(
            f"Best subsets: {self._n_expanded:,} branches searched. Ctrl-C keeps the best so far."
        )
        return time.monotonic() < self._deadline

    def _children(self, node: _Node) -> list[_Node]:
        """Child i drops the i-th costliest term that is free to go, and fixes the costlier ones."""
        self._n_expanded += 1
        ledger, is_free = self._ledger, self._hierarchy.droppable(node.included) & node.loose
        scores = self._scorer.around(node.included[None], is_free[None])
        free = np.flatnonzero(is_free)
        free = free[np.argsort(-scores.deviance[0, free], kind="stable")]
        models, rank, deviance = (
            toggled(node.included, free),
            scores.rank[0, free],
            scores.deviance[0, free],
        )
        ledger.offer(models, rank, deviance)
        dropped = node.included ^ models
        fixed = self._hierarchy.closure(np.logical_or.accumulate(dropped) ^ dropped)
        loose = node.loose & models & ~fixed
        high = ledger.size_of(models, rank)
        low = high - loose @ self._sizes
        is_open = loose.any(axis=1) & ((models ^ loose).sum(axis=1) <= ledger.max_terms)
        return [
            _Node(models[i], loose[i], deviance[i], low[i], high[i])
            for i in np.flatnonzero(is_open)
        ]

    def _hand_over(self, node: _Node, squares: LeastSquares) -> bool:
        """Let the kernel search below a node, and say whether it finished in time."""
        from leanfit.kernels.subset_tree import Findings, Problem, explore

        ledger, hierarchy, widths = self._ledger, self._hierarchy, np.diff(squares.starts)
        sizes, needs = ledger.term_sizes(widths), hierarchy.needs > 0
        problem = Problem(
            squares.products, squares.starts, sizes, needs, hierarchy.is_flat, ledger.max_terms
        )

        def task(nodes: Any, budget: int) -> Callable[[], tuple[Findings, int]]:
            return partial(
                explore, problem, ledger.limits / squares.scale, ledger.n_best, nodes, budget
            )

        def absorb(found: Findings, work: int) -> Any:
            is_filled = np.isfinite(found.rss)
            rank = found.models[is_filled] @ widths + float(self._scorer.design.formula.intercept)
            ledger.offer(found.models[is_filled], rank, found.rss[is_filled] * squares.scale)
            self._n_expanded += work
            return found.left[::-1]

        started = time.monotonic()
        waiting = absorb(*task((node.included.astype(np.int8) + node.loose)[None], _FIRST_BUDGET)())
        if Branching.python_seconds < np.inf:
            self._deadline += time.monotonic() - started  # Compiling is not searching.
            Branching.python_seconds = np.inf
        running: set[Future[Any]] = set()
        with ThreadPoolExecutor(n_threads()) as pool:
            while running or (len(waiting) and self._may_go_on()):
                idle = min(n_threads() - len(running), len(waiting)) * self._may_go_on()
                for shares in range(idle, 0, -1):
                    # Every so-manyth node, so that large and small subtrees are shared alike.
                    is_taken = np.arange(len(waiting))[::-1] % (shares + bool(running)) == 0
                    running.add(
                        pool.submit(task(waiting[is_taken], min(_BUDGET, self._n_expanded)))
                    )
                    waiting = waiting[~is_taken]
                done, running = wait(running, return_when=FIRST_COMPLETED)
                waiting = np.concatenate([waiting, *(absorb(*each.result()) for each in done)])
        return not len(waiting)
