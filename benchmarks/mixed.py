"""Mixed models beside lme4. leanfit's time includes Satterthwaite's tests, which lme4 lacks."""

import numpy as np
import polars as pl
from harness import agree, header, row, timed, timed_in_r

import leanfit as lf


def grouped(n_rows, n_a, n_b):
    """`a` and `b` are crossed, and `within` is nested in `a`."""
    random = np.random.default_rng(2)
    a, b, within = (random.integers(n, size=n_rows) for n in (n_a, n_b, 4))
    x, z, y = random.normal(size=(3, n_rows))
    y += 1 + z + random.normal(size=n_a)[a] + random.normal(2, 0.5, n_a)[a] * x
    y += random.normal(0, 0.7, n_b)[b] + random.normal(0, 0.4, (n_a, 4))[a, within]
    return pl.DataFrame({"y": y, "x": x, "z": z, "a": a, "b": b, "within": within})


def beside_lme4(name, table, formula, goal=2):
    def ours():
        fit = lf.lme(formula, table)
        return [*fit.tidy()["estimate"], fit.glance()["log_lik"][0]]

    seconds, answer = timed(ours)
    work = f"fit <- lmer({formula}, d); c(coef(summary(fit))[, 1], logLik(fit))"
    peer_seconds, theirs = timed_in_r(table, work, "unname(answer)", "library(lme4)")
    agree(answer, theirs, 1e-4)
    row(f"`lme`, {name}, {table.height:,} rows", seconds, "lme4", peer_seconds, goal)


if __name__ == "__main__":
    header()
    beside_lme4("random slope", lf.dataset("sleepstudy"), "Reaction ~ Days + (Days | Subject)")
    small, crossed = grouped(300, 20, 12), "y ~ x + z + (1 | a) + (1 | b)"
    beside_lme4("20 × 12 crossed", small, crossed)
    large = grouped(200_000, 2_000, 10)
    beside_lme4("random slope", large, "y ~ x + z + (x | a)", goal=5)
    beside_lme4("nested", large, "y ~ x + z + (1 | a/within)")
    beside_lme4("3,000 × 1,000 crossed", grouped(75_000, 3_000, 1_000), crossed)
    beside_lme4("5,000 × 2,000 crossed", grouped(30_000, 5_000, 2_000), crossed)
