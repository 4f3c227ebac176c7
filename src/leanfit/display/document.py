"""A run of blocks that shows itself wherever it lands: a prompt, `print` or a notebook."""

from collections.abc import Iterable
from dataclasses import dataclass

from leanfit.display.blocks import Block
from leanfit.display.html import to_html
from leanfit.display.terminal import to_text


@dataclass(frozen=True, init=False, repr=False)
class Document:
    """What `summary()` and `explain()` return. `str()` gives its text."""

    blocks: tuple[Block, ...]

    def __init__(self, blocks: Iterable[Block]) -> None:
        object.__setattr__(self, "blocks", tuple(blocks))

    def __str__(self) -> str:
        return to_text(self.blocks)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return to_html(self.blocks)

    def to_html(self) -> str:
        """A fragment of HTML, with styles that touch nothing around it."""
        return to_html(self.blocks)

    def to_markdown(self) -> str:
        """GitHub-flavoured Markdown."""
        from leanfit.display.markdown import to_markdown

        return to_markdown(self.blocks)

    def to_latex(self) -> str:
        """A fragment of LaTeX, whose tables need the booktabs package."""
        from leanfit.display.latex import to_latex

        return to_latex(self.blocks)

    def __contains__(self, phrase: str) -> bool:
        """Whether the text holds `phrase`, wherever its lines happen to break."""
        return " ".join(phrase.split()) in " ".join(str(self).split())
