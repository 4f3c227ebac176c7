"""Blocks as HTML: a fragment for a notebook, or a whole page that needs no other file."""

import base64
import io
import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from leanfit.display.blocks import Block, Field, Grid, Heading, Picture
from leanfit.display.text import one_line, printable

if TYPE_CHECKING:
    from jinja2 import Environment

_DPI = 192  # twice the 96 pixels of a CSS inch, so that a picture is sharp on a dense screen
_WIDEST_HALF = 7.0  # inches; a wider figure would be unreadable in half of a page
_LONG_TEXT = 28  # characters; a column of shorter text is never wrapped


def to_html(blocks: Iterable[Block]) -> str:
    """A fragment whose styles touch nothing around it, and follow the notebook's theme."""
    return _environment().get_template("fragment.html").render(blocks=list(blocks))


def to_page(
    title: str,
    sections: Sequence[tuple[str, Sequence[Block]]],
    lead: Sequence[Block] = (),
    footer: str = "",
) -> str:
    """A self-contained page: the title, the lead, then each section under its name."""
    template = _environment().get_template("page.html")
    return template.render(title=title, sections=sections, lead=lead, footer=footer)


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("leanfit.display"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        printable=printable,
        one_line=one_line,
        runs=_runs,
        top_level=_top_level,
        split_names=_split_names,
        rows=_rows,
        style=_style,
        aligned=_aligned,
        png=_png,
    )
    environment.tests["wide"] = _is_wide
    return environment


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbouring blocks of one kind, under that kind's name."""
    return [(kind.__name__, list(run)) for kind, run in groupby(blocks, type)]


def _top_level(blocks: Sequence[Block]) -> int:
    return min((block.level for block in blocks if isinstance(block, Heading)), default=1)


def _split_names(text: str) -> list[str]:
    """Words and backquoted names in turn, starting with words."""
    return re.split(r"`([^`\n]+)`", text)


def _rows(grid: Grid) -> list[tuple[str, ...]]:
    return list(zip(*(field.cells for field in grid.fields), strict=True))


def _style(field: Field) -> str:
    if field.numeric:
        return "lf-number"
    return "lf-long" if any(len(cell) > _LONG_TEXT for cell in field.cells) else "lf-short"


def _aligned(cell: str) -> str:
    """Turn the padding that aligns points into spaces as wide as a point and as digits."""
    text = cell.rstrip(" ")
    padding = "\N{FIGURE SPACE}" * (len(cell) - len(text))
    if padding and "." not in text:
        padding = "\N{PUNCTUATION SPACE}" + padding[1:]
    return text + padding


def _is_wide(picture: Picture) -> bool:
    return picture.figure.get_figwidth() > _WIDEST_HALF


def _png(picture: Picture) -> dict[str, object]:
    """The picture's bytes in base64, and its size in CSS pixels."""
    buffer = io.BytesIO()
    picture.figure.savefig(buffer, format="png", dpi=_DPI, metadata={"Software": None})
    width, height = (round(inches * _DPI / 2) for inches in picture.figure.get_size_inches())
    return {"data": base64.b64encode(buffer.getvalue()).decode(), "width": width, "height": height}
