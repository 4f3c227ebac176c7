"""Figures of raw data draw the right numbers, and say what they leave out."""

import datetime
import io
import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.collections import LineCollection, PathCollection, PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.text import Text
from scipy import stats

import leanfit as lf
from leanfit.explore.variables import Variable

PENGUINS, CARS = lf.dataset("penguins"), lf.dataset("mtcars")


def drawn(axes, kind):
    return [each for each in axes.collections if type(each) is kind]


def rectangles(axes):
    """Left, right, bottom and top of each bar or box."""
    corners = [path.vertices for each in drawn(axes, PolyCollection) for path in each.get_paths()]
    return np.array([(*v[[0, 2], 0], *v[[0, 1], 1]) for v in corners])


def tops(axes):
    return rectangles(axes)[:, 3]


def dots(axes):
    return np.concatenate([each.get_offsets() for each in drawn(axes, PathCollection)])


def words(figure):
    return " ".join(" ".join(text.get_text().split()) for text in figure.findobj(Text))


def titles(figure):
    return [axes.get_title() for axes in figure.axes]


def test_a_histogram_counts_every_row_in_its_bin():
    figure = lf.plot("~ log(body_mass_g)", PENGUINS)
    values, bins = (
        np.log(PENGUINS["body_mass_g"].drop_nulls().to_numpy()),
        rectangles(figure.axes[0]),
    )
    assert bins[:, 3].tolist() == np.histogram(values, [*bins[:, 0], bins[-1, 1]])[0].tolist()
    assert bins[:, 3].sum() == 342
    assert "Left out: 2 rows with no body_mass_g" in words(figure)


def test_bars_count_each_level_by_colour():
    (axes,) = lf.plot("~ species + sex", PENGUINS).axes
    assert tops(axes).tolist() == [73, 34, 58, 73, 34, 61]
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["female", "male"]


def test_a_scatter_draws_the_transformed_rows_of_the_subset():
    figure = lf.plot("log(mpg) ~ I(1 / wt)", CARS.to_pandas(), subset="am == 1")
    manual = CARS.filter(am=1)
    assert np.allclose(dots(figure.axes[0]), np.c_[1 / manual["wt"], np.log(manual["mpg"])])
    assert "The 13 of 32 rows where am == 1" in words(figure)


def test_a_box_has_quartiles_and_tukeys_whiskers():
    (axes,) = lf.plot("y ~ g", {"y": [1, 2, 3, 4, 100, 7, 9], "g": [*"aaaaabb"]}).axes
    whiskers, medians = (np.array(each.get_segments()) for each in drawn(axes, LineCollection))
    assert rectangles(axes)[:, 2:].tolist() == [[2, 4], [7.5, 8.5]]
    assert whiskers[[0, 2], :, 1].tolist() == [[1, 2], [4, 4]]
    assert medians[:, 0, 1].tolist() == [3, 8]
    assert sorted(dots(axes)[:, 1]) == [1, 2, 3, 4, 7, 9, 100]


@pytest.mark.parametrize("formula", ["mpg ~ wt + cyl", "mpg ~ factor(cyl) * wt"])
def test_a_group_gives_each_point_its_colour(formula):
    (axes,) = lf.plot(formula, CARS).axes
    (marks,) = drawn(axes, PathCollection)
    cylinders = {(wt, mpg): cyl for wt, mpg, cyl in CARS.select("wt", "mpg", "cyl").rows()}
    seen = zip(marks.get_offsets().tolist(), marks.get_facecolors(), strict=True)
    found = {(cylinders[tuple(at)], tuple(colour[:3])) for at, colour in seen}
    keyed = zip((4, 6, 8), axes.get_legend().legend_handles, strict=True)
    assert found == {(cyl, to_rgb(handle.get_color())) for cyl, handle in keyed}


def test_panels_share_their_scales_and_part_the_rows():
    figure = lf.plot("~ body_mass_g | species", PENGUINS)
    assert titles(figure) == ["species: Adelie", "species: Chinstrap", "species: Gentoo"]
    assert [tops(axes).sum() for axes in figure.axes] == [151, 68, 123]
    assert len({axes.axis() for axes in figure.axes}) == 1


