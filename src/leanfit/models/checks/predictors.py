"""The checks of how a fit's predictors overlap."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from leanfit.diagnostics.collinearity import collinearity
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.overlap import Overlap, overlaps
from leanfit.formula import Formula
from leanfit.kernels.association import variance_inflation
from leanfit.models.regression import Regression
from leanfit.numerics.triangle import Triangle


def predictor_findings(
    fit: Regression, start: Callable[[], Triangle] | None, dispersion: float
) -> tuple[Finding, list[Finding]]:
    """Collinearity, and then the checks that compare each term alone and in the model.

    `start` gives the triangle of the columns and the residual of a model with only an intercept.
    Without it, or without two predictors and an intercept, there is nothing to compare.
    """
    design, solution = fit.frame.design, fit.solution
    terms, basic = design.formula.terms, basic_terms(design.formula)
    names = [term.label for term in terms]
    inflation = variance_inflation(solution.triangle, design.owners, basic)
    is_full_rank = solution.rank == design.columns.stop - design.columns.start
    aliased = [] if is_full_rank else [names[term] for term in fit.aliased_terms]
    found = collinearity([names[t] for t in basic], inflation, aliased, len(basic) < len(terms))
    uses = Counter(name for term in terms for name in term.columns)
    is_free = np.array([all(uses[name] == 1 for name in terms[t].columns) for t in basic], bool)
    if start is None or len(basic) < 2 or not is_free.any() or not design.formula.intercept:
        return found, []
    owners = design.owners[solution.kept]
    columns = [solution.kept[owners == term] for term in range(len(terms))]
    model = Overlap(names, columns, start, solution, dispersion, fit.frame.n_rows - solution.rank)
    return found, overlaps(model, np.array(basic)[is_free].tolist(), inflation.per_df[is_free])


def basic_terms(formula: Formula) -> list[int]:
    """The positions of the terms that are not products or powers of what earlier ones read."""
    seen: set[str] = set()
    basic = []
    for position, term in sorted(enumerate(formula.terms), key=lambda pair: pair[1].order):
        if not seen.issuperset(term.columns):
            basic.append(position)
        seen.update(term.columns)
    return sorted(basic)
