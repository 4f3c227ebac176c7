"""Thin-plate regression splines (Wood 2003).

A thin-plate spline is a low polynomial plus a radial function about every knot. The regression
spline keeps only the leading eigenvectors of the radial functions' matrix.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations_with_replacement
from math import comb

import numpy as np
from scipy.linalg import blas

from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.threads import in_parallel

MOST_KNOTS = 2_000
MOST_VARIABLES = 3
_DENSE_KNOTS = 70  # Up to here, a whole eigen-decomposition is the quicker.
_CHUNK_CELLS = 100_000
# A direction that bends less than this share of the most is lost in round-off.
_LEAST_BENDING = 1e-15


def n_polynomials(n_variables: int) -> int:
    """How many functions the penalty leaves alone, the constant among them."""
    return comb(_order(n_variables) + n_variables - 1, n_variables)


def default_size(n_variables: int) -> int:
    return n_polynomials(n_variables) + (8, 27, 100)[n_variables - 1]


def distinct(points: Floats) -> tuple[Floats, Ints]:
    """The distinct points in sorted order, with a row for each variable, and their counts."""
    ordered = np.sort(points) if len(points) == 1 else points[:, np.lexsort(points[::-1])]
    is_new = np.append(True, (ordered[:, 1:] != ordered[:, :-1]).any(axis=0))
    starts = np.flatnonzero(is_new)
    return ordered[:, starts], np.diff(starts, append=len(is_new))


@dataclass(frozen=True, eq=False)
class Basis(ABC):
    """Functions of some variables: first the `n_free` polynomials, and then the bent ones.

    None is constant, and each averages zero on the data. The penalty, which measures bending, is
    the sum of squares of the bent functions' coefficients.
    """

    origin: Floats
    unit: float
    knots: Floats  # less the origin, and in those units
    n_free: int

    def __call__(self, points: Floats) -> Floats:
        """A row for each function, and a column for each point."""
        values, points = np.empty((self.width, points.shape[1])), (points - self.origin) / self.unit

        def fill(chunk: slice) -> None:
            values[:, chunk] = self._at(points[:, chunk])

        in_parallel(quiet(fill), _chunks(points.shape[1], _CHUNK_CELLS // self.width))
        return values

    @property
    @abstractmethod
    def width(self) -> int: ...

    @abstractmethod
    def _at(self, points: Floats) -> Floats: ...


@dataclass(frozen=True, eq=False)
class _Cubics(Basis):
    """In one variable each function is a cubic between knots, and straight beyond them."""

    pieces: Floats  # by power of the distance from the piece's start, by function, and by piece

    @property
    def width(self) -> int:
        return int(self.pieces.shape[1])

    def _at(self, points: Floats) -> Floats:
        piece, distance = self._locate(points[0])
        values: Floats = self.pieces[3].take(piece, axis=1, mode="clip")
        term = np.empty_like(values)
        for power in (2, 1, 0):
            values *= distance
            values += self.pieces[power].take(piece, axis=1, out=term, mode="clip")
        return values

    def centred(self, points: Floats, shares: Floats) -> "_Cubics":
        piece, distance = self._locate(points[0])
        pieces, means = self.pieces.copy(), np.zeros(self.width)
        for coefficients in pieces:
            means += coefficients @ np.bincount(piece, shares, pieces.shape[2])
            shares = shares * distance
        pieces[0] -= means[:, None]
        return replace(self, pieces=pieces)

    def _locate(self, x: Floats) -> tuple[Ints, Floats]:
        piece = np.searchsorted(self.knots[0], x)
        return piece, x - self.knots[0].take(piece - 1, mode="clip")


@dataclass(frozen=True, eq=False)
class _Radials(Basis):
    weights: Floats  # by bent function and by knot
    means: Floats

    @property
    def width(self) -> int:
        return len(self.means)

    def _at(self, points: Floats) -> Floats:
        values = np.empty((self.width, points.shape[1]))
        values[: self.n_free] = _polynomials(points)[1:]
        for chunk in _chunks(points.shape[1], _CHUNK_CELLS // self.knots.shape[1]):
            radial = _radial(self.knots, points[:, chunk], self.unit)
            values[self.n_free :, chunk] = self.weights @ radial
        values -= self.means[:, None]
        return values


def thin_plate(points: Floats, counts: Ints, size: int) -> Basis:
    """The basis that spans `size` functions with the constant, from what `distinct` gives."""
    origin = points[:, points.shape[1] // 2, None].copy()
    unit = float(np.abs(points - origin).max())
    points, shares = (points - origin) / unit, counts / counts.sum()
    knots = _thinned(points, max(MOST_KNOTS, 2 * size))
    n_free = n_polynomials(len(points)) - 1
    if len(points) == 1:
        x = knots[0]
        weights = _bent(knots, size, partial(_cubic_product, x))
        return _Cubics(origin, unit, knots, n_free, _pieces(x, weights)).centred(points, shares)
    times = _radial_product(knots, unit)
    weights = _bent(knots, size, times)
    radial_means = times(shares) if knots is points else _radial_sums(knots, points, shares, unit)
    means = np.append(_polynomials(points)[1:] @ shares, weights @ radial_means)
    return _Radials(origin, unit, knots, n_free, weights, means)


def _chunks(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]


def _order(n_variables: int) -> int:
    """Of the derivative that is penalised: the lowest that gives a visibly smooth surface."""
    return 2 if n_variables < 3 else 3


def _polynomials(points: Floats) -> Floats:
    factors = np.vstack([np.ones(points.shape[1]), points])
    choices = combinations_with_replacement(factors, _order(len(points)) - 1)
    return np.array([np.prod(choice, axis=0) for choice in choices])


def _thinned(points: Floats, most: int) -> Floats:
    """Evenly spaced quantiles of one variable, or a fixed sample of several."""
    count = points.shape[1]
    if count <= most:
        return points
    if len(points) == 1:
        return points[:, np.linspace(0, count - 1, most).round().astype(np.intp)]
    return points[:, np.random.default_rng(0).choice(count, most, replace=False)]


@quiet
def _radial(knots: Floats, points: Floats, unit: float) -> Floats:
    """r² log r in two variables and r³ in three, apart from a positive factor.

    The logarithm is of the distance in the data's own units, on which the eigenvectors depend.
    """
    left = np.vstack([-2 * knots, np.square(knots).sum(axis=0), np.ones(knots.shape[1])])
    right = np.vstack([points, np.ones(points.shape[1]), np.square(points).sum(axis=0)])
    squares: Floats = left.T @ right
    np.maximum(squares, 1e-100, out=squares)
    if len(knots) == 2:
        factors = np.log(squares)
        factors += 2 * np.log(unit)
    else:
        factors = np.sqrt(squares)
    squares *= factors
    return squares


def _radial_sums(knots: Floats, points: Floats, shares: Floats, unit: float) -> Floats:
    """Each knot's function, averaged over the points."""
    chunks = _chunks(len(shares), _CHUNK_CELLS // knots.shape[1])
    sums = in_parallel(lambda at: _radial(knots, points[:, at], unit) @ shares[at], chunks)
    return np.asarray(sum(sums))


def _radial_product(knots: Floats, unit: float) -> Callable[[Floats], Floats]:
    """Multiplies by the radial matrix. It is symmetric, so only one half is built or read."""
    count = knots.shape[1]
    half = np.zeros((count, count))
    for chunk in _chunks(count, _CHUNK_CELLS // count):
        half[chunk, : chunk.stop] = _radial(knots[:, chunk], knots[:, : chunk.stop], unit)
    return lambda given: (blas.dsymv if given.ndim == 1 else blas.dsymm)(1.0, half.T, given)


def _cubic_product(x: Floats, vectors: Floats) -> Floats:
    """The matrix of |x - x'|³ times some columns, by running sums over sorted x."""
    sums = np.empty((4, *vectors.T.shape))
    sums[0] = vectors.T
    for power in range(3):
        np.multiply(sums[power], x, out=sums[power + 1])
    np.add.accumulate(sums, axis=-1, out=sums)
    sums -= sums[..., -1:] / 2
    return np.asarray(2 * (((sums[0] * x - 3 * sums[1]) * x + 3 * sums[2]) * x - sums[3]).T)


def _leading(knots: Floats, size: int, times: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
    """The eigenvalues of the radial matrix that are largest in size, and their vectors."""
    count = knots.shape[1]
    if count <= max(_DENSE_KNOTS, 4 * size):
        values, vectors = np.linalg.eigh(times(np.eye(count)))
        largest = np.argsort(-np.abs(values))[:size]
        return values[largest], vectors[:, largest]
    from scipy.sparse.linalg import LinearOperator, eigsh

    operator = LinearOperator((count, count), times, dtype=float)
    values, vectors = eigsh(operator, size, v0=np.sin(np.arange(count) ** 2 + 1.0), tol=1e-10)
    return values, vectors


def _bent(knots: Floats, size: int, times: Callable[[Floats], Floats]) -> Floats:
    """Each bent function's weight on each knot, such that the penalty is a sum of squares."""
    values, vectors = _leading(knots, size, times)
    # The weights must be orthogonal to the polynomials, or the bending would be infinite.
    constraints = _polynomials(knots) @ vectors
    allowed = np.linalg.svd(constraints)[2][len(constraints) :]
    bending, directions = np.linalg.eigh((allowed * values) @ allowed.T)
    bending = np.maximum(bending, _LEAST_BENDING * np.abs(values).max())
    return np.asarray((directions / np.sqrt(bending)).T[::-1] @ allowed @ vectors.T)


def _pieces(x: Floats, weights: Floats) -> Floats:
    """The cubics of x and of the bent functions. Piece 0 lies before the first knot.

    The third derivative jumps at each knot by twelve times its weight, and the rest follows by
    integrating from the left.
    """
    pieces = np.zeros((4, len(weights) + 1, len(x) + 1))
    pieces[0, 0], pieces[1, 0] = np.append(x[0], x), 1.0
    value, slope, square, cube = pieces[:, 1:]
    gaps, inner, distance = np.diff(x), np.s_[:, 1:-1], x - x[0]
    cube[inner] = 2 * np.cumsum(weights[:, :-1], axis=1)
    square[:, 2:-1] = np.cumsum(3 * cube[inner] * gaps, axis=1)[:, :-1]
    slope[:, 2:] = np.cumsum((2 * square[inner] + 3 * cube[inner] * gaps) * gaps, axis=1)
    slope -= 3 * (weights @ distance**2)[:, None]
    rises = (slope[inner] + (square[inner] + cube[inner] * gaps) * gaps) * gaps
    value[:, 2:] = np.cumsum(rises, axis=1)
    value += (weights @ distance**3)[:, None]
    return pieces
