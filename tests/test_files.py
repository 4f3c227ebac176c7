"""A text file is read as the clean table, or refused with the cause."""

import bz2
import gzip
from datetime import date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import leanfit as lf
from leanfit.data.files import content

CLEAN = {"site": ["Après", "None", "B, C"], "dose": [1.5, 2.25, 1234.5], "n": [3, None, 12]}
ROWS = [
    ["site", "dose", "n"],
    ["Après", "1.5", "3"],
    ["None", "2.25", ""],
    ["B, C", "1234.5", "12"],
]


def written(rows=ROWS, separator=",", end="\n"):
    def cell(text):
        return f'"{text}"' if separator.strip() in text and separator.strip() else text

    return "".join(separator.join(map(cell, row)) + end for row in rows)


def changed(*doses):
    return [ROWS[0], *([site, dose, n] for (site, _, n), dose in zip(ROWS[1:], doses, strict=True))]


@pytest.fixture
def save(tmp_path):
    def save_as(text, name="table[1].csv"):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return tmp_path / name

    return save_as


@pytest.fixture
def read(save):
    def read_text(text, name="table[1].csv", **options):
        return lf.read(save(text, name), **options).to_dict(as_series=False)

    return read_text


@pytest.fixture
def column(read):
    def read_column(cells, separator=",", **options):
        rows = [["x", "y"], *([cell, str(n)] for n, cell in enumerate(cells, 5))]
        return read(written(rows, separator), **options)["x"]

    return read_column


