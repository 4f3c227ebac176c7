"""Best subsets and stability beside their fastest peers. Needs R with lmSubsets and leaps."""

import subprocess
import sys
import time

import numpy as np
import polars as pl
from harness import agree, header, row, timed, timed_in_r
from tables import regression_table

import leanfit as lf


def hard_table(n_columns, effect=0.01, n_rows=1_000, seed=1):
    """All predictors correlated 0.5, and weak effects for half of them: few bounds bite."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(n_rows, n_columns)) + random.normal(size=(n_rows, 1))
    y = x[:, ::2].sum(axis=1) * effect + random.normal(size=n_rows)
    return pl.DataFrame({"y": y, **{f"x{n + 1}": column for n, column in enumerate(x.T)}})


def every_size(name, table):
    search = "lmSubsets(y ~ ., d)"
    peer_seconds, rss = timed_in_r(table, search, "deviance(answer)", "library(lmSubsets)")
    seconds, tidy = timed(lambda: lf.best_subsets(lf.lm("y ~ .", table)).tidy())
    agree(tidy["deviance"], rss)
    row(f"best model of every size, {name}", seconds, "lmSubsets", peer_seconds, 3)


def by_bic(name, table):
    search = 'lmSelect(y ~ ., d, penalty = "BIC")'
    peer_seconds, rss = timed_in_r(table, search, "deviance(answer)", "library(lmSubsets)")
    seconds, tidy = timed(lambda: lf.best_subsets(lf.lm("y ~ .", table), per_size=False).tidy())
    agree(tidy["deviance"], rss)
    row(f"best model by BIC, {name}", seconds, "lmSelect", peer_seconds, 3)


def resampling():
    table = regression_table(500, 20, correlation=0.5, effect=0.1)
    loop = """
        x <- as.matrix(d[-1])
        rowMeans(replicate(1000, {
          i <- sample(500, 316)
          s <- summary(regsubsets(x[i, ], d$y[i], method = "backward", nvmax = 20))
          aic <- 316 * log(s$rss) + 2 * (1:20)
          size <- 20
          while (size > 1 && aic[size - 1] < aic[size]) size <- size - 1
          s$which[size, -1]
        }))"""
    peer_seconds, inclusion = timed_in_r(table, loop, setup="library(leaps)")
    seconds, tidy = timed(lambda: lf.stability(lf.stepwise(lf.lm("y ~ .", table))).tidy())
    # The two draw different samples, so they agree only within four standard errors.
    np.testing.assert_allclose(tidy["inclusion"], inclusion, atol=0.09)
    row("`stability`, 1,000 samples of backward AIC, 500 × 20", seconds, "leaps", peer_seconds, 10)


def first_call():
    script = (
        "import sys, leanfit as lf; lf.select(lf.lm('body_mass_g ~ .', lf.dataset('penguins')));"
        "assert 'numba' not in sys.modules"
    )
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", script], check=True)
    print(f"`select` on penguins in a fresh process: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    header()
    tables = {
        "50 equally correlated": hard_table(50),
        "60 equally correlated": hard_table(60),
        "50 in a chain": regression_table(1_000, 50, correlation=0.5, effect=0.05),
        "60 in a chain": regression_table(1_000, 60, correlation=0.5, effect=0.05),
        "45 equally correlated, larger effects": hard_table(45, effect=0.05),
        "45 in a chain, 200 rows": regression_table(200, 45, correlation=0.8, effect=0.1),
        "30 with clear effects": regression_table(5_000, 30, correlation=0.3),
    }
    for name, table in tables.items():
        every_size(name, table)
        by_bic(name, table)
    resampling()
    first_call()
