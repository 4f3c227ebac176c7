"""Charts of group means and of their comparisons."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leanfit.charts.points import floats
from leanfit.charts.style import (
    BLUE,
    INK,
    MARKERS,
    NOTE_SIZE,
    PALETTE,
    VERMILION,
    footnote,
    key,
    label,
    name_columns,
    name_rows,
)
from leanfit.charts.text import fit

_SMALLEST_P = 1e-6


def lettered(
    axes: Axes, names: Sequence[str], centres: ArrayLike, letters: Sequence[str], xlabel: str
) -> None:
    """A point for each level, with its letters beside it."""
    x = floats(centres)
    axes.plot(x, np.arange(len(x)), "D", color=BLUE, markersize=5.5)
    for row in np.flatnonzero(np.isfinite(x)).tolist():
        axes.annotate(
            fit(letters[row], 1.0, NOTE_SIZE), (x[row], row), (7, 0), textcoords="offset points",
            va="center", size=NOTE_SIZE + 1, color=INK,
        )  # fmt: skip
    axes.margins(x=0.2)
    name_rows(axes, names)
    label(axes, xlabel)
    footnote(axes, "A shared letter: not found to differ")


def p_value_dots(
    axes: Axes, names: Sequence[str], p_values: ArrayLike, alpha: float, xlabel: str
) -> None:
    """Points that move right as p shrinks. Those past the line at `alpha` are solid."""
    p = np.clip(floats(p_values), _SMALLEST_P, 1)
    rows = np.arange(len(p))
    for which, face in ((p <= alpha, BLUE), (p > alpha, "white")):
        axes.plot(p[which], rows[which], "o", color=BLUE, markerfacecolor=face)
    axes.axvline(alpha, color=VERMILION, linestyle="--", linewidth=1)
    axes.set_xscale("log")
    axes.set_xlim(1.5, _SMALLEST_P / 1.5)
    axes.set_xticks([1, 0.01, 1e-4, _SMALLEST_P], ["1", "0.01", "0.0001", "0.000001\nor less"])
    axes.minorticks_off()
    name_rows(axes, names)
    label(axes, xlabel)
    footnote(axes, f"Dashed: p = {alpha:g}. Solid: the test rejects")


def interaction(
    axes: Axes,
    means: ArrayLike,
    columns: Sequence[str],
    traces: Sequence[str],
    names: tuple[str, str, str],
) -> None:
    """A line for each row of `means`. `names` are those of the columns, traces and response."""
    for n, row in enumerate(floats(means)[: len(PALETTE)]):
        axes.plot(row, color=PALETTE[n], marker=MARKERS[n], markersize=5.5, linewidth=1.4)
    shown = traces[: len(PALETTE)]
    key(axes, axes.lines, shown, names[1])
    name_columns(axes, columns)
    label(axes, names[0], f"Mean {names[2]}")
    rest = f"The first {len(shown)} of {len(traces):,} lines" if len(shown) < len(traces) else ""
    footnote(axes, "Lines that are not parallel suggest an interaction", rest)