FORMS = {
    "clean": written(),
    "semicolons": written(separator=";"),
    "tabs": written(separator="\t"),
    "bars": written(separator="|"),
    "spaces": 'site   dose  n\nAprès   1.5  3\nNone   2.25 NA\n"B, C" 1234.5\t12\n',
    "crlf": written(end="\r\n"),
    "cr": written(end="\r"),
    "mixed ends": written().replace("\n", "\r", 2),
    "no last end": written().rstrip(),
    "bom": "\ufeff" + written(),
    "utf-16": written(separator="\t").encode("utf-16"),
    "utf-16 big end": ("\ufeff" + written()).encode("utf-16-be"),
    "cp1252": written().encode("cp1252"),
    "split accents": written().replace("è", "e\u0300"),
    "space after": written(separator=", "),
    "spaces round": written(separator=" ; "),
    "quoted": written([[f'"{cell}"' for cell in row] for row in ROWS], ";"),
    "decimal commas": written(changed("1,5", "2,25", "1234,5"), ";"),
    "quoted decimal commas": written(changed("1,5", "2,25", "1234,5")),
    "thousands": written(changed("1.5", "2.25", "1,234.5")),
    "thousands points": written(changed("1,5", "2,25", "1.234,5"), ";"),
    "thousands spaces": written(changed("1,5", "2,25", "1\u202f234,5"), "\t"),
    "swiss": written(changed("1.5", "2.25", "1’234.5")),
    "dollars": written(changed("$1.50", "$2.25", "$1,234.50")),
    "euros": written(changed("1,50 €", "2,25 €", "1.234,50 €"), ";").encode("cp1252"),
    "percent": written(changed("1.5%", "2.25 %", "1234.5%")),
    "exponents": written(changed("15e-1", "2.25E+00", "1.2345e3")),
    "title": "Trial of 2024\n\n" + written(),
    "title with a comma": "Doses, by site\n" + written(),
    "padded title": "Trial of 2024,,\n,,\n" + written(),
    "details": "Exported:,2024-01-31\nBy:,lab 4\nRows:,3\n\n" + written(),
    "comments": "# doses\n# in mg\n" + written(),
    "declared separator": "sep=;\n" + written(separator=";"),
    "group names": "where,what,\n" + written(),
    "units": written([ROWS[0], ["", "(mg)", "(count)"], *ROWS[1:]]),
    "bare units": written([ROWS[0], ["", "mg", "count"], *ROWS[1:]]),
    "blank rows": written([*ROWS[:2], [""], ["  "], ["", "", ""], *ROWS[2:], [""], ["", "", ""]]),
    "blank ending": written() + "\n\n",
    "empty last columns": written([[*row, "", ""] for row in ROWS]),
    "separator after data": written([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "empty first column": written([["", *row] for row in ROWS]),
    "write.csv": written([[str(n or ""), *row] for n, row in enumerate(ROWS)]),
    "write.table": written([ROWS[0], *([str(n), *row] for n, row in enumerate(ROWS[1:], 1))]),
    "pandas index": written([[str(n) if n >= 0 else "", *row] for n, row in enumerate(ROWS, -1)]),
    "source note": written() + "\nSource: the lab book\n",
    "padded note": written() + "Note: doses in mg,,\n",
    "code fence": "```csv\n" + written() + "```\n",
    "total": written([*ROWS, ["Total", "1238.25", "15"]]),
    "total and mean": written([*ROWS, ["Total", "1238.25", "15"], ["Mean", "412.8", "7.5"]]),
    "joined files": written([*ROWS[:3], ROWS[0], ROWS[3]]),
    **{mark: written().replace(",\n", f",{mark}\n") for mark in ("NA", "*", ".", "#N/A", "N/A")},
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(read, form):
    assert read(FORMS[form]) == CLEAN


@pytest.mark.parametrize(("name", "pack"), [("t.csv.gz", gzip.compress), ("t.BZ2", bz2.compress)])
def test_compressed_text(read, name, pack):
    assert read(pack(FORMS["euros"]), name) == CLEAN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('"a ""b""",c\n"x,\ny",1\n', {'a "b"': ["x,\ny"], "c": [1]}),
        ('a,b\n5" nail,2\n6" nail,3\n', {"a": ['5" nail', '6" nail'], "b": [2, 3]}),
        ("a,b\nNA,NA\n1,2\n", {"a": [None, 1], "b": [None, 2]}),
        ("a,b\n", {"a": [], "b": []}),
        ("a,b\nx,y\nz,w\n", {"a": ["x", "z"], "b": ["y", "w"]}),
        ("a,b,c\nx,1,2\ny,,\n", {"a": ["x", "y"], "b": [1, None], "c": [2, None]}),
        ("a,b,c\n1,,\n2,,\n3,4,5\n", {"a": [1, 2, 3], "b": [None, None, 4], "c": [None, None, 5]}),
        ("x\n1,5\n2\n2,25\n", {"x": [1.5, 2, 2.25]}),
        ("body mass\n1\n2\n", {"body mass": [1, 2]}),
        ("home town\nNew York\nSan Jose\n", {"home town": ["New York", "San Jose"]}),
        ("land,2000,2010\nPeru,5,6\n", {"land": ["Peru"], "2000": [5], "2010": [6]}),
        (",mpg\nFiat,32\nSaab,21\n", {"row_name": ["Fiat", "Saab"], "mpg": [32, 21]}),
        (",y\n3,32\n8,21\n", {"row_name": ["3", "8"], "y": [32, 21]}),
        ("a,,c\n1,2,3\n", {"a": [1], "column_2": [2], "c": [3]}),
        ("g,y\nPoor,1\nGood,9\nAverage,4\n", {"g": ["Poor", "Good", "Average"], "y": [1, 9, 4]}),
        ("a\n" + "1\n" * 50_000 + "1.5\n", {"a": [1.0] * 50_000 + [1.5]}),
        (
            "a,b\n" + "x,1\n" * 30_000 + "y,*\n",
            {"a": ["x"] * 30_000 + ["y"], "b": [1] * 30_000 + [None]},
        ),
        ("zip\n" + "90210\n" * 30_000 + "02134\n", {"zip": ["90210"] * 30_000 + ["02134"]}),
        (
            b"a,b\n" + b"x,1\n" * 30_000 + b"\xe9,2\n",
            {"a": ["x"] * 30_000 + ["é"], "b": [1] * 30_000 + [2]},
        ),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_cells_are_read_as_written(read, text, expected):
    assert read(text) == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["−1.5", "(2.5)", "3.5-", "-$4", "+\uff15"], [-1.5, -2.5, -3.5, -4, 5]),
        (["1,234", "12,345", "999"], [1234, 12345, 999]),
        (["1,23,456", "7"], [123456, 7]),
        (["1.234", "12.345"], [1.234, 12.345]),
        (["Inf", "1.5", "NaN", ".a"], [float("inf"), 1.5, None, None]),
        ([f"{n}.5 kg" for n in range(12)], [n + 0.5 for n in range(12)]),
        (["TRUE", "false", "*"], [True, False, None]),
        (["a", "*", ".", "NA", "None", "null"], ["a", None, None, None, "None", "null"]),
        *(
            (cells, cells)
            for cells in (
                ["*", "**", "***"],
                ["1", "2", "3", "4 or more"],
                ["None", "1", "2", "1"],
                ["0.5", "1.5", "control", "0.5", "1.5"],
                ["10 mg", "20 mg"],
                ["007", "012", "120"],
                ["12345678901234567890123", "12345678901234567890124"],
                ["1-5", "6-10", "11-15"],
                ["1.2.10", "1.3.11"],
                ["T", "F"],
                [f"S{n}" for n in range(30)],
                [f"{n}{'ABCDEF'[n % 6]}" for n in range(30)],
            )
        ),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_column_takes_its_type(column, cells, expected):
    assert column(cells) == expected


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y/%m/%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%Y",
        "%m/%d/%y",
        "%d %b %Y",
        "%d-%b-%y",
        "%d%b%Y",
        "%B %d, %Y",
        "%A, %d %B %Y",
        "%Y-%m-%d 00:00:00",
    ],
)
def test_dates_in_their_usual_spellings(column, spelling):
    days = [date(2024, 1, 31), date(1999, 9, 2)]
    assert column([*(day.strftime(spelling) for day in days), "NA"]) == [*days, None]


