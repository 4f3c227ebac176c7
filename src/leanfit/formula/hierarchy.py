"""Marginality: `a` stays in a model while `a:b` does, and `x` while `I(x^2)` does."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

_Models = NDArray[np.bool_]  # a boolean for each term, along the last axis


class Hierarchy:
    """Which terms need which, given the power of each variable in each term."""

    def __init__(self, degrees: Sequence[Mapping[str, int]]) -> None:
        holders = defaultdict(set)
        for position, powers in enumerate(degrees):
            for base in powers:
                holders[base].add(position)
        pairs = [
            (low, high)
            for low, powers in enumerate(degrees)
            for high in set.intersection(*(holders[base] for base in powers))
            if powers != degrees[high] and all(n <= degrees[high][x] for x, n in powers.items())
        ]
        self.is_flat = not pairs
        # needs[j, i] is 1 where term j needs term i. Floats multiply faster than booleans.
        self.needs = np.zeros((len(degrees), len(degrees)), dtype=np.float32)
        for low, high in pairs:
            self.needs[high, low] = 1

    def needed_by(self, terms: _Models) -> _Models:
        """The terms that these terms need."""
        return np.zeros_like(terms) if self.is_flat else terms @ self.needs > 0

    def needing(self, terms: _Models) -> _Models:
        """The terms that need any of these terms."""
        return np.zeros_like(terms) if self.is_flat else terms @ self.needs.T > 0

    def closure(self, terms: _Models) -> _Models:
        """The smallest proper model that holds these terms."""
        return terms | self.needed_by(terms)

    def droppable(self, included: _Models) -> _Models:
        return included if self.is_flat else included & ~self.needed_by(included)

    def addable(self, included: _Models) -> _Models:
        return ~included if self.is_flat else ~included & ~self.needing(~included)
