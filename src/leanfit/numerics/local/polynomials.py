"""Weighted polynomials about some centres, each fitted to its nearest points."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from math import comb
from typing import TypeVar

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.threads import in_parallel

_Out = TypeVar("_Out")

_BLOCK_CELLS = 40_000  # centres times points, which keeps a block's terms in the cache
_FEWEST_IN_BLOCK = 256
_BLOCKS_AT_ONCE = 64
_NARROW_SPAN = 0.02  # under which a search tree finds neighbours sooner than a scan
_WELL_POSED = 1e-6  # the least eigenvalue of scaled cross-products that can be trusted
_EPSILON = float(np.finfo(float).eps)


def n_terms(n_axes: int, degree: int) -> int:
    return comb(n_axes + degree, degree)


def n_neighbours(n_points: int, span: float) -> int:
    return min(n_points, int(n_points * min(span, 1) + 1e-5))


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """A ball about each centre. Points that are near each other must be near in their order."""

    points: Floats
    centres: Floats
    radii: Floats
    degree: int
    span: float

    @classmethod
    def around(cls, points: Floats, centres: Floats, degree: int, span: float) -> "Neighbourhoods":
        """A single coordinate must be sorted."""
        radii = _distance_to(points, centres, n_neighbours(points.shape[1], span))
        # Round-off must not give the farthest neighbour a weight.
        return cls(points, centres, radii * (max(span, 1) ** 0.5 - 4 * _EPSILON), degree, span)

    @property
    def n_terms(self) -> int:
        return n_terms(len(self.points), self.degree)

    @cached_property
    def blocks(self) -> list[tuple[slice, Ints]]:
        """Runs of points, each with the centres that may reach it."""
        n_points, n_centres = self.points.shape[1], len(self.radii)
        size = max(int(_BLOCK_CELLS / (n_centres * min(2 * self.span, 1))), _FEWEST_IN_BLOCK)
        if n_points <= size:
            return [(slice(None), np.arange(n_centres))]
        starts = np.arange(0, n_points, size)
        lows, highs = (f.reduceat(self.points, starts, axis=1).T for f in (np.minimum, np.maximum))
        blocks = []
        for start, low, high in zip(starts.tolist(), lows, highs, strict=True):
            gaps = self.centres - self.centres.clip(low[:, None], high[:, None])
            is_near = np.square(gaps).sum(axis=0) < np.square(self.radii)
            blocks.append((slice(start, start + size), np.flatnonzero(is_near)))
        return blocks

    def over_blocks(self, work: Callable[[slice, Ints], _Out]) -> Iterator[_Out]:
        for first in range(0, len(self.blocks), _BLOCKS_AT_ONCE):
            batch = self.blocks[first : first + _BLOCKS_AT_ONCE]
            yield from in_parallel(lambda block: work(*block), batch)

    def terms(self, rows: slice | Ints, near: Ints, spare: int = 0) -> tuple[Floats, Floats]:
        """The terms, as (centres, terms, points), in units of the radius; and tricube weights."""
        points, n_axes = self.points[:, rows], len(self.points)
        terms = np.empty((max(self.n_terms, 1 + n_axes) + spare, len(near), points.shape[1]))
        terms[0] = 1.0
        linear = terms[1 : 1 + n_axes]
        np.subtract(points[:, None], self.centres[:, near, None], out=linear)
        linear *= 1 / self.radii[near, None]
        squares = np.einsum("ijk,ijk->jk", linear, linear)
        if self.degree == 2:
            filled = 1 + n_axes
            for axis in range(n_axes):
                np.multiply(linear[axis], linear[axis:], terms[filled : filled + n_axes - axis])
                filled += n_axes - axis
        np.minimum(squares, 1.0, out=squares)
        closeness = np.sqrt(squares)
        closeness *= squares
        np.subtract(1.0, closeness, out=closeness)
        np.multiply(closeness, closeness, out=squares)
        squares *= closeness
        return terms[: self.n_terms + spare].swapaxes(0, 1), squares

    def fit(self, response: Floats, weights: Floats | None) -> "Polynomials":
        size = self.n_terms

        def cross(rows: slice, near: Ints) -> tuple[Ints, Floats]:
            terms, closeness = self.terms(rows, near, spare=1)
            terms[:, size] = response[rows]
            if weights is not None:
                closeness *= weights[rows]
            return near, (terms[:, :size] * closeness[:, None]) @ terms.swapaxes(1, 2)

        products = np.zeros((len(self.radii), size, size + 1))
        for near, part in self.over_blocks(cross):
            products[near] += part
        scales = _inverse_roots(products.diagonal(axis1=1, axis2=2))[..., None]
        values, vectors = np.linalg.eigh(products[..., :size] * scales * scales.swapaxes(1, 2))
        roots = scales * vectors / np.sqrt(np.maximum(values, _WELL_POSED))[:, None]
        effects = (products[:, None, :, size] @ roots)[:, 0]
        ranks = np.full(len(roots), size)
        for centre in np.flatnonzero(values[:, 0] < _WELL_POSED).tolist():
            roots[centre], effects[centre], ranks[centre] = self._careful(centre, response, weights)
        return Polynomials(self, weights, roots, effects, ranks)

    def _careful(
        self, centre: int, response: Floats, weights: Floats | None
    ) -> tuple[Floats, Floats, int]:
        """One polynomial by singular values, with the least coefficients if several would do."""
        squares = np.square(self.points - self.centres[:, centre, None]).sum(axis=0)
        rows = np.flatnonzero(squares < self.radii[centre] ** 2)
        (terms,), (closeness,) = self.terms(rows, np.array([centre]))
        heights = np.sqrt(closeness if weights is None else closeness * weights[rows])
        terms = terms * heights
        scales = _inverse_roots(np.square(terms).sum(axis=1))[:, None]
        root, effects = np.zeros((self.n_terms, self.n_terms)), np.zeros(self.n_terms)
        left, values, right = np.linalg.svd(terms * scales, full_matrices=False)
        rank = int(np.count_nonzero(values > 100 * _EPSILON * values.max(initial=0)))
        root[:, :rank] = scales * left[:, :rank] / values[:rank]
        effects[:rank] = right[:rank] @ (response[rows] * heights)
        return root, effects, rank


@dataclass(frozen=True, eq=False)
class Polynomials:
    """Only each polynomial's value and slopes at its centre matter. Those are its features."""

    neighbourhoods: Neighbourhoods
    weights: Floats | None
    roots: Floats  # each times its transpose inverts a centre's cross-products
    effects: Floats  # a root times these gives the coefficients
    ranks: Ints

    @property
    def is_deficient(self) -> Bools:
        return np.asarray(self.ranks < self.neighbourhoods.n_terms)

    @property
    def features(self) -> Floats:
        """As (centres, 1 + coordinates)."""
        return np.asarray(self._readers @ self.effects[..., None])[..., 0]

    def shares(self, rows: slice, near: Ints) -> Floats:
        """What these points' responses add to each feature, as (centres, features, points)."""
        terms, closeness = self.neighbourhoods.terms(rows, near)
        if self.weights is not None:
            closeness *= self.weights[rows]
        shares: Floats = self._readers[near] @ (self.roots[near].swapaxes(1, 2) @ terms)
        shares *= closeness[:, None]
        return shares

    @cached_property
    def _readers(self) -> Floats:
        places = self.neighbourhoods
        readers = np.zeros((len(self.roots), 1 + len(places.points), places.n_terms))
        readers[:, : places.n_terms] = self.roots[:, : readers.shape[1]]
        readers[:, 1:] /= places.radii[:, None, None]
        return readers


