"""Properties of `aov` and its follow-ups, their notes and errors, and what their results offer."""

import pickle
import re
import tracemalloc
from itertools import combinations

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats
from support import assert_close, assert_columns, data, ignoring_notes

import leanfit as lf
from leanfit.inference.pairwise import holm
from leanfit.kernels.letters import letter_groups
from leanfit.kernels.sphericity import sphericity
from leanfit.kernels.studentized_range import range_critical, range_upper

BREAKS, OATS, CO2, QUINE = map(data, ("warpbreaks", "oats", "co2", "quine"))
NO_CELL = 'wool != "A" | tension != "H"'


def repeated(subjects, conditions, seed=1):
    random, subject = np.random.default_rng(seed), np.arange(subjects).repeat(conditions)
    return pl.DataFrame(
        {
            "s": subject,
            "group": np.array(["p", "q"])[subject % 2],
            "time": [f"t{n}" for n in range(conditions)] * subjects,
            "y": random.normal(size=subjects)[subject] + random.normal(size=len(subject)),
        }
    )


@pytest.mark.parametrize(("k", "df"), [(3, 1), (4, 2.5), (10, 30), (200, 5000)])
def test_studentized_range_agrees_with_scipy(k, df):
    q = np.array([0.01, 3.5, 6])
    assert_close(range_upper(q, k, df), stats.studentized_range.sf(q, k, df), 0, 1e-8)
    assert_close(stats.studentized_range.sf(range_critical(0.05, k, df), k, df), 0.05, 1e-7)


def test_a_tiny_range_p_value_meets_bonferronis_bound():
    assert_close(range_upper(40, 5, 2000), 10 * 2 * stats.t.sf(40 / 2**0.5, 2000), 1e-6, 0)


def test_range_quantiles_hold_for_many_df():
    df = np.geomspace(1, 1e5, 80)
    assert_close(range_upper(range_critical(0.01, 12, df), 12, df), np.full(80, 0.01), 1e-6)


def test_levels_share_a_letter_exactly_when_alike():
    random = np.random.default_rng(2)
    for _ in range(30):
        upper = np.triu(random.random((7, 7)) < 0.6)
        is_alike = upper | upper.T | np.eye(7, dtype=bool)
        letters = letter_groups(is_alike)
        for i, j in combinations(range(7), 2):
            assert bool(set(letters[i]) & set(letters[j])) == is_alike[i, j]


def test_holm_passes_over_missing_values():
    assert_close(holm(np.array([0.04, np.nan, 0.01, 0.03])), [0.06, np.nan, 0.03, 0.06])


def test_dunn_has_two_tails():
    two, less = (
        lf.dunn_test("breaks ~ wool", BREAKS, alternative=a) for a in ("two-sided", "less")
    )
    assert_close(
        two.tidy()["p_value"], [stats.kruskal(*BREAKS["breaks"].to_numpy().reshape(2, -1))[1]]
    )
    assert_close(less.tidy()["p_value"] * 2, two.tidy()["p_value"])


@pytest.mark.parametrize("type", [2, 3])
def test_later_types_ignore_the_order_of_terms_and_levels(type):
    flipped = QUINE.with_columns(
        pl.col("Age").cast(pl.String).cast(pl.Enum(["F3", "F1", "F0", "F2"]))
    )
    one, other = lf.aov("Days ~ Eth * Age", QUINE, type), lf.aov("Days ~ Age * Eth", flipped, type)
    assert_close(one.tidy()["sum_sq"], other.tidy()["sum_sq"][[1, 0, 2, 3]])


def test_type_three_of_a_wide_factor_in_a_balanced_design_is_type_one():
    table = repeated(80, 30)
    one, three = (lf.aov("y ~ group * time", table, type).tidy() for type in ("I", "III"))
    assert_close(three["sum_sq"], one["sum_sq"])


def test_a_balanced_design_has_no_note_even_without_an_intercept():
    assert not lf.aov("Y ~ 0 + N * V", OATS).notes


def test_group_totals_give_the_linear_fit():
    fit, plain = lf.aov("Days ~ Age", QUINE), lf.lm("Days ~ Age", QUINE)
    assert_columns(fit.tidy(), lf.anova(plain).tidy().to_dict(as_series=False))
    assert_columns(fit.glance(), plain.glance().to_dict(as_series=False))
    assert_close(fit.augment()[".cooks_d"], plain.augment()[".cooks_d"])
    assert fit.as_lm().coef == plain.coef


