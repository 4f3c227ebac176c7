"""Values by longitude and latitude, with no base map."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import FuncFormatter, MaxNLocator
from numpy.typing import ArrayLike

from leanfit.charts.points import Floats, floats
from leanfit.charts.style import BLUE, GREY, INK, NOTE_SIZE, VERMILION, footnote, label
from leanfit.charts.text import fit, literal

_MOST_POINTS = 5000
_CELLS = 90  # along each axis, when there are more points than that
_DIVERGING = LinearSegmentedColormap.from_list("diverging", [BLUE, "#F4F4F0", VERMILION])
_FLATTEST = 2.5  # a map is padded until neither side is more than this many times the other


def draw_map(
    axes: Axes,
    longitude: ArrayLike,
    latitude: ArrayLike,
    values: ArrayLike,
    name: str,
    diverging: bool = False,
    note: str = "",
) -> None:
    """Colour each place by its value. A `diverging` scale is centred on zero, as for residuals."""
    east, north, value = floats(longitude), floats(latitude), floats(values)
    is_complete = np.isfinite(east) & np.isfinite(north) & np.isfinite(value)
    east, north = frame_map(axes, east[is_complete], north[is_complete])
    value, remark = value[is_complete], ""
    if not len(value):
        return
    if is_crowded := len(value) > _MOST_POINTS:
        remark = f"{len(value):,} rows; each mark is the mean of those near it"
        east, north, value = _cell_means(east, north, value)
    norm, extend = _scale(value, diverging)
    order = np.argsort(np.abs(value - (0 if diverging else np.median(value))))  # extremes on top
    marks = axes.scatter(
        east[order], north[order], c=value[order], norm=norm, rasterized=is_crowded,
        cmap=_DIVERGING if diverging else "viridis", edgecolors=GREY,
        s=42 if len(value) <= 100 else 20 if len(value) <= 1000 else 10,
        linewidths=0.3 if diverging and len(value) <= 1000 else 0,
    )  # fmt: skip
    bar = axes.figure.colorbar(marks, cax=axes.inset_axes((1.04, 0, 0.04, 1)), extend=extend)
    bar.set_label(fit(name, 2.4, NOTE_SIZE + 1, 2), size=NOTE_SIZE + 1, color=INK, **literal())
    bar.ax.tick_params(labelsize=NOTE_SIZE, color=GREY, labelcolor=INK, length=2)
    bar.ax.spines[:].set_visible(False)
    footnote(axes, remark, note)


def frame_map(axes: Axes, longitude: Floats, latitude: Floats) -> tuple[Floats, Floats]:
    """Set up the axes so that a mile east is as long as a mile north. Returns where to draw."""
    label(axes, "Longitude", "Latitude")
    if not len(longitude):
        return longitude, latitude
    east = unwrapped(longitude)
    middle = (east.min() + east.max()) / 2, (latitude.min() + latitude.max()) / 2
    shrink = max(math.cos(math.radians(middle[1])), 0.05)
    width, height = np.ptp(east) * shrink, np.ptp(latitude)
    least = max(width, height) / _FLATTEST or 1.0
    across, up = 0.55 * max(width, least) / shrink, 0.55 * max(height, least)
    axes.set_xlim(middle[0] - across, middle[0] + across)
    axes.set_ylim(max(middle[1] - up, -92), min(middle[1] + up, 92))
    axes.set_aspect(1 / shrink)
    ticks = 5 if width > 0.8 * height and across > 0.1 else 3
    axes.xaxis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 3, 5, 6, 10]))
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 3, 5, 6, 10]))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: _degrees(x, "EW")))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda y, _: _degrees(y, "NS")))
    return east, latitude


def unwrapped(longitude: Floats) -> Floats:
    """Longitudes cut at their widest gap, so that a region on the date line stays in one piece."""
    east = (longitude + 180) % 360 - 180
    occupied = np.flatnonzero(np.bincount((east + 180).astype(np.intp)))
    gaps = np.diff(occupied, append=occupied[0] + 360)
    # Places all round the globe keep the familiar cut.
    if gaps.max() < max(gaps[-1] + 1, 60):
        return east
    return np.where(east + 180 < occupied[gaps.argmax()] + 1, east + 360, east)


def _degrees(angle: float, sides: str) -> str:
    angle = round((angle + 180) % 360 - 180, 8)
    return f"{abs(angle):.10g}°" + ("" if angle in (0, -180) else sides[int(angle < 0)])


def _cell_means(east: Floats, north: Floats, value: Floats) -> tuple[Floats, Floats, Floats]:
    column, row = (
        ((v - v.min()) * ((_CELLS - 1) / (np.ptp(v) or 1))).astype(np.intp) for v in (east, north)
    )
    cells = column * _CELLS + row
    counts = np.bincount(cells)
    x, y, mean = (
        np.bincount(cells, v)[counts > 0] / counts[counts > 0] for v in (east, north, value)
    )
    return x, y, mean


def _scale(value: Floats, diverging: bool) -> tuple[Normalize, str]:
    """The range of the colours. A few far values do not get to wash out the rest."""
    low, high = value.min(), value.max()
    inner_low, inner_high = np.quantile(value, [0.02, 0.98], method="nearest")
    if spread := inner_high - inner_low:
        low = inner_low if inner_low - low > spread / 2 else low
        high = inner_high if high - inner_high > spread / 2 else high
    if diverging:
        high = max(-low, high) or 1.0
        low = -high
    beyond = int(value.min() < low) + 2 * int(value.max() > high)
    return Normalize(low, high), ("neither", "min", "max", "both")[beyond]
