"""`compare_groups`, and the commands of a first course."""

import numpy as np
import polars as pl
import pytest
from scipy import special, stats
from support import assert_close, data

import leanfit as lf


def normal_scores(n, seed=0):
    """A sample that is as normal as one can be, in a random order."""
    return np.random.default_rng(seed).permutation(special.ndtri((np.arange(n) + 0.5) / n))


Z = [normal_scores(25, seed) for seed in range(3)]
SPIKED = [np.append(z, [-25, 30]) for z in Z]


@pytest.mark.parametrize(
    ("samples", "paired", "title", "compared", "follow_up"),
    [
        ([Z[0], 5 * Z[1]], False, "Welch's t", "means", None),
        ([Z[0], Z[1], Z[2] + 2], False, "one-way ANOVA", "means", "Tukey"),
        ([Z[0], Z[1], 6 * Z[2] + 9], False, "Welch's one-way", "means", "Games-Howell"),
        ([Z[0], Z[1], normal_scores(10)], False, "Welch's one-way", "means", None),
        ([np.exp(Z[0]), np.exp(Z[1] + 1)], False, "Welch's t", "geometric means", None),
        (SPIKED[:2], False, "Mann-Whitney", "ranks", None),
        ([*SPIKED[:2], SPIKED[2] + 3], False, "Kruskal-Wallis", "ranks", "Dunn"),
        (Z[:2], True, "paired t", "means", None),
        ([SPIKED[0], SPIKED[1][::-1]], True, "Wilcoxon signed-rank", "ranks", None),
        ([Z[0], Z[1], Z[2] + 2], True, "repeated-measures", "means", "Paired t"),
        ([SPIKED[0], SPIKED[1][::-1], SPIKED[2] + 3], True, "Friedman", "ranks", "Wilcoxon"),
    ],
)
def test_the_data_decide_the_route(samples, paired, title, compared, follow_up):
    chosen = lf.compare_groups(*samples, paired=paired)
    assert chosen.test.title.startswith(title)
    assert chosen.compared == compared
    assert f"What is compared: {compared}" in chosen.summary()
    assert follow_up in chosen.follow_up.title if follow_up else chosen.follow_up is None


def test_logs_give_a_ratio_of_geometric_means():
    chosen = lf.compare_groups(np.exp(Z[0] + 1), np.exp(Z[1]))
    assert_close(chosen.tidy()["estimate"][0], np.e)
    assert_close(chosen.p_value, stats.ttest_ind(Z[0] + 1, Z[1], equal_var=False).pvalue)
    assert "the geometric mean is higher for x" in chosen.write_up()


def test_large_samples_keep_to_means_despite_skew():
    samples = np.random.default_rng(0).gamma(2, size=(2, 3_000))
    assert lf.compare_groups(*samples).compared == "means"


def test_the_repeated_test_is_that_of_aov():
    samples = {"a": Z[0], "b": 3 * Z[1] + Z[0], "c": Z[2] + 1}
    long = lf.stack(samples).with_columns(id=pl.int_range(75) % 25)
    within = lf.aov("value ~ group + Error(id)", long).tidy().filter(term="group")
    assert_close(lf.compare_groups(samples, paired=True).statistic, within["statistic"][0])


@pytest.fixture
def columns(tmp_path):
    """Samples as a student types them: one in each column, and of unequal length."""
    path = tmp_path / "crops.csv"
    path.write_text("clay,loam,sand\n24,17,19\n27,25,18\n21,24,22\n22,19,\n26,,\n")
    return str(path)


SAMPLES = [24, 27, 21, 22, 26], [17, 25, 24, 19], [19, 18, 22]


def test_commands_take_samples_one_in_each_column(run, columns):
    assert (
        f"{stats.f_oneway(*SAMPLES).statistic:.2f}" in run("anova", columns, "--tukey", "group").out
    )
    kruskal = run("test", columns, "--test", "kruskal").out
    assert f"H(2) = {stats.kruskal(*SAMPLES).statistic:.4g}" in kruskal
    pooled = run("test", columns, "clay", "sand", "--equal-var").out
    assert f"t(6) = {stats.ttest_ind(SAMPLES[0], SAMPLES[2]).statistic:.4g}" in pooled


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["describe", "penguins", "--by", "species"], "Gentoo"),
        (["describe", "trees", "--correlations"], "Correlations"),
        (["test", "penguins", "body_mass_g ~ species"], "Games-Howell"),
        (["test", "penguins", "species ~ island"], "hi-square"),
        (["test", "trees", "Volume ~ Girth"], "Pearson"),
        (["test", "trees", "Height", "--mu", "75"], "One-sample t test"),
        (["test", "trees", "Volume", "--test", "normality", "--method", "ks"], "Lilliefors"),
        (["anova", "warpbreaks", "breaks ~ wool * tension", "--type", "3"], "wool:tension"),
        (["anova", "warpbreaks", "breaks ~ tension", "--welch", "--tukey", "tension"], "Games"),
    ],
)
def test_commands_pick_or_obey(run, arguments, words):
    result = run(*arguments)
    assert (result.status, result.err) == (0, "")
    assert words in result.out


def test_an_option_that_cannot_apply_is_refused(run):
    result = run("test", "penguins", "body_mass_g ~ species", "--test", "kruskal", "--mu", "3")
    assert result.status == 1
    assert "`--mu` does not apply to the kruskal test" in result.err


def test_stack_keeps_the_kind_of_table():
    stacked = lf.stack(data("trees").to_pandas(), ["Girth", "Height"])
    assert stacked.groupby("group")["value"].sum().round(6).to_dict() == {
        "Girth": 410.7,
        "Height": 2356,
    }
