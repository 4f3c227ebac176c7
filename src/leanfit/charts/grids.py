"""Grids of small panels."""

import math
from collections.abc import Iterable, Sequence

from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from leanfit.charts.figure import Figure
from leanfit.charts.scales import Scale
from leanfit.charts.style import INK, TICK_SIZE, figure_note, panel_size, panels
from leanfit.charts.text import fit, literal

_WIDEST = 11.0  # inches for a row of panels
_PER_LEVEL = 0.17  # inches along an axis
_MOST_SLANT = 1.5  # inches that slanted names may add under a row


def grid(count: int, columns: int, n_levels: int = 0) -> tuple[Figure, list[Axes], int]:
    """A figure, its panels, and how many stand abreast: fewer, if they need room for levels."""
    if count == 1:
        return *panels(1), 1
    least = _PER_LEVEL * n_levels + 0.8
    columns = max(1, min(columns, count, int(_WIDEST / least)))
    width = max(least, min(3.6, _WIDEST / columns), 5.4 / columns)
    figure, every = panels(count, columns)
    height = min(2.7, max(0.8 * width, 1.7))
    figure.set_size_inches(columns * width, math.ceil(count / columns) * height + 0.3)
    for axes in every:
        axes.locator_params(nbins=5 if width > 2.5 else 3)
    return figure, every, columns


def share_limits(every: Sequence[Axes], sides: str = "xy") -> None:
    """Give the panels one scale. Matplotlib's linked axes cost time for each pair of panels."""
    if limits := [axes.axis() for axes in every if axes.has_data()]:
        lefts, rights, bottoms, tops = zip(*limits, strict=True)
        widest = {"x": (min(lefts), max(rights)), "y": (min(bottoms), max(tops))}
        for axes in every:
            axes.set(**{f"{side}lim": widest[side] for side in sides})


def strip(axes: Axes, lines: Sequence[str]) -> None:
    """Say above a panel which rows it holds."""
    room = 0.9 * panel_size(axes)[0]
    text = "\n".join(fit(line, room, TICK_SIZE, 2) for line in lines)
    # A fixed height spares Matplotlib a search for one, which measures every tick.
    axes.set_title(text, size=TICK_SIZE, color=INK, y=1, pad=4, **literal())


def name_heights(axes: Axes, scale: Scale) -> None:
    """Name the levels, or the dates, up the y axis."""
    if scale.levels:
        names = [fit(level, 1.2, TICK_SIZE) for level in scale.levels]
        axes.set_yticks(range(len(names)), names, **literal())
        axes.set_ylim(-0.5, len(names) - 0.5)
    elif scale.is_date:
        locator = AutoDateLocator("UTC", minticks=2, maxticks=6)  # type: ignore[no-untyped-call]
        axes.yaxis.set_major_locator(locator)
        axes.yaxis.set_major_formatter(ConciseDateFormatter(locator, "UTC"))  # type: ignore[no-untyped-call]


def limit_growth(figure: Figure, height: float, rows_of_names: int) -> None:
    """Each panel with slanted names has made every row taller. Keep what the names need."""
    figure.set_figheight(min(figure.get_figheight(), height + _MOST_SLANT * rows_of_names))


def sign_off(figure: Figure, notes: Iterable[str]) -> Figure:
    """Write each different line of the notes under the figure."""
    figure_note(figure, *dict.fromkeys(line for note in notes for line in note.split("\n")))
    return figure
