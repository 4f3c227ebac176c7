"""Blocks as GitHub-flavoured Markdown."""

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from leanfit.display.blocks import (
    ALARM,
    Block,
    Bullets,
    Code,
    Facts,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    Picture,
    nested,
)
from leanfit.display.grids import shown
from leanfit.display.images import images_of
from leanfit.display.text import code_lines, one_line, spans, width_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Marks that are harmless where they stand, as in `body_mass` or `<0.001`, stay easy to read.
_MARKUP = re.compile(
    r"[\\`*\[\]|~$^@#{]|<(?![\d ])|&(?=[\w#])|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
)
_OPENS_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[-+=>:]))", re.MULTILINE)
_LOST_SPACE = re.compile(r"^ | $|(?<= ) ", re.MULTILINE)
_CODE_WIDTH = 88  # a fenced block scrolls, and does not wrap
_WIDEST_PADDING = 40  # characters; one long cell should not stretch every line of the source


def to_markdown(
    blocks: Iterable[Block], links: Mapping["Figure", str] | None = None, top: int = 2
) -> str:
    """Markdown whose highest heading has level `top`. Without `links`, figures are embedded."""
    blocks = nested(blocks, top)
    if links is None:
        links = {figure: png.url for figure, png in images_of(blocks).items()}
    parts = (_block(block, links) for block in blocks)
    return "\n".join(f"{part}\n" for part in parts if part)


def _block(block: Block, links: Mapping["Figure", str]) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_prose(one_line(text))}"
        case Paragraph(text):
            return _prose(text)
        case Note(text, is_alarm):
            return _indented((f"**{ALARM}** " if is_alarm else "") + _prose(text), "> ", "> ")
        case Bullets(points):
            return "\n".join(_indented(_prose(text), "- ", "  ") for text in points)
        case Code(text, language):
            return text and _fenced("\n".join(code_lines(block, _CODE_WIDTH)), language or "text")
        case Facts(items):
            facts = (f"{_cell(name)}: **{_cell(v.strip())}**" for name, v in items.items() if v)
            return _OPENS_BLOCK.sub(r"\1\\", " · ".join(facts))
        case Grid(_, caption, footnote):
            parts = [_marked(caption, "**"), _table(shown(block)), _prose(footnote)]
            return "\n\n".join(filter(None, parts))
        case Picture(figure, alt, caption):
            return (
                f"![{_escaped(one_line(alt))}]({links[figure]})\n\n{_marked(caption, '*')}".strip()
            )


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _cell(text: str) -> str:
    return _LOST_SPACE.sub("&nbsp;", _escaped(one_line(text)))


def _remark(text: str) -> str:
    # In a table, even a name's bars must be escaped.
    return "".join(
        _name(part).replace("|", r"\|") if is_name else _escaped(part)
        for part, is_name in spans(text)
    )


def _prose(text: str) -> str:
    marked = "".join(_name(part) if is_name else _escaped(part) for part, is_name in spans(text))
    lines = _OPENS_BLOCK.sub(r"\1\\", marked.strip()).split("\n")
    return "\\\n".join(re.sub("^ ", "&nbsp;", line) for line in lines)


def _name(text: str) -> str:
    # A reader drops one space from each end, if both ends have one.
    return f"` {text} `" if text[0] == text[-1] == " " and text.strip() else f"`{text}`"


def _marked(text: str, mark: str) -> str:
    return text.strip() and f"{mark}{_prose(text)}{mark}"


def _indented(text: str, first: str, rest: str) -> str:
    return text and first + text.replace("\n", f"\n{rest}")


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence + language, text, fence])


def _table(fields: list[Field]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in zip(*map(_column, fields), strict=True))


def _column(field: Field) -> list[str]:
    """The header, the rule and the cells, padded so that the source reads as a table too."""
    cells = map(str.strip, field.cells) if field.numeric else field.cells
    texts = [_cell(field.header), *map(_remark if field.is_prose else _cell, cells)]
    width = min(max(3, *map(width_of, texts)), _WIDEST_PADDING)
    gaps = (" " * (width - width_of(text)) for text in texts)
    header, *body = (
        gap + text if field.numeric else text + gap for text, gap in zip(texts, gaps, strict=True)
    )
    return [header, "-" * (width - 1) + (":" if field.numeric else "-"), *body]
