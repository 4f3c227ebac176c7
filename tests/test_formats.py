"""Each format is read back by a parser of its own, and must give the text that went in."""

import io
import re
from html.parser import HTMLParser

import docx
import matplotlib as mpl
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from page_support import AWKWARD, grid_of, page_of, picture
from PIL import Image

from leanfit import display as d
from leanfit.display.html import page_html
from leanfit.display.images import images_of
from leanfit.display.text import one_line
from leanfit.display.word import to_word

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>|~$^@#{}&!-+=:.;'\"%1a \n\t\r\x00\x1b\u202e", "&lt;", "<b>", "---", "é"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)
quick = settings(deadline=None, max_examples=150, derandomize=True)
every_text = pytest.mark.parametrize("text", AWKWARD)


class Parsed(HTMLParser):
    """The elements of some HTML in order, each with its attributes and all the text within it."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.elements.append({"tag": tag, "text": "", **dict(attrs)})
        if tag not in ("br", "img", "link", "meta"):
            self._open.append(self.elements[-1])

    def handle_startendtag(self, tag, attrs):
        self.handle_starttag(tag, attrs)

    def handle_endtag(self, tag):
        assert self._open.pop()["tag"] == tag

    def handle_data(self, data):
        for element in self._open:
            element["text"] += data.replace("\N{NO-BREAK SPACE}", " ")

    def values(self, *tags, key="text"):
        return [each[key] for each in self.elements if not tags or each["tag"] in tags]

    @property
    def tags(self):
        return self.values(key="tag")


def from_markdown(blocks):
    return Parsed(MARKDOWN.render(d.Document(blocks).to_markdown()))


def from_word(page):
    return docx.Document(io.BytesIO(to_word(page)))


def latex_of(*blocks):
    return d.Document(blocks).to_latex()


def cells_of(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


@every_text
def test_html_shows_text_as_typed(text):
    page = Parsed(page_html(page_of(text)))
    assert page.tags == Parsed(page_html(page_of("x"))).tags
    assert set(page.values("title", "h1", "h2", "h3", "li", "dt", "dd", "footer")) == {text}
    assert page.values("th", "td") == [text, "x", "Why", text, "-1.500", text]
    assert [code.strip() for code in page.values("pre")] == [text, text]
    assert page.values("img", key="alt") == [text]


@every_text
def test_markdown_shows_text_as_typed(text):
    page = from_markdown(page_of(text).flattened())
    assert page.tags == from_markdown(page_of("x").flattened()).tags
    assert set(page.values("h2", "h3", "h4", "li", "em")) == {text}
    assert page.values("th", "td") == [text, "x", "Why", text, "-1.500", text]
    assert page.values("pre") == [f"{text}\n"] * 2


@every_text
def test_word_shows_text_as_typed(text):
    document = from_word(page_of(text))
    written = {paragraph.text for paragraph in document.paragraphs}
    assert written == {text, f"Warning. {text}", f"{text}: {text}", ""}
    assert cells_of(document.tables[0]) == [[text, "x", "Why"], [text, "-1.500", text]]
    assert document.inline_shapes[0]._inline.docPr.get("descr") == text
    assert document.core_properties.title == text


@quick
@given(texts)
def test_any_label_survives_html_and_markdown(text):
    blocks = [d.Grid([d.labels(text, [text]), d.counts("n", [1])])]
    for parsed in (from_markdown(blocks), Parsed(d.to_html(blocks))):
        assert parsed.values("th", "td") == [one_line(text), "n", one_line(text), "1"]


@quick
@given(texts.filter(lambda text: "`" not in text and text.strip()))
def test_any_name_in_a_sentence_survives_markdown(name):
    sentence = f"Try `{name}` now."
    parsed = from_markdown([d.Paragraph(sentence), d.Grid([d.remarks("Why", [sentence])])])
    assert parsed.values("code") == [one_line(name)] * 2


@quick
@given(texts.filter(lambda text: "`" not in text and text.strip(" \n")))
def test_any_paragraph_stays_one_in_markdown(text):
    parsed = from_markdown([d.Paragraph(text)])
    assert set(parsed.tags) - {"br"} == {"p"}
    assert parsed.values("p")[0].split() == d.printable(text).split()


def test_word_spells_out_what_xml_cannot_hold():
    text = "a\x00\x0b\x1b\ud800\uffff\nb"
    table = from_word(page_of(text)).tables[0]
    assert table.cell(1, 0).text == r"a\x00\x0b\x1b\ud800\uffff\nb"


def test_word_has_real_headings_lists_and_header_rows():
    parts = [d.Heading("Fit", 1), d.Heading("Part"), d.Bullets(["a `b`"]), grid_of("x")]
    document = from_word(d.Page("Title", [], [("One", parts)]))
    styles = [paragraph.style.name for paragraph in document.paragraphs[:5]]
    assert styles == ["Title", "Heading 1", "Heading 2", "Heading 3", "List Bullet"]
    assert document.paragraphs[4].runs[1].style.name == "Name"
    assert [bool(row._tr.xpath(".//w:tblHeader")) for row in document.tables[0].rows] == [1, 0]


def test_word_keeps_tables_and_figures_within_the_margins():
    columns = [d.numbers(f"column{i}", [123456.5 + i]) for i in range(70)]
    wide = d.Grid([d.labels("Term", ["a"]), *columns])
    blocks = [wide, grid_of("word " * 80), picture(size=(12, 1)), picture(size=(1, 14))]
    document = from_word(d.Page("Title", blocks, []))
    page = document.sections[0]
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(column.width for column in table.columns) <= room for table in document.tables)
    assert all(shape.width <= room for shape in document.inline_shapes)
    assert all(shape.height < page.page_height * 0.8 for shape in document.inline_shapes)
    cells = [cell for table in document.tables[:-1] for cell in cells_of(table)[1][1:]]
    assert cells == [column.cells[0] for column in columns]


@pytest.mark.parametrize(
    ("text", "spelt"),
    [
        ("$a_b^$", r"\$a\_b\textasciicircum{}\$"),
        ("<b>a|b", r"\textless{}b\textgreater{}a\textbar{}b"),
        ("[/bold]", "{[}/bold]"),
        (r"\input{x} 5% & #", r"\textbackslash{}input\{x\} 5\% \& \#"),
        ("a--b", "a-{}-b"),
        ("R² χ", r"R\textsuperscript{2} \ensuremath{\chi}"),
        ("a\n\x1b", r"a\textbackslash{}n\textbackslash{}x1b"),
    ],
)
def test_latex_spells_out_a_label(text, spelt):
    assert f"\n{spelt} & 1 \\\\\n" in latex_of(d.Grid([d.labels("", [text]), d.counts("", [1])]))


@quick
@given(texts)
def test_no_text_is_left_active_in_latex(text):
    blocks = [d.Heading(text), d.Paragraph(text), d.Code(text), d.Bullets([text]), grid_of(text)]
    body = re.sub(r"(?m)^% Needs.*|\$-\$|\\[\\&%$#_{}]", "", latex_of(*blocks))
    assert not set(body) & set("%$#_^<|\x00\x1b")
    assert body.count("&") == 4
    assert body.count("{") == body.count("}")


def test_latex_names_the_packages_that_it_needs():
    def needs(grid):
        return re.findall(r"% Needs \\usepackage\{(\w+)", latex_of(grid))

    assert needs(grid_of("x")) == ["booktabs"]
    assert needs(grid_of("word " * 30)) == ["booktabs", "array"]
    assert needs(d.Grid([d.counts("n", range(99))])) == ["booktabs", "longtable"]
    assert "XeLaTeX" in latex_of(d.Paragraph("体重"))


def test_latex_aligns_points_and_has_true_minus_signs():
    table = latex_of(d.Grid([d.counts("n", [-1.25, 3])]))
    assert "$-$1.25 \\\\\n3\\phantom{.00} \\\\" in table


def test_sentences_go_under_their_row_in_a_narrow_terminal():
    fields = [d.labels("Check", ["Constant variance"]), d.labels("Verdict", ["problem"])]
    grid = d.Grid([*fields, d.remarks("Evidence", ["The spread grows with the fitted value."])])
    assert d.to_text([grid], 40).splitlines() == [
        "Check              Verdict",
        "Constant variance  problem",
        "    The spread grows with the fitted",
        "    value.",
    ]
    assert d.to_text([grid], 80).splitlines()[0] == "Check              Verdict  Evidence"


def test_an_image_is_true_to_its_figure_and_leaves_it_unchanged():
    drawn = picture(size=(2, 1))
    drawn.figure.axes[0].axvspan(0, 2, color="#0072b2", alpha=0.06, linewidth=0)
    canvas, dpi = drawn.figure.canvas, drawn.figure.dpi
    with mpl.rc_context({"savefig.bbox": "tight", "savefig.dpi": 10}):
        (png,) = images_of([drawn]).values()
    image = Image.open(io.BytesIO(png.data)).convert("RGB")
    assert image.size == (384, 192)
    np.testing.assert_allclose(image.getpixel((300, 150)), (240, 247, 250), atol=2)
    assert image.getpixel((2, 2)) == (255, 255, 255)
    assert (drawn.figure.canvas, drawn.figure.dpi) == (canvas, dpi)
