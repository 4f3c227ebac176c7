"""Charts of samples, and of a statistic against its distribution."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leanfit.charts.points import Floats, floats
from leanfit.charts.style import (
    BLUE,
    GREY,
    INK,
    NOTE_SIZE,
    VERMILION,
    footnote,
    label,
    name_columns,
)

_MOST_POINTS = 600
_MOST_LINES = 150
_MOST_BOXES = 60
_MOST_UNIT_BINS = 15
_FEWEST_FOR_CURVE = 120  # possible values of a statistic; fewer get a bar each


def rejection_region(
    axes: Axes,
    x: ArrayLike,
    density: ArrayLike,
    statistic: float,
    low: float,
    high: float,
    symbol: str,
) -> None:
    """The null distribution, shaded where the test rejects. `low` or `high` may be NaN."""
    place = (
        ""
        if null_curve(axes, x, density, statistic, low, high)
        else ", which lies beyond the chart"
    )
    axes.set_yticks([])
    label(axes, symbol, title="If the null hypothesis is true")
    footnote(axes, f"Shaded: where the test rejects. Line: {symbol} = {statistic:.4g}{place}")


def null_curve(
    axes: Axes, x: ArrayLike, density: ArrayLike, statistic: float, low: float, high: float
) -> bool:
    """Draw the curve, its shading and any statistic. Returns whether that lies on the chart."""
    x, y = floats(x), floats(density)
    if len(x) < _FEWEST_FOR_CURVE:
        colours = np.where((x <= low) | (x >= high), VERMILION, GREY).tolist()
        axes.vlines(x, 0, y, colors=colours, linewidth=min(max(150 / len(x), 2), 9))
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        top = y.max()
    else:
        axes.plot(x, y, color=GREY)
        for tail in (np.append(x[x < low], low), np.append(high, x[x > high])):
            if len(tail) > 1:
                axes.fill_between(tail, np.interp(tail, x, y), color=VERMILION, alpha=0.45, lw=0)
        # A density that starts at infinity is cut off, or the tail could not be seen.
        top = min(np.nanmax(y), 8 * np.nanquantile(y, 0.9)) if y.argmax() == 0 else np.nanmax(y)
    axes.set_ylim(0, 1.08 * top)
    reach = (x[-1] - x[0]) / 4
    shown = float(np.clip(statistic, x[0] - reach, x[-1] + reach))
    if not np.isnan(statistic):
        axes.axvline(shown, color=BLUE, linewidth=1.8, linestyle="-" if shown == statistic else ":")
    return shown == statistic


def critical_values(axes: Axes, names: Mapping[float, str]) -> None:
    """Mark where each tail starts."""
    for place, (at, name) in enumerate(names.items()):
        height = 0.3 + 0.1 * place * (np.ptp(list(names)) < np.ptp(axes.get_xlim()) / 5)
        axes.axvline(at, ymax=height, color=VERMILION, linewidth=0.9, linestyle="--")
        axes.annotate(
            name, (at, height), (0, 2), xycoords=axes.get_xaxis_transform(), ha="center",
            textcoords="offset points", size=NOTE_SIZE + 1, color=INK,
            bbox={"fc": "white", "lw": 0, "pad": 1, "alpha": 0.8},
        )  # fmt: skip


def histogram(axes: Axes, values: ArrayLike, name: str, mark: float | None = None) -> None:
    """With the normal curve of the same mean and spread, and a line at `mark`."""
    x = floats(values)
    heights, edges = np.histogram(x, bin_edges(x))
    axes.stairs(heights, edges, fill=True, color=BLUE, alpha=0.55)
    if len(x) > 1 and (sd := x.std(ddof=1)) > 0:
        grid = np.linspace(edges[0], edges[-1], 200)
        normal = np.exp(-0.5 * ((grid - x.mean()) / sd) ** 2) / (sd * np.sqrt(2 * np.pi))
        axes.plot(grid, normal * len(x) * (edges[1] - edges[0]), color=INK, linewidth=1.2)
    if mark is not None:
        axes.axvline(mark, color=VERMILION, linestyle="--")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    label(axes, name, "Count")
    footnote(
        axes, "Curve: a normal distribution" + ("" if mark is None else ". Dashed: the null value")
    )


def bin_edges(x: Floats) -> Floats:
    """Bins of equal width. For whole numbers each holds equally many of them."""
    count, span = min(60, int(np.ceil(2 * len(x) ** (1 / 3))) + 1), np.ptp(x)
    if x[0] and span <= 1e-13 * abs(x[0]):  # Round-off cannot be cut into bins.
        return np.asarray(x[0] + abs(x[0]) * np.array([-0.05, 0.05]))
    if span < 1e9 and (x == np.rint(x)).all():
        width = 1 if span < _MOST_UNIT_BINS else np.ceil((span + 1) / count)
        return np.arange(x.min() - 0.5, x.max() + width, width)
    return np.histogram_bin_edges(x, count)


def boxes(
    axes: Axes,
    samples: Sequence[ArrayLike],
    names: Sequence[str],
    xlabel: str,
    ylabel: str,
    scale: Sequence[str] = (),
) -> None:
    """A box for each sample, over its points. `scale` names ordered values 1, 2, 3 and so on."""
    shown, random = [floats(sample) for sample in samples[:_MOST_BOXES]], np.random.default_rng(0)
    has_points = sum(map(len, shown)) <= _MOST_POINTS
    line = {"color": INK, "linewidth": 1}
    axes.boxplot(
        shown, positions=range(len(shown)), widths=0.5, showcaps=False, showmeans=not scale,
        whis=(0, 100), boxprops=line, whiskerprops=line, medianprops={**line, "linewidth": 2},
        meanprops={"marker": "D", "markerfacecolor": VERMILION, "markeredgecolor": "white"},
    )  # fmt: skip
    for place, sample in enumerate(shown if has_points else []):
        jitter = random.uniform(-0.17, 0.17, len(sample))
        axes.scatter(place + jitter, sample, s=14, color=BLUE, alpha=0.55, linewidths=0, zorder=1)
    name_columns(axes, names[:_MOST_BOXES])
    _name_scale(axes, scale)
    label(axes, xlabel, ylabel)
    rest = (
        f"The first {_MOST_BOXES} of {len(samples):,} groups" if len(samples) > _MOST_BOXES else ""
    )
    footnote(
        axes,
        "Box: quartiles and median. Whiskers: range" + ("" if scale else ". Diamond: mean"),
        rest,
    )


def linked(
    axes: Axes, matrix: ArrayLike, names: Sequence[str], ylabel: str, scale: Sequence[str] = ()
) -> None:
    """A line for each row of matched values, and their medians."""
    rows = floats(matrix)
    step = -(-len(rows) // _MOST_LINES)
    axes.plot(rows[::step].T, color=BLUE, alpha=0.35, linewidth=1, marker="o", markersize=3)
    axes.plot(np.median(rows, axis=0), color=VERMILION, linewidth=2.5, marker="D")
    axes.margins(x=0.2)
    name_columns(axes, names)
    _name_scale(axes, scale)
    label(axes, y=ylabel)
    footnote(axes, "Thick line: medians" + (f". One row in {step:,} is drawn" if step > 1 else ""))


def _name_scale(axes: Axes, scale: Sequence[str]) -> None:
    if scale:
        axes.set_yticks(range(1, len(scale) + 1), scale, parse_math=False, size=NOTE_SIZE)
