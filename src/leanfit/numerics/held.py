"""A source of rows for a model whose columns are already in an array."""

from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.blocks import Block


@dataclass(frozen=True, eq=False)
class HeldRows:
    columns: Floats  # columns × rows, without the constant
    response: Floats
    weights: Floats | None = None

    @property
    def n_rows(self) -> int:
        return len(self.response)

    @property
    def width(self) -> int:
        return len(self.columns) + 2

    @property
    def dense_width(self) -> int:
        return self.width

    @property
    def shiftable(self) -> Bools:
        return np.arange(self.width) > 0

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        buffer[0], buffer[1:-1], buffer[-1] = 1.0, self.columns[:, rows], self.response[rows]
        buffer -= shift[:, None]
        return Block(rows, buffer, None if self.weights is None else self.weights[rows])
