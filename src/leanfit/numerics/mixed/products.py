"""One pass over the rows, to the cross-products that the likelihood needs."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.blocks import Block, RowSource, total
from leanfit.numerics.mixed.groups import Grouping, slices
from leanfit.numerics.mixed.links import DenseLinks, SparseLinks
from leanfit.numerics.mixed.tiers import Tier

# The core is dense, and a few copies of it are alive at once.
MOST_CROSSED = 12_000
# Links are quicker to multiply as a dense array when they are few, or this share is filled.
_FEW_LINKS, _DENSE_SHARE = 20_000, 0.08


class Products(NamedTuple):
    """Groupings that nest in one line are all tiers. Otherwise only the largest is."""

    tiers: list[Tier]  # the finest first
    core: Floats  # of the other groupings' effects, the fixed columns and the response
    order: list[int]  # the positions of the tiers' groupings, and then of those in the core


def cross_products(
    source: RowSource,
    shift: Floats,
    columns_of: Callable[[Block], Floats],
    groupings: Sequence[Grouping],
    weights: Floats | None,
) -> Products:
    """`columns_of` gives a block's fixed columns, and last its response."""
    fixed, links = _with_fixed(source, shift, columns_of, groupings)
    order = sorted(range(len(groupings)), key=lambda n: -groupings[n].n_levels)
    parents = [groupings[fine].parents_in(groupings[coarse]) for fine, coarse in pairwise(order)]
    if all(each is not None for each in parents):
        line = [groupings[n] for n in order]
        tiers = [
            _nested(line[depth:], links[n], above, weights)
            for depth, (n, above) in enumerate(zip(order, [*parents, None], strict=True))
        ]
        return Products(tiers, fixed, order)
    order.sort(key=lambda n: -groupings[n].n_effects)
    tier, core = _crossed([groupings[n] for n in order], [links[n] for n in order], fixed, weights)
    return Products([tier], core, order)


def _with_fixed(
    source: RowSource,
    shift: Floats,
    columns_of: Callable[[Block], Floats],
    groupings: Sequence[Grouping],
) -> tuple[Floats, list[Floats]]:
    """The fixed columns and the response, times themselves and times each grouping's effects."""

    def measure(block: Block) -> Floats:
        columns = columns_of(block)
        weighted = _weighted(columns, block.weights)
        links = [
            g.taking(block.rows).products(weighted).reshape(-1, g.n_effects) for g in groupings
        ]
        return np.concatenate([weighted @ columns.T, *links], axis=1)

    sums = total(source, shift, measure, full_width=True)
    fixed, *links = (sums[:, at] for at in slices([len(sums), *(g.n_effects for g in groupings)]))
    shapes = [(len(sums), g.width, g.n_levels) for g in groupings]
    return fixed, [np.ascontiguousarray(a).reshape(s) for a, s in zip(links, shapes, strict=True)]


def _nested(
    line: Sequence[Grouping], links: Floats, parents: Ints | None, weights: Floats | None
) -> Tier:
    finest = line[0]
    products = finest.products(_weighted(np.concatenate([g.columns for g in line]), weights))
    return Tier(products[: finest.width], products[finest.width :], DenseLinks(links), parents)


def _crossed(
    groupings: Sequence[Grouping], links: Sequence[Floats], fixed: Floats, weights: Floats | None
) -> tuple[Tier, Floats]:
    from scipy import sparse

    lead, *others = groupings
    if (size := sum(g.n_effects for g in others)) > MOST_CROSSED:
        raise LeanfitError(
            f"Beside the largest grouping, the crossed random terms have {size:,} effects, and "
            f"the limit is {MOST_CROSSED:,}. Drop a random slope or a grouping, or use `subset`."
        )
    plain, weighted = (
        sparse.hstack([replace(g, columns=_weighted(g.columns, w)).sparse() for g in others])
        for w in (None, weights)
    )
    beside = np.concatenate([each.reshape(len(fixed), -1) for each in links[1:]], axis=1)
    core = np.block([[(plain.T @ weighted).toarray(), beside.T], [beside, fixed]])
    tier = _nested([lead], links[0], None, weights)
    return replace(tier, links=_links(lead.sparse().T @ weighted, links[0])), core


def _links(shared: Any, fixed: Floats) -> DenseLinks | SparseLinks:
    """A tier's products with the core's effects, followed by those with the fixed columns."""
    from scipy import sparse

    _, width, n_levels = fixed.shape
    cells = shared.shape[0] * shared.shape[1]
    if cells < _FEW_LINKS or shared.nnz + fixed.size > _DENSE_SHARE * (cells + fixed.size):
        return DenseLinks(np.concatenate([shared.T.toarray().reshape(-1, width, n_levels), fixed]))
    joined = sparse.hstack([shared, sparse.csr_array(fixed.reshape(len(fixed), -1).T)], "csr")
    return SparseLinks(joined[np.arange(width * n_levels).reshape(width, -1).T.ravel()], width)


def _weighted(columns: Floats, weights: Floats | None) -> Floats:
    return columns if weights is None else columns * weights
