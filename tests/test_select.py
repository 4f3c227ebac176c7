"""`select`: its methods, its rule and its words."""

from itertools import combinations

import numpy as np
import pytest
from support import assert_close, data, quiet_lm

import leanfit as lf

CARS = lf.lm("mpg ~ .", data("mtcars"))


def random_fit(n_rows, n_columns, effect=0.0, seed=0):
    """Only x1 can have an effect."""
    x = np.random.default_rng(seed).normal(size=(n_columns + 1, n_rows))
    columns = {f"x{n}": x[n] for n in range(1, n_columns + 1)}
    return quiet_lm("y ~ .", {"y": x[0] + effect * x[1], **columns})


def test_each_method_chooses_as_it_does_alone():
    alone = {
        "backward": lf.stepwise(CARS),
        "forward": lf.stepwise(CARS, "forward"),
        "stepwise": lf.stepwise(CARS, "both"),
        "simplify": lf.simplify(CARS),
        "best_subsets": lf.best_subsets(CARS),
    }
    advice = lf.select(CARS)
    assert advice.methods == {name: each.model.terms for name, each in alone.items()}
    assert advice.tidy()["votes"].to_list() == [2, 0, 2, 0, 5, 3, 0, 3, 0, 0]
    assert advice.trail("forward").tidy().equals(alone["forward"].tidy())


def test_the_simplest_of_the_adequate_models_is_recommended():
    for seed in range(12):
        fit = random_fit(30, 6, effect=2, seed=seed)
        advice = lf.select(fit, alpha=0.02)
        bic = {tuple(terms): fit.score(terms).bic for terms in advice.methods.values()}
        adequate = [terms for terms in bic if bic[terms] <= min(bic.values()) + 2]
        assert tuple(advice.model.terms) == min(adequate, key=lambda t: (len(t), bic[t]))


def test_disagreement_is_put_down_to_correlation_only_where_there_is_some():
    story = lf.select(CARS).story()
    assert "disagree about `cyl`, `hp`, `qsec` and `am`" in story
    assert "stand in for each other, as may happen with `cyl` and `wt` (|r| = 0.78)" in story
    story = lf.select(random_fit(200, 12, effect=1, seed=1)).story()
    assert "not down to correlation" in story
    assert "stand in" not in story
    assert "chose the same terms" in lf.select(lf.lm("Fertility ~ .", data("swiss"))).story()


def test_recommended_terms_without_valid_support_are_named():
    text = " ".join(str(lf.select(lf.lm("Fertility ~ .", data("swiss"))).explain()).split())
    assert "`Agriculture` is in the model, but not singled out" in text


def test_every_method_obeys_keep_and_max_terms():
    advice = lf.select(CARS, keep=["drat"], max_terms=2)
    for terms in (*advice.methods.values(), advice.model.terms):
        assert "drat" in terms
        assert len(terms) == 2


def test_costs_give_the_cheapest_adequate_subset():
    costs = {"wt": 1, "hp": 2, "qsec": 10, "am": 1, "cyl": 5}
    fit = CARS.refit(costs)
    subsets = [terms for size in range(6) for terms in combinations(fit.terms, size)]
    bic = {terms: fit.score(terms).bic for terms in subsets}
    adequate = [terms for terms in subsets if bic[terms] <= min(bic.values()) + 2]
    cheapest = min(adequate, key=lambda terms: sum(map(costs.get, terms)))
    advice = lf.select(fit, costs=costs)
    assert tuple(advice.model.terms) == cheapest != tuple(lf.select(fit).model.terms)
    assert f"least to measure ({sum(map(costs.get, cheapest))})" in advice.story()


def test_a_variable_is_paid_for_once():
    advice = lf.select(lf.lm("mpg ~ wt * hp", data("mtcars")), costs={"wt": 3, "wt:hp": 1})
    assert (len(advice.model.terms), advice.cost) == (3, 4)


def test_noise_that_fools_a_search_gets_no_predictor():
    fits = (random_fit(50, 10, seed=seed) for seed in range(20))
    fit = next(each for each in fits if len(lf.simplify(each).model.terms) > 0)
    advice = lf.select(fit)
    assert advice.model.terms == []
    assert advice.story().startswith("No predictor is supported")
    assert_close(advice.overall_p, fit.glance()["p_value"][0])
    assert lf.select(fit, keep=["x2"]).story().startswith("No other predictor is supported")


@pytest.mark.parametrize(("effect", "terms"), [(0, []), (3, ["x1"])])
def test_wide_data_uses_the_methods_that_apply(effect, terms):
    with pytest.warns(lf.LeanfitWarning, match="80 columns for 30 rows"):
        advice = lf.select(random_fit(30, 80, effect))
    assert advice.methods == {"forward": terms, "stepwise": terms}
    assert advice.model.terms == terms


def test_entries_to_a_wide_model_score_as_their_refits_do():
    fit = random_fit(12, 20, effect=1)
    terms = []
    for step in lf.stepwise(fit, "forward", max_terms=4).candidates().partition_by("step"):
        refits = [fit.update("y ~ " + " + ".join([*terms, term])) for term in step["term"]]
        assert_close(step["value"], [each.own_score.aic for each in refits])
        terms.append(step["term"][0])


def test_a_perfect_fit_keeps_only_the_terms_that_make_it():
    fit = quiet_lm("I(2 * wt - hp) ~ wt + qsec + hp + am", data("mtcars"))
    assert lf.select(fit).model.terms == ["wt", "hp"]


def test_a_search_that_is_cut_short_says_so():
    with pytest.warns(lf.LeanfitWarning, match="Best subsets was cut short"):
        advice = lf.select(random_fit(100, 70, effect=5), time_limit=1e-3)
    assert "x1" in advice.model.terms


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lf.select(CARS, keep=["weight"]), "no term `weight`"),
        (lambda: lf.select(CARS, keep=["wt", "hp"], max_terms=1), "2 terms must stay"),
        (lambda: lf.select(CARS, costs={"weight": 1}), "no term `weight`"),
        (lambda: lf.select(CARS, costs={"wt": -1}), "0 or more"),
        (lambda: lf.select(CARS, costs=[1, 2]), "a cost for each name"),
        (lambda: lf.select(CARS, time_limit=0), "positive number"),
        (lambda: lf.select(lf.stepwise(CARS)), "Pass its `.model`"),
        (lambda: lf.stepwise(CARS, criterion="waic"), "Choose `aic`"),
        (lambda: lf.compare(CARS, lf.lm("mpg ~ wt", data("mtcars").head(20))), "rows"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(lf.LeanfitError, match=message):
        call()


def test_a_model_that_fits_clearly_worse_than_the_maximal_is_not_recommended():
    fit = lf.glm("breaks ~ wool * tension", data("warpbreaks"), "negative_binomial")
    advice = lf.select(fit)
    assert advice.methods["best_subsets"] == ["tension"]
    assert lf.anova(fit.update("~ tension"), fit).tidy()["p_value"][1] < 0.05
    assert advice.model.terms == fit.terms
    assert "fits clearly worse than the maximal model" in lf.select(fit, max_terms=1).story()
