"""Exact degrees of freedom and standard errors of a loess surface, without a rows × rows matrix.

The smoother's matrix is L = BV. V takes the responses to the vertices' features, and B blends the
features at each row. Every trace then follows from VB, VVᵀ and BᵀB, which have a row for each
feature, and which are summed over blocks of rows. With weights, L acts on weighted responses.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.local.polynomials import Polynomials
from leanfit.numerics.local.smoother import Smoother

_MOST_DENSE = 1_500  # features, beyond which their matrices are sparse
_POINTS_AT_ONCE = 512


@dataclass(frozen=True, eq=False)
class Uncertainty:
    smoother: Smoother
    leverage: Floats  # the diagonal of L
    returned: Any  # VB
    covariance: Any  # VVᵀ
    blended: Any  # BᵀB

    @cached_property
    def trace(self) -> float:
        return float(self.leverage.sum())

    @cached_property
    def n_parameters(self) -> float:
        """The equivalent number of parameters: the trace of LLᵀ."""
        return float((self.covariance * self.blended).sum())

    @property
    def df_residual(self) -> float:
        """The trace of (I − L)(I − L)ᵀ: the residual sum of squares in error variances."""
        df = len(self.leverage) - 2 * self.trace + self.n_parameters
        return df if df > 1e-8 * len(self.leverage) else 0.0

    @cached_property
    def df_squared(self) -> float:
        """The trace of that matrix's square."""
        once, twice = self.returned, self.covariance @ self.blended
        cubic = (once * (2 * once - 4 * twice).T).sum() + (twice * twice.T).sum()
        return float(len(self.leverage) - 4 * self.trace + 4 * self.n_parameters + cubic)

    @property
    def df_lookup(self) -> float:
        """Of the t distribution that intervals use, by Satterthwaite's approximation."""
        return self.df_residual**2 / self.df_squared if self.df_residual else np.nan

    def unit_variance(self, points: Floats) -> Floats:
        """The surface's variance at points within the cells, for an error variance of 1."""
        cells, variance = self.smoother.cells, np.empty(points.shape[1])
        order = cells.leaf_of(points).argsort()
        for first in range(0, len(order), _POINTS_AT_ONCE):
            rows = order[first : first + _POINTS_AT_ONCE]
            features, basis = _basis(*cells.blend(points.take(rows, axis=1)))
            spread = self.covariance[features[:, None], features] @ basis
            variance[rows] = np.einsum("ij,ij->j", spread, basis)
        return np.maximum(variance, 0.0)


def uncertainty(smoother: Smoother) -> Uncertainty:
    places, cells, weights = smoother.neighbourhoods, smoother.cells, smoother.weights
    width = len(places.points) + 1

    def measure(rows: slice, near: Ints) -> tuple[Floats, list[tuple[Ints, Ints, Floats]]]:
        used, basis = _basis(*cells.blend(places.points[:, rows]))
        reached = _features(near, width)
        shares = smoother.plain.shares(rows, near).reshape(len(reached), basis.shape[1])
        if weights is not None:
            heights = np.sqrt(weights[rows])
            basis *= heights
            shares /= heights
        _, in_basis, in_shares = np.intersect1d(used, reached, True, return_indices=True)
        return np.einsum("ij,ij->j", basis[in_basis], shares[in_shares]), [
            (reached, used, shares @ basis.T),
            (reached, reached, shares @ shares.T),
            (used, used, basis @ basis.T),
        ]

    sums, leverages = [_Sum(len(places.radii) * width) for _ in range(3)], []
    for leverage, parts in places.over_blocks(measure):
        leverages.append(leverage)
        for total, part in zip(sums, parts, strict=True):
            total.add(*part)
    return Uncertainty(smoother, np.concatenate(leverages), *(total.matrix() for total in sums))


def centre_variance(polynomials: Polynomials) -> Floats:
    """The variance of each polynomial's value at its centre, for an error variance of 1."""
    weights, variance = polynomials.weights, np.zeros(len(polynomials.ranks))
    for rows, near in polynomials.neighbourhoods.blocks:
        squares = np.square(polynomials.shares(rows, near)[:, 0])
        variance[near] += (squares if weights is None else squares / weights[rows]).sum(axis=1)
    return variance


def _features(vertices: Ints, width: int) -> Ints:
    return (vertices[:, None] * width + np.arange(width)).ravel()


def _basis(vertices: Ints, weights: Floats) -> tuple[Ints, Floats]:
    """The features that some points use, and the weight of each at each point."""
    width, _, n_points = weights.shape
    is_used = np.zeros(vertices.max() + 1, dtype=bool)
    is_used[vertices] = True
    used = _features(np.flatnonzero(is_used), width)
    firsts = ((is_used.cumsum() - 1) * (width * n_points))[vertices] + np.arange(n_points)
    cells = firsts + np.arange(0, width * n_points, n_points)[:, None, None]
    basis = np.bincount(cells.ravel(), weights.ravel(), len(used) * n_points)
    return used, np.asarray(basis.reshape(len(used), n_points), dtype=float)


class _Sum:
    """A square matrix that is added to in small dense parts."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._dense = np.zeros((size, size)) if size <= _MOST_DENSE else None
        self._parts: list[Any] = []

    def add(self, rows: Ints, columns: Ints, part: Floats) -> None:
        if self._dense is None:
            self._add_sparse(rows, columns, part)
        elif part.shape == self._dense.shape:
            self._dense += part
        else:
            self._dense[rows[:, None], columns] += part

    def matrix(self) -> Any:
        return sum(self._parts[1:], self._parts[0]) if self._dense is None else self._dense

    def _add_sparse(self, rows: Ints, columns: Ints, part: Floats) -> None:
        from scipy.sparse import csr_array

        down, across = part.nonzero()
        entries = part[down, across], (rows[down], columns[across])
        self._parts.append(csr_array(entries, shape=(self._size, self._size)))
        # Merging parts of like size keeps both the time and the memory near the total's own.
        while len(self._parts) > 1 and 2 * self._parts[-1].nnz >= self._parts[-2].nnz:
            self._parts.append(self._parts.pop() + self._parts.pop())
