"""The report: its parts, its alarms, and the code that repeats it."""

import html
import re
from pathlib import Path

import pytest
from support import data, ignoring_notes

import leanfit as lf


@pytest.fixture
def written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(result, **options):
        page = lf.report(result, "page.html", **options).read_text(encoding="utf-8")
        return re.sub(r"data:image[^\"]+|<style.*?</style>", "", page, flags=re.DOTALL)

    return write


def text_of(page):
    return " ".join(html.unescape(re.sub("<[^>]+>", "", page)).split())


def script_of(page):
    code = re.search(r"import leanfit as lf.*?</", page, re.DOTALL)[0]
    return html.unescape(code.removesuffix("</"))


def test_a_selection_has_every_part_in_order(written):
    page = written(lf.select(lf.lm("body_mass_g ~ species + sex + year", data("penguins"))))
    assert [text_of(title) for title in re.findall("<h2.*?</h2>", page)] == [
        "The data",
        "A first look",
        "How the model was chosen",
        "The model",
        "What the model says",
        "Checks",
        "Accuracy on unseen rows",
        "Limits",
        "Code",
    ]
    assert text_of(page).count("333 of 344") == 1
    assert "rows 4, 9, 10, 11, 12, 48, 179, 219, 257, 269 and 272" in text_of(page)


def test_a_failed_check_and_its_remedy_open_the_page(written):
    opening = text_of(written(lf.lm("Volume ~ Girth + Height", data("trees"))).partition("<h2")[0])
    assert "The linearity check fails" in opening
    assert "log(Volume) ~ log(Girth) + log(Height)" in opening


@pytest.mark.parametrize(
    "analysis",
    [
        lambda: lf.lm("mpg ~ wt + hp", data("mtcars")),
        lambda: lf.select(lf.glm("sex ~ body_mass_g + year", data("penguins"), "binomial")),
        lambda: lf.t_test("extra ~ group", {"extra": [1, 3, 2, 6, 5, 8], "group": list("aaabbb")}),
        lambda: lf.aov("breaks ~ wool * tension", data("warpbreaks")),
    ],
    ids=["fit", "selection", "test", "aov"],
)
def test_the_estimates_style_has_no_p_values(written, analysis):
    with ignoring_notes():
        page = written(analysis(), style="estimates")
    assert not re.search(r"(?i)\bp [<=]|p-value|<0\.0001|significan|\*\*", text_of(page))


def test_the_code_repeats_the_analysis(written):
    Path("cars.csv").write_text("Cars\n" + data("mtcars").write_csv(separator=";"))
    fit = lf.lm("mpg ~ wt + hp + qsec", lf.read("cars.csv", decimal="."), subset="cyl > 4")
    first = written(lf.stepwise(fit, criterion="bic").model.update(". ~ . + am"), style="apa")
    assert "The table starts at line 2" in text_of(first)
    Path("page.html").unlink()
    with ignoring_notes():
        exec(script_of(first), {})
    assert script_of(Path("page.html").read_text(encoding="utf-8")) == script_of(first)
    assert 'lf.read("cars.csv", decimal=".")' in script_of(first)


def test_an_edited_table_is_not_passed_off_as_its_file(written):
    trees = lf.dataset("trees")
    trees[0, "Volume"] = 11.0
    page = written(lf.t_test("Volume", data=trees, mu=30))
    assert "data = ...  # your table, 31 rows, 3 columns" in script_of(page)
    assert "once your own data stands in place" in text_of(page)


def test_the_limits_follow_what_is_declared(written):
    fit = lf.lm("breaks ~ tension", data("warpbreaks"))
    text = text_of(written(fit, random_sample="the mill's looms", randomised="tension"))
    assert "the mill's looms" in text
    assert "No variable is stated to have been assigned at random" not in text


@pytest.mark.parametrize(
    ("result", "path", "message"),
    [("y ~ x", "page.html", "not a str"), (lf.describe({"x": [1, 2]}), "page.pdf", ".docx")],
)
def test_bad_arguments(tmp_path, result, path, message):
    with pytest.raises(lf.LeanfitError, match=message):
        lf.report(result, tmp_path / path)
    assert not list(tmp_path.iterdir())


def test_checks_that_one_formula_mends_share_an_alarm(written):
    page = written(lf.lm("Ozone ~ Solar.R + Wind + Temp", data("airquality")))
    opening = text_of(page.partition("<h2")[0])
    assert (opening.count("check fails"), opening.count("Try log(Ozone)")) == (2, 1)


def test_the_opening_admits_a_model_that_predicts_nothing(written):
    opening = text_of(written(lf.lm("qsec ~ drat + am", data("mtcars"))).partition("<h2")[0])
    assert "do no better than guessing the mean" in opening


def test_rows_go_by_the_names_that_r_saved(written):
    Path("named.csv").write_text(
        '"","y","x"\n"ash",1,2\n"elm",NA,3\n"fir",4,5\n"oak",6,5\n"yew",7,9\n'
    )
    assert "That is row elm." in text_of(written(lf.lm("y ~ x", "named.csv")))
