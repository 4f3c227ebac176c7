"""Type II and III tables, error strata and pairwise comparisons agree with R, car and emmeans."""

import polars as pl
from support import assert_close, assert_columns, cases, data, fit_of, ignoring_notes

import leanfit as lf


def aov_of(case, **options):
    model = case["model"]
    given = {name: model.get(name) for name in ("weights", "subset")}
    return lf.aov(model["formula"], data(model["data"]), **given, **options)


def anova(case, type):
    model = case["model"]
    if family := model.get("family"):
        fit = lf.glm(model["formula"], data(model["data"]), family)
        assert_columns(lf.anova(fit, type=type).tidy(), case["expect"], 1e-6)
    else:
        assert_columns(lf.anova(fit_of(case), type=type).tidy(), case["expect"])
        assert_columns(aov_of(case, type=type).tidy(), case["expect"])


def aov(case):
    assert_columns(aov_of(case).tidy(), case["expect"])


def repeated(case, type):
    rows = {row["term"]: row for row in aov_of(case, type=type).tidy().iter_rows(named=True)}
    table = pl.DataFrame([rows[term] for term in case["expect"]["term"]])
    assert_columns(table, case["expect"])


def mauchly(case):
    row = aov_of(case).tidy().filter(term="factor(hour)")
    assert_close(row["mauchly_w"], case["expect"]["mauchly_w"])
    # The p-value is a series cut short. R's and the published one agree to about three digits.
    assert_close(row["mauchly_p"], case["expect"]["mauchly_p"], rtol=2e-3)


def assert_pairs(table, expected):
    """R finds the studentized range's quantile to four places, and its tail to about six."""
    for name, values in expected.items():
        rtol, atol = {"conf_low": (1e-4, 1e-4), "p_value": (0, 1e-6)}.get(name, (1e-9, 1e-12))
        assert_close(table[name].to_list(), values, rtol, atol, name)


def tukey(case, term):
    assert_pairs(lf.tukey(aov_of(case), term).tidy(), case["expect"])
    if "Error" not in case["model"]["formula"]:
        assert_pairs(lf.tukey(fit_of(case), term).tidy(), case["expect"])


def games_howell(case):
    model = case["model"]
    assert_pairs(lf.games_howell(model["formula"], data(model["data"])).tidy(), case["expect"])


VERBS = {verb.__name__: verb for verb in (anova, aov, repeated, mauchly, tukey, games_howell)}


@cases("aov")
def test_agrees_with_r(case):
    options = dict(case["options"])
    with ignoring_notes():
        VERBS[options.pop("verb")](case, **options)
