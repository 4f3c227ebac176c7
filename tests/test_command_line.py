"""The `leanfit` command."""

import json
import re
import shlex
import subprocess
import sys

import pytest
from support import data

import leanfit as lf

FORMULA = "Volume ~ Girth + Height"


def test_fit_prints_a_file_as_it_does_a_bundled_set(run):
    data("trees").write_csv("my trees.csv")
    done = run("fit", "my trees.csv", FORMULA)
    assert (done.status, done.err) == (0, "")
    assert "4.708" in done.out
    assert done.out == run("fit", "trees", FORMULA).out


def test_fit_takes_weights_and_a_subset(run, tmp_path):
    (tmp_path / "counts.csv").write_text("y,w\n10,1\n20,3\n99,1\n")
    assert "y = 17.5" in run("fit", "counts.csv", "y ~ 1", "--weights=w", "--subset=y < 50").out


def test_report_prints_the_equation_and_writes_one_whole_page(run, tmp_path):
    done = run("report", "trees", "log(Volume) ~ log(Girth) + log(Height)")
    assert (done.status, done.err) == (0, "")
    assert "log(Volume) = -6.63162 + 1.98265 log(Girth) + 1.11712 log(Height)" in done.out
    (page,) = tmp_path.iterdir()
    html = page.read_text(encoding="utf-8")
    assert page.suffix == ".html"
    assert page.name in done.out
    assert "1.98265" in html
    assert re.search("<svg|data:image", html)
    assert not re.search(r"""(src|href)=["'](?!data:|#)|@import""", html)


def test_report_writes_where_it_is_told(run, tmp_path):
    (tmp_path / "out").mkdir()
    assert run("report", "trees", FORMULA, "-o", "out/page.html").status == 0
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [tmp_path / "out/page.html"]


def test_a_failed_report_leaves_the_old_page_whole(run, tmp_path):
    page = tmp_path / "page.html"
    page.write_text("the old page")
    assert run("report", "trees", "Volume ~ Grith", "-o", "page.html").status == 1
    assert page.read_text() == "the old page"
    assert list(tmp_path.iterdir()) == [page]


@pytest.mark.parametrize("command", ["fit", "report"])
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trees", "Volume ~ Grith"], "Did you mean `Girth`"),
        (["trees", "Volume ~ * Girth"], "^"),
        (["tres", FORMULA], "Did you mean `trees`"),
        (["absent.csv", FORMULA], "No file `absent.csv`"),
        ([FORMULA, "trees"], "The file comes first"),
        (["~no-such-user/a.csv", FORMULA], "file"),
        (["trees"], "Missing argument"),
    ],
)
def test_an_error_is_short(run, command, arguments, message):
    done = run(command, *arguments)
    assert done.status != 0
    assert message in done.err
    assert len(done.err.splitlines()) <= 5


