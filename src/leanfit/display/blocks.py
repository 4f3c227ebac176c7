"""The pieces of a document. Results describe themselves in these, and renderers draw them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALARM = "Warning."  # opens an alarm on a page
_DEEPEST = 6  # HTML and Markdown have no lower heading


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2  # 1 titles a result, and 2 a part of it


@dataclass(frozen=True)
class Paragraph:
    """Sentences. Text between backquotes is a name, which a page sets in a fixed font."""

    text: str
    is_test: bool = False  # a step in a test of a hypothesis


@dataclass(frozen=True)
class Note:
    """A paragraph that the reader should not miss."""

    text: str
    is_alarm: bool = False  # a failed check, which is marked by more than its colour


@dataclass(frozen=True)
class Bullets:
    """A list, each item of which is written as a paragraph is."""

    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    """A formula or an equation. With a language it is a script, whose lines are never broken."""

    text: str
    language: str = ""


@dataclass(frozen=True)
class Facts:
    """A few named figures, such as S and R²."""

    items: Mapping[str, str]


@dataclass(frozen=True)
class Field:
    """One column of a grid, with its cells already formatted."""

    header: str
    cells: Sequence[str]
    numeric: bool = True  # numbers align right and never wrap
    is_prose: bool = False  # each cell is written as a paragraph is
    is_test: bool = False  # p-values, or marks that stand for them


@dataclass(frozen=True)
class Grid:
    """A table. Its first field labels the rows."""

    fields: Sequence[Field]
    caption: str = ""
    footnote: str = ""
    is_test: bool = False  # it has no use without its p-values


@dataclass(frozen=True)
class Picture:
    figure: "Figure"
    alt: str
    caption: str = ""


Block: TypeAlias = Heading | Paragraph | Note | Bullets | Code | Facts | Grid | Picture


@dataclass(frozen=True)
class Page:
    """A whole document: the title, the lead, then each section under its name."""

    title: str
    lead: Sequence[Block]
    sections: Sequence[tuple[str, Sequence[Block]]]
    footer: str = ""

    def flattened(self) -> list[Block]:
        """The page as one run, in which the title has level 1 and each section level 2."""
        blocks = [Heading(self.title, 1), *nested(self.lead, 2)]
        for name, section in self.sections:
            blocks += [Heading(name, 2), *nested(section, 3)]
        return [*blocks, Paragraph(self.footer)]


def nested(blocks: Iterable[Block], top: int) -> list[Block]:
    """The blocks with their headings renumbered to start at `top` and to skip no level."""
    above: list[int] = []
    renumbered: list[Block] = []
    for block in blocks:
        if isinstance(block, Heading):
            above = [*(level for level in above if level < block.level), block.level]
            block = replace(block, level=min(top + len(above) - 1, _DEEPEST))
        renumbered.append(block)
    return renumbered
