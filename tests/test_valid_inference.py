"""Tests and intervals that stay valid after a search."""

import numpy as np
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf


def by_term(result):
    return {row["term"]: row for row in result.tidy().to_dicts()}


def supported(result):
    return {term for term, row in by_term(result).items() if (row["p_value"] or 1) < 0.05}


def wide_fit(effect):
    x = np.random.default_rng(0).normal(size=(61, 40))
    return quiet_lm("y ~ .", {"y": x[0] + effect * x[1], **{f"x{n}": x[n] for n in range(1, 61)}})


def test_both_variables_of_the_trees_are_found():
    fit = lf.lm("Volume ~ Girth * Height + I(Girth^2) + I(Height^2)", data("trees"))
    tests = lf.simplify(fit).inference()
    assert supported(tests) == {"(all terms)", "Girth", "Height"}
    height = by_term(tests)["Height"]
    p = lf.anova(fit.refit(["Girth", "I(Girth^2)"]), fit).tidy()["p_value"][1]
    assert (height["df"], height["estimate"]) == (3, None)
    assert_close(height["p_value"], 2 * p)


def test_the_cement_pairs_are_found_but_not_their_members():
    tests = lf.stepwise(lf.lm("y ~ .", data("cement"))).inference()
    assert supported(tests) == {"(all terms)", "x1 + x3", "x2 + x4"}
    assert "`x1` and `x3` are correlated" in tests.sentences()[0].text


def test_uncorrelated_terms_get_bonferroni_intervals():
    fit = lf.lm("Ozone ~ Solar.R + Wind + Day", data("airquality"))
    ours, classical = lf.stepwise(fit).inference(0.9).tidy()[1:], fit.tidy(1 - 0.1 / 3)[1:]
    for name in ("estimate", "conf_low", "conf_high"):
        assert_close(ours[name], classical[name])
    assert_close(ours["p_value"], np.minimum(3 * classical["p_value"], 1))


def test_an_interval_excludes_zero_only_with_support():
    table = lf.stepwise(lf.lm("mpg ~ .", data("mtcars"))).inference(0.3).tidy().drop_nulls()
    excludes_zero = (table["conf_low"] > 0) | (table["conf_high"] < 0)
    assert excludes_zero.to_list() == (table["p_value"] < 0.7).to_list()


def test_neither_the_search_nor_keep_changes_the_tests():
    fit = lf.lm("Fertility ~ .", data("swiss"))
    kept = lf.stepwise(fit, "forward", keep=["Examination"], max_terms=2)
    assert kept.inference().tidy().equals(lf.simplify(fit).inference().tidy())


def test_aliased_twins_are_supported_only_together():
    table = data("trees").with_columns(Radius=data("trees")["Girth"] / 2)
    tests = lf.stepwise(quiet_lm("Volume ~ Girth + Radius + Height", table)).inference()
    assert "Girth + Radius" in supported(tests)
    for twin in ("Girth", "Radius"):
        assert [by_term(tests)[twin][name] for name in ("df", "estimate")] == [0, None]


def test_wide_data_is_tested_on_rows_that_did_not_pick_the_terms():
    tests = lf.stepwise(wide_fit(4), "forward", max_terms=3, keep=["x9"]).inference()
    assert supported(tests) == {"(all terms)", "x1"}
    assert "x9" in by_term(tests)
    assert tests.glance()["n"][0] == 20
    assert "the other half" in tests.grid().footnote
    with ignoring_notes():
        assert "No predictor is supported" in str(lf.select(wide_fit(0)).inference().explain())


def test_the_printed_table_names_each_group_and_stops_where_the_tests_do():
    grid = lf.stepwise(lf.lm("mpg ~ .", data("mtcars"))).inference().grid()
    assert grid.fields[0].cells == (
        "(all terms)",
        "cyl, disp, hp, wt, qsec, vs and carb",
        "· cyl, disp, hp and wt",
        "· qsec, vs and carb",
        "drat, am and gear",
    )
