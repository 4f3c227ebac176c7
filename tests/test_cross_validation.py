"""Cross-validation, against plain loops that refit on each training set."""

import numpy as np
import polars as pl
import pytest
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf

CARS = data("mtcars")
THIRDS = np.arange(32) % 3


def refitted(table, folds, fit_to):
    """Each row's prediction by a model of the other folds. A row in no fold has none."""
    predicted = np.full(len(table), np.nan)
    for fold in np.unique(folds[~np.isnan(folds)]):
        model = fit_to(table.filter(folds != fold))
        predicted[folds == fold] = model.predict(table.filter(folds == fold))["fit"]
    return predicted


@pytest.mark.parametrize(
    "options",
    [{"folds": 4}, {"folds": "loo"}, {"test_size": 0.3}, {"folds": 3, "groups": "carb"}],
    ids=str,
)
@pytest.mark.parametrize(
    ("formula", "weights"),
    [("mpg ~ wt * factor(am)", None), ("mpg ~ 0 + wt + hp + offset(qsec)", "gear")],
)
def test_predictions_and_accuracy_equal_refitting(formula, weights, options):
    result = lf.cross_validate(lf.lm(formula, CARS, weights), **options)
    rows = result.augment()
    predicted = refitted(CARS, rows[".fold"].to_numpy(), lambda t: lf.lm(formula, t, weights))
    assert_close(rows[".predicted"], predicted)
    is_held = ~np.isnan(predicted)
    y, w = CARS["mpg"].to_numpy()[is_held], CARS[weights].to_numpy()[is_held] if weights else None
    miss = y - predicted[is_held]
    mean_square = np.average(miss**2, weights=w)
    variance = np.average((y - np.average(y, weights=w)) ** 2, weights=w)
    assert_close(
        result.glance().select("rmse", "mae", "r_squared").row(0),
        [mean_square**0.5, np.average(abs(miss), weights=w), 1 - mean_square / variance],
    )


def test_folds_are_even_and_follow_the_seed():
    fit = lf.lm("mpg ~ wt", CARS)
    assert lf.cross_validate(fit, 5).tidy()["n"].to_list() == [7, 7, 6, 6, 6]
    assert lf.cross_validate(fit, test_size=0.25).glance()["n"][0] == 8
    assert lf.cross_validate(fit).tidy().equals(lf.cross_validate(fit).tidy())
    assert not lf.cross_validate(fit).tidy().equals(lf.cross_validate(fit, seed=1).tidy())


@pytest.mark.parametrize("options", [{"folds": 3}, {"folds": "loo"}, {"test_size": 0.5}], ids=str)
def test_a_group_is_never_split(options):
    rows = lf.cross_validate(lf.lm("mpg ~ wt", CARS), groups="carb", **options).augment()
    assert rows.n_unique(["carb", ".fold"]) == rows.n_unique("carb")


def test_labels_may_be_for_the_table_or_for_the_rows_used():
    table = data("airquality")
    fit, complete = lf.lm("Ozone ~ Temp", table), table.drop_nulls("Ozone")
    expected = refitted(complete, complete["Month"].to_numpy(), lambda t: lf.lm(fit.formula, t))
    for labels in ("Month", table["Month"], complete["Month"].cast(str).to_list()):
        predicted = lf.cross_validate(fit, labels).augment()[".predicted"]
        assert predicted.is_null().equals(table["Ozone"].is_null())
        assert_close(predicted.drop_nulls(), expected)


@pytest.mark.parametrize(
    "search",
    [
        lf.stepwise,
        lf.simplify,
        lf.best_subsets,
        lf.select,
        lambda fit: lf.stepwise(fit, "forward", "cv", folds=3),
        lambda fit: lf.merge_levels(fit, "cyl"),
    ],
)
def test_a_selection_is_searched_again_in_each_fold(search):
    def chosen(table):
        return search(lf.lm("mpg ~ factor(cyl) + wt + hp + qsec + am + drat", table))

    predicted = lf.cross_validate(chosen(CARS), THIRDS).augment()[".predicted"]
    assert_close(predicted, refitted(CARS, THIRDS, lambda table: chosen(table).model))


