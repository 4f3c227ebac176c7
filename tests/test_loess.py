"""Local regression, against R's `loess` with exact statistics."""

import numpy as np
import pytest
from support import assert_close, assert_glance, cases, data, fit_with, ignoring_notes

import leanfit as lf

CRASH = data("mcycle")


@cases("loess")
def test_fit_agrees_with_r(case):
    fit = fit_with(lf.loess, case)
    assert_glance(fit, case["glance"], 1e-6)
    with ignoring_notes():
        predicted = fit.predict(data(case["model"]["data"])[case["rows"]], "confidence")
    for name, values in case["predicted"].items():
        assert_close(predicted[name], values, 1e-6, name=name)


def test_a_parabola_is_reproduced():
    x = np.linspace(0, 4, 50)
    with ignoring_notes():
        assert_close(lf.loess("y ~ x", {"x": x, "y": x**2}).fitted, x**2, 1e-8, 1e-9)


def test_a_robust_fit_ignores_a_wild_row():
    x = np.linspace(0, 4, 80)
    y = np.sin(x) + np.tile([-0.02, 0.02], 40)
    y[40] = 50
    assert_close(lf.loess("y ~ x", {"x": x, "y": y}, 0.4, robust=True).fitted, np.sin(x), 0, 0.03)


def test_checks_see_a_wide_span_and_a_spread_that_swells():
    def verdicts(span):
        return dict(
            lf.loess("accel ~ times", CRASH, span).check().tidy()["check", "verdict"].rows()
        )

    assert verdicts(0.75)["span"] == "problem"
    assert verdicts(0.3)["span"] == "ok"
    assert verdicts(0.3)["equal_variance"] == "doubtful"


@pytest.mark.parametrize("options", [{"span": 0}, {"span": 0.01}, {"degree": 3}])
def test_bad_settings_are_refused(options):
    with pytest.raises(lf.LeanfitError, match=next(iter(options))):
        lf.loess("accel ~ times", CRASH, **options)
