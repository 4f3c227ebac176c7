"""A fitted surface over two variables, in perspective."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from leanfit.charts.figure import Figure
from leanfit.charts.points import Floats, dot_style
from leanfit.charts.style import BLUE, FAINT, GREY, INK, LABEL_SIZE, NOTE_SIZE, SKY, VERMILION
from leanfit.charts.text import fit, literal

_MOST_STEMS = 400
_AZIMUTHS = np.array([-145, -125, -55, -35, 35, 55, 125, 145])  # none looks along an axis


def surface(
    mesh: Floats,
    points: Floats,
    heights: Floats,
    names: Sequence[str],
    elevation: float,
    azimuth: float | None = None,
) -> Figure:
    """`mesh` and `points` each stack x, y and z. `heights` are the surface's at the points."""
    figure = Figure(figsize=(6.0, 4.8), facecolor="white")
    axes: Any = figure.add_axes((0, 0.08, 1, 0.98), projection="3d", computed_zorder=False)
    axes.view_init(elevation, _facing(mesh[2]) if azimuth is None else azimuth)
    axes.set_box_aspect(None, zoom=0.9)
    axes.plot_surface(*mesh, color=SKY, alpha=0.3, shade=False, linewidth=0, zorder=2)
    axes.plot_wireframe(*mesh, rcount=6, ccount=6, color=BLUE, alpha=0.5, linewidth=0.5, zorder=2)
    size, alpha = dot_style(len(heights))
    is_above = points[2] >= heights
    # Points below the surface are drawn first, and so show through it.
    for side, colour, marker, layer in ((~is_above, BLUE, "v", 1), (is_above, VERMILION, "o", 3)):
        x, y, z = points[:, side]
        axes.scatter(
            x, y, z, s=size, color=colour, marker=marker, alpha=alpha, linewidths=0,
            depthshade=False, zorder=layer,
        )  # fmt: skip
        if len(heights) <= _MOST_STEMS:
            stems = np.column_stack([z, heights[side], np.full(len(z), np.nan)]).ravel()
            axes.plot(
                x.repeat(3), y.repeat(3), stems, color=colour, alpha=0.5, lw=0.6, zorder=layer
            )
    for axis, name in zip((axes.xaxis, axes.yaxis, axes.zaxis), names, strict=True):
        axis.set_label_text(fit(name, 2.4, LABEL_SIZE), size=LABEL_SIZE, color=INK, **literal())
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axis.pane.set(facecolor=FAINT, edgecolor=GREY, alpha=0.4)
        axis.line.set_color(GREY)
        axis.labelpad = 8
    axes.tick_params(labelsize=NOTE_SIZE, labelcolor=INK)
    axes.grid(False)
    return figure


def _facing(heights: Floats) -> float:
    """An azimuth from the surface's low side, where it is seen neither edge on nor from below."""
    along_y, along_x = (np.nansum(np.diff(heights, axis=axis)) for axis in (0, 1))
    aslant = np.arctan2(-along_y, -along_x) + np.radians(40)
    return float(_AZIMUTHS[np.cos(np.radians(_AZIMUTHS) - aslant).argmax()])
