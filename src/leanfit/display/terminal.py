"""Blocks as lines of text: plain for `str()`, and lightly styled for a terminal."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from leanfit.display.blocks import (
    Block,
    Bullets,
    Code,
    Facts,
    Grid,
    Heading,
    Note,
    Paragraph,
)
from leanfit.display.colours import load_rich
from leanfit.display.grids import panels, shown
from leanfit.display.text import (
    encodable,
    one_line,
    printable,
    width_of,
    wrap,
    wrap_items,
    wrap_terms,
)

_WIDTH = 88
_WIDEST_PROSE = 100  # a wide terminal helps a table, but long lines of prose are hard to follow


def to_text(blocks: Iterable[Block], width: int = _WIDTH) -> str:
    """Lay the blocks out as plain text, without their pictures or a final newline."""
    return "\n".join(line.text for line in _Layout(width).lines(blocks))


def show(blocks: Iterable[Block], stderr: bool = False) -> None:
    """Print the blocks at the terminal's width. Piped output is that of `to_text`."""
    load_rich()
    from rich.console import Console
    from rich.segment import Segment, Segments
    from rich.style import Style

    console = Console(stderr=stderr, force_jupyter=False)
    layout = _Layout(console.width if console.is_terminal else _WIDTH, console.encoding)
    segments = []
    for text, style in layout.lines(blocks):
        # Rich prints segments as they are, with no markup, emoji or wrapping of its own.
        segments += [Segment(text, Style.parse(style)), Segment.line()]
    console.print(Segments(segments), crop=False, end="")


class _Line(NamedTuple):
    text: str
    style: str = "none"


def _styled(texts: Iterable[str], style: str = "none") -> list[_Line]:
    return [_Line(text.rstrip(), style) for text in texts]


@dataclass(frozen=True)
class _Layout:
    width: int
    encoding: str = "utf-8"

    def lines(self, blocks: Iterable[Block]) -> Iterator[_Line]:
        previous = None
        for block in blocks:
            if lines := self._block(block):
                if previous and not (isinstance(previous, Heading) and previous.level > 1):
                    yield _Line("")
                yield from lines
                previous = block

    def _block(self, block: Block) -> list[_Line]:
        match block:
            case Heading(text, level):
                title = wrap(self._cell(text), self.width)
                rule = ("=" if level == 1 else "-") * max(map(width_of, title))
                return _styled(title, "bold") + _styled([rule], "dim")
            case Paragraph(text):
                return _styled(self._prose(text))
            case Note(text, is_alarm=True):
                return _styled(self._prose(text, "!! ", "   "), "bold red")
            case Note(text):
                return _styled(self._prose(text, "! ", "  "), "yellow")
            case Bullets(points):
                return _styled(line for text in points for line in self._prose(text, "- ", "  "))
            case Code(text, language) if language:
                return _styled(self._safe(text).splitlines())
            case Code(text):
                return _styled(wrap_terms(self._safe(text), self.width, "  "))
            case Facts(items):
                facts = (self._cell(f"{name}: {value}") for name, value in items.items() if value)
                return _styled(wrap_items(facts, self.width, gap="   "))
            case Grid():
                return self._grid(block)
        return []

    def _grid(self, grid: Grid) -> list[_Line]:
        fields = shown(grid, self._cell)
        lines = _styled(self._prose(grid.caption), "bold")
        for place, panel in enumerate(panels(fields, self.width)):
            if place:
                lines.append(_Line(""))
            lines += _styled(panel.header, "bold") + _styled(panel.body)
        return lines + _styled(self._prose(grid.footnote), "dim")

    def _prose(self, text: str, first: str = "", rest: str = "") -> list[str]:
        lines: list[str] = []
        for line in self._safe(text).splitlines():
            lines += wrap(line, min(self.width, _WIDEST_PROSE), rest if lines else first, rest)
        return lines

    def _cell(self, text: str) -> str:
        return self._safe(one_line(text))

    def _safe(self, text: str) -> str:
        # Stand-ins change a text's width, so they go in before anything is measured.
        text = printable(text)
        return text if self.encoding.startswith("utf") else encodable(text, self.encoding)
