"""What `check()` concludes and advises, for linear models."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from support import assert_close, data, quiet_lm

import leanfit as lf
from leanfit.diagnostics.independence import Order, independence
from leanfit.diagnostics.variance import equal_variance
from leanfit.display import Grid
from leanfit.numerics.normality import shapiro_wilk


def found(formula, table, order=None, **options):
    return {each.check: each for each in quiet_lm(formula, table, **options).check(order).findings}


def concerns(findings):
    return {name: each.verdict for name, each in findings.items() if each.is_concern}


def normals(n, count=3, seed=3):
    return np.random.default_rng(seed).normal(size=(count, n))


def advised(finding):
    return re.search(r"Try `(.+?)`", finding.advice)[1]


def test_a_sound_model_raises_no_concern():
    x, z, noise = normals(200)
    findings = found("y ~ x + z", {"y": x + z + noise, "x": x, "z": z}, True)
    assert {each.verdict for each in findings.values()} == {"ok"}


def test_slight_departures_pass_however_many_rows_show_them():
    x, noise = normals(200_000, 2)
    y = x + 0.03 * x**2 + np.exp(0.03 * x) * noise
    findings = found("y ~ x", {"y": y, "x": x})
    assert max(findings[name].p_value for name in ("linearity", "equal_variance")) < 1e-10
    assert not concerns(findings)


def test_a_few_rows_do_not_pass_for_want_of_evidence():
    x, noise = normals(9, 2, seed=0)
    findings = found("y ~ x", {"y": x + noise, "x": x})
    for name in ("normality", "equal_variance", "linearity"):
        assert findings[name].verdict == "unchecked"
        assert "7 residual degrees" in findings[name].evidence


@pytest.mark.parametrize("n", [150, 30_000])
@pytest.mark.parametrize(
    ("make", "formula"),
    [
        (lambda x, z, e: np.exp(x / 10 + z / 2 + e / 3), "log(y) ~ x + z"),
        (lambda x, z, e: 4 * np.log(x) + z + e / 2 - 20, "y ~ log(x) + z"),
        (lambda x, z, e: x**2 * np.exp(z / 2 + e / 5), "log(y) ~ log(x) + z"),
        (lambda x, z, e: x + z**2 + e - 50, "y ~ x + z + I(z^2)"),
        (lambda x, z, e: x * z + x + 3 * e - 50, "y ~ x + z + x:z"),
    ],
)
def test_the_advice_finds_the_formula_that_made_the_data(make, formula, n):
    z, noise = normals(n, 2)
    x = np.random.default_rng(1).uniform(1, 30, n)
    table = {"y": make(x, z, noise), "x": x, "z": z}
    linearity = found("y ~ x + z", table)["linearity"]
    assert advised(linearity) == formula
    assert found(formula, table)["linearity"].verdict == "ok"


def test_advice_on_a_long_formula_is_an_update_that_runs():
    columns = {f"a_long_predictor_name_{i}": x for i, x in enumerate(normals(300, 6, seed=8))}
    fit = lf.lm("y ~ .", columns | {"y": np.exp(sum(columns.values()) / 3 + normals(300)[0] / 4)})
    assert advised(fit.check().findings[2]) == 'update("log(y) ~ .")'
    assert not fit.update("log(y) ~ .").check().problems


def test_unequal_spread_is_placed_and_not_taken_for_a_curve():
    x, noise = normals(300, 2)
    group = np.tile(["calm", "wild"], 150)
    y = x + noise * np.where(group == "wild", 3, 1)
    findings = found("y ~ x + g", {"y": y, "x": x, "g": group.tolist()})
    assert findings["equal_variance"].verdict == "problem"
    assert "where `g` is `wild` as where it is `calm`" in findings["equal_variance"].evidence
    assert 'errors="HC3"' in findings["equal_variance"].advice
    assert findings["linearity"].verdict == "ok"


def test_the_right_weights_mend_unequal_spread():
    x, noise = normals(300, 2)
    table = {"y": x + np.exp(x / 2) * noise, "x": x}
    assert found("y ~ x", table)["equal_variance"].verdict == "problem"
    assert found("y ~ x", table, weights="exp(-x)")["equal_variance"].verdict == "ok"


def test_small_groups_and_a_sparse_factor_do_not_look_uneven():
    x, noise = normals(1_200, 2)
    table = {"y": x + noise, "x": x, "g": [f"g{row // 6}" for row in range(1_200)]}
    spread = found("y ~ x + g", table)["equal_variance"]
    squares = lf.lm("y ~ x + g", table).residuals ** 2
    share = lf.lm("y ~ x + g", table | {"y": squares}).glance()["r_squared"][0]
    assert_close(spread.statistic, 1_200 * share)
    assert spread.verdict == "ok"


def test_a_yes_or_no_response_is_sent_to_glm():
    normality = found("y ~ x", {"y": np.tile([0, 1], 40), "x": normals(80)[0]})["normality"]
    assert (normality.verdict, 'family="binomial"' in normality.advice) == ("problem", True)


def test_a_table_sorted_by_its_response_fails_independence_only_if_that_is_declared():
    table = data("penguins").sort("body_mass_g")
    formula = "body_mass_g ~ bill_depth_mm"
    silent = found(formula, table)["independence"]
    assert (silent.verdict, silent.statistic < 0.6) == ("unchecked", True)
    assert found(formula, table, True)["independence"].verdict == "problem"
    tied = found(formula, table, np.arange(len(table)) // 340)["independence"]
    assert (tied.verdict, "shuffled" in tied.evidence) == ("ok", True)


def test_order_restores_a_shuffled_series():
    x, shocks = normals(120, 2)
    days = pd.date_range("2020-01-01", periods=120)
    table = pd.DataFrame({"y": x + shocks.cumsum(), "x": x, "day": days, "text": days.astype(str)})
    expected, shuffled = (
        found("y ~ x", table, True)["independence"],
        table.sample(frac=1, random_state=0),
    )
    assert expected.verdict == "problem"
    for order in ("day", "text", table["day"], shuffled.index.to_numpy()):
        actual = found("y ~ x", shuffled, order)["independence"]
        assert_close([actual.statistic, actual.p_value], [expected.statistic, expected.p_value])


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ("yaer", "Did you mean `year`"),
        ("species", "is text"),
        ([1, 2], "has 2 values"),
        (3, "a column's name"),
        ([1] * 344, "does not vary"),
    ],
)
def test_a_bad_order_is_refused(order, message):
    with pytest.raises(lf.LeanfitError, match=message):
        found("body_mass_g ~ flipper_length_mm", data("penguins"), order)


def test_an_outlier_is_named_by_its_label_with_the_refit_beside_the_original():
    x, noise = normals(40, 2)
    x[7], x[2] = 4, np.nan
    table = pd.DataFrame({"y": x + noise, "x": x}, index=[f"plot {n}" for n in range(40)])
    table.loc["plot 7", "y"] = -12
    findings = found("y ~ x", table)
    for name in ("outliers", "influence"):
        assert findings[name].verdict == "problem"
        assert findings[name].evidence.startswith("Row plot 7 ")
    rows, refit = findings["outliers"].details
    assert rows.fields[0].cells == ("plot 7",)
    for field, rest in zip(refit.fields[1:3], (table, table.drop("plot 7")), strict=True):
        expected = list(quiet_lm("y ~ x", rest).coef.values())
        assert_close([float(cell) for cell in field.cells], expected, 5e-3)
    assert not any(isinstance(block, Grid) for block in findings["influence"].details)


def test_the_one_row_off_an_exact_line_is_an_outlier_and_no_correlation():
    x = np.arange(30.0)
    findings = found("y ~ x", {"y": 2 * x + 50 * (x == 29), "x": x}, True)
    assert findings["outliers"].verdict == "problem"
    assert findings["outliers"].evidence == "Row 30 lies far from the fit."
    assert findings["independence"].verdict == "ok"


def test_a_level_with_one_row_has_leverage_one():
    x, noise = normals(60, 2)
    findings = found("y ~ x + g", {"y": x + noise, "x": x, "g": ["rare"] + ["usual"] * 59})
    assert findings["leverage"].evidence.startswith("Row 1 has leverage 1")
    assert np.isfinite([findings[name].statistic for name in ("outliers", "influence")]).all()


def test_too_many_coefficients():
    assert found("mpg ~ .", data("mtcars"))["sample_size"].verdict == "problem"
    x, z, y = normals(20)
    gap = found("y ~ x + z", {"y": y, "x": x, "z": z})["sample_size"]
    assert (gap.verdict, "when adjusted" in gap.evidence) == ("doubtful", True)


def test_collinearity_spares_products_and_powers():
    assert found("y ~ .", data("cement"))["collinearity"].verdict == "problem"
    curved = "Volume ~ Girth * Height + I(Girth^2)"
    assert lf.vif(lf.lm(curved, data("trees"))).glance()["vif"][0] > 100
    assert_close(found(curved, data("trees"))["collinearity"].statistic, 1.36920990643335)
    aliased = found("Volume ~ Girth + I(2 * Girth + Height) + Height", data("trees"))
    assert "`Height` repeat others" in aliased["collinearity"].evidence


def test_a_reversed_sign_names_the_variable_responsible():
    formula = "body_mass_g ~ year + bill_depth_mm + species"
    evidence = found(formula, data("penguins"))["sign_reversal"].evidence
    assert evidence == (
        "`bill_depth_mm` has a negative correlation with the response (-0.47) but a positive "
        "coefficient, mainly because of `species`."
    )


def test_redundant_and_suppressed_predictors_name_the_variable_responsible():
    cause, blur, other, noise = normals(400, 4, seed=0)
    table = {"cause": cause, "echo": cause + blur, "other": other, "y": cause + other + noise}
    redundancy = found("y ~ other + echo + cause", table)["redundancy"]
    assert re.fullmatch("`echo` is related .* chiefly `cause`.", redundancy.evidence)
    suppression = found("y ~ other + echo + blur", table | {"blur": blur})["suppression"]
    assert re.fullmatch("`blur` shows little alone.* `echo` masks it.", suppression.evidence)


@pytest.mark.parametrize("formula", ["I(2 * Girth) ~ Girth", "Volume ~ factor(Volume)"])
def test_a_perfect_fit_has_no_residuals_to_check(formula):
    findings = found(formula, data("trees"), True)
    for name in ("normality", "equal_variance", "linearity", "independence", "outliers"):
        assert (findings[name].verdict, "exactly" in findings[name].evidence) == ("unchecked", True)


@settings(max_examples=60, deadline=None)
@given(
    st.integers(1, 25),
    st.sampled_from(["1", "0", "x", "0 + x", "0 + g", "x * g", "x + I(2 * x)", "x + offset(w)"]),
    st.sampled_from([None, "w"]),
    st.integers(0, 5),
)
def test_any_small_model_gets_a_readable_answer(n, right, weights, seed):
    x, y, w = normals(n + 1, seed=seed)
    table = {"x": x.round(), "y": np.exp(y).round(1), "w": np.exp(w), "g": ["a"] + ["b"] * n}
    checks = quiet_lm(f"y ~ {right}", table, weights).check(True)
    text = f"{checks}\n{checks.explain('estimates')}"
    assert not re.search(r"\b(nan|inf)\b|p [=<]", text, re.IGNORECASE)
    assert max(map(len, str(checks).splitlines())) <= 80
    assert all(each.advice for each in checks.findings if each.is_concern)


@settings(max_examples=15, deadline=None)
@given(st.integers(-60, 60), st.integers(0, 20))
def test_the_checks_do_not_depend_on_units(exponent, seed):
    x, z, noise = normals(60, seed=seed)
    table, unit = {"y": x + x**2 + noise, "x": x, "z": z + x}, 10.0**exponent
    moved = table | {"y": (table["y"] - 1e3) * unit, "x": (x + 1e4) / unit}
    one, other = (lf.lm("y ~ x + z", each).check(True).tidy() for each in (table, moved))
    assert_close(other["statistic"], one["statistic"], 1e-6)
    assert other["verdict"].to_list() == one["verdict"].to_list()


@settings(max_examples=40, deadline=None)
@given(st.integers(3, 400), st.integers(0, 100))
def test_shapiro_wilk_agrees_with_scipy(n, seed):
    values = np.random.default_rng(seed).gamma(4, size=n)
    assert_close(shapiro_wilk(values), stats.shapiro(values), 1e-6)


def test_residual_checks_need_only_arrays():
    fitted, noise = normals(500, 2)
    assert equal_variance(noise, fitted, 498).verdict == "ok"
    assert "high fitted values" in equal_variance(noise * 2**fitted, fitted, 498).evidence
    order = Order(np.arange(499), "time")
    assert independence(noise[1:], 490, order).verdict == "ok"
    assert independence(noise[1:] + noise[:-1], 490, order).verdict == "problem"


def test_checks_answer_every_verb_and_survive_pickling():
    checks = lf.lm("Volume ~ Girth + Height", data("trees").to_pandas()).check()
    assert list(checks.tidy())[:5] == ["check", "statistic", "p_value", "verdict", "advice"]
    assert checks.glance().iloc[0].to_dict() == {
        "ok": 9, "doubtful": 1, "problem": 1, "unchecked": 1,
    }  # fmt: skip
    assert str(checks.explain()).startswith("The linearity check fails.")
    assert str(pickle.loads(pickle.dumps(checks))) == str(checks)
    assert checks.plot().axes
