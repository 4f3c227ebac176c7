"""The triangular factor of `[1 | X | y]`: all that least squares needs to know of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.linalg import lapack

from leanfit.numerics.arrays import Bools, Floats, Ints, quiet

# A column is aliased when what earlier columns leave of it is this share of its spread, or is
# lost in the round-off of its own values. Neither depends on its units.
RANK_TOLERANCE = 1e-10
_ROUND_OFF = 1e-13
# The response is held to stricter limits: a tiny residual is still a residual.
_PERFECT_TOLERANCE = 1e-13
_PERFECT_ROUND_OFF = 4e-15


@dataclass(frozen=True, eq=False)
class Triangle:
    """R such that R'R is the weighted cross-product of the columns, each less its `shift`."""

    factor: Floats
    shift: Floats
    n_rows: int

    @staticmethod
    def merge(parts: Sequence["Triangle"]) -> "Triangle":
        """The triangle of all the parts' rows together."""
        if len(parts) == 1:
            return parts[0]
        shift = parts[0].shift
        stacked = np.concatenate([part.shifted_by(shift) for part in parts])
        return Triangle(triangular(stacked), shift, sum(part.n_rows for part in parts))

    def shifted_by(self, shift: Floats | float) -> Floats:
        """The factor under another shift. The constant comes first, so only one row changes."""
        factor = self.factor.copy()
        factor[0] += factor[0, 0] * (self.shift - shift)
        return factor

    def select(self, columns: Ints) -> "Triangle":
        """The triangle of some columns, which start with the constant and end with the response."""
        return Triangle(triangular(self.factor[:, columns]), self.shift[columns], self.n_rows)

    @cached_property
    def unshifted(self) -> Floats:
        return self.shifted_by(0.0)

    @cached_property
    def spread(self) -> Floats:
        """Each column's root sum of squares about its mean."""
        return norms(self.factor[1:])

    @cached_property
    def tolerance(self) -> Floats:
        """For each column, the size below which what is left of it counts as nothing."""
        size = np.hypot(self.spread, self.unshifted[0])
        tolerance: Floats = np.maximum(RANK_TOLERANCE * self.spread, _ROUND_OFF * size)
        tolerance[-1] = max(_PERFECT_TOLERANCE * self.spread[-1], _PERFECT_ROUND_OFF * size[-1])
        return tolerance

    def eliminate(self, columns: Ints | None, intercept: bool) -> tuple[Ints, Floats]:
        """Fit the response to `columns` (by default all) in order, passing over aliased ones.

        Returns the columns kept, and the triangle of those with the response.
        """
        last = len(self.shift) - 1
        factor = self.factor if intercept else self.unshifted
        if columns is None and intercept:
            order = np.arange(last + 1)
        else:
            order = np.append(np.arange(1, last) if columns is None else columns, last)
            factor = triangular(factor[:, order])
        is_small = np.abs(factor.diagonal()[:-1]) <= self.tolerance[order[:-1]]
        if is_small.any():
            kept, factor = _pass_over_aliased(factor, self.tolerance[order], int(is_small.argmax()))
            order = order[kept]
        return order[:-1], factor


def triangular(matrix: Floats) -> Floats:
    """The square R of a Householder QR, with rows of zeros if the matrix is short."""
    n_rows, width = matrix.shape
    is_large = width > 128  # and so worth the blocked routine
    packed = (lapack.dgeqrt(min(32, n_rows), matrix) if is_large else lapack.dgeqrf(matrix))[0]
    if n_rows < width:
        packed = np.concatenate([packed, np.zeros((width - n_rows, width))])
    return np.where(_upper(width), packed[:width], 0.0)


def inverse(factor: Floats) -> Floats:
    """The inverse of an upper triangle."""
    return np.asarray(lapack.dtrtri(factor)[0]) if len(factor) else factor


def norms(matrix: Floats) -> Floats:
    """The length of each column, without overflow."""
    return np.asarray(np.hypot.reduce(matrix, axis=0, initial=0.0))


@quiet
def inflation(factor: Floats) -> float:
    """The largest variance inflation among the columns.

    Working from cross-products multiplies round-off by about this, and QR by its root.
    """
    if not factor.diagonal().all():
        return np.inf
    unit = inverse(factor / np.sqrt((factor * factor).sum(axis=0)))
    largest = float((unit * unit).sum(axis=1).max())
    return largest if largest >= 0.5 else np.inf


@lru_cache(maxsize=64)
def _upper(width: int) -> Bools:
    return np.triu(np.ones((width, width), dtype=bool))


def _pass_over_aliased(factor: Floats, tolerance: Floats, first: int) -> tuple[list[int], Floats]:
    """Restore the triangle as columns go. Each that goes leaves a row for later ones to absorb."""
    factor, kept, last = factor.copy(), list(range(first)), len(factor) - 1
    for column in range(first, last + 1):
        rest = factor[len(kept) : column + 1, column:]
        length = np.hypot.reduce(rest[:, 0], initial=0.0)
        if length <= tolerance[column] and column < last:
            continue
        kept.append(column)
        if len(rest) > 1 and length:
            mirror = rest[:, 0] / length
            mirror[0] += np.copysign(1.0, mirror[0])
            rest -= np.outer(mirror / abs(mirror[0]), mirror @ rest)
            rest[1:, 0] = 0.0
    return kept, factor[: len(kept), kept]
