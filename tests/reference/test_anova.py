"""Tables of tests against R."""

from support import assert_columns, cases, fit_of, ignoring_notes

import leanfit as lf

pytestmark = cases("anova")


def test_sequential(case):
    assert_columns(lf.anova(fit_of(case)).tidy(), case["sequential"])


def test_between_models(case):
    fit = fit_of(case)
    with ignoring_notes():
        smaller = fit.update(case["model"]["smaller"])
    assert_columns(lf.anova(smaller, fit).tidy(), case["between"])


def test_drop1(case):
    assert_columns(lf.drop1(fit_of(case)).tidy(), case["drop1"])


def test_add1(case):
    assert_columns(lf.add1(fit_of(case), case["model"]["scope"]).tidy(), case["add1"])
