"""A surface over two variables, seen from above."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, LinearSegmentedColormap

from leanfit.charts.points import Floats
from leanfit.charts.style import BLUE, GREY, INK, NOTE_SIZE, VERMILION
from leanfit.charts.text import fit, literal

_ABOUT_ZERO = LinearSegmentedColormap.from_list("about zero", [BLUE, "#F4F4F0", VERMILION])
_LEVELS = 10


def contours(axes: Axes, steps: Sequence[Floats], heights: Floats, rows: Floats, name: str) -> None:
    """`heights` has a row for each step of y, and NaN where blank. `rows` stacks x and y."""
    reach = float(np.nanmax(np.abs(heights))) or 1.0
    norm = CenteredNorm(halfrange=reach)
    filled = axes.contourf(*steps, heights, _LEVELS, cmap=_ABOUT_ZERO, norm=norm)
    axes.contour(filled, colors=GREY, linewidths=0.5)
    axes.scatter(rows[0], rows[1], s=4, color=INK, alpha=0.5, linewidths=0, zorder=3)
    axes.grid(False)
    bar = axes.figure.colorbar(filled, ax=axes, pad=0.02)
    bar.set_label(fit(name, 2.0, NOTE_SIZE, 2), size=NOTE_SIZE, color=INK, **literal())
    bar.ax.tick_params(labelsize=NOTE_SIZE, color=GREY, labelcolor=INK, length=2)
    bar.ax.spines[:].set_visible(False)