def test_times_of_day(column):
    cells = ["2024-01-31T08:05:09.5", "1/31/2024 12:30 AM", "2024-01-31 23:00-02:30", "2024-02-02"]
    assert column(cells) == [
        datetime(2024, 1, 31, 8, 5, 9, 500_000),
        datetime(2024, 1, 31, 0, 30),
        datetime(2024, 2, 1, 1, 30),
        datetime(2024, 2, 2),
    ]


def test_a_doubt_in_one_column_is_settled_by_another(read):
    text = "a;b;sown;cut\n1.234;0,5;01/02/2024;30/06/2024\n"
    assert list(read(text).values()) == [[1234], [0.5], [date(2024, 2, 1)], [date(2024, 6, 30)]]


@pytest.mark.parametrize(
    ("cells", "separator", "message", "options", "expected"),
    [
        (
            ["01/02/2024"],
            ",",
            "row 1.*2024-02-01.*2024-01-02",
            {"dates": "mdy"},
            [date(2024, 1, 2)],
        ),
        (["24-01-31"], ",", "dates='ymd'", {"dates": "ymd"}, [date(2024, 1, 31)]),
        (["7", "1.234"], ";", "`1.234` in row 2", {"decimal": ","}, [7, 1234]),
        (["1,234", "900"], "\t", "for 1234, or .* for 1.234", {"decimal": "."}, [1234, 900]),
        (["1", "?", "2", "1"], ",", r"row 2 holds `\?`", {"missing": "?"}, [1, None, 2, 1]),
        (["1.5", "2,5", "3.5"], ";", "row 2 holds `2,5`", {"missing": "2,5"}, [1.5, None, 3.5]),
        (["31", "4O", "57"], ",", "row 2 holds `4O`", {"types": {"x": "text"}}, ["31", "4O", "57"]),
        (["5%", "0.25", "30%", "7%"], ",", "row 2", {"missing": [0.25]}, [5, None, 30, 7]),
        (
            ["2024-01-31", "2024-02-31", "2024-03-31"],
            ",",
            "like dates, but row 2",
            {"missing": "2024-02-31"},
            [date(2024, 1, 31), None, date(2024, 3, 31)],
        ),
    ],
)
def test_a_doubt_is_asked_and_an_option_answers(
    column, cells, separator, message, options, expected
):
    with pytest.raises(lf.LeanfitError, match=message):
        column(cells, separator)
    assert column(cells, separator, **options) == expected


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("a,b\nЖизни,1\n".encode("cp1251"), {"encoding": "cp1251"}, {"a": ["Жизни"], "b": [1]}),
        ("a:b\n1:2\n", {"separator": ":"}, {"a": [1], "b": [2]}),
        ("1,2\n3,4\n", {"header": 1}, {"1": [3], "2": [4]}),
        ("1,2\n3,4\n", {"header": 0}, {"column_1": [1, 3], "column_2": [2, 4]}),
        ("a,b\ncm,kg\n1,2\n", {"skip": 1}, {"a": [1], "b": [2]}),
        ("a,b\ncm,kg\n1,2\n", {"header": 2}, {"cm": [1], "kg": [2]}),
        ("a,b\n1,2\n3,4\n\n", {"footer": 1}, {"a": [1], "b": [2]}),
        ("a,b\nx,1\ny,2\nSum,3\n", {"footer": 0}, {"a": ["x", "y", "Sum"], "b": [1, 2, 3]}),
        ("a,b\nNA,-99\nEU,2\n", {"missing": [-99]}, {"a": ["NA", "EU"], "b": [None, 2]}),
        ("a,b\n007,1\n", {"types": {"a": "number", "b": "boolean"}}, {"a": [7], "b": [True]}),
        ("a\nMale\nmale\nMale\n", {"merge_case": "a"}, {"a": ["Male"] * 3}),
    ],
)
def test_every_guess_can_be_overridden(read, text, options, expected):
    assert read(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 .* has 2 cells, but line 1 names 3 columns"),
        ("a,b\n1,2\n4,5,6\n", "Line 3 .* has 3 cells"),
        ("Title\n\na,b,c\n" + "1,2,3\n" * 30_000 + "4,5\n6,7,8\n", "Line 30,004 .* line 3 names"),
        ("a,b,c\nx,2,3\nyz,5,6\nNew Yo", "Line 4 .* cut off"),
        ('a,b\n1,x\n2,"New Yo', "Line 3 .* cut off"),
        ('a,b\n"x,2\ny,3\n', "Line 2 .* quotation marks"),
        ('a,b\n1,"x\n2,y\n3,"z\n', "Line 2 .* quotation marks"),
        ("Title\na,b,a\n1,2,3\n", "Line 2 .* more than one column `a`"),
        ("a,b\ncm,kg\n1,2\n", "header=2.*skip=1"),
        ("1,2\n3,4\n", "could be names or data"),
        ("a,b\n1,2\n".encode("utf-16-le"), "utf-16-le"),
        (b"PK\x03\x04abc", "format='xlsx'"),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_a_faulty_file_is_refused(read, text, message):
    with pytest.raises(lf.LeanfitError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seperator": ";"}, "Did you mean `separator`"),
        ({"separator": "ab"}, "one character"),
        ({"encoding": "klingon"}, "No encoding"),
        ({"encoding": "ascii"}, "not written in ascii"),
        ({"sheet": 2}, "does not apply"),
        ({"header": 99}, "Line 99 .* is empty"),
        ({"types": {"dos": "text"}}, "Did you mean `dose`"),
        ({"types": {"site": "number"}}, "row 1 holds `Après`"),
    ],
)
def test_a_faulty_option_is_refused(read, options, message):
    with pytest.raises(lf.LeanfitError, match=message):
        read(written(), **options)


