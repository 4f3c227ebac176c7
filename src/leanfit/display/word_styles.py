"""An empty Word document with its page, styles and properties set."""

from datetime import UTC, datetime
from typing import Any

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor

_PAPER, _MARGIN = (Mm(210), Mm(297)), Mm(22)
TEXT_WIDTH = _PAPER[0].pt - 2 * _MARGIN.pt
TEXT_HEIGHT = _PAPER[1].pt - 2 * _MARGIN.pt
TABLE_SIZE = 9  # points, as are the two above

_BODY, _FIXED = "Calibri", "Consolas"
_NAVY, _GREY = "12395B", "59636E"
_LONGEST_PROPERTY = 255


def element(tag: str, inside: str = "", attributes: str = "") -> Any:
    """A piece of WordprocessingML, for what python-docx has no method for."""
    return parse_xml(f"<w:{tag} {nsdecls('w')} {attributes}>{inside}</w:{tag}>")


def new_document(title: str) -> Document:
    document = docx.Document()
    _describe(document, title)
    _set_page(document)
    _set_styles(document)
    return document


def _describe(document: Document, title: str) -> None:
    """Replace what the library's template says about itself."""
    properties = document.core_properties
    properties.title = title[:_LONGEST_PROPERTY]
    properties.author = properties.last_modified_by = properties.comments = ""
    properties.created = properties.modified = datetime.now(UTC)
    links = document.part.package.rels
    for key in [key for key, link in links.items() if link.reltype == RELATIONSHIP_TYPE.THUMBNAIL]:
        del links[key]
    # The template is of Word 2010, and would open in "Compatibility Mode".
    for setting in document.settings.element.iter(qn("w:compatSetting")):
        if setting.get(qn("w:name")) == "compatibilityMode":
            setting.set(qn("w:val"), "15")


def _set_page(document: Document) -> None:
    page = document.sections[0]
    page.page_width, page.page_height = _PAPER
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = _MARGIN
    foot = page.footer.paragraphs[0]
    foot.alignment = WD_ALIGN_PARAGRAPH.CENTER
    foot._p.append(element("fldSimple", "<w:r><w:t>1</w:t></w:r>", 'w:instr="PAGE"'))


def _set_styles(document: Document) -> None:
    def style(name: str, size: float, before: int, after: int, colour: str = "") -> Any:
        styles: Any = document.styles
        if name not in styles:
            styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH).base_style = styles["Normal"]
        chosen = styles[name]
        chosen.font.size = Pt(size)
        chosen.paragraph_format.space_before = Pt(before)
        chosen.paragraph_format.space_after = Pt(after)
        if colour:
            chosen.font.color.rgb = RGBColor.from_string(colour)
        return chosen

    style("Normal", 10.5, 0, 7).font.name = _BODY
    style("Title", 22, 0, 12, _NAVY)
    for level, size in enumerate((15, 12, 11), 1):
        style(f"Heading {level}", size, 22 - 4 * level, 5, _NAVY)
    legend = style("Caption", 9.5, 4, 8, _GREY)
    legend.font.bold, legend.paragraph_format.alignment = False, WD_ALIGN_PARAGRAPH.CENTER
    style("Table Note", 8.5, 0, 10, _GREY).paragraph_format.space_before = Pt(3)
    style("Table Text", TABLE_SIZE, 1, 1).paragraph_format.line_spacing = 1
    caption = style("Table Caption", 10, 8, 3)
    caption.font.bold = caption.paragraph_format.keep_with_next = True
    style("Figure", 10.5, 6, 4).paragraph_format.alignment = WD_ALIGN_PARAGRAPH.CENTER
    _box(style("Note", 10.5, 4, 8), "FDF5E5", "E69F00", ["left"])
    _box(style("Alarm", 10.5, 4, 8), "FCF1EA", "D55E00", ["top", "left", "bottom", "right"])
    code = style("Code", 9, 4, 8)
    _box(code, "F3F4F6", "F3F4F6", ["top", "left", "bottom", "right"])
    name = document.styles.add_style("Name", WD_STYLE_TYPE.CHARACTER)
    for fixed in (code, name):
        fixed.font.name, fixed.font.no_proof = _FIXED, True
    # A reader that lacks the font then knows to choose another of fixed pitch.
    _declare_fixed_pitch(document)


def _declare_fixed_pitch(document: Document) -> None:
    fonts = document.part.part_related_by(RELATIONSHIP_TYPE.FONT_TABLE)
    entry = f'<w:font w:name="{_FIXED}"><w:family w:val="modern"/><w:pitch w:val="fixed"/></w:font>'
    fonts._blob = fonts.blob.replace(b"</w:fonts>", f"{entry}</w:fonts>".encode())


def _box(style: Any, fill: str, line: str, sides: list[str]) -> None:
    style.paragraph_format.left_indent = style.paragraph_format.right_indent = Pt(6)
    edges = (f'<w:{side} w:val="single" w:sz="12" w:space="4" w:color="{line}"/>' for side in sides)
    # Word demands that these come before the spacing.
    style.element.pPr.insert(0, element("pBdr", "".join(edges)))
    style.element.pPr.insert(1, element("shd", "", f'w:val="clear" w:color="auto" w:fill="{fill}"'))
