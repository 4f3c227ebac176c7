"""Charts of how columns go together."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from numpy.typing import ArrayLike

from leanfit.charts.figure import Figure
from leanfit.charts.points import cloud, floats, trend
from leanfit.charts.style import (
    BLUE,
    INK,
    NOTE_SIZE,
    TICK_SIZE,
    VERMILION,
    footnote,
    label,
    name_columns,
    name_rows,
    panels,
)
from leanfit.charts.text import inches_of, literal

# Colour-blind readers can tell blue from orange, and both darken away from zero.
_DIVERGING = LinearSegmentedColormap.from_list(
    "correlation", ["#8A3500", VERMILION, "#F3B98A", "#FFFFFF", "#A3CDE8", BLUE, "#04406A"]
).with_extremes(bad="#C4C9CE")
_MOST_NUMBERED = 16


def scatter(
    axes: Axes, x: ArrayLike, y: ArrayLike, names: Sequence[str], scales: Sequence[Sequence[str]]
) -> None:
    """Pairs and their smooth. A scale names the values 1, 2, 3 of an ordered variable."""
    xs, ys, random = floats(x), floats(y), np.random.default_rng(0)
    shown = [
        values + random.uniform(-0.18, 0.18, len(values)) if scale else values
        for values, scale in zip((xs, ys), scales, strict=True)
    ]
    density = cloud(axes, shown[0], shown[1])
    trend(axes, xs, ys)
    for axis, scale in zip((axes.xaxis, axes.yaxis), scales, strict=True):
        if scale:
            axis.set_ticks(range(1, len(scale) + 1), scale, size=NOTE_SIZE, **literal())
    label(axes, *names)
    jitter = "Points are spread around their levels" if any(scales) else ""
    footnote(axes, "Line: a smooth through the points" if axes.lines else "", density, jitter)


def heat_map(matrix: ArrayLike, names: Sequence[str], is_marked: ArrayLike, title: str) -> Figure:
    """A square of colours, with the coefficients in it if there is room."""
    values, count = floats(matrix), len(names)
    figure, (axes,) = panels(1)
    side = float(
        np.clip(count * 0.46, 2.6, 7.4)
        if count <= _MOST_NUMBERED
        else np.clip(count * 0.22, 7.4, 30)
    )
    longest = min(max(inches_of(name, TICK_SIZE) for name in names), 2.4)
    figure.set_size_inches(side + longest + 1.5, side + 0.9)
    image = axes.imshow(
        values, cmap=_DIVERGING, vmin=-1, vmax=1, aspect="auto", interpolation="nearest"
    )
    name_rows(axes, names)
    name_columns(axes, names)
    axes.set_ylim(count - 0.5, -0.5)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    bar = figure.colorbar(
        image, ax=axes, ticks=[-1, -0.5, 0, 0.5, 1], fraction=0.25 / side, pad=0.02
    )
    bar.ax.tick_params(labelsize=TICK_SIZE, labelcolor=INK)
    label(axes, title=title)
    marked = np.asarray(is_marked, dtype=bool)
    for row, column in np.argwhere(np.isfinite(values) if count <= _MOST_NUMBERED else marked):
        r = values[row, column]
        text = (f"{r:z.2f}" if count <= _MOST_NUMBERED else "") + "†" * int(marked[row, column])
        colour = "white" if abs(r) > 0.55 else INK
        axes.text(column, row, text, ha="center", va="center", size=NOTE_SIZE, color=colour)
    footnote(
        axes,
        "† Spurious: the columns are computed from each other" if marked.any() else "",
        "Grey: too few pairs, or no variation" if np.isnan(values).any() else "",
    )
    return figure
