"""A drawn tree, its pruning path, and a table of classes against predictions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from numpy.typing import NDArray

from leanfit.charts.figure import Figure
from leanfit.charts.scales import whole_ticks
from leanfit.charts.style import (
    BLUE,
    GREY,
    INK,
    NOTE_SIZE,
    PALETTE,
    TICK_SIZE,
    VERMILION,
    label,
    name_columns,
    name_rows,
    panels,
)
from leanfit.charts.text import fit, literal

_COLUMN, _ROW = 1.05, 1.0  # inches for each leaf, and for each level of depth
_MOST_COUNTED = 12  # classes, up to which each cell shows its count


class Box(NamedTuple):
    """A node. A leaf has a colour's place in the palette, and a strength from 0 to 1."""

    lines: Sequence[str]
    answer: str = ""  # on the way to it
    children: Sequence["Box"] = ()
    colour: int = 0
    strength: float = 0.0

    @property
    def width(self) -> int:
        return sum(child.width for child in self.children) or 1

    @property
    def depth(self) -> int:
        return max((child.depth + 1 for child in self.children), default=0)


def drawn_tree(root: Box) -> Figure:
    """Questions from the top down, with the leaves in one row."""
    figure, (axes,) = panels(1)
    width, depth = root.width, root.depth
    figure.set_size_inches(max(width * _COLUMN, 5.0), depth * _ROW + 1.1)
    axes.set_axis_off()
    axes.set(xlim=(-0.55, width - 0.45), ylim=(depth + 0.5, -0.25))
    column = figure.get_figwidth() / width

    def write(x: float, y: float, lines: Sequence[str], room: float, **box: str) -> None:
        is_answer = "edgecolor" not in box
        size = NOTE_SIZE if is_answer else TICK_SIZE
        style = {"boxstyle": "round,pad=0.15" if is_answer else "round,pad=0.3", "linewidth": 0.8}
        axes.text(
            x, y, "\n".join(fit(line, room, size, 2) for line in lines), size=size, color=INK,
            bbox=style | {"facecolor": "white", "edgecolor": "none"} | box,
            ha="center", va="center", in_layout=False, **literal(),
        )  # fmt: skip

    def place(node: Box, first: int, level: int) -> tuple[float, float]:
        if not node.children:
            colour = PALETTE[node.colour % len(PALETTE)]
            tint = to_hex(tuple(1 - (0.08 + 0.42 * node.strength) * (1 - np.array(to_rgb(colour)))))
            write(first, depth + 0.1, node.lines, 0.8 * column, facecolor=tint, edgecolor=colour)
            return first, depth
        starts = first, first + node.children[0].width
        ends = [
            place(child, at, level + 1) for child, at in zip(node.children, starts, strict=True)
        ]
        middle, gap = (ends[0][0] + ends[1][0]) / 2, (ends[1][0] - ends[0][0]) * column
        for (x, y), child in zip(ends, node.children, strict=True):
            axes.plot([middle, x, x], [level, level, y], color=GREY, linewidth=0.9)
            write(x, level + 0.45, [child.answer], min(0.9 * gap, 0.9 * child.width * column, 2))
        write(middle, level, node.lines, min(gap + 0.5 * column, 2.2), edgecolor=GREY)
        return middle, level

    place(root, 0, 0)
    return figure


def pruning_curve(
    axes: Axes, sizes: NDArray[np.intp], errors: NDArray[np.float64], limit: float, own: int
) -> None:
    """`errors` has rows for the fitted error, the held-out error, and its standard error."""
    fitted, held, spread = errors
    axes.fill_between(sizes, held - spread, held + spread, color=BLUE, alpha=0.15, linewidth=0)
    axes.plot(sizes, held, "o-", color=BLUE, markersize=4 if len(sizes) < 40 else 0)
    axes.plot(sizes, fitted, "--", color=GREY, linewidth=1)
    axes.axhline(limit, color=GREY, linewidth=0.9, linestyle=":")
    axes.plot(sizes[own], held[own], "D", color=VERMILION, markersize=7)
    axes.set_ylim(bottom=0)
    if sizes[-1] > 40:
        axes.set_xscale("log")
    else:
        whole_ticks(axes)
    label(axes, "Leaves", "Error, relative to no split")


def confusion(
    axes: Axes, observed: NDArray[np.float64], predicted: NDArray[np.float64], names: Sequence[str]
) -> None:
    """Classes are given by their positions. A cell is shaded by its share of its row."""
    size = len(names)
    cells = (observed * size + predicted).astype(np.intp)
    counts = np.bincount(cells, minlength=size * size).reshape(size, size)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1.7, aspect="auto")
    axes.grid(False)
    for (row, column), count in np.ndenumerate(counts) if size <= _MOST_COUNTED else ():
        axes.text(column, row, f"{count:,}", ha="center", va="center", size=TICK_SIZE, color=INK)
    name_rows(axes, names)
    name_columns(axes, names)
    label(axes, "Predicted", "Observed")
