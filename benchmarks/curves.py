"""Nonlinear, local and tree models beside R's `nls`, nlme, `loess` and rpart."""

import numpy as np
import polars as pl
from harness import agree, header, row, timed, timed_in_r

import leanfit as lf

GROWTH = "y ~ top / (1 + exp((middle - x) / scale))"
START = {"top": 90, "middle": 4, "scale": 1}
R_START = "c(top = 90, middle = 4, scale = 1)"


def growth(n_rows, n_groups=None):
    random = np.random.default_rng(3)
    x, g = random.uniform(0, 10, n_rows), np.arange(n_rows) % (n_groups or 1)
    top, middle = random.normal([[100], [5]], [[10], [0.5]], (2, n_groups or 1))[:, g]
    y = top / (1 + np.exp((middle - x) / 1.2)) + random.normal(0, 3, n_rows)
    return pl.DataFrame({"y": y, "x": x, "g": g})


def friedman(n_rows):
    """Friedman's test surface, with a factor, and a class made from the response."""
    random = np.random.default_rng(4)
    a, b, c, d, e = random.random((5, n_rows))
    g = random.integers(8, size=n_rows)
    y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + 3 * (g % 3)
    y += random.normal(size=n_rows)
    kind = np.array(["low", "middle", "high"])[np.digitize(y, [14, 20])]
    columns = {"a": a, "b": b, "c": c, "d": d, "e": e, "g": np.array(list("stuvwxyz"))[g]}
    return pl.DataFrame({"y": y, "kind": kind, **columns})


def beside(name, table, ours, peer, work, rtol, setup="", goal=2):
    seconds, answer = timed(lambda: ours(table))
    peer_seconds, theirs = timed_in_r(table, work, "unname(answer)", setup)
    agree(answer, theirs, rtol)
    row(f"{name}, {table.height:,} rows", seconds, peer, peer_seconds, goal)


def curves(n_rows):
    for title, formula, start, r_start in [
        ("`nls`", GROWTH, START, f", {R_START}"),
        ("`nls` without starting values", "y ~ SSlogis(x, top, middle, scale)", None, ""),
    ]:

        def ours(table, formula=formula, start=start):
            return lf.nls(formula, table, start).tidy()["estimate"]

        work = f"coef(summary(nls({formula}, d{r_start})))[, 1]"
        beside(title, growth(n_rows), ours, "R", work, 1e-5)


def grouped_curves(n_rows, n_groups):
    work = f"""fixef(nlme({GROWTH}, d, top + middle + scale ~ 1, top + middle ~ 1 | g,
                          start = {R_START}))"""

    def ours(table):
        return lf.nlme(GROWTH, table, START, ["top", "middle"], "g").tidy()["estimate"]

    table = growth(n_rows, n_groups)
    beside(f"`nlme`, {n_groups:,} groups", table, ours, "nlme", work, 1e-3, "library(nlme)")


def local(n_rows):
    # R's exact trace takes time in proportion to the square of the rows.
    trace = "exact" if n_rows <= 1000 else "approximate"
    for formula in ("y ~ a", "y ~ a + b"):
        work = f'head(fitted(loess({formula}, d, trace.hat = "{trace}")), 50)'

        def ours(table, formula=formula):
            return lf.loess(formula, table).fitted[:50]

        beside(f"`loess`, `{formula}`", friedman(n_rows), ours, "R", work, 1e-6, goal=1)


def trees(n_rows):
    for response, title in {"y": "regression", "kind": "classification"}.items():
        formula = f"{response} ~ a + b + c + d + e + g"
        work = f'sort(with(rpart({formula}, d, xval = 0)$frame, n[var == "<leaf>"]))'

        def ours(table, formula=formula):
            return lf.tree(formula, table).tidy()["n"].sort()

        beside(f"{title} `tree`", friedman(n_rows), ours, "rpart", work, 0, "library(rpart)")


def pruned_trees(n_rows):
    """By default rpart also cross-validates."""
    formula = "y ~ a + b + c + d + e + g"

    def ours(table):
        return lf.tree(formula, table).pruning()["error"].min()

    work = f'min(rpart({formula}, d)$cptable[, "rel error"])'
    beside("`tree` and `pruning`", friedman(n_rows), ours, "rpart", work, 1e-6, "library(rpart)")


if __name__ == "__main__":
    header()
    for n_rows in (50, 500_000):
        curves(n_rows)
    grouped_curves(120, 12)
    grouped_curves(20_000, 1_000)
    for n_rows in (200, 100_000):
        local(n_rows)
    for n_rows in (200, 200_000):
        trees(n_rows)
        pruned_trees(n_rows)