def test_numbers_after_the_bar_are_cut_into_ranges():
    figure = lf.plot("mpg ~ wt | hp", CARS)
    assert len(figure.axes) == 4
    for axes in figure.axes:
        low, high = map(int, re.findall(r"\d+", axes.get_title()))
        rows = CARS.filter(pl.col("hp").is_between(low, high)).select("wt", "mpg")
        assert np.array_equal(dots(axes), rows)


def test_an_empty_cell_keeps_its_place():
    figure = lf.plot("~ body_mass_g | species + island", PENGUINS)
    assert [axes.has_data() for axes in figure.axes] == [1, 1, 1, 0, 1, 0, 1, 0, 0]


def test_shares_are_pooled_over_trials():
    data = {"s": [1, 9, 5, 0], "f": [1, 89, 5, 0], "g": [*"aabb"]}
    figure = lf.plot("cbind(s, f) ~ g", data)
    assert tops(figure.axes[0]).tolist() == [0.1, 0.5]
    assert "1 row with no trials" in words(figure)


def test_a_binary_response_shows_its_share_along_x():
    x = np.arange(40)
    (axes,) = lf.plot("y ~ x", {"x": x % 4, "y": (x % 4 > 1) | (x < 8)}).axes
    assert axes.lines[0].get_xydata().tolist() == [[0, 0.2], [1, 0.2], [2, 1], [3, 1]]
    assert axes.get_ylabel() == "Share with y = True"


def test_several_levels_stack_to_one():
    bars = rectangles(lf.plot("species ~ island", PENGUINS).axes[0])
    assert np.allclose(bars[:, 3] - bars[:, 2], [44 / 168, 56 / 124, 1, 68 / 124, 124 / 168])


def test_kind_overrides_the_choice():
    means = CARS.group_by("cyl").agg(pl.mean("mpg")).sort("cyl")["mpg"]
    assert np.allclose(tops(lf.plot("mpg ~ cyl", CARS, "bar").axes[0]), means)
    assert len(rectangles(lf.plot("mpg ~ cyl", CARS, "box").axes[0])) == 3
    assert tops(lf.plot("~ cyl", CARS, "bar").axes[0]).tolist() == [11, 7, 14]
    assert titles(lf.plot("mpg ~ am", CARS, "histogram")) == ["am: 0", "am: 1"]
    assert dots(lf.plot("mpg ~ factor(am)", CARS, "scatter").axes[0])[:, 1].tolist() == [
        *CARS["mpg"]
    ]


def test_each_predictor_keeps_its_own_rows():
    figure = lf.plot("Ozone ~ Solar.R + poly(Wind, 2) + Temp + I(Temp^2)", lf.dataset("airquality"))
    found = {axes.get_xlabel(): len(dots(axes)) for axes in figure.axes}
    assert found == {"Solar.R": 111, "Wind": 116, "Temp": 116}
    assert "37 in Ozone and 7 in Solar.R" in words(figure)


def test_a_smooth_is_drawn_against_its_variable():
    (axes,) = lf.plot("mpg ~ s(wt, k = 5)", CARS).axes
    assert np.array_equal(dots(axes), CARS.select("wt", "mpg"))


def test_dates_are_named_as_dates():
    days = [datetime.date(2015 + k, 6, 1) for k in range(9)]
    figure = lf.plot("y ~ day", {"day": days, "y": np.arange(9.0) ** 2})
    figure.draw_without_rendering()
    assert "2020" in [text.get_text() for text in figure.axes[0].get_xticklabels()]


def test_many_rows_are_sampled_but_keep_their_extremes():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 50_000))
    data = {"x": x, "y": y, "g": np.arange(50_000) < 5}
    figure = lf.plot("y ~ x + g", data)
    shown = dots(figure.axes[0])
    assert len(shown) < 4000
    assert "sample" in words(figure)
    assert {y.max(), y.min(), *y[:5]} <= set(shown[:, 1])
    figure = lf.pairs(data, "y ~ x")
    assert "of 50,000 rows" in words(figure)
    assert tops(figure.axes[0]).sum() == 50_000


