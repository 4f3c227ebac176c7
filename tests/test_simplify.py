"""Simplifying a model: deleting terms, merging levels and flattening slopes."""

import numpy as np
import polars as pl
import pytest
from support import assert_close, data

import leanfit as lf


def grouped(means, slopes=0.0, names=None):
    """Groups with the same x and the same errors, so that equal groups are exactly equal."""
    x, errors = np.random.default_rng(0).normal(size=(2, 12))
    y = np.array(means)[:, None] + np.reshape(slopes, (-1, 1)) * x + errors
    names = names or [f"g{n:02}" for n in range(len(means))]
    return pl.DataFrame({"y": y.ravel(), "x": np.tile(x, len(means)), "g": np.repeat(names, 12)})


def test_a_square_leaves_before_a_weaker_main_effect():
    table = data("trees").with_columns(tag=np.arange(31) % 2)
    trail = lf.simplify(lf.lm("Volume ~ Girth + Height + tag + I(Height^2)", table))
    assert trail.tidy()["term"].to_list() == [None, "I(Height^2)", "tag"]


def test_max_terms_forces_further_deletions():
    fit = lf.lm("Volume ~ Girth + Height", data("trees"))
    assert lf.simplify(fit, max_terms=1).model.terms == ["Girth"]


def test_merged_levels_equal_a_recoded_column():
    table = data("warpbreaks")
    fit = lf.lm("breaks ~ wool + tension", table)
    merges = lf.merge_levels(fit, "tension")
    by_hand = lf.lm('breaks ~ wool + I(tension == "L")', table)
    assert sorted(map(sorted, merges.groups)) == [["H", "M"], ["L"]]
    assert_close(merges.model.predict(table.drop("breaks"))["fit"], by_hand.fitted)
    assert_close(merges.tidy()["p_value"], lf.anova(by_hand, fit).tidy()["p_value"])


def test_levels_with_other_slopes_stay_apart():
    table = grouped([0, 0, 0], slopes=[1, 4, 1])
    merges = lf.merge_levels(lf.lm("y ~ x * g", table), "g")
    assert merges.groups == [["g00", "g02"], ["g01"]]
    assert_close(merges.model.fitted, lf.lm('y ~ x * I(g == "g01")', table).fitted)


@pytest.mark.parametrize("formula", ["y ~ x * g", "y ~ 0 + g + x", "y ~ g / x"])
def test_a_factor_leaves_when_all_its_levels_join(formula):
    merges = lf.merge_levels(lf.lm(formula, grouped([1, 1, 1], slopes=2)), "g")
    assert merges.model.formula == "y ~ x"
    assert "left the model" in merges.story()


@pytest.mark.parametrize(
    ("formula", "means", "slopes"),
    [("y ~ g", [0, 5, 10] * 5, 0), ("y ~ x + x:g", [0] * 15, [0, 5, 10] * 5)],
)
def test_many_levels_fall_into_their_true_groups(formula, means, slopes):
    merges = lf.merge_levels(lf.lm(formula, grouped(means, slopes)), "g")
    assert merges.groups == [[f"g{n:02}" for n in range(first, 15, 3)] for first in range(3)]


def test_a_factor_made_in_the_formula_goes_by_its_column():
    table = data("mtcars")
    merges = lf.merge_levels(lf.lm("mpg ~ wt + factor(cyl)", table), "cyl")
    assert merges.groups == [["4"], ["6", "8"]]
    assert_close(merges.model.predict(table)["fit"], lf.lm("mpg ~ wt + I(cyl > 4)", table).fitted)


def test_levels_that_differ_are_left_alone():
    merges = lf.merge_levels(lf.lm("y ~ g", grouped([0, 5])), "g")
    assert merges.model.terms == ["g"]
    assert "No two levels" in merges.story()


def test_a_flat_slope_is_offered_with_its_test():
    table = data("anorexia")
    fit = lf.lm("Postwt ~ Prewt * Treat", table)
    flat = lf.zero_slope(fit, "Prewt:Treat", "Cont")
    own_slopes = {name: pl.col("Prewt") * (pl.col("Treat") == name) for name in ("CBT", "FT")}
    by_hand = lf.lm("Postwt ~ Treat + CBT + FT", table.with_columns(**own_slopes))
    assert_close(flat.predict(table.drop("Postwt"))["fit"], by_hand.fitted)
    (offer,) = lf.simplify(fit).notes
    assert "zero_slope(model, 'Prewt:Treat', 'Cont')" in offer
    assert f"{lf.anova(by_hand, fit).tidy()['p_value'][1]:.2f})" in offer


@pytest.mark.parametrize(("factor", "level"), [("factor(am)", 1), ("I(am == 1)", True)])
def test_a_flat_group_may_be_a_number_or_a_boolean(factor, level):
    flat = lf.zero_slope(lf.lm(f"mpg ~ wt * {factor}", data("mtcars")), f"wt:{factor}", level)
    assert_close(flat.fitted, lf.lm("mpg ~ am + I(wt * (1 - am))", data("mtcars")).fitted)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: lf.merge_levels(fit, "Prewt"), "no factor `Prewt`"),
        (lambda fit: lf.merge_levels(fit, "treat"), "Did you mean `Treat`"),
        (lambda fit: lf.stability(lf.merge_levels(fit, "Treat")), "chooses no terms"),
        (lambda fit: lf.zero_slope(fit, "Prewt", "FT"), "one numeric variable and one factor"),
        (lambda fit: lf.zero_slope(fit, "Prewt:Treat", "cont"), "Did you mean `Cont`"),
        (lambda fit: lf.simplify(fit, keep=["Postwt"]), "no term `Postwt`"),
        (lambda fit: lf.simplify(fit, alpha=5), "between 0 and 1"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(lf.LeanfitError, match=message):
        call(lf.lm("Postwt ~ Prewt * Treat", data("anorexia")))
