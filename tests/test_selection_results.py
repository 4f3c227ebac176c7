"""Every result of a search answers every verb, however odd the fit behind it."""

import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import data, ignoring_notes, quiet_lm

import leanfit as lf

CARS = data("mtcars").with_columns(g=pl.Series(["rare", *"ab" * 15, "b"]))
WIDE = dict(zip("yabcdefhijkl", np.random.default_rng(0).normal(size=(12, 9)), strict=True))
FITS = {
    "pandas": quiet_lm("mpg ~ wt * g + hp", CARS.to_pandas(), weights="carb"),
    "no terms": quiet_lm("mpg ~ 1", CARS),
    "no intercept": quiet_lm("mpg ~ 0 + g + wt", CARS),
    "perfect": quiet_lm("I(2 * wt) ~ wt + g", CARS),
    "constant": quiet_lm("I(0 * mpg) ~ wt + g", CARS),
    "wide": quiet_lm("y ~ .", WIDE),
}
RESULTS = {
    "select": lf.select,
    "simplify": lf.simplify,
    "merge_levels": lambda fit: lf.merge_levels(fit, "g"),
    "stepwise by cv": lambda fit: lf.stepwise(fit, "both", "cv", folds=2),
    "compare": lambda fit: lf.select(fit).compare(),
    "inference": lambda fit: lf.select(fit).inference(),
    "cross_validate": lambda fit: lf.cross_validate(fit, 2),
    "cross_validate a search": lambda fit: lf.cross_validate(lf.select(fit), 2),
    "stability": lambda fit: lf.stability(lf.stepwise(fit, "forward"), 3),
}
REFUSED = {("wide", "simplify"), ("wide", "merge_levels"), ("no terms", "merge_levels")}


@pytest.mark.parametrize("result", RESULTS)
@pytest.mark.parametrize("kind", FITS)
def test_every_result_answers_every_verb(kind, result):
    if (kind, result) in REFUSED:
        with pytest.raises(lf.LeanfitError):
            RESULTS[result](FITS[kind])
        return
    with ignoring_notes():
        answer = RESULTS[result](FITS[kind])
    text = str(answer)
    assert not re.search(r"\b(nan|inf)\b|= \)", f"{text}\n{answer.explain()}", re.IGNORECASE)
    assert "<table" in answer._repr_html_()
    assert isinstance(answer.tidy(), pd.DataFrame if kind == "pandas" else pl.DataFrame)
    assert len(answer.glance()) == 1
    assert answer.plot().axes
    assert str(pickle.loads(pickle.dumps(answer))) == text


@pytest.mark.parametrize(
    ("kind", "result"),
    [("wide", "select"), ("pandas", "merge_levels"), ("no terms", "stability")],
)
def test_reports(kind, result, tmp_path):
    with ignoring_notes():
        page = lf.report(RESULTS[result](FITS[kind]), tmp_path / "page.html")
    assert re.search("<svg|data:image", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("result", ["select", "simplify", "stability"])
def test_changing_a_table_does_not_change_its_result(result):
    answer = RESULTS[result](FITS["pandas"])
    table, before = answer.tidy(), answer.tidy().copy()
    table.iloc[0] = table.iloc[-1]
    assert answer.tidy().equals(before)
