"""Tables and sentences, drawn for a terminal or as HTML. This layer knows no model."""

from leanfit.display.blocks import (
    Block,
    Code,
    Facts,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    Picture,
)
from leanfit.display.document import Document
from leanfit.display.files import write_whole
from leanfit.display.html import to_html, to_page
from leanfit.display.numbers import (
    STARS_LEGEND,
    counts,
    labels,
    number,
    numbers,
    p_value,
    p_values,
    percent,
    percents,
    stars,
)
from leanfit.display.terminal import show, to_text
from leanfit.display.text import printable

__all__ = [
    "STARS_LEGEND",
    "Block",
    "Code",
    "Document",
    "Facts",
    "Field",
    "Grid",
    "Heading",
    "Note",
    "Paragraph",
    "Picture",
    "counts",
    "labels",
    "number",
    "numbers",
    "p_value",
    "p_values",
    "percent",
    "percents",
    "printable",
    "show",
    "stars",
    "to_html",
    "to_page",
    "to_text",
    "write_whole",
]
