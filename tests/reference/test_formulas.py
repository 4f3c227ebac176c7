"""Term order and factor coding against R."""

import polars as pl
from support import as_r_names, assert_close, cases, data, ignoring_notes

import leanfit as lf


@cases("formulas")
def test_terms_columns_and_coefficients(case):
    table = data("cabbages").select(
        y="vitamin_c", a="planting", b="cultivar", x="weight", z=pl.int_range(1, 61) % 7 + 1
    )
    with ignoring_notes():
        fit = lf.lm(case["model"]["formula"], table)
        if case["options"]:
            fit = fit.update(**case["options"])
    assert fit.terms == case["terms"]
    assert as_r_names(fit.coef) == list(case["estimate"])
    assert_close(list(fit.coef.values()), list(case["estimate"].values()))
