"""The numbers that figures draw, against R."""

import numpy as np
from drawn import band_at, dots, lines
from support import assert_close, cases, data, fit_of, ignoring_notes

import leanfit as lf

pytestmark = cases("figures")


def model_of(case):
    spec = case["model"]
    if "family" not in spec:
        return fit_of(case)
    with ignoring_notes():
        return lf.glm(spec["formula"], data(spec["data"]), family=spec["family"])


def test_the_line_and_its_band(case):
    (axes,) = model_of(case).plot("fit", case["across"], level=0.9).axes
    ((x, y),) = lines(axes)
    lower, upper = np.transpose([band_at(axes, end) for end in x[[0, -1]]])
    for name, drawn in {"fit": y[[0, -1]], "lower": lower, "upper": upper}.items():
        assert_close(drawn, case["line"][name], 1e-6, name=name)


def test_influence(case):
    rows, (leverage, cooks) = case["rows"], model_of(case).plot("influence").axes
    assert_close(dots(leverage), [rows["leverage"], rows["pearson"]], 1e-6)
    assert_close(dots(cooks)[1], rows["cooks_d"], 1e-6)


def test_normal_quantiles(case):
    x, y = dots(model_of(case).plot("quantiles").axes[0])
    assert_close(x, case["rows"]["quantile"])
    if "family" not in case["model"]:
        assert_close(y, sorted(case["rows"]["pearson"]))


def test_added_variable(case):
    axes = model_of(case).plot("added").axes[0]
    assert_close(dots(axes), [case["rows"]["own"], case["rows"]["added"]], 1e-6, 1e-7)
