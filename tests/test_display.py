import io
import math
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from leanfit import display as d
from leanfit.display.html import page_html
from leanfit.errors import LeanfitError

AWKWARD = "[/bold] :smile: \x1b[31m <b>&\n$a_b^$"


def every_block(text):
    grid = d.Grid([d.labels(text, [text]), d.numbers("x", [1.5])], text, text)
    prose = [kind(text) for kind in (d.Heading, d.Paragraph, d.Note, d.Code)]
    return [*prose, d.Facts({text: text}), grid]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (None, ""),
        (math.nan, ""),
        (-math.inf, "-Inf"),
        (-0.0, "0"),
        (100, "100"),
        (0.5, "0.5"),
        (-3.14159, "-3.142"),
        (9.99999, "10"),
        (1234567.8, "1234568"),
        (0.00012344, "0.0001234"),
        (1.5e-10, "1.5e-10"),
        (np.float32(2e20), "2e+20"),
    ],
)
def test_number(value, text):
    assert d.number(value) == text


def test_small_formats():
    assert d.p_values("p", [0, 0.0001, 0.04321, None]).cells == ("<0.0001", "0.0001", "0.0432", "")
    assert d.percents("", np.array([0.1234, -1e-9, np.nan])).cells == ("12.3%", "0.0%", "")
    assert d.counts("df", [3, 1200.0, math.nan]).cells == ("3", "1200", "")
    assert d.stars([0.0009, 0.001, 0.04, 0.05, 0.1, None]).cells == ("***", "**", "*", ".", "", "")
    assert d.numbers("", [-0.001, 12.345], decimals=1).cells == ("0.0", "12.3")
    assert d.numbers("", [37.2273, -3.8778, -0.03177]).cells == ("37.2273", "-3.8778", "-0.0318")


@settings(deadline=None)
@given(st.lists(st.floats(-1e300, 1e300), max_size=6))
def test_a_column_keeps_three_digits_and_aligns_its_points(values):
    cells = d.numbers("x", values).cells
    assert [float(cell) for cell in cells] == pytest.approx(values, rel=0.0051, abs=0)
    assert len({len(cell) - cell.index(".") for cell in cells if "." in cell}) <= 1


def test_layout():
    p = [0.00001, 0.2]
    fields = [d.labels("Term", ["体重", "x"]), d.numbers("Estimate", [12.5, -1.25]), d.stars(p)]
    blocks = [d.Heading("Fit", 1), d.Grid(fields), d.Facts({"S": "2", "n": "9"}), d.Note("Look.")]
    assert d.to_text(blocks).splitlines() == [
        "Fit",
        "===",
        "",
        "Term  Estimate",
        "体重     12.50  ***",
        "x        -1.25",
        "",
        "S: 2   n: 9",
        "",
        "! Look.",
    ]


def test_a_formula_breaks_between_terms():
    formula = "y ~ " + " + ".join(f"I(x{i} - `a + b`)" for i in range(9))
    first, *rest = d.to_text([d.Code(formula)], 44).splitlines()
    assert all(line.startswith("      + I(") for line in rest)
    assert " ".join(line.strip() for line in [first, *rest]) == formula


