"""`leanfit select`, and the search behind `leanfit report`."""

import pytest

CARS = ("mtcars", "mpg ~ wt + hp + qsec + am + cyl")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], "Recommended: `wt` and `cyl`"),
        (["--max-terms=1", "--keep=hp"], "Recommended: `hp`"),
        (["--cost", "qsec=10", "--cost", "cyl = 5"], "Recommended: `wt` and `hp`"),
        (["--method=forward", "--criterion=bic"], "Forward selection by BIC"),
        (["--method=simplify"], "Simplification by deletion tests"),
        (["--method=best-subsets"], "The best models of each size"),
    ],
)
def test_options_reach_the_search(run, options, expected):
    done = run("select", "mtcars", "mpg ~ wt + hp + qsec + cyl", *options)
    assert (done.status, done.err) == (0, "")
    assert expected in done.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--method=lasso"], "`simplify`"),
        (["--criterion=bic"], "goes with one search"),
        (["--method=forward", "--cost=wt=1"], "goes with `--method all`"),
        (["--cost=wt"], "NAME=NUMBER"),
        (["--cost=5"], "NAME=NUMBER"),
        (["--keep=mpg"], "no term `mpg`"),
    ],
)
def test_bad_options(run, options, message):
    done = run("select", *CARS, *options)
    assert done.status == 1
    assert message in done.err


def test_the_report_holds_the_choice_its_tests_and_its_validation(run, tmp_path):
    assert run("report", *CARS).status == 0
    page = (tmp_path / "mtcars-report.html").read_text(encoding="utf-8")
    for part in ("Terms that each method keeps", "What the data support", "whole search repeated"):
        assert part in page
