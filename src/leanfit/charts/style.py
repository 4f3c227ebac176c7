"""One look for every chart. It is set on each Axes, so the user's rcParams stay as they are."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure as BaseFigure
from matplotlib.gridspec import SubplotParams, SubplotSpec
from matplotlib.ticker import ScalarFormatter

from leanfit.charts.figure import Figure
from leanfit.charts.panel import Panel, RoundTicks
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
_KEY_ROWS, _KEY_ROW = 15, 0.17  # the most lines in a legend's column, and the inches of each
_SMALL = (3.2, 2.8)  # inches for a panel in a row of three or more
_LEAST_PLOT = 3.2  # inches that long names must leave for the chart beside them
_MOST_WRAPPED = 40  # names in a list that may take two lines each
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
    figure = _blank(columns * width, rows * height)
    if title:
        text = fit(title, columns * width - 0.4, TITLE_SIZE, lines=2)
        figure.suptitle(text, size=TITLE_SIZE, color=INK, **literal())
        figure.reserve("title", height=0.3)
    grid = figure.add_gridspec(rows, columns)
    return figure, [_panel(figure, grid[place]) for place in range(count)]


def small_panels(count: int, wide: Collection[int] = ()) -> tuple[Figure, list[Axes]]:
    """A panel for each of several variables, three abreast if there are many.

    The panels at the places in `wide` follow the others, each in a row of its own.
    """
    if count <= 1 or (count in (2, 4) and not wide):
        return panels(count)
    narrow = [place for place in range(count) if place not in wide]
    columns = 2 if len(narrow) == 4 else max(1, min(len(narrow), 3))
    shared_rows = math.ceil(len(narrow) / columns)
    figure = _blank(3 * _SMALL[0], (shared_rows + len(wide)) * _SMALL[1])
    grid = figure.add_gridspec(shared_rows + len(wide), columns)
    cells = {place: grid[cell] for cell, place in enumerate(narrow)}
    cells |= {place: grid[row, :] for row, place in enumerate(wide, shared_rows)}
    return figure, [_panel(figure, cells[place], most_ticks=5) for place in range(count)]


def starts_row(axes: Axes) -> bool:
    return (cell := axes.get_subplotspec()) is None or cell.is_first_col()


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
        # With `y` given, Matplotlib does not measure the ticks to keep the title clear of them.
        axes.set_title(text, y=1, size=TITLE_SIZE, color=INK, **literal())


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
        figure.reserve("note", height=_NOTE_LINE * (text.count("\n") + 1))


def headnote(figure: BaseFigure, text: str) -> None:
    """A remark on the whole figure, above it and under any title."""
    title = figure.get_suptitle()
    figure.suptitle(
        f"{title}\n{text}".strip(),
        **({} if title else {"size": NOTE_SIZE, "color": GREY}),
        **literal(),
    )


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
    _grow(axes, height=1 + _KEY_ROW * math.ceil(len(texts) / columns))
    _reserve(axes, "key", width=columns * (_longest(texts) + 0.3))


def say_empty(axes: Axes, reason: str) -> None:
    axes.text(0.5, 0.5, reason, transform=axes.transAxes, ha="center", va="center", color=GREY)
    axes.set_xticks([])
    axes.set_yticks([])


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """List names down the y axis, at 0, 1, 2 and so on. The figure grows if they need room."""
    is_long = _longest(names) > 0.5 * panel_size(axes)[0] and len(names) <= _MOST_WRAPPED
    _grow(axes, height=_list_height(len(names), 1.5 if is_long else 1))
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
    beside = _longest([text.get_text() for text in axes.get_yticklabels()])
    room = 0.95 * (panel_size(axes)[0] - beside - 0.6) / max(len(places), 1)
    texts = [fit(names[place], 2.4, TICK_SIZE) for place in places]
    stacked = [fit(text, room, TICK_SIZE, 2) for text in texts]
    if [text.replace("\n", " ") for text in stacked] == texts and _longest(stacked) <= room:
        texts = stacked
    if on_top:
        axes.xaxis.tick_top()
    axes.set_xticks(places, texts, **literal())
    axes.set_xlim(-0.5, max(len(names), 1) - 0.5)
    if (longest := _longest(texts)) > room:
        angle = 40 if room > 0.28 else 65
        across, down = (longest * part(math.radians(angle)) for part in (math.cos, math.sin))
        _reserve(axes, "names", across - room / 2 - (0 if on_top else beside + 0.4), down)
        for text in axes.get_xticklabels():
            text.set(
                rotation=angle,
                rotation_mode="anchor",
                ha="left" if on_top else "right",
                va="center",
            )
        axes.tick_params(axis="x", pad=6)


def panel_size(axes: Axes) -> tuple[float, float]:
    """The inches that the panel has, its labels included."""
    figure, (across, down) = axes.figure, _share(axes)
    width, height = np.divide(figure.bbox.size, figure.dpi) - getattr(figure, "reserved", 0)
    return width * across, height * down


def _blank(width: float, height: float) -> Figure:
    # The layout starts from narrow panels, so that it need measure each only once.
    start = SubplotParams(left=0.1, right=0.85, wspace=0.4)
    figure = Figure(figsize=(width, height), facecolor="white", subplotpars=start)
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.08)
    return figure


def _wrapped(lines: Sequence[str], inches: float) -> str:
    return "\n".join(fit(line, inches, NOTE_SIZE, 3) for line in lines if line)


def _panel(figure: Figure, cell: SubplotSpec, most_ticks: int = 8) -> Axes:
    axes: Axes = figure.add_subplot(cell, axes_class=Panel)
    axes.set_facecolor("white")
    axes.set_prop_cycle(color=PALETTE)
    axes.set_axisbelow(True)
    axes.grid(True, color=FAINT, linewidth=0.7)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set(color=GREY, in_layout=False)
    axes.tick_params(color=GREY, labelcolor=INK, labelsize=TICK_SIZE, length=3)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(RoundTicks(most_ticks, min_n_ticks=3))
        formatter = ScalarFormatter()
        formatter.set_powerlimits((-4, 6))
        axis.set_major_formatter(formatter)
        axis.get_offset_text().set(size=NOTE_SIZE, color=INK)
    return axes


def _share(axes: Axes) -> tuple[float, float]:
    """The panel's part of the figure's width and of its height."""
    if (cell := axes.get_subplotspec()) is None:
        return 1, 1
    rows, columns = cell.get_gridspec().get_geometry()
    return len(cell.colspan) / columns, len(cell.rowspan) / rows


def _grow(axes: Axes, width: float = 0, height: float = 0) -> None:
    """Give the panel at least these inches. A figure that the user made keeps its size."""
    if isinstance(figure := axes.figure, Figure):
        wanted = np.divide((width, height), _share(axes)) + figure.reserved
        figure.set_size_inches(*np.maximum(figure.get_size_inches(), wanted))


def _reserve(axes: Axes, purpose: str, width: float = 0, height: float = 0) -> None:
    """Add inches beside the panel's column, and below its row."""
    if isinstance(figure := axes.figure, Figure) and (cell := axes.get_subplotspec()):
        figure.reserve((purpose, "column", cell.colspan[-1]), width=width)
        figure.reserve((purpose, "row", cell.rowspan[-1]), height=height)


def _longest(texts: Sequence[str]) -> float:
    return max((inches_of(str(text), TICK_SIZE) for text in texts), default=0)


def _list_height(count: int, lines: float = 1) -> float:
    return _MARGINS + lines * _ROW * min(count, _MOST_NAMES)


def _named_places(count: int) -> range:
    return range(0, count, max(1, math.ceil(count / _MOST_NAMES)))
