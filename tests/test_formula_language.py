"""Reading, printing and changing formulas."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, data, quiet_lm

import leanfit as lf
from leanfit.formula import expand, parse_expression, parse_formula
from leanfit.formula.syntax import Name

TABLE = {
    "y": [3.0, 1, 4, 1, 5, 9, 2, 6, 5, 3],
    "x": [2.0, 7, 1, 8, 2, 8, None, 0, -2, 4],
    "g": list("abcabcabca"),
    "t": [True, False] * 5,
}
PIECES = [*"yxgt012.()+-*:/^~,=<&|!`'", "%in%", "I(", "log(", "poly(", "factor(", " "]
FUNCTIONS = (
    "I offset c log round ifelse is.na pmin logit sqrt poly scale factor relevel merge "
    "as.numeric mean sd max"
)


def nested(leaves, operators, functions=""):
    def wider(inner):
        joined = st.tuples(inner, st.sampled_from(operators.split()), inner).map(" ".join)
        arguments = st.lists(inner, min_size=1, max_size=3).map(", ".join)
        calls = [arguments.map(f"{name}({{}})".format) for name in functions.split()]
        return st.one_of(joined, inner.map("({})".format), *calls)

    return st.recursive(st.sampled_from(leaves), wider, max_leaves=6)


ARITHMETIC = nested(
    ["x", "y", "g", "t", "0", "2", "-1", "1e300", "'a'", "TRUE", "poly(y, 2)", "!t"],
    "+ - * / ^ %% %in% == < & |",
    FUNCTIONS,
)
TERMS = nested(["a", "b", "`a b`", "log(x)", "I(-x^2)", "(a + b + c)^2", "a - 1"], "+ - * : / %in%")


def expanded(text):
    return expand(parse_formula(text))[0]


@settings(max_examples=200)
@given(st.text(max_size=20) | st.lists(st.sampled_from(PIECES), max_size=10).map("".join))
def test_any_text_fits_or_is_refused(text):
    for formula in (text, f"y ~ {text}"):
        with suppress(lf.LeanfitError):
            quiet_lm(formula, TABLE)


@settings(max_examples=200)
@given(ARITHMETIC)
def test_any_arithmetic_fits_or_is_refused(text):
    for formula in (f"y ~ I({text})", f"I({text}) ~ g", f"y ~ g + offset({text})"):
        with suppress(lf.LeanfitError):
            quiet_lm(formula, TABLE).tidy()
    for argument in ("weights", "subset"):
        with suppress(lf.LeanfitError):
            quiet_lm("y ~ 1", TABLE, **{argument: text}).tidy()


@settings(max_examples=100)
@given(TERMS)
def test_a_printed_formula_parses_back_to_itself(right):
    with suppress(lf.LeanfitError):
        formula = expanded(f"y ~ {right}")
        assert _reparsed(formula) == formula


def _reparsed(formula):
    try:
        return expanded(str(formula))
    except lf.LeanfitError as error:
        pytest.fail(str(error))


@settings(max_examples=100)
@given(ARITHMETIC)
def test_a_printed_expression_parses_back_to_itself(text):
    label = parse_expression(text).label
    assert parse_expression(label).label == label


@settings(max_examples=100)
@given(st.text(min_size=1))
def test_any_column_can_be_named(name):
    assert parse_expression(Name(name).label).name == name


@pytest.mark.parametrize(
    ("text", "expected"),
    [("-x^2", -9), ("2^x^2", 512), ("x - 1 - 1", 1), ("-x %% 2", 1), ("x**2/2 * 4", 18)],
)
def test_arithmetic_has_the_precedence_of_r(text, expected):
    assert_close(quiet_lm(f"I({text}) ~ 1", {"x": [3, 3]}).fitted, [expected] * 2)


def test_powers_of_integers_do_not_overflow():
    assert_close(quiet_lm("I(x^3) ~ 1", {"x": [10**7] * 2}).fitted, [1e21] * 2)


def test_a_bare_power_means_the_variable_and_warns():
    with pytest.warns(lf.LeanfitWarning, match=r"I\(Girth\^2\)"):
        assert lf.lm("Volume ~ Girth^2", data("trees")).terms == ["Girth"]


@pytest.mark.parametrize("right", ["1:x", "x * 1", "-1 * x", "-y/x", "(0) * x", "g + x:-t"])
def test_crossing_with_no_terms_is_refused(right):
    with pytest.raises(lf.LeanfitError, match="Arithmetic goes inside I"):
        lf.lm(f"y ~ {right}", TABLE)


def test_a_quotient_that_is_undefined_in_several_columns_is_refused():
    with pytest.raises(lf.LeanfitError, match="undefined in row 8"):
        lf.lm("y ~ I(poly(y, 2)/x)", TABLE)


def test_an_empty_model_can_be_crossed_in_an_update():
    assert lf.lm("y ~ 1", TABLE).update(". ~ . * g").terms == ["g"]


def test_dot_leaves_out_constants_and_identifiers():
    table = {"y": TABLE["y"], "g": TABLE["g"], "same": 1, "name": list("abcdefghij")}
    with pytest.warns(lf.LeanfitWarning, match="leaves out `(same|name)`") as caught:
        fit = lf.lm("y ~ .", table)
    assert fit.terms == ["g"]
    assert len(caught) == len(fit.notes) == 2


def test_dot_warns_of_a_row_number():
    with pytest.warns(lf.LeanfitWarning, match="`id` looks like a row number"):
        assert lf.lm("y ~ .", {"y": TABLE["y"], "id": range(1, 11)}).terms == ["id"]


def test_powers_obey_marginality():
    fit = lf.lm("mpg ~ factor(am) * (wt + I(wt^2)) + hp + I(hp^2)", data("mtcars"))
    assert lf.drop1(fit).tidy()["term"].to_list() == ["I(hp^2)", "factor(am):I(wt^2)"]
    additions = lf.add1(fit.update(". ~ 1"), "~ hp + I(hp^2)")
    assert additions.tidy()["term"].to_list() == ["hp"]


def test_a_merged_level_never_joins_one_that_has_its_name():
    table = {"y": [1.0, 2, 4, 3, 9, 8, 5, 7], "g": ["A", "B", "A+B", "none"] * 2}
    fit = lf.lm('y ~ 0 + merge(g, c("A", "B"))', table)
    assert list(fit.coef.values()) == pytest.approx([5, 4.5, 5])
