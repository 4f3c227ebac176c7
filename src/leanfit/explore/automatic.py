"""`plot`: the chart that suits the variables of a formula."""

from typing import Any

import numpy as np

from leanfit.charts.figure import Figure
from leanfit.data import Data
from leanfit.errors import LeanfitError, counted, listing, quoted, require_choice
from leanfit.explore.chart import (
    KINDS,
    MOST_COLOURS,
    MOST_LEVELS,
    Chart,
    choose_chart,
    colour_groups,
)
from leanfit.explore.layouts import by_group, side_by_side
from leanfit.explore.reading import Reading, read_variables
from leanfit.explore.variables import Variable, complete_rows

_MOST_CHARTS = 24
_MOST_CODES = 5  # numbers with so few values are taken for groups


def plot(formula: str, data: Data, kind: str | None = None, subset: Any = None) -> Figure:
    """Draw raw data, in the chart that suits its variables.

    Args:
        formula: `~ x` for one variable and `y ~ x` for two. `+ g` adds a colour for each group,
            and `| g` a panel, with numbers cut into ranges. More predictors get a chart each.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        kind: `"histogram"`, `"scatter"`, `"box"` or `"bar"`, in place of the automatic choice.
        subset: A mask, or a condition such as `"age >= 18"`.
    """
    kind = None if kind is None else require_choice("kind", kind, KINDS)
    reading = read_variables(formula, data, subset)
    y, right, given = reading.left, reading.right, reading.given
    if not right:
        if y is None:
            raise LeanfitError("The formula names nothing to draw. Write `~ x` or `y ~ x`.")
        right, y = [y], None
    if len(given) > 2:
        raise LeanfitError(f"At most two variables can follow `|`, not {_names(given)}.")
    if len(right) == 2 and _is_group(right[0]) and not _is_group(right[1]):
        right = right[::-1]
    is_coloured = len(right) == 2 and (given or reading.has_interaction or _is_group(right[1]))
    if len(right) == 1 or is_coloured:
        return _one_chart(reading, y, right, kind)
    if given:
        raise LeanfitError(
            f"With `|`, a figure has room for one variable and one colour, not {_names(right)}."
        )
    return _chart_each(reading, y, right, kind)


def _one_chart(
    reading: Reading, y: Variable | None, right: list[Variable], kind: str | None
) -> Figure:
    rows = complete_rows([*([] if y is None else [y]), *right, *reading.given])
    x, *colours = (each[rows] for each in right)
    given = [each[rows] for each in reading.given]
    if y is not None:
        y = y[rows].as_levels() if y.levels else y[rows]
    notes = reading.footnotes(len(x))
    if y is not None and kind == "histogram":
        x, y, given = y, None, [x, *given]
    if y is None and x.levels and (n_levels := np.count_nonzero(x.counts)) > MOST_LEVELS:
        # One bar for all the rest would dwarf the others.
        kept = x.largest(MOST_LEVELS)[x.codes]
        x, colours, given = x[kept], [c[kept] for c in colours], [each[kept] for each in given]
        rest = counted(len(kept) - len(x), "row")
        notes = [*notes, f"The {MOST_LEVELS} commonest of {n_levels:,} levels, without {rest}"]
    if colours and not given and colours[0].levels and not colours[0].has_at_most(MOST_COLOURS):
        colours, given = [], colours
        notes = [f"{given[0].name} has too many levels for colours, so each has a panel", *notes]
    chart = choose_chart(x, y, colour_groups(colours[0]) if colours else None, kind)
    # A stacked bar's colours are the response's.
    return by_group(chart, [*given, *colours] if chart.is_stacked else given, notes)


def _chart_each(
    reading: Reading, y: Variable | None, right: list[Variable], kind: str | None
) -> Figure:
    if y is not None and kind == "histogram":
        raise LeanfitError(
            f"A histogram of `{y.name}` can be split by one variable, or two with `|`."
        )
    notes = reading.footnotes()
    if rest := [each.name for each in right[_MOST_CHARTS:]]:
        notes = [*notes, f"No room for {listing(rest, most=4)}"]
    if y is not None and y.levels:  # One key serves all the charts, whatever rows each lacks.
        rows = complete_rows([y])
        y, right = y[rows].as_levels().lumped(MOST_COLOURS), [x[rows] for x in right]
    return side_by_side([_chart_of(x, y, kind) for x in right[:_MOST_CHARTS]], notes)


def _chart_of(x: Variable, y: Variable | None, kind: str | None) -> Chart:
    rows = complete_rows([x] if y is None else [y, x])
    return choose_chart(x[rows], None if y is None else y[rows], None, kind)


def _is_group(each: Variable) -> bool:
    return bool(each.levels) or (each.has_at_most(_MOST_CODES) and len(each) > 2 * _MOST_CODES)


def _names(variables: list[Variable]) -> str:
    return quoted(each.name for each in variables)