def test_select_uses_the_methods_that_fit_each_training_set():
    table, folds = CARS.head(20), np.repeat([0, 1, 2], [2, 6, 12])

    def advice(rows):
        return lf.select(lf.lm("mpg ~ . - carb", rows))

    with ignoring_notes():
        expected = refitted(table, folds, lambda rows: advice(rows).model)
    assert_close(lf.cross_validate(advice(table), folds).augment()[".predicted"], expected)


def test_validating_only_the_chosen_model_warns():
    with pytest.warns(lf.LeanfitWarning, match="optimistic"):
        lf.cross_validate(lf.stepwise(lf.lm("mpg ~ .", CARS)).model)


@pytest.mark.parametrize("folds", [THIRDS, "loo"], ids=["thirds", "loo"])
@pytest.mark.parametrize("rare", ["a baseline", "z last"])
def test_a_row_with_an_unseen_level_loses_only_that_term(rare, folds):
    table = CARS.with_columns(
        g=pl.Series([rare, *"mn" * 15, "m"]), h=pl.Series([*"ppq", "rare", *"ppqq" * 7])
    )
    with pytest.warns(lf.LeanfitWarning, match="In 2 held-out rows, `g` or `h` had a level"):
        result = lf.cross_validate(quiet_lm("mpg ~ g + h + wt + I(2 * wt)", table), folds)
    for row, formula in ((0, "mpg ~ h + wt"), (3, "mpg ~ g + wt")):
        training = table.filter(np.arange(32) != row if isinstance(folds, str) else folds != 0)
        expected = lf.lm(formula, training).predict(table[row])["fit"][0]
        assert_close(result.augment()[".predicted"][row], expected)


@pytest.mark.parametrize("folds", [THIRDS, "loo"], ids=["thirds", "loo"])
def test_stepwise_by_cv_follows_the_held_out_error(folds):
    fit = lf.lm("mpg ~ wt + hp + qsec + factor(am) + drat", CARS, "gear")
    trail = lf.stepwise(fit, "forward", "cv", folds=folds)
    terms = []
    for step in trail.candidates().partition_by("step"):
        errors = [
            lf.cross_validate(fit.refit([*terms, term]), folds).glance()["rmse"][0]
            for term in step["term"]
        ]
        assert_close(step["value"], errors)
        assert errors == sorted(errors)
        terms += step.filter("chosen")["term"].to_list()
    assert min(errors) > trail.tidy()["cv"][-1]
    assert set(terms) == set(trail.model.terms)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 33}, r"more folds \(33\) than rows \(32\)"),
        ({"groups": "cyl"}, r"more folds \(10\) than groups \(3\)"),
        ({"folds": 1}, "2 or more"),
        ({"folds": 2.5}, "whole number"),
        ({"folds": [1, 2]}, "2 labels"),
        ({"folds": [1] * 32}, "at least 2 folds"),
        ({"folds": [None, *range(31)]}, "missing in row"),
        ({"folds": "cly"}, "Did you mean `cyl`"),
        ({"folds": "cyl", "groups": "am"}, "not both"),
        ({"folds": "loo", "test_size": 0.2}, "not both"),
        ({"test_size": 20}, "between 0 and 1"),
    ],
)
def test_bad_folds(options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.cross_validate(lf.lm("mpg ~ wt", CARS), **options)


def test_a_search_that_cannot_run_in_a_fold_is_refused():
    fit = lf.lm("mpg ~ .", CARS)
    with pytest.raises(lf.LeanfitError, match="training set holds 8 rows"):
        lf.cross_validate(lf.stepwise(fit), test_size=0.75)
    with pytest.raises(lf.LeanfitError, match="all in one fold"):
        lf.cross_validate(lf.stepwise(fit, "forward", "cv", folds="am"), "am")
