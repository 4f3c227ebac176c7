"""A streamed fit equals the fit in memory, for any chunking."""

import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from streams import TABLE, assert_same_fit, assert_same_table, streamed
from support import assert_close

import leanfit as lf
from leanfit.design.streams import learn

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

FULL = "y ~ x * g + z + t"
# Reweighting stops within this of the maximum, by a path that depends on where it starts.
GLM_CLOSE = 2e-6


@pytest.fixture(autouse=True)
def small_sample(monkeypatch):
    """So that anything taken from the sample by mistake comes out wrong."""
    monkeypatch.setattr(learn, "SAMPLE_ROWS", 400)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (FULL, {}),
        ("y ~ .", {}),
        ("y ~ 0 + g + x", {"weights": "w"}),
        ("y ~ poly(t, 6) + scale(z) + factor(k)", {}),
        ("y ~ I(scale(log(t + 1))^2) + I((x - mean(x)) / sd(x)) + I(t / (max(t) - min(z)))", {}),
        ('y ~ relevel(g, "d") + poly(k, 2) + offset(x)', {"subset": "t > mean(t) & x < 1"}),
        ('y ~ merge(g, c("a", "b")) + is.na(z)', {}),
        ("y ~ x", {"weights": "1 / (1 + z^2)"}),
        ("y ~ x", {"subset": 'g == "a"'}),
    ],
)
def test_a_linear_fit_is_the_same(formula, options):
    assert_same_fit(lf.lm(formula, streamed(), **options), lf.lm(formula, TABLE, **options))


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.integers(1, 150))
def test_any_chunking_agrees(chunk_rows):
    table, formula = TABLE.tail(120), "y ~ poly(t, 2) + g + z"
    assert_same_fit(lf.lm(formula, streamed(table, chunk_rows)), lf.lm(formula, table))


@pytest.mark.parametrize("chunk_rows", [97, 1000])
def test_badly_conditioned_columns_keep_their_digits(chunk_rows):
    year = np.repeat(np.arange(1950.0, 2010.0), 50)
    table = pl.DataFrame({"t": year, "y": 1 + year + year**2 + year**3 + np.tile([-1, 1], 1500)})
    fit = lf.lm("y ~ t + I(t^2) + I(t^3)", streamed(table, chunk_rows))
    assert_close(list(fit.coef.values()), np.ones(4), 1e-6)


@pytest.mark.parametrize(
    ("formula", "family", "options"),
    [
        ("event ~ x + g + z", "binomial", {"weights": "w"}),
        ("event ~ x + g", "binomial", {"link": "cloglog"}),
        ("cbind(hits, trials - hits) ~ x + g", "binomial", {}),
        ("count ~ x + g + offset(log(k))", "poisson", {}),
        ("count ~ x + g + z", "quasipoisson", {}),
        ("count ~ x + g", "negative_binomial", {}),
        ("size ~ 0 + x + g", "gamma", {"link": "log"}),
        ('I(event == "yes" & g != "a") ~ x + g', "binomial", {}),
        ("I(x > 0) ~ x + t", "binomial", {}),
    ],
)
def test_a_generalised_fit_is_the_same(formula, family, options):
    fit, held = (lf.glm(formula, data, family, **options) for data in (streamed(), TABLE))
    assert fit.notes == held.notes
    assert_same_table(fit.tidy(), held.tidy(), GLM_CLOSE)
    if held.separation is None:
        assert_same_fit(fit, held, GLM_CLOSE)
        assert_same_table(fit.tidy(errors="HC3"), held.tidy(errors="HC3"), GLM_CLOSE)
        assert_same_table(lf.drop1(fit).tidy(), lf.drop1(held).tidy(), 1e-5)


VERBS = {
    "anova": lf.anova,
    "type 3": lambda fit: lf.anova(fit, type=3),
    "drop1": lf.drop1,
    "add1": lambda fit: lf.add1(fit, "~ . + factor(k) + size"),
    "update": lambda fit: fit.update(". ~ . - z + poly(size, 2)"),
    "nested": lambda fit: lf.anova(fit.update(". ~ x + I(2 * z)"), fit),
    "compare": lambda fit: lf.compare(fit.update(". ~ x"), fit),
    "vif": lf.vif,
    "tukey": lambda fit: lf.tukey(fit, "g"),
    "backward": lf.stepwise,
    "forward": lambda fit: lf.stepwise(fit, "forward", "p_value"),
    "simplify": lf.simplify,
    "merge_levels": lambda fit: lf.merge_levels(fit, "g").model,
    "best_subsets": lambda fit: lf.best_subsets(fit).model,
    "select": lf.select,
    "inference": lambda fit: lf.stepwise(fit).inference(),
    "folds": lambda fit: lf.cross_validate(fit, "fold"),
    "searched folds": lambda fit: lf.cross_validate(lf.stepwise(fit), "fold"),
}


@pytest.mark.parametrize(
    ("formula", "verb"),
    [(FULL, verb) for verb in VERBS]
    + [("event ~ x + g + z", verb) for verb in VERBS if verb != "tukey"],
)
def test_tests_and_searches_are_the_same(formula, verb):
    ours, held = (VERBS[verb](lf.model(formula, data)) for data in (streamed(TABLE, 1600), TABLE))
    assert_same_table(ours.tidy(), held.tidy(), 1e-8 if formula == FULL else 1e-4)
    if "folds" in verb:
        assert_same_table(ours.glance(), held.glance(), 1e-6)
        assert str(ours) == str(held)


