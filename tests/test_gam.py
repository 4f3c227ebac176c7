"""Additive models, against mgcv. Both sides stop a search, so they agree to its tolerance."""

import numpy as np
import polars as pl
import pytest
from support import assert_close, assert_glance, cases, data, fit_with, ignoring_notes

import leanfit as lf

AIR = data("airquality")


@cases("gam")
def test_fit_agrees_with_mgcv(case):
    fit = fit_with(lf.gam, case)
    assert_glance(fit, case["glance"] | (case["shares"] or {}), 2e-3)
    terms = fit.tidy()
    ordinary, smooths = (
        terms.filter(pl.col("term").str.starts_with("s(") == side) for side in (False, True)
    )
    for name in ("estimate", "std_error"):
        assert_close(ordinary[name], case["ordinary"][name], 2e-3, 1e-4, name)
    for name in ("edf", "df"):
        assert_close(smooths[name], case["smooths"][name], 5e-3, 2e-3, name)
    # mgcv prints one of two statistics, by the sign of an eigenvector. Its p-value uses both.
    assert_close(smooths["p_value"], case["smooths"]["p_value"], 1e-2, 1e-5)


@cases("gam")
def test_predictions_agree_with_mgcv(case):
    fit, new = fit_with(lf.gam, case), data(case["model"]["data"])[case["rows"]]
    with ignoring_notes():
        predicted = fit.predict(new, "confidence")
    first = next(term for term in fit.tidy()["term"] if term.startswith("s("))
    for name, values in case["predicted"].items():
        assert_close(predicted[name], values, 2e-3, 1e-3 * max(map(abs, values)), name)
    drawn = np.flatnonzero(case["first_curve"]["std_error"])  # mgcv gives 0 at other levels
    for name, values in case["first_curve"].items():
        found = fit.partial_effect(first, new[drawn])[name]
        assert_close(found, np.take(values, drawn), 2e-3, 1e-3 * max(1, *map(abs, values)), name)


def test_a_basis_that_is_too_small_is_named():
    x = np.linspace(0, 1, 400)
    y = np.sin(40 * x) + np.random.default_rng(0).normal(0, 0.2, 400)
    with pytest.warns(lf.LeanfitWarning, match="k"):
        fit = lf.gam("y ~ s(x)", {"x": x, "y": y})
    assert fit.check().tidy()["check", "verdict"].row(0) == ("basis_size", "problem")
    assert lf.gam("y ~ s(x, k = 40)", {"x": x, "y": y}).glance()["sigma"][0] < 0.22


def test_a_straight_line_is_left_straight():
    x = np.linspace(0, 1, 500)
    table = {"x": x, "y": 3 * x + np.tile([-0.1, 0.1], 250)}
    assert_close(lf.gam("y ~ s(x)", table).fitted, lf.lm("y ~ x", table).fitted, 0, 1e-3)


def test_each_term_has_a_test():
    table = lf.anova(lf.gam("Ozone ~ s(Temp) + Wind", AIR))
    assert table.tidy()["term"].to_list() == ["s(Temp)", "Wind"]
    assert "Temp" in table.explain()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Ozone ~ s(Month, k = 8)", "5 distinct"),
        ("Ozone ~ s(Temp, k = 1)", "k"),
        ("Ozone ~ s(factor(Month))", "factor"),
        ("Ozone ~ s()", "s"),
    ],
)
def test_bad_smooths_are_refused(formula, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.gam(formula, AIR)
