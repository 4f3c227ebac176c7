import io
import pickle
import subprocess
import sys
from itertools import pairwise

import matplotlib
import numpy as np
import pytest
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureManagerBase

from leanfit.charts import comparisons, residuals
from leanfit.charts.panel import Panel
from leanfit.charts.style import VERMILION, label, name_columns, panels
from leanfit.errors import LeanfitWarning

NAMES = ["$a_b^$", "_x", "体重", "two\nlines", "long_name:" * 30]
NAN = np.nan


def render(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=40)


def diagnose(fitted, errors, leverage):
    figure, axes = panels(4)
    name = "row {}".format
    residuals.residuals_vs_fitted(axes[0], fitted, errors, name)
    residuals.normal_quantiles(axes[1], errors, name)
    residuals.scale_location(axes[2], fitted, errors, name)
    residuals.influence(axes[3], leverage, errors, 2, name)
    return figure, axes


def named_rows(axes):
    return {text.get_text() for text in axes.texts if text.get_text().startswith("row")}


def test_extremes_are_named_by_their_place_in_the_given_array():
    errors = [NAN, 0.1, -3, 0.2, 2.5, -1, 2, 0.3]
    leverage = [1, 0.1, 0.1, 0.1, 0.1, 0.9, 0.01, 0.1]
    _, (*others, influence) = diagnose(np.arange(8), errors, leverage)
    assert all(named_rows(axes) == {"row 2", "row 4", "row 6"} for axes in others)
    assert named_rows(influence) == {"row 2", "row 4", "row 5"}
    assert any("1 row of leverage 1" in text.get_text() for text in influence.texts)


def test_cooks_contours_are_drawn_only_in_view():
    def distances(leverage):
        _, (axes,) = panels(1)
        residuals.influence(axes, leverage, [-3, 0, 3], 2, str)
        curves = (line.get_data() for line in axes.lines if line.get_color() == VERMILION)
        return {value for h, r in curves for value in np.round(r**2 * h / (2 * (1 - h)), 9)}

    assert distances([0.1, 0.2, 0.6]) == {0.5, 1}
    assert distances([0.01, 0.01, 0.02]) == set()


def test_the_trend_follows_a_curve():
    x = np.linspace(-1, 1, 200)
    _, (axes,) = panels(1)
    residuals.residuals_vs_fitted(axes, x, x**2, str)
    grid, curve = axes.lines[-1].get_data()
    assert np.corrcoef(curve, grid**2)[0, 1] > 0.98  # smoothing flattens the ends a little
    assert np.ptp(curve) > 0.7


def test_the_trend_narrows_for_a_sharp_bend_but_not_for_noise():
    x, noise = np.linspace(-1, 1, 150), np.random.default_rng(0).normal(size=150)
    _, (sharp, flat) = panels(2)
    residuals.residuals_vs_fitted(sharp, x, noise - 20 * np.exp(-30 * x**2), str)
    residuals.residuals_vs_fitted(flat, x, noise, str)
    assert sharp.lines[-1].get_ydata().min() < -16
    assert np.abs(np.diff(flat.lines[-1].get_ydata())).sum() < 1.5


def test_measuring_panels_once_gives_matplotlibs_own_layout(monkeypatch):
    def places():
        figure, grid = diagnose(np.arange(9) * 1e4, np.sin(range(9)), np.full(9, 0.2))
        figure.draw_without_rendering()
        return [axes.get_position().extents for axes in grid]

    quick = places()
    monkeypatch.setattr(Panel, "get_tightbbox", Axes.get_tightbbox)
    np.testing.assert_allclose(quick, places(), atol=0.005)


def test_panels_in_a_row_share_the_room_for_slanted_names():
    figure, grid = panels(4)
    heights = [figure.get_figheight()]
    for axes in grid:
        name_columns(axes, ["a_long_name_for_a_level"] * 6)
        heights.append(figure.get_figheight())
    assert (np.diff(heights) > 0.01).tolist() == [True, False, True, False]


@pytest.mark.parametrize(
    ("fitted", "errors", "leverage"),
    [
        ([1, 2], [NAN, NAN], [1, 1]),
        ([3, 3], [-1, 1], [0.5, 0.5]),
        (np.ones(6000), np.zeros(6000), np.zeros(6000)),
        ([0] * 40 + list(range(9)), [np.inf, *np.sin(range(48))], np.full(49, 0.1)),
    ],
    ids=["saturated", "two rows", "constant", "tied"],
)
def test_degenerate_fits_draw(fitted, errors, leverage):
    render(diagnose(fitted, errors, leverage)[0])