@pytest.mark.parametrize("formula", [FULL, "event ~ x + g + z"])
def test_rows_and_predictions_are_the_same(formula, tmp_path):
    fit, held = (lf.model(formula, data) for data in (streamed(), TABLE))
    assert str(fit).split("Iterations")[0] == str(held).split("Iterations")[0]
    for name in ("fitted", "residuals", "leverage"):
        assert_close(getattr(fit, name), getattr(held, name), GLM_CLOSE)
    expected = held.predict(interval="confidence")
    assert_same_table(fit.predict(interval="confidence"), expected, GLM_CLOSE)
    assert_same_table(held.predict(streamed(), "confidence"), expected, 1e-10)
    for name in ("rows.csv", "rows.parquet"):
        written = lf.read(fit.predict(interval="confidence", to=tmp_path / name))
        assert_same_table(written, TABLE.hstack(expected), GLM_CLOSE)


@pytest.mark.parametrize("options", [{}, {"test_size": 0.3}, {"groups": "t", "folds": 3}])
def test_random_folds_do_not_depend_on_the_chunks(options):
    fits = (lf.lm(FULL, streamed(TABLE, size)) for size in (333, 3000))
    one, other = (lf.cross_validate(fit, **options) for fit in fits)
    assert_same_table(one.tidy(), other.tidy())
    assert_close(one.glance()["rmse"][0], 1, 0.06)


def test_a_search_can_go_by_cross_validation():
    search = lf.stepwise(lf.lm("y ~ x + g + z", streamed(TABLE, 3000)), criterion="cv")
    assert {"x", "g"} <= set(search.model.terms)
    assert lf.cross_validate(search, 3).glance()["n"][0] == TABLE["z"].count()


@pytest.mark.parametrize("formula", [FULL, "event ~ x + g + z", "count ~ x + g"])
def test_checks_figures_and_the_report_say_that_they_use_a_sample(formula, tmp_path):
    fit = lf.model(formula, streamed(TABLE, 3000), family="poisson" if "count" in formula else None)
    assert "a random sample of" in str(fit.check()).replace("\n", " ")
    for kind in set(fit.views()) - {"map", "plane", "interaction"}:
        assert "random sample" in fit.plot(kind).get_suptitle()
    page = lf.report(lf.select(fit), tmp_path / "report.md").read_text(encoding="utf-8")
    assert "This section describes a random sample" in page
    assert "The table has 3,000 rows and 13 columns" in page


def test_one_wild_row_is_found_though_the_sample_lacks_it():
    table = TABLE.with_columns(TABLE["y"].clone().scatter(1234, 500.0))
    fit = lf.lm("y ~ x + g", streamed(table))
    assert 1234 not in fit.frame.table.origins[fit.frame.drawn.positions]
    ours, held = (str(each.check()) for each in (fit, lf.lm("y ~ x + g", table)))
    assert "Row 1235 lies far" in ours
    heading = "The fit with and without row 1235"
    assert ours.split(heading)[1][:300] == held.split(heading)[1][:300]


def test_a_pickle_holds_no_more_than_the_sample(tmp_path):
    TABLE.write_parquet(path := tmp_path / "rows.parquet")
    fit = lf.glm("event ~ x + g", lf.scan(path, chunk_rows=500), "binomial")
    copy = pickle.loads(pickle.dumps(fit))
    assert copy.frame.table.n_rows < 500
    assert_same_table(lf.drop1(copy).tidy(), lf.drop1(fit).tidy())


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("y ~ xx", {}, "Did you mean `x`"),
        ("y ~ log(t)", {}, "`t` is 0 in row 1"),
        ("y ~ sqrt(29.995 - t)", {}, "row 3000"),
        ("y ~ x", {"subset": "t > 99"}, "picks no rows"),
        ("y ~ x", {"subset": 'g != "e"'}, "No row has the level `e`"),
        ("y ~ g", {"subset": "t < 0.001"}, "only one level"),
        ("y ~ x", {"weights": "29.995 - t"}, "row 3000 has"),
        ("y ~ x", {"weights": np.ones(3000)}, "must be a column's name"),
        ("y ~ I(x - median(x))", {}, "median cannot be learned"),
        ("y ~ s(x)", {}, "Fit it with `gam`"),
        ("y ~ poly(poly(x))", {}, "must be one column"),
    ],
)
def test_bad_input_is_named_as_in_memory(formula, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.lm(formula, streamed(), **options)


@pytest.mark.parametrize(
    "work",
    [
        lambda fit: fit.augment(),
        lambda fit: fit.check(order="t"),
        lambda fit: lf.cross_validate(fit, "loo"),
        lambda fit: lf.stability(lf.stepwise(fit)),
        lf.boxcox,
    ],
)
def test_what_needs_every_row_at_once_is_refused(work):
    with pytest.raises(lf.LeanfitError, match="is streamed"):
        work(lf.lm("size ~ x + t", streamed()))


def test_other_analyses_read_the_whole_table():
    assert_same_table(lf.describe(streamed()).tidy(), lf.describe(TABLE).tidy())
