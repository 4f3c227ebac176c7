"""What a model predicts along one variable: lines and their bands, or means and their intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from leanfit.charts import scales
from leanfit.charts.points import MOST_POINTS, Floats, Places, cloud, dot_style, jitter, thinned
from leanfit.charts.scales import Scale
from leanfit.charts.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    VERMILION,
    YELLOW,
    key,
    say_empty,
)

# Yellow is too faint for a line on white.
_COLOURS = tuple(colour for colour in PALETTE if colour != YELLOW)
_DASHES = ("-", "--", ":", "-.", (0, (5, 1, 1, 1, 1, 1)))
MOST_BANDS = len(_COLOURS)
MOST_TRACES = len(_COLOURS) * len(_DASHES)
_MOST_JOINED = 12


class Trace(NamedTuple):
    """One line. A band is its lower ends above its upper ends."""

    name: str
    x: Floats
    y: Floats
    confidence: Floats | None = None
    prediction: Floats | None = None


class Dots(NamedTuple):
    """Rows of data, each with the position of its trace."""

    x: Floats
    y: Floats
    trace: Places
    weights: Floats | None = None
    are_summaries: bool = False  # each stands for a bin of rows


def draw_traces(
    axes: Axes, scale: Scale, traces: Sequence[Trace], data: Sequence[Dots] = (), by: str = ""
) -> list[str]:
    """Draw the traces over their data, and return the footnotes that the data need."""
    scales.begin(axes, scale)
    if not any(np.isfinite(trace.y).any() for trace in traces):
        say_empty(axes, "The data cannot estimate this")
        return []
    axes.margins(0.04, 0.06)
    count = len(traces)
    # Side by side at each level, so that one trace's interval does not hide another's.
    gap = min(0.6 / count, 0.25 if data else 0.08) if scale.levels else 0.0
    shifts = (np.arange(count) - (count - 1) / 2) * gap
    notes = [_draw_dots(axes, dots, shifts, gap if count > 1 else 2.5 * gap) for dots in data]
    handles = []
    for place, trace in enumerate(traces):
        look = _look(place, count, bool(data))
        if scale.levels:
            is_joined = count > 1 and (not data or len(scale.levels) <= _MOST_JOINED)
            handles.append(_means(axes, trace, shifts[place], look, is_joined))
        else:
            handles.append(_line(axes, trace, look))
    if by:
        key(axes, handles, [trace.name for trace in traces], by)
    scales.finish(axes, scale)
    return notes


def _look(place: int, count: int, has_data: bool) -> dict[str, Any]:
    return {
        "color": VERMILION if count == 1 and has_data else _COLOURS[place % len(_COLOURS)],
        "linestyle": _DASHES[place // len(_COLOURS)],
        "linewidth": 1.8 if count <= MOST_BANDS else 1.1,
        "marker": MARKERS[place % len(_COLOURS)],
        "markersize": 6 if count <= MOST_BANDS else 3.5,
        "zorder": 3,
    }


def _line(axes: Axes, trace: Trace, look: dict[str, Any]) -> Line2D:
    colour = look["color"]
    if trace.prediction is not None:
        axes.plot(trace.x, trace.prediction.T, color=colour, linewidth=0.9, linestyle="--")
    if trace.confidence is not None:
        axes.fill_between(trace.x, *trace.confidence, color=colour, alpha=0.2, lw=0, zorder=2)
    # The marker shows in the key. On the chart, it stands for a line of no length.
    return axes.plot(trace.x, trace.y, markevery=[] if np.ptp(trace.x) else [0], **look)[0]


def _means(axes: Axes, trace: Trace, shift: float, look: dict[str, Any], is_joined: bool) -> Line2D:
    x = trace.x + shift
    if trace.prediction is not None:
        axes.vlines(x, *trace.prediction, color=look["color"], linewidth=0.9, linestyle="--")
    if trace.confidence is not None:
        axes.vlines(x, *trace.confidence, color=look["color"], linewidth=2, zorder=3)
    look = look | {"linewidth": 1.2 if is_joined else 0, "mec": "white", "mew": 0.5}
    return axes.plot(x, trace.y, **look)[0]


def _draw_dots(axes: Axes, dots: Dots, shifts: Floats, width: float) -> str:
    x, count = dots.x + shifts[dots.trace], len(shifts)
    if dots.are_summaries:
        colours = [INK] if count == 1 else _COLOURS
        edges = [colours[place % len(colours)] for place in dots.trace]
        x = x + 0.25 * width  # clear of a level's own mark
        axes.scatter(x, dots.y, s=26, facecolors="white", edgecolors=edges, lw=1.1, zorder=2.5)
        return "Circles: the share of events among similar rows"
    x = x + jitter(len(x), 0.7 * width)
    if count == 1 and (dots.weights is None or len(x) > MOST_POINTS):
        return cloud(axes, x, dots.y, 0.7)
    kept = thinned(x, dots.y)
    size, alpha = dot_style(len(kept))
    areas, notes = np.full(len(x), size), []
    if dots.weights is not None:
        areas = size * np.clip(dots.weights / dots.weights.mean(), 0.2, 8)
        notes.append("Larger dots have more weight")
    if len(kept) < len(x):
        notes.append(f"A sample of {len(kept):,} rows, with the extremes")
    groups = [(kept, BLUE if count == 1 else GREY, "o")]
    if 1 < count <= MOST_BANDS:
        groups = [(kept[dots.trace[kept] == n], _COLOURS[n], MARKERS[n]) for n in range(count)]
    for own, colour, marker in groups:
        axes.scatter(
            x[own], dots.y[own], areas[own], marker=marker, color=colour, alpha=0.7 * alpha, lw=0
        )
    return ". ".join(notes)