@pytest.mark.parametrize("width", [40, 60, 88])
def test_a_wide_grid_splits_and_loses_no_digit(width):
    columns = [d.numbers(f"column{i}", [123456.789 + i, 0.00123 * i]) for i in range(1, 10)]
    text = d.to_text([d.Grid([d.labels("Term", ["a", "体重" * 30]), *columns])], width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert text.count("Term") > 1
    assert all(cell.strip() in text.split() for column in columns for cell in column.cells)


def test_long_text_wraps_before_a_grid_splits():
    fields = [d.labels("Check", ["a"]), d.labels("Advice", ["word " * 40]), d.counts("n", [7])]
    text = d.to_text([d.Grid(fields)], 50)
    assert (text.count("Check"), text.count("word")) == (1, 40)
    assert max(map(len, text.splitlines())) <= 50


def test_empty_blocks_leave_no_trace():
    blocks = [d.Grid([]), d.Paragraph(""), d.Facts({}), d.Code("")]
    assert d.to_text(blocks) == ""
    assert "<p" not in d.to_html(blocks[:3])


def test_users_text_shows_as_typed(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    d.show(every_block(AWKWARD))
    printed = capsys.readouterr().out
    assert printed == d.to_text(every_block(AWKWARD)) + "\n"
    assert "\x1b" not in printed
    assert r"[/bold] :smile: \x1b[31m <b>&\n$a_b^$  1.500" in printed
    assert d.printable("a\r\x9b\u202e\nb") == "a\\r\\x9b\\u202e\nb"


@pytest.mark.parametrize(("encoding", "header"), [("ascii", "R^2"), ("cp1252", "R²")])
def test_a_narrow_encoding_keeps_the_columns_aligned(monkeypatch, encoding, header):
    stream = io.TextIOWrapper(io.BytesIO(), encoding)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr(sys, "stdout", stream)
    d.show([d.Grid([d.labels("α", ["体"]), d.numbers("R²", [0.5])])])
    stream.seek(0)
    top, row = stream.read().splitlines()
    assert top.split() == ["alpha", header]
    assert len(top) == len(row)


def test_html_escapes_everything():
    fragment = d.to_html(every_block(AWKWARD))
    page = page_html(d.Page(AWKWARD, [], [(AWKWARD, every_block(AWKWARD))], AWKWARD))
    for html in (fragment, page):
        assert "<b>" not in html
        assert "\x1b" not in html
        assert "&lt;b&gt;&amp;" in html
    assert "mathjax_ignore" in fragment
    assert "<code>&lt;x&gt;</code> rises" in d.to_html([d.Paragraph("`<x>` rises")])


def test_a_page_nests_headings_and_embeds_pictures():
    from matplotlib.figure import Figure

    picture = d.Picture(Figure((1, 1)), 'A "plot"')
    parts = [d.Heading("Fit", 1), d.Heading("Part"), picture, picture]
    page = page_html(d.Page("Title", [], [("One", parts), ("Two", [d.Heading("Part")])]))
    assert re.findall(r"<h(\d)>", page) == list("123423")
    assert page.count('class="lf-pictures"') == 1
    assert page.count("data:image/png;base64,iVBOR") == page.count("A &#34;plot&#34;") == 2
    assert "http" not in re.sub(r"base64,\S+", "", page)
    assert d.to_text([picture]) == ""


def test_document():
    sentence = "Each of these words is in the text. " * 5
    document = d.Document([d.Paragraph(sentence)])
    assert repr(document) == str(document) == d.to_text(document.blocks)
    assert sentence in document
    assert "absent" not in document
    assert sentence in document._repr_html_()
    assert pickle.loads(pickle.dumps(document)) == document
    with pytest.raises(AttributeError):
        document.blocks = ()


def test_write_whole(tmp_path):
    path, ordinary = tmp_path / "report.html", tmp_path / "ordinary"
    ordinary.touch()
    d.write_whole(path, "old")
    d.write_whole(str(path), "R² 体")
    assert path.read_bytes() == "R² 体".encode()
    assert path.stat().st_mode == ordinary.stat().st_mode


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "report.html"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(LeanfitError, match="no space left"):
        d.write_whole(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), (Path("a", "b"), "no folder")])
def test_a_bad_path_is_explained(tmp_path, name, cause):
    with pytest.raises(LeanfitError, match=cause):
        d.write_whole(tmp_path / name, "text")


def test_import_is_cheap():
    heavy = {"docx", "jinja2", "matplotlib", "numpy", "polars", "rich.console"}
    code = f"import sys, leanfit.display; assert not {heavy} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
