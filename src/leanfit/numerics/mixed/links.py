"""B, the products of a tier's effects with the core's columns, in the notation of `tiers`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints

_CHUNK_CELLS = 1_000_000
_MOST_PAIRS = 6_000_000  # which take about 100 MB


class DenseLinks(NamedTuple):
    """B, for the core's columns."""

    products: Floats  # columns × effects × levels

    def absorbed(self, gain: Floats) -> Floats:
        """B'KB."""
        flat = self.products.reshape(len(self.products), -1)
        return flat @ times(self.products, gain).reshape(flat.shape).T

    def combined(self, weights: Floats) -> Floats:
        """For each row of `weights`, that combination of the columns."""
        flat = weights @ self.products.reshape(len(self.products), -1)
        return flat.reshape(len(weights), *self.products.shape[1:])

    def quadratic(self, inverse: Floats) -> Floats:
        """Each level's BWB'."""
        return paired(self.products, self.combined(inverse))

    def entries(self, inverse: Floats, columns: Ints, levels: Ints) -> Floats:
        """BW at some of its columns (a row of them for each effect), each for one level."""
        return self.combined(inverse)[columns, :, levels].transpose(0, 2, 1)


@dataclass(frozen=True, eq=False)
class SparseLinks:
    """The same, where each level meets few of the core's columns."""

    products: Any  # (levels × effects) × columns, in compressed rows
    width: int

    def absorbed(self, gain: Floats) -> Floats:
        from scipy.sparse import bsr_array

        if self._pairs is not None:
            half = (self._pairs.T @ gain.ravel()).reshape(self.products.shape[1], -1)
            return np.asarray(half + half.T)
        steps = np.arange(gain.shape[-1] + 1)
        blocks = bsr_array((gain.transpose(2, 0, 1), steps[:-1], steps)).tocsr()
        return np.asarray((self.products.T.tocsr() @ (blocks @ self.products)).toarray())

    def combined(self, weights: Floats) -> Floats:
        return np.asarray((self.products @ weights.T).reshape(-1, self.width, len(weights)).T)

    def quadratic(self, inverse: Floats) -> Floats:
        if self._pairs is not None:
            half = (self._pairs @ inverse.ravel()).reshape(self.width, self.width, -1)
            return np.asarray(half + half.transpose(1, 0, 2))
        blocks = []
        for _, part, spread in self._chunks(inverse):
            rows = np.repeat(np.arange(part.shape[0]), np.diff(part.indptr))
            values = spread[rows // self.width, :, part.indices] * part.data[:, None]
            sums = [np.bincount(rows, column, part.shape[0]) for column in values.T]
            blocks.append(np.reshape(sums, (self.width, -1, self.width)).transpose(0, 2, 1))
        return np.concatenate(blocks, axis=-1)

    def entries(self, inverse: Floats, columns: Ints, levels: Ints) -> Floats:
        entries = np.zeros((len(columns), len(levels), self.width))
        for first, _, spread in self._chunks(inverse):
            rows = np.flatnonzero((levels >= first) & (levels < first + len(spread)))
            entries[:, rows] = spread[levels[rows] - first, :, columns[:, rows]]
        return entries.transpose(0, 2, 1)

    @cached_property
    def _pairs(self) -> Any:
        """The products of a level's entries in pairs, by effects and level, and by columns.

        Both B'KB and BWB' are linear in these. There is none if they would be too many.
        """
        from scipy.sparse import coo_array

        links, n_columns = self.products, self.products.shape[1]
        n_levels = links.shape[0] // self.width
        level, effect = np.divmod(links.tocoo().row, self.width)
        entries = np.arange(links.nnz)
        n_later = links.indptr[self.width :: self.width][level] - entries
        if n_later.sum() > _MOST_PAIRS:
            return None
        starts = n_later.cumsum() - n_later
        second = np.arange(n_later.sum()) + (entries - starts).repeat(n_later)
        values = links.data.repeat(n_later) * links.data[second]
        values[starts] /= 2  # an entry with itself, which both halves count
        rows = (effect * self.width * n_levels + level).repeat(n_later) + effect[second] * n_levels
        columns = (links.indices * np.int64(n_columns)).repeat(n_later) + links.indices[second]
        return coo_array((values, (rows, columns)), (self.width**2 * n_levels, n_columns**2))

    def _chunks(self, inverse: Floats) -> Iterator[tuple[int, Any, Floats]]:
        """For a few levels at a time: the first of them, their B, and their BW."""
        step, inverse = max(_CHUNK_CELLS // (self.width * len(inverse)), 1), inverse.copy("C")
        for first in range(0, self.products.shape[0] // self.width, step):
            part = self.products[first * self.width : (first + step) * self.width]
            yield first, part, (part @ inverse).reshape(-1, self.width, len(inverse))


def times(left: Floats, right: Floats) -> Floats:
    """Each level's LR."""
    return np.asarray(np.einsum("abm,bcm->acm", left, right))


def crossed(left: Floats, right: Floats) -> Floats:
    """Each level's LR'."""
    return np.asarray(np.einsum("abm,cbm->acm", left, right))


def paired(left: Floats, right: Floats) -> Floats:
    """Each level's L'R."""
    return np.asarray(np.einsum("bam,bcm->acm", left, right))
