"""Every test, table and description answers every verb, in every style."""

import pickle
import re
from functools import cache

import numpy as np
import polars as pl
import pytest
from support import data, ignoring_notes

import leanfit as lf
from leanfit.display import Grid, Heading
from leanfit.prose.voice import STYLES, Voice
from leanfit.results import Checkable

CARS, AIR, BREAKS = data("mtcars"), data("airquality"), data("warpbreaks")
BIRTHS, CO2, WEIGHTS = data("birthwt"), data("co2"), data("anorexia")
GRADES = pl.Enum(["poor", "fair", "good"])
ANSWERS = pl.DataFrame(
    {
        "before": pl.Series(["poor", "poor", "fair", "fair", "good", "poor"] * 2, dtype=GRADES),
        "after": pl.Series(["fair", "good", "good", "fair", "fair", "good"] * 2, dtype=GRADES),
        "arm": ["a", "b", "b"] * 4,
    }
)


def _logistic(formula):
    return lf.glm(formula, BIRTHS, family="binomial")


# Each result, with a variable that could have been assigned at random.
CALLS = {
    "welch": (lambda: lf.t_test("mpg ~ am", CARS), "am"),
    "pooled": (lambda: lf.t_test("breaks ~ wool", BREAKS, equal_var=True, mu=1), "wool"),
    "one mean": (lambda: lf.t_test("bwt", BIRTHS, mu=3100, alternative="less"), None),
    "paired": (lambda: lf.t_test("Postwt", "Prewt", data=WEIGHTS, paired=True), "time"),
    "summaries": (lambda: lf.t_test(mean=[5.1, 6.3], sd=[1, 1.8], n=[12, 15]), "diet"),
    "two values": (lambda: lf.t_test([1, 2]), None),
    "lone value": (lambda: lf.t_test([1], [2, 3, 5], equal_var=True), "diet"),
    "flat group": (lambda: lf.t_test([4] * 12, [1, 2, 3] * 4), "diet"),
    "rank sum": (lambda: lf.wilcoxon_test("mpg ~ am", CARS, alternative="less"), "am"),
    "apart": (lambda: lf.wilcoxon_test([1, 2], [3, 4]), "diet"),
    "signed rank": (lambda: lf.wilcoxon_test("hp", CARS, mu=100), None),
    "ordered pairs": (lambda: lf.wilcoxon_test("~ before + after", ANSWERS, paired=True), "time"),
    "ordered groups": (lambda: lf.wilcoxon_test("after ~ arm", ANSWERS), "arm"),
    "oneway": (lambda: lf.oneway_test("mpg ~ factor(cyl)", CARS), "cyl"),
    "kruskal": (lambda: lf.kruskal_test("Ozone ~ Month", AIR), "Month"),
    "tiny kruskal": (lambda: lf.kruskal_test([1], [2], [3]), "diet"),
    "friedman": (lambda: lf.friedman_test("uptake ~ conc | Plant", CO2), "conc"),
    "levene": (lambda: lf.levene_test("breaks ~ tension", BREAKS), "tension"),
    "shapiro": (lambda: lf.normality_test("Ozone", AIR), None),
    "three values": (lambda: lf.normality_test([1, 2, 4]), None),
    "lilliefors": (lambda: lf.normality_test("breaks ~ wool", BREAKS, method="ks"), None),
    "two by two": (lambda: lf.chisq_test("low ~ smoke", BIRTHS), "smoke"),
    "sparse": (lambda: lf.chisq_test("carb ~ gear", CARS), "gear"),
    "proportion": (lambda: lf.chisq_test({"round": 90, "wrinkled": 30}, p=[3, 1]), None),
    "proportions": (lambda: lf.chisq_test("~ gear", CARS), None),
    "fisher": (lambda: lf.fisher_test([[5, 0], [1, 4]], alternative="greater"), "rows"),
    "wide fisher": (lambda: lf.fisher_test("cyl ~ gear", CARS), "gear"),
    "pearson": (lambda: lf.cor_test("Ozone ~ Wind", AIR), "Wind"),
    "kendall": (lambda: lf.cor_test("mpg ~ qsec", CARS, method="kendall"), "qsec"),
    "exact line": (lambda: lf.cor_test([1, 2, 3], [2, 4, 6]), "x"),
    "coefficient": (lambda: lf.cor_test(r=0.2, n=20, method="spearman"), "x"),
    "correlations": (lambda: lf.correlations(AIR), None),
    "logs": (lambda: lf.compare_groups("Ozone ~ Month", AIR), "Month"),
    "blocks": (lambda: lf.compare_groups("uptake ~ conc | Plant", CO2), "conc"),
    "describe": (lambda: lf.describe(data("penguins").select("species", "body_mass_g")), None),
    "describe by": (lambda: lf.describe(AIR, by="Month", columns="Ozone"), None),
    "describe text": (lambda: lf.describe({"a": ["x", "y", None]}), None),
    "one-way aov": (lambda: lf.aov("len ~ factor(dose)", data("toothgrowth")), "dose"),
    "two-way aov": (lambda: lf.aov("breaks ~ wool * tension", BREAKS), "tension"),
    "ancova": (lambda: lf.aov("Postwt ~ Prewt + Treat", WEIGHTS), "Treat"),
    "saturated aov": (lambda: lf.aov("y ~ g", {"y": [1, 2, 4], "g": list("abc")}), None),
    "repeated": (lambda: lf.aov("uptake ~ Type * factor(conc) + Error(Plant)", CO2), "conc"),
    "tukey": (lambda: lf.tukey(lf.aov("breaks ~ wool * tension", BREAKS), "tension"), "tension"),
    "searched tukey": (lambda: lf.tukey(lf.stepwise(lf.lm("mpg ~ factor(cyl)", CARS)).model), None),
    "games-howell": (lambda: lf.games_howell("breaks ~ tension", BREAKS), "tension"),
    "dunn": (lambda: lf.dunn_test("mpg ~ cyl", CARS), "cyl"),
    "anova": (lambda: lf.anova(lf.lm("mpg ~ wt + hp + qsec + am + vs", CARS)), "wt"),
    "nested": (lambda: lf.anova(_logistic("low ~ lwt"), _logistic("low ~ lwt + smoke")), "smoke"),
    "drop1": (lambda: lf.drop1(_logistic("low ~ smoke + age")), "smoke"),
    "searched drop1": (lambda: lf.drop1(lf.stepwise(lf.lm("mpg ~ wt + hp", CARS)).model), None),
    "add1": (lambda: lf.add1(lf.lm("mpg ~ wt", CARS), "hp"), "hp"),
    "compare": (lambda: lf.compare(lf.lm("mpg ~ wt", CARS), lf.lm("mpg ~ hp", CARS)), None),
}
TALK_OF_TESTS = re.compile(r"\bp[- ](value|[=<>≥])|significan|reject|hypothes|evidence|% level")
GAPS_IN_TEXT = re.compile(r"\b(nan|[Ii]nf|None(?! of))\b|  | \(\)| [.,](\s|$)|\.\.|\( | \)")