def test_one_way_has_no_limit_on_groups():
    table = repeated(6000, 3)
    fit = lf.aov("y ~ factor(s)", table)
    expected = stats.f_oneway(*table["y"].to_numpy().reshape(-1, 3)).statistic
    assert_close(fit.glance()["statistic"], [expected])
    assert "5,970 more groups" in str(fit)


@pytest.mark.parametrize("formula", ["breaks ~ tension", "breaks ~ wool * tension"])
def test_it_serves_as_a_linear_fit(formula, tmp_path):
    fit, plain = lf.aov(formula, BREAKS, alpha=0.01), lf.lm(formula, BREAKS)
    assert lf.drop1(fit).tidy().equals(lf.drop1(plain).tidy())
    assert_close(fit.predict(BREAKS[:3])["fit"], plain.predict(BREAKS[:3])["fit"])
    assert lf.simplify(fit, alpha=0.01).model.terms == lf.simplify(plain, alpha=0.01).model.terms
    assert str(lf.simplify(fit))
    assert_close(*(lf.cross_validate(each).glance()["rmse"] for each in (fit, plain)))
    smaller = fit.update(". ~ wool")
    assert (smaller.tidy()["term"][0], smaller.alpha) == ("wool", 0.01)
    assert "Null hypothes" in lf.report(fit, tmp_path / "page.html").read_text(encoding="utf-8")


def test_two_conditions_give_the_paired_t_test():
    table = repeated(9, 2)
    fit, y = lf.aov("y ~ time + Error(s)", table), table["y"].to_numpy()
    expected = [stats.ttest_rel(y[::2], y[1::2]).pvalue]
    assert_close(fit.tidy().filter(term="time")["p_value_gg"], expected)
    assert_close(lf.tukey(fit).tidy()["p_value"], expected)


def test_strata_ignore_row_order_and_origin():
    table, formula = repeated(9, 4), "y ~ group * time + Error(s/time)"
    moved = table.sample(fraction=1, shuffle=True, seed=3).with_columns(pl.col("y") + 1e6)
    expected = lf.aov(formula, table).tidy().drop("stratum").to_dict(as_series=False)
    assert_columns(lf.aov(formula, moved).tidy(), expected, 1e-7)


def test_sphericity_of_a_matrix_is_that_of_the_design():
    table = repeated(9, 4)
    row = lf.aov("y ~ time + Error(s)", table).tidy().filter(term="time")
    found = sphericity(table["y"].to_numpy().reshape(9, 4))
    assert_close(found, row.select("epsilon", "mauchly_w", "mauchly_p").row(0))


@pytest.mark.parametrize("column", ["y", "s", "time"])
def test_a_gap_costs_its_whole_subject(column):
    table, formula = repeated(8, 3), "y ~ time + Error(s)"
    gappy = table.with_columns(table[column].clone().scatter(1, None))
    with pytest.warns(lf.LeanfitWarning, match="1 level of `s`, with 2 rows"):
        fit = lf.aov(formula, gappy)
    assert_close(fit.tidy()["sum_sq"], lf.aov(formula, table[3:]).tidy()["sum_sq"])
    assert fit.glance().select("n", "n_incomplete", "n_missing").row(0) == (21, 1, 1)


def test_incomplete_blocks_are_compared_within_blocks():
    with ignoring_notes():
        fit = lf.aov("Y ~ N + V + Error(B)", OATS, subset="Y > 115")
    plain = lf.lm("Y ~ B + N + V", OATS, subset="Y > 115")
    assert_columns(lf.tukey(fit, "N").tidy(), lf.tukey(plain, "N").columns)


def test_memory_grows_with_rows_and_not_with_subjects():
    table = repeated(5000, 4)
    tracemalloc.start()
    lf.aov("y ~ group * time + Error(s/time)", table).tidy()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1000 * len(table)


