"""Linear models and stepwise search beside their fastest peers. Needs glum, and R with leaps."""

import glum
import numpy as np
import polars as pl
from harness import agree, header, row, timed, timed_in_r
from tables import regression_table, with_categories

import leanfit as lf


def glum_errors(table):
    text = table.select_dtypes(exclude=["number", "category"]).columns
    x = table.drop(columns="y").astype(dict.fromkeys(text, "category"))
    model = glum.GeneralizedLinearRegressor(alpha=0, drop_first=True).fit(x, table["y"])
    errors = model.std_errors(x, table["y"], robust=False)
    # glum multiplies the variances by a further n / (n - p).
    return np.append(model.intercept_, model.coef_), errors * np.sqrt(1 - len(errors) / len(x))


def beside_glum(name, table, goal):
    frames = {"Polars": table, "pandas": table.to_pandas()}
    peer_seconds, (estimates, errors) = timed(lambda: glum_errors(frames["pandas"]))
    for library, frame in frames.items():
        seconds, tidy = timed(lambda frame=frame: lf.lm("y ~ .", frame).tidy())
        agree(tidy["estimate"], estimates, 1e-4)
        agree(tidy["std_error"], errors, 1e-5)
        row(f"`lm`, {name}, from {library}", seconds, "glum", peer_seconds, goal)


def beside_r(name, table, formula, goal=2):
    peer_seconds, errors = timed_in_r(table, f"summary(lm({formula}, d))", "coef(answer)[, 2]")
    for library, frame in {"Polars": table, "pandas": table.to_pandas()}.items():
        seconds, tidy = timed(lambda frame=frame: lf.lm(formula, frame).tidy())
        agree(tidy["std_error"], errors)
        row(f"`lm`, {name}, from {library}", seconds, "R", peer_seconds, goal)


def backward(n_rows, n_columns, goal):
    table = regression_table(n_rows, n_columns, correlation=0.5, effect=0.05)
    search = f"""
        s <- summary(regsubsets(y ~ ., d, method = "backward", nvmax = {n_columns}))
        aic <- nrow(d) * log(s$rss) + 2 * seq_along(s$rss)
        size <- length(aic)
        while (size > 1 && aic[size - 1] < aic[size]) size <- size - 1
        names(which(s$which[size, -1]))"""
    peer_seconds, terms = timed_in_r(table, search, setup="library(leaps)")
    for library, frame in {"Polars": table, "pandas": table.to_pandas()}.items():
        seconds, chosen = timed(lambda frame=frame: lf.stepwise(lf.lm("y ~ .", frame)))
        assert chosen.model.terms == terms
        work = f"fit and backward AIC, {n_rows:,} × {n_columns}, from {library}"
        row(work, seconds, "leaps", peer_seconds, goal)


if __name__ == "__main__":
    header()
    large = regression_table(1_000_000, 30, levels=(4, 6, 11))
    beside_glum("1,000,000 × 49 with categories", with_categories(large), 10)
    beside_glum("1,000,000 × 49 with text factors", large, 10)
    beside_r("100 rows", regression_table(100, 3, levels=(3,)), "y ~ x1 + x2 + x3 + g1")
    backward(10_000, 50, 3)
    beside_glum("200,000 rows, a factor of 500 levels", regression_table(200_000, 5, (500,)), 2)
    gappy = regression_table(20_000, 4, (5, 3)).with_columns(pl.when(pl.col("x2") < 3).then("x2"))
    beside_r("20,000 rows, gaps and interactions", gappy, "y ~ g1 * g2 * x1 + x2 + poly(x3, 3)")
