"""Decide whether one model's columns lie within the span of another's."""

from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.blocks import Block, RowSource
from leanfit.numerics.reduce import reduce_rows


def is_within(inner: RowSource, has_constant: bool, outer: RowSource, has_intercept: bool) -> bool:
    """Whether `outer` can fit a random mix of `inner`'s columns, and so each of them."""
    spread = reduce_rows(inner).spread
    mix = np.random.default_rng(0).uniform(1, 2, inner.width) / np.where(spread > 0, spread, 1)
    mix[0] *= has_constant / np.sqrt(inner.n_rows)
    mix[-1] = 0.0
    probe = _Probe(inner, outer, mix / np.linalg.norm(mix * spread).clip(1) * (spread[-1] or 1))
    triangle = reduce_rows(probe)
    left_over = abs(triangle.eliminate(None, has_intercept)[1][-1, -1])
    return bool(left_over <= max(1e-7 * triangle.spread[-1], 100 * triangle.tolerance[-1]))


@dataclass(frozen=True)
class _Probe:
    """The outer columns. The response is the mix, plus any difference between the two offsets."""

    inner: RowSource
    outer: RowSource
    mix: Floats

    @property
    def n_rows(self) -> int:
        return self.outer.n_rows

    @property
    def width(self) -> int:
        return self.outer.width

    @property
    def dense_width(self) -> int:
        return self.outer.dense_width

    @property
    def shiftable(self) -> Bools:
        return self.outer.shiftable

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        space = np.empty((self.inner.dense_width, buffer.shape[1]))
        inner = self.inner.block(rows, np.zeros(self.inner.width), space)
        outer = self.outer.block(rows, shift, buffer)
        outer.dense[-1] -= inner.dense[-1]
        outer.dense[-1] += inner.combine(self.mix)
        return outer
