"""Analysis of variance: of one model's terms in sequence, or between nested models."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from leanfit.errors import LeanfitError, quoted
from leanfit.inference.comparable import require_comparable
from leanfit.inference.tables import TestTable
from leanfit.kernels.scores import Score, ratio, reduction_test
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.spans import is_within


def anova(fit: Fit, *others: Fit, type: int = 1) -> TestTable:
    """Test a model's terms in the order of its formula, or each of several nested models.

    With one fit, `tidy()` has `term df sum_sq mean_sq statistic p_value`. With several, it has a
    row for each: `model df_residual deviance df statistic p_value`.
    """
    fits = [require_fit(each, "anova") for each in (fit, *others)]
    if type != 1:
        raise LeanfitError("`type` must be 1. For each term given all the others, use `drop1`.")
    return _between(fits) if others else _sequential(fit)


def _sequential(fit: Fit) -> TestTable:
    score, (df, squares) = fit.own_score, fit.reductions()
    names = [term for term, size in zip(fit.terms, df, strict=True) if size]
    df, squares = df[df > 0], squares[df > 0]
    test = reduction_test(squares, df, score.mean_deviance, score.df_residual)
    df, squares = np.append(df, score.df_residual), np.append(squares, score.deviance)
    columns = {
        "term": [*names, "Residuals"],
        "df": df,
        "sum_sq": squares,
        "mean_sq": ratio(squares, df),
        "statistic": np.append(test.statistic, np.nan),
        "p_value": np.append(test.p_value, np.nan),
    }
    question = "Each term is tested after the terms above it, and ignoring those below."
    return TestTable(fit, "Analysis of variance", question, columns)


def _between(fits: Sequence[Fit]) -> TestTable:
    require_comparable(fits)
    for pair in pairwise(fits):
        _require_nested(*sorted(pair, key=lambda fit: fit.own_score.rank))
    scores = Score.stack([fit.own_score for fit in fits])
    largest = max(fits, key=lambda fit: fit.own_score.rank)
    df = np.diff(scores.rank, prepend=np.nan)
    reduction = -np.diff(scores.deviance, prepend=np.nan) * np.sign(df)
    error = largest.own_score
    test = reduction_test(reduction, np.abs(df), error.mean_deviance, error.df_residual)
    columns = {
        "model": [fit.formula for fit in fits],
        "df_residual": scores.df_residual,
        "deviance": scores.deviance,
        "df": df,
        "statistic": test.statistic,
        "p_value": test.p_value,
    }
    question = "Each row tests the larger of its model and the one above against the smaller."
    return TestTable(largest, "Comparison of nested models", question, columns)


def _require_nested(small: Fit, large: Fit) -> None:
    """Every fit of the small model must be a fit of the large, by its terms or else its columns."""
    inner, outer = small.frame.design.formula, large.frame.design.formula
    has_terms = set(inner.terms) <= set(outer.terms) and inner.intercept <= outer.intercept
    if has_terms and set(inner.offsets) == set(outer.offsets):
        return
    if not is_within(small.frame, inner.intercept, large.frame, outer.intercept):
        raise LeanfitError(
            f"{quoted([inner])} is not a special case of {quoted([outer])}, so no test applies. "
            "Models that are not nested can be compared by their AIC."
        )
