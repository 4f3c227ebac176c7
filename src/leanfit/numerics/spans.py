"""Decide whether one model's columns lie within the span of another's."""

from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, Wrapper
from leanfit.numerics.reduce import reduce_rows


def is_within(
    small: RowSource, has_constant: bool, offset: Floats, large: RowSource, has_intercept: bool
) -> bool:
    """Whether `large` can fit an offset plus a random mix of `small`'s columns, and so each."""
    spread = reduce_rows(small).spread
    mix = np.random.default_rng(0).uniform(1, 2, small.width) / np.where(spread > 0, spread, 1)
    mix[0] *= has_constant / np.sqrt(small.n_rows)
    triangle = reduce_rows(_Probe(large, small, mix, offset / (np.linalg.norm(offset) or 1.0)))
    left_over = abs(triangle.eliminate(None, has_intercept)[1][-1, -1])
    return bool(left_over <= max(1e-7 * triangle.spread[-1], 100 * triangle.tolerance[-1]))


@dataclass(frozen=True)
class _Probe(Wrapper):
    """The large model's columns, with the mix as their response."""

    small: RowSource
    mix: Floats
    offset: Floats

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        space = np.empty((self.small.dense_width, buffer.shape[1]))
        mixed = self.small.block(rows, np.zeros(self.small.width), space).combine(self.mix)
        block = self.inner.block(rows, shift, buffer)
        block.dense[-1] = mixed + self.offset[rows] - shift[-1]
        return block
