"""Arrange charts in a figure: one chart for each group of rows, or one for each predictor."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts import grids
from leanfit.charts.figure import Figure
from leanfit.charts.groups import colour_key
from leanfit.errors import counted
from leanfit.explore.chart import Chart
from leanfit.explore.variables import Variable

MOST_PANELS = 36

_MOST_VALUES, _RANGES = 6, 4  # when numbers make the panels
_MOST_ABREAST = 6


def by_group(chart: Chart, given: Sequence[Variable], notes: Sequence[str]) -> Figure:
    """A panel for each level, or each pair of levels, on one scale."""
    if not given:
        return side_by_side([chart], notes)
    given = [each.as_groups(_MOST_VALUES, _RANGES - len(given) + 1) for each in given]
    sizes = [len(each.levels) for each in given]
    cells = np.ravel_multi_index([each.codes for each in given], sizes)
    shown, columns = np.arange(min(math.prod(sizes), MOST_PANELS)), sizes[-1]
    if len(given) == 1 or math.prod(sizes) > MOST_PANELS or columns > _MOST_ABREAST:
        occupied, counts = np.unique(cells, return_counts=True)
        largest = np.sort(np.argsort(-counts, kind="stable")[:MOST_PANELS])
        shown = occupied[largest]
        columns = len(shown) if len(shown) <= 3 else math.ceil(math.sqrt(len(shown)))
        if len(occupied) > len(shown):
            rows = counted(int(counts.sum() - counts[largest].sum()), "row")
            notes = [
                *notes,
                f"The {len(shown)} largest of {len(occupied):,} groups, without {rows}",
            ]
    figure, every, columns = grids.grid(len(shown), columns, len(chart.x.levels))
    marks = []
    for axes, cell in zip(every, shown, strict=True):
        marks.append(chart[np.flatnonzero(cells == cell)].draw(axes))
        codes = np.unravel_index(cell, sizes)
        grids.strip(axes, [f"{v.name}: {v.levels[c]}" for v, c in zip(given, codes, strict=True)])
    grids.share_limits(every)
    height = figure.get_figheight()
    for place, axes in enumerate(every):
        chart.mark_y(axes)
        if place % columns:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False)
        if place + columns >= len(every):
            chart.mark_x(axes)
        else:
            chart.mark_grid(axes)
    grids.limit_growth(figure, height, 1)
    _add_key(every[columns - 1], chart)
    return grids.sign_off(figure, [*marks, *notes])


def side_by_side(charts: Sequence[Chart], notes: Sequence[str]) -> Figure:
    """Charts of one response, each with its own x axis."""
    n_levels = max(len(chart.x.levels) for chart in charts)
    figure, every, columns = grids.grid(len(charts), 2 if len(charts) == 4 else 3, n_levels)
    marks = [chart.draw(axes) for chart, axes in zip(charts, every, strict=True)]
    if charts[0].y is not None and len({chart.y_name for chart in charts}) == 1:
        grids.share_limits(every, "y")
    height = figure.get_figheight()
    for chart, axes in zip(charts, every, strict=True):
        chart.mark_y(axes)
        chart.mark_x(axes)
    grids.limit_growth(figure, height, math.ceil(len(charts) / columns))
    _add_key(every[columns - 1], charts[0])
    return grids.sign_off(figure, [*marks, *notes])


def _add_key(axes: Axes, chart: Chart) -> None:
    if chart.colour is not None:
        colour_key(axes, chart.colour.levels, chart.colour.name, chart.has_points)
