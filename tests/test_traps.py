"""Faults that other programs are known for, sought in every model and test where they could be."""

import numpy as np
import polars as pl
import pytest
from support import assert_close, ignoring_notes

import leanfit as lf

_random = np.random.default_rng(3)
_x, _z, _noise = _random.normal(size=(3, 120))
_block = np.arange(120) % 10
TABLE = pl.DataFrame(
    {
        "y": 20 + 2 * _x + _z + np.sin(_block * 2) * 2 + _noise,
        "x": _x.round(3),
        "z": _z,
        "g": _random.choice(["hill", "town", "vale"], 120, p=[0.6, 0.3, 0.1]),
        "block": _block,
    }
)
# The formula that each kind needs, with a place for more terms.
LINEAR = {
    "lm": ("y ~ x + {}", {}),
    "glm": ("y ~ x + {}", {"family": "gamma", "link": "log"}),
    "gam": ("y ~ s(x) + {}", {}),
    "lme": ("y ~ x + {} + (1 | block)", {}),
}
KINDS = LINEAR | {"tree": ("y ~ x + {}", {}), "loess": ("y ~ x + {}", {})}
each_linear = pytest.mark.parametrize("kind", LINEAR)


@pytest.fixture(autouse=True)
def _quiet():
    with ignoring_notes():
        yield


def fitted(kind, terms="z", table=TABLE):
    formula, options = KINDS[kind]
    return getattr(lf, kind)(formula.format(terms), table, **options)


GAPPY = TABLE.with_columns(pl.when(pl.int_range(120) % 7 > 0).then("z"))


@pytest.mark.parametrize("kind", [*LINEAR, "loess", "nls"])
@pytest.mark.parametrize("verb", [lf.anova, lf.compare])
def test_models_on_different_rows_are_not_compared(kind, verb):
    if kind == "nls":
        start = {"a": 20, "b": 1}
        fits = lf.nls("y ~ a + b * x", GAPPY, start), lf.nls("y ~ a + b * x + z", GAPPY, start)
    else:
        fits = fitted(kind, "1", GAPPY), fitted(kind, "z", GAPPY)
    with pytest.raises(
        lf.LeanfitError, match="likelihood" if (kind, verb) == ("loess", lf.compare) else "`z`"
    ):
        verb(*fits)


@each_linear
@pytest.mark.parametrize("search", [lf.stepwise, lf.simplify, lf.best_subsets, lf.select])
def test_a_search_keeps_its_rows_when_it_drops_a_gappy_term(kind, search):
    model = search(fitted(kind, "sin(1000 * z)", GAPPY)).model
    assert model.glance()["n"][0] == GAPPY["z"].count()


@each_linear
def test_noise_yields_no_claim_after_a_search(kind):
    names = [f"n{n}" for n in range(8)]
    table = TABLE.with_columns(pl.DataFrame(np.random.default_rng(5).normal(size=(120, 8)), names))
    search = lf.stepwise(fitted(kind, " + ".join(names), table))
    assert set(search.model.terms) & set(names)
    assert (search.inference().tidy().filter(pl.col("term").is_in(names))["p_value"] > 0.05).all()


@pytest.mark.parametrize("kind", ["lm", "glm", "lme"])
@pytest.mark.parametrize("type", [2, 3])
def test_adjusted_tests_ignore_the_order_of_terms_and_the_baseline(kind, type):
    renamed = TABLE.with_columns(pl.col("g").replace("hill", "zenith"))
    tables = [
        lf.anova(fitted(kind, terms, table), type=type).tidy().drop_nulls("p_value")
        for terms, table in [("g * I(z > 0)", TABLE), ("I(z > 0) * g", renamed)]
    ]
    assert_close(*(table["statistic"].sort() for table in tables), 1e-4)


@each_linear
def test_an_aliased_column_is_named_and_costs_no_degree_of_freedom(kind):
    fit, plain = fitted(kind, "z + I(2 * z + 1)"), fitted(kind)
    assert "I(2 * z + 1)" in " ".join(fit.notes)
    assert np.isnan(fit.coef["I(2 * z + 1)"])
    assert_close(fit.glance()["aic"], plain.glance()["aic"], 1e-6)


@each_linear
def test_more_columns_than_rows_is_said_and_never_passed_off_as_a_fit(kind):
    names = [f"n{n}" for n in range(30)]
    wide = TABLE.head(24).with_columns(pl.DataFrame(_random.normal(size=(24, 30)), names))
    try:
        fit = fitted(kind, " + ".join(names), wide)
    except lf.LeanfitError as error:
        said = str(error)
    else:
        said = " ".join(fit.notes)
        assert not (fit.tidy()["p_value"] < 0.05).any()
    assert any(word in said for word in ("rows", "exact"))


EPOCH = TABLE.with_columns((pl.col("x") * 1000).round() + 1.7e12)


@pytest.mark.parametrize("kind", KINDS)
def test_timestamps_fit_as_well_as_small_numbers(kind):
    assert_close(fitted(kind, table=EPOCH).fitted, fitted(kind).fitted, 1e-5)


