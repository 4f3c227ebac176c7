"""Branch and bound in plain NumPy, for searches too short to repay loading Numba.

It decides one term at a time, costliest first, for thousands of models at once. Each model holds
the inverse cross-product of its undecided columns, bordered by their coefficients and by minus
its RSS, so that one elimination drops a column and updates all three.
"""

from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from leanfit.kernels.subset_problem import FIXED, LOOSE, OUT, Found, Limits, Problem, States
from leanfit.numerics.arrays import Bools, Floats, Ints

# A layer with more numbers than this is split, so that it stays in the cache.
_MOST_CELLS = 100_000


class _Layer(NamedTuple):
    """Models that have decided the same terms. The models run along the last axis."""

    matrices: Floats
    models: Bools
    sizes: Ints

    def taking(self, picks: Ints) -> "_Layer":
        matrices, models, sizes = self
        return _Layer(matrices.take(picks, -1), models.take(picks, -1), sizes.take(picks))


def search(problem: Problem, root: States, limits: Limits) -> Generator[Found, None, None]:
    """Search below a node, and report after each stretch."""
    order, layer = _open(problem, root)
    stack = [(0, layer)]
    while stack:
        (depth, layer), n_nodes = stack.pop(), 0
        reach = _reach(limits(), problem.sizes[order])
        while depth < len(order) and (count := len(layer.sizes)):
            if count > 1 and layer.matrices.size > _MOST_CELLS:
                later, now = np.array_split(np.arange(count), 2)
                stack.append((depth, layer.taking(later)))
                layer = layer.taking(now)
                continue
            layer = _decide(problem, layer, order[depth], order[depth + 1 :], reach[depth + 1])
            depth, n_nodes = depth + 1, n_nodes + count
        yield Found(layer.models.T, -layer.matrices[-1, -1], n_nodes)


def _open(problem: Problem, root: States) -> tuple[Ints, _Layer]:
    """The loose terms, costliest first, and the layer that holds only the root."""
    owners = np.repeat(np.arange(len(root)), np.diff(problem.starts))
    columns = np.flatnonzero(root[owners] != OUT)
    owners, edge = owners[columns], problem.products[columns, -1]
    matrix = np.empty((len(columns) + 1, len(columns) + 1))
    matrix[:-1, :-1] = inverse = np.linalg.inv(problem.products[columns[:, None], columns])
    # The inverse would give β as well, but too roughly for the RSS of a close fit.
    beta = np.linalg.solve(problem.products[columns[:, None], columns], edge)
    matrix[:-1, -1] = matrix[-1, :-1] = beta
    matrix[-1, -1] = edge @ beta - problem.products[-1, -1]
    costs = np.bincount(owners, beta**2 / inverse.diagonal(), len(root))
    order = np.argsort(-costs, kind="stable")
    picks = np.argsort(np.argsort(order)[owners], kind="stable")
    picks = np.append(picks[root[owners[picks]] != FIXED], len(columns))
    model = root != OUT
    layer = _Layer(
        matrix[picks[:, None], picks, None], model[:, None], np.array([problem.sizes @ model])
    )
    return order[root[order] == LOOSE], layer


def _reach(limits: Floats, sizes: Ints) -> Floats:
    """By depth and size, the highest limit of any size that the undecided terms can lead to."""
    reach = np.tile(limits, (len(sizes) + 1, 1))
    for depth in range(len(sizes) - 1, -1, -1):
        below, size = reach[depth + 1], sizes[depth]
        reach[depth] = below
        reach[depth, size:] = np.maximum(below[size:], below[: len(below) - size])
    return reach


def _decide(problem: Problem, layer: _Layer, term: int, later: Ints, reach: Floats) -> _Layer:
    """Each model with the term and without it, where that can still lead to one of interest."""
    matrices, models, sizes = layer
    width = problem.starts[term + 1] - problem.starts[term]
    rss = -matrices[-1, -1]
    can_keep, can_drop = rss <= reach[sizes], rss <= reach[sizes - problem.sizes[term]]
    if problem.max_terms < len(models):
        can_keep &= models.sum(axis=0) - len(later) <= problem.max_terms
    if not problem.is_flat:
        needers = problem.needs[:, term].copy()
        needers[later] = False
        can_keep &= models[problem.needs[term]].all(axis=0)
        can_drop &= ~models[needers].any(axis=0)
    kept = _Layer(matrices[width:, width:], models, sizes).taking(np.flatnonzero(can_keep))
    matrices, models, sizes = layer.taking(np.flatnonzero(can_drop))
    for _ in range(width):
        edge = matrices[0, 1:]
        matrices = matrices[1:, 1:] - edge[:, None] * (edge / matrices[0, 0])
    models[term] = False
    return _Layer(
        np.concatenate([kept.matrices, matrices], axis=-1),
        np.concatenate([kept.models, models], axis=-1),
        np.concatenate([kept.sizes, sizes - problem.sizes[term]]),
    )
