"""Bars, boxes and histograms of raw data, side by side in a colour for each group."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.markers import TICKUP

from leanfit.charts.points import Floats, Places, jitter, thinned
from leanfit.charts.style import GREY, INK, MARKERS, NOTE_SIZE, PALETTE, key
from leanfit.charts.text import inches_of

COLOURS = (*PALETTE[:6], GREY)  # Yellow is too faint on white, and the last may stand for others.

_BAND = 0.76  # of the distance between two levels
_MOST_DOTS, _MOST_FAR_DOTS = 600, 300
_WHISKER = 1.5  # interquartile ranges, as Tukey drew them


def split(values: Floats, codes: Places, count: int) -> list[Floats]:
    """The values with each code."""
    if count == 1:
        return [values]
    order = codes.astype(np.min_scalar_type(count)).argsort(kind="stable")
    return np.split(values[order], np.bincount(codes, minlength=count).cumsum()[:-1])


def histograms(axes: Axes, samples: Sequence[Floats], edges: Floats) -> str:
    """One over another, so that each can be read from the axis. Returns any footnote."""
    note = ""
    for sample, colour in zip(samples, COLOURS, strict=False):
        heights = np.histogram(sample, len(edges) - 1, (edges[0], edges[-1]))[0]
        if len(samples) == 1:
            left, right, top = (each[heights > 0] for each in (edges[:-1], edges[1:], heights))
            _rectangles(axes, left, right, np.zeros(len(top)), top, colour, 0.5)
        else:
            axes.stairs(heights, edges, fill=True, fc=to_rgba(colour, 0.25), ec=colour, lw=1.2)
        if (is_low := (heights > 0) & (heights < heights.max() / 200)).any():
            middles = (edges[:-1] + edges[1:])[is_low] / 2
            axes.plot(middles, 0 * middles, linestyle="", marker=TICKUP, color=colour)
            note = "Ticks: bins with too few rows to show"
    return note


def bars(axes: Axes, heights: Floats) -> None:
    """A cluster for each row of `heights` and a colour for each column. NaN draws no bar."""
    count = heights.shape[1]
    for place, column in enumerate(heights.T):
        levels = np.flatnonzero(np.isfinite(column))
        left = levels + _BAND * (place / count - 0.5)
        bottom = np.zeros(len(levels))
        _rectangles(axes, left, left + _BAND / count, bottom, column[levels], COLOURS[place], 0.75)


def stacked_shares(axes: Axes, counts: Floats) -> None:
    """A bar for each row of `counts`, divided among its columns."""
    levels = np.flatnonzero(counts.sum(axis=1))
    shares = counts[levels] / counts[levels].sum(axis=1, keepdims=True)
    for share, top, colour in zip(shares.T, shares.cumsum(axis=1).T, COLOURS, strict=False):
        left, top = levels[share > 0] - _BAND / 2, top[share > 0]
        _rectangles(axes, left, left + _BAND, top - share[share > 0], top, colour, 0.75)
    axes.set_ylim(0, 1)


def box_plots(axes: Axes, samples: Sequence[Floats], n_colours: int, with_rows: bool) -> str:
    """A box for each sample, the colours varying fastest. Returns what the marks mean."""
    width = _BAND / n_colours
    for place, colour in enumerate(COLOURS[:n_colours]):
        own = {level: s for level, s in enumerate(samples[place::n_colours]) if len(s)}
        if not own:
            continue
        x = np.array(list(own)) + (place - (n_colours - 1) / 2) * width
        low, first, median, third, high = np.array([_five_numbers(s) for s in own.values()]).T
        left, right = x - 0.42 * width, x + 0.42 * width
        _rectangles(axes, left, right, first, third, colour, 0.22, is_grounded=False)
        axes.vlines(np.tile(x, 2), [*low, *third], [*first, *high], color=colour, linewidth=1)
        axes.hlines(median, left, right, color=INK, linewidth=1.6, zorder=3)
        dots = [
            sample if with_rows else _far(sample, least, most)
            for sample, least, most in zip(own.values(), low, high, strict=True)
        ]
        across = np.repeat(x, [len(each) for each in dots])
        across += jitter(len(across), 0.5 * width if with_rows else 0)
        axes.scatter(
            across,
            np.concatenate(dots),
            s=10 if with_rows else 5,
            color=colour,
            alpha=0.55,
            linewidths=0,
        )
    dotted = "every row" if with_rows else "the rows beyond, or a sample of many"
    return f"Box: quartiles and median. Whiskers: up to 1.5 box lengths\nDots: {dotted}"


def can_dot_every_row(n_rows: int) -> bool:
    return n_rows <= _MOST_DOTS


def colour_key(axes: Axes, names: Sequence[str], title: str, has_shapes: bool) -> None:
    """One key for a whole grid, beside its top right panel."""
    handles = [
        Line2D([], [], color=colour, marker=marker if has_shapes else "s", linestyle="")
        for colour, marker in zip(COLOURS[: len(names)], MARKERS, strict=False)
    ]
    figure = axes.get_figure(root=True)
    assert figure is not None
    width = figure.get_figwidth()
    key(axes, handles, names, title)
    longest = max(inches_of(text, NOTE_SIZE) for text in (*names, title))
    figure.set_figwidth(width + 0.4 + min(longest, 1.6))


def _five_numbers(sample: Floats) -> list[float]:
    first, median, third = np.quantile(sample, [0.25, 0.5, 0.75])
    reach = _WHISKER * (third - first)
    near = sample[(sample >= first - reach) & (sample <= third + reach)]
    return [near.min(initial=first), first, median, third, near.max(initial=third)]


def _far(sample: Floats, low: float, high: float) -> Floats:
    far = sample[(sample < low) | (sample > high)]
    return far[thinned(far, most=_MOST_FAR_DOTS)]


def _rectangles(
    axes: Axes,
    left: Floats,
    right: Floats,
    bottom: Floats,
    top: Floats,
    colour: str,
    opacity: float,
    is_grounded: bool = True,
) -> None:
    """As one artist, which draws many times quicker than a patch for each."""
    corners = np.array([(left, bottom), (left, top), (right, top), (right, bottom)])
    shapes = PolyCollection(
        list(corners.transpose(2, 0, 1)), fc=to_rgba(colour, opacity), ec=colour, lw=0.8, zorder=2
    )
    if is_grounded:
        shapes.sticky_edges.y.append(0)
    axes.add_collection(shapes)
    axes.autoscale_view()