def test_timestamps_can_have_a_random_slope():
    fits = (lf.lme("y ~ x + (x | block)", table) for table in (EPOCH, TABLE))
    assert_close(*(fit.fitted for fit in fits), 1e-4)


@pytest.mark.parametrize(
    "test",
    [
        lambda table: lf.t_test("x ~ I(z > 0)", table),
        lambda table: lf.oneway_test("x ~ g", table),
        lambda table: lf.aov("x ~ g + factor(block)", table),
        lambda table: lf.levene_test("x ~ g", table),
        lambda table: lf.normality_test("x", table),
        lambda table: lf.normality_test("x", table, method="skewness"),
        lambda table: lf.kruskal_test("x ~ g", table),
        lambda table: lf.wilcoxon_test("x ~ I(z > 0)", table),
        lambda table: lf.cor_test("x", "y", table),
        lambda table: lf.cor_test("x", "y", table, method="spearman"),
        lambda table: lf.tukey(lf.lm("x ~ g", table), "g"),
    ],
)
def test_timestamps_test_as_well_as_small_numbers(test):
    assert_close(*(test(table).tidy()["p_value"] for table in (EPOCH, TABLE)), 1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["pot.size", "C", "lambda", "`leaf-area (cm²)`"])
def test_any_name_is_a_column_and_a_slip_is_caught(kind, name):
    table = TABLE.rename({"z": name.strip("`")})
    fit = fitted(kind, name, table)
    assert_close(fit.predict(table)["fit"], fitted(kind).fitted, 1e-8)
    assert name.strip("`") in str(fit)
    with pytest.raises(lf.LeanfitError, match="Did you mean `block`"):
        fitted(kind, "blok", table)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bare_power_is_remarked_on_and_no_code_runs(kind):
    assert "I(z^2)" in " ".join(fitted(kind, "z^2").notes)
    with pytest.raises(lf.LeanfitError, match="not a function"):
        fitted(kind, "len('abc')")


def test_a_power_of_whole_numbers_is_a_power():
    table = TABLE.with_columns(n=pl.col("block").cast(pl.Int8) * 12)
    expected = lf.lm("y ~ I(block^4)", table).fitted
    assert_close(lf.lm("y ~ I(n^4)", table).fitted, expected)
    assert_close(lf.nls("y ~ a + b * n^4", table, {"a": 1, "b": 0}).fitted, expected, 1e-6)


@pytest.mark.parametrize("kind", [*LINEAR, "tree", "nls"])
def test_an_unseen_level_is_refused_and_one_known_level_is_enough(kind):
    if kind == "nls":
        fit = lf.nls("y ~ a + b * x", TABLE, {"a": 20, "b": 1}, by="g")
    else:
        fit = fitted(kind, "g")
    is_vale = (TABLE["g"] == "vale").to_numpy()
    assert_close(fit.predict(TABLE.filter(is_vale))["fit"], fit.fitted[is_vale], 1e-8)
    with pytest.raises(lf.LeanfitError, match="`g` has the level `moor`"):
        fit.predict(TABLE.with_columns(g=pl.lit("moor")))


@pytest.mark.parametrize("formula", ["passed ~ x", "passed ~ s(x)"])
def test_a_boolean_response_models_true(formula):
    fit = lf.model(formula, TABLE.with_columns(passed=pl.col("y") > 20))
    low, high = fit.predict({"x": [-1.0, 1.0]})["fit"]
    assert low < 0.5 < high
    assert "`passed` being `True`" in " ".join(str(fit).split())


@pytest.mark.parametrize("formula", ["cured ~ x + g", "cured ~ s(x) + g"])
@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_separation_is_named_and_gets_no_estimate(formula, family):
    table = TABLE.with_columns(cured=((pl.col("y") > 20) & (pl.col("g") != "vale")).cast(int))
    fit = lf.model(formula, table, family=family)
    assert "separat" in " ".join(fit.notes).lower()
    assert np.isnan(fit.coef["g[vale]"])


@pytest.mark.parametrize(
    "test",
    [
        lambda table: lf.wilcoxon_test("I(a - b) ~ I(z > 0)", table),
        lambda table: lf.wilcoxon_test("a", "b", data=table, paired=True),
        lambda table: lf.kruskal_test("I(a - b) ~ g", table),
        lambda table: lf.dunn_test("I(a - b) ~ g", table),
        lambda table: lf.friedman_test("I(a - b) ~ turn | block", table),
        lambda table: lf.cor_test("I(a - b)", "x", table, method="spearman"),
        lambda table: lf.cor_test("I(a - b)", "x", table, method="kendall"),
    ],
)
def test_round_off_breaks_no_tie(test):
    a = np.random.default_rng(1).integers(10, 99, 120)
    whole = TABLE.with_columns(a=a, b=a - a * 7 % 5 + 1, turn=np.arange(120) // 10)
    tenths = whole.with_columns(pl.col("a", "b") / 10)
    assert_close(*(test(table).tidy()["p_value"] for table in (tenths, whole)), 1e-10)
