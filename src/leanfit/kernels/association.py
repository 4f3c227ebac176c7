"""How closely the terms of a model go together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.triangle import Triangle, inverse, norms, triangular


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


class Inflation(NamedTuple):
    """For each term, its columns that are not aliased and their variance inflation."""

    df: Ints
    vif: Floats  # NaN for a term that is wholly aliased

    @property
    def per_df(self) -> Floats:
        """On the scale of one column's VIF, whatever the term's width."""
        return np.asarray(self.vif ** (1 / np.maximum(self.df, 1)))


@quiet
def variance_inflation(triangle: Triangle, owners: Ints, terms: Sequence[int]) -> Inflation:
    """Fox and Monette's (1992) generalised VIF, in a model of these terms and a constant.

    `owners` gives the term of each of the triangle's columns, and -1 for the constant.
    """
    is_whole = len(terms) == owners[-1] + 1
    wanted = None if is_whole else np.flatnonzero(np.isin(owners, [-1, *terms]))
    kept, factor = triangle.eliminate(wanted, intercept=True)
    units = factor[1:-1, 1:-1] / norms(factor[1:-1, 1:-1])
    duals, owner = inverse(units), owners[kept[1:]]
    df = np.bincount(owner, minlength=owners[-1] + 1)
    vif = np.where(df > 0, np.bincount(owner, (duals * duals).sum(axis=1), len(df)), np.nan)
    for term in np.flatnonzero(df > 1).tolist():
        own = owner == term
        volumes = triangular(units[:, own]).diagonal() * triangular(duals[own].T).diagonal()
        vif[term] = np.exp(2 * np.log(np.abs(volumes)).sum())
    return Inflation(df[list(terms)], np.maximum(vif[list(terms)], 1.0))
