"""How uncertain the random effects remain, given the data and the fixed effects."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.mixed.groups import Grouping
from leanfit.numerics.mixed.likelihood import Point
from leanfit.numerics.mixed.links import times
from leanfit.numerics.mixed.tiers import Integrated


@dataclass(frozen=True, eq=False)
class Posterior:
    """In the likelihood's order and scale, and where the error variance is 1."""

    point: Point

    @cached_property
    def blocks(self) -> list[Floats]:
        """For each grouping, the covariance of each level's effects."""
        blocks = [step.own_inverse(quadratic) for step, quadratic, _ in self._tiers]
        model = self.point.likelihood
        for at, shape in zip(model.crossed, model.shapes[len(blocks) :], strict=True):
            whole = self._core[at, at].reshape(shape.width, shape.n_levels, shape.width, -1)
            blocks.append(np.einsum("ambm->abm", whole))
        return blocks

    def variance(self, rows: Sequence[Grouping]) -> Floats:
        """Of what the known levels add to each row."""
        values = [g.columns * (g.codes >= 0) for g in rows]
        variance = np.zeros(len(rows[0].codes))
        for n, (step, _, spread) in enumerate(self._tiers):
            codes = rows[n].codes
            variance += _form(values[n], self.blocks[n][..., codes], values[n])
            if n + 1 == len(rows):
                break
            if spread is None:
                later = step.tier.links.entries(self._core, self._columns(rows), codes)
            else:
                later = spread[..., codes]
            shared = times(later, step.gain[..., codes])
            variance -= 2 * _form(np.concatenate(values[n + 1 :]), shared, values[n])
        if self.point.likelihood.crossed:
            at, crossed = self._columns(rows), np.concatenate(values[1:])
            variance += _form(crossed, self._core[at[:, None], at], crossed)
        return np.maximum(variance, 0.0)

    @cached_property
    def _core(self) -> Floats:
        return self.point.conditional_inverse()

    @cached_property
    def _tiers(self) -> list[tuple[Integrated, Floats, Floats | None]]:
        return list(self.point.descent(self._core))[::-1]

    def _columns(self, rows: Sequence[Grouping]) -> Ints:
        """Where each row's crossed effects stand in the core."""
        return np.concatenate(
            [
                at.start + np.maximum(g.codes, 0) + g.n_levels * np.arange(g.width)[:, None]
                for at, g in zip(self.point.likelihood.crossed, rows[1:], strict=True)
            ]
        )


def _form(left: Floats, blocks: Floats, right: Floats) -> Floats:
    return np.asarray(np.einsum("an,abn,bn->n", left, blocks, right))
