"""Description: awkward columns, groups, row labels and accuracy."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import assert_close, data

import leanfit as lf

AWKWARD = pl.DataFrame(
    {
        "g": ["a", "a", "b", "b"],
        "x": [1.0, 2.0, None, None],
        "empty": pl.Series([None] * 4, dtype=pl.Float64),
        "flat": [0.1 + 0.2, 0.3, 0.3, 0.3],
        "day": [dt.date(2024, 1, 1), None, dt.date(2024, 1, 3), dt.date(2024, 3, 1)],
        "wait": [dt.timedelta(hours=hours) for hours in (12, 24, 36, 48)],
        "answer": ["yes", None, "no", "yes"],
    }
)


@pytest.mark.parametrize("table", [AWKWARD, AWKWARD.to_pandas()], ids=["Polars", "pandas"])
def test_awkward_columns(table):
    result = lf.describe(table)
    tidy = result.tidy()
    assert type(tidy) is type(table)
    assert tidy["column"].to_list() == ["x", "empty", "flat", "wait"]
    assert_close(tidy["mean"], [1.5, np.nan, 0.3, 1.25])
    assert_close(tidy["skewness"], [np.nan, np.nan, np.nan, 0])
    assert result.dates()["median"][0] == dt.datetime(2024, 1, 3)
    assert result.counts()["count"].to_list() == [2, 2, 1, 2, 1]
    assert_close(result.counts()["share"], [0.5, 0.5, 1 / 3, 2 / 3, np.nan])
    for each in (result, lf.describe(table, by="g"), lf.describe(table, columns="answer")):
        assert str(pickle.loads(pickle.dumps(each))) == str(each)
        assert each._repr_html_()
        assert str(each.explain())
        assert len(each.glance()) == 1
        assert "mean" in each.tidy().columns
        assert not len(each.outliers())


def test_report(tmp_path):
    assert lf.report(lf.describe(AWKWARD), tmp_path / "description.html").exists()


def test_outliers_have_the_users_row_labels():
    values = pd.Series([*range(20), 500], index=list("abcdefghijklmnopqrstu"), name="mass")
    assert lf.describe(values).outliers()[["column", "row"]].values.tolist() == [["mass", "u"]]
    table = {"g": ["b", "a"] * 21, "x": np.repeat(values.to_numpy(), 2)}
    assert lf.describe(table, by="g", subset="x > 0").outliers()["row"].to_list() == ["42", "41"]


def test_rows_without_a_group_are_reported():
    with pytest.warns(lf.LeanfitWarning, match="missing `sex`: 11 rows"):
        lf.describe(data("penguins"), by="sex")


def test_shape_does_not_depend_on_units():
    x = np.random.default_rng(0).poisson(3, 250_000).astype(float)
    tidy = lf.describe({"x": x, "far": x + 1e12, "huge": x * 1e100, "tiny": x * 1e-100}).tidy()
    assert_close(tidy["sd"].to_numpy() / [1, 1, 1e100, 1e-100], [x.std(ddof=1)] * 4)
    assert_close(tidy["kurtosis"], [tidy["kurtosis"][0]] * 4)


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ([], {}, "no rows"),
        ([1, np.inf], {}, "infinite in row 2"),
        (AWKWARD, {"by": "gg"}, "Did you mean `g`"),
        (AWKWARD, {"by": "empty"}, "no groups"),
        (AWKWARD, {"by": "g", "columns": "g"}, "no columns"),
        (AWKWARD, {"level": 95}, "between 0 and 1"),
    ],
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.describe(table, **options)
