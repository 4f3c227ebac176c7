"""One pass from rows to their triangle: by cross-products where that is safe, and else by QR."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, scan, total
from leanfit.numerics.triangle import Triangle, inflation, triangular

# Below this many cells QR costs no more than the call that starts it.
SMALL_CELLS = 20_000
# Cross-products then keep at least ten digits.
SAFE_INFLATION = 1e5


def reduce_rows(source: RowSource) -> Triangle:
    """The weighted triangle of all the rows."""
    shift, factor = source.centre(), None
    if source.n_rows * source.width > SMALL_CELLS and source.n_rows > source.width:
        factor = factor_of(total(source, shift, lambda block: block.weighted().cross_product()))
    if factor is None:
        runs = scan(source, shift, _householder, full_width=True)
        factor = runs[0] if len(runs) == 1 else triangular(np.concatenate(runs))
        if not np.abs(factor).max() < 1e150:
            raise LeanfitError("The values are too large to square. Rescale the largest columns.")
    return Triangle(factor, shift, source.n_rows)


def factor_of(product: Floats) -> Floats | None:
    """The Cholesky factor of a cross-product, or None if it would lose too many digits."""
    # An empty cell of an interaction is a column of zeros, which costs no accuracy.
    is_filled = product.any(axis=0)
    cells = (slice(None), slice(None)) if is_filled.all() else np.ix_(is_filled, is_filled)
    filled, failed = lapack.dpotrf(product[cells])
    if failed or filled.diagonal().min() < 1e-140 or inflation(filled) > SAFE_INFLATION:
        return None
    factor = np.zeros_like(product)
    factor[cells] = filled
    return factor


def _householder(blocks: Iterator[Block]) -> Floats:
    factors: list[Floats] = []
    for block in blocks:
        rows = block.weighted().columns().T
        # NumPy's QR lets other threads run, and the direct LAPACK call starts sooner.
        factors.append(np.linalg.qr(rows, mode="r") if rows.size > SMALL_CELLS else rows.copy("F"))
        factors = [triangular(factors[0] if len(factors) == 1 else np.concatenate(factors))]
    return factors[0]
