"""`anova` for additive models, whose deviances do not add up term by term."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.inference.tables import TestTable, tabulated
from leanfit.kernels.scores import Score, Test, nested_test
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats

_QUESTION = (
    "Each term is tested after all the others, except any that contain it. A curve adapts to the "
    "terms beside it, so there is no sequential table."
)


def of_terms(fit: AdditiveModel, type: int) -> TestTable:
    """Wald tests, of Type II whether 1 or 2 is asked for."""
    formula = fit.frame.design.formula
    containing = formula.hierarchy.needing(np.eye(len(formula.terms), dtype=bool))
    if type == 3 and containing.any():
        raise LeanfitError(
            "An additive model with interactions has no Type III table. Use `type=2`."
        )
    rows = []
    for term, is_above in zip(formula.terms, containing, strict=True):
        others = [each for each, above in zip(formula.terms, is_above, strict=True) if not above]
        model = fit.refit(others) if is_above.any() else fit
        evidence, owners = model.evidence, model.frame.design.owners
        edf = model.posterior.edf[:-1][owners == others.index(term)].sum()
        rows.append([edf, *evidence.test(evidence.parts[term]), model.df_residual])
    edf, df, statistic, p_value, df_error = np.reshape(rows, (-1, 5)).T
    tested = np.flatnonzero(df > 0)
    numbers = {"edf": edf, "df": df, "statistic": statistic, "p_value": p_value}
    columns = {"term": [fit.terms[row] for row in tested]}
    columns |= {name: values[tested] for name, values in numbers.items()}
    return tabulated(fit, "Wald tests of terms", _QUESTION, columns, df_error=df_error[tested])


def between(fits: Sequence[Fit], additive: AdditiveModel) -> tuple[Score, Test, Floats]:
    """The scores of nested models, the test of each against the last, and its second df."""
    # A model without smooths is the same when fitted as an additive one.
    fits = [fit if isinstance(fit, AdditiveModel) else additive.fit_to(fit.frame) for fit in fits]
    scores = Score.stack([fit.own_score for fit in fits])
    test = Test(*(np.append(np.nan, part) for part in nested_test(scores[1:], scores[:-1])))
    df_error = [min(pair) for pair in pairwise(scores.df_residual)]
    return scores, test, np.append(np.nan, df_error)
