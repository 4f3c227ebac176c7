"""Clouds of points of any size, the curve through them, and names for the few that stand out."""

from collections.abc import Callable
from itertools import product
from typing import TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike, NDArray

from leanfit.charts.style import BLUE, INK, NOTE_SIZE, SKY, VERMILION, panel_size
from leanfit.charts.text import fit, inches_of, literal

Floats: TypeAlias = NDArray[np.float64]
Places: TypeAlias = NDArray[np.intp]
RowLabel: TypeAlias = Callable[[int], str]

MOST_POINTS = 5000
_EXTREMES = 10  # at each end of a variable, which a sample always keeps
_CELLS = 140  # along each axis; a cell is then smaller than the point that stands for it
_DENSITY = LinearSegmentedColormap.from_list("density", [SKY, BLUE, "#04243A"])
_TREND_ROWS, _TREND_BINS = 50_000, 1000
_SPANS = (2 / 3, 0.3, 0.15)
_LEAST_NEAR = 15  # rows in any span but the widest


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def complete(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Places]:
    """The pairs in which both values are finite, and their places in the given arrays."""
    xs, ys = floats(x), floats(y)
    places = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
    return xs[places], ys[places], places


def dot_style(count: int) -> tuple[float, float]:
    """The area and the opacity that suit this many points."""
    return (22, 0.8) if count <= 100 else (14, 0.6) if count <= 1000 else (8, 0.4)


def jitter(count: int, width: float) -> Floats:
    """Sideways shifts that part the points at one level."""
    return np.random.default_rng(0).uniform(-width / 2, width / 2, count)


def thinned(first: Floats, *others: Floats, most: int = MOST_POINTS) -> Places:
    """Every place, or a random sample of them together with the extremes of each array."""
    if len(first) <= most:
        return np.arange(len(first))
    picked = [np.random.default_rng(0).choice(len(first), most, replace=False)]
    for values in (first, *others):
        order = np.argpartition(values, [_EXTREMES, -_EXTREMES])
        picked += [order[:_EXTREMES], order[-_EXTREMES:]]
    return np.unique(np.concatenate(picked))


def cloud(axes: Axes, x: Floats, y: Floats, opacity: float = 1.0) -> str:
    """Scatter finite points, and return the footnote that they need, if any.

    Of many points, one is kept in each cell of a fine grid, shaded by the cell's count. A point
    that stands alone is therefore always drawn.
    """
    axes.margins(0.06, 0.09)
    if len(x) <= MOST_POINTS:
        size, alpha = dot_style(len(x))
        axes.scatter(x, y, s=size, color=BLUE, alpha=alpha * opacity, linewidths=0)
        return ""
    cells = _bins(_as_drawn(axes, x)) * _CELLS + _bins(y)
    counts = np.bincount(cells)
    member = np.zeros(len(counts), dtype=np.intp)
    member[cells] = np.arange(len(cells))
    order = np.argsort(counts)[np.count_nonzero(counts == 0) :]  # the fullest are drawn on top
    axes.scatter(
        x[member[order]], y[member[order]], c=counts[order], s=11, linewidths=0,
        cmap=_DENSITY, norm=LogNorm(1, max(counts.max(), 10)), rasterized=True,
    )  # fmt: skip
    return f"{len(x):,} rows; darker where more overlap"


def trend(axes: Axes, x: Floats, y: Floats) -> None:
    """Draw a local linear smooth, or join the means where `x` takes only a few values."""
    if len(x) < 8:
        return
    if len(x) > _TREND_ROWS:
        # A stride would fall in step with a designed experiment's repeating rows.
        sample = np.random.default_rng(0).integers(len(x), size=_TREND_ROWS)
        x, y = x[sample], y[sample]
    levels, first, level_of = np.unique(_bins(x, 10**9), return_index=True, return_inverse=True)
    if len(levels) <= 6:
        grid, curve = x[first], np.bincount(level_of, y) / np.bincount(level_of)
    else:
        # The curve stops short of the far tails of a large sample, where it would be a guess.
        drawn = _as_drawn(axes, x)
        low, high = np.quantile(drawn, [0.001, 0.999], method="nearest")
        grid = np.linspace(low, high, 40)
        curve = _best_smooth(drawn, y, grid)
        grid = grid if drawn is x else 10**grid
    halo = withStroke(linewidth=2.6, foreground="white")  # keeps it visible on a dense cloud
    axes.plot(grid, curve, color=VERMILION, linewidth=1.4, path_effects=[halo], scaley=False)


