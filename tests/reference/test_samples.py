"""t, rank, normality and variance tests against R."""

from support import assert_columns, cases, data

import leanfit as lf


@cases("samples")
def test_agrees_with_r(case):
    model, function = case["model"], getattr(lf, case["verb"])
    row = function(model["formula"], data=data(model["data"]), **case["options"]).tidy()
    # Shapiro-Wilk's coefficients are approximations, which SciPy and R each round their own way.
    is_shapiro = case["verb"] == "normality_test" and "method" not in case["options"]
    expected = {name: [value] for name, value in case["expected"].items()}
    assert_columns(row, expected, rtol=1e-6 if is_shapiro else 1e-9)
