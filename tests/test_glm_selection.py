"""Searches, validation and inference on generalised linear models."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from glm_support import quiet_glm, simulated
from scipy import special
from support import assert_close, data
from typer.testing import CliRunner

import leanfit as lf
from leanfit.cli.commands import app

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

TERMS = ["a", "b", "c", "g"]
KINDS = [
    ("yes", "binomial", "logit"),
    ("yes", "binomial", "probit"),
    ("yes", "binomial", "cloglog"),
    ("cbind(wins, losses)", "quasibinomial", "logit"),
    ("count", "poisson", "log"),
    ("clumped", "quasipoisson", "log"),
    ("clumped", "negative_binomial", "log"),
    ("amount", "gamma", "log"),
    ("amount", "gamma", "inverse"),
    ("amount", "gaussian", "log"),
]
every_kind = pytest.mark.parametrize("kind", KINDS, ids=" ".join)


def fitted(kind, table, terms=TERMS):
    response, family, link = kind
    return lf.glm(f"{response} ~ {' + '.join(['1', *terms])}", table, family, link)


@every_kind
@pytest.mark.parametrize("strength", [0.5, 3])
def test_neighbours_fitted_together_equal_plain_fits(kind, strength):
    table = simulated(150, strength)
    fit = fitted(kind, table)
    for model in ([1, 1, 1, 1], [0, 1, 0, 1], [0, 0, 0, 0]):
        included = np.array([model], dtype=bool)
        together = fit.scorer().around(included, np.ones_like(included))
        for position in range(4):
            terms = np.array(TERMS)[included[0] ^ (np.arange(4) == position)]
            plain = fitted(kind, table, terms).own_score
            measure = "deviance" if plain.is_quasi else "log_lik"
            assert_close(getattr(together, measure)[0, position], getattr(plain, measure), 1e-8)


@every_kind
def test_best_subsets_equal_brute_force(kind):
    table = simulated(120, seed=1)
    fit = fitted(kind, table)

    def bic(terms):
        row = fitted(kind, table, terms).glance().row(0, named=True)
        return row["bic"] or row["deviance"] / fit.dispersion - np.log(120) * row["df_residual"]

    subsets = [list(terms) for size in range(5) for terms in combinations(TERMS, size)]
    assert lf.best_subsets(fit).model.terms == min(subsets, key=bic)


@pytest.mark.parametrize("kind", [KINDS[0], *KINDS[5:8]], ids=" ".join)
def test_every_search_finds_the_signal_and_drops_the_noise(kind):
    fit = fitted(kind, simulated(400, 2))
    for search in (lf.stepwise(fit, criterion="bic"), lf.simplify(fit), lf.select(fit)):
        assert search.model.terms == ["a", "b", "g"]
        assert search.model.family == fit.family
    p_values = dict(search.inference().tidy().select("term", "p_value").rows())
    assert p_values["a"] < 0.001 < 0.05 < p_values["c"]
    inclusion = lf.stability(lf.simplify(fit), resamples=8).tidy()
    assert dict(inclusion.select("term", "inclusion").rows())["a"] == 1
    merged = lf.merge_levels(fit, "g").model
    assert merged.own_score.rank == fit.own_score.rank - 1


def test_a_quasi_search_says_that_it_uses_qaic():
    fit = fitted(KINDS[5], simulated(150))
    search = lf.stepwise(fit)
    assert "QAIC" in str(search)
    assert any("no AIC" in note for note in search.notes)
    assert fit.glance()["aic"].item() is None
    assert_close(search.tidy()["aic"][0], fit.own_score.deviance / fit.dispersion + 2 * 7)


def test_a_negative_binomial_search_credits_no_terms_with_nothing():
    fit = lf.glm("Days ~ Eth * Sex * Age", data("quine"), "negative_binomial")
    assert fit.score([]).deviance == fit.own_score.null_deviance
    assert fit.score(["Sex"]).r_squared < 0.01


@pytest.mark.parametrize("kind", [KINDS[0], KINDS[4]], ids=" ".join)
def test_validation_equals_fits_to_each_fold(kind):
    table, folds = simulated(90), np.arange(90) % 3
    y, mean = table[kind[0]].to_numpy(), np.empty(90)
    for fold in range(3):
        training = fitted(kind, table.filter(folds != fold))
        mean[folds == fold] = training.predict(table.filter(folds == fold))["fit"]
    if kind[1] == "poisson":
        expected = {"deviance": 2 * np.sum(y * np.log(np.maximum(y, 1) / mean) - y + mean)}
    else:
        log_loss = -np.log(np.where(y, mean, 1 - mean)).mean()
        expected = {
            "deviance": 2 * 90 * log_loss,
            "log_loss": log_loss,
            "brier": np.mean((y - mean) ** 2),
            "auc": np.mean(mean[y == 1, None] > mean[y == 0]),
        }
    glance = lf.cross_validate(fitted(kind, table), folds).glance()
    for name, value in expected.items():
        assert_close(glance[name].item(), value, 1e-7, name=name)


def test_folds_share_out_the_events():
    validation = lf.cross_validate(lf.glm("low ~ lwt", data("birthwt"), "binomial"))
    events = validation.augment().group_by(".fold").agg(pl.col("low").sum())["low"]
    assert set(events) == {5, 6}


def test_validation_survives_an_unseen_level():
    table = simulated(60).with_columns(g=pl.Series(["rare", *simulated(60)["g"][1:]]))
    validation = lf.cross_validate(fitted(KINDS[4], table), 4)
    assert "never showed" in validation.notes[0]
    assert validation.glance()["n"].item() == 60


def test_inference_on_few_yes_no_rows_is_stricter_than_chi_square():
    fit = fitted(KINDS[0], simulated(40))
    corrected = fit.glance()["statistic"].item() / (1 + (6 + 1 + 2) / 80)
    assert_close(lf.stepwise(fit).inference().tidy()["p_value"][0], special.chdtrc(5, corrected))


class TestOverdispersion:
    CASES = pytest.mark.parametrize(
        ("formula", "family", "wider"),
        [
            ("clumped ~ a + c", "poisson", "negative_binomial"),
            ("I(clumped / 1.5) ~ a + c", "poisson", "quasipoisson"),
            ("cbind(clumped, count) ~ a + c", "binomial", "quasibinomial"),
        ],
    )

    @CASES
    def test_select_and_model_move_and_say_so(self, formula, family, wider):
        table = simulated(150)
        chosen, automatic = (
            lf.select(lf.glm(formula, table, family)),
            lf.model(formula, table, family=family),
        )
        for fit, notes in ((chosen.model, chosen.notes), (automatic, automatic.notes)):
            assert fit.family == wider
            assert sum("is used instead" in note for note in notes) == 1
        assert lf.model(formula, table, family=family, keep_family=True).family == family

    @CASES
    def test_tables_and_single_searches_stay_and_advise(self, formula, family, wider):
        fit = lf.glm(formula, simulated(150), family)
        searches = [lf.stepwise(fit), lf.simplify(fit), lf.best_subsets(fit)]
        assert {search.model.family for search in searches} == {family}
        for result in (fit, lf.anova(fit), lf.drop1(fit), lf.compare(fit), *searches):
            assert any(f'family="{wider}"' in note for note in result.notes)
        assert "interval" not in str(fit.explain())

    def test_inference_allows_for_it(self):
        plain, wider = (
            lf.stepwise(lf.glm("clumped ~ a + c", simulated(150), family)).inference()
            for family in ("poisson", "negative_binomial")
        )
        assert_close(plain.tidy()["p_value"], wider.tidy()["p_value"])
        assert "negative binomial" in plain.notes[0]

    def test_very_skewed_noise_seldom_yields_a_claim(self):
        random, p_values = np.random.default_rng(0), []
        for _ in range(150):
            noise = dict(zip("abcdef", random.normal(size=(6, 40)), strict=True))
            fit = lf.glm(
                "y ~ .", {"y": random.negative_binomial(0.5, 0.08, 40), **noise}, "poisson"
            )
            tested, _ = fit.for_testing()
            p_values.append(tested.test_against(tested.score([])).p_value)
        assert np.mean(np.array(p_values) <= 0.05) <= 0.05

    @pytest.mark.parametrize("command", ["fit", "select"])
    def test_the_commands_move(self, command, tmp_path):
        simulated(150).write_csv(path := tmp_path / "counts.csv")
        run = CliRunner().invoke(app, [command, str(path), "clumped ~ a", "--family", "poisson"])
        assert "Family: negative binomial" in run.output

    @pytest.mark.parametrize(
        ("formula", "weights"),
        [("yes ~ a", None), ("yes ~ a", "count"), ("cbind(yes, 1 - yes) ~ a", None)],
    )
    def test_one_trial_for_each_row_is_never_tested(self, formula, weights):
        assert quiet_glm(formula, simulated(80), "binomial", weights=weights).overdispersion is None

    def test_no_move_is_made_to_an_infinite_theta(self):
        formula = "incidents ~ type + factor(year) + period + offset(log(service))"
        assert lf.model(formula, data("ships"), family="poisson").family == "quasipoisson"

    def test_counts_that_follow_their_family_stay(self):
        assert lf.model("count ~ a + b + g", simulated(300), family="poisson").notes == ()