each_result = pytest.mark.parametrize("name", CALLS)


@cache
def result(name):
    with ignoring_notes():
        return CALLS[name][0]()


def words(blocks):
    return [text for b in blocks for text in (b.items if hasattr(b, "items") else [b.text])]


def said(name, style="plain", **design):
    return " ".join(str(result(name).explain(style, **design)).replace("`", "").split())


@each_result
@pytest.mark.parametrize("style", STYLES)
def test_every_result_speaks_in_every_style(name, style):
    found, voice = result(name), Voice(style)
    headline, sentences = found.headline(voice), found.sentences(voice)
    assert headline
    assert sentences[: len(headline)] == headline
    texts = words([*sentences, *found.limits(voice)])
    assert len(set(texts)) == len(texts)
    for text in texts:
        assert text.endswith((".", ":"))
        assert not GAPS_IN_TEXT.search(text), text
        assert style != "estimates" or not TALK_OF_TESTS.search(text), text
        assert style != "apa" or not re.search(r"\bp [=<] 0\.", text), text


@each_result
def test_every_result_serves_a_report(name):
    found = result(name)
    assert found.origin is not None
    assert isinstance(found.body()[0], Heading)
    assert not any(isinstance(b, Grid) and b.fields[0].header == "Check" for b in found.body())
    assert str(pickle.loads(pickle.dumps(found)).explain()) == str(found.explain())
    pictures = found.pictures()
    if isinstance(found, Checkable):
        pictures += found.check_pictures() if not hasattr(found, "fit") else []
        for finding in found.findings():
            assert re.fullmatch("[a-z_]+", finding.check)
            assert finding.advice or not finding.is_concern
            assert not GAPS_IN_TEXT.search(finding.evidence), finding.evidence
    for picture in pictures:
        assert picture.figure.axes
        assert len(picture.alt) > 30
        assert picture.caption
        assert not GAPS_IN_TEXT.search(picture.alt), picture.alt


