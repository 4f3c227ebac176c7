"""`pairs`: every variable against every other."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts import grids, matrix
from leanfit.charts.figure import Figure
from leanfit.charts.groups import colour_key
from leanfit.charts.points import thinned
from leanfit.data import Data
from leanfit.errors import LeanfitError, listing
from leanfit.explore.chart import choose_chart, colour_groups, mark_scale, plain_scatter
from leanfit.explore.reading import read_variables
from leanfit.explore.variables import Variable, complete_rows
from leanfit.kernels.scatter import correlation
from leanfit.numerics.arrays import Bools, Ints

_MOST_VARIABLES, _MOST_LEVELS, _MOST_ROWS = 10, 7, 1500


def pairs(data: Data, formula: str | None = None, subset: Any = None) -> Figure:
    """Draw each pair of variables, with their correlations and each one's distribution.

    Args:
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        formula: Such as `~ a + b + log(c)`, or by default every column. A response takes the
            bottom row, and `| g` gives each group a colour.
        subset: A mask, or a condition such as `"age >= 18"`.
    """
    if isinstance(data, str) and data.count("~") == 1 and not isinstance(formula, str | None):
        raise LeanfitError(f"`pairs` takes the data first: `pairs(data, {data!r})`.")
    reading = read_variables("~ ." if formula is None else formula, data, subset)
    if len(reading.given) > 1:
        raise LeanfitError("In a pairs plot one variable can follow `|`, and it sets the colours.")
    last = [] if reading.left is None else [reading.left]
    variables, notes = [*reading.right[: _MOST_VARIABLES - len(last)], *last], reading.footnotes()
    if len(variables) < 2:
        raise LeanfitError("A pairs plot needs two variables or more. For one, use `plot`.")
    if rest := [each.name for each in reading.right[_MOST_VARIABLES - len(last) :]]:
        notes = [*notes, f"No room for {listing(rest, most=4)}: choose the variables by formula"]
    colour = None
    if reading.given:
        rows = complete_rows(reading.given)
        variables, colour = (
            [each[rows] for each in variables],
            colour_groups(reading.given[0][rows]),
        )
    variables = [_with_few_levels(each) for each in variables]
    sample = _sample(variables)
    if len(sample) < (n_rows := len(variables[0])):
        notes = [
            f"Scatters: {len(sample):,} of {n_rows:,} rows, at random and the extremes",
            *notes,
        ]
    overall = "" if colour is None else ", over all groups"
    guide = f"Diagonal: counts of each variable. Above it: Pearson's r{overall}"
    return grids.sign_off(_matrix(variables, colour, sample), [guide, *notes])


def _matrix(variables: Sequence[Variable], colour: Variable | None, sample: Ints) -> Figure:
    figure, grid = matrix.square(len(variables))
    for row, (y, panels) in enumerate(zip(variables, grid, strict=True)):
        for x, axes in zip(variables[:row], panels, strict=False):
            rows = sample[_present(x[sample], y[sample])]
            own = None if colour is None else colour[rows]
            # The extremes in a sample would bend a trend.
            plain_scatter(x[rows], y[rows], own, with_trend=len(sample) == len(y)).draw(axes)
        present = _present(y)
        chart = choose_chart(y[present], None, None if colour is None else colour[present])
        chart.draw(panels[row])
        for x, axes in zip(variables[row + 1 :], panels[row + 1 :], strict=True):
            matrix.coefficient(axes, _correlation(x, y))
        grids.share_limits(panels[:row], "y")
        for column, axes in enumerate(panels[: row + 1]):
            matrix.shrink_marks(axes)
            _mark_y(axes, y, column == 0, row == column)
    for column, x in enumerate(variables):
        below = [panels[column] for panels in grid[column:]]
        grids.share_limits(below, "x")
        for axes in below:
            _mark_x(axes, x, axes is below[-1])
    if colour is not None:
        colour_key(grid[0][-1], colour.levels, colour.name, has_shapes=True)
    return figure


def _with_few_levels(each: Variable) -> Variable:
    """Settled once, so that a level has one place in every panel."""
    rows = complete_rows([each])
    if not each.levels:
        return each
    present, values = each[rows].as_levels().lumped(_MOST_LEVELS), each.values.copy()
    values[rows] = present.values
    return Variable(each.name, values, present.levels)


def _sample(variables: Sequence[Variable]) -> Ints:
    filled = (np.nan_to_num(each.values, nan=float(np.nanmean(each.values))) for each in variables)
    return thinned(*filled, most=_MOST_ROWS)


def _present(*variables: Variable) -> Bools:
    return np.asarray(~np.logical_or.reduce([np.isnan(each.values) for each in variables]))


def _correlation(x: Variable, y: Variable) -> float:
    if x.levels or y.levels or np.count_nonzero(rows := _present(x, y)) < 3:
        return np.nan
    return correlation(x.values[rows], y.values[rows])


def _mark_x(axes: Axes, x: Variable, is_outer: bool) -> None:
    if not is_outer:
        axes.set_xticks([])
        return
    if x.levels:
        matrix.name_levels(axes, x.levels)
    else:
        mark_scale(axes, x)
    matrix.name_variable(axes, x=x.name)


def _mark_y(axes: Axes, y: Variable, is_outer: bool, is_diagonal: bool) -> None:
    if is_outer and not is_diagonal:
        grids.name_heights(axes, y.scale)
    else:
        axes.set_yticks([])
    if is_outer:
        matrix.name_variable(axes, y=y.name)
