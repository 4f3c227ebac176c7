"""The charts that check a regression. `row_label` names the point at an array position."""

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import betaincinv, ndtr, ndtri

from leanfit.charts import scales
from leanfit.charts.points import (
    Floats,
    Places,
    RowLabel,
    cloud,
    complete,
    floats,
    jitter,
    name_extremes,
    trend,
)
from leanfit.charts.scales import Scale
from leanfit.charts.style import BLUE, GREY, NOTE_SIZE, VERMILION, footnote, label, say_empty
from leanfit.errors import counted

_NO_RESIDUALS = "No residuals to show"
_MOST_QUANTILES = 2000
_MOST_JOINED = 400
_COOK_CONTOURS = ((0.5, ":"), (1.0, "--"))


def residuals_vs_fitted(
    axes: Axes, fitted: ArrayLike, residuals: ArrayLike, row_label: RowLabel
) -> None:
    """A bend in the trend suggests a missing term, and a funnel unequal variance."""
    label(axes, y="Residual", title="Residuals against fitted values")
    footnote(axes, against(axes, Scale("Fitted value"), fitted, residuals, row_label))


def against(
    axes: Axes, scale: Scale, values: ArrayLike, residuals: ArrayLike, row_label: RowLabel
) -> str:
    """Residuals and their trend along any variable. Returns the footnote that they need, if any."""
    scales.begin(axes, scale)
    x, y, places = complete(values, residuals)
    if not y.any():
        say_empty(axes, _NO_RESIDUALS)
        return ""
    shown = x + jitter(len(x), 0.5) if scale.levels else x
    note = cloud(axes, shown, y)
    zero_line(axes)
    if scale.levels:
        codes = x.astype(np.intp)
        used = np.flatnonzero(sizes := np.bincount(codes))
        means = np.bincount(codes, y)[used] / sizes[used]
        axes.hlines(means, used - 0.35, used + 0.35, color=VERMILION, linewidth=1.6)
    else:
        trend(axes, x, y)
    scales.finish(axes, scale)
    name_extremes(axes, shown, y, np.abs(y), places, row_label)
    return note


def in_sequence(
    axes: Axes, scale: Scale, times: ArrayLike, residuals: ArrayLike, row_label: RowLabel
) -> str:
    """Like `against`, with neighbours joined so that runs and zigzags show."""
    x, y, _ = complete(times, residuals)
    if len(x) <= _MOST_JOINED and y.any() and not scale.levels:
        order = np.argsort(x, kind="stable")
        axes.plot(x[order], y[order], color=BLUE, alpha=0.4, linewidth=0.7, zorder=0.9)
    return against(axes, scale, times, residuals, row_label)


def cooks_distances(axes: Axes, rows: ArrayLike, distances: ArrayLike, row_label: RowLabel) -> None:
    """How far the fit would move without each row."""
    label(axes, "Position in the table", "Cook's distance", "Influence of each row")
    x, y, places = complete(rows, distances)
    if not len(x):
        say_empty(axes, _NO_RESIDUALS)
        return
    if len(x) <= _MOST_JOINED:
        axes.vlines(x, 0, y, color=BLUE, alpha=0.4, linewidth=0.7)
    footnote(axes, cloud(axes, x, y))
    top = axes.set_ylim(0, 1.12 * y.max() or 1)[1]
    for distance, dashes in _COOK_CONTOURS:
        if distance < top:
            axes.axhline(distance, color=VERMILION, linewidth=1.1, linestyle=dashes)
    scales.whole_ticks(axes)
    name_extremes(axes, x, y, y, places, row_label)


def added_variable(axes: Axes, x: Floats, y: Floats, slope: float, row_label: RowLabel) -> str:
    """Two sets of residuals, and the line through the origin that a coefficient gives."""
    x, y, places = complete(x, y)
    if not len(x):
        say_empty(axes, "No estimate")
        return ""
    note = cloud(axes, x, y)
    zero_line(axes)
    ends = floats([x.min(), x.max()])
    axes.plot(ends, slope * ends, color=VERMILION, linewidth=1.6)
    # A row pulls on the slope by its distance along the axis times its distance from the line.
    name_extremes(axes, x, y, np.abs(x * (y - slope * x)), places, row_label)
    return note


def calibration(axes: Axes, expected: Floats, observed: Floats, low: Floats, high: Floats) -> None:
    """Each bin's observed mean and its interval, against its fitted mean."""
    axes.vlines(expected, low, high, color=BLUE, linewidth=1.4)
    axes.plot(expected, observed, "o", color=BLUE, markersize=5.5)
    limits = [*axes.get_xlim(), *axes.get_ylim()]
    ends = (min(limits), max(limits))
    axes.plot(ends, ends, color=GREY, linewidth=0.9, linestyle="--", zorder=1)
    axes.set(xlim=ends, ylim=ends)


def zero_line(axes: Axes) -> None:
    axes.axhline(0, color=GREY, linewidth=0.9, linestyle="--")


