"""One pass from rows to their triangle: by cross-products where that is safe, and else by QR."""

from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial

import numpy as np
from scipy.linalg import lapack

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, Parts, RowSource, centred, scan, total
from leanfit.numerics.threads import single_threaded_blas
from leanfit.numerics.triangle import Triangle, inflation, triangular

# Below this many cells QR costs no more than the call that starts it.
SMALL_CELLS = 20_000
# Cross-products then keep at least ten digits.
SAFE_INFLATION = 1e5
SQUARABLE = 1e150  # Sums of the squares of smaller values do not overflow.
_SAMPLE_ROWS = 256
_IDLE_WIDTH, _BUSY_WIDTH = 60, 1_000  # between which BLAS wakes its threads for little gain


def reduce_rows(source: RowSource, shift: Floats | None = None) -> Triangle:
    """The weighted triangle of all the rows, less `shift` or else their rough means."""
    every = slice(0, source.n_rows)
    if source.n_rows * source.width > SMALL_CELLS:
        shift = rough_means(source) if shift is None else shift
        factor = _by_blocks(source, shift)
    else:
        if shift is None:
            block, shift = centred(source, every)
        else:
            block = source.block(every, shift, np.empty((source.dense_width, source.n_rows)))
        factor = triangular(block.weighted().columns().T)
    if not np.abs(factor).max() < SQUARABLE:
        raise LeanfitError("The values are too large to square. Rescale the largest columns.")
    return Triangle(factor, shift, source.n_rows)


def reduce_parts(parts: Parts, shift: Floats | None = None) -> Triangle:
    """The same for rows in memory, on disk or on a cluster: one triangle for each part, merged."""
    return parts.fold(partial(reduce_rows, shift=shift), Triangle.merge)


def rough_means(source: RowSource) -> Floats:
    """A shift that brings the columns near zero, from rows all through the source."""
    return centred(source, slice(0, source.n_rows, max(1, source.n_rows // _SAMPLE_ROWS)))[1]


def _by_blocks(source: RowSource, shift: Floats) -> Floats:
    if source.n_rows > source.width:
        product = total(source, shift, lambda block: block.weighted().cross_product())
        # BLAS's threads, once woken, would spin on the cores that the next pass needs.
        with single_threaded_blas() if _IDLE_WIDTH < source.width < _BUSY_WIDTH else nullcontext():
            factor = factor_of(product)
        if factor is not None:
            return factor
    return triangular(np.concatenate(scan(source, shift, _householder, full_width=True)))


def factor_of(product: Floats) -> Floats | None:
    """The Cholesky factor of a cross-product, or None if it would lose too many digits."""
    # An empty cell of an interaction is a column of zeros, which costs no accuracy.
    is_filled = product.any(axis=0)
    cells = (slice(None), slice(None)) if is_filled.all() else np.ix_(is_filled, is_filled)
    filled, failed = lapack.dpotrf(product[cells])
    if failed or not filled.diagonal().min() > 1e-140 or inflation(filled) > SAFE_INFLATION:
        return None
    factor = np.zeros_like(product)
    factor[cells] = filled
    return factor


def _householder(blocks: Iterator[Block]) -> Floats:
    factors: list[Floats] = []
    for block in blocks:
        # NumPy's QR lets other threads run, which SciPy's LAPACK wrapper does not.
        factors.append(np.asarray(np.linalg.qr(block.weighted().columns().T, mode="r")))
        if len(factors) > 1:
            factors = [triangular(np.concatenate(factors))]
    return factors[0]
