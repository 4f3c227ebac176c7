"""Analysis of variance: of one model's terms in sequence, or between nested models."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from leanfit.errors import LeanfitError, quoted
from leanfit.inference.comparable import require_comparable
from leanfit.inference.tables import TestTable, tabulated
from leanfit.kernels.scores import Score, Test, ratio, reduction_test
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.arrays import Floats, Numbers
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
    score, (df, reductions) = fit.own_score, fit.reductions()
    names = [term for term, size in zip(fit.terms, df, strict=True) if size]
    df, reductions = df[df > 0], reductions[df > 0]
    test = _test(fit, reductions, df)
    question = "Each term is tested after the terms above it, and ignoring those below."
    if not fit.has_sums_of_squares:
        columns = {
            "term": names,
            "df": df,
            "deviance": np.maximum(reductions, 0),
            "df_residual": score.df_residual + df.sum() - np.cumsum(df),
            "residual_deviance": score.deviance + reductions.sum() - np.cumsum(reductions),
            "statistic": test.statistic,
            "p_value": test.p_value,
        }
        return tabulated(fit, "Analysis of deviance", question, columns)
    df, squares = np.append(df, score.df_residual), np.append(reductions, score.deviance)
    columns = {
        "term": [*names, "Residuals"],
        "df": df,
        "sum_sq": squares,
        "mean_sq": ratio(squares, df),
        "statistic": np.append(test.statistic, np.nan),
        "p_value": np.append(test.p_value, np.nan),
    }
    return tabulated(fit, "Analysis of variance", question, columns)


def _test(largest: Fit, reductions: Floats, df: Numbers) -> Test:
    score = largest.own_score
    df_residual = None if score.known_dispersion else score.df_residual
    return reduction_test(reductions, df, largest.dispersion, df_residual)


def _between(fits: Sequence[Fit]) -> TestTable:
    require_comparable(fits)
    for pair in pairwise(fits):
        _require_nested(*sorted(pair, key=lambda fit: fit.own_score.rank))
    scores = Score.stack([fit.own_score for fit in fits])
    largest = max(fits, key=lambda fit: fit.own_score.rank)
    df = np.diff(scores.rank, prepend=np.nan)
    # Negative binomial models each have their own theta, so only their likelihoods compare.
    misfit = -2 * scores.log_lik if scores.known_dispersion else scores.deviance
    test = _test(largest, -np.diff(misfit, prepend=np.nan) * np.sign(df), np.abs(df))
    columns = {
        "model": [fit.formula for fit in fits],
        "df_residual": scores.df_residual,
        "deviance": scores.deviance,
        "df": df,
        "statistic": test.statistic,
        "p_value": test.p_value,
    }
    question = "Each row tests the larger of its model and the one above against the smaller."
    return tabulated(largest, "Comparison of nested models", question, columns)


def _require_nested(small: Fit, large: Fit) -> None:
    """Every fit of the small model must be a fit of the large, by its terms or else its columns."""
    if (small.family, small.link) != (large.family, large.link):
        raise LeanfitError(
            "The models differ in family or link, so no test applies. Use `compare` for their AIC."
        )
    inner, outer = small.frame.design.formula, large.frame.design.formula
    has_terms = set(inner.terms) <= set(outer.terms) and inner.intercept <= outer.intercept
    if has_terms and set(inner.offsets) == set(outer.offsets):
        return
    sources = [replace(fit.frame, has_response=False) for fit in (small, large)]
    excess = np.broadcast_to(small.frame.offset() - large.frame.offset(), small.frame.n_rows)
    if not is_within(sources[0], inner.intercept, excess, sources[1], outer.intercept):
        raise LeanfitError(
            f"{quoted([inner])} is not a special case of {quoted([outer])}, so no test applies. "
            "Models that are not nested can be compared with `compare`."
        )
