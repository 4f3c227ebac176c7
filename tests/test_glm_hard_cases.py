"""Separation, boundaries, extreme values and perfect fits in generalised linear models."""

import pickle
import re
from functools import partial

import numpy as np
import polars as pl
import pytest
from glm_support import quiet_glm, simulated
from scipy import optimize, special
from support import assert_close

import leanfit as lf
from leanfit.numerics.families import NegativeBinomial

pytestmark = pytest.mark.filterwarnings("ignore::leanfit.LeanfitWarning")

TABLE = simulated(60)
A, G = pl.col("a"), pl.col("g")
every_link = pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])


def fit_of(response, formula, family, link=None, table=TABLE, **options):
    return quiet_glm(formula, table.with_columns(y=response), family, link, **options)


def missing(fit):
    return [name for name, value in fit.coef.items() if np.isnan(value)]


class TestSeparation:
    @every_link
    @pytest.mark.parametrize(
        ("response", "terms"), [(A > 0.1, ["a"]), (A + pl.col("b") > 0, ["a", "b"])]
    )
    def test_complete(self, link, response, terms):
        fit = fit_of(response, "y ~ a + b + c", "binomial", link)
        assert (fit.separation.is_complete, fit.separation.terms) == (True, terms)
        assert missing(fit) == list(fit.coef)
        assert "Firth" in fit.notes[0]

    @every_link
    @pytest.mark.parametrize(
        ("level", "lost"), [("g0", ["(Intercept)", "g[g1]", "g[g2]"]), ("g2", ["g[g2]"])]
    )
    def test_one_level(self, link, level, lost):
        fit = fit_of(pl.col("yes") * (level != G), "y ~ a + g", "binomial", link)
        assert (fit.separation.terms, missing(fit)) == (["g"], lost)
        assert fit.separation.n_rows == (TABLE["g"] == level).sum()
        others = quiet_glm("yes ~ a + g", TABLE.filter(level != G), "binomial", link)
        assert_close(fit.tidy().row(1)[1:], others.tidy().row(1)[1:], 1e-4)

    @pytest.mark.parametrize("family", ["poisson", "quasipoisson", "negative_binomial"])
    def test_a_level_of_zero_counts(self, family):
        fit = fit_of(pl.col("clumped") * (G != "g1"), "y ~ a + g", family)
        assert (fit.separation.terms, missing(fit)) == (["g"], ["g[g1]"])

    def test_ties_on_the_dividing_line(self):
        table = {"x": [1, 2, 3, 3, 4, 5], "y": [0, 0, 0, 1, 1, 1]}
        found = quiet_glm("y ~ x", table, "binomial").separation
        assert (found.n_rows, found.is_complete, found.terms) == (4, False, ["x"])

    @pytest.mark.parametrize(("family", "value"), [("binomial", 1), ("poisson", 0)])
    def test_one_outcome_throughout(self, family, value):
        assert "same outcome" in fit_of(pl.lit(value), "y ~ a", family).notes[0]

    def test_a_rare_level_in_a_large_table(self):
        table = simulated(60_000).with_columns(rare=pl.int_range(pl.len()) < 3)
        fit = fit_of(pl.col("yes") * ~pl.col("rare"), "y ~ a + rare", "binomial", table=table)
        assert (fit.separation.n_rows, missing(fit)) == (3, ["rare[True]"])

    @every_link
    def test_a_strong_finite_effect_raises_no_alarm(self, link):
        x = np.arange(200.0)
        y = (x >= 100) ^ np.isin(x, [99, 100])
        fit = quiet_glm("y ~ x", {"x": x, "y": y}, "binomial", link)
        assert fit.notes == ()

    def test_a_far_row_is_not_counted_as_separated(self):
        far = TABLE[0].with_columns(a=500.0, yes=pl.lit(1, pl.Int64), g=pl.lit("g1"))
        table = pl.concat([TABLE, far])
        fit = fit_of(pl.col("yes") * (G != "g2"), "y ~ a + g", "binomial", table=table)
        assert fit.separation.n_rows == (table["g"] == "g2").sum()

    def test_nothing_shows_an_estimate_that_does_not_exist(self):
        is_hit = TABLE["g"] == "g2"
        fit = fit_of(pl.col("yes") * (G != "g2"), "y ~ a + g", "binomial")
        for options in ({}, {"interval": "profile"}, {"errors": "HC0"}, {"exponentiate": True}):
            assert set(fit.tidy(**options).row(-1)[1:]) == {None}
        with pytest.warns(lf.LeanfitWarning, match="Because of separation"):
            means = fit.predict(interval="confidence")
        blanks = [means["std_error"], means["upper"], fit.predict(scale="link")["fit"]]
        for column in (*blanks, fit.augment()[".linear"]):
            assert column.is_null().to_list() == is_hit.to_list()
        assert means.filter(is_hit)["fit"].max() < 1e-6
        assert not re.search(r"is\s+`g2`", str(fit.explain()))

    def test_inference_gives_no_interval_and_says_why(self):
        tests = lf.stepwise(fit_of(A > 0, "y ~ a + b", "binomial")).inference()
        assert tests.tidy()["estimate"].is_null().all()
        assert "separation" in tests.notes[0]


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_firth_maximises_the_penalised_likelihood(family):
    x, y = np.c_[np.ones(60), TABLE["a"], TABLE["b"]], (TABLE["a"] > 0).to_numpy() * 1.0

    def misfit(beta):
        linear = x @ beta
        if family == "poisson":
            cumulant = variance = np.exp(linear)
        else:
            cumulant = np.logaddexp(0, linear)
            variance = special.expit(linear) * special.expit(-linear)
        return (cumulant - y * linear).sum() - np.linalg.slogdet(x.T * variance @ x)[1] / 2

    def lowest(function, start):
        return optimize.minimize(function, start, method="Nelder-Mead", tol=1e-8)

    def with_slope(slope, others):
        return misfit(np.insert(others, 1, slope))

    def gradient(beta):
        return [(misfit(beta + step) - misfit(beta - step)) / 2e-4 for step in 1e-4 * np.eye(3)]

    best = lowest(misfit, np.ones(3))
    table = fit_of(pl.Series(y), "y ~ a + b", family, firth=True).tidy(interval="profile")
    assert_close(table["estimate"], optimize.least_squares(gradient, best.x, gtol=1e-12).x, 1e-5)
    assert table.null_count().row(0) == (0,) * 7
    for end in table.select("conf_low", "conf_high").row(1):
        held = partial(with_slope, end)
        least = min(lowest(held, start).fun for start in ([0.0, 0.0], [-1.0, 6.0], [1.0, -6.0]))
        assert_close(2 * (least - best.fun), special.chdtri(1, 0.05), 1e-5)