def name_extremes(
    axes: Axes, x: Floats, y: Floats, score: Floats, places: Places, row_label: RowLabel
) -> None:
    """Name the three points of highest score. Call this once the limits are settled."""
    top = np.argpartition(-score, min(3, len(score)) - 1)[:3]
    top = top[score[top] > 0]
    axes.scatter(x[top], y[top], s=26, facecolors="none", edgecolors=INK, linewidths=0.7, zorder=3)
    (left, right), (bottom, ceiling) = axes.get_xlim(), axes.get_ylim()
    width, height = (72 * (inches - 1) for inches in panel_size(axes))
    # Positions are in typographic points, and rough, as the layout is not yet made.
    left, right = _as_drawn(axes, floats([left, right]))
    across = width * (_as_drawn(axes, x[top]) - left) / (right - left)
    up = height * (y[top] - bottom) / (ceiling - bottom)
    taken = [(middle - 3, middle + 3, level) for middle, level in zip(across, up, strict=True)]
    for point, middle, level in zip(top, across, up, strict=True):
        text = fit(row_label(int(places[point])), 1.4, NOTE_SIZE)
        length = 72 * inches_of(text, NOTE_SIZE)
        # Take the nearest spot, on either side, that is inside the panel and covers no name.
        inwards, step = (1 if middle < width / 2 else -1), (3 if level < height / 2 else -3)
        for shift, side in product(range(0, 12 * step, step), (inwards, -inwards)):
            start, end = sorted([middle + 5 * side, middle + (5 + length) * side])
            covers = (start < b and a < end and abs(level + shift - at) < 9 for a, b, at in taken)
            if start >= 0 and end <= width and not any(covers):
                break
        taken.append((start, end, level + shift))
        axes.annotate(
            text, (x[point], y[point]), (5 * side, shift), textcoords="offset points",
            ha="left" if side > 0 else "right", va="center", size=NOTE_SIZE, color=INK,
            in_layout=False, **literal(),
        )  # fmt: skip


def _as_drawn(axes: Axes, x: Floats) -> Floats:
    return np.log10(x) if axes.get_xscale() == "log" else x


def _bins(values: Floats, count: int = _CELLS) -> Places:
    spread = np.ptp(values) or 1.0
    return np.asarray(np.rint((values - values.min()) / spread * (count - 1)), dtype=np.intp)


def _best_smooth(x: Floats, y: Floats, grid: Floats) -> Floats:
    """The smooth of lowest BIC, so that a narrow span is taken only for a bend that is real."""
    n = len(y)
    spans = [span for span in _SPANS if span == _SPANS[0] or span * n >= _LEAST_NEAR]
    curves = [_local_lines(x, y, grid, span) for span in spans]
    misses = floats([np.square(y - np.interp(x, grid, curve)).sum() for curve in curves])
    df = 2 / floats(spans)  # roughly, as each span fits a line of its own
    return curves[int(np.argmin(misses * n ** (df / n)))]


def _local_lines(x: Floats, y: Floats, grid: Floats, span: float) -> Floats:
    """The height at each of `grid` of a line fitted to the nearest points, with tricube weights."""
    nearest = int(span * len(y))
    rows = x[:: max(1, len(x) // _TREND_BINS)]
    at = min(nearest * len(rows) // len(x), len(rows) - 1)
    reach = 1.1 * np.partition(np.abs(rows - grid[:, None]), at)[:, at, None]
    counts = np.ones(len(x))
    if len(x) > _TREND_BINS:
        # The means of narrow bins give the same curve as the rows, for far less work.
        bins = _bins(np.clip(x, grid[0], grid[-1]), _TREND_BINS)
        counts = np.bincount(bins).astype(float)
        x, y = (np.bincount(bins, values) / np.maximum(counts, 1) for values in (x, y))
    u = np.clip((x - grid[:, None]) / np.maximum(reach, np.ptp(grid) / _TREND_BINS or 1), -1, 1)
    weights = counts * (1 - np.abs(u * u * u)) ** 3
    weights /= np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    centre = (weights * u).sum(axis=1)
    u -= centre[:, None]
    # The small constant flattens the line where the neighbours all share one value of x.
    slope = (weights * u) @ y / ((weights * u * u).sum(axis=1) + 1e-3)
    return np.asarray(weights @ y - slope * centre)
