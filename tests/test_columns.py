"""How columns become numbers and factors, and which rows a model uses."""

from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close, data, quiet_lm

import leanfit as lf

Y = [1.0, 3, 2, 5, 4, 8]
SIZES = ["small", "large"] * 3


def test_levels_sort_ignoring_case():
    assert list(lf.lm("y ~ 0 + g", {"y": Y, "g": list("bCabCa")}).coef) == ["g[a]", "g[b]", "g[C]"]


@pytest.mark.parametrize(
    "table",
    [
        pl.DataFrame({"y": Y, "g": pl.Series(SIZES, dtype=pl.Enum(["tiny", "small", "large"]))}),
        pd.DataFrame({"y": Y, "g": pd.Categorical(SIZES, ["tiny", "small", "large"], True)}),
        arrow := pa.table({"y": Y, "g": pa.array(SIZES).dictionary_encode()}),
        arrow.to_pandas(types_mapper=pd.ArrowDtype),
        {"y": Y, "g": pa.array(SIZES).dictionary_encode()},
    ],
)
def test_declared_levels_keep_their_order(table):
    assert lf.lm("y ~ g", table).coef == pytest.approx({"(Intercept)": 7 / 3, "g[large]": 3})


@pytest.mark.parametrize(
    "x",
    [
        [1, 2.0, 4, None, 5, 7],
        [1, 2, 4, pd.NA, 5, 7],
        np.array([1, 2, 4, np.nan, 5, 7], np.longdouble),
        np.ma.masked_equal([1, 2, 4, 99, 5, 7], 99),
        pd.Series([1, Decimal(2), 4.0, None, 5, 7]),
        [day and date(1970, 1, 1 + day) for day in (1, 2, 4, None, 5, 7)],
        pd.Series(pd.to_datetime([1, 2, 4, None, 5, 7], unit="D")),
    ],
)
def test_numbers_and_dates_in_any_form(x):
    expected = np.polyfit([1, 2, 4, 5, 7], [1, 3, 2, 4, 8], 1)[::-1]
    assert_close(lf.lm("y ~ x", {"y": Y, "x": x}).tidy()["estimate"], expected)


def test_a_rare_level_in_a_long_column_is_found():
    g = ["a", "b"] * 10_000
    g[12_345] = "rare"
    assert "g[rare]" in lf.lm("y ~ g", {"y": np.arange(20_000) % 7, "g": g}).coef


def test_pandas_rows_keep_their_index():
    table = pd.DataFrame({"y": Y, "x": [1, 2, 4, 3, 5, 7]}, index=list("fedcba"))
    weights = pd.Series([1, 2, 3, 4, 5, 6], index=table.index)
    fit = lf.lm("y ~ x", table, weights=weights.sort_index())
    assert fit.coef == lf.lm("y ~ x", table, weights=weights.to_numpy()).coef
    assert list(fit.augment().index) == list("fedcba")
    assert list(fit.predict(table.iloc[[4, 0]]).index) == ["b", "f"]


def test_rows_missing_only_a_subtracted_variable_are_kept():
    fit = quiet_lm("Temp ~ . - Ozone - Solar.R", data("airquality"))
    assert fit.glance()["n"].item() == 153


def test_rows_of_weight_zero_are_left_out():
    fit = lf.lm("y ~ 1", {"y": Y}, weights=[0, 1, 1, 1, 1, 0])
    assert fit.glance()["n"].item() == 4
    assert_close(fit.augment()[".fitted"], [None, 3.5, 3.5, 3.5, 3.5, None])


def test_a_bad_value_outside_the_subset_does_no_harm():
    assert len(lf.lm("y ~ log(y - 1)", {"y": Y}, subset="y > 1").fitted) == 5


def test_an_update_stays_on_its_parents_rows():
    fit = lf.lm("Temp ~ Wind + Ozone", data("airquality"))
    assert fit.update(". ~ . - Ozone").glance()["n"].item() == 116
    with pytest.warns(lf.LeanfitWarning, match="`Solar.R` cost 5 rows"):
        assert fit.update(". ~ . + Solar.R").glance()["n"].item() == 111


@pytest.mark.parametrize("dtype", [pl.Null, pl.String, pl.Float64])
def test_a_missing_predictor_gives_a_missing_prediction(dtype):
    new = pl.DataFrame({"Girth": [None]}, schema={"Girth": dtype})
    assert lf.lm("Volume ~ log(Girth)", data("trees")).predict(new)["fit"].to_list() == [None]


@pytest.mark.parametrize("rare", [[], ["rare"], [None], ["rare", None]])
def test_long_text_keeps_levels_and_gaps_that_a_sample_misses(rare):
    labels = ["b", *rare, *["a", "b"] * 15_000]
    y = [{"a": 1.0, "b": 2.0, "rare": 7.0, None: 9.0}[label] for label in labels]
    fit = quiet_lm("y ~ 0 + g", {"y": y, "g": labels})
    expected = {"g[a]": 1, "g[b]": 2} | ({"g[rare]": 7} if "rare" in rare else {})
    assert fit.coef == pytest.approx(expected)
    assert fit.frame.left_out.missing == rare.count(None)
