"""Tables and sentences, drawn for a terminal, a notebook or a file. It knows no model."""

from leanfit.display.blocks import (
    Block,
    Bullets,
    Code,
    Facts,
    Field,
    Grid,
    Heading,
    Note,
    Page,
    Paragraph,
    Picture,
)
from leanfit.display.document import Document
from leanfit.display.files import require_writable, write_whole
from leanfit.display.html import to_html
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
    remarks,
    stars,
)
from leanfit.display.pages import require_page_format, write_page
from leanfit.display.tables import to_csv, to_grid
from leanfit.display.terminal import show, to_text
from leanfit.display.text import printable
from leanfit.display.untested import without_tests

__all__ = [
    "STARS_LEGEND",
    "Block",
    "Bullets",
    "Code",
    "Document",
    "Facts",
    "Field",
    "Grid",
    "Heading",
    "Note",
    "Page",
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
    "remarks",
    "require_page_format",
    "require_writable",
    "show",
    "stars",
    "to_csv",
    "to_grid",
    "to_html",
    "to_text",
    "without_tests",
    "write_page",
    "write_whole",
]
