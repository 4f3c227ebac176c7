"""Nonlinear least squares against R's `nls`, and nonlinear mixed models against nlme."""

import numpy as np
import pytest
from scipy import stats
from support import assert_close, assert_glance, cases, data, fit_with, ignoring_notes

import leanfit as lf

RATES = data("puromycin")
CURVE = "rate ~ Vm * conc / (K + conc)"


@cases("nls")
def test_nls_agrees_with_r(case):
    fit = fit_with(lf.nls, case)
    assert_glance(fit, case["glance"], 1e-8)
    terms = fit.tidy()
    terms = terms[[terms["term"].index_of(name) for name in case["terms"]]]
    for name, values in case["fixed"].items():
        assert_close(terms[name], values, 1e-5, name=name)


@cases("nls")
def test_a_profile_interval_ends_where_the_f_test_rejects(case):
    fit = fit_with(lf.nls, case)
    start = dict(fit.tidy()["term", "estimate"].rows())
    deviance, df = fit.glance()["deviance", "df_residual"].row(0)
    name, *ends = fit.tidy(interval="profile")["term", "conf_low", "conf_high"].row(-1)
    for end in filter(np.isfinite, ends):
        held = {"start": start | {name: end}, "lower": {name: end}, "upper": {name: end}}
        worse = fit_with(lf.nls, {"model": case["model"] | held}).glance()["deviance"][0]
        assert_close((worse / deviance - 1) * df, stats.f.isf(0.05, 1, df), 1e-4)


@cases("nlme")
def test_nlme_agrees_with_r(case):
    """Both alternate between two steps, and stop a little short of the same fixed point."""
    fit = fit_with(lf.nlme, case)
    assert_glance(fit, case["glance"], 1e-3)
    for name, values in case["fixed"].items():
        assert_close(fit.tidy()[name], values, 2e-3, name=name)
    assert_close(fit.variance_components()["sd"][: len(case["sd"])], case["sd"], 5e-3)
    assert_close(fit.fitted[:12], case["fitted"], 1e-3, 1e-4)


@pytest.mark.parametrize(
    ("curve", "truth"),
    [
        ("Vm * x / (K + x)", {"Vm": 500, "K": 2}),
        ("A / (1 + exp((m - x) / s))", {"A": 40, "m": 5, "s": 0.8}),
        ("a * exp(b * x)", {"a": 3, "b": -0.4}),
        ("A + (R - A) * exp(-k * x)", {"A": 20, "R": 90, "k": 0.5}),
    ],
)
def test_common_curves_find_their_own_start(curve, truth):
    x = np.linspace(0.1, 10, 60)
    y = eval(curve, {"exp": np.exp, "x": x, **truth}) * np.tile([0.9999, 1.0001], 30)
    fit = lf.nls(f"y ~ {curve}", {"x": x, "y": y})
    assert dict(fit.tidy()["term", "estimate"].rows()) == pytest.approx(truth, rel=1e-3)


def test_a_bound_holds():
    with ignoring_notes():
        fit = lf.nls(CURVE, RATES, {"Vm": 100, "K": 0.05}, upper={"Vm": 150})
    held = lf.nls("rate ~ 150 * conc / (K + conc)", RATES, {"K": 0.05})
    assert_close(fit.tidy()["estimate"], [150, held.tidy()["estimate"][0]], 1e-6)


def test_by_gives_each_level_its_own_curve():
    both = lf.nls(CURVE, RATES, by="state").tidy()["estimate"]
    treated = lf.nls(CURVE, RATES, subset="state == 'treated'").tidy()["estimate"]
    assert_close(both[::2], treated, 1e-6)


def test_random_parameters_are_tested_against_the_plain_curve():
    formula, pines = "height ~ SSasymp(age, Asym, R0, lrc)", data("loblolly")
    fits = lf.nls(formula, pines), lf.nlme(formula, pines, random="Asym", group="Seed")
    plain, grouped = (fit.glance()["log_lik"][0] for fit in fits)
    assert_close(lf.anova(*fits).tidy()["statistic"][1], 2 * (grouped - plain))


@pytest.mark.parametrize(
    ("formula", "start", "message"),
    [
        ("rate ~ a * sin(b * conc + c)", {"a": 1, "b": 1}, "`c`"),
        ("rate ~ a * conc / (K + conc)", {"a": 1, "K": 1, "conc": 1}, "column"),
        ("rate ~ a * log(conc - b)", {"a": 1, "b": 5}, "start"),
        ("rate ~ a * state", {"a": 1}, "state"),
        ("rate ~ a * open(conc)", {"a": 1}, "open"),
    ],
)
def test_bad_curves_are_refused(formula, start, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.nls(formula, RATES, start)


def test_a_fit_that_runs_away_says_so():
    x = np.arange(1.0, 21)
    with pytest.warns(lf.LeanfitWarning, match="converge"):
        fit = lf.nls("y ~ Vm * x / (K + x)", {"x": x, "y": x**1.5}, {"Vm": 50, "K": 5})
    assert not fit.glance()["converged"][0]