@each_result
def test_only_a_stated_design_widens_the_claims(name):
    plain = said(name)
    assert "not stated to be a random sample" in plain
    assert "cause and effect" not in plain
    assert "random sample of pupils in Wales" in said(name, random_sample="pupils in Wales")
    with pytest.raises(lf.LeanfitError, match="randomised"):
        result(name).explain(randomised=["absent", "missing"])
    if assigned := CALLS[name][1]:
        assert f"{assigned} was assigned at random" in said(name, randomised=assigned)


def test_a_cause_is_claimed_only_for_a_clear_effect_of_an_assigned_variable():
    def headline(name, *assigned):
        return words(result(name).headline(Voice(randomised=assigned)))[0]

    assert "evidence of cause and effect" in headline("welch", "am")
    assert "cause" not in headline("pooled", "wool")
    assert "cause" not in headline("two-way aov", "wool")
    assert "cause and effect for `tension` only" in headline("two-way aov", "tension")
    assert "cause" not in headline("tukey", "wool")


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("welch", "am = 0 (M = 17.15, SD = 3.83, n = 19)"),
        ("welch", "t(18.33) = -3.77, p = .001, d = -1.48, 95% CI [-2.37, -0.56]."),
        ("kruskal", "H(4) = 29.27, p < .001, ε² = .25"),
        ("friedman", "χ²(6, N = 12) = 59.68, p < .001, W = .83"),
        ("two by two", "χ²(1, N = 189) = 4.24, p = .040, V = .16"),
        ("two by two", "OR = 2.02, 95% CI [1.08, 3.78]"),
        ("pearson", "r(114) = -.60, p < .001, 95% CI [-.71, -.47]"),
        ("two-way aov", "wool was not significant, F(1, 48) = 3.77, p = .058, ηp² = .07"),
        ("repeated", "F(1.89, 18.89) = 9.32, p = .002, Greenhouse-Geisser corrected"),
        ("add1", "F(1, 29) = 12.38, p = .001, ηp² = .30"),
    ],
)
def test_apa_reports_each_test_in_its_own_form(name, phrase):
    assert phrase in said(name, "apa")


def test_directions_follow_the_data():
    assert "7.24 lower for am = 0 than for am = 1 (95% CI 3.21 to 11.3 lower)" in said("welch")
    assert "low = 1 is 41% for smoke = 1 (30 of 74) and 25% for smoke = 0" in said("two by two")
    assert "14.7 higher for L than for H" in said("tukey")
    assert "2.92 times as high for Month = 7 as for Month = 5" in said("logs")


def test_pairs_of_geometric_means_are_ratios():
    logs = AIR.drop_nulls("Ozone").group_by("Month").agg(pl.col("Ozone").log().mean())
    means = dict(logs.iter_rows())
    first = result("logs").follow_up.tidy().row(0, named=True)
    assert first["contrast"] == "6 / 5"
    assert first["estimate"] == pytest.approx(np.exp(means[6] - means[5]))
