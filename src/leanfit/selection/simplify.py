"""From the maximal model to the minimal adequate one, by deletion tests."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leanfit.errors import require_probability
from leanfit.formula import Formula
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.arrays import Bools
from leanfit.results import recorded
from leanfit.selection.rules import ByDeletionTest
from leanfit.selection.selection import checked_cap, marked
from leanfit.selection.slopes import flat_slope_offers
from leanfit.selection.stepwise import require_room
from leanfit.selection.trail import Trail, follow
from leanfit.selection.walk import Walk


@recorded
def simplify(
    fit: Fit, alpha: float = 0.05, keep: Iterable[str] | None = None, max_terms: int | None = None
) -> Trail:
    """Remove terms whose p is above `alpha`: the highest order first, and then the largest p.

    Where the result has a slope for each group, its notes offer any that could be set to zero.
    """
    formula = require_fit(fit, "simplify").frame.design.formula
    kept = marked(formula, keep)
    walk = deletion_walk(
        formula, require_probability("alpha", alpha), kept, checked_cap(max_terms, kept)
    )
    require_room(fit, walk.start)
    trail = follow(fit, walk, "simplification by deletion tests")
    return replace(trail, notes=(*trail.notes, *flat_slope_offers(trail.model, alpha)))


def deletion_walk(formula: Formula, alpha: float, keep: Bools, max_terms: int | None) -> Walk:
    rule = ByDeletionTest(alpha, np.array([term.order for term in formula.terms], dtype=np.intp))
    start = np.ones_like(keep)
    return Walk(formula.hierarchy, rule, start, keep, drops=True, adds=False, max_terms=max_terms)
