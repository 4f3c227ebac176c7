"""Bad input gets a LeanfitError that names the cause and the fix."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from support import data

import leanfit as lf

TABLE = {
    "y": [3.0, 1, 4, 1, 5, 9, 2, 6],
    "weight": [2.0, 7, 1, 8, 2, 8, 3, 5],
    "count": [0, 1, 2, 0, 4, 1, 3, 2],
    "soil": ["clay", "loam"] * 4,
    "site": ["north"] * 8,
    "far": [1, 2, np.inf, 4, 5, 6, 7, 8],
    "empty": [None] * 8,
    "dry mass": [1, 4, 2, 8, 5, 7, 1, 3],
}


def refused(pattern):
    return pytest.raises(lf.LeanfitError, match=pattern)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ wieght", "No column `wieght`. Did you mean `weight`"),
        ("Y ~ weight", "Did you mean `y`"),
        ("y ~ weight - sol", "Did you mean `soil`"),
        ("y ~ dry mass", "between backquotes"),
        ("y ~ 'dry mass'", "between backquotes"),
        ("y = weight", "needs `~`"),
        ("", "ends too soon"),
        ("~ weight", "needs a response"),
        (". ~ weight", "on the right of `~`"),
        ("y ~ weight +", "ends too soon"),
        ("y ~ (weight", "never closed"),
        ("y ~ weight, soil", r"Join terms with `\+`"),
        ("y ~ 2 * weight", r"inside I\(\)"),
        ("y ~ weight^0.5", r"I\(weight\^0.5\)"),
        ("y ~ np.log(weight)", "Write `log`"),
        ("y ~ C(soil)", "Write `factor`"),
        ("y ~ eval('1')", "`eval` is not a function"),
        ("y ~ log(count)", r"`count` is 0 in row 1 and 1 more. Use `log1p\(count\)`"),
        ("log(y - 2) ~ weight", "log of zero or less: `y - 2` is -1 in row 2"),
        ("y ~ sqrt(count - 1)", "undefined in row 1"),
        ("y ~ far", "`far` is infinite in row 3"),
        ("y ~ log(soil)", "needs numbers"),
        ("soil ~ weight", "needs a numeric response"),
        ("y ~ site", "only one level, `north`"),
        ("y ~ empty", "No row is complete: `empty` lacks 8 values"),
        ("y ~ poly(count, 5)", "below the number of distinct values, 5"),
        ("y ~ poly(count, degree = 1, degree = 2)", "`degree` is given twice"),
        ("y ~ I(poly(count, 2) > 0)", "needs one column"),
        ("y ~ offset(poly(count, 2))", "needs one column"),
        ("poly(y, 2) ~ weight", "must be one column"),
        ("y ~ soil:offset(count)", "part of an interaction"),
        ("y ~ scale(weight * 1e300)", "too large"),
        ("y ~ relevel(soil, 'lome')", "Did you mean `loam`"),
        ("y ~ " + "*".join(f"I(weight + {n})" for n in range(40)), "limit of 5,000 terms"),
        ("y ~ " + "*".join(f"factor(count + {n})" for n in range(6)), "limit of 5,000 columns"),
        ("y ~ " + "(" * 500 + "weight" + ")" * 500, "nests deeper"),
    ],
    ids=lambda text: text[:30],
)
def test_formula(formula, message):
    with refused(message):
        lf.lm(formula, TABLE)


def test_a_caret_stands_under_the_fault():
    with refused("should come before") as caught:
        lf.lm("y ~ weight + * soil", TABLE)
    text, carets = str(caught.value).splitlines()[1:]
    assert carets == " " * text.index("*") + "^"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "count - 1"}, "row 1 has -1"),
        ({"weights": "far"}, "row 3 has inf"),
        ({"weights": "soil"}, "must be numbers"),
        ({"weights": "wieght"}, "Did you mean `weight`"),
        ({"weights": [1, 2]}, "2 values, but the table has 8 rows"),
        ({"weights": [0] * 8}, "Every weight is zero"),
        ({"weights": 2}, "a value for each row"),
        ({"weights": "poly(count, 2)"}, "one column"),
        ({"weights": dict.fromkeys(range(8), 1)}, "it is a dict"),
        ({"subset": "count > 99"}, "picks no rows"),
        ({"subset": "count = 1"}, "write `==`"),
        ({"subset": "soil == 'Clay'"}, "Did you mean `clay`"),
        ({"subset": list(range(8))}, "true or false"),
    ],
)
def test_weights_and_subset(options, message):
    with refused(message):
        lf.lm("y ~ weight", TABLE, **options)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (None, "not a NoneType"),
        (np.ones((3, 2)), "a dict of columns or a path"),
        ({"y": [], "x": []}, "no rows"),
        ({"y": [1, 2, 3], "x": [1, 2]}, "equally long"),
        ({"y": [1, 2, 3], "x": np.ones((3, 2))}, "one column"),
        ({"y": [1, 2, 3], "x": pd.DataFrame(np.ones((3, 2)))}, "one column"),
        ({"y": [1, 2, 3], "x": {5, 1, 2}}, "it is a set"),
        (pd.DataFrame({"y": [1, 2, 3], "x": [2, 1, 5]}).to_dict(), "it is a dict"),
        ({"y": [1, 2, 3], "x": [1, 10**40, 2]}, "in row 2"),
        ({"y": [1, 2, 3], "x": [[1], [2], [3]]}, "cannot use"),
        (pd.DataFrame([[1, 2, 3]], columns=["y", "x", "x"]), "More than one column is named `x`"),
        (pl.LazyFrame({"y": [1]}).select("x"), "cannot be collected"),
    ],
)
def test_table(table, message):
    with refused(message):
        lf.lm("y ~ x", table)


def test_swapped_arguments():
    with refused("The formula comes first|No file"):
        lf.lm(TABLE, "y ~ weight")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.predict({"weight": 1, "soil": "Loam"}), "never saw. Did you mean `loam`"),
        (lambda fit: fit.predict({"weight": 1}), "No column `soil`"),
        (lambda fit: fit.predict({"weight": "heavy", "soil": "loam"}), "was numbers"),
        (lambda fit: fit.predict({"weight": np.inf, "soil": "loam"}), "infinite"),
        (lambda fit: fit.predict(interval="both"), "`confidence` or `prediction`"),
        (lambda fit: fit.tidy(level=95), "between 0 and 1"),
        (lambda fit: fit.tidy(errors="HC9"), "HC3"),
        (lambda fit: fit.update(". ~ . - sol"), "Did you mean `soil`"),
        (lambda fit: fit.update(". ~ . + cont"), "Did you mean `count`"),
        (lambda fit: lf.anova(fit, fit.update("log(.) ~ .")), "different responses"),
        (lambda fit: lf.anova(fit, fit.update(". ~ count")), "not a special case"),
        (lambda fit: lf.anova(fit, lf.lm(fit.formula, TABLE, "weight")), "different weights"),
        (lambda fit: lf.add1(fit, "~ ."), "no term to add"),
        (lambda fit: lf.drop1(lf.stepwise(fit)), "Pass its `.model`"),
        (lambda fit: lf.stepwise(fit, "sideways"), "`backward`"),
        (lambda fit: lf.stepwise(fit, criterion="r2"), "`adj_r_squared`"),
        (lambda fit: lf.stepwise(fit, keep=["sol"]), "Did you mean `soil`"),
        (lambda fit: lf.stepwise(fit, keep=[["soil"]]), "Name each term in text"),
        (lambda fit: lf.stepwise(fit, keep=fit.terms, max_terms=1), "2 terms must stay"),
        (lambda fit: lf.stepwise(fit, min_gain=-1), "0 or more"),
        (lambda fit: lf.stepwise(fit, "both", "p_value", 0.2, 0.1), "is above `alpha_remove`"),
    ],
)
def test_calls_on_a_fit(call, message):
    with refused(message):
        call(lf.lm("y ~ weight + soil", TABLE))


def test_models_on_different_rows_are_not_compared():
    fits = [lf.lm(f"Temp ~ {right}", data("airquality")) for right in ("Wind", "Wind + Ozone")]
    with refused(r"Missing values in `Ozone`.*!is.na\(Ozone\)"):
        lf.anova(*fits)


def test_a_misspelt_data_set():
    with refused("Did you mean `penguins`"):
        lf.dataset("pengiuns")


def test_a_factor_with_a_level_for_each_of_many_rows_is_refused():
    x = np.arange(60_000) / 7
    with pytest.raises(lf.LeanfitError, match="limit of 5,000 columns"):
        lf.lm("y ~ factor(x)", {"x": x, "y": x % 1})


@pytest.mark.parametrize("term", ["cbind(2, 1)", "abs(is.na(3))", "cbind(2, 1):weight"])
@pytest.mark.parametrize("fit", [lf.lm, lf.tree])
def test_a_constant_is_not_a_variable(term, fit):
    with pytest.raises(lf.LeanfitError, match="is not a variable"):
        fit(f"y ~ {term}", TABLE)


def test_a_tree_refuses_values_too_large_to_square():
    with pytest.raises(lf.LeanfitError, match="too large to square"):
        lf.tree("I(y * 1e300) ~ weight", TABLE)


@pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")
def test_a_flat_curve_can_be_explained():
    assert "`y`" in lf.loess("y ~ x", {"y": [0.0] * 30, "x": range(30)}).explain()


def test_a_lone_quotation_mark_among_numbers_is_placed(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n" + "1.5,2.5\n" * 9000 + '1.5,"')
    with pytest.raises(lf.LeanfitError, match="Line 9,002"):
        lf.read(path)


@pytest.mark.parametrize("formula", ["Height (cm) ~ y", "y ~ Height (cm)"])
def test_a_name_with_its_unit_is_shown_with_backquotes(formula):
    with pytest.raises(lf.LeanfitError, match=r"Did you mean `Height \(cm\)`\? Type it with"):
        lf.lm(formula, {"y": [1, 2, 4], "Height (cm)": [2, 3, 1]})
