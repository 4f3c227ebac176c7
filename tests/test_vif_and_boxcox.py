"""`vif` and `boxcox`, beyond their agreement with R."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, data, quiet_lm

import leanfit as lf


def test_vif_does_not_depend_on_how_a_factor_is_coded():
    formulas = ("mpg ~ factor(cyl) + wt", "mpg ~ 0 + factor(cyl) + wt", "mpg ~ factor(-cyl) + wt")
    first, *others = (lf.vif(lf.lm(each, data("mtcars"))).tidy() for each in formulas)
    for other in others:
        assert_close(other["vif"], first["vif"])
        assert other["df"].to_list() == [2, 1]


def test_an_aliased_term_keeps_its_row_without_a_vif():
    fit = quiet_lm("Volume ~ Girth + Height + I(Girth + Height)", data("trees"))
    with pytest.warns(lf.LeanfitWarning, match="aliased"):
        found = lf.vif(fit)
    assert_close(found.tidy()["vif"], [1.36920990643335, 1.36920990643335, None])
    assert found.plot().axes


def test_vif_needs_a_predictor():
    assert lf.vif(lf.lm("Volume ~ Girth", data("trees"))).tidy()["vif"].to_list() == [1]
    with pytest.raises(lf.LeanfitError, match="has none"):
        lf.vif(lf.lm("Volume ~ 1", data("trees")))


@settings(max_examples=12, deadline=None)
@given(st.sampled_from([-1, 0, 0.5, 1, 2]), st.integers(-30, 30))
def test_boxcox_recovers_a_power_in_any_units(power, exponent):
    x = np.linspace(1, 5, 200)
    straight = x + np.random.default_rng(0).normal(size=200) / 20
    y = np.exp(straight) if power == 0 else straight ** (1 / power)
    table = {"y": y * 10.0**exponent, "x": x}
    found = lf.boxcox(lf.lm("y ~ x", table))
    assert abs(found.power - power) < 0.05
    assert found.rounded == power
    assert lf.lm(found.formula, table).glance()["r_squared"][0] > 0.99


def test_the_profile_at_one_is_the_fits_own_likelihood():
    fit = lf.lm("Volume ~ Girth", data("trees"), weights="1 / Height")
    assert_close(lf.boxcox(fit).tidy().filter(power=1)["log_lik"], fit.glance()["log_lik"])


def test_a_peak_beyond_the_search_is_noted():
    x = np.linspace(1, 9, 50)
    with pytest.warns(lf.LeanfitWarning, match="still rising at 3"):
        found = lf.boxcox(lf.lm("y ~ x", {"y": x**0.1 + np.sin(9 * x) / 1e3, "x": x}))
    assert found.glance()["conf_high"][0] is None
    assert "above 3" in str(found)


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: lf.lm("I(mpg - 12) ~ wt", data("mtcars")), "2 rows, first in row 15"),
        (lambda: lf.lm("I(am + 1) ~ wt", data("mtcars")), "three or more distinct"),
        (lambda: lf.lm("mpg ~ wt + offset(hp)", data("mtcars")), "offset"),
        (lambda: lf.glm("mpg ~ wt", data("mtcars"), "gamma"), "choose the link"),
    ],
)
def test_boxcox_says_why_it_cannot_help(fit, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.boxcox(fit())


@pytest.mark.parametrize("verb", [lf.vif, lf.boxcox])
def test_every_verb_answers(verb):
    found = verb(lf.lm("Volume ~ Girth + Height", data("trees").to_pandas()))
    assert type(found.tidy()).__module__.startswith("pandas")
    assert len(found.glance()) == 1
    assert "p <" not in str(found.explain("estimates"))
    assert str(pickle.loads(pickle.dumps(found))) == str(found)
    assert found.pictures()[0].figure.axes
