"""A page as a Word document."""

import io
from collections.abc import Mapping

from docx.shared import Pt
from docx.text.paragraph import Paragraph as WordParagraph

from leanfit.display.blocks import (
    ALARM,
    Block,
    Bullets,
    Code,
    Facts,
    Grid,
    Heading,
    Note,
    Page,
    Paragraph,
    Picture,
)
from leanfit.display.grids import shown
from leanfit.display.images import images_of
from leanfit.display.text import code_lines, one_line, spans
from leanfit.display.word_styles import TEXT_HEIGHT, TEXT_WIDTH, new_document
from leanfit.display.word_tables import tables

_POINTS = 72 * 0.85  # to an inch of a figure, so that its labels are no larger than the text
_CODE_WIDTH = 84  # characters
_TALLEST = TEXT_HEIGHT - 80  # leaves room for a heading and a caption


def to_word(page: Page) -> bytes:
    """The content of a .docx file."""
    writer = _Writer(page)
    for block in page.flattened():
        writer.add(block)
    buffer = io.BytesIO()
    writer.document.save(buffer)
    return buffer.getvalue()


class _Writer:
    def __init__(self, page: Page) -> None:
        self.document = new_document("".join(part for part, _ in spans(one_line(page.title))))
        self._images = images_of(page.flattened())
        # python-docx would search all the styles again for every paragraph and name.
        self._styles = {style.name: style.style_id for style in self.document.styles}

    def add(self, block: Block) -> None:
        match block:
            case Heading(text, level):
                self._prose(one_line(text), "Title" if level == 1 else f"Heading {level - 1}")
            case Paragraph(text) if text:
                self._prose(text, "Normal")
            case Note(text, is_alarm=True):
                self._prose(text, "Alarm", opening=f"{ALARM} ")
            case Note(text):
                self._prose(text, "Note")
            case Bullets(points):
                for text in points:
                    self._prose(text, "List Bullet")
            case Code(text) if text:
                self._paragraph("Code").add_run("\n".join(code_lines(block, _CODE_WIDTH)))
            case Facts(items):
                self._facts({name: value for name, value in items.items() if value})
            case Grid():
                self._grid(block)
            case Picture():
                self._picture(block)

    def _paragraph(self, style: str) -> WordParagraph:
        paragraph = self.document.add_paragraph()
        paragraph._p.style = self._styles[style]
        return paragraph

    def _prose(self, text: str, style: str, opening: str = "") -> None:
        paragraph = self._paragraph(style)
        if opening:
            paragraph.add_run(opening).bold = True
        for part, is_name in spans(text):
            run = paragraph.add_run(part)
            if is_name:
                run._r.style = self._styles["Name"]

    def _facts(self, items: Mapping[str, str]) -> None:
        if items:
            paragraph = self._paragraph("Normal")
            for place, (name, value) in enumerate(items.items()):
                paragraph.add_run(f"{'  ·  ' if place else ''}{one_line(name)}: ")
                paragraph.add_run(one_line(value)).bold = True

    def _grid(self, grid: Grid) -> None:
        if grid.caption:
            self._prose(grid.caption, "Table Caption")
        parts = tables(shown(grid))
        for table in parts:
            # Word joins two tables that have no paragraph between them.
            self._prose(grid.footnote if table is parts[-1] else "", "Table Note")
            self.document.element.body.sectPr.getprevious().addprevious(table)

    def _picture(self, picture: Picture) -> None:
        png = self._images[picture.figure]
        scale = min(_POINTS, TEXT_WIDTH / png.width, _TALLEST / png.height)
        paragraph = self._paragraph("Figure")
        shape = paragraph.add_run().add_picture(io.BytesIO(png.data), Pt(scale * png.width))
        shape._inline.docPr.set("descr", one_line(picture.alt))
        if picture.caption:
            paragraph.paragraph_format.keep_with_next = True
            self._prose(picture.caption, "Caption")
