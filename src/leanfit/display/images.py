"""Figures as small PNG files, made quickly."""

import base64
import io
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from leanfit.display.blocks import Block, Picture

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from PIL.Image import Image

_DPI = 192  # twice the 96 pixels of a CSS inch, so that a picture is sharp on a dense screen

Images: TypeAlias = dict["Figure", "Png"]


class Png(NamedTuple):
    data: bytes
    width: float  # inches
    height: float

    @property
    def url(self) -> str:
        """An address that holds the image itself."""
        return "data:image/png;base64," + base64.b64encode(self.data).decode()


def images_of(blocks: Iterable[Block]) -> Images:
    """Every picture's image. One is compressed on a second core while the next is drawn."""
    figures = dict.fromkeys(block.figure for block in blocks if isinstance(block, Picture))
    with ThreadPoolExecutor(1) as pool:
        jobs = {figure: pool.submit(_compressed, _drawn(figure)) for figure in figures}
    return {figure: job.result() for figure, job in jobs.items()}


def _drawn(figure: "Figure") -> "Image":
    """Draw once, where `savefig` would draw twice and obey the user's `savefig.*` settings."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from PIL import Image

    own_canvas, own_dpi = figure.canvas, figure.dpi
    try:
        canvas = FigureCanvasAgg(figure)
        figure.dpi = _DPI
        pixels, size = canvas.print_to_buffer()  # type: ignore[no-untyped-call]
    finally:
        figure.set_canvas(own_canvas)
        figure.dpi = own_dpi
    return Image.frombuffer("RGBA", size, pixels)


def _compressed(drawing: "Image") -> Png:
    from PIL import Image

    paper = Image.new("RGB", drawing.size, "white")
    paper.paste(drawing, mask=drawing)
    # A palette more than halves the file. The quicker octree would turn faint bands white.
    indexed = paper.quantize(256, Image.Quantize.MAXCOVERAGE)
    buffer = io.BytesIO()
    indexed.save(buffer, "png", dpi=(_DPI, _DPI))
    return Png(buffer.getvalue(), paper.width / _DPI, paper.height / _DPI)
