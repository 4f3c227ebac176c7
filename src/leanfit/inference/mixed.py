"""Tests of a mixed model's terms and means, and between mixed models."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leanfit.display import Field, numbers
from leanfit.errors import LeanfitError, quoted, warn
from leanfit.formula import RandomTerm, Term
from leanfit.inference.coding import sum_coded
from leanfit.inference.means import Differences, estimates, reference_rows
from leanfit.inference.pairwise import pairs
from leanfit.inference.squares import (
    NEEDS_MARGINS,
    NUMERALS,
    QUESTIONS,
    adjusted_for,
    has_crossed_factor,
    no_type_three,
)
from leanfit.inference.tables import NESTED, TestTable
from leanfit.inference.term_words import Row
from leanfit.kernels.scores import reduction_test
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.models.mixed.estimates import MixedModel
from leanfit.models.mixed.grouped import Grouped
from leanfit.numerics.arrays import Numbers

_SATTERTHWAITE = "The error df are Satterthwaite's."
_BETWEEN = (
    "Each row tests the larger of its model and the one above against the smaller, by the ratio "
    "of their maximum likelihoods."
)
_FEW_GROUPS = "With few groups, a fixed term's p-value is too small: `drop1` allows for that."
_AT_BOUND = "A variance cannot be below zero, so the p-value for a random term is too large."


@dataclass(frozen=True, eq=False, repr=False)
class MixedTable(TestTable):
    """F tests that each have their own `df_error`, or without that column, chi-square tests."""

    @cached_property
    def _rows(self) -> list[Row]:
        columns = self.columns
        dfs = [np.abs(columns[name]) for name in ("df", "df_error") if name in columns]
        symbol = "F" if "df_error" in columns else "chi-square"
        rows = enumerate(zip(columns["statistic"], columns["p_value"], *dfs, strict=True))
        return [
            Row(self._subject(n), symbol, statistic, tuple(df), p, np.nan, is_variance=False)
            for n, (statistic, p, *df) in rows
            if not np.isnan(p)
        ]

    def _field(self, name: str, values: Any) -> Field:
        if name == "df_error":
            return numbers("Error df", values, decimals=1)
        if name == "statistic":
            return numbers("F" if "df_error" in self.columns else "Chi-square", values, decimals=2)
        return super()._field(name, values)


def with_error_df(table: TestTable, df_error: Numbers) -> MixedTable:
    """A table of single terms, for scores whose tests are Satterthwaite's."""
    columns = dict(table.columns)
    columns = {"term": columns.pop("term"), "df": columns.pop("df"), "df_error": df_error} | columns
    remark = f"{table.remark} Likelihoods are by ML. {_SATTERTHWAITE}"
    parts = table.fit, table.title, table.question, columns, table.frames
    return MixedTable(*parts, notes=table.notes, remark=remark)


def term_columns(fit: MixedModel, type: int) -> dict[str, Any]:
    """Wald's F for each term that is not wholly aliased."""
    design = fit.frame.design
    terms, wald = design.formula.terms, fit.wald
    if type == 3 and has_crossed_factor(design):
        wald = _under_sum_coding(fit).wald
    tests = {
        term.label: test
        for n, term in enumerate(terms)
        if (test := wald.after(adjusted_for(terms, n, type), [n], is_sequential=type == 1)).df
    }
    df, df_error, statistic, p_value = np.reshape(list(tests.values()), (-1, 4)).T
    columns = {"df": df.astype(int), "df_error": df_error, "statistic": statistic}
    return {"term": list(tests), **columns, "p_value": p_value}


def of_terms(
    fit: MixedModel, type: int, columns: dict[str, Any], notes: Sequence[str]
) -> MixedTable:
    warn(every := (*notes, *fit.cautions))
    title = f"Tests of the fixed terms, Type {NUMERALS[type]}"
    parts = fit, title, QUESTIONS[type], columns, (fit.frame,)
    return MixedTable(*parts, notes=every, remark=_SATTERTHWAITE)


def between(fits: Sequence[Fit]) -> MixedTable:
    """Likelihood-ratio tests, once the fixed terms are known to be nested."""
    scores = [fit.own_score for fit in fits]
    sizes = np.array([score.n_parameters for score in scores])
    deviance = np.array([-2 * score.log_lik for score in scores])
    df = np.diff(sizes, prepend=np.nan)
    test = reduction_test(-np.diff(deviance, prepend=np.nan) * np.sign(df), np.abs(df), 1.0, None)
    columns = {
        "model": [fit.formula for fit in fits],
        "df_residual": scores[0].n - sizes,
        "deviance": deviance,
        "aic": np.array([score.aic for score in scores]),
        "df": df,
        "statistic": test.statistic,
        "p_value": test.p_value,
    }
    has_fixed = len({score.rank for score in scores}) > 1
    has_random = len({score.other_parameters for score in scores}) > 1
    remark = " ".join([_FEW_GROUPS] * has_fixed + [_AT_BOUND] * has_random)
    warn(notes := tuple(dict.fromkeys(note for fit in fits for note in fit.cautions)))
    largest = max((fit for fit in fits if isinstance(fit, Grouped)), key=_size_of)
    parts = largest, NESTED, _BETWEEN, columns
    return MixedTable(*parts, tuple(fit.frame for fit in fits), notes=notes, remark=remark)


def _size_of(fit: Fit) -> float:
    return float(fit.own_score.n_parameters)


def require_nested_random_terms(small: Fit, large: Fit) -> None:
    """Each of the small model's random terms must be part of one of the large model's."""
    if not all(isinstance(fit, MixedModel | LinearFit) for fit in (small, large)):
        raise LeanfitError("A mixed model is tested only against `lme` or `lm` fits.")
    inner, outer = (fit.frame.design.formula for fit in (small, large))
    if not all(any(_holds(o, term, large) for o in outer.random) for term in inner.random):
        raise LeanfitError(
            f"The random terms of {quoted([inner])} are not a special case of those of "
            f"{quoted([outer])}, so no test applies. Use `compare` for their AIC."
        )


def differences(fit: MixedModel, term: Term) -> Differences:
    """Each pair of adjusted means, with its own df."""
    levels, rows = reference_rows(fit.frame, term)
    means, estimate = estimates(fit.solution, rows)
    points, (first, second) = rows @ fit.solution.whitener.T, pairs(len(levels))
    contrasts = points[second] - points[first]
    std_error = fit.sigma * np.linalg.norm(contrasts, axis=1)
    df = fit.mixed.satterthwaite.df(contrasts)
    return Differences(levels, means + np.mean(fit.frame.offset()), estimate, std_error, df)


def _holds(outer: RandomTerm, inner: RandomTerm, large: Fit) -> bool:
    """`(f | g)` holds `(1 | g:f)` too, and a factor's own effects span an intercept."""
    if not outer.group.key <= inner.group.key:
        return False
    assert isinstance(large, MixedModel)
    factors = large.random_factors
    if extra := inner.group.key - outer.group.key:
        return not inner.terms and extra <= factors and any(t.key == extra for t in outer.terms)
    has_intercept = outer.intercept or any(term.key <= factors for term in outer.terms)
    return set(inner.terms) <= set(outer.terms) and inner.intercept <= has_intercept


def _under_sum_coding(fit: MixedModel) -> MixedModel:
    if fit.aliased_terms:
        raise no_type_three([fit.terms[position] for position in fit.aliased_terms])
    recoded = fit.on_same_rows(sum_coded(fit.frame))
    if abs(recoded.mixed.ordinary.rss / fit.mixed.ordinary.rss - 1) > 1e-6:
        raise LeanfitError(NEEDS_MARGINS)
    return recoded
