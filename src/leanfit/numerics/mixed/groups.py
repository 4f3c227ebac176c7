"""The random effects of one grouping factor, and sums over its levels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from leanfit.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each level has its own coefficient for each of `columns`."""

    codes: Ints  # each row's level. In new rows, -1 is a level that the fit never saw
    n_levels: int
    columns: Floats  # effects × rows
    sizes: tuple[int, ...]  # of the runs of effects that are correlated with each other

    @property
    def width(self) -> int:
        return len(self.columns)

    @property
    def n_effects(self) -> int:
        return self.width * self.n_levels

    @property
    def runs(self) -> list[slice]:
        return slices(self.sizes)

    def taking(self, rows: slice) -> "Grouping":
        return replace(self, codes=self.codes[rows], columns=self.columns[:, rows])

    def products(self, others: Floats) -> Floats:
        """Within each level, other columns times these: others × effects × levels."""
        products = np.empty((len(others), self.width, self.n_levels))
        for effect, column in enumerate(self.columns):
            products[:, effect] = level_sums(others * column, self.codes, self.n_levels)
        return products

    def combine(self, effects: Floats) -> Floats:
        """What effects (… × effects × levels) add to each row. A new level's are zero."""
        added = np.einsum("...an,an->...n", effects[..., self.codes], self.columns)
        return np.asarray(added * (self.codes >= 0))

    def parents_in(self, other: "Grouping") -> Ints | None:
        """The level of `other` that holds each of these levels, if they are nested in it."""
        parents = np.zeros(self.n_levels, dtype=np.intp)
        parents[self.codes] = other.codes
        return parents if np.array_equal(parents[self.codes], other.codes) else None

    def varies(self, values: Floats | Ints) -> bool:
        """Whether two rows of any one level have different values."""
        own = np.zeros(self.n_levels)
        own[self.codes] = values
        return bool((own[self.codes] != values).any())

    def sparse(self) -> Any:
        """Z: a column for each effect and level, with the levels varying fastest."""
        from scipy.sparse import csr_array

        at = self.codes[:, None] + self.n_levels * np.arange(self.width)
        starts = np.arange(0, at.size + 1, self.width)
        shape = len(self.codes), self.n_effects
        return csr_array((self.columns.T.ravel(), at.ravel(), starts), shape=shape)


def level_sums(values: Floats, codes: Ints, n_levels: int) -> Floats:
    """Sum the last axis within levels."""
    sums = [np.bincount(codes, row, n_levels) for row in values.reshape(-1, len(codes))]
    return np.array(sums, dtype=float).reshape(*values.shape[:-1], n_levels)


def slices(sizes: Sequence[int]) -> list[slice]:
    """Consecutive runs of these sizes."""
    return [slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))]