def test_the_real_process_gives_no_traceback(tmp_path):
    command = [sys.executable, "-m", "leanfit", "fit", "penguins", "species ~ year"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: A linear model needs a numeric response")


def test_json_holds_the_tables(run):
    record = json.loads(run("fit", "trees", FORMULA, "--json", "--explain").out)
    assert record["tidy"][1]["estimate"] == pytest.approx(4.708160503)
    assert record["glance"]["n"] == 31
    assert "Girth" in record["explanation"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["select", "trees", FORMULA],
        ["check", "trees", FORMULA],
        ["report", "trees", FORMULA, "-o", "page.md"],
        ["predict", "airquality", "Ozone ~ Solar.R"],
        ["describe", "penguins", "--correlations"],
        ["test", "penguins", "body_mass_g ~ sex"],
        ["anova", "warpbreaks", "breaks ~ tension", "--tukey", "tension"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_every_command_prints_strict_json_and_nothing_else(run, arguments):
    done = run(*arguments, "--json")
    assert done.status == 0
    assert json.loads(done.out, parse_constant=pytest.fail)


def test_check_gives_verdicts_and_advice(run):
    done = run("check", "trees", FORMULA)
    assert "Linearity problem" in done.out
    assert "log(Volume)" in done.out


def test_predict_at_chosen_values(run):
    at = ["--at", "Girth=10,15", "--at", "Height=80", "--interval", "prediction"]
    assert run("predict", "trees", FORMULA, *at, "-o", "out.csv").status == 0
    rows = lf.read("out.csv")
    assert rows["Girth"].to_list() == [10, 15]
    assert rows["fit"].to_list() == pytest.approx([16.23404485, 39.77484737])
    assert rows["upper"].to_list() == pytest.approx([24.68649346, 47.91445692])


def test_predict_keeps_the_new_files_own_columns(run, tmp_path):
    (tmp_path / "new.csv").write_text("fit;Girth;Height\n=1+1;10,0;80\n")
    (row,) = json.loads(run("predict", "trees", FORMULA, "new.csv", "--json").out)
    assert (row["fit"], row[".fit"]) == ("=1+1", pytest.approx(16.23404485))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["predict", "--at", "Grith=1"], "Did you mean `Girth`"),
        (["predict", "--at", "Girth=big"], "takes numbers"),
        (["predict", "-o", "trees.csv"], "holds the data"),
        (["fit", "--export", "./trees.csv"], "holds the data"),
        (["fit", "--types", "Girth"], "NAME=TYPE"),
        (["plot", "-o", "figure.bmp"], ".png"),
        (["plot", "--family", "gamma"], "go with `--fit`"),
    ],
)
def test_a_faulty_option_is_refused_and_the_data_stays(run, arguments, message):
    data("trees").write_csv("trees.csv")
    done = run(arguments[0], "trees.csv", FORMULA, *arguments[1:])
    assert done.status == 1
    assert message in done.err
    assert lf.read("trees.csv").equals(data("trees"))


@pytest.mark.parametrize(
    ("options", "name", "start"),
    [
        ([], "trees-plot.png", b"\x89PNG"),
        (["--kind", "pairs", "-o", "a.svg"], "a.svg", b"<?xml"),
        (["--fit", "effects", "--variable", "Girth", "-o", "a.PDF"], "a.PDF", b"%PDF"),
    ],
)
def test_plot_writes_the_format_that_is_named(run, tmp_path, options, name, start):
    assert run("plot", "trees", FORMULA, *options).status == 0
    assert (tmp_path / name).read_bytes().startswith(start)


def test_what_the_reader_assumed_goes_to_standard_error(run, tmp_path):
    (tmp_path / "a.txt").write_text("Yields\ny;x\n1,5;1\n2,5;2\n-9;3\n4,5;4\n")
    done = run("fit", "a.txt", "y ~ x", "--missing=-9", "--json")
    assert json.loads(done.out)["glance"]["n"] == 3
    assert "the decimal mark is a comma" in done.err


def test_piped_output_is_plain(tmp_path):
    command = [sys.executable, "-m", "leanfit", "select", "trees", FORMULA]
    done = subprocess.run(command, capture_output=True, cwd=tmp_path, check=True)
    assert (b"\x1b" in done.stdout, done.stderr) == (False, b"")


def test_the_shell_completes_commands_and_choices(run, monkeypatch):
    monkeypatch.setenv("_LEANFIT_COMPLETE", "complete_bash")
    for words, expected in [("leanfit pre", "predict"), ("leanfit fit a b --family po", "poisson")]:
        monkeypatch.setenv("COMP_WORDS", words)
        monkeypatch.setenv("COMP_CWORD", str(words.count(" ")))
        assert run().out == expected


@pytest.mark.parametrize(
    "command", ["fit", "select", "check", "report", "predict", "plot", "describe", "test", "anova"]
)
def test_the_first_example_in_the_help_runs(run, command):
    examples = run(command, "--help").out.partition("Examples: leanfit ")[2]
    assert run(*shlex.split(examples.partition(" leanfit ")[0])).status == 0


def test_version(run):
    assert run("--version").out == f"leanfit {lf.__version__}"
