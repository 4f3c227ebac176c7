"""Generalised linear models beside their fastest peers. Needs glum, and R with MASS."""

import warnings

import glum
import numpy as np
import polars as pl
from harness import agree, header, row, timed, timed_in_r
from tables import regression_table, with_categories

import leanfit as lf


def with_outcome(table, family):
    """The table with its response turned into yes/no outcomes or counts."""
    random, signal = np.random.default_rng(2), (table["y"] - table["y"].mean()).to_numpy() / 2
    if family == "binomial":
        outcome = random.binomial(1, 1 / (1 + np.exp(-signal)))
    else:
        outcome = random.poisson(np.exp(signal / 2))
    return table.with_columns(y=pl.Series(outcome))


def glum_errors(table, family):
    x, y = table.drop(columns="y"), table["y"]
    model = glum.GeneralizedLinearRegressor(alpha=0, family=family, drop_first=True).fit(x, y)
    errors = model.std_errors(x, y, robust=False, dispersion=1.0)
    return np.append(model.intercept_, model.coef_), errors


def beside_glum(name, table, family, goal):
    table = with_categories(with_outcome(table, family))
    frames = {"Polars": table, "pandas": table.to_pandas()}
    peer_seconds, (estimates, errors) = timed(lambda: glum_errors(frames["pandas"], family))
    for library, frame in frames.items():
        seconds, tidy = timed(lambda frame=frame: lf.glm("y ~ .", frame, family).tidy())
        # glum stops sooner than leanfit does, so the two agree to a share of a standard error.
        assert np.abs((tidy["estimate"].to_numpy() - estimates) / errors).max() < 0.1
        agree(tidy["std_error"], errors, 5e-3)
        row(f"{family} `glm`, {name}, from {library}", seconds, "glum", peer_seconds, goal)


def beside_r(name, table, family, call):
    peer_seconds, errors = timed_in_r(table, f"summary({call})", "coef(answer)[, 2]")
    for library, frame in {"Polars": table, "pandas": table.to_pandas()}.items():
        seconds, tidy = timed(lambda frame=frame: lf.glm("y ~ .", frame, family).tidy())
        agree(tidy["std_error"], errors, 1e-3)
        row(f"{family} `glm`, {name}, from {library}", seconds, "R", peer_seconds, 2)


def backward():
    table = with_outcome(regression_table(10_000, 25, correlation=0.5), "binomial")
    search = "step(glm(y ~ ., binomial, d), direction = 'backward', trace = 0)"
    peer_seconds, path = timed_in_r(table, search, "substring(answer$anova$Step[-1], 3)")
    seconds, trail = timed(lambda: lf.stepwise(lf.glm("y ~ .", table, "binomial")))
    assert trail.tidy()["term"].to_list()[1:] == path
    row("fit and backward AIC, logistic, 10,000 × 25", seconds, "R's `step`", peer_seconds, 20)


def small():
    table = with_outcome(regression_table(200, 3, levels=(3,)), "binomial")
    beside_r("200 rows", table, "binomial", "glm(y ~ ., binomial, d)")


if __name__ == "__main__":
    warnings.simplefilter("ignore", lf.LeanfitWarning)
    header()
    large = regression_table(500_000, 30, levels=(4, 6, 11))
    beside_glum("500,000 × 49", large, "binomial", 4)
    beside_glum("500,000 × 49", large, "poisson", 4)
    small()
    backward()
    beside_glum("100,000 rows, 300 levels", regression_table(100_000, 5, (300,)), "poisson", 2)
    counts = with_outcome(regression_table(20_000, 8, (5,)), "poisson")
    beside_r("20,000 × 13", counts, "negative_binomial", "MASS::glm.nb(y ~ ., d)")
