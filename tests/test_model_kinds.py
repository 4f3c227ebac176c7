"""What every kind of model has in common."""

import pickle

import numpy as np
import polars as pl
import pytest
from support import assert_close, data, ignoring_notes

import leanfit as lf

PENGUINS = data("penguins").select(
    y="body_mass_g",
    x="flipper_length_mm",
    z="bill_depth_mm",
    g="species",
    sex="sex",
    nest=pl.concat_str("island", "year", "species"),
)
KINDS = {
    "lm": ("y ~ x + z * g", {}),
    "glm": ("y ~ x + z * g", {"family": "gamma", "link": "log"}),
    "gam": ("y ~ s(x) + g", {}),
    "lme": ("y ~ x + g + (1 | nest)", {}),
    "nls": ("y ~ a * (x / 200)^b", {"start": {"a": 4000, "b": 2}}),
    "nlme": ("y ~ a * (x / 200)^b", {"start": {"a": 4000, "b": 2}, "random": "a", "group": "nest"}),
    "loess": ("y ~ x + z", {}),
    "tree": ("y ~ x + z + g", {}),
}
each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(autouse=True)
def _quiet():
    with ignoring_notes():
        yield


def fitted(kind, table=PENGUINS, **more):
    formula, options = KINDS[kind]
    return getattr(lf, kind)(formula, table, **options, **more)


@each_kind
def test_rows_with_gaps_are_dropped_and_counted(kind):
    fit = fitted(kind)
    assert fit.glance()["n"][0] == 342
    assert "342 of 344" in " ".join(str(fit).split())
    assert fit.augment()[".fitted"].null_count() == 2


@each_kind
def test_a_fit_answers_its_verbs_after_a_pickle(kind):
    fit = pickle.loads(pickle.dumps(fitted(kind)))
    assert_close(fit.predict(PENGUINS.drop_nulls(["y", "x"]))["fit"], fit.fitted, 1e-8)
    assert all([fit.tidy().height, fit.check().tidy().height, fit.plot().axes])
    assert all("y" in fit.explain(style=style) for style in ("plain", "apa"))
    assert 250 < lf.cross_validate(fit).glance()["rmse"][0] < 450


@each_kind
def test_every_view_is_drawn(kind):
    fit = fitted(kind)
    for view in fit.views().keys() - {"map", "plane", "interaction"}:
        assert fit.plot(view).axes, view


@each_kind
def test_a_report_is_written(kind, tmp_path):
    lf.report(fitted(kind), path := tmp_path / "report.md")
    assert f"lf.{kind}(" in path.read_text(encoding="utf-8")


@each_kind
def test_update_refits_with_the_same_settings(kind):
    fit = fitted(kind, subset="z > 14")
    assert_close(fit.update("I(2 * y) ~ .").fitted, 2 * fit.fitted, 1e-5)


@each_kind
@pytest.mark.parametrize("seed", range(2))
def test_row_order_level_names_and_library_do_not_matter(kind, seed):
    table = PENGUINS.drop_nulls()
    order = np.random.default_rng(seed).permutation(len(table))
    other = table[order].with_columns(pl.col("g", "nest").cast(str).str.reverse()).to_pandas()
    assert_close(fitted(kind, other).fitted, fitted(kind, table).fitted[order], 1e-5)


@each_kind
def test_the_response_units_do_not_matter(kind):
    scaled = fitted(kind, PENGUINS.with_columns(pl.col("y") / 1000))
    assert_close(scaled.fitted * 1000, fitted(kind).fitted, 1e-5)


@pytest.mark.parametrize("kind", ["lm", "glm", "nls"])
def test_whole_weights_are_repeated_rows(kind):
    times = np.random.default_rng(0).integers(1, 4, len(PENGUINS))
    repeated = fitted(kind, PENGUINS[np.repeat(np.arange(len(PENGUINS)), times)])
    assert_close(fitted(kind, weights=times).tidy()["estimate"], repeated.tidy()["estimate"], 1e-6)


@pytest.mark.parametrize("kind", ["lm", "glm", "gam", "lme", "nls", "nlme"])
def test_the_formula_and_options_imply_the_kind(kind):
    formula, options = KINDS[kind]
    assert type(lf.model(formula, PENGUINS, **options)) is type(fitted(kind))


@pytest.mark.parametrize("kind", ["gam", "lme"])
def test_searches_drop_a_useless_term(kind):
    noise = np.tile([1.0, -1, -1, 1], 86)
    fit = fitted(kind, PENGUINS.with_columns(noise=noise)).update("~ . + noise")
    assert "noise" in lf.drop1(fit).tidy()["term"]
    for search in lf.simplify, lf.stepwise:
        assert search(fit).model.terms == fitted(kind).terms


@pytest.mark.parametrize("kind", ["loess", "tree"])
def test_a_verb_without_meaning_is_refused(kind):
    with pytest.raises(lf.LeanfitError, match="cross_validate"):
        lf.stepwise(fitted(kind))


@each_kind
@pytest.mark.parametrize("command", ["fit", "check"])
def test_the_commands_fit_each_kind(kind, command, tmp_path, run):
    PENGUINS.write_csv(path := tmp_path / "penguins.csv")
    formula, options = KINDS[kind]
    flags = [f"--{name}={value}" for name, value in options.items() if name != "start"]
    flags += ["--start=a=4000,b=2"] * ("start" in options)
    result = run(command, str(path), formula, f"--model={kind}", *flags)
    assert result.status == 0, result.err
    assert ("Verdict" if command == "check" else "342 of 344") in result.out
