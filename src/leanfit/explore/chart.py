"""Choose the chart that suits one or two variables, and draw it for any of their rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from leanfit.charts import grids, groups, scales, scatters
from leanfit.charts.distributions import bin_edges
from leanfit.charts.points import jitter
from leanfit.charts.style import label
from leanfit.errors import LeanfitError
from leanfit.explore.variables import Variable, as_response
from leanfit.numerics.arrays import Floats, Ints, quiet

KINDS = ("histogram", "scatter", "box", "bar")
MOST_LEVELS = 60  # along an axis
MOST_COLOURS = len(groups.COLOURS)

_MOST_VALUES, _RANGES = 12, 5  # when numbers stand along an axis of levels
_COLOUR_RANGES = 4
_ROWS_PER_SHARE, _FEWEST_FOR_SHARE, _MOST_SHARES = 20, 8, 10


@dataclass(frozen=True)
class Chart:
    """Complete rows, and the function that draws them and returns a footnote."""

    painter: Callable[[Axes, "Chart"], str]
    x: Variable
    y: Variable | None
    colour: Variable | None
    y_name: str
    edges: Floats | None = None  # a histogram's, which all its panels share
    n_rows: int = 0  # in all its panels

    def __getitem__(self, rows: Ints) -> "Chart":
        y, colour = (None if each is None else each[rows] for each in (self.y, self.colour))
        return replace(self, x=self.x[rows], y=y, colour=colour)

    @property
    def groups(self) -> Ints | None:
        return None if self.colour is None else self.colour.codes

    @property
    def has_points(self) -> bool:
        return self.painter in (_scatter, _chances)

    @property
    def is_stacked(self) -> bool:
        return self.painter is _stacked

    def draw(self, axes: Axes) -> str:
        return self.painter(axes, self) if len(self.x) else ""

    def mark_x(self, axes: Axes) -> None:
        mark_scale(axes, self.x)
        label(axes, x=self.x.name)

    def mark_grid(self, axes: Axes) -> None:
        """For a panel that is read from the x axis of the one below it."""
        if self.x.levels:
            axes.set(xticks=[], xlim=(-0.5, len(self.x.levels) - 0.5))
        else:
            mark_scale(axes, self.x)
            axes.tick_params(labelbottom=False)

    def mark_y(self, axes: Axes) -> None:
        if self.is_stacked or (self.y is not None and self.y.trials is not None):
            axes.yaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:zg}%"))
        elif self.y is None:
            axes.locator_params("y", integer=True)
        else:
            grids.name_heights(axes, self.y.scale)
        label(axes, y=self.y_name)


def mark_scale(axes: Axes, x: Variable) -> None:
    """The ticks along the x axis. Whole numbers, such as years, get none at the halves."""
    if not x.levels and not x.is_date and (x.values == np.rint(x.values)).all():
        axes.locator_params("x", integer=True)
    scales.finish(axes, x.scale)


def choose_chart(
    x: Variable, y: Variable | None, colour: Variable | None = None, kind: str | None = None
) -> Chart:
    """The chart of complete rows. `colour` has levels, and few enough to tell apart."""
    chart = _of_one(x, colour, kind) if y is None else _of_two(x, y, colour, kind)
    return replace(chart, n_rows=len(x))


def plain_scatter(x: Variable, y: Variable, colour: Variable | None, with_trend: bool) -> Chart:
    """Points, with each variable's levels just as they are given."""
    return Chart(_scatter if with_trend else _points, x, y, colour, y.name)


def colour_groups(each: Variable) -> Variable:
    """Few enough groups to tell apart by colour."""
    return each.as_groups(MOST_COLOURS, _COLOUR_RANGES).lumped(MOST_COLOURS)


def _of_one(x: Variable, colour: Variable | None, kind: str | None) -> Chart:
    kind = kind or ("bar" if x.levels else "histogram")
    if kind == "bar":
        return Chart(_counts, _along(x, MOST_LEVELS), None, colour, "Count")
    if kind == "scatter":
        raise LeanfitError(f"A scatter needs a variable on each side of `~`, as in `y ~ {x.name}`.")
    if x.levels:
        chart = "histogram" if kind == "histogram" else "box plot"
        raise LeanfitError(f'A {chart} needs numbers, but `{x.name}` has levels. Use kind="bar".')
    if kind == "histogram":
        return Chart(_histogram, x, None, colour, "Count", bin_edges(x.values))
    across = Variable("", np.zeros(len(x)), ("",)) if colour is None else colour
    return Chart(_boxes, across, x, None, x.name)


def _of_two(x: Variable, y: Variable, colour: Variable | None, kind: str | None) -> Chart:
    if x.levels or x.has_at_most(2 if kind is None else 0):
        x = _along(x)
    if kind == "box" and y.levels:
        if x.levels:
            raise LeanfitError(
                f"A box plot needs numbers, but `{y.name}` and `{x.name}` both have levels. "
                'Use kind="bar".'
            )
        x, y = y, x
    if kind != "box" and not (kind == "scatter" and x.levels):
        y = as_response(y)
    is_share = y.trials is not None
    kind = kind or ("bar" if y.levels or (is_share and x.levels) else "box" if x.levels else "")
    if kind == "box":
        return Chart(_boxes, _along(x), y, colour, y.name)
    if kind == "bar" and y.levels:
        return Chart(_stacked, _along(x), None, y.lumped(MOST_COLOURS), "Share of rows")
    if kind == "bar":
        if y.is_date:
            raise LeanfitError(
                f'Bars start at zero, which the dates in `{y.name}` lack. Use kind="box".'
            )
        return Chart(_means, _along(x), y, colour, y.name if is_share else f"Mean {y.name}")
    y = y.lumped(_MOST_VALUES)
    return Chart(_chances if is_share and not x.levels else _scatter, x, y, colour, y.name)


