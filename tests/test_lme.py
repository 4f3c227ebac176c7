"""Linear mixed models, against lme4 and lmerTest."""

import numpy as np
import polars as pl
import pytest
from support import assert_close, assert_glance, cases, data, fit_with, ignoring_notes

import leanfit as lf

SLEEP = data("sleepstudy")
SLOPES = "Reaction ~ Days + (Days | Subject)"


@cases("lme")
def test_fit_agrees_with_lme4(case):
    fit = fit_with(lf.lme, case)
    assert_glance(fit, case["glance"], 1e-6)
    assert fit.is_singular == case["singular"]
    for name, values in case["fixed"].items():
        assert_close(fit.tidy()[name], values, 1e-3 if name == "df" else 1e-5, 1e-9, name)
    assert_close(fit.variance_components()["variance"].sort(), case["variances"], 1e-4, 1e-8)
    assert_close(fit.fitted[:12], case["fitted"], 1e-6)


@cases("lme")
def test_group_effects_agree_with_lme4(case):
    effects = fit_with(lf.lme, case).group_effects()
    assert_close(effects["estimate"].sort(), case["modes"], 1e-4, 1e-5)
    assert_close(effects["std_error"].sort(), case["mode_errors"], 1e-4, 1e-5)


@cases("lme")
def test_term_tests_agree_with_lmertest(case):
    fit = fit_with(lf.lme, case)
    if fit.terms:
        table = lf.anova(fit, type=2).tidy()
        for name, values in case["terms"].items():
            # The df of a test of several coefficients depend a little on how they are combined.
            assert_close(table[name], values, 2e-2 if name == "df_error" else 1e-4, name=name)


def test_fixed_terms_are_compared_by_maximum_likelihood():
    formulas = ["Reaction ~ 1 + (Days | Subject)", SLOPES]
    reml, ml = ([lf.lme(each, SLEEP, method) for each in formulas] for method in ("REML", "ML"))
    with ignoring_notes():
        statistic = lf.anova(*reml).tidy()["statistic"][1]
    assert_close(statistic, ml[0].glance()["deviance"][0] - ml[1].glance()["deviance"][0], 1e-6)


def test_a_new_group_gets_the_mean_and_a_wider_interval():
    fit = lf.lme(SLOPES, SLEEP)
    with ignoring_notes():
        rows = fit.predict({"Days": [5, 5], "Subject": [308, 999]}, "prediction")
    assert_close(rows["fit"][1], fit.tidy()["estimate"].to_numpy() @ [1, 5])
    assert_close(rows["fit"][0], fit.fitted[5])
    known, new = rows["upper"] - rows["lower"]
    assert new > 1.5 * known


def test_a_singular_fit_is_reported():
    with pytest.warns(lf.LeanfitWarning, match="singular"):
        lf.lme("Yield ~ 1 + (1 | Batch)", data("dyestuff2"))


def test_the_intraclass_correlation_is_the_share_between_groups():
    fit = lf.lme("Reaction ~ Days + (1 | Subject)", SLEEP)
    between, within = fit.variance_components()["variance"]
    assert_close(fit.glance()["icc"][0], between / (between + within))


def test_many_crossed_levels_need_no_dense_matrix():
    random, n, levels = np.random.default_rng(0), 30_000, 3_000
    a, b = random.integers(levels, size=n), random.integers(40, size=n)
    y = random.normal(0, 2, levels)[a] + random.normal(size=40)[b] + random.normal(size=n)
    fit = lf.lme("y ~ (1 | a) + (1 | b)", {"y": y, "a": a, "b": b})
    assert_close(fit.variance_components()["sd"], [2, 1, 1], 0.25)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("Reaction ~ Days + (1 | one)", "one level|1 level"),
        ("Reaction ~ Days + (1 | row)", "each|every|per level"),
        ("Reaction ~ Days", "random"),
    ],
)
def test_bad_groupings_are_refused(formula, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.lme(formula, SLEEP.with_row_index("row").with_columns(one=pl.lit("a")))
