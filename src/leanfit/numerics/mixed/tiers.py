"""Integrate out one grouping's effects, for all its levels at once.

A tier is a grouping whose levels share no row and no earlier tier's level, so its part of the
cross-product is block diagonal. Write A for a level's block, B for its products with the columns
that remain, and S for the root of the effects' relative covariance. Integrating the level out adds
log|I + SAS| to the deviance and takes B'KB from the remaining products, where K = S(I + SAS)⁻¹S.

Going back, W is the deviance's derivative by the remaining products, which is their inverse. It
gives the gradient, and the inverse's blocks for this tier (Takahashi's recurrence).

Arrays have the levels on their last axis, so that each step is one long loop.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.mixed.links import DenseLinks, SparseLinks, crossed, paired, times


@dataclass(frozen=True, eq=False)
class Tier:
    """One grouping's cross-products. Its ancestors are the groupings that it is nested in."""

    own: Floats  # effects × effects × levels
    upward: Floats  # the ancestors' effects × effects × levels
    links: DenseLinks | SparseLinks
    parents: Ints | None  # each level's place in the next tier, if there is one

    def less(self, taken: Floats) -> "Tier":
        """Without what finer tiers took: effects × (own, ancestors' and core columns) × levels."""
        assert isinstance(self.links, DenseLinks)
        width, edge = len(self.own), len(self.own) + len(self.upward)
        taken = taken.transpose(1, 0, 2)
        links = DenseLinks(self.links.products - taken[edge:])
        return Tier(self.own - taken[:width], self.upward - taken[width:edge], links, self.parents)

    @property
    def onward(self) -> Floats:
        """B, for the ancestors' columns and the core's."""
        assert isinstance(self.links, DenseLinks)
        return np.concatenate([self.upward, self.links.products])


class Integrated(NamedTuple):
    """A tier at one value of S."""

    tier: Tier
    log_determinant: float
    half_gain: Floats  # S(I + SAS)⁻¹
    gain: Floats  # K

    def taken_from_ancestors(self) -> Floats:
        """The ancestors' rows of each level's B'KB."""
        return crossed(self.tier.upward, times(self.tier.onward, self.gain))

    def modes(self, core: Floats, ancestors: Floats | None) -> Floats:
        """The effects that best fit what each combination of the remaining columns leaves."""
        left = self.tier.links.combined(core)
        if ancestors is not None:
            left = left - np.einsum("cim,iam->cam", ancestors, self.tier.upward)
        return times(left, self.gain)

    def spread(self, inverse: Floats, above: Floats | None) -> Floats:
        """BW for a nested tier, given the ancestors' rows of W at each level."""
        tier, spread = self.tier, self.tier.links.combined(inverse)
        if above is None:
            return spread
        spread += paired(above[:, len(above) :], tier.upward)
        return np.concatenate([times(above, tier.onward), spread])

    def pull(self, quadratic: Floats) -> Floats:
        """GS, where G is the deviance's derivative by S², given each level's BWB'."""
        own = self.tier.own
        inner = own - quadratic + times(own, times(self.gain, quadratic))
        return np.asarray(np.einsum("abm,bcm->ac", inner, self.half_gain))

    def own_inverse(self, quadratic: Floats) -> Floats:
        """Each level's diagonal block of W."""
        return self.gain + times(self.gain, times(quadratic, self.gain))

    def inverse_rows(self, quadratic: Floats, spread: Floats, above: Floats | None) -> Floats:
        """The rows of W for these effects and their ancestors', over those columns and the core."""
        across = -times(spread, self.gain)
        rows = np.concatenate([self.own_inverse(quadratic), across.transpose(1, 0, 2)], axis=1)
        if above is None:
            return rows
        return np.concatenate([rows, np.concatenate([across[: len(above)], above], axis=1)])


def integrate(tier: Tier, root: Floats) -> Integrated:
    """Invert I + SAS by sweeping, which needs no pivoting as no eigenvalue is below 1."""
    swept, log_determinant = root @ _rotated(root, tier.own), 0.0
    for effect in range(len(root)):
        swept[effect, effect] += 1.0
    for effect in range(len(root)):
        pivot = swept[effect, effect].copy()
        row = swept[effect] / pivot
        swept -= swept[effect][:, None] * row
        swept[effect] = swept[:, effect] = row
        swept[effect, effect] = -1 / pivot
        log_determinant += np.log(pivot).sum()
    half_gain = _rotated(-root, swept)
    return Integrated(tier, log_determinant, half_gain, root @ half_gain)


def _rotated(root: Floats, blocks: Floats) -> Floats:
    return (root @ blocks.reshape(len(root), -1)).reshape(blocks.shape)