def normal_quantiles(axes: Axes, standardized: ArrayLike, row_label: RowLabel) -> None:
    """Normal errors keep near the line. The band holds each point 95% of the time."""
    label(axes, "Normal quantile", "Standardised residual", "Normal quantile plot")
    values, _, places = complete(standardized, standardized)
    if not (n := len(values)):
        say_empty(axes, _NO_RESIDUALS)
        return
    ranks = _ranks_to_draw(n)
    ordered = np.sort(values)[ranks]
    offset = 3 / 8 if n <= 10 else 1 / 2  # the plotting positions that R uses
    x, y = ndtri((ranks + 1 - offset) / (n + 1 - 2 * offset)), ordered
    # The kth smallest of n uniform values has a Beta(k, n + 1 - k) distribution.
    few = np.unique(np.searchsorted(x, np.linspace(x[0], x[-1], 120)).clip(max=len(x) - 1))
    low, high = (ndtri(betaincinv(ranks[few] + 1, n - ranks[few], p)) for p in (0.025, 0.975))
    axes.fill_between(x[few], low, high, color=BLUE, alpha=0.12, linewidth=0)
    axes.plot(x[[0, -1]], x[[0, -1]], color=GREY, linewidth=0.9, linestyle="--")
    cloud(axes, x, y)
    footnote(axes, "Shaded: pointwise 95% band")
    # Only the rows at the two ends can be named, and finding those needs no sort of the places.
    ends = np.unique(np.clip([0, 1, 2, -3 % n, -2 % n, n - 1], 0, n - 1))
    at, rows = np.searchsorted(ranks, ends), places[np.argpartition(values, ends)[ends]]
    name_extremes(axes, x[at], y[at], np.abs(y[at]), rows, row_label)


def scale_location(
    axes: Axes, fitted: ArrayLike, standardized: ArrayLike, row_label: RowLabel
) -> None:
    """The trend is level when the variance is constant."""
    label(axes, "Fitted value", "√|standardised residual|", "Spread against fitted values")
    x, y, places = complete(fitted, np.sqrt(np.abs(floats(standardized))))
    if not len(x):
        say_empty(axes, _NO_RESIDUALS)
        return
    footnote(axes, cloud(axes, x, y))
    trend(axes, x, y)
    axes.set_ylim(0, 1.09 * y.max() or 1)
    name_extremes(axes, x, y, y, places, row_label)


def influence(
    axes: Axes, leverage: ArrayLike, standardized: ArrayLike, rank: int, row_label: RowLabel
) -> None:
    """Rows beyond a contour of Cook's distance move the fit. `rank` counts its coefficients."""
    label(axes, "Leverage", "Standardised residual", "Residuals against leverage")
    exact = floats(leverage) > 1 - 1e-10  # the fit passes through these rows, whatever they hold
    x, y, places = complete(np.where(exact, np.nan, floats(leverage)), standardized)
    if not len(x):
        say_empty(axes, _NO_RESIDUALS)
        return
    density = cloud(axes, x, y)
    zero_line(axes)
    axes.set_xlim(0, min(1.1 * x.max(), 1.02) or 1)
    axes.set_ylim(axes.get_ylim())  # the contours must not stretch the view
    in_view = [_cook_contour(axes, distance, rank, dashes) for distance, dashes in _COOK_CONTOURS]
    footnote(
        axes,
        density,
        "Contours: Cook's distance" if any(in_view) else "",
        f"Not shown: {counted(int(exact.sum()), 'row')} of leverage 1" if exact.any() else "",
    )
    name_extremes(axes, x, y, y * y * x / (1 - x), places, row_label)


def _ranks_to_draw(n: int) -> Places:
    """Every rank, or else both tails whole and the middle at even steps along the axis."""
    if n <= _MOST_QUANTILES:
        return np.arange(n)
    tail = np.arange(_MOST_QUANTILES // 4)
    edge = ndtri(len(tail) / n)
    middle = (n * ndtr(np.linspace(edge, -edge, _MOST_QUANTILES // 2))).astype(np.intp)
    return np.unique(np.concatenate([tail, middle, n - 1 - tail]))


def _cook_contour(axes: Axes, distance: float, rank: int, dashes: str) -> bool:
    """Draw the branches of one contour that are in view, and say whether there were any."""
    right = min(axes.get_xlim()[1], 0.99)
    leverage = np.linspace(right / 200, right, 200)
    height = np.sqrt(distance * max(rank, 1) * (1 - leverage) / leverage)
    bottom, top = axes.get_ylim()
    branches: list[Floats] = [y for y in (height, -height) if bottom < y[-1] < top]
    for branch in branches:
        axes.plot(leverage, branch, color=VERMILION, linewidth=1.1, linestyle=dashes, zorder=0.8)
        # The contours meet at leverage 1, so each is named where it is still well apart.
        seen = np.flatnonzero((bottom < branch) & (branch < top))
        at = seen[len(seen) // 2]
        axes.text(
            leverage[at], branch[at], f"{distance:g}", ha="center", va="center", size=NOTE_SIZE,
            color=VERMILION, bbox={"color": "white", "pad": 0.5}, in_layout=False, zorder=0.9,
        )  # fmt: skip
    return bool(branches)
