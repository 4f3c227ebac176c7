"""Tests on counts: the forms of input, bad input, advice and properties."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import data, ignoring_notes

import leanfit as lf
from leanfit.numerics import contingency

TABLE = [[20, 11, 9], [14, 25, 16]]
LONG = pl.DataFrame({"a": list("pppqqq"), "b": list("xyzxyz"), "count": np.ravel(TABLE)})
RAW = LONG[np.repeat(range(6), LONG["count"])].drop("count")
WIDE = pl.DataFrame({"a": ["p", "q"], "x": [20, 14], "y": [11, 25], "z": [9, 16]})


@pytest.mark.parametrize("test", [lf.chisq_test, lf.fisher_test])
def test_every_form_of_input_gives_one_answer(test):
    pandas = RAW.to_pandas()
    results = [
        test(np.array(TABLE).T),
        test("a ~ b", RAW),
        test("~ a + b", data=pandas),
        test("a", "b", RAW),
        test(RAW),
        test(RAW["a"], RAW["b"].to_list()),
        test("count ~ a + b", LONG),
        test("a ~ b", LONG, counts="count"),
        test("a ~ b", LONG, counts=LONG["count"], subset="count > 0"),
        test(LONG["a"], LONG["b"], counts=LONG["count"]),
        test(LONG),
        test(WIDE),
        test(WIDE.drop("a")),
        test(WIDE.with_columns(a=pl.Series([2020, 2021])), labels="a"),
        test(pd.crosstab(pandas["a"], pandas["b"])),
    ]
    with pytest.warns(lf.LeanfitWarning, match="holds totals"):
        results.append(test(pd.crosstab(pandas["a"], pandas["b"], margins=True)))
    with pytest.warns(lf.LeanfitWarning, match="Nothing was counted for `row 3`"):
        results.append(test([*TABLE, [0, 0, 0]]))
    assert [each.p_value for each in results] == pytest.approx([test(TABLE).p_value] * len(results))


def test_every_form_of_goodness_of_fit_gives_one_answer():
    tally = {"b": ["x", "y", "z"], "count": [34, 36, 25]}
    results = [
        lf.chisq_test("~ b", RAW, p=[0.5, 0.25, 0.25]),
        lf.chisq_test(RAW["b"], p={"z": 1, "y": 1, "x": 2}),
        lf.chisq_test(RAW["b"], p=pd.Series({"z": 1, "y": 1, "x": 2})),
        lf.chisq_test("count ~ b", tally, p=[2, 1, 1]),
        lf.chisq_test(tally, p=[50, 25, 25]),
        lf.chisq_test({"x": 34, "y": 36, "z": 25}, p=[2, 1, 1]),
        lf.chisq_test(RAW.to_pandas()["b"].value_counts(), p={"x": 2, "y": 1, "z": 1}),
    ]
    expected = lf.chisq_test([34, 36, 25], p=[2, 1, 1]).statistic
    assert [each.statistic for each in results] == pytest.approx([expected] * len(results))
    unseen = lf.chisq_test(RAW["b"], p=dict.fromkeys("wxyz", 1))
    assert unseen.cells()["observed"].to_list() == [0, 34, 36, 25]


def test_small_expected_counts_get_advice():
    table = {"size": ["1", "2", "3", "4", "5"], "a": [30, 40, 9, 3, 1], "b": [25, 35, 6, 2, 1]}
    with pytest.warns(lf.LeanfitWarning, match="expected.*combine `3`, `4` and `5`.*fisher_test"):
        lf.chisq_test({**table, "a": [30, 40, 5, 3, 1], "b": [25, 35, 3, 2, 1]})
    lf.chisq_test({**table, "a": [30, 40, 9, 8, 1], "b": [25, 35, 6, 8, 1]})  # just 20%
    with pytest.warns(lf.LeanfitWarning, match="combine `1` and `2` of `carb`; and combine `3`"):
        lf.chisq_test("carb ~ am", data("mtcars"))


def test_missing_values_are_counted():
    assert lf.chisq_test("species ~ sex", data("penguins")).n_missing == 11


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[[1, -2], [3, 4]]], {}, "negative"),
        ([[[1, 2.5], [3, 4]]], {}, "whole number"),
        ([[[1, np.inf], [3, 4]]], {}, "whole number"),
        ([[[1, None], [3, 4]]], {}, "missing"),
        ([[[1, 2], [3]]], {}, "equally long"),
        ([[[0, 0], [0, 0]]], {}, "nothing to count"),
        ([[[0, 0], [3, 4]]], {}, "Only one row"),
        ([[]], {}, "nothing to count"),
        ([[7]], {}, "two or more"),
        ([[12, 20, 31], [15, 21, 27]], {}, "does not hold categories"),
        ([["a", "b"], ["a"]], {}, "equally long"),
        ([[10, 20, 30]], {"p": [0.5, 0.3, 0.1]}, "sum to 0.9"),
        ([[10, 20, 30]], {"p": [1, 1]}, "3 categories"),
        ([[10, 20, 30]], {"p": [1, 1, 0]}, "above zero"),
        ([RAW["b"]], {"p": {"x": 1, "y": 1}}, "no proportion for `z`"),
        ([TABLE], {"p": [1, 1]}, "one variable"),
        ([TABLE], {"alternative": "less"}, "one-tailed"),
        (["a ~ b + count", LONG], {}, "must hold counts"),
        ([data("penguins")], {}, "not a table of counts"),
    ],
)
def test_bad_input_names_its_cause(arguments, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.chisq_test(*arguments, **options)


def test_random_tables_agree_with_the_list_of_all(monkeypatch):
    tables = [np.random.default_rng(seed).poisson(2, (3, 4)) + 1 for seed in range(3)]
    exact = [lf.fisher_test(table).p_value for table in tables]
    monkeypatch.setattr(contingency, "_MOST_TABLES", 0)
    with pytest.warns(lf.LeanfitWarning, match="Monte Carlo"):
        drawn = [lf.fisher_test(table).p_value for table in [*tables, tables[0]]]
    assert drawn[:3] == pytest.approx(exact, abs=0.02)  # four standard errors
    assert drawn[0] == drawn[3]


def test_critical_values_agree_with_the_decision():
    random = np.random.default_rng(1)
    for shape in [(2, 2)] * 40 + [(2, 3)] * 20:
        result = lf.fisher_test(random.integers(1, 12, shape))
        test = result.test
        assert result.rejected == (test.value <= test.low or test.value >= test.high)


@pytest.mark.parametrize("test", [lf.chisq_test, lf.fisher_test])
def test_results_answer_every_verb(test, tmp_path):
    with ignoring_notes():
        results = [test([[5, 0], [0, 5]]), test([[2, 2], [2, 2]]), test("a ~ b", RAW.to_pandas())]
    for result in results:
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert result._repr_html_()
        assert str(result.explain())
        assert len(result.glance()) == 1
    assert isinstance(result.cells(), pd.DataFrame)
    assert lf.report(result, tmp_path / "counts.html").exists()