def _along(x: Variable, most_values: int = _MOST_VALUES) -> Variable:
    return x.as_groups(most_values, _RANGES).lumped(MOST_LEVELS)


@quiet
def mean_by(codes: Ints, count: int, values: Floats, weights: Floats | None) -> Floats:
    """NaN for a code that no row has."""
    totals = np.bincount(codes, values if weights is None else values * weights, count)
    return np.asarray(totals / np.bincount(codes, weights, count))


def shares_along(x: Variable, y: Variable) -> tuple[Variable, Floats, Floats]:
    """Ranges of x, and in each the middle x and the pooled share."""
    assert y.trials is not None
    count = int(np.clip(np.sqrt(y.trials.sum() / _ROWS_PER_SHARE) + 2, 3, _MOST_SHARES))
    ranges = x.as_groups(count + 2, count)
    if np.bincount(ranges.codes, y.trials).min() < _FEWEST_FOR_SHARE:
        ranges = x.as_groups(2, count)  # A rare value joins its neighbours.
    centres, shares = (
        mean_by(ranges.codes, len(ranges.levels), each.values, y.trials) for each in (x, y)
    )
    return ranges, centres, shares


def _cells(chart: Chart) -> tuple[Ints, tuple[int, int]]:
    """Each row's cell in the table of levels by colours, and that table's shape."""
    if chart.colour is None:
        return chart.x.codes, (len(chart.x.levels), 1)
    count = len(chart.colour.levels)
    return chart.x.codes * count + chart.colour.codes, (len(chart.x.levels), count)


def _tally(chart: Chart) -> Floats:
    cells, shape = _cells(chart)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def _histogram(axes: Axes, chart: Chart) -> str:
    assert chart.edges is not None
    samples = [chart.x.values]
    if chart.colour is not None:
        samples = groups.split(chart.x.values, chart.colour.codes, len(chart.colour.levels))
    return groups.histograms(axes, samples, chart.edges)


def _counts(axes: Axes, chart: Chart) -> str:
    counts = _tally(chart)
    groups.bars(axes, np.where(counts, counts, np.nan))
    return ""


def _stacked(axes: Axes, chart: Chart) -> str:
    groups.stacked_shares(axes, _tally(chart))
    return ""


def _means(axes: Axes, chart: Chart) -> str:
    assert chart.y is not None
    cells, shape = _cells(chart)
    means = mean_by(cells, shape[0] * shape[1], chart.y.values, chart.y.trials)
    groups.bars(axes, means.reshape(shape))
    return ""


def _boxes(axes: Axes, chart: Chart) -> str:
    assert chart.y is not None
    cells, (n_levels, n_colours) = _cells(chart)
    samples = groups.split(chart.y.values, cells, n_levels * n_colours)
    return groups.box_plots(axes, samples, n_colours, groups.can_dot_every_row(chart.n_rows))


def _points(axes: Axes, chart: Chart) -> str:
    x, y = chart.x, chart.y
    assert y is not None
    across, up, spread = x.values, y.values, ""
    if x.levels or y.levels:
        shifts, spread = jitter(2 * len(x), 0.45), "Points are spread around their levels"
        across, up = across + shifts[::2] * bool(x.levels), up + shifts[1::2] * bool(y.levels)
    return f"{spread}\n{scatters.points(axes, across, up, chart.groups)}"


def _scatter(axes: Axes, chart: Chart) -> str:
    x, y, note = chart.x, chart.y, _points(axes, chart)
    assert y is not None
    is_part = chart.colour is not None or len(x) < chart.n_rows
    if (
        x.levels
        or y.levels
        or not scatters.smooths(axes, x.values, y.values, chart.groups, is_part)
    ):
        return note
    return f"Line: the trend of the points\n{note}"


def _chances(axes: Axes, chart: Chart) -> str:
    x, y, colour = chart.x, chart.y, chart.colour
    assert y is not None
    assert y.trials is not None
    note = "Points: the share in each range of values"
    # Many rows would be two solid lines, and would flatten the shares of a rare event.
    if groups.can_dot_every_row(chart.n_rows):
        up = y.values + (jitter(len(y), 0.07) if y.trials.max() == 1 else 0)
        scatters.points(axes, x.values, up, chart.groups, 0.5)
        note = "Faint points: the rows. Joined points: the share in each range of values"
    if colour is None:
        scatters.joined(axes, *shares_along(x, y)[1:], None)
    else:
        for code in np.flatnonzero(colour.counts).tolist():
            own = colour.codes == code
            scatters.joined(axes, *shares_along(x[own], y[own])[1:], code)
    axes.update_datalim([(x.values.mean(), 0)])
    axes.autoscale_view()
    return note
