"""Correlation tests and matrices against R."""

import pytest
from support import assert_columns, cases, data

import leanfit as lf

pytestmark = [cases("correlation"), pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")]


def test_correlations(case):
    for test in case.get("tests", []):
        assert_columns(lf.cor_test(case["x"], case["y"], **test["options"]).tidy(), test["tidy"])
        if test["options"]["alternative"] == "two.sided":
            matrix = lf.correlations({"x": case["x"], "y": case["y"]}, test["options"]["method"])
            assert_columns(matrix.tidy(), {k: test["tidy"][k] for k in ("estimate", "p_value")})
    if "covariances" in case:
        result = lf.correlations(data(case["model"]["data"]), **case["options"])
        assert_columns(result.tidy(), case["tidy"])
        assert_columns(result.covariances(), case["covariances"])
