"""What explanations say, apart from their numbers, and what they must never say."""

import re
from pathlib import Path

import numpy as np
import pytest
from support import data, ignoring_notes

import leanfit as lf
from leanfit.display import Document, Grid, Paragraph
from leanfit.prose.voice import Voice
from leanfit.selection.subsets import Exhaustive

SNAPSHOTS = Path(__file__).parent / "wording"
CARS, TEETH, BIRTHS = data("mtcars"), data("toothgrowth"), data("birthwt")


def search():
    return lf.select(lf.lm("mpg ~ wt + hp + qsec + drat + am", CARS))


RESULTS = {
    "slopes": lambda: lf.lm("mpg ~ wt * factor(cyl)", CARS),
    "logs": lambda: lf.lm("log(Volume) ~ log(Girth) + Height", data("trees")),
    "curve": lambda: lf.lm("mpg ~ poly(hp, 2) + am", CARS),
    "trial": lambda: lf.lm("len ~ supp * factor(dose)", TEETH),
    "logistic": lambda: lf.glm("low ~ lwt + race + smoke", BIRTHS, "binomial"),
    "overdispersed": lambda: lf.glm("Days ~ Eth + Sex", data("quine"), "poisson"),
    "select": search,
    "noise": lambda: lf.select(lf.lm("qsec ~ drat + am", CARS)),
    "simplify": lambda: lf.simplify(lf.lm("len ~ supp * dose", TEETH)),
    "merge": lambda: lf.merge_levels(lf.lm("mpg ~ factor(cyl)", CARS), "factor(cyl)"),
    "subsets": lambda: lf.best_subsets(lf.lm("mpg ~ wt + hp + drat", CARS)),
    "inference": lambda: lf.stepwise(lf.glm("Days ~ .", data("quine"), "poisson")).inference(),
    "validation": lambda: lf.cross_validate(search()),
    "stability": lambda: lf.stability(lf.stepwise(lf.lm("mpg ~ wt + hp + drat", CARS)), 40),
}


def made(name):
    with ignoring_notes():
        return RESULTS[name]()


def words(result, **options):
    return " ".join(str(result.explain(**options)).split())


def wording(name):
    """The headline and the explanation, a paragraph to a line, with # for each number."""
    result = made(name)
    voice = Voice("apa" if name == "logistic" else "plain")
    if name in ("trial", "simplify"):
        voice = Voice("plain", "guinea pigs", ("supp",))
    blocks = [*result.headline(voice), *result.sentences(voice)]
    lines = (block.caption if isinstance(block, Grid) else block.text for block in blocks)
    return re.sub(r"-?\d*\.?\d+", "#", "\n".join(lines)) + "\n"


@pytest.mark.parametrize("name", RESULTS)
def test_the_wording_is_as_last_read(name):
    assert wording(name) == (SNAPSHOTS / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", RESULTS)
def test_the_estimates_style_has_no_p_values(name):
    result = made(name)
    text = words(result, style="estimates") + result.headline(Voice("estimates"))[0].text
    assert not re.search(r"\bp ?[=<>]|p-value|signific|chance (alone|might)|0\.05 level", text)
    grids = (each for each in result.sentences(Voice("estimates")) if isinstance(each, Grid))
    assert all(field.header != "p" for grid in grids for field in grid.fields)


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_refuses_an_unknown_randomised_name(name):
    with pytest.raises(lf.LeanfitError, match="`randomised` names `nothing`"):
        made(name).explain(randomised="nothing")


def test_after_a_search_only_valid_tests_give_intervals_and_causes():
    selection = lf.stepwise(lf.lm("yield ~ N + P + K", data("npk")))
    voice = Voice(randomised=("N", "P", "K"))
    chosen = str(Document(selection.model.sentences(voice)))
    assert not re.search(r"CI|p [=<]|estimated to make", chosen)
    assert selection.model.terms
    assert "it affects" not in words(selection, randomised=voice.randomised)

    selection = lf.stepwise(lf.lm("len ~ supp + dose", TEETH))
    text = words(selection, randomised="dose")
    assert "As `dose` was assigned at random, the evidence is that it affects `len`" in text
    row = selection.inference().tidy().filter(term="dose").row(0, named=True)
    assert f"for `dose` (95% CI {row['conf_low']:.3g} to {row['conf_high']:.3g})" in text


def test_a_dropped_variable_may_still_have_been_randomised():
    selection = lf.stepwise(lf.lm("yield ~ N + P + K", data("npk")))
    assert "P" not in selection.model.terms
    assert "`P` was assigned at random" in words(selection, randomised="P")


def test_a_main_effect_held_in_by_its_interaction_is_not_blamed_on_correlation():
    story = lf.select(lf.lm("Hwt ~ Bwt * Sex", data("cats"))).story()
    assert "`Sex` is kept only where a higher term needs it" in story
    assert "Correlated predictors" not in story


def test_the_recommendation_is_not_repeated():
    advice = search()
    shown = [*advice.headline(), *advice.account(), *advice.sentences()]
    texts = {block.text for block in shown if isinstance(block, Paragraph)}
    assert sum(text.count("Recommended:") for text in texts) == 1


def test_an_interval_stretched_to_zero_has_a_footnote():
    plain = lf.stepwise(lf.lm("Volume ~ Girth + Height", data("trees"))).inference()
    assert "stretched" not in plain.grid().footnote
    random = np.random.default_rng(17)
    table = {name: random.normal(size=40) for name in "abcdefgh"}
    table["y"] = 0.45 * table["a"] + random.normal(size=40)
    tests = lf.stepwise(lf.lm("y ~ .", table)).inference()
    assert tests.tidy().filter(term="a")["conf_low"][0] == 0
    assert "An interval that ends at exactly 0 was stretched" in tests.grid().footnote


@pytest.mark.parametrize("method", [lf.select, lf.best_subsets])
def test_a_search_cut_short_in_a_fold_or_sample_is_reported(method, monkeypatch):
    selection = method(lf.lm("mpg ~ wt + hp + drat", CARS))
    assert lf.cross_validate(selection, 3).notes == lf.stability(selection, 4).notes == ()
    fill = Exhaustive.fill
    monkeypatch.setattr(Exhaustive, "fill", lambda *arguments: fill(*arguments) and False)
    with pytest.warns(lf.LeanfitWarning, match="cut short in 3 of the 3 folds"):
        assert lf.cross_validate(selection, 3).notes
    with pytest.warns(lf.LeanfitWarning, match="cut short in 4 of the 4 samples"):
        assert lf.stability(selection, 4).notes


if __name__ == "__main__":  # Rewrites the snapshots. Read the difference before keeping it.
    for each in RESULTS:
        (SNAPSHOTS / f"{each}.txt").write_text(wording(each), encoding="utf-8")
