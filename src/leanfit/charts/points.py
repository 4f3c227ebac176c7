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

_MOST_POINTS = 5000
_CELLS = 140  # along each axis; a cell is then smaller than the point that stands for it
_DENSITY = LinearSegmentedColormap.from_list("density", [SKY, BLUE, "#04243A"])
_TREND_ROWS = 50_000
_SPAN = 2 / 3


def floats(values: ArrayLike) -> Floats:
    return np.asarray(values, dtype=np.float64)


def complete(x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats, Places]:
    """The pairs in which both values are finite, and their places in the given arrays."""
    xs, ys = floats(x), floats(y)
    places = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
    return xs[places], ys[places], places


def cloud(axes: Axes, x: Floats, y: Floats) -> str:
    """Scatter finite points, and return the footnote that they need, if any.

    Of many points, one is kept in each cell of a fine grid, shaded by the cell's count. A point
    that stands alone is therefore always drawn.
    """
    axes.margins(0.06, 0.09)
    if len(x) <= _MOST_POINTS:
        size, alpha = (22, 0.8) if len(x) <= 100 else (14, 0.6) if len(x) <= 1000 else (8, 0.4)
        axes.scatter(x, y, s=size, color=BLUE, alpha=alpha, linewidths=0)
        return ""
    cells = _bins(x) * _CELLS + _bins(y)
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
        low, high = np.quantile(x, [0.001, 0.999], method="nearest")
        grid = np.linspace(low, high, 40)
        curve = floats([_local_line(x - centre, y) for centre in grid])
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
    across = width * (x[top] - left) / (right - left)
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


def _bins(values: Floats, count: int = _CELLS) -> Places:
    spread = np.ptp(values) or 1.0
    return np.asarray(np.rint((values - values.min()) / spread * (count - 1)), dtype=np.intp)


def _local_line(offsets: Floats, y: Floats) -> float:
    """The height at offset zero of a line fitted to the nearest points, with tricube weights."""
    nearest = int(_SPAN * len(y))
    reach = 1.1 * np.partition(np.abs(offsets), nearest)[nearest]
    if reach == 0:
        return float(y[offsets == 0].mean())
    near = np.abs(offsets) < reach
    u, y = offsets[near] / reach, y[near]
    weights = (1 - np.abs(u * u * u)) ** 3
    weights /= weights.sum()
    centre, level = np.sum(weights * u), np.sum(weights * y)
    # The small constant flattens the line where the neighbours all share one value of x.
    slope = np.sum(weights * (u - centre) * y) / (np.sum(weights * (u - centre) ** 2) + 1e-3)
    return float(level - slope * centre)
