"""`lf.export`, and the files that a page is written to."""

import csv
import io
import math
import os
import re
from datetime import date, datetime
from urllib.parse import unquote

import docx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from page_support import AWKWARD, picture

import leanfit as lf
from leanfit import display as d

SUFFIXES = ["csv", "tex", "md", "html", "docx"]
quick = settings(deadline=None, max_examples=60, derandomize=True)


@pytest.fixture(scope="module")
def fit():
    return lf.lm("Volume ~ Girth + Height", lf.dataset("trees"))


def rows_of(text):
    return list(csv.reader(io.StringIO(text, newline="")))


def text_of(path):
    if path.suffix == ".docx":
        return " ".join(docx.Document(path).element.body.xpath("//w:t/text()"))
    return path.read_text(encoding="utf-8-sig")


def contents_of(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def page_with(*ends):
    return d.Page("Title", [picture(end=end) for end in ends], [])


def test_csv_keeps_every_digit(fit, tmp_path):
    assert pl.read_csv(lf.export(fit, tmp_path / "fit.csv")).equals(fit.tidy())


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_other_formats_hold_the_table_as_it_prints(fit, tmp_path, suffix):
    text = text_of(lf.export(fit, tmp_path / f"fit.{suffix}"))
    (printed,) = [b for b in fit.blocks() if getattr(b, "caption", "") == "Coefficients"]
    assert all(cell.strip(" -") in text for cell in printed.fields[1].cells)
    assert "Std. error" in text
    assert "Sum of squares" not in text


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_a_summary_is_exported_whole(fit, tmp_path, suffix):
    text = text_of(lf.export(fit.summary(), tmp_path / f"fit.{suffix}"))
    assert text.index("Linear model") < text.index("Std. error") < text.index("Sum of squares")


def test_a_table_that_prints_in_parts_is_exported_whole(tmp_path):
    text = text_of(lf.export(lf.describe(lf.dataset("trees")), tmp_path / "a.md"))
    assert text.count("| Girth") == 2
    assert "Median" in text


def test_a_test_leaves_out_the_columns_that_it_does_not_fill(tmp_path):
    test = lf.kruskal_test("body_mass_g ~ species", lf.dataset("penguins"))
    text = text_of(lf.export(test, tmp_path / "a.md"))
    assert "<0.0001" in text
    assert "conf_low" not in text


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_table_with_no_rows_keeps_its_header(tmp_path, suffix):
    table = pl.DataFrame(schema={"weight": pl.Float64, "name": pl.String})
    assert "weight" in text_of(lf.export(table, tmp_path / f"empty.{suffix}"))


@pytest.mark.parametrize("text", ["=1+1", "+a", "-1+1", "@a", " =1", "\r=1", "\t=1", "\uff1d1"])
def test_csv_guards_what_a_spreadsheet_would_run(text):
    assert rows_of(d.to_csv({text: [text]})) == [["\t" + text]] * 2


def test_csv_leaves_numbers_and_bare_signs_alone():
    columns = {"x": [-1.5, -math.inf, math.nan], "n": [-1, None, 3], "level": ["-", "+1", "-2e3"]}
    assert d.to_csv(columns) == '"x","n","level"\n-1.5,-1,"-"\n-inf,,"+1"\n,3,"-2e3"\n'


@quick
@given(st.lists(st.text() | st.sampled_from(AWKWARD), min_size=1, max_size=4))
def test_any_text_survives_csv(texts):
    _, *rows = rows_of(d.to_csv({"text": texts}))
    for (cell,), text in zip(rows, texts, strict=True):
        assert cell in (text, "\t" + text)
        assert not cell.startswith(("=", "@"))


@quick
@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=4))
def test_any_number_survives_csv(values):
    _, *rows = rows_of(d.to_csv({"x": np.array(values)}))
    assert [float(cell) for (cell,) in rows] == values


def test_csv_spells_out_other_types():
    table = pl.DataFrame(
        {
            "day": [date(2020, 1, 2)],
            "time": [datetime(2020, 1, 2, 3, 4)],
            "terms": [["=a", "b"]],
            "level": pl.Series(["=1"], dtype=pl.Categorical),
            "flag": [True],
        }
    )
    cells = ["2020-01-02", "2020-01-02 03:04:00", "\t=a, b", "\t=1", "true"]
    assert rows_of(d.to_csv(table))[1] == cells


def test_csv_marks_its_encoding_only_where_it_matters(tmp_path):
    assert lf.export({"a": [1]}, tmp_path / "a.csv").read_bytes() == b'"a"\n1\n'
    accented = lf.export({"é": [1]}, tmp_path / "b.csv")
    assert accented.read_bytes().startswith(b"\xef\xbb\xbf")
    assert lf.read(accented).columns == ["é"]


