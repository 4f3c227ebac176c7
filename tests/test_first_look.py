"""The report's first look at the data, and its words for a scatter."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leanfit as lf
from leanfit.data import as_table
from leanfit.design import learn
from leanfit.display import Grid, Picture, to_text
from leanfit.explore.overview import overview
from leanfit.kernels.scatter import read_scatter
from leanfit.prose.scatter import describe_scatter

DATA = Path(__file__).parent / "data"


def look(formula, data):
    blocks = overview(learn(formula, as_table(data), allows="random")[0])
    pictures = [block for block in blocks if isinstance(block, Picture)]
    text = to_text([block for block in blocks if not isinstance(block, Picture)])
    return blocks, pictures, " ".join([*text.split(), *(each.caption for each in pictures)])


def test_tables_describe_the_rows_used():
    blocks, pictures, text = look("body_mass_g ~ sex + flipper_length_mm", lf.dataset("penguins"))
    measured, _ = (block for block in blocks if isinstance(block, Grid))
    first_row = [field.cells[0] for field in measured.fields]
    assert first_row == ["body_mass_g", "4207", "805.2", "2700", "4050", "6300"]
    assert "female (165), male (168)" in text
    assert "is 4300 where `sex` is `male`, and 3650 where it is `female`" in text
    assert [len(each.figure.axes) for each in pictures] == [1, 2]
    assert all(each.alt and each.caption for each in pictures)


def test_a_binary_response_is_a_share():
    *_, text = look("low ~ smoke + lwt", DATA / "birthwt.csv")
    assert "31.2%: 59 of 189 rows" in text
    assert "40.5% where `smoke` is `1`, and 25.2% where it is `0`" in text


def test_a_share_that_turns_is_said_to():
    *_, text = look(
        "cbind(s, f) ~ x", {"s": [10, 70, 30, 90], "f": [90, 30, 70, 10], "x": [1, 2, 3, 4]}
    )
    assert "In between it turns, reaching 70.0% (2) and then 30.0% (3)." in text


def test_successes_are_pooled_over_trials():
    *_, text = look("cbind(cases, controls) ~ age", DATA / "esoph.csv")
    assert "20.5%: 200 of 975 trials" in text


def test_frequency_weights_count_in_a_share():
    data = {"y": [0, 1, 0, 1], "g": [*"aabb"], "n": [9, 1, 2, 8]}
    text = to_text(overview(lf.glm("y ~ g", data, "binomial", weights="n").frame)[-1:])
    assert "80.0% where `g` is `b`, and 10.0%" in text


def test_a_count_with_an_exposure_is_drawn_as_a_rate():
    data = {"k": [1, 4, 9, 2, 30], "t": [1, 2, 3, 4, 5], "x": [1, 2, 3, 4, 6.5]}
    _, pictures, _ = look("k ~ x + offset(log(t))", data)
    assert np.allclose(
        pictures[1].figure.axes[0].collections[0].get_offsets()[:, 1], [1, 2, 3, 0.5, 6]
    )


def test_a_response_of_several_levels():
    *_, text = look("species ~ flipper_length_mm + island", lf.dataset("penguins"))
    assert "runs from 190 (`Adelie`) to 216 (`Gentoo`)" in text
    assert "`Adelie` has the most rows (44.2%)" in text


def test_numbered_groups_of_a_random_term_are_levels():
    *_, text = look("mpg ~ wt + (1 | carb)", lf.dataset("mtcars"))
    assert "Across the 6 levels of `carb`" in text


def test_of_many_predictors_the_closest_come_first():
    random = np.random.default_rng(1)
    data = {f"x{k}": random.normal(size=300) for k in range(40)}
    data["twin"] = data["x37"] + random.normal(0, 0.2, 300)
    blocks, pictures, text = look("y ~ .", data | {"y": data["x37"] ** 2})
    assert blocks[-1].items[0].startswith("The relationship between `y` and `x37` is very strong")
    assert "`twin` rises almost in step with `x37`" in text
    assert "Not listed: 17 more" in text
    assert len(pictures[1].figure.axes) == 9


@pytest.mark.parametrize(
    "y", [[1.0], [2.5, 2.5, 2.5], [0, 1, 0], [1e-200, 3e-200, 2e-200], [1, 2] * 9]
)
def test_degenerate_data_are_still_described(y):
    *_, text = look("y ~ x + c", {"y": y, "x": np.arange(len(y)), "c": [3.0] * len(y)})
    assert "`c` has the same value in every row" in text
    assert "nan" not in text


X = np.linspace(1, 10, 200)
NOISE = np.random.default_rng(2).normal(size=200)


@pytest.mark.parametrize(
    ("y", "form", "direction"),
    [
        (NOISE, "none", 0),
        (NOISE - X, "line", -1),
        (NOISE + 8 * np.log(X), "flattening", 1),
        (NOISE + 20 / X, "flattening", -1),
        (NOISE + np.exp(X / 3), "steepening", 1),
        (NOISE + (X - 5) ** 2, "valley", 1),
        (NOISE - (X - 5) ** 2, "arch", -1),
        (NOISE + 4 * np.cos(1.4 * (X - 1)), "wave", None),
    ],
)
def test_forms(y, form, direction):
    found = read_scatter(X, y)
    assert found.form == form
    assert direction in (found.direction, None)


def test_a_curve_that_levels_off_is_not_a_valley():
    cars = lf.dataset("mtcars")
    assert read_scatter(cars["hp"], cars["mpg"]).form == "flattening"


def test_anscombes_quartet_reads_four_ways():
    """Anscombe (1973), as in R's `datasets`."""
    x = [10, 8, 13, 9, 11, 14, 6, 4, 12, 7, 5]
    quartet = {
        "strong, positive and roughly linear (r = 0.82)": (
            x,
            [8.04, 6.95, 7.58, 8.81, 8.33, 9.96, 7.24, 4.26, 10.84, 4.82, 5.68],
        ),
        "rises and then falls": (
            x,
            [9.14, 8.14, 8.74, 8.77, 9.26, 8.1, 6.13, 3.1, 9.13, 7.26, 4.74],
        ),
        "Row 3 lies far from the pattern": (
            x,
            [7.46, 6.77, 12.74, 7.11, 7.81, 8.84, 6.08, 5.39, 8.15, 6.42, 5.73],
        ),
        "Row 8 lies far from the others in `x`, and decides the correlation": (
            [8] * 7 + [19] + [8] * 3,
            [6.58, 5.76, 7.71, 8.84, 8.47, 7.04, 5.25, 12.5, 5.56, 7.91, 6.89],
        ),
    }
    for expected, pair in quartet.items():
        assert expected in describe_scatter(*pair, "x", "y", lambda row: str(row + 1))


def test_a_plain_line_is_seldom_given_features():
    random = np.random.default_rng(3)
    found = [read_scatter(x, x + random.normal(size=80)) for x in random.normal(size=(100, 80))]
    odd = [f.form != "line" or f.fan != 0 or f.clustered or f.n_outliers > 0 for f in found]
    assert sum(odd) <= 10


@given(st.integers(0, 1000), st.sampled_from([1e-6, 3.0, 1e9]))
def test_a_description_does_not_depend_on_units(seed, unit):
    x, noise = np.random.default_rng(seed).normal(size=(2, 40))
    y = x + x * x * (seed % 2) + noise
    plain, scaled = read_scatter(x, y), read_scatter(x * unit, 5 - y * unit)
    assert (scaled.direction, scaled.outliers) == (-plain.direction, plain.outliers)
    assert scaled.strength == pytest.approx(plain.strength)
