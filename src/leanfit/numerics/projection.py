"""What a model's columns explain of other columns, in one pass and without another fit."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, total
from leanfit.numerics.solution import Solution


class Projection(NamedTuple):
    products: Floats  # the weighted cross-products of the other columns
    effects: Floats  # a row for each: its coordinates on the model's orthonormal columns

    @property
    def left(self) -> Floats:
        """The cross-products of their residuals."""
        return np.asarray(self.products - self.effects @ self.effects.T)


def project(
    source: RowSource, solution: Solution, weights: Floats | None, others: Callable[[slice], Floats]
) -> Projection:
    """`others` builds any rows of the other columns, transposed as a block is."""

    def measure(block: Block) -> Floats:
        columns = others(block.rows)
        weighted = columns if weights is None else columns * weights[block.rows]
        mixed = weighted @ block.dense.T
        if block.dense_at is not None:
            mixed, dense = (block.sparse.T @ weighted.T).T, mixed
            mixed[:, block.dense_at] = dense
        return np.concatenate([weighted @ columns.T, mixed], axis=1)

    sums = total(source, solution.shift, measure)
    return Projection(sums[:, : len(sums)], sums[:, len(sums) :] @ solution.whitener.T)
