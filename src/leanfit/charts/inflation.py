"""Variance inflation factors against their usual limits."""

from collections.abc import Sequence

import numpy as np
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from numpy.typing import NDArray

from leanfit.charts.figure import Figure
from leanfit.charts.style import BLUE, GREY, VERMILION, footnote, label, name_rows, panels


def inflation_dots(
    names: Sequence[str], values: NDArray[np.float64], limits: tuple[float, float]
) -> Figure:
    figure, (axes,) = panels(1, rows_of_text=len(names))
    rows, reach = np.arange(len(names)), 1.5 * np.fmax(values, limits[1]).max()
    axes.hlines(rows, 1, values, color=BLUE, linewidth=1.2)
    axes.plot(values, rows, "o", color=BLUE, markersize=5.5)
    axes.axvline(limits[0], color=GREY, linewidth=0.9, linestyle=":")
    axes.axvline(limits[1], color=VERMILION, linewidth=0.9, linestyle="--")
    axes.set_xscale("log")
    axes.set_xlim(0.9, reach)
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if reach < 500 else (1,)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    name_rows(axes, names)
    label(axes, "VIF per df", title="Variance inflation")
    footnote(axes, f"Dotted: worth a look ({limits[0]:g}). Dashed: a problem ({limits[1]:g}).")
    return figure
