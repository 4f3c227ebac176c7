"""Test each term that could leave a model, or join it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leanfit.design import relearn
from leanfit.errors import LeanfitError
from leanfit.formula import expand_change
from leanfit.inference.mixed import with_error_df
from leanfit.inference.tables import TestTable, tabulated
from leanfit.kernels.scores import Score, nested_test
from leanfit.models.fit import Fit, require_fit
from leanfit.models.mixed.estimates import MixedModel
from leanfit.results import recorded


@recorded
def drop1(fit: Fit) -> TestTable:
    """Test the removal of each term that no other term needs.

    `tidy()` has `term df deviance aic statistic p_value`, for the model without that term.
    """
    formula = require_fit(fit, "drop1").frame.design.formula
    included = np.ones((1, len(formula.terms)), dtype=bool)
    droppable = formula.hierarchy.droppable(included)
    positions = np.flatnonzero(droppable)
    scores = fit.scorer().around(included, droppable)
    names = [formula.terms[position].label for position in positions]
    question = "Each term is tested by its removal, with all the others kept."
    return _table(
        fit, "Single-term deletions", question, names, scores[0, positions], scores[0, -1]
    )


@recorded
def add1(fit: Fit, scope: str) -> TestTable:
    """Test the addition of each term in `scope`, such as `"~ . + a + a:b"`, that could enter.

    The rows are those complete over the whole scope. `tidy()` has the columns of `drop1`.
    """
    formula = require_fit(fit, "add1").frame.design.formula
    is_bare = isinstance(scope, str) and "~" not in scope
    wider, remarks = expand_change(f"~ . + {scope}" if is_bare else scope, formula)
    terms = sorted(dict.fromkeys(formula.terms + wider.terms), key=lambda term: len(term.key))
    upper = replace(formula, terms=tuple(terms))
    included = np.array([[term in formula.terms for term in terms]], dtype=bool)
    candidates = [terms[i] for i in np.flatnonzero(upper.hierarchy.addable(included))]
    if not candidates:
        raise LeanfitError('`scope` holds no term to add. Write it like "~ . + a + a:b".')
    frame, losses = relearn(upper, fit.frame)
    whole = fit.fit_to(frame)
    scores = Score.stack([whole.score([*formula.terms, term]) for term in candidates])
    base = replace(whole.refit(formula.terms), chosen_by=fit.chosen_by) if losses else fit
    question = "Each term is tested by its addition to the model's own terms."
    names = [term.label for term in candidates]
    own = whole.score(formula.terms)
    table = _table(base, "Single-term additions", question, names, scores, own, remarks + losses)
    return replace(table, frames=(frame,))


def _table(
    fit: Fit,
    title: str,
    question: str,
    names: Sequence[str],
    scores: Score,
    own: Score,
    notes: Sequence[str] = (),
) -> TestTable:
    test = nested_test(scores, own)
    # A fit that did not converge has no dispersion, and nothing to test or rank against.
    is_final = not np.isnan(fit.dispersion) or own.df_residual == 0
    columns = {
        "term": names,
        "df": test.df.astype(int),
        "deviance": scores.deviance,
        "aic": np.where(scores.has_likelihood & is_final, scores.aic, np.nan),
        "statistic": np.where(is_final, test.statistic, np.nan),
        "p_value": np.where(is_final, test.p_value, np.nan),
    }
    remark = f"The model's own AIC is {own.aic:.2f}." if own.has_likelihood and is_final else ""
    df_error = scores.error_df(own)
    if df_error is None:
        df_error = np.minimum(scores.df_residual, own.df_residual)
    table = tabulated(fit, title, question, columns, notes, df_error=df_error)
    table = replace(table, remark=remark)
    return with_error_df(table, df_error) if isinstance(fit, MixedModel) else table
