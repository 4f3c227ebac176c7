"""Spreadsheets, and the files of other libraries and statistics programs."""

import sys
from datetime import date, datetime

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest

import leanfit as lf
from leanfit.data.files import content

CLEAN = {
    "site": ["Après", "None", "007"],
    "dose": [0.1234567890123456, 1e-12, 1.234],
    "n": [3, None, 12],
    "sown": [date(2024, 1, 2), date(2024, 2, 1), None],
    "wet": [True, False, True],
}
ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]


def read(path, **options):
    return lf.read(path, **options).to_dict(as_series=False)


@pytest.fixture
def workbook(tmp_path):
    def save(corner=(1, 1), hidden=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for i, row in enumerate(rows, corner[0]):
                for j, cell in enumerate(row, corner[1]):
                    sheet.cell(i, j, cell)
        book.save(path := tmp_path / "book.xlsx")
        return path

    return save


@pytest.mark.parametrize("corner", [(1, 1), (4, 3)])
@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [["Trial of 2024"], [], *ROWS, [], ["Source: the lab book"]],
        [*ROWS[:2], [], ["None", 1e-12, "#N/A", date(2024, 2, 1), False], ROWS[3]],
        [*ROWS[:3], [" 007", " 1.234", "12", "NA", "TRUE"]],
        [*ROWS, ["Total", 1.357456789, 15]],
    ],
)
def test_a_sheet_gives_the_clean_table_with_all_its_digits(workbook, rows, corner):
    assert read(workbook(corner, data=rows)) == CLEAN


def test_an_opendocument_sheet(tmp_path):
    table = pd.DataFrame({"g": ["a", "None"], "y": [1 / 3, 2], "at": [datetime(2024, 1, 2, 3)] * 2})
    table.to_excel(path := tmp_path / "book.ods", startrow=2, startcol=1, engine="odf", index=False)
    assert read(path) == table.to_dict("list")


def test_the_sheet_is_the_first_with_a_table_or_the_one_named(workbook):
    other = [["a", "b"], [1, 2]]
    path = workbook(hidden=["old"], cover=[["Notes"], ["See on"]], old=other, data=ROWS, more=other)
    assert read(path) == CLEAN
    assert read(path, sheet="more") == read(path, sheet=4) == {"a": [1], "b": [2]}
    with pytest.raises(lf.LeanfitError, match="Did you mean `more`"):
        lf.read(path, sheet="mor")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "is empty"),
        ([[], ["a", "a"], [1, 2]], "Line 2 .* more than one column `a`"),
        ([["x", "y"], *([n, "n.d." if n == 7 else n / 3] for n in range(1, 30))], "row 7 holds"),
    ],
)
def test_a_faulty_sheet_is_refused(workbook, rows, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.read(workbook(data=rows))


def test_a_workbook_may_expand_only_so_far(workbook, monkeypatch):
    monkeypatch.setattr(content, "MAX_EXPANDED", 1000)
    with pytest.raises(lf.LeanfitError, match="expands past the limit"):
        lf.read(workbook(data=ROWS))


@pytest.mark.parametrize(
    ("name", "method"),
    [
        ("t.parquet", "write_parquet"),
        ("t.feather", "write_ipc"),
        ("t.arrows", "write_ipc_stream"),
        ("t.jsonl", "write_ndjson"),
        ("t.json", "write_json"),
    ],
)
def test_formats_with_types_of_their_own(tmp_path, name, method):
    getattr(pl.DataFrame(CLEAN), method)(path := tmp_path / name)
    assert read(path) == CLEAN
    assert read(path, types={"n": "text"}) == CLEAN | {"n": ["3", None, "12"]}
    assert read(path.rename(tmp_path / "data"), format=path.suffix, missing=[12])["n"][2] is None


def test_json_lines_take_their_types_from_every_line(tmp_path):
    (path := tmp_path / "t.jsonl").write_text('{"x": 1}\n' * 500 + '{"x": "NA", "y": 2.5}\n')
    assert read(path) == {"x": [1] * 500 + [None], "y": [None] * 500 + [2.5]}
    path.write_text('\n{"x": 1}\n{"x": 2')
    with pytest.raises(lf.LeanfitError, match=r"Line 3 .* cut off"):
        lf.read(path)


SURVEY = pd.DataFrame({"dose": [2, 1, 3, 1], "rating": [1, 3, 5, 9], "town": ["a", "", "b", "c"]})
LABELS = {"dose": {1: "low", 2: "medium", 3: "high"}, "rating": {1: "poor", 5: "good"}}


def test_spss_labels_and_declared_missing_values(tmp_path):
    path = tmp_path / "survey.sav"
    pyreadstat.write_sav(SURVEY, path, variable_value_labels=LABELS, missing_ranges={"rating": [9]})
    assert read(path) == {
        "dose": ["medium", "low", "high", "low"],
        "rating": [1, 3, 5, None],
        "town": ["a", None, "b", "c"],
    }
    assert lf.read(path)["dose"].dtype == pl.Enum(["low", "medium", "high"])
    assert read(path, types={"dose": "number"})["dose"] == [2, 1, 3, 1]


def test_stata_labels_and_lettered_missing_values(tmp_path):
    survey, path = SURVEY.assign(rating=[1, 3, 5, "a"]), tmp_path / "survey.dta"
    labels = {"dose": {1: "some", 2: "some", 3: "much"}}
    pyreadstat.write_dta(
        survey, path, variable_value_labels=labels, missing_user_values={"rating": ["a"]}
    )
    assert read(path)["dose"] == ["some (2)", "some (1)", "much", "some (1)"]
    assert read(path)["rating"] == [1, 3, 5, None]


def test_a_sas_transport_file(tmp_path):
    pyreadstat.write_xport(SURVEY.assign(rating=[1, 3, 5, None]), path := tmp_path / "survey.xpt")
    assert read(path)["rating"] == [1, 3, 5, None]


def test_a_missing_extra_says_how_to_get_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (path := tmp_path / "survey.sav").touch()
    with pytest.raises(lf.LeanfitError, match=r"pip install .*\[stat\]"):
        lf.read(path)


@pytest.mark.parametrize(
    ("ending", "message"),
    [
        *((e, "Cannot read") for e in ("parquet", "arrow", "xlsx", "xls", "sav", "sas7bdat", "gz")),
        ("MTW", "Save Worksheet As"),
        ("rds", "write.csv"),
    ],
)
def test_a_file_that_cannot_be_opened(tmp_path, ending, message):
    (path := tmp_path / f"table.{ending}").write_text("a,b\n1,2\n")
    with pytest.raises(lf.LeanfitError, match=message):
        lf.read(path)