def test_many_levels_are_cut_and_counted():
    data = {"g": [f"k{k}" for k in [*range(100), *range(60)]]}
    figure = lf.plot("~ g", data)
    assert tops(figure.axes[0]).tolist() == [2] * 60
    assert "The 60 commonest of 100 levels, without 40 rows" in words(figure)
    assert len(lf.plot("mpg ~ wt + factor(carb + 10 * am)", CARS).axes) == 9


def test_users_text_shows_as_typed():
    name, levels = "$a_b^$", ["$x^$", "<b>x</b>", "_a|b"]
    data = {name: np.arange(9.0), "$g_$": levels * 3, "$h^$": sorted(levels * 3)}
    for figure in (lf.plot("`$a_b^$` ~ `$g_$` + `$h^$` | `$h^$`", data), lf.pairs(data)):
        figure.savefig(io.BytesIO(), format="png", dpi=20)
        assert all(text in words(figure) for text in (name, *levels))


@pytest.mark.parametrize(
    ("formula", "kind", "message"),
    [
        ("~ body_mas", None, "Did you mean `body_mass_g`"),
        ("~ 1", None, "nothing to draw"),
        ("~ year", "pie", "`kind` cannot be 'pie'"),
        ("~ year", "scatter", "each side of `~`"),
        ("~ sex", "histogram", "`sex` has levels"),
        ("sex ~ island", "box", "both have levels"),
        ("~ year | sex + island + species", None, "At most two variables"),
        ("~ year + sex + island | species", None, "one variable and one colour"),
        ("~ year | .", None, "name the column"),
        ("~ log(year - 2007)", None, "log of zero"),
        ("poly(year, 2) ~ sex", None, "is 2 columns"),
    ],
)
def test_errors_lead_to_the_fix(formula, kind, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.plot(formula, PENGUINS, kind)


def test_no_complete_row_is_an_error():
    with pytest.raises(lf.LeanfitError, match="No row has a value for `y` and `x`"):
        lf.plot("y ~ x", {"y": [1.0, None], "x": [None, 2.0]})


@given(st.lists(st.sampled_from([0, 1e-9, 1, 1 + 1e-9, 2, 3.5, -7, 1e12]), min_size=1, max_size=40))
def test_ranges_are_ordered_filled_and_named_apart(values):
    groups = Variable("x", np.array(values, dtype=float)).as_groups(1, 4)
    assert groups.counts.all()
    assert len(set(groups.levels)) == len(groups.levels)
    assert (np.diff(groups.codes[np.argsort(values)]) >= 0).all()
    assert (len(groups.levels) > 1) == (len(set(values)) > 1)


def test_pairs_use_the_rows_that_each_pair_has():
    air = lf.dataset("airquality")
    figure = lf.pairs(air, "Ozone ~ Solar.R + Wind")
    grid = np.reshape(figure.axes, (3, 3))
    assert [tops(axes).sum() for axes in grid.diagonal()] == [146, 153, 116]
    assert np.array_equal(dots(grid[2, 1]), air.select("Wind", "Ozone").drop_nulls())
    # R: cor(airquality, use = "pairwise")
    above = grid[np.triu_indices(3, 1)]
    assert [axes.texts[0].get_text() for axes in above] == ["r = -0.06", "r = 0.35", "r = -0.60"]
    assert grid[2, 0].get_ylim() == grid[2, 1].get_ylim()
    assert grid[0, 0].get_xlim() == grid[2, 0].get_xlim()


def test_pairs_name_the_columns_that_they_skip():
    data = {"a": [1, 2, 4], "b": [3, 1, 2], "same": [1, 1, 1], "id": [*"xyz"]}
    assert "same and id" in words(lf.pairs(data))
    with pytest.raises(lf.LeanfitError, match="two variables or more"):
        lf.pairs(data, "~ a")
    with pytest.raises(lf.LeanfitError, match="takes the data first"):
        lf.pairs("~ a + b", data)


@pytest.mark.parametrize(
    ("name", "arguments", "law", "tails"),
    [
        ("normal", {"mean": 100, "sd": 15}, stats.norm(100, 15), [0.025, 0.975]),
        ("t", {"df": 7, "alternative": "less", "alpha": 0.1}, stats.t(7), [0.1]),
        ("chisq", {"df": 4}, stats.chi2(4), [0.95]),
        ("f", {"df": (3, 20), "alpha": 0.01}, stats.f(3, 20), [0.99]),
    ],
)
def test_a_distribution_has_its_density_and_critical_values(name, arguments, law, tails):
    (axes,) = lf.plot_distribution(name, **arguments).axes
    curve, *critical = axes.lines
    x, y = curve.get_data()
    assert np.allclose(y[5:], law.pdf(x[5:]), rtol=1e-3)
    assert np.allclose([line.get_xdata()[0] for line in critical], law.ppf(tails))
    for shading, tail in zip(axes.collections, tails, strict=True):
        across = shading.get_paths()[0].vertices[:, 0]
        assert (across.max() if tail < 0.5 else across.min()) == pytest.approx(law.ppf(tail))


@pytest.mark.parametrize(
    ("name", "arguments", "law", "said"),
    [
        (
            "binomial",
            {"n": 20, "p": 0.3},
            stats.binom(20, 0.3),
            "≥ 10 Line: Successes = 11; p = 0.0171",
        ),
        ("poisson", {"mean": 5}, stats.poisson(5), "≥ 10 Line: Count = 11; p = 0.0137"),
    ],
)
def test_counts_have_exact_chances(name, arguments, law, said):
    figure = lf.plot_distribution(name, **arguments, statistic=11, alternative="greater")
    x, y = np.array(figure.axes[0].collections[0].get_segments())[:, 1].T
    assert np.allclose(y, law.pmf(x))
    assert said in words(figure)


def test_a_far_statistic_does_not_flatten_the_curve():
    figure = lf.plot_distribution("t", 10, statistic=500)
    assert figure.axes[0].get_xlim()[1] < 10
    assert "t = 500, beyond the chart; p < 0.0001" in words(figure)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("cauchy", {}, "`name` cannot be"),
        ("t", {}, "needs `df`"),
        ("t", {"df": 0}, "above zero"),
        ("normal", {"df": 3}, "takes `mean` and `sd`, not `df`"),
        ("F", {"df": 3}, "two degrees of freedom"),
        ("z", {"alpha": 5}, "between 0 and 1"),
        ("poisson", {"mean": 3, "statistic": 2.5}, "must be whole"),
    ],
)
def test_distribution_errors(name, arguments, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.plot_distribution(name, **arguments)


PLACES = {
    "lon": [179, -179, 178, 1],
    "lat": [-17, -18, -19, None],
    "v": [1, 2, 3, 4],
    "k": [*"abab"],
}


@pytest.mark.parametrize("formula", ["v ~ lon + lat", "v ~ lat + lon"])
def test_a_map_colours_each_place_and_crosses_the_date_line(formula):
    figure = lf.plot_map(formula, PLACES)
    (marks,) = figure.axes[0].collections
    found = dict(zip(marks.get_array(), marks.get_offsets().tolist(), strict=True))
    assert found == {1: [179, -17], 2: [181, -18], 3: [178, -19]}
    assert "Left out: 1 row with no lat" in words(figure)


def test_a_map_of_levels_has_a_key():
    (axes,) = lf.plot_map("k ~ lon + lat", PLACES).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == ["a", "b"]
    assert len(dots(axes)) == 3


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("v ~ lon", "A map's formula is"),
        ("v ~ k + lat", "`k` is not numbers"),
        ("k ~ v + I(lon)", "reaches 179, so it is not a latitude"),
    ],
)
def test_map_errors(formula, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.plot_map(formula, PLACES)