def _inverse_roots(squares: Floats) -> Floats:
    return np.asarray(1 / np.sqrt(np.where(squares > 0, squares, 1.0)))


def _distance_to(points: Floats, centres: Floats, rank: int) -> Floats:
    """From each centre to the point that is nearest but `rank - 1`."""
    n_points = points.shape[1]
    if len(points) == 1:
        firsts, lasts, at = points[0, : n_points - rank + 1], points[0, rank - 1 :], centres[0]
        balanced = (firsts + lasts).searchsorted(2 * at)
        runs = np.array([np.maximum(balanced - 1, 0), np.minimum(balanced, len(firsts) - 1)])
        return np.asarray(np.maximum(at - firsts[runs], lasts[runs] - at).min(axis=0))
    if rank < _NARROW_SPAN * n_points:
        from scipy.spatial import KDTree

        return np.asarray(KDTree(points.T).query(centres.T, [rank])[0][:, 0])

    def scan(some: Floats) -> Floats:
        squares = np.square(points[0] - some[0, :, None])
        for along, at in zip(points[1:], some[1:], strict=True):
            squares += np.square(along - at[:, None])
        squares.partition(rank - 1)
        return np.asarray(np.sqrt(squares[:, rank - 1]))

    step = max(4 * _BLOCK_CELLS // n_points, 1)
    groups = [centres[:, first : first + step] for first in range(0, centres.shape[1], step)]
    return np.concatenate(in_parallel(scan, groups))
