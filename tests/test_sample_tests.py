"""Tests on samples: their inputs, their faults, their words and their properties."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import assert_close, data, ignoring_notes

import leanfit as lf
from leanfit.numerics import normality
from leanfit.numerics.rank_sums import ordered_sums

seeds = st.integers(0, 10_000)
A, B = [4.1, 5.3, 6.2, 4.8, 5.9, 7.4], [6.5, 7.7, 5.1, 8.8, 9.0, 7.1]
LIKERT = pl.Enum(["never", "seldom", "often", "always"])


def test_every_way_of_giving_two_samples_agrees(tmp_path):
    wide, long = {"a": A, "b": B}, {"y": A + B, "g": ["a"] * 6 + ["b"] * 6}
    pl.DataFrame(wide).write_csv(path := tmp_path / "wide.csv")
    forms = [
        (A, B),
        (wide,),
        (path,),
        ("~ a + b", wide),
        ("y ~ g", long),
        ("y ~ g", pd.DataFrame(long)),
    ]
    results = [lf.t_test(*form) for form in forms] + [lf.t_test("a", "b", data=wide)]
    assert_close([result.statistic for result in results], [stats.ttest_ind(A, B).statistic] * 7)


@pytest.mark.parametrize("equal_var", [False, True])
def test_summaries_give_what_the_data_give(equal_var):
    samples = A, B[:5]
    summaries = {"mean": [*map(np.mean, samples)], "sd": [np.std(x, ddof=1) for x in samples]}
    row = lf.t_test(**summaries, n=[6, 5], equal_var=equal_var).tidy().row(0)
    assert_close(row, lf.t_test(*samples, equal_var=equal_var).tidy().row(0))


def test_pairs_are_matched_by_subject_whatever_the_row_order():
    long = pl.DataFrame({"y": A + B, "g": ["a"] * 6 + ["b"] * 6, "id": [*range(6)] * 2})
    shuffled = long.sample(fraction=1, shuffle=True, seed=1)
    assert_close(lf.t_test("y ~ g | id", shuffled).p_value, stats.ttest_rel(A, B).pvalue)
    with pytest.warns(lf.LeanfitWarning, match="matched by their order"):
        assert_close(lf.t_test("y ~ g", long, paired=True).p_value, stats.ttest_rel(A, B).pvalue)


def test_missing_values_drop_whole_pairs_and_are_counted():
    result = lf.t_test([*A, None, 3.0], [*B, 1.0, float("nan")], paired=True)
    assert (result.n, result.n_missing) == (6, 2)
    assert_close(result.p_value, stats.ttest_rel(A, B).pvalue)
    assert "Left out for missing values: 2 pairs" in result.summary()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_round_off_breaks_no_tie(dtype):
    before = np.array([47, 79, 70, 12, 331, 58, 64, 95])
    after = before + np.array([1, 3, -1, 2, 1, -3, 2, 0])
    exact = lf.wilcoxon_test(after, before, paired=True)
    tenths = (after / 10).astype(dtype), (before / 10).astype(dtype)
    assert lf.wilcoxon_test(*tenths, paired=True).test[:3] == exact.test[:3]
    assert lf.wilcoxon_test(after / 10 - before / 10).test[:3] == exact.test[:3]


def test_rank_tests_follow_the_declared_order_of_answers():
    random = np.random.default_rng(0)
    codes, group = random.integers(4, size=30), np.repeat(["p", "q", "r"], 10)
    table = pl.DataFrame({"code": codes, "g": group, "id": np.tile(np.arange(10), 3)})
    table = table.with_columns(answer=LIKERT.categories.gather(codes).cast(LIKERT))
    calls = [
        (lf.kruskal_test, "{} ~ g", None),
        (lf.friedman_test, "{} ~ g | id", None),
        (lf.wilcoxon_test, "{} ~ g", "g != 'r'"),
        (lf.wilcoxon_test, "{} ~ g | id", "g != 'r'"),
    ]
    for function, formula, subset in calls:
        answer, code = (
            function(formula.format(y), table, subset=subset) for y in ("answer", "code")
        )
        assert answer.p_value == code.p_value
    with pytest.raises(lf.LeanfitError, match="rank test"):
        lf.t_test("answer ~ g", table, subset="g != 'r'")


BLOCKS = {"y": A[:5], "t": list("ababa"), "b": [1, 1, 2, 2, 3]}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: lf.t_test("body_mass_g ~ species", data("penguins")), "3 groups.*aov"),
        (lambda: lf.wilcoxon_test("body_mass_g ~ species", data("penguins")), "3 groups.*kruskal"),
        (lambda: lf.t_test(A, B[:5], paired=True), "same length.*6.*5"),
        (lambda: lf.t_test([2, 2, 2]), "constant"),
        (lambda: lf.t_test([0.1 + 0.2, 0.3, 0.3]), "constant"),
        (lambda: lf.t_test([1, 1], [2, 2]), "constant"),
        (lambda: lf.t_test(np.add(A, 0.1), A, paired=True), "differences are constant"),
        (lambda: lf.wilcoxon_test(np.add(A, 0.1), A, paired=True), "differences are constant"),
        (lambda: lf.wilcoxon_test([1, 1], [1, 1]), "constant"),
        (lambda: lf.kruskal_test([1, 1], [1, 1], [1]), "constant"),
        (lambda: lf.normality_test([3.0] * 9), "constant"),
        (lambda: lf.normality_test([1, 2]), "at least 3"),
        (lambda: lf.levene_test([1, 2], [3, 5]), "no spread"),
        (lambda: lf.oneway_test(A, B, [2, 2]), "sample 3.*constant"),
        (lambda: lf.friedman_test("y ~ t | b", BLOCKS), "Block `3` of `b` is incomplete.*`b`"),
        (lambda: lf.friedman_test("y ~ t | b", BLOCKS | {"b": [1, 1, 1, 2, 2]}), "has 2 rows"),
        (lambda: lf.t_test([1.0]), "only 1 value"),
        (lambda: lf.t_test([1.0, np.inf, 2.0]), "infinite at position 2"),
        (lambda: lf.t_test(["a", "b"]), "needs numbers"),
        (lambda: lf.t_test("y ~ g"), "Give the data"),
        (lambda: lf.t_test("len ~ supp + dose", data("toothgrowth")), "one variable"),
        (lambda: lf.t_test("lenn ~ supp", data("toothgrowth")), "Did you mean `len`"),
        (lambda: lf.t_test(A, alternative="up"), "alternative"),
        (lambda: lf.t_test(A, alpha=5), "between 0 and 1"),
        (lambda: lf.t_test(mean=1, sd=2), "must each be"),
        (lambda: lf.t_test(mean=[1, 2], sd=[1, 1], n=[5, 5], paired=True), "differences"),
    ],
)
def test_bad_input_names_its_cause(call, words):
    with pytest.raises(lf.LeanfitError, match=words):
        call()


def test_the_six_stages_use_the_users_names():
    summary = lf.t_test("len ~ supp", data("toothgrowth"), alternative="greater").summary()
    for phrase in (
        "1. Null hypothesis: the mean of `len` is the same for `OJ` and `VC`.",
        "2. Alternative hypothesis: the mean of `len` is higher for `OJ` than for `VC`.",
        "3. Rejection level: 0.05, one-tailed.",
        "4. Test statistic: t(55.3) = 1.915, p = 0.0303. Critical value: at or above 1.673.",
        "5. Decision: p is at or below 0.05, so reject the null hypothesis.",
        "6. Conclusion: there is evidence that the mean of `len` is higher for `OJ`",
    ):
        assert phrase in summary
    assert "does not show that the null" in lf.t_test("len ~ supp", data("toothgrowth")).explain()


def test_large_samples_get_a_normality_test_that_holds():
    values = np.random.default_rng(0).normal(size=5_001)
    with pytest.warns(lf.LeanfitWarning, match="D'Agostino-Pearson"):
        result = lf.normality_test(values)
    assert_close(result.p_value, stats.normaltest(values).pvalue)


@given(seeds, st.integers(5, 70), st.sampled_from(["two-sided", "less", "greater"]))
def test_p_value_critical_value_and_interval_agree(seed, n, alternative):
    x, y = np.random.default_rng(seed).gamma(3, size=(2, n)) + np.array([[0.5], [0]])
    for function in (lf.t_test, lf.wilcoxon_test):
        for paired in (False, True):
            result = function(x, y, paired=paired, alternative=alternative, alpha=0.2)
            test, estimate = result.test, result.estimate
            assert result.rejected == (test.value <= test.low or test.value >= test.high)
            assert result.rejected == (not estimate.low <= 0 <= estimate.high)


@given(seeds, st.integers(3, 200))
def test_normality_critical_values_invert_the_p_values(seed, n):
    values = np.random.default_rng(seed).gamma(4, size=n)
    w, p_value = normality.shapiro_wilk(values)
    assert_close(normality.shapiro_critical(n, p_value), w, rtol=1e-6)
    assert_close(normality.lilliefors_p(normality.lilliefors_critical(n + 2, 0.03), n + 2), 0.03)


def test_lilliefors_p_values_are_uniform_under_the_null():
    distances = normality.lilliefors_distance(np.random.default_rng(5).normal(size=(3_000, 25)))
    assert stats.kstest([normality.lilliefors_p(d, 25) for d in distances], "uniform").pvalue > 0.01


@given(seeds, st.sampled_from([None, 0, 1]), st.booleans())
def test_selecting_among_many_sums_equals_sorting_them(seed, decimals, is_walsh):
    random = np.random.default_rng(seed)
    a, b = (np.sort(random.standard_cauchy(n)) for n in (500, 400))
    if decimals is not None:
        a, b = a.round(decimals), b.round(decimals)
    sums = np.sort(
        (a[:, None] + a)[np.triu_indices(500)] if is_walsh else a[:, None] + b, axis=None
    )
    places = [0, *random.integers(len(sums), size=3).tolist(), len(sums) - 1]
    assert_close(ordered_sums(a, None if is_walsh else b, places), sums[places])


@given(seeds, st.sampled_from([1e-9, 1e9]))
def test_results_do_not_depend_on_units_or_row_order(seed, unit):
    random = np.random.default_rng(seed)
    table = pl.DataFrame({"y": random.integers(40, size=24) / 10, "g": list("ab") * 12})
    other = table.with_columns(pl.col("y") * unit).sample(fraction=1, shuffle=True, seed=seed)
    for function in (lf.t_test, lf.wilcoxon_test, lf.kruskal_test, lf.oneway_test, lf.levene_test):
        assert_close(function("y ~ g", other).p_value, function("y ~ g", table).p_value)


@pytest.mark.parametrize(
    "call",
    [
        lambda d: lf.t_test("Prewt", d, mu=80),
        lambda d: lf.t_test("Prewt", "Postwt", data=d, paired=True, alternative="less"),
        lambda d: lf.t_test("Postwt ~ Treat", d, equal_var=True, subset="Treat != 'FT'"),
        lambda d: lf.wilcoxon_test("Prewt", d, mu=80),
        lambda d: lf.wilcoxon_test(d["Prewt"][:3], d["Postwt"][:2]),
        lambda d: lf.kruskal_test("Postwt ~ Treat", d),
        lambda d: lf.friedman_test("~ Prewt + Postwt", d),
        lambda d: lf.oneway_test("Postwt ~ Treat", d),
        lambda d: lf.levene_test("Prewt", "Postwt", d, alternative="less"),
        lambda d: lf.normality_test("Postwt ~ Treat", d, method="skewness", alternative="less"),
        lambda d: lf.normality_test("Prewt", d, method="ks"),
        lambda d: lf.compare_groups("Postwt ~ Treat", d),
    ],
)
def test_every_result_answers_its_verbs(call):
    with ignoring_notes():
        counting_from_one = data("anorexia").to_pandas().rename(index=lambda row: row + 1)
        result, from_pandas = call(data("anorexia")), call(counting_from_one)
    assert str(pickle.loads(pickle.dumps(result))) == str(from_pandas)
    assert isinstance(from_pandas.tidy(), pd.DataFrame)
    assert result.glance()["p_value"].to_list() == result.tidy()["p_value"].to_list()
    assert "evidence that" in result.explain()
    assert "<table" in result._repr_html_()
    assert result.plot().axes