def test_a_compressed_file_that_is_cut_off(read):
    packed = gzip.compress("".join(f"{n},{n * n}\n" for n in range(5000)).encode())
    with pytest.raises(lf.LeanfitError, match=r"cut off or damaged at line 2,\d\d\d"):
        read(packed[: len(packed) // 2], "t.csv.gz")


def test_a_compressed_file_may_expand_only_so_far(read, monkeypatch):
    monkeypatch.setattr(content, "MAX_EXPANDED", 1000)
    with pytest.raises(lf.LeanfitError, match="expands past the limit"):
        read(gzip.compress(b"a\n" + b"1\n" * 1000), "t.csv.gz")


@pytest.mark.parametrize(
    ("text", "message", "height"),
    [
        ("1.5,2.5\n3.5,4.5\n", "No line names the columns", 2),
        ("g,y\na,1\nb,2\nTotal,9\n", "not the sum of the others", 3),
        ("region,y\nEU,1\nNA,2\n", "`NA` was read as missing", 2),
        ("g\nAA\nAa\naa\n", r'`AA`, `Aa` and `aa`.*merge\(g, c\("AA", "Aa", "aa"\)\)', 3),
    ],
)
def test_a_bold_guess_is_a_warning(save, text, message, height):
    with pytest.warns(lf.LeanfitWarning, match=message):
        assert lf.read(save(text)).height == height


def test_a_path_that_names_no_file(tmp_path):
    (tmp_path / "yields.csv").touch()
    for path, message in [
        (tmp_path / "yeilds.csv", "Did you mean `yields.csv`"),
        (tmp_path, "is a folder"),
        (tmp_path / ("x" * 5000), "Cannot look for|No file"),
        (None, "takes the path"),
    ]:
        with pytest.raises(lf.LeanfitError, match=message):
            lf.read(path)


@pytest.fixture
def stray(save):
    rows = [f"{n * n % 7},{n % 4},{'12..5' if n == 13 else n / 4}" for n in range(1, 30)]
    return save("\n".join(["y,z,x", *rows]))


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ .", "x ~ z", "y ~ log(x)"])
def test_a_stray_cell_never_turns_numbers_into_a_factor(stray, formula):
    with pytest.raises(lf.LeanfitError, match=r"`x` .* like numbers, but row 13 holds `12..5`"):
        lf.lm(formula, stray)


def test_a_stray_cell_matters_only_where_its_column_is_used(stray):
    assert lf.lm("y ~ z", stray).glance()["n"][0] == 29
    assert lf.lm("y ~ x", lf.scan(stray, missing="12..5")).glance()["n"][0] == 28


def test_a_model_names_levels_that_differ_only_by_case():
    table = {"y": [1, 2, 3, 5, 8, 9], "sex": ["Male", "male", "Female"] * 2}
    with pytest.warns(lf.LeanfitWarning, match="`Male` and `male`"):
        assert len(lf.lm("y ~ sex", table).coef) == 3
    assert len(lf.lm('y ~ merge(sex, c("Male", "male"))', table).coef) == 2


_words = st.text("abcXYZ é,;\"'|", min_size=1, max_size=6).map(lambda text: f"w{text}w".lower())
_rows = st.tuples(
    _words, st.integers(-(10**9), 10**9), st.floats(-1e9, 1e9), st.dates(date(1000, 1, 1))
)


@given(st.lists(_rows, min_size=1, max_size=12), st.sampled_from(",;\t"), st.booleans())
def test_what_polars_writes_is_read_back(tmp_path_factory, rows, separator, has_title):
    table = pl.DataFrame([("w", 0, 0.5, date.max), *rows], list("gnxd"), orient="row")
    text = table.write_csv(separator=separator, decimal_comma=separator == ";")
    path = tmp_path_factory.mktemp("round") / "table.txt"
    path.write_text("A title\n\n" * has_title + text, encoding="utf-8")
    assert lf.read(path).equals(table)


@pytest.mark.parametrize(
    "analyse",
    [
        lambda table: lf.kruskal_test("y ~ sex", table),
        lambda table: lf.compare_groups("y ~ sex", table),
        lambda table: lf.fisher_test("smokes ~ sex", table),
        lambda table: lf.describe(table, by="sex"),
        lambda table: lf.aov("y ~ sex", table),
    ],
)
def test_every_analysis_names_levels_that_differ_by_case(analyse):
    table = {"y": [n % 7 for n in range(30)], "sex": ["Male", "male", "female"] * 10}
    with pytest.warns(lf.LeanfitWarning):
        result = analyse(table | {"smokes": ["yes", "no"] * 15})
    assert sum("differ only by letter case" in note for note in result.notes) == 1
