"""The checks of classical tests, and the intervals of their effect sizes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from support import data, ignoring_notes

import leanfit as lf
from leanfit.kernels.effect_limits import d_limits, share_limits


def checks(result, order=None):
    return {finding.check: finding for finding in result.findings(order)}


def test_skew_fails_a_small_sample_and_not_a_large_one():
    values = np.random.default_rng(0).lognormal(size=20_000)
    small = checks(lf.t_test(values[:40] ** 2))["normality"]
    assert small.verdict == "problem"
    assert "wilcoxon_test" in small.advice
    assert checks(lf.t_test(values))["normality"].verdict == "ok"
    assert checks(lf.t_test([1, 2, 4, 8]))["normality"].verdict == "unchecked"


def test_unequal_variances_are_weighed_by_size_and_balance():
    random = np.random.default_rng(0)

    def spread(sd, sizes):
        x, y = random.normal(size=sizes[0]), random.normal(0, sd, sizes[1])
        return checks(lf.t_test(x, y, equal_var=True))["equal_variance"]

    slight = spread(1.05, (50_000, 50_000))
    assert (slight.verdict, slight.p_value < 0.001) == ("ok", True)
    assert spread(1.7, (300, 300)).verdict == "doubtful"
    assert spread(1.7, (600, 150)).verdict == "problem"
    assert "Welch" in spread(4, (40, 40)).advice


def test_an_outlier_is_named_by_the_users_own_label():
    values = np.random.default_rng(0).normal(size=40)
    values[[3, 25]] = np.nan, 30
    table = pd.DataFrame({"y": values, "g": ["b", "a"] * 20}, index=[f"r{n}" for n in range(40)])
    table["x"] = np.where(table.y == 30, 50, np.arange(40) % 7)
    table["subject"] = [f"s{n // 2}" for n in range(40)]
    for result, check, label in [
        (lf.t_test("y ~ g", table, subset=np.arange(40) > 1), "outliers", "r25"),
        (lf.t_test("y", "x", data=table), "outliers", "r25"),
        (lf.t_test("y", "x", data=table, paired=True), "outliers", "r25"),
        (lf.t_test("y ~ g | subject", table), "outliers", "s12"),
        (lf.t_test(values), "outliers", "26"),
        (lf.aov("y ~ g", table), "outliers", "r25"),
        (lf.cor_test("y ~ x", table), "influence", "r25"),
    ]:
        finding = checks(result)[check]
        assert finding.is_concern
        assert label in finding.evidence


def test_independence_fails_only_along_a_declared_order():
    random = np.random.default_rng(0)
    day = random.permutation(120)
    table = {"day": day, "y": random.normal(size=120).cumsum()[day], "g": ["a", "b"] * 60}
    table["x"] = random.normal(size=120)
    for result in (
        lf.t_test("y ~ g", table),
        lf.kruskal_test("y ~ g", table),
        lf.cor_test("y ~ x", table),
        lf.aov("y ~ g", table),
    ):
        verdicts = [checks(result, o)["independence"].verdict for o in (None, True, "day", day)]
        assert verdicts == ["unchecked", "ok", "problem", "problem"]
        with pytest.raises(lf.LeanfitError, match="Did you mean `day`"):
            result.check("dya")
    assert checks(lf.t_test(table["y"]), day)["independence"].verdict == "problem"


def test_sparse_counts_point_to_the_exact_test():
    with ignoring_notes():
        finding = checks(lf.chisq_test("carb ~ gear", data("mtcars")))["expected_counts"]
    assert finding.verdict == "problem"
    assert "fisher_test" in finding.advice


def test_aov_has_the_checks_of_lm_and_its_own():
    with ignoring_notes():
        fit = lf.aov("Postwt ~ Prewt + Treat", data("anorexia"))
    assert checks(fit).keys() == checks(fit.as_lm()).keys() | {"parallel_slopes"}
    assert "Prewt:Treat" in checks(fit)["parallel_slopes"].advice.replace(
        "Treat:Prewt", "Prewt:Treat"
    )
    assert not any("`tidy(errors" in finding.advice for finding in fit.findings())


@given(st.floats(-6, 6), st.integers(3, 200))
def test_limits_of_d_invert_the_noncentral_t(t, n):
    low, high = (end * n**0.5 for end in d_limits(t / n**0.5, n, n - 1, 0.025))
    assert stats.nct.sf(t, n - 1, low) == pytest.approx(0.025, abs=1e-5)
    assert stats.nct.cdf(t, n - 1, high) == pytest.approx(0.025, abs=1e-5)


@given(st.floats(0.3, 0.9), st.integers(1, 4), st.integers(40, 200))
def test_limits_of_a_share_invert_the_noncentral_f(share, df, df_error):
    f = share / (1 - share) * df_error / df
    ends = [e / (1 - e) * (df + df_error + 1) for e in share_limits(share, df, df_error, 0.025)]
    assert stats.ncf.cdf(f, df, df_error, ends) == pytest.approx([0.975, 0.025], abs=1e-5)


@pytest.mark.parametrize("edge", [29.99, 30.01])
def test_limits_of_d_do_not_jump_where_the_approximation_starts(edge):
    low, high = d_limits(edge, 1, 20, 0.025)
    assert stats.nct.cdf(edge, 20, [low, high]) == pytest.approx([0.975, 0.025], abs=0.003)


def test_the_interval_of_d_agrees_with_welchs_test():
    test = lf.t_test("mpg ~ am", data("mtcars"))
    at_edge = lf.t_test("mpg ~ am", data("mtcars"), alpha=test.p_value)
    assert at_edge.effect_interval().high == pytest.approx(0, abs=1e-5)


def test_rank_biserial_intervals_cover_the_truth():
    random, covered = np.random.default_rng(0), np.zeros(2)
    truths = 2 * stats.norm.cdf([0.5 / 5**0.5, 0.5 * 2**0.5]) - 1
    for _ in range(300):
        x, y = random.normal(0.5, 1, 30), random.normal(0, 2, 20)
        ends = [test.effect_interval() for test in (lf.wilcoxon_test(x, y), lf.wilcoxon_test(x))]
        covered += [e.low <= truth <= e.high for e, truth in zip(ends, truths, strict=True)]
    assert covered / 300 == pytest.approx([0.95, 0.95], abs=0.03)
