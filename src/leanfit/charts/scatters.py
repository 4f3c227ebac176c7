"""Points in a colour and a shape for each group, and the lines that sum them up."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.markers import MarkerStyle

from leanfit.charts.groups import COLOURS
from leanfit.charts.points import Floats, Places, cloud, dot_style, thinned, trend
from leanfit.charts.style import MARKERS, VERMILION

_MOST_COLOURED = 3000
_FEWEST_FOR_LINE, _FEWEST_FOR_CURVE = 4, 25


def points(axes: Axes, x: Floats, y: Floats, group: Places | None, opacity: float = 1.0) -> str:
    """Scatter the rows, and return the footnote that many of them need."""
    if group is None:
        return "Darker where more rows overlap" if cloud(axes, x, y, opacity) else ""
    kept = np.arange(len(x))
    if len(x) > _MOST_COLOURED:
        # An even share for each group, so that a rare one is not sampled away.
        members = [np.flatnonzero(group == code) for code in range(group.max() + 1)]
        most = _MOST_COLOURED // len(members)
        kept = np.concatenate([own[thinned(x[own], y[own], most=most)] for own in members])
    # Shuffled, so that no group is always on top.
    kept = np.random.default_rng(0).permutation(kept)
    size, alpha = dot_style(len(kept))
    colours = to_rgba_array(COLOURS, alpha * opacity)[group[kept]]
    marks = axes.scatter(x[kept], y[kept], s=size, c=colours, linewidths=0)
    shapes = [
        style.get_path().transformed(style.get_transform()) for style in map(MarkerStyle, MARKERS)
    ]
    marks.set_paths([shapes[code] for code in group[kept]])
    axes.margins(0.06, 0.09)
    return "Points: a sample of each large group, with its extremes" if len(kept) < len(x) else ""


def smooths(axes: Axes, x: Floats, y: Floats, group: Places | None, is_part: bool) -> bool:
    """A smooth through each group that has enough rows. Returns whether any has.

    A small part of the data gets a straight line, as the parts' curves would differ by chance.
    """
    before = len(axes.lines)
    for code in [0] if group is None else np.flatnonzero(np.bincount(group)):
        own, drawn = slice(None) if group is None else group == code, len(axes.lines)
        xs, ys = x[own], y[own]
        if len(xs) < _FEWEST_FOR_LINE or not np.ptp(xs):
            continue
        if is_part and len(xs) < _FEWEST_FOR_CURVE:
            ends, line = [xs.min(), xs.max()], np.polynomial.Polynomial.fit(xs, ys, 1)
            axes.plot(ends, line(ends), color=VERMILION, linewidth=1.4, scaley=False)
        else:
            trend(axes, xs, ys)
        if group is not None and len(axes.lines) > drawn:
            axes.lines[-1].set_color(COLOURS[code])
    return len(axes.lines) > before


def joined(axes: Axes, x: Floats, y: Floats, group: int | None) -> None:
    """A few summaries of the points, such as shares in ranges of x."""
    colour, marker = (VERMILION, "D") if group is None else (COLOURS[group], MARKERS[group])
    axes.plot(x, y, color=colour, marker=marker, markersize=5.5, mec="white", mew=0.6, lw=1.4)
