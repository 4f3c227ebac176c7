"""What `check()` concludes and advises, for generalised linear models."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from support import assert_close, data, ignoring_notes

import leanfit as lf

SOUND = {
    "binomial": lambda rng, linear: rng.binomial(1, expit(linear)),
    "poisson": lambda rng, linear: rng.poisson(np.exp(1 + linear / 2)),
    "quasipoisson": lambda rng, linear: 3 * rng.poisson(np.exp(1 + linear / 2)),
    "negative_binomial": lambda rng, linear: rng.poisson(rng.gamma(2, np.exp(linear / 2))),
    "gamma": lambda rng, linear: rng.gamma(5, np.exp(linear / 2)),
    "gaussian": lambda rng, linear: rng.normal(linear),
}


def found(formula, table, family, **options):
    with ignoring_notes():
        fit = lf.glm(formula, table, family, "log" if family == "gamma" else None, **options)
    return {each.check: each for each in fit.check(True).findings}


def table_of(response, n, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, n))
    return {"y": response(rng, x, z), "x": x, "z": z}


@pytest.mark.parametrize("family", SOUND)
def test_a_sound_model_raises_no_concern(family):
    table = table_of(lambda rng, x, z: SOUND[family](rng, x + z / 2), 1_500)
    assert not [each for each in found("y ~ x + z", table, family).values() if each.is_concern]


@pytest.mark.parametrize("family", SOUND)
def test_a_missing_square_is_found_and_mended(family):
    table = table_of(lambda rng, x, z: SOUND[family](rng, x + z - 0.6 * z**2), 1_000)
    linearity = found("y ~ x + z", table, family)["linearity"]
    assert linearity.verdict == "problem"
    assert linearity.advice == "Try `y ~ x + z + I(z^2)`, which mends this."


def test_overdispersion_names_a_family_that_mends_it():
    formula = "Days ~ Eth + Sex + Age + Lrn"
    findings = found(formula, data("quine"), "poisson")
    assert findings["dispersion"].verdict == "problem"
    assert not findings["outliers"].is_concern
    family = re.search('family="(.+)"', findings["dispersion"].advice)[1]
    assert found(formula, data("quine"), family)["dispersion"].verdict == "ok"


def test_overdispersed_proportions_are_sent_to_the_quasi_family():
    table = table_of(lambda rng, x, z: rng.binomial(20, expit(x + z)), 100)
    assert "quasibinomial" in found("cbind(y, 20 - y) ~ x", table, "binomial")["dispersion"].advice


def test_extra_zeros_are_counted():
    table = table_of(lambda rng, x, z: rng.poisson(8, len(x)) * (z > -0.7), 300)
    findings = found("y ~ x", table, "poisson")
    assert findings["zeros"].verdict == findings["distribution"].verdict == "problem"
    assert f"{(table['y'] == 0).sum()} zeros" in findings["zeros"].evidence


def test_chances_that_level_off_are_poorly_calibrated():
    table = table_of(lambda rng, x, z: rng.binomial(1, 0.2 + 0.6 * (x > 0)), 2_000)
    assert found("y ~ x", table, "binomial")["calibration"].verdict == "problem"


def test_sample_size_counts_the_rarer_outcome():
    size = found("I(low == 0) ~ age + lwt + smoke", data("birthwt"), "binomial")["sample_size"]
    assert_close(size.statistic, 59 / 3)
    assert (
        "firth=True" in found("am ~ wt + hp + vs", data("mtcars"), "binomial")["sample_size"].advice
    )


def test_separation_is_the_problem_and_leaves_the_rest_unchecked():
    findings = found("y ~ x", table_of(lambda rng, x, z: x > 0, 100), "binomial")
    assert findings["convergence"].verdict == "problem"
    assert findings["linearity"].verdict == findings["influence"].verdict == "unchecked"


def test_a_reversed_sign_allows_for_the_offset():
    rng = np.random.default_rng(0)
    cause, blur = rng.normal(size=(2, 500))
    x = cause + blur / 2
    # The raw counts fall with x, through the exposure, while the rate rises.
    table = {"y": rng.poisson(np.exp(2 + cause - 1.4 * x)), "x": x, "cause": cause}
    evidence = found("y ~ x + cause + offset(-x)", table, "poisson")["sign_reversal"].evidence
    assert re.fullmatch("`x` has a positive .* but a negative .* because of `cause`.", evidence)


@settings(max_examples=50, deadline=None)
@given(
    st.integers(3, 25),
    st.sampled_from(list(SOUND)),
    st.sampled_from(["1", "x", "0 + x", "x * z", "x + z + I(2 * x)"]),
    st.integers(0, 5),
)
def test_any_small_model_gets_a_readable_answer(n, family, right, seed):
    table = table_of(lambda rng, x, z: SOUND[family](rng, x), n, seed)
    table["y"][:2] = (1, 0) if family == "binomial" else (1, 2)
    for each in found(f"y ~ {right}", table, family).values():
        assert not re.search(r"\b(nan|inf)\b|p [=<]", each.evidence, re.IGNORECASE)
        assert each.advice or not each.is_concern
