"""Read back what a figure shows."""

import numpy as np
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.text import Text


def dots(axes, layer=0):
    """The x and y of one scatter."""
    scatters = [each for each in axes.collections if isinstance(each, PathCollection)]
    return np.asarray(scatters[layer].get_offsets()).T


def lines(axes):
    """The x and y of each fitted line, which unlike a band's edge has a marker for the key."""
    return [line.get_xydata().T for line in axes.lines if line.get_marker() != "None"]


def band_at(axes, x):
    """The lower and upper ends of the first shaded band."""
    band = next(each for each in axes.collections if isinstance(each, PolyCollection))
    corners = band.get_paths()[0].vertices
    heights = corners[corners[:, 0] == x, 1]
    return heights.min(), heights.max()


def words(figure):
    """All the text, with wrapped lines joined."""
    figure.draw_without_rendering()
    return " | ".join(text.get_text().replace("\n", " ") for text in figure.findobj(Text))
