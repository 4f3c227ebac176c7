"""A repeatable sample of the rows, for the checks that gain nothing from more."""

import numpy as np

from leanfit.numerics.arrays import Ints


def sample_of(n_rows: int, most: int) -> Ints:
    """Rising positions, one at random from each of `most` equal runs of the rows."""
    if n_rows <= most:
        return np.arange(n_rows)
    edges = np.arange(most + 1) * n_rows // most
    return np.random.default_rng(0).integers(edges[:-1], edges[1:]).astype(np.intp)
