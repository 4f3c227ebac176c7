"""Simplification, and comparisons by information criteria, against R."""

from support import assert_columns, cases, fit_of

import leanfit as lf


@cases("selection")
def test_deletion_tests(case):
    assert_columns(lf.simplify(fit_of(case), **case["options"]).tidy(), case["steps"])


@cases("selection")
def test_the_chosen_model_between_its_bounds(case):
    fit = fit_of(case)
    trail = lf.simplify(fit, **case["options"])
    landmarks = trail.compare().tidy()
    assert landmarks["model"].to_list() == ["saturated", "maximal", "chosen", "null"]
    assert landmarks["deviance"][0] == 0
    assert_columns(landmarks[1:], case["bounds"])
    assert_columns(lf.compare(fit, trail.model, fit.refit([])).tidy(), case["bounds"])
