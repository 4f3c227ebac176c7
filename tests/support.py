"""What the tests share: data sets, reference cases and comparisons of tables."""

import json
import warnings
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import leanfit as lf

FOLDER = Path(__file__).parent


@cache
def data(name):
    """A bundled data set, or one from `tests/data`."""
    return lf.dataset(name) if name in lf.dataset_names() else lf.read(FOLDER / f"data/{name}.csv")


@contextmanager
def ignoring_notes():
    """Pass over leanfit's own warnings. Any other kind still fails the test."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", lf.LeanfitWarning)
        yield


def quiet_lm(*arguments, **options):
    with ignoring_notes():
        return lf.lm(*arguments, **options)


def cases(area):
    """A mark that runs a test on each `case` that `reference/AREA.R` wrote."""
    found = json.loads((FOLDER / f"reference/{area}.json").read_text(encoding="utf-8"))["cases"]
    return pytest.mark.parametrize("case", found, ids=_case_name)


def _case_name(case):
    options = case.get("options", {}).values()
    return " ".join(map(str, [case["model"]["formula"], *options]))


def fit_of(case):
    """The linear model that a reference case describes."""
    model = case["model"]
    options = {name: model.get(name) for name in ("weights", "subset")}
    return quiet_lm(model["formula"], data(model["data"]), **options)


def fit_with(function, case):
    """The model that a reference case describes, fitted by this function."""
    options = dict(case["model"])
    with ignoring_notes():
        return function(options.pop("formula"), data(options.pop("data")), **options)


def assert_glance(fit, expected, rtol):
    found = fit.glance().row(0, named=True)
    for name, value in expected.items():
        assert_close(found[name], value, rtol, name=name)


def as_r_names(names):
    """R writes `speciesGentoo` for `species[Gentoo]`."""
    return [
        name.replace("[True]", "TRUE").replace("[False]", "FALSE").replace("[", "").replace("]", "")
        for name in names
    ]


def assert_close(actual, expected, rtol=1e-9, atol=1e-12, name=""):
    """Numbers agree, and are missing in the same places."""
    actual, expected = (np.array(values, dtype=float) for values in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol, atol, err_msg=name, strict=True)


def assert_columns(table, expected, rtol=1e-9):
    """A table has these columns. Even the tiniest p-value must have its digits right."""
    for name, values in expected.items():
        actual = table[name].to_list()
        if name in ("term", "action", "model"):
            assert actual == list(values)
        else:
            assert_close(actual, list(values), rtol, 0 if name == "p_value" else 1e-12, name)
