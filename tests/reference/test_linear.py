"""Linear models against R."""

import polars as pl
import pytest
from support import as_r_names, assert_close, assert_columns, cases, data, fit_of

pytestmark = cases("linear")


def test_coefficients(case):
    table = fit_of(case).tidy(level=0.9, standardised=True)
    assert_columns(table.with_columns(term=pl.Series(as_r_names(table["term"]))), case["tidy"])


def test_robust_errors(case):
    fit = fit_of(case)
    for kind, expected in case["robust"].items():
        assert_close(fit.tidy(errors=kind)["std_error"], expected, name=kind)


def test_glance(case):
    assert_columns(fit_of(case).glance(), case["glance"])


def test_augment(case):
    table, augmented = data(case["model"]["data"]), fit_of(case).augment()
    assert augmented.select(table.columns).equals(table)
    assert_columns(augmented[case["augment_rows"]], case["augment"])


@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_predict(case, interval):
    new = data(case["model"]["data"])[case["predict_rows"]]
    predicted = fit_of(case).predict(new, interval, level=0.8, weights=[2, 2, 2])
    assert_columns(predicted, case[interval])
    assert not predicted["extrapolated"].any()
