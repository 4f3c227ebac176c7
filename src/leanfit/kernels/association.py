"""How closely the terms of a model go together."""

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.triangle import Triangle


def term_correlations(triangle: Triangle, owners: Ints, n_terms: int) -> Floats:
    """For each pair of terms, the largest correlation between any mixes of their columns."""
    centred = triangle.factor[1:, 1:-1] / np.maximum(triangle.spread[1:-1], 1e-300)
    centred = centred * (triangle.spread > triangle.tolerance)[1:-1]
    widths = np.bincount(owners, minlength=n_terms)
    starts = np.cumsum(widths) - widths
    wide = np.flatnonzero(widths > 1).tolist()
    bases = {term: _basis(centred[:, owners == term]) for term in wide}
    firsts = centred[:, starts]
    correlations = np.abs(firsts.T @ firsts)
    for term, basis in bases.items():
        correlations[term] = correlations[:, term] = np.linalg.norm(basis.T @ firsts, axis=0)
    for term, basis in bases.items():
        for other in wide:
            correlations[term, other] = np.linalg.norm(basis.T @ bases[other], 2)
    return np.asarray(np.minimum(correlations, 1.0))


def _basis(columns: Floats) -> Floats:
    directions, lengths, _ = np.linalg.svd(columns, full_matrices=False)
    return np.asarray(directions * (lengths > 1e-8), dtype=float)
