"""Recombine a penalised model's columns, so that their cross-products lose no digits.

The unpenalised columns become orthonormal. Each curve's other columns become orthogonal to those
and to each other, which leaves its penalty a sum of squares (Demmler and Reinsch 1975).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.smoothness import Penalty
from leanfit.numerics.triangle import Triangle, inverse, triangular

# Holds a separated estimate finite. Any other it moves by about this share.
_RIDGE = 1e-8
# Past the information of its columns by this many powers of e, a penalty is all or nothing.
_BEYOND = 14.0


@dataclass(frozen=True, eq=False)
class Rotation:
    matrix: Floats  # a row for each new column, which combines the old; the unpenalised come first
    free: Ints  # the old columns that are neither penalised nor aliased
    free_factor: Floats  # their triangle
    penalty: Penalty
    stiff: Floats  # smoothing parameters that leave a few of each curve's columns
    supple: Floats  # and that leave most of them

    @property
    def n_free(self) -> int:
        return len(self.free)

    def of_free(self, coefficients: Floats) -> Floats:
        """The new coefficients for old ones, of which the penalised are zero."""
        rotated = np.zeros(len(self.matrix))
        rotated[: self.n_free] = self.free_factor @ coefficients[self.free]
        return rotated

    def penalty_rows(self, smoothing: Floats) -> Floats:
        """Rows of the old columns whose cross-product is the penalty."""
        roots, n_free = np.sqrt(self.penalty.diagonal(smoothing)), self.n_free
        rows = self.matrix.copy()
        rows[:, self.free] = 0.0
        # The rest of the matrix is orthogonal, so these are the rows of its inverse.
        rows[:n_free] = -self.free_factor @ self.matrix[n_free:, self.free].T @ rows[n_free:]
        rows[:n_free, self.free] = self.free_factor
        return np.asarray(rows * roots[:, None])


def rotation_of(
    triangle: Triangle, bent: Sequence[Ints], free: Ints, intercept: bool, may_separate: bool
) -> Rotation:
    """Aliasing is decided among the `free` columns, in their order. A penalty settles the rest."""
    free, _ = triangle.eliminate(free, intercept)
    order, n_free = np.concatenate([free, *bent]), len(free)
    factor = triangular(triangle.factor[:, order]) if len(order) else np.zeros((0, 0))
    whitener = inverse(factor[:n_free, :n_free]).T
    matrix = np.zeros((len(order), len(triangle.shift)))
    matrix[:n_free, free] = whitener
    members, ranges, start = np.zeros((len(bent), len(order))), [], n_free
    for curve, columns in enumerate(bent):
        own = slice(start, start := start + len(columns))
        _, sizes, turn = np.linalg.svd(factor[n_free : own.stop, own], full_matrices=False)
        matrix[own, columns], matrix[own, free] = turn, -turn @ factor[:n_free, own].T @ whitener
        members[curve, own] = 1.0
        ranges.append(_smoothing_range(sizes, float(np.linalg.norm(factor[:, own])) or 1.0))
    lowest, supple, stiff, highest = np.reshape(ranges, (-1, 4)).T
    ridge = np.where(np.arange(len(order)) < n_free, _RIDGE * may_separate, 0.0)
    penalty = Penalty(members, ridge, lowest, highest)
    return Rotation(matrix, free, factor[:n_free, :n_free], penalty, stiff, supple)


def _smoothing_range(sizes: Floats, whole: float) -> tuple[float, float, float, float]:
    """The least smoothing, two places to start from, and the most."""
    informed = sizes[sizes > 1e-10 * whole]
    logs = 2 * np.log(informed if len(informed) else [whole])
    count = len(logs)
    return logs[-1] - _BEYOND, logs[count * 3 // 4], logs[count // 6], logs[0] + _BEYOND
