"""The `leanfit` command."""

import re
import subprocess
import sys

import pytest
from support import data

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
