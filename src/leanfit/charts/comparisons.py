"""Charts that set steps, models or terms side by side. A chart of names grows its figure to fit."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from leanfit.charts.panel import RoundTicks
from leanfit.charts.points import cloud, complete, floats
from leanfit.charts.style import (
    BLUE,
    FAINT,
    GREY,
    INK,
    NOTE_SIZE,
    VERMILION,
    footnote,
    label,
    name_columns,
    name_rows,
    say_empty,
)

_SMALLEST_P = 1e-6
_NO_TERMS = "No terms to show"


def path(
    axes: Axes, step_labels: Sequence[str], values: ArrayLike, ylabel: str, chosen: int
) -> None:
    """A criterion after each step of a search. `chosen` is the position of the step kept."""
    y = floats(values)
    steps = np.arange(len(y))
    axes.plot(steps, y, color=BLUE, marker="o", markersize=4.5, linewidth=1.4)
    axes.margins(y=0.1)
    label(axes, "Step", ylabel)
    name_columns(axes, step_labels)
    if len(y):
        _mark_chosen(axes, steps[chosen], y[chosen])


def by_size(
    axes: Axes, sizes: ArrayLike, values: ArrayLike, ylabel: str, chosen: int | None
) -> None:
    """A criterion by model size. The first of each size is its best; `chosen` is a position."""
    x, y = floats(sizes), floats(values)
    best = np.unique(x, return_index=True)[1]
    axes.plot(x[best], y[best], color=BLUE, marker="o", markersize=4.5, label="Best of its size")
    if len(best) < len(x):
        axes.plot(
            np.delete(x, best), np.delete(y, best), linestyle="none", marker="o", markersize=4,
            color=GREY, markerfacecolor="none", markeredgewidth=0.8, zorder=1.9, label="Others",
        )  # fmt: skip
    axes.margins(y=0.1)
    if len(x):
        axes.set_xlim(x.min() - 0.5, x.max() + 0.5)
    axes.xaxis.set_major_locator(RoundTicks(12, integer=True, min_n_ticks=1))
    label(axes, "Number of terms", ylabel)
    if chosen is not None:
        _mark_chosen(axes, x[chosen], y[chosen])
    elif len(best) < len(x):
        _legend(axes)


def shares(
    axes: Axes, labels: Sequence[str], values: ArrayLike, xlabel: str, highlighted: Sequence[bool]
) -> None:
    """Proportions as bars from 0 to 100%. Highlighted bars are solid, and the rest hollow."""
    x = floats(values)
    solid = np.asarray(highlighted, dtype=bool)
    bars = axes.barh(
        np.arange(len(x)), np.nan_to_num(x), height=0.62, linewidth=0.8,
        color=[BLUE if flag else "white" for flag in solid],
        edgecolor=[BLUE if flag else GREY for flag in solid],
    )  # fmt: skip
    axes.bar_label(bars, [_percent(share) for share in x], padding=3, size=NOTE_SIZE, color=INK)
    axes.set_xlim(0, 1)
    axes.set_xticks(np.linspace(0, 1, 5))
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    name_rows(axes, labels)
    label(axes, xlabel)
    if not len(x):
        say_empty(axes, _NO_TERMS)


def p_value_bars(axes: Axes, labels: Sequence[str], p_values: ArrayLike) -> None:
    """Bars that grow as p shrinks. Those past the 5% line are solid."""
    p = np.clip(floats(p_values), _SMALLEST_P, 1)
    axes.barh(
        np.arange(len(p)), p - 1, left=1, height=0.62, linewidth=0.8, edgecolor=BLUE,
        color=[BLUE if value < 0.05 else "white" for value in p],
    )  # fmt: skip
    axes.axvline(0.05, color=VERMILION, linestyle="--", linewidth=1)
    axes.set_xscale("log")
    axes.set_xlim(1, _SMALLEST_P)
    axes.set_xticks([1, 0.05, 0.001, _SMALLEST_P], ["1", "0.05", "0.001", "0.000001\nor less"])
    axes.minorticks_off()
    name_rows(axes, labels)
    label(axes, "p-value")
    if not len(p):
        say_empty(axes, _NO_TERMS)


def intervals(
    axes: Axes,
    labels: Sequence[str],
    estimates: ArrayLike,
    lows: ArrayLike,
    highs: ArrayLike,
    xlabel: str,
    reference: float = 0.0,
) -> None:
    """Estimates with their intervals. A point is solid when its interval excludes `reference`."""
    x, low, high = floats(estimates), floats(lows), floats(highs)
    rows = np.arange(len(x))
    apart = (low > reference) | (high < reference)
    axes.axvline(reference, color=GREY, linewidth=0.9, linestyle="--")
    for which, face in ((apart, BLUE), (~apart, "white")):
        axes.plot(x[which], rows[which], "o", color=BLUE, markerfacecolor=face, ms=5.5, zorder=3)
    ends = np.concatenate([low, high, [reference]])
    axes.update_datalim([(end, 0) for end in ends[np.isfinite(ends)]])
    axes.autoscale_view()
    left, right = axes.set_xlim(axes.get_xlim())
    # An unbounded interval runs to the edge.
    axes.hlines(rows, low.clip(left, right), high.clip(left, right), color=BLUE, linewidth=1.6)
    on_left = reference < (left + right) / 2
    for row in rows[np.isnan(x) & np.isnan(low)]:
        axes.annotate(
            "no estimate", (reference, row), (4 if on_left else -4, 0),
            textcoords="offset points", ha="left" if on_left else "right",
            va="center", size=NOTE_SIZE, color=GREY,
        )  # fmt: skip
    name_rows(axes, labels)
    label(axes, xlabel)
    if not len(x):
        say_empty(axes, _NO_TERMS)
    elif apart.any():
        footnote(axes, f"Solid: the interval excludes {reference:g}")


def observed_vs_predicted(
    axes: Axes, predicted: ArrayLike, observed: ArrayLike, response_name: str
) -> None:
    """Perfect predictions lie on the diagonal. Both axes have the same limits."""
    label(axes, f"Predicted {response_name}", f"Observed {response_name}")
    x, y, _ = complete(predicted, observed)
    if not len(x):
        say_empty(axes, "No predictions to show")
        return
    footnote(axes, cloud(axes, x, y), "Dashed: observed equals predicted")
    limits = [*axes.get_xlim(), *axes.get_ylim()]
    ends = (min(limits), max(limits))
    axes.plot(ends, ends, color=VERMILION, linewidth=1.2, linestyle="--")
    axes.set(xlim=ends, ylim=ends)


def membership(
    axes: Axes, row_labels: Sequence[str], column_labels: Sequence[str], included: ArrayLike
) -> None:
    """Terms down, methods across, and a large dot where the method keeps the term."""
    kept = np.asarray(included, dtype=bool).reshape(len(row_labels), len(column_labels))
    axes.hlines(np.arange(len(kept)), -0.5, kept.shape[1] - 0.5, color=FAINT, linewidth=0.7)
    for which, colour, size, name in ((kept, BLUE, 9, "Kept"), (~kept, GREY, 2.5, "Left out")):
        rows, columns = np.nonzero(which)
        axes.plot(columns, rows, "o", color=colour, markersize=size, label=name)
    name_rows(axes, row_labels)
    name_columns(axes, column_labels, on_top=True)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if len(kept):
        _legend(axes, below=True)
    else:
        say_empty(axes, _NO_TERMS)


def _mark_chosen(axes: Axes, x: float, y: float) -> None:
    if np.isfinite(y):
        axes.plot(x, y, "D", color=VERMILION, markersize=8, markeredgecolor="white", label="Chosen")
        _legend(axes)


def _legend(axes: Axes, below: bool = False) -> None:
    axes.legend(
        loc="upper center" if below else "best",
        bbox_to_anchor=(0.5, 0) if below else None,
        ncols=2 if below else 1,
        fontsize=NOTE_SIZE,
        labelcolor=INK,
        facecolor="white",
        edgecolor="none" if below else FAINT,
    )


def _percent(share: float) -> str:
    """Only a share of exactly none or all reads 0% or 100%."""
    if 0 < share <= 0.005:
        return "<1%"
    if 0.995 <= share < 1:
        return ">99%"
    return "" if np.isnan(share) else f"{share:.0%}"
