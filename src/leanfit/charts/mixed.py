"""Charts of how groups depart from their average."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts import scales
from leanfit.charts.points import Floats, cloud
from leanfit.charts.scales import Scale
from leanfit.charts.style import BLUE, GREY, VERMILION, label


def group_line(
    axes: Axes, scale: Scale, x: Floats, lines: Sequence[Floats], dots: tuple[Floats, Floats]
) -> None:
    """A group's own line and that of an average group, over its rows."""
    scales.begin(axes, scale)
    cloud(axes, *dots)
    marker = "_" if scale.levels or np.ptp(x) == 0 else ""
    axes.plot(x, lines[1], color=GREY, linewidth=1.2, linestyle="--", marker=marker, markersize=12)
    axes.plot(x, lines[0], color=VERMILION, linewidth=1.6, marker=marker, markersize=12)


def ranked_effects(axes: Axes, estimates: Floats, margins: Floats, name: str) -> None:
    """The effects of too many groups to name, in ascending order."""
    order = np.argsort(estimates)
    shown = np.unique(np.linspace(0, len(order) - 1, 400).astype(np.intp))
    x, margin = estimates[order[shown]], margins[order[shown]]
    axes.axvline(0, color=GREY, linewidth=0.9, linestyle="--")
    axes.hlines(shown + 1, x - margin, x + margin, color=BLUE, linewidth=0.6, alpha=0.3)
    axes.plot(x, shown + 1, ".", color=BLUE, markersize=3)
    label(axes, name, "Rank")
