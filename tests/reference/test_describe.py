"""Descriptive statistics against R."""

from support import assert_columns, cases, data, ignoring_notes

import leanfit as lf


@cases("describe")
def test_statistics_and_outliers(case):
    with ignoring_notes():
        result = lf.describe(data(case["model"]["data"]), **case["options"])
    assert_columns(result.tidy(), case["tidy"])
    assert_columns(result.outliers(2.5), {"z": case["z"]})
