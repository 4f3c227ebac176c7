"""Generalised linear models: their input, their results, and routes that must agree."""

import pickle
import tracemalloc

import numpy as np
import polars as pl
import pytest
from glm_support import quiet_glm, simulated
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, data

import leanfit as lf
from leanfit.design import frame
from leanfit.numerics import reduce, reweighting, working

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

kinds = st.sampled_from(
    [("yes", "binomial"), ("count", "poisson"), ("clumped", "negative_binomial")]
)
seeds = st.integers(0, 1000)


def assert_same(one, other, columns=("estimate", "std_error"), rtol=1e-5):
    for name in columns:
        assert_close(one.tidy()[name], other.tidy()[name], rtol, 1e-7, name)


@pytest.mark.parametrize(
    ("y", "family", "link", "message"),
    [
        ([1, 2, -1, -3], "poisson", None, r"`y` is -1 in row 3\b"),
        ([1, 2, -1, -3], "negative_binomial", None, r"`y` is -1 in row 3\b"),
        ([None, 0.5, 1.5, 2], "binomial", None, r"`y` is 1.5 in row 3\b"),
        ([1, 0, 2, 0], "Gamma", None, r"`y` is 0 in row 2\b"),
        (["a", "b", "a", "c"], "binomial", None, r"`y` has 3: .* Row 4 brings the third"),
        (["a", "b", "a", "b"], "poisson", None, r"`y` is text: `a` in row 1\b"),
        ([1, 2, 3, 4], "poisson", "logit", r"cannot model `y` with the link 'logit'"),
        ([1, 2, 3, 4], "poison", None, "poisson"),
    ],
)
def test_bad_input_is_named(y, family, link, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.glm("y ~ x", {"y": y, "x": [1, 2, 3, 5]}, family, link)


def test_negative_failures_are_named():
    with pytest.raises(lf.LeanfitError, match=r"`n - k` is -1 in row 2\b"):
        lf.glm("cbind(k, n - k) ~ 1", {"k": [1, 4], "n": [3, 3]}, "binomial")


@pytest.mark.parametrize(
    ("coding", "event"),
    [({0: False, 1: True}, "`y` being `True`"), ({0: "no", 1: "yes"}, "`y` being `yes`")],
)
def test_two_classes_are_binomial_and_name_their_event(coding, event):
    table = simulated(50).with_columns(y=pl.col("yes").replace_strict(coding))
    fit = lf.model("y ~ a", table)
    assert_same(fit, lf.glm("yes ~ a", table, "binomial"))
    assert "the family is binomial" in fit.notes[0]
    assert event in " ".join(str(fit).split())


def test_effects_are_read_as_odds_ratios():
    fit = lf.glm("low ~ race + ht", data("birthwt"), "binomial")
    text = " ".join(str(fit.explain()).split())
    assert f"odds of `low` being 1 are {np.exp(fit.coef['ht']):.2f} times as high" in text
    assert "where `ht` is 1 rather than 0" in text
    assert f"(odds ratio {np.exp(fit.coef['race[white]']):.3f}," in text


@pytest.mark.parametrize("library", ["polars", "pandas"])
def test_every_result_prints_pickles_and_reports(library, tmp_path):
    table = data("birthwt").to_pandas() if library == "pandas" else data("birthwt")
    fit = lf.glm("low ~ lwt + race + ftv", table, "binomial")
    search = lf.stepwise(fit)
    tables = [lf.anova(fit), lf.drop1(fit), lf.compare(fit, search.model), search.inference()]
    for result in (fit, search, lf.cross_validate(fit, 3), *tables):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert type(result.tidy()) is type(table)
        assert str(result.explain())
        assert result.plot().axes
    if library == "polars":
        lf.report(fit, path := tmp_path / "fit.html")
        assert "logit" in path.read_text(encoding="utf-8")


@given(kinds, seeds, st.sampled_from([1e-9, -1.0, 1e9]))
def test_row_order_and_units_change_no_test(kind, seed, unit):
    (response, family), table = kind, simulated(80, seed=seed)
    changed = table.sample(fraction=1, shuffle=True, seed=seed).with_columns(pl.col("a") * unit)
    fits = [quiet_glm(f"{response} ~ a + g", each, family) for each in (table, changed)]
    assert_same(*fits, ["p_value"])


@given(kinds, seeds)
def test_whole_weights_repeat_rows(kind, seed):
    (response, family), table = kind, simulated(60, seed=seed)
    weights = np.random.default_rng(seed).integers(0, 4, 60)
    weighted = quiet_glm(f"{response} ~ a + g", table, family, weights=weights)
    repeated = quiet_glm(f"{response} ~ a + g", table[np.repeat(np.arange(60), weights)], family)
    assert_same(weighted, repeated)
    assert_close(weighted.own_score.log_lik, repeated.own_score.log_lik, 1e-8)


@given(seeds)
def test_grouped_trials_equal_single_ones(seed):
    table = simulated(20, seed=seed)
    outcomes = (np.arange(8) < table["wins"].to_numpy()[:, None]).ravel()
    single = table[np.repeat(np.arange(20), 8)].with_columns(y=outcomes)
    grouped = quiet_glm("cbind(wins, losses) ~ a + b", table, "binomial")
    assert_same(grouped, quiet_glm("y ~ a + b", single, "binomial"))
    assert_same(grouped, quiet_glm("I(wins / 8) ~ a + b", table, "binomial", weights=[8] * 20))


@pytest.mark.parametrize(
    ("response", "family", "link", "n_levels"),
    [
        ("yes", "binomial", "logit", 3),
        ("count", "poisson", "log", 28),
        ("amount", "gamma", "log", 3),
    ],
)
def test_a_large_table_equals_the_plain_route(response, family, link, n_levels, monkeypatch):
    table = simulated(42_000, n_levels=n_levels)
    model = (f"{response} ~ a + g + offset(b / 9)", table, family, link)
    with monkeypatch.context() as patch:
        patch.setattr(working, "_HELD_CELLS", 0)
        fast = lf.glm(*model)
    monkeypatch.setattr(frame, "_SPARSE_ROWS", np.inf)
    monkeypatch.setattr(reweighting, "_THINNED_ROWS_PER_COLUMN", np.inf)
    for module in (reduce, reweighting):
        monkeypatch.setattr(module, "SMALL_CELLS", np.inf)
    plain = lf.glm(*model)
    assert_same(fast, plain)
    assert_close(fast.leverage, plain.leverage, 1e-4)


def test_working_memory_does_not_grow_with_rows_times_columns():
    random = np.random.default_rng(0)
    columns = {f"x{i}": random.normal(size=120_000) for i in range(12)}
    table = pl.DataFrame({**columns, "y": random.integers(2, size=120_000)})
    tracemalloc.start()
    fit = lf.glm("y ~ .^2", table, "binomial")
    fit.tidy(errors="HC3")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 120_000 * len(fit.coef) * 8 / 2
