"""One look for every chart. It is set on each Axes, so the user's rcParams stay as they are."""

import math
from collections.abc import Sequence

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from leanfit.charts.figure import Figure
from leanfit.charts.text import fit, inches_of, literal

# Okabe and Ito's colours, which colour-blind readers can tell apart. Shape is the second cue.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
SKY, PURPLE, YELLOW, BLACK = "#56B4E9", "#CC79A7", "#F0E442", "#000000"
PALETTE = (BLUE, VERMILION, GREEN, ORANGE, SKY, PURPLE, YELLOW, BLACK)
MARKERS = ("o", "D", "s", "^", "v", "P", "X", "*")
INK, GREY, FAINT = "#1D242B", "#66707A", "#E8EBEE"

TITLE_SIZE, LABEL_SIZE, TICK_SIZE, NOTE_SIZE = 11.0, 10.0, 9.0, 8.0

_SINGLE, _SHARED = (5.4, 3.8), (4.6, 3.6)  # inches for a panel alone, and for one of several
_ROW, _MARGINS = 0.22, 1.2  # inches for a line of a list, and for the titles and ticks around it
_NOTE_LINE = 0.14  # inches
_KEY_ROWS = 15
_SMALL = (3.2, 2.8)  # inches for a panel in a row of three or more
_LEAST_PLOT = 3.2  # inches that long names must leave for the chart beside them
_MOST_NAMES = 150  # along one axis; a longer list names every second item, or third


def panels(
    count: int, columns: int = 2, rows_of_text: int = 0, title: str = ""
) -> tuple[Figure, list[Axes]]:
    """A figure of `count` panels, each tall enough to list `rows_of_text` names."""
    columns = max(1, min(columns, count))
    rows = max(1, math.ceil(count / columns))
    width, height = _SINGLE if columns == 1 else _SHARED
    if rows_of_text:
        height = max(2.4, _list_height(rows_of_text))
    figure = Figure(
        figsize=(columns * width, rows * height + (0.3 if title else 0)), facecolor="white"
    )
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.08)
    if title:
        text = fit(title, columns * width - 0.4, TITLE_SIZE, lines=2)
        figure.suptitle(text, size=TITLE_SIZE, color=INK, **literal())
    every = [figure.add_subplot(rows, columns, place + 1) for place in range(count)]
    for axes in every:
        _dress(axes)
    return figure, every


def small_panels(count: int) -> tuple[Figure, list[Axes]]:
    """A panel for each of several variables, three abreast if there are many."""
    if count in (1, 2, 4):
        return panels(count)
    figure, every = panels(count, 3)
    figure.set_size_inches(3 * _SMALL[0], math.ceil(count / 3) * _SMALL[1])
    for axes in every:
        axes.locator_params(nbins=5)
    return figure, every


def label(axes: Axes, x: str = "", y: str = "", title: str = "") -> None:
    """Name the axes and the panel, with text that may be the user's."""
    width, height = panel_size(axes)
    if x:
        axes.set_xlabel(fit(x, 0.7 * width, LABEL_SIZE, 2), size=LABEL_SIZE, color=INK, **literal())
    if y:
        text = fit(y, 0.75 * height, LABEL_SIZE, 2)
        axes.set_ylabel(text, size=LABEL_SIZE, color=INK, **literal())
    if title:
        text = fit(title, 0.8 * width, TITLE_SIZE, 2)
        axes.set_title(text, size=TITLE_SIZE, color=INK, **literal())


def footnote(axes: Axes, *lines: str) -> None:
    """Say under the chart what its marks mean. A legend inside it could hide a point."""
    if text := _wrapped(lines, 0.85 * panel_size(axes)[0]):
        axes.annotate(
            text, (0.5, 0), (0, -4), xycoords=axes.xaxis.label, textcoords="offset points",
            ha="center", va="top", size=NOTE_SIZE, color=GREY, **literal(),
        )  # fmt: skip


def figure_note(figure: Figure, *lines: str) -> None:
    """A footnote to all the panels. The figure grows to hold it."""
    if text := _wrapped(lines, figure.get_figwidth()):
        figure.supxlabel(text, size=NOTE_SIZE, color=GREY, **literal())
        figure.set_figheight(figure.get_figheight() + _NOTE_LINE * (text.count("\n") + 1))