class TestConvergence:
    def test_a_fit_that_did_not_converge_shows_no_test(self):
        fit = fit_of(A + pl.col("c") / 2 > 0, "y ~ a + b", "binomial", "log")
        assert not fit.glance()["converged"].item()
        assert fit.convergence.halvings
        assert "NOT CONVERGED" in str(fit)
        tables = [fit, lf.anova(fit), lf.drop1(fit), lf.stepwise(fit).inference()]
        for result in tables:
            assert result.tidy()["p_value"].is_null().all()
            assert "did not converge" in result.notes[0]
        assert fit.tidy(errors="HC0")["std_error"].is_null().all()
        assert lf.compare(fit).tidy()["aic"].is_null().all()
        with pytest.warns(lf.LeanfitWarning, match="did not converge"):
            assert fit.predict()["std_error"].is_null().all()

    @pytest.mark.parametrize("link", ["identity", "sqrt"])
    def test_a_maximum_on_the_boundary_is_flagged(self, link):
        fit = fit_of(pl.col("count") * (G != "g0"), "y ~ g", "poisson", link)
        assert "The fitted mean is 0 in 16 rows" in fit.notes[0]

    def test_an_impossible_prediction_is_flagged(self):
        fit = quiet_glm("count ~ a", TABLE, "poisson", "identity")
        with pytest.warns(lf.LeanfitWarning, match="cannot have"):
            assert fit.predict({"a": [-50.0]}, "confidence")["lower"].item() == 0

    def test_awkward_links_settle(self):
        for seed in range(15):
            fit = quiet_glm("yes ~ a + b + g", simulated(30, seed=seed), "binomial", "cauchit")
            assert fit.convergence.converged or fit.separation

    @pytest.mark.parametrize(
        ("formula", "family", "link"),
        [("amount ~ 0 + g", "gamma", "inverse"), ("count ~ 0 + g", "poisson", "identity")],
    )
    def test_a_null_model_with_no_possible_means(self, formula, family, link):
        fit = quiet_glm(formula, TABLE, family, link)
        assert fit.glance().select("null_deviance", "p_value").row(0) == (None, None)
        assert "g[g0]" in str(fit)
        assert lf.anova(fit).tidy()["p_value"].item() is None
        assert lf.select(fit).model.terms == ["g"]