NOTES = {
    "order of the terms matters": lambda: lf.aov("Days ~ Eth + Age", QUINE),
    "so the order": lambda: lf.aov("Days ~ Eth", QUINE).update(". ~ . + Age"),
    "fitted as one slope": lambda: lf.aov("uptake ~ conc + Error(Plant)", CO2),
    "taken as a factor": lambda: lf.aov("uptake ~ conc + Error(Plant/conc)", CO2),
    r"factor\(conc\)": lambda: lf.aov("uptake ~ conc", CO2),
    "No error is left": lambda: lf.aov("Y ~ B + N + Error(B)", OATS),
    "perfect": lambda: lf.aov("y ~ g", {"y": [0.1, 0.1, 0.3, 0.3], "g": list("aabb")}),
    "No test for `Type`": lambda: lf.aov("uptake ~ Type + Plant", CO2, type=2),
    "part of the interaction": lambda: lf.tukey(lf.lm("Y ~ N * V", OATS), "N"),
    "No estimate for 5": lambda: lf.tukey(
        lf.aov("breaks ~ wool * tension", BREAKS, subset=NO_CELL), "wool:tension"
    ),
}


@pytest.mark.parametrize("words", NOTES)
def test_notes(words):
    with pytest.warns(lf.LeanfitWarning) as caught:
        result = NOTES[words]()
    assert any(re.search(words, str(warning.message)) for warning in caught)
    assert any(re.search(words, note) for note in result.notes)
    assert str(result)
    assert str(result.explain())


ERRORS = {
    "must be 1, 2 or 3": lambda: lf.aov("Y ~ N", OATS, type=4),
    "empty cell": lambda: lf.aov("breaks ~ wool * tension", BREAKS, 3, subset=NO_CELL),
    "one factor": lambda: lf.aov("Y ~ N * V", OATS, equal_var=False),
    "numeric response": lambda: lf.aov("V ~ N + Error(B)", OATS),
    "Add one": lambda: lf.aov("Y ~ N * Error(B)", OATS),
    "No column `b`": lambda: lf.aov("Y ~ N + Error(b)", OATS),
    "takes no `weights`": lambda: lf.aov("Y ~ N + Error(B)", OATS, weights="Y"),
    "only one level": lambda: lf.aov("Y ~ N + Error(B)", OATS, subset='B == "I"'),
    "strata overlap": lambda: lf.aov("Y ~ N + Error(B + V)", OATS, subset="Y > 115"),
    "tested alone": lambda: lf.anova(lf.aov("Y ~ N + Error(B)", OATS), lf.lm("Y ~ N", OATS)),
    "Name the term": lambda: lf.tukey(lf.aov("Y ~ N + V", OATS)),
    "has a slope": lambda: lf.tukey(lf.lm("uptake ~ conc", CO2), "conc"),
    "games_howell": lambda: lf.tukey(lf.aov("Y ~ N", OATS, equal_var=False), "N"),
    "poisson GLM": lambda: lf.tukey(lf.glm("Y ~ N", OATS, "poisson"), "N"),
    "is constant": lambda: lf.games_howell([1, 2, 3], [0.3, 0.1 + 0.2], [4, 6]),
    "are constant": lambda: lf.dunn_test([1, 1], [1, 1], [1]),
}


@pytest.mark.parametrize("words", ERRORS)
def test_errors(words):
    with ignoring_notes(), pytest.raises(lf.LeanfitError, match=words):
        ERRORS[words]()


RESULTS = {
    "one-way": lambda table: lf.aov("Y ~ N", table),
    "factorial": lambda table: lf.aov("Y ~ N * V", table, type=3),
    "no terms": lambda table: lf.aov("Y ~ 1", table),
    "split plot": lambda table: lf.anova(lf.aov("Y ~ N * V + Error(B/V)", table), type=3),
    "tukey": lambda table: lf.tukey(lf.aov("Y ~ N * V + Error(B/V)", table, 3), "N:V"),
    "dunn": lambda table: lf.dunn_test("Y ~ N", table),
}


@pytest.mark.parametrize("kind", ["polars", "pandas"])
@pytest.mark.parametrize("name", RESULTS)
def test_every_result_answers_the_common_verbs(name, kind):
    table = OATS if kind == "polars" else pd.DataFrame(OATS.to_dict(as_series=False))
    first = RESULTS[name](table)
    result = pickle.loads(pickle.dumps(first))
    assert str(result) == str(first)
    assert type(result.tidy()) is type(result.glance()) is type(table)
    assert "<table" in result._repr_html_()
    assert str(result.explain())
    assert "`" not in result.write_up()
    assert result.plot().axes


def test_a_one_way_plot_names_each_group():
    axes = lf.aov("breaks ~ tension", data("warpbreaks")).plot().axes[0]
    assert [label.get_text() for label in axes.get_xticklabels()] == ["H", "L", "M"]
