"""Trees, against rpart."""

import numpy as np
import pytest
from support import assert_close, cases, data, fit_with, ignoring_notes

import leanfit as lf


@cases("tree")
def test_leaves_agree_with_rpart(case):
    fit = fit_with(lf.tree, case)
    assert sorted(fit.tidy()["n"]) == case["sizes"]
    name = f"probability[{case['first_class']}]" if case["first_class"] else "fit"
    assert_close(fit.predict().filter(fit.augment()[".fitted"].is_not_null())[name], case["fitted"])


@cases("tree")
def test_importance_agrees_with_rpart(case):
    found = fit_with(lf.tree, case).importance()["term", "importance"].rows()
    assert {name: size for name, size in found if size} == pytest.approx(case["importance"])


def test_a_factor_is_split_into_any_two_sets_of_levels():
    levels = np.tile(list("abcdef"), 20)
    y = np.isin(levels, list("adf")) + np.random.default_rng(0).normal(0, 0.01, 120)
    rules = lf.tree("y ~ g", {"g": levels, "y": y}).tidy()["rule"]
    assert sorted(rule.replace("`", "") for rule in rules) == ["g is a, d or f", "g is b, c or e"]


def test_cross_validation_prunes_noise_away():
    random = np.random.default_rng(1)
    table = {name: random.normal(size=300) for name in "yabc"}
    with ignoring_notes():
        assert lf.tree("y ~ .", table).glance()["n_leaves"][0] > 3
        assert lf.tree("y ~ .", table, cp="cv").glance()["n_leaves"][0] == 1


def test_a_rule_is_free_of_round_off():
    fit = lf.tree("y ~ x", {"x": [18.6] * 20 + [18.8] * 20, "y": np.repeat([0.0, 5.0], 20)})
    assert fit.tidy()["rule"][0].endswith("< 18.7")
    assert fit.predict({"x": [18.7]})["fit"][0] == 5


@pytest.mark.parametrize(
    "options", [{"cp": -1}, {"cp": "best"}, {"min_leaf": 0}, {"max_depth": 0.5}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(lf.LeanfitError, match=next(iter(options))):
        lf.tree("Volume ~ .", data("trees"), **options)
