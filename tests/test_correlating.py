"""Correlation: the forms of input, bad input, spurious relations and properties."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import assert_close, data, ignoring_notes

import leanfit as lf
from leanfit.numerics.rank_correlation import coded

every_method = pytest.mark.parametrize("method", ["pearson", "spearman", "kendall"])


@every_method
def test_every_form_of_input_gives_one_answer(method):
    x, y = np.random.default_rng(0).normal(size=(2, 14))
    table, first = {"x": x, "y": y}, lf.cor_test(x, y, method=method)
    results = [
        lf.cor_test("y ~ x", table, method=method),
        lf.cor_test("~ x + y", pd.DataFrame(table), method=method),
        lf.cor_test("x", "y", table, method=method),
        lf.cor_test(x * 1e200, y * 1e-200, method=method),
        lf.cor_test([*x, None, 1], [*y, 2, np.nan], method=method),
        lf.cor_test(r=first.estimate.value, n=14, method=method),
    ]
    assert [each.p_value for each in results] == pytest.approx([first.p_value] * 6)
    assert results[4].n_missing == 2


def test_ranks_take_ordered_factors_and_ignore_round_off():
    answers = pl.Series(["low", "low", "mid", "high", "mid"], dtype=pl.Enum(["low", "mid", "high"]))
    y = [2, 1, 4, 5, 3]
    for method in ("spearman", "kendall"):
        expected = lf.cor_test([1, 1, 2, 3, 2], y, method=method).p_value
        assert lf.cor_test(answers, y, method=method).p_value == expected
        assert lf.cor_test([0.1 + 0.2, 0.3, 1, 2, 1], y, method=method).p_value == expected
    with pytest.raises(lf.LeanfitError, match="spearman"):
        lf.cor_test(answers, y)


def test_kendall_counts_every_pair():
    random = np.random.default_rng(2)
    for n, levels in [(3, 50), (170, 2), (128, 128), (129, 100_000), (300, 9)]:
        x, y = random.integers(levels, size=(2, n))
        a, b = np.sign(x[:, None] - x), np.sign(y[:, None] - y)
        tau = (a * b).sum() / np.sqrt((a * a).sum() * (b * b).sum())
        assert_close(lf.cor_test(x, y, method="kendall").estimate.value, tau)


@every_method
@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ([[0.1 + 0.2, 0.3, 0.3], [1, 2, 3]], {}, "`x` is constant"),
        ([[1, 2, 3], [0, 0, 0]], {}, "`y` is constant"),
        ([[1, 2, 3], [1, 2]], {}, "equally long"),
        ([[1, 2, None], [1, 2, 3]], {}, "at least 3"),
        ([data("trees")], {}, "use `correlations`"),
        ([], {"r": 1.2, "n": 9}, "between -1 and 1"),
        ([], {"r": 0.2}, "both `r` and `n`"),
    ],
)
def test_bad_input_names_its_cause(method, arguments, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.cor_test(*arguments, method=method, **options)


def test_long_samples_are_ranked_exactly():
    random = np.random.default_rng(6)
    shuffled = random.permutation(30_000)
    for values in (shuffled - 15_000.0, 1e14 + shuffled, -1e14 + shuffled):
        assert (coded(values).codes == shuffled).all()


def test_checks_find_a_curve_and_an_outlier():
    x, noise = np.linspace(-1, 1, 40), np.random.default_rng(0).normal(0, 0.1, 40)

    def doubts(x, y, method="pearson"):
        checks = lf.cor_test(x, y, method=method).findings()
        return {check.check for check in checks if check.is_concern}

    assert not doubts(x, x + noise)
    assert "linearity" in doubts(x, x * x + noise)
    assert "monotonicity" in doubts(x, x * x + noise, "spearman")
    assert "influence" in doubts([*x, 9], [*noise, 9])


@pytest.mark.parametrize("n", [25, 5000])
@pytest.mark.parametrize(
    ("computed", "kind", "members"),
    [
        (lambda a, b: 100 - a - b, "constant", "a, b, new"),
        (lambda a, b: a - b, "linear", "a, b, new"),
        (lambda a, b: np.round((a + b) / 2, 1), "linear", "a, b, new"),
        (lambda a, b: 1.8 * a + 32, "linear", "a, new"),
        (lambda a, b: a * b, "product", "a, b, new"),
        (lambda a, b: np.round(1000 * a / b**2, 1), "product", "a, b, new"),
        (lambda a, b: np.round(np.log(b), 2), "monotone", "b, new"),
        (lambda a, b: 1 / a, "monotone", "a, new"),
    ],
)
def test_computed_columns_are_flagged(n, computed, kind, members):
    a, b, c = np.random.default_rng(3).uniform(5, 40, (3, n))
    a[3] = np.nan
    with pytest.warns(lf.LeanfitWarning, match="spurious"):
        result = lf.correlations({"a": a, "b": b, "c": c, "new": computed(a, b)})
    assert result.relations().rows() == [(kind, members)]


def test_a_sum_is_flagged_among_more_columns_than_rows():
    table = {f"x{k}": x for k, x in enumerate(np.random.default_rng(4).normal(size=(60, 15)))}
    with pytest.warns(lf.LeanfitWarning, match="`gain` can be computed from `x40` and `x50`"):
        lf.correlations({**table, "gain": table["x50"] - table["x40"]})


def test_measured_columns_are_not_flagged():
    random = np.random.default_rng(5)
    for name in ("penguins", "mtcars", "airquality", "trees", "swiss", "birthwt"):
        assert not lf.correlations(data(name)).notes
    for n in (8, 12, 30, 200):
        close = random.normal(size=n) + random.normal(0, 0.1, (6, n))
        assert not lf.correlations(pl.DataFrame(np.round(50 + 10 * close.T))).notes


def test_pairs_far_from_a_columns_mean_keep_their_digits():
    x, y = [1e12, 1.0, 2.0, 4.0, 3.0], [None, 1.0, 3.0, 2.0, 5.0]
    found = lf.correlations({"x": x, "y": y}).tidy()["estimate"][0]
    assert_close(found, lf.cor_test(x, y).estimate.value)


@every_method
def test_results_answer_every_verb(method, tmp_path):
    table = data("penguins").to_pandas()
    with ignoring_notes():
        results = [
            lf.cor_test([1, 2, 3], [3, 2, 1], method=method),
            lf.cor_test(r=0.5, n=12, method=method, alternative="greater"),
            lf.cor_test("body_mass_g ~ bill_depth_mm", table, method=method),
            lf.correlations(
                table.assign(flat=1, rare=table["year"].where(table.index < 3)), method
            ),
        ]
    for result in results:
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert result._repr_html_()
        assert str(result.explain())
        assert len(result.glance()) == 1
    assert isinstance(result.matrix(), pd.DataFrame)
    result = results[["spearman", "", "kendall", "pearson"].index(method)]
    assert lf.report(result, tmp_path / "correlation.html").exists()
