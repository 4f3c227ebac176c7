"""Goodnight's sweep operator, on a stack of cross-product matrices at once.

Sweeping a term's columns moves it into a regression, or out again. The last diagonal entry is then
the residual sum of squares, and the cost of every next move can be read off without fitting it.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints


class Sweeps:
    """Regressions of the last column on whole terms, one for each matrix in a stack."""

    def __init__(self, products: Floats, owners: Ints, n_terms: int) -> None:
        self._products, self._matrices = products, products.copy()
        self._owners = owners
        self._included = np.zeros((len(products), n_terms), dtype=bool)
        widths = np.bincount(owners, minlength=n_terms)
        starts = np.cumsum(widths) - widths
        self._by_width = []
        for width in np.unique(widths):
            terms = np.flatnonzero(widths == width)
            self._by_width.append((terms, starts[terms, None] + np.arange(width)))

    def rss(self, included: Bools) -> Floats:
        """For each model, the residual sum of squares with each term toggled, and last as it is."""
        self._move_to(included)
        matrices = self._matrices
        rss = np.empty((len(included), included.shape[1] + 1))
        rss[:] = matrices[:, -1, -1:]
        if len(self._owners) == included.shape[1]:  # Every term is one column.
            rss[:, :-1] -= matrices[:, -1, :-1] ** 2 / matrices.diagonal(0, 1, 2)[:, :-1]
            return rss
        for terms, columns in self._by_width:
            edge = matrices[:, -1, columns]
            corner = matrices[:, columns[:, :, None], columns[:, None, :]]
            is_single = columns.shape[1] == 1
            solved = edge / corner[..., 0] if is_single else _solve(corner, edge)
            rss[:, terms] -= (edge * solved).sum(axis=2)
        return rss

    def coefficients(self, included: Bools) -> Floats:
        """Each model's coefficients, with zeros for the terms that it lacks."""
        self._move_to(included)
        return np.asarray(self._matrices[:, -1, :-1] * included[:, self._owners])

    def _move_to(self, included: Bools) -> None:
        changed = included != self._included
        if not len(moved := changed.nonzero()[1]):
            return
        if len(included) == len(moved) == 1:  # the usual step of a lone search
            self._sweep([0], (self._owners == moved[0]).nonzero()[0], included[0, moved[0]])
            self._included = included.copy()
            return
        is_jump = changed.sum(axis=1) > 1
        if is_jump.any():
            # A jump starts afresh, so round-off builds up along one path at most.
            self._matrices[is_jump] = self._products[is_jump]
            changed[is_jump] = included[is_jump]
        # Matrices that make the same move make it together.
        moves = changed * (2 * included.view(np.int8) - 1)
        alike = defaultdict(list)
        for problem in np.flatnonzero(changed.any(axis=1)).tolist():
            alike[moves[problem].tobytes()].append(problem)
        for problems in alike.values():
            move = moves[problems[0]][self._owners]
            self._sweep(problems, np.flatnonzero(move), is_entry=move.max() > 0)
        self._included = included.copy()

    def _sweep(self, problems: Sequence[int], columns: Ints, is_entry: bool) -> None:
        is_whole = len(problems) == len(self._matrices)
        matrices = self._matrices if is_whole else self._matrices[problems]
        rows = matrices[:, columns]
        if len(columns) == 1:
            pivots = 1 / rows[:, :, columns]
            scaled = pivots * rows
            matrices -= rows.transpose(0, 2, 1) * scaled
        else:
            # Through the pivots' Cholesky root, which keeps the matrices symmetric.
            sign = 1.0 if is_entry else -1.0
            root = np.linalg.inv(np.linalg.cholesky(sign * rows[:, :, columns]))
            white, back = root @ rows, sign * root.transpose(0, 2, 1)
            pivots, scaled = back @ root, back @ white
            matrices -= sign * (white.transpose(0, 2, 1) @ white)
        if not is_entry:
            scaled = -scaled
        scaled[:, :, columns] = -pivots
        matrices[:, columns] = scaled
        matrices[:, :, columns] = scaled.transpose(0, 2, 1)
        if not is_whole:
            self._matrices[problems] = matrices


def _solve(matrices: Floats, vectors: Floats) -> Floats:
    return np.asarray(np.linalg.solve(matrices, vectors[..., None])[..., 0], dtype=float)
