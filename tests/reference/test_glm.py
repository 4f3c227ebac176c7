"""Generalised linear models against R."""

import numpy as np
import polars as pl
import pytest
from glm_support import glm_of
from support import as_r_names, assert_close, assert_columns, cases, data, ignoring_notes

import leanfit as lf

# Both programs iterate, and each stops once the deviance has settled.
ITERATED = 1e-5


@cases("glm")
class TestFits:
    def test_coefficients(self, case):
        table = glm_of(case).tidy(level=0.9)
        table = table.with_columns(term=pl.Series(as_r_names(table["term"])))
        assert_columns(table, case["tidy"], ITERATED)

    def test_profile_intervals(self, case):
        assert_columns(glm_of(case).tidy(0.9, interval="profile"), case["profile"], ITERATED)

    def test_ratios(self, case):
        fit = glm_of(case)
        if fit.link not in ("log", "logit", "cloglog"):
            with pytest.raises(lf.LeanfitError, match="not ratios"):
                fit.tidy(exponentiate=True)
            return
        ratios = fit.tidy(0.9, exponentiate=True)
        for name in ("estimate", "conf_low", "conf_high"):
            assert_close(np.log(ratios[name].to_numpy()), case["tidy"][name], ITERATED)

    def test_robust_errors(self, case):
        fit = glm_of(case)
        for kind, expected in case["robust"].items():
            assert_close(fit.tidy(errors=kind)["std_error"], expected, ITERATED, name=kind)

    def test_glance(self, case):
        assert_columns(glm_of(case).glance(), case["glance"], ITERATED)

    def test_augment(self, case):
        augmented = glm_of(case).augment()[case["rows"]]
        assert_columns(augmented, case["augment"], ITERATED)
        if case["studentized"]:
            assert_close(augmented[".studentized"], case["studentized"], ITERATED)

    def test_predict(self, case):
        fit, new = glm_of(case), data(case["model"]["data"])[case["rows"]]
        for scale, expected in case["predict"].items():
            assert_columns(fit.predict(new, "confidence", 0.8, scale), expected, ITERATED)

    def test_terms(self, case):
        fit = glm_of(case)
        with ignoring_notes():
            assert_columns(lf.anova(fit).tidy(), case["anova"], ITERATED)
            assert_columns(lf.drop1(fit).tidy(), case["drop1"], ITERATED)

    def test_the_last_term_is_tested_alike_by_every_route(self, case):
        fit = glm_of(case)
        with ignoring_notes():
            smaller = fit.update(f". ~ . - {fit.terms[-1]}")
            sequential, between = lf.anova(fit).tidy(), lf.anova(smaller, fit).tidy()
            added, dropped = lf.add1(smaller, fit.terms[-1]).tidy(), lf.drop1(fit).tidy()
        assert_close(between["p_value"][-1], sequential["p_value"][-1], ITERATED, 0)
        assert_close(added["p_value"][-1], dropped["p_value"][-1], ITERATED, 0)

    def test_compare(self, case):
        if case["glance"]["aic"] != [None]:
            expected = {name: case["glance"][name] for name in ("log_lik", "aic", "bic")}
            with ignoring_notes():
                assert_columns(lf.compare(glm_of(case)).tidy(), expected, ITERATED)


@cases("glm_stepwise")
def test_stepwise_paths(case):
    with ignoring_notes():
        path = lf.stepwise(glm_of(case), **case["options"]).tidy()
    signs = {"+": "add", "-": "drop"}
    expected = [(signs[move[0]], set(move[2:].split(":"))) for move in case["moves"]]
    moves = path[1:].select("action", "term").rows()
    assert [(action, set(term.split(":"))) for action, term in moves] == expected
    assert_close(path[case["options"]["criterion"]], case["scores"], 1e-8)