def test_many_rows_are_thinned_but_keep_their_extremes():
    fitted, errors = np.random.default_rng(0).normal(size=(2, 200_000))
    errors[[5, 6, 7, 8]] = 12, -11, 10, 8
    _, panel = diagnose(fitted, errors, np.full(len(errors), 1e-5))
    for axes in panel:
        assert sum(len(points.get_offsets()) for points in axes.collections) < 20_000
        assert named_rows(axes) == {"row 5", "row 6", "row 7"}
    assert 8 in panel[0].collections[0].get_offsets()[:, 1]


@pytest.mark.parametrize("names", [NAMES, []], ids=["awkward", "none"])
def test_names_show_as_typed_and_raise_no_warning(names):
    values = np.array([0.1, NAN, 0.5, 1, 0])[: len(names)]
    figure, axes = panels(6, title=NAMES[0])
    comparisons.path(axes[0], names, values, NAMES[0], 0)
    comparisons.by_size(axes[1], range(len(names)), values, NAMES[2], None)
    comparisons.shares(axes[2], names, values, NAMES[4], values > 0.3)
    comparisons.intervals(axes[3], names, values, values - np.inf, values + 1, NAMES[0])
    comparisons.observed_vs_predicted(axes[4], values, values, NAMES[0])
    comparisons.membership(axes[5], names, NAMES, np.eye(len(names), 5))
    copy = pickle.loads(pickle.dumps(figure))
    copy.savefig(io.BytesIO(), format="svg", bbox_inches="tight")
    assert [text.get_text() for text in copy.axes[2].get_yticklabels()][:3] == names[:3]
    assert min(panel.get_position().width for panel in copy.axes) * copy.get_figwidth() > 2


def test_by_size_joins_the_first_of_each_size():
    _, (axes,) = panels(1)
    comparisons.by_size(axes, [2, 2, 1, 1], [0.9, 0.8, 0.6, 0.5], "R²", 1)
    best, _, chosen = (line.get_xydata().tolist() for line in axes.lines)
    assert (best, chosen) == ([[1, 0.6], [2, 0.9]], [[2, 0.8]])


def test_sixty_names_do_not_overlap():
    figure, (axes,) = panels(1)
    comparisons.shares(axes, [f"x{i}" for i in range(60)], np.ones(60), "Kept", [True] * 60)
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.get_yticklabels()]
    assert len(boxes) == 60
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))


def test_wide_numbers_along_a_narrow_axis_do_not_touch():
    figure, (axes,) = panels(1)
    comparisons.intervals(axes, ["a_long_name" * 3], [0], [-2900], [3600], "Estimate")
    figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in axes.get_xticklabels()]
    assert 0 in axes.get_xticks()
    assert all(left.x1 + 3 < right.x0 for left, right in pairwise(boxes))


def test_a_figure_displays_itself_in_a_notebook():
    figure, (axes,) = panels(1)
    label(axes, x="体重")
    assert figure._repr_png_()[0].startswith(b"\x89PNG")


def test_show_hands_the_figure_to_pyplot_once(monkeypatch):
    from matplotlib import pyplot

    matplotlib.use("agg")
    figure, _ = panels(1)
    with pytest.warns(LeanfitWarning, match="savefig"):
        figure.show()
    shown = []
    monkeypatch.setattr(pyplot, "get_backend", lambda: "tkagg")
    monkeypatch.setattr(FigureManagerBase, "show", lambda self: shown.append(self.canvas.figure))
    figure.show()
    figure.show()
    pyplot.close(figure)
    assert shown == [figure, figure]


def test_drawing_leaves_matplotlibs_state_alone():
    code = """
import sys, matplotlib
before = list(dict.items(matplotlib.rcParams))
from leanfit.charts import comparisons, residuals, style
figure, (axes,) = style.panels(1)
residuals.normal_quantiles(axes, [1, 2, 3], str)
figure._repr_png_()
assert list(dict.items(matplotlib.rcParams)) == before
assert not {"matplotlib.pyplot", "scipy.stats"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
