"""Stability, against a plain loop that runs the search on each sample."""

from collections import Counter

import numpy as np
import polars as pl
import pytest
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf
from leanfit.selection.stability import draw_samples

CARS = data("mtcars").with_columns(rare=pl.Series(["a", *"bc" * 15, "d"]))


def looped(search, formula, table, count, method="subsample", weights=None):
    samples = draw_samples(np.random.default_rng(0), count, len(table), method)
    with ignoring_notes():
        return [search(lf.lm(formula, table[rows], weights)).model for rows in samples]


def assert_same_models(result, models):
    found = {tuple(terms): share for terms, share in result.models().rows()}
    tally = Counter(tuple(model.terms) for model in models)
    assert found == {terms: count / len(models) for terms, count in tally.items()}
    table = result.tidy()
    shares = [np.mean([term in model.terms for model in models]) for term in table["term"]]
    assert_close(table["inclusion"], shares)


@pytest.mark.parametrize("method", ["subsample", "bootstrap"])
@pytest.mark.parametrize(
    ("search", "formula", "weights"),
    [
        (lf.stepwise, "mpg ~ wt * hp + qsec + drat + factor(cyl)", None),
        (lf.stepwise, "mpg ~ wt + rare + qsec", None),
        (lambda fit: lf.stepwise(fit, "both", "bic", keep=["am"]), "mpg ~ . - rare", "carb"),
        (lf.simplify, "mpg ~ 0 + wt + hp + qsec + drat", "gear"),
        (lf.best_subsets, "mpg ~ wt + hp + qsec + am", None),
        (lf.select, "mpg ~ wt + hp + qsec + am", None),
    ],
)
def test_the_same_models_recur_as_in_a_loop(search, formula, weights, method):
    result = lf.stability(search(quiet_lm(formula, CARS, weights)), 10, method)
    assert_same_models(result, looped(search, formula, CARS, 10, method, weights))


def test_signs_are_shares_of_the_samples_that_chose_the_term():
    formula = "mpg ~ wt + disp + drat + vs + factor(cyl)"
    trail = lf.stepwise(lf.lm(formula, CARS), keep=["drat"])
    models = looped(lambda fit: lf.stepwise(fit, keep=["drat"]), formula, CARS, 30)
    result = lf.stability(trail, 30)
    for name, inclusion, positive, negative in (
        result.signs().filter(pl.col("inclusion") > 0).rows()
    ):
        estimates = np.array([model.coef[name] for model in models if name in model.coef])
        assert_close(inclusion, len(estimates) / 30)
        assert_close([positive, negative], [np.mean(estimates > 0), np.mean(estimates < 0)])
    assert result.tidy()["positive"].is_null()[-1]
    recurrence = np.mean([model.terms == trail.model.terms for model in models])
    assert_close(result.glance()["recurrence"][0], recurrence)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(450_000, 3), (20, 30)])
def test_long_and_wide_tables(n_rows, n_columns):
    columns = np.random.default_rng(1).normal(size=(n_columns + 1, n_rows))
    table = pl.DataFrame({f"x{n}": column for n, column in enumerate(columns)})

    def search(fit):
        return lf.stepwise(fit, "forward", "adj_r_squared", max_terms=3)

    result = lf.stability(search(quiet_lm("x0 ~ .", table)), 3)
    assert_same_models(result, looped(search, "x0 ~ .", table, 3))


def test_a_subsample_has_no_row_twice():
    samples = draw_samples(np.random.default_rng(0), 5, 1000, "subsample")
    assert [len(set(rows)) for rows in samples] == [632] * 5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lf.stability, "result of a search"),
        (lambda fit: lf.stability(lf.stepwise(fit), 0), "1 or more"),
        (lambda fit: lf.stability(lf.stepwise(fit), method="jackknife"), "`bootstrap`"),
        (lambda fit: lf.stability(lf.stepwise(fit)), "sample holds 5 rows, too few"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(lf.LeanfitError, match=message):
        call(lf.lm("y ~ .", data("cement").head(8)))
