"""Random terms and smooths in formulas, and which kinds of model allow them."""

import pickle

import pytest

import leanfit as lf
from leanfit.data import as_table
from leanfit.design import learn, relearn
from leanfit.formula import expand, expand_change, parse_formula

TABLE = {
    "y": [1.0, 3, 2, 5, 4, 7],
    "x": [1.0, 2, 3, 4, 5, 7],
    "z": [2.0, 1, None, 4, 3, 3],
    "g": [1, 1, 2, 2, None, 3],
}


def formula_of(text):
    return expand(parse_formula(text))[0]


@pytest.mark.parametrize(
    ("right", "printed"),
    [
        ("(1|g) + x", "x + (1 | g)"),
        ("(x|g) + (1 + x|g)", "(1 + x | g)"),
        ("(x - 1|g) - 1", "0 + (0 + x | g)"),
        ("(x + z||g)", "(1 | g) + (0 + x | g) + (0 + z | g)"),
        ("(1|a/b/c)", "(1 | a) + (1 | a:b) + (1 | a:b:c)"),
        ("(1|a:b) + (1|b:a)", "(1 | a:b)"),
        ("(x*z|factor(g)) + offset(w)", "offset(w) + (1 + x + z + x:z | factor(g))"),
    ],
)
def test_random_terms_expand_as_in_lme4(right, printed):
    formula = formula_of(f"y ~ {right}")
    assert formula.right_side == printed
    assert formula_of(str(formula)) == formula == pickle.loads(pickle.dumps(formula))
    assert formula.keeping([]).random == formula.random


@pytest.mark.parametrize(
    ("change", "printed"),
    [
        (". ~ . - x", "(1 + x | g)"),
        ("- (x | g) + (1 | g)", "x + (1 | g)"),
        ("+ z + (1 | h)", "x + z + (1 + x | g) + (1 | h)"),
    ],
)
def test_a_change_carries_random_terms(change, printed):
    assert expand_change(change, formula_of("y ~ x + (x | g)"))[0].right_side == printed


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("- (1 | g)", r"no random term `\(1 \| g\)`. It has `\(1 \+ x \| g\)`"),
        ("+ x:(1 | h)", "part of an interaction"),
        ("+ (1 | a | b)", "has one"),
        ("+ ((1 | a) | b)", "has one"),
        ("+ (0 | a)", "Nothing varies"),
        ("+ (x | 1)", "which group"),
        ("+ (. | a)", "Name the columns"),
        ("+ (offset(x) | a)", "An offset"),
        ("y ~ x | a", "goes in brackets"),
    ],
)
def test_faulty_random_terms(change, message):
    with pytest.raises(lf.LeanfitError, match=message):
        expand_change(change, formula_of("y ~ x + (x | g)"))


def test_rows_need_the_groups_and_the_slopes():
    frame, _ = learn("y ~ (z | g)", as_table(TABLE), allows="random")
    assert frame.left_out.gaps == {"z": 1, "g": 1}
    assert relearn(formula_of("y ~ x + (1 | g)"), frame)[0].n_rows == 4


def test_the_dot_leaves_out_groups():
    frame, _ = learn("y ~ . + (x | g)", as_table(TABLE), allows="random")
    assert frame.design.formula.right_side == "x + z + (1 + x | g)"
    assert "g" in lf.lm("y ~ . - z - x + I((x > 5 | g > 2))", TABLE).terms


@pytest.mark.parametrize(("term", "model"), [("(1 | g)", "lme"), ("s(x)", "gam")])
def test_special_syntax_points_to_its_model(term, model):
    fit = lf.lm("y ~ x", TABLE)
    for attempt in (
        lambda: lf.lm(f"y ~ {term}", TABLE),
        lambda: lf.glm(f"y ~ {term}", TABLE, "poisson"),
        lambda: fit.update(f"+ {term}"),
    ):
        with pytest.raises(lf.LeanfitError, match=f"Fit it with `{model}`"):
            attempt()