def key(axes: Axes, handles: Sequence[Artist], names: Sequence[str], title: str) -> None:
    """A legend beside the chart, where it hides no point. The figure grows to hold it."""
    texts, heading = [fit(name, 1.6, NOTE_SIZE) for name in names], fit(title, 1.3, NOTE_SIZE, 2)
    columns = math.ceil(len(texts) / _KEY_ROWS)
    legend = axes.legend(
        handles, texts, title=heading, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns,
        fontsize=NOTE_SIZE, title_fontsize=NOTE_SIZE, frameon=False, alignment="left",
        columnspacing=1, borderaxespad=0.2,
    )  # fmt: skip
    for text in (*legend.get_texts(), legend.get_title()):
        text.set(color=INK, **literal())
    _grow(axes, width=_LEAST_PLOT + 0.6 + columns * (_longest(texts) + 0.4))


def say_empty(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center", va="center", color=GREY)
    axes.set_xticks([])
    axes.set_yticks([])


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """List names down the y axis, at 0, 1, 2 and so on. The figure grows if they need room."""
    _grow(axes, height=_list_height(len(names)))
    width, height = panel_size(axes)
    places = _named_places(len(names))
    lines = 2 if (height - _MARGINS) / max(len(places), 1) > 1.4 * _ROW else 1
    texts = [fit(names[place], 0.5 * width, TICK_SIZE, lines) for place in places]
    _grow(axes, width=_LEAST_PLOT + _longest(texts))
    axes.set_yticks(places, texts, **literal())
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.grid(False, axis="y")


def name_columns(axes: Axes, names: Sequence[str], on_top: bool = False) -> None:
    """List names along the x axis, slanted if they would touch. The figure grows to hold them."""
    places = _named_places(len(names))
    _grow(axes, width=0.16 * len(places) + 1)
    width, height = panel_size(axes)
    texts = [fit(names[place], 2.4, TICK_SIZE) for place in places]
    longest = _longest(texts)
    beside = _longest([text.get_text() for text in axes.get_yticklabels()])
    room = (width - beside - 0.6) / max(len(places), 1)
    if on_top:
        axes.xaxis.tick_top()
    axes.set_xticks(places, texts, **literal())
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
    if longest > 0.95 * room:
        _grow(axes, _LEAST_PLOT + beside + 0.6 * longest, height + 0.6 * longest)
        for text in axes.get_xticklabels():
            text.set(
                rotation=40 if room > 0.3 else 65,
                rotation_mode="anchor",
                ha="left" if on_top else "right",
                va="center",
            )
        axes.tick_params(axis="x", pad=6)


def panel_size(axes: Axes) -> tuple[float, float]:
    """The inches that the panel has, its labels included."""
    rows, columns = _shape(axes)
    box = axes.figure.bbox
    return box.width / axes.figure.dpi / columns, box.height / axes.figure.dpi / rows


def _wrapped(lines: Sequence[str], inches: float) -> str:
    return "\n".join(fit(line, inches, NOTE_SIZE, 3) for line in lines if line)


def _dress(axes: Axes) -> None:
    axes.set_facecolor("white")
    axes.set_prop_cycle(color=PALETTE)
    axes.set_axisbelow(True)
    axes.grid(True, color=FAINT, linewidth=0.7)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(color=GREY, labelcolor=INK, labelsize=TICK_SIZE, length=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(8, steps=[1, 2, 5, 10]))
        formatter = ScalarFormatter()
        formatter.set_powerlimits((-4, 6))
        axis.set_major_formatter(formatter)
        axis.get_offset_text().set(size=NOTE_SIZE, color=INK)


def _shape(axes: Axes) -> tuple[int, int]:
    grid = axes.get_gridspec()
    return grid.get_geometry() if grid else (1, 1)


def _grow(axes: Axes, width: float = 0, height: float = 0) -> None:
    """Give the panel at least these inches. A figure that the user made keeps its size."""
    if isinstance(figure := axes.figure, Figure):
        rows, columns = _shape(axes)
        figure.set_size_inches(
            max(figure.get_figwidth(), columns * width), max(figure.get_figheight(), rows * height)
        )


def _longest(texts: Sequence[str]) -> float:
    return max((inches_of(text, TICK_SIZE) for text in texts), default=0)


def _list_height(count: int) -> float:
    return _MARGINS + _ROW * min(count, _MOST_NAMES)


def _named_places(count: int) -> range:
    return range(0, count, max(1, math.ceil(count / _MOST_NAMES)))
