"""Large files and patterns are streamed unasked, and read as the whole file would be."""

import gzip

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from streams import TABLE, assert_same_fit

import leanfit as lf
from leanfit.data.streams import files, lazy

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

FORMULA = "y ~ x + g + z"
HELD = lf.lm(FORMULA, TABLE)
WRITERS = {"parquet": "write_parquet", "arrow": "write_ipc", "csv": "write_csv"}


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def little_memory(monkeypatch):
    for module, name in [(files, "HELD_CELLS"), (files, "_HELD_BYTES"), (lazy, "HELD_CELLS")]:
        monkeypatch.setattr(module, name, 1000)


def in_pieces(path, **options):
    return lf.scan(path, chunk_rows=40, **options).rows().whole().native


@pytest.mark.parametrize("ending", WRITERS)
def test_a_large_file_is_streamed_unasked(ending, little_memory):
    getattr(TABLE, WRITERS[ending])(f"rows.{ending}")
    fit = lf.lm(FORMULA, f"rows.{ending}")
    assert fit.frame.stream
    assert_same_fit(fit, HELD)


def test_only_a_large_query_is_streamed(little_memory):
    assert lf.lm(FORMULA, TABLE.lazy()).frame.stream
    assert not lf.lm(FORMULA, TABLE.lazy().head(50)).frame.stream


@pytest.mark.parametrize("ending", [*WRITERS, "jsonl"])
def test_a_pattern_joins_its_files_in_order(ending):
    for number, part in enumerate(TABLE.iter_slices(250)):
        getattr(part, WRITERS.get(ending, "write_ndjson"))(f"part{number}.{ending}")
    assert_frame_equal(lf.read(f"part*.{ending}"), TABLE)
    assert_same_fit(lf.lm(FORMULA, lf.scan(f"part*.{ending}", chunk_rows=100)), HELD)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_parts_must_have_the_same_columns(ending):
    for name, part in {"a1": TABLE, "a2": TABLE.rename({"x": "X"})}.items():
        getattr(part, WRITERS[ending])(f"{name}.{ending}")
    with pytest.raises(lf.LeanfitError, match="do not have the same columns"):
        lf.lm("y ~ t", f"a*.{ending}")


def test_parts_must_agree_on_types():
    TABLE.write_parquet("a1.parquet")
    TABLE.with_columns(pl.col("k").cast(pl.String)).write_parquet("a2.parquet")
    with pytest.raises(lf.LeanfitError, match="`k` holds numbers in one part"):
        lf.lm("y ~ k", lf.scan("a*.parquet", chunk_rows=1000))


def lines(cells, top="id,v", last=None, separator=","):
    rows = [f"{n + 7}{separator}{cell}" for n, cell in enumerate(cells)]
    return "\n".join([top, *rows, *([last] if last else [])]) + "\n"


MANY = [f"{value:.4f}" for value in np.random.default_rng(0).normal(size=400)]
TEXTS = {
    "a late word among few numbers": lines(["1", "2", "3"] * 130 + ["4 or more"] * 9),
    "a late decimal": lines(["1", "2"] * 200 + ["2.5"]),
    "a late mark": lines([*MANY, "*", "#N/A"]),
    "empty at first": lines([""] * 300 + ["north", "south"] * 20),
    "days that prove their order late": lines(["01/02/2024"] * 300 + ["25/02/2024"]),
    "decimal commas": lines([cell.replace(".", ",") for cell in MANY], "id;v", separator=";"),
    "thousands proved late": lines(['"1,234"'] * 300 + ['"1,234,567"']),
    "line ends in quotes": lines(['"two\nlines"', '"a, b"'] * 200),
    "title, units and notes": lines(MANY, "Survey of 2024\n\nid,v", "Source: the 2024 survey"),
    "row numbers": ",v,u\n" + "".join(f"{n + 1},{cell},a\n" for n, cell in enumerate(MANY)),
    "accents": lines(["Après", "Müller"] * 200),
}


@pytest.mark.parametrize("name", TEXTS)
def test_pieces_get_the_reading_of_the_whole(name, tmp_path):
    (path := tmp_path / "a.csv").write_text(TEXTS[name], encoding="utf-8")
    assert_frame_equal(in_pieces(path), lf.read(path))
    assumptions = (lf.scan(path, chunk_rows=size).source.assumptions for size in (40, None))
    assert set(next(assumptions)) == set(next(assumptions))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\r\n", "\r"])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_any_encoding_line_end_and_compression(encoding, ending, name, tmp_path):
    content = TEXTS["accents"].replace("\n", ending).encode(encoding)
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    assert in_pieces(name)["v"].to_list() == ["Après", "Müller"] * 200


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([*MANY, "12..5", *MANY], "row 401 holds `12..5`"),
        ([*MANY, "1,2", *MANY], "Line 402 of `a.csv` has 3 cells"),
        (["01/02/2024", "02/02/2024"] * 200, "nothing shows how to read it"),
    ],
)
def test_a_fault_is_named_by_its_place_in_the_whole(cells, message, tmp_path):
    (tmp_path / "a.csv").write_text(lines(cells), encoding="utf-8")
    with pytest.raises(lf.LeanfitError, match=message):
        lf.lm("id ~ v", lf.scan("a.csv", chunk_rows=40))


def test_a_total_under_the_table_is_left_out(tmp_path):
    (tmp_path / "a.csv").write_text(lines(["2"] * 400, last="Total,800"), encoding="utf-8")
    with pytest.warns(lf.LeanfitWarning, match="taken for a summary"):
        assert_frame_equal(in_pieces("a.csv"), lf.read("a.csv"))


def test_a_cut_off_archive_is_refused(tmp_path):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(TABLE.write_csv().encode())[:-99])
    with pytest.raises(lf.LeanfitError, match="cut off"):
        lf.lm(FORMULA, lf.scan("a.csv.gz", chunk_rows=500))


@pytest.mark.parametrize("source", [str, pl.scan_parquet])
def test_a_file_that_changed_is_refused(source):
    TABLE.write_parquet("a.parquet")
    fit = lf.lm(FORMULA, lf.scan(source("a.parquet"), chunk_rows=1000))
    TABLE.with_columns(TABLE["y"].clone().scatter(5, 1.0)).write_parquet("a.parquet")
    assert lf.anova(fit).tidy().equals(lf.anova(fit).tidy())
    with pytest.raises(lf.LeanfitError, match=r"has changed|cannot be collected"):
        lf.cross_validate(fit)


def test_predictions_never_replace_their_source():
    TABLE.write_csv("a.csv")
    with pytest.raises(lf.LeanfitError, match="holds the data"):
        lf.lm(FORMULA, lf.scan("a.csv", chunk_rows=1000)).predict(to="a.csv")
    assert lf.read("a.csv").shape == TABLE.shape


def test_the_commands_stream(run, little_memory):
    TABLE.write_parquet("a.parquet")
    assert "Rows used: 2,8" in run("fit", "a*.parquet", FORMULA).out
    assert run("predict", "a.parquet", FORMULA, "-o", "b.csv").status == 0
    assert lf.read("b.csv")["fit"].count() == len(HELD.fitted)
    assert "fit" in run("predict", "a.parquet", "y ~ x + g", "--at", "x=1", "--at", "g=a").out
    assert run("report", "a.parquet", FORMULA, "-o", "a.md").status == 0
