"""What every result offers, however odd the fit behind it."""

import io
import pickle
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from support import assert_close, data, ignoring_notes, quiet_lm

import leanfit as lf

WIDE = dict(zip("yabcdef", np.random.default_rng(0).normal(size=(7, 5)), strict=True))
FITS = {
    "ordinary": lambda: lf.lm("body_mass_g ~ species * sex", data("penguins")),
    "pandas": lambda: lf.lm("mpg ~ wt + hp", data("mtcars").to_pandas(), weights="carb"),
    "intercept only": lambda: lf.lm("Volume ~ 1", data("trees")),
    "no coefficient": lambda: lf.lm("Volume ~ 0", data("trees")),
    "aliased": lambda: quiet_lm("Volume ~ Girth + I(2 * Girth)", data("trees")),
    "perfect": lambda: quiet_lm("I(2 * Girth + 1) ~ Girth + Height", data("trees")),
    "constant": lambda: quiet_lm("I(0 * Volume + 3) ~ Girth", data("trees")),
    "wide": lambda: quiet_lm("y ~ .", WIDE),
    "one row": lambda: quiet_lm("y ~ x", {"y": [2], "x": [1]}),
}
RESULTS = {
    "fit": lambda fit: fit,
    "anova": lf.anova,
    "comparison": lambda fit: lf.anova(fit.refit([]), fit),
    "drop1": lf.drop1,
    "add1": lambda fit: lf.add1(fit.refit([]), f"~ . + {fit.terms[0]}") if fit.terms else fit,
    "stepwise": lambda fit: lf.stepwise(fit, "both" if len(fit.fitted) > 1 else "forward"),
}


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("kind", FITS)
def test_every_result_answers_every_verb(kind, result):
    if (kind, result) == ("one row", "stepwise"):
        with pytest.raises(lf.LeanfitError, match="cannot start"):
            lf.stepwise(FITS[kind]())
        return
    with ignoring_notes():
        answer = RESULTS[result](FITS[kind]())
    text = f"{answer}\n{answer.explain()}"
    assert not {"nan", "inf", "-inf", "None"} & set(text.replace("%", " ").split())
    assert str(answer) == str(answer.summary())
    assert "<table" in answer._repr_html_()
    assert isinstance(answer.tidy(), pd.DataFrame if kind == "pandas" else pl.DataFrame)
    assert len(answer.glance()) == 1
    assert answer.plot().axes
    copy = pickle.loads(pickle.dumps(answer))
    assert str(copy) == str(answer)
    assert copy.tidy().equals(answer.tidy())


@pytest.mark.parametrize("kind", FITS)
def test_every_fit_gives_its_tables_and_draws(kind):
    fit = FITS[kind]()
    assert len(fit.tidy(errors="HC3", standardised=True)) == len(fit.coef)
    predicted, augmented = fit.predict(interval="prediction"), fit.augment()
    is_used = ~np.isnan(augmented[".fitted"].to_numpy())
    assert_close(predicted["fit"].to_numpy()[is_used], fit.fitted)
    fit.plot().savefig(io.BytesIO(), format="raw", dpi=20)


def test_the_summary_shows_the_fit_and_its_rows():
    text = " ".join(str(lf.lm("Ozone ~ Temp", data("airquality"))).split())
    for part in (
        "Ozone = -146.995 + 2.4287 Temp",
        "***",
        "23.71",
        "Regression",
        "Total",
        "116",
        "37",
    ):
        assert part in text


def test_a_perfect_fit_gives_estimates_and_no_tests():
    with pytest.warns(lf.LeanfitWarning, match="perfect|exact") as caught:
        fit = lf.lm("y ~ x", {"x": [1, 2, 3, 4], "y": [3, 5, 7, 9]})
    assert caught[0].filename == __file__
    assert fit.notes == (str(caught[0].message),)
    assert_close(fit.tidy()["estimate"], [1, 2])
    assert fit.tidy()["p_value"].to_list() == [None, None]


def test_a_wide_fit_estimates_the_first_columns_and_names_the_rest():
    fit = FITS["wide"]()
    assert fit.tidy()["estimate"].is_null().to_list() == [False] * 5 + [True] * 2
    assert "`e` and `f`" in " ".join(fit.notes)
    assert_close(fit.fitted, WIDE["y"])


def test_extrapolation_is_flagged_even_within_each_range():
    fit = lf.lm("Volume ~ Girth + Height", data("trees"))
    predicted = fit.predict({"Girth": [13, 30, 20], "Height": [76, 76, 64]})
    assert predicted["extrapolated"].to_list() == [False, True, True]


def test_a_fit_cannot_be_changed():
    fit = FITS["ordinary"]()
    with pytest.raises(FrozenInstanceError):
        fit.notes = ()
    with pytest.raises(ValueError, match="read-only"):
        fit.residuals[0] = 0


@pytest.mark.parametrize("build", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_later_changes_to_the_data_do_not_change_a_fit(build):
    columns = dict(zip("yxzw", np.random.default_rng(0).random((4, 20)), strict=True))
    table = build(columns)
    fit = lf.lm("y ~ x", table, weights=columns["w"])
    expected = lf.lm("y ~ x", build({name: v.copy() for name, v in columns.items()}), "w")
    for values in columns.values():
        values[:5] = 9.0
    if build in (pd.DataFrame, pl.DataFrame):
        (table.loc if build is pd.DataFrame else table)[7, "x"] = 9.0
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert each.augment().equals(expected.augment())
        assert each.update(". ~ . + z").coef == expected.update(". ~ . + z").coef


def test_a_long_table_that_changed_never_gives_other_residuals():
    x, y = np.random.default_rng(0).normal(size=(2, 1_100_000))
    fit = lf.lm("y ~ x", pl.DataFrame({"x": x, "y": y}))
    y *= 2
    with pytest.raises(lf.LeanfitError, match="has changed since the fit"):
        fit.augment()


def test_any_pass_over_a_long_table_that_changed_is_refused():
    x, y = np.random.default_rng(0).normal(size=(2, 1_100_000))
    fit = lf.lm("y ~ x", pl.DataFrame({"x": x, "y": y}))
    x += 1
    with pytest.raises(lf.LeanfitError, match="`x` shares memory"):
        fit.predict({"x": [0.0]})


def test_prediction_intervals_reuse_an_expression_for_the_weights():
    fit, new = lf.lm("mpg ~ wt", data("mtcars"), weights="1 / hp"), {"wt": [3.0], "hp": [150]}
    given = fit.predict(new, interval="prediction", weights=[1 / 150])
    assert fit.predict(new, interval="prediction").equals(given)
