"""The grid of a pairs plot, and its text."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.collections import PathCollection

from leanfit.charts.figure import Figure
from leanfit.charts.style import GREY, INK, NOTE_SIZE, TICK_SIZE, panel_size, panels
from leanfit.charts.text import fit, inches_of, literal

_SIDE, _LEAST_CELL, _LARGEST_CELL = 8.4, 1.15, 2.3  # inches
_NARROW = 1.7  # inches, under which numbers side by side would touch


def square(count: int) -> tuple[Figure, list[list[Axes]]]:
    """The panels, row by row."""
    figure, every = panels(count * count, count)
    side = count * min(max(_SIDE / count, _LEAST_CELL), _LARGEST_CELL) + 0.6
    figure.set_size_inches(side, side)
    figure.set_layout_engine("constrained", w_pad=0.04, h_pad=0.04, wspace=0, hspace=0)
    for axes in every:
        axes.locator_params(nbins=4)
    return figure, [every[start : start + count] for start in range(0, len(every), count)]


def coefficient(axes: Axes, r: float) -> None:
    """A correlation, the larger the stronger. The panel stays blank if there is none."""
    axes.set_axis_off()
    if not math.isnan(r):
        axes.text(
            0.5, 0.5, f"r = {r:z.2f}", transform=axes.transAxes, ha="center", va="center",
            size=NOTE_SIZE + 4 * abs(r), color=INK if abs(r) >= 0.3 else GREY,
        )  # fmt: skip


def name_variable(axes: Axes, x: str = "", y: str = "") -> None:
    room = 0.9 * panel_size(axes)[0]
    for name, set_label in ((x, axes.set_xlabel), (y, axes.set_ylabel)):
        set_label(fit(name, room, TICK_SIZE, 3), size=TICK_SIZE, color=INK, **literal())


def shrink_marks(axes: Axes) -> None:
    """Points and ticks in proportion to a small panel."""
    side = panel_size(axes)[0]
    for marks in axes.collections:
        if isinstance(marks, PathCollection):
            marks.set_sizes(marks.get_sizes() * min(side / 2.6, 1))
    axes.tick_params(labelsize=NOTE_SIZE)
    if side < _NARROW:
        axes.tick_params("x", labelrotation=90)


def name_levels(axes: Axes, levels: Sequence[str]) -> None:
    """Along the x axis, upright if they would touch. The figure keeps its size."""
    names = [fit(level, 1.0, NOTE_SIZE) for level in levels]
    longest = max(inches_of(name, NOTE_SIZE) for name in names)
    turn = 90 if longest * len(names) > 0.75 * panel_size(axes)[0] else 0
    axes.set_xticks(range(len(names)), names, rotation=turn, size=NOTE_SIZE, **literal())
