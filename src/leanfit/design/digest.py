"""A column's finite values, or a few weighted values that have the same moments."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Floats


@dataclass(frozen=True, eq=False)
class Digest:
    values: Floats
    weights: Floats | None = None
    ends: tuple[float, float] | None = None  # the least and greatest, if `values` may lack them

    @property
    def count(self) -> float:
        return len(self.values) if self.weights is None else float(self.weights.sum())

    @property
    def low(self) -> float:
        return self.ends[0] if self.ends else float(self.values.min())

    @property
    def high(self) -> float:
        return self.ends[1] if self.ends else float(self.values.max())

    @property
    def mean(self) -> float:
        return float(np.average(self.values, weights=self.weights))

    def squares_about(self, centre: float) -> float:
        squares = np.square(self.values - centre)
        return float(squares.sum() if self.weights is None else squares @ self.weights)

    def recurrence(self, degree: int) -> tuple[float, list[float], list[float]]:
        """The origin, centres and lengths of Forsythe's orthogonal polynomials."""
        origin, centres, lengths = self.mean, [], [float(np.sqrt(self.count))]
        values = self.values - origin
        roots = np.ones_like(values) if self.weights is None else np.sqrt(self.weights)
        previous, current = np.zeros_like(values), roots / lengths[0]
        for _ in range(degree):
            centres.append(float((values * current) @ current))
            following = (values - centres[-1]) * current - lengths[-1] * previous
            lengths.append(float(np.linalg.norm(following)))
            previous, current = current, following / lengths[-1]
        return origin, centres, lengths

    def shrunk(self, size: int) -> "Digest":
        """Gauss's quadrature on `size` points, which keeps the moments below twice that order."""
        values, which = np.unique(self.values, return_inverse=True)
        distinct = Digest(
            values, np.bincount(which, self.weights).astype(float), (self.low, self.high)
        )
        if len(values) <= size:
            return distinct
        origin, centres, lengths = distinct.recurrence(size)
        points, axes = np.linalg.eigh(np.diag(centres) + np.diag(lengths[1:-1], -1))
        return Digest(origin + points, self.count * axes[0] ** 2, distinct.ends)

    @staticmethod
    def joined(parts: Sequence["Digest"]) -> "Digest":
        """Of digests that have been shrunk."""
        values = np.concatenate([part.values for part in parts])
        weights = np.concatenate([np.asarray(part.weights) for part in parts])
        return Digest(values, weights, (min(p.low for p in parts), max(p.high for p in parts)))
