"""Stepwise searches against R."""

from support import assert_close, assert_columns, cases, fit_of

import leanfit as lf


@cases("stepwise")
def test_path_and_chosen_model(case):
    trail = lf.stepwise(fit_of(case), **case["options"])
    assert_columns(trail.tidy(), case["steps"])
    assert trail.model.terms == case["terms"]
    assert_close(trail.glance()["aic"], case["steps"]["aic"][-1:])
