"""`check()` beside the same tests in R. Needs R with lmtest and car."""

import polars as pl
from harness import agree, header, row, timed, timed_in_r
from tables import regression_table

import leanfit as lf

# Both sides fit the model too, since a fit keeps its residuals and leverages once it has them.
IN_R = """
    m <- lm(y ~ ., d)
    e <- resid(m)
    shapiro.test(if (length(e) > 5000) sample(e, 5000) else e)
    rstudent(m); cooks.distance(m); vif(m)
    c(bptest(m)$statistic, resettest(m)$statistic, dwtest(m)$statistic)"""


def beside_r(name, table):
    peer_seconds, theirs = timed_in_r(table, IN_R, setup="library(lmtest); library(car)")
    seconds, checks = timed(lambda: lf.lm("y ~ .", table).check(order=True))
    agree(checks.tidy()["statistic"][1:4], theirs, 1e-5)
    row(f"`lm` and `check`, {name}", seconds, "R", peer_seconds)


if __name__ == "__main__":
    header()
    small, large = regression_table(100, 3, (3,)), regression_table(1_000_000, 10, (4,))
    skewed = pl.col("y").exp().sqrt()
    beside_r("100 rows", small)
    beside_r("100 rows that need a transform", small.with_columns(skewed))
    beside_r("1,000,000 rows", large)
    beside_r("1,000,000 rows that need a transform", large.with_columns(skewed))
