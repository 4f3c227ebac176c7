"""A file is read rightly or refused."""

from datetime import date

import pytest

import leanfit as lf


@pytest.fixture
def read(tmp_path):
    def read_bytes(content, name="table[1].csv"):
        (tmp_path / name).write_bytes(content)
        return lf.read(tmp_path / name).to_dict(as_series=False)

    return read_bytes


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b"\xef\xbb\xbfa,b\r\n1,x\r\n", {"a": [1], "b": ["x"]}),
        (b"a, b\n1, 2.5\n", {"a": [1], "b": [2.5]}),
        (b"a,b\nNA,\n1,2", {"a": [None, 1], "b": [None, 2]}),
        (b"a,b\n1,2\n\n,\n3,4\n\n", {"a": [1, None, 3], "b": [2, None, 4]}),
        (b'"a ""b""",c\n"x,\ny",\n', {'a "b"': ["x,\ny"], "c": [None]}),
        (b",a\n1,2\n", {"column_1": [1], "a": [2]}),
        (b"a,b\nTRUE,2020-01-31\n", {"a": [True], "b": [date(2020, 1, 31)]}),
        (b"a\n" + b"1\n" * 500 + b"1.5\n", {"a": [1.0] * 500 + [1.5]}),
        (b"a\n" + b"1\n" * 500 + b"?\n", {"a": ["1"] * 500 + ["?"]}),
    ],
    ids=lambda value: repr(value)[:25],
)
def test_cells_are_read_as_written(read, content, expected):
    assert read(content) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"a,b,c\n1,2,3\n4,5\n", "Line 3 .* has 2 cells, but line 1 names 3 columns"),
        (b"a,b\n1,2\n4,5,6\n", "Line 3 .* has 3 cells"),
        (b'a,b\n"x,2\ny,3\n', "quotation marks"),
        (b"a,a\n1,2\n", "more than one column `a`"),
        (b"a;b\n1,5;2\n", "not separated by commas"),
        (b"a\tb\n1\t2\n", "not separated by commas"),
        (b"a,b\r1,2\r3,4\r", "carriage return"),
        ("a,b\nAprès,2\n".encode("cp1252"), "UTF-8"),
        ("a,b\n1,2\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_faulty_csv_file_is_refused(read, content, message):
    with pytest.raises(lf.LeanfitError, match=message):
        read(content)


def test_a_faulty_parquet_file_is_refused(read):
    with pytest.raises(lf.LeanfitError, match="Cannot read"):
        read(b"a,b\n1,2\n", "table.parquet")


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


@pytest.mark.parametrize("mark", ["*", ".", "#N/A", "N/A"])
def test_other_programs_missing_marks_leave_numbers_as_numbers(tmp_path, mark):
    (path := tmp_path / "marks.csv").write_text(f"x,g\n1.5,a\n{mark},{mark}\n3,b\n")
    assert lf.read(path).to_dict(as_series=False) == {"x": [1.5, None, 3], "g": ["a", mark, "b"]}


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ ."])
def test_a_stray_cell_never_turns_numbers_into_a_factor(tmp_path, formula):
    rows = [f"{n * n % 7},{'12..5' if n == 13 else n / 4}" for n in range(1, 30)]
    (path := tmp_path / "stray.csv").write_text("\n".join(["y,x", *rows]))
    with pytest.raises(lf.LeanfitError, match=r"`x` looks like numbers, but row 13 holds `12..5`"):
        lf.lm(formula, path)


def test_the_row_numbers_that_r_saves_are_not_a_predictor(tmp_path):
    (path := tmp_path / "saved.csv").write_text('"","y","x"\n"1",2,1\n"2",3,4\n"3",7,5\n"4",8,9\n')
    with pytest.warns(lf.LeanfitWarning, match="leaves out `column_1`"):
        assert lf.lm("y ~ .", path).terms == ["x"]
