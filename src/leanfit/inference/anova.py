"""Analysis of variance: of one model's terms, or between nested models."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, overload

import numpy as np

from leanfit.design import Design
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import is_call
from leanfit.inference import local, mixed, penalised
from leanfit.inference.analysis import Stratified
from leanfit.inference.comparable import require_comparable
from leanfit.inference.squares import (
    NUMERALS,
    QUESTIONS,
    effect_columns,
    reductions,
    require_type,
    variance_columns,
)
from leanfit.inference.tables import BETWEEN, NESTED, TestTable, tabulated
from leanfit.kernels.scores import Score, Test, reduction_test
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.fit import Fit, require_fit
from leanfit.models.local.model import LocalFit
from leanfit.models.mixed.estimates import MixedModel
from leanfit.models.mixed.grouped import Grouped
from leanfit.numerics.arrays import Floats, Numbers
from leanfit.numerics.spans import is_within
from leanfit.results import recorded


@overload
def anova(fit: Fit, *others: Fit, type: int | str = 1) -> TestTable: ...
@overload
def anova(fit: Stratified, *, type: int | str = 1) -> Stratified: ...
@recorded
def anova(fit: Fit | Stratified, *others: Fit, type: int | str = 1) -> TestTable | Stratified:
    """Test each of a model's terms, or each of several nested models.

    With one fit, `tidy()` has `term df sum_sq mean_sq statistic p_value` and effect sizes. With
    several, it has a row for each: `model df_residual deviance df statistic p_value`.

    Args:
        fit: From `lm`, `glm`, `aov`, `gam` or `lme`; or with others, from `nls`, `nlme` or `loess`.
        others: More fits, each nested in the next or holding it.
        type: What a term is tested after. 1: the terms before it. 2: all that do not contain it.
            3: all the others, under sum-to-zero coding.
    """
    type = require_type(type)
    if isinstance(fit, Stratified) and not others:
        return fit.with_type(type)
    if any(isinstance(each, Stratified) for each in (fit, *others)):
        raise LeanfitError("A design with `Error()` has several errors, so it is tested alone.")
    fits = [require_fit(each, "anova") for each in (fit, *others)]
    if others and type != 1:
        raise LeanfitError("`type` is for the terms of one model. Leave it out to compare models.")
    return _between(fits) if others else _of_terms(fits[0], type)


def term_columns(fit: Fit, type: int) -> dict[str, Any]:
    """The table of a model's terms. One that is wholly aliased has no row."""
    score, (df, taken) = fit.own_score, reductions(fit, type)
    if fit.has_sums_of_squares:
        columns = variance_columns(fit.terms, df, taken, score.df_residual, score.deviance)
        return columns | effect_columns(columns, score)
    names = [term for term, size in zip(fit.terms, df, strict=True) if size]
    df, taken = df[df > 0], taken[df > 0]
    columns = {"term": names, "df": df, "deviance": np.maximum(taken, 0)}
    if type == 1:
        columns["df_residual"] = score.df_residual + df.sum() - np.cumsum(df)
        columns["residual_deviance"] = score.deviance + taken.sum() - np.cumsum(taken)
    test = _test(fit, taken, df)
    return columns | {"statistic": test.statistic, "p_value": test.p_value}


def type_notes(design: Design, type: int, tested: Sequence[str]) -> list[str]:
    """What a reader could miss in a table of Type II or III."""
    terms, notes = design.formula.terms, []
    if type > 1 and (lost := [term for term in terms if term.label not in tested]):
        notes.append(f"No test for {quoted(lost)}, which the other terms already account for.")
    crossed = [term for term in terms if any(other.key < term.key for other in terms)]
    slopes = dict.fromkeys(v for t in crossed for v in t.variables if v.label not in design.levels)
    if type == 3 and (
        slopes := {v: None for v in slopes if not (is_call(v, "scale") or is_call(v, "poly"))}
    ):
        notes.append(
            f"A Type III test of a term that interacts with {quoted(slopes, 'or')} is made where "
            "that variable is 0. If 0 is not a typical value, centre it with `scale()`."
        )
    return notes


def _of_terms(fit: Fit, type: int) -> TestTable:
    if isinstance(fit, AdditiveModel):
        return penalised.of_terms(fit, type)
    if isinstance(fit, MixedModel):
        columns = mixed.term_columns(fit, type)
        return mixed.of_terms(
            fit, type, columns, type_notes(fit.frame.design, type, columns["term"])
        )
    columns = term_columns(fit, type)
    title = "Analysis of variance" if fit.has_sums_of_squares else "Analysis of deviance"
    title += f", Type {NUMERALS[type]}" if type > 1 else ""
    notes = type_notes(fit.frame.design, type, columns["term"])
    return tabulated(fit, title, QUESTIONS[type], columns, notes)


def _test(largest: Fit, taken: Floats, df: Numbers) -> Test:
    score = largest.own_score
    df_residual = None if score.known_dispersion else score.df_residual
    return reduction_test(taken, df, largest.dispersion, df_residual)


def _between(fits: Sequence[Fit]) -> TestTable:
    require_comparable(fits)
    if any(isinstance(fit, LocalFit) for fit in fits):
        return local.between(fits)
    for pair in pairwise(fits):
        _require_nested(*sorted(pair, key=lambda fit: fit.own_score.n_parameters))
    if any(isinstance(fit, Grouped) for fit in fits):
        return mixed.between(fits)
    largest, df_error = max(fits, key=lambda fit: fit.own_score.rank), None
    if additive := [fit for fit in fits if isinstance(fit, AdditiveModel)]:
        scores, test, df_error = penalised.between(fits, additive[0])
        df = np.copysign(test.df, np.diff(scores.rank, prepend=np.nan))
    else:
        scores = Score.stack([fit.own_score for fit in fits])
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
    frames = [fit.frame for fit in fits]
    return tabulated(largest, NESTED, BETWEEN, columns, frames=frames, df_error=df_error)


def _require_nested(small: Fit, large: Fit) -> None:
    """Every fit of the small model must be a fit of the large, by its terms or else its columns."""
    if (small.family, small.link) != (large.family, large.link):
        raise LeanfitError(
            "The models differ in family or link, so no test applies. Use `compare` for their AIC."
        )
    is_nested = large.is_nested(small, large)
    if is_nested is None:
        is_nested = small.is_nested(small, large)
    if is_nested is None:
        if any(isinstance(fit, Grouped) for fit in (small, large)):
            mixed.require_nested_random_terms(small, large)
        is_nested = _has_nested_terms(small, large)
    if not is_nested:
        raise LeanfitError(
            f"{quoted([small.formula])} is not a special case of {quoted([large.formula])}, so no "
            "test applies. Models that are not nested can be compared with `compare`."
        )


def _has_nested_terms(small: Fit, large: Fit) -> bool:
    inner, outer = small.frame.design.formula, large.frame.design.formula
    has_terms = set(inner.terms) <= set(outer.terms) and inner.intercept <= outer.intercept
    if has_terms and set(inner.offsets) == set(outer.offsets):
        return True
    sources = [replace(fit.frame.drawn, has_response=False) for fit in (small, large)]
    excess = np.broadcast_to(sources[0].offset() - sources[1].offset(), sources[0].n_rows)
    return is_within(sources[0], inner.intercept, excess, sources[1], outer.intercept)
