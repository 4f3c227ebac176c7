"""Blocks as HTML: a fragment for a notebook, or a whole page that needs no other file."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby
from typing import TYPE_CHECKING

from leanfit.display.blocks import ALARM, Block, Field, Page, Picture, nested
from leanfit.display.grids import column_widths, shown
from leanfit.display.images import images_of
from leanfit.display.numbers import unpadded
from leanfit.display.text import one_line, printable, spans, terms_of, width_of

if TYPE_CHECKING:
    from jinja2 import Environment

_PAPER_WIDTH = 88  # digits that cross a printed page, in the widest of the usual fonts
_WIDEST_HALF = 7.0  # inches; a wider figure would be unreadable in half of a page
_LONG_TEXT = 28  # characters; a column of shorter text is never wrapped


def to_html(blocks: Iterable[Block]) -> str:
    """A fragment whose styles touch nothing around it, and follow the notebook's theme."""
    blocks = list(blocks)
    template = _environment().get_template("fragment.html")
    return template.render(blocks=blocks, images=images_of(blocks))


def page_html(page: Page) -> str:
    """A self-contained page: the title, the lead, the contents, then the sections."""
    template = _environment().get_template("page.html")
    return template.render(page=page, images=images_of(page.flattened()))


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
        nested=nested,
        spans=spans,
        terms=terms_of,
        around_figures=re.compile(r"(\b\w [<=] -?[\d.]*\d)").split,  # "p < 0.001" keeps to a line
        shown=shown,
        rows=_rows,
        style=_style,
        print_scale=_print_scale,
    )
    environment.globals["alarm"] = ALARM
    environment.tests.update(wide=_is_wide, long=_is_long)
    return environment


def _runs(blocks: Sequence[Block]) -> list[tuple[str, list[Block]]]:
    """Neighbouring blocks of one kind, under that kind's name. Wide pictures make their own run."""
    runs = groupby(blocks, lambda block: (type(block).__name__, _is_wide(block)))
    return [(kind, list(run)) for (kind, _), run in runs]


def _rows(fields: Sequence[Field]) -> list[tuple[str, ...]]:
    columns = (map(_aligned, field.cells) if field.numeric else field.cells for field in fields)
    return list(zip(*columns, strict=True))


def _style(field: Field) -> str:
    if field.numeric:
        return "lf-number"
    if field.is_prose:
        return "lf-long lf-prose"
    return "lf-long" if any(map(_is_long, field.cells)) else "lf-short"


def _is_long(text: str) -> bool:
    return width_of(text) > _LONG_TEXT


def _aligned(cell: str) -> str:
    """Turn the padding that aligns points into spaces as wide as a point and as digits."""
    text, padding = unpadded(cell)
    return text + padding.replace(".", "\N{PUNCTUATION SPACE}").replace("0", "\N{FIGURE SPACE}")


def _print_scale(fields: Sequence[Field]) -> float:
    """How far a table must shrink to fit on paper, which cannot scroll."""
    width = sum(column_widths(fields, _PAPER_WIDTH)) + 2 * len(fields)
    return round(min(1, _PAPER_WIDTH / width), 2)


def _is_wide(block: Block) -> bool:
    return isinstance(block, Picture) and block.figure.get_figwidth() > _WIDEST_HALF