class TestExtremes:
    @pytest.mark.parametrize("scale", [1e-60, 1e-12, 1e60])
    @pytest.mark.parametrize(
        "kind", [("quasipoisson", "log"), ("gamma", "inverse"), ("gaussian", "log")], ids=" ".join
    )
    def test_the_scale_of_the_response(self, kind, scale):
        usual, scaled = (fit_of(pl.col("amount") * by, "y ~ a + g", *kind) for by in (1, scale))
        assert_close(scaled.tidy()["statistic"][1:], usual.tidy()["statistic"][1:], 1e-6)

    @pytest.mark.parametrize("weight", [1e-12, 1e12])
    def test_the_scale_of_the_weights(self, weight):
        fit = quiet_glm("yes ~ a + g", TABLE, "binomial", weights=np.full(60, weight))
        usual = quiet_glm("yes ~ a + g", TABLE, "binomial")
        assert_close(fit.tidy()["estimate"], usual.tidy()["estimate"], 1e-7)

    def test_a_predictor_in_epoch_seconds(self):
        near, far = (quiet_glm(f"yes ~ I(count + {at})", TABLE, "binomial") for at in (0, 1.7e9))
        assert_close(far.tidy().row(1)[1:], near.tidy().row(1)[1:], 1e-7)

    def test_epoch_seconds_without_an_intercept(self):
        fit = quiet_glm("yes ~ 0 + I(a + 1.7e9) + g", TABLE, "binomial")
        usual = quiet_glm("yes ~ a + g", TABLE, "binomial")
        assert fit.convergence.converged
        assert_close(fit.tidy().row(0)[1:3], usual.tidy().row(1)[1:3], 1e-5)

    def test_huge_counts(self):
        random, mean = np.random.default_rng(0), 1e14 * np.exp(TABLE["a"].to_numpy() / 2)
        fit = fit_of(pl.Series(random.poisson(mean)), "y ~ a", "poisson")
        pearson = fit.augment()[".pearson_residual"].to_numpy()
        assert_close(fit.glance()["deviance"].item(), pearson @ pearson, 1e-6)
        normal = -(pearson**2 + np.log(2 * np.pi * mean)).sum() / 2
        assert_close(fit.glance()["log_lik"].item(), normal, 1e-6)
        clumped = pl.Series(random.poisson(mean / 1e4 * random.gamma(50, 1 / 50, 60)))
        fit = fit_of(clumped, "y ~ a", "negative_binomial")
        assert fit.notes == ()
        assert 30 < fit.theta < 80

    def test_a_zero_far_below_its_mean_keeps_its_digits(self):
        deviance = NegativeBinomial(theta=0.3).deviance(np.zeros(1), np.full(1, 6e10))
        assert_close(deviance, [0.6 * np.log1p(2e11)], 1e-13)

    def test_theta_with_no_finite_estimate(self):
        fit, poisson = (quiet_glm("wins ~ a", TABLE, name) for name in ("negbin", "poisson"))
        assert fit.theta == np.inf
        assert 'family="poisson"' in fit.notes[0]
        assert_close(fit.tidy()["std_error"], poisson.tidy()["std_error"], 1e-6)

    @pytest.mark.parametrize("family", ["poisson", "quasipoisson", "gamma", "negative_binomial"])
    @pytest.mark.parametrize("y", [[2, 5, 9], [3, 3, 3]], ids=["saturated", "constant"])
    def test_perfect_fits(self, family, y):
        fit = quiet_glm("y ~ g", {"y": y, "g": ["a", "b", "c"]}, family)
        assert_close(fit.fitted, y, 1e-8)
        has_tests = fit.tidy()["p_value"].is_not_null().all()
        assert has_tests == (family in ("poisson", "negative_binomial"))
        assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


def test_a_table_long_enough_to_be_thinned_twice_gives_the_group_means():
    random = np.random.default_rng(0)
    x = random.integers(2, size=520_000)
    y = random.poisson(1 + x)
    low, high = np.log([y[x == 0].mean(), y[x == 1].mean()])
    fit = lf.glm("y ~ x", {"x": x, "y": y}, "poisson")
    assert list(fit.coef.values()) == pytest.approx([low, high - low], rel=1e-7, abs=1e-9)