def test_pandas_keeps_its_row_labels_and_missing_values(tmp_path):
    columns = {"row": pd.array([1, None], "Int64"), 7: pd.Categorical(["a", None])}
    labelled = lf.export(pd.DataFrame(columns, index=["p", "q"]), tmp_path / "a.csv")
    assert rows_of(text_of(labelled)) == [["row_", "row", "7"], ["p", "1", "a"], ["q", "", ""]]
    plain = lf.export(pd.DataFrame(columns), tmp_path / "b.csv")
    assert rows_of(text_of(plain))[0] == ["row", "7"]


def test_plain_columns_are_rounded_by_kind():
    columns = {"a": ["x", None], "n": [1.0, 20.0], "b": [1.23456, 2.0], "p_value": [1e-9, 0.5]}
    cells = [list(map(str.strip, field.cells)) for field in d.to_grid(columns).fields]
    assert cells == [["x", ""], ["1", "20"], ["1.235", "2.000"], ["<0.0001", "0.5000"]]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("table.xlsx", r"should end in \.csv, \.tex, \.md, \.html or \.docx"),
        ("table", "should end in"),
        ("absent/table.csv", "there is no folder"),
        ("", "it is a folder"),
        ("a\0.csv", "null"),
        ("x" * 300 + ".csv", "too long"),
    ],
    ids=range(6),
)
def test_a_bad_path_is_explained(fit, tmp_path, name, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.export(fit, tmp_path / name)
    assert not contents_of(tmp_path)


def test_bad_arguments_are_explained(fit, tmp_path):
    path = tmp_path / "a.csv"
    for arguments, message in [
        ((3, path), "a result or a table"),
        ((fit.summary(), path), "CSV holds one table"),
        ((pl.DataFrame(), path), "no columns"),
        ((path, fit), "must be the name of a file"),
    ]:
        with pytest.raises(lf.LeanfitError, match=message):
            lf.export(*arguments)
    with pytest.raises(lf.LeanfitError, match=r"\.html, \.md or \.docx"):
        d.write_page(page_with(), tmp_path / "report.pdf")


def test_a_suffix_may_be_spelt_in_other_ways(fit, tmp_path):
    assert text_of(lf.export(fit, tmp_path / "a.HTM")).lstrip().startswith("<!DOCTYPE html>")


def test_a_link_keeps_pointing_at_the_new_file(tmp_path):
    target, link = tmp_path / "a.csv", tmp_path / "link.csv"
    target.write_text("old")
    link.symlink_to(target)
    lf.export({"a": [1]}, link)
    assert link.is_symlink()
    assert target.read_text() == '"a"\n1\n'


def test_markdown_links_to_figures_beside_it(tmp_path):
    path = d.write_page(page_with(1, 2), tmp_path / "my (new) report.md")
    links = re.findall(r"!\[A line\.\]\(([^\s()]+)\)", text_of(path))
    figures = {tmp_path / unquote(link) for link in links}
    assert len(figures) == 2
    assert figures == set((tmp_path / "my (new) report_files").iterdir())


def test_rewriting_markdown_removes_only_its_own_old_figures(tmp_path):
    path, folder = d.write_page(page_with(1, 2), tmp_path / "a.md"), tmp_path / "a_files"
    old, edited = sorted(folder.iterdir())
    edited.write_bytes(b"edited")
    (folder / "mine.png").write_bytes(b"mine")
    d.write_page(page_with(3, 2), path)
    assert not old.exists()
    assert (edited.read_bytes(), (folder / "mine.png").read_bytes()) == (b"edited", b"mine")
    assert edited.name not in text_of(path)
    assert len(contents_of(folder)) == 4


def test_a_file_in_the_way_of_the_figures_is_explained(tmp_path):
    (tmp_path / "a_files").touch()
    with pytest.raises(lf.LeanfitError, match="a file has that name"):
        d.write_page(page_with(1), tmp_path / "a.md")


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize(("suffix", "writes"), [("html", 0), ("docx", 0), ("md", 1), ("md", 2)])
def test_a_full_disk_loses_nothing(tmp_path, monkeypatch, suffix, writes, is_first):
    path, room = tmp_path / f"a.{suffix}", iter(range(writes))

    def sync(descriptor):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")

    if not is_first:
        d.write_page(page_with(1), path)
    before = contents_of(tmp_path)
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(lf.LeanfitError, match="no space left"):
        d.write_page(page_with(2, 3), path)
    assert contents_of(tmp_path) == before
