"""Tests on samples beside R, SciPy and pingouin, from a table and a formula to the result."""

import warnings

import numpy as np
import pingouin
import polars as pl
from harness import agree, duration, timed, timed_in_r
from scipy import stats

import leanfit as lf


def table_of(n_rows, n_groups):
    random, rows = np.random.default_rng(1), np.arange(n_rows)
    names = pl.Series([f"g{n:04}" for n in range(n_groups)])
    y = random.normal(size=n_rows)
    return pl.DataFrame({"y": y, "g": names.gather(rows % n_groups), "b": rows // n_groups})


def split(table):
    return [part["y"].to_numpy() for part in table.partition_by("g")]


# For each test: leanfit's call, R's, SciPy's on the split samples, and pingouin's.
TESTS = {
    "`t_test`": (
        lambda d: lf.t_test("y ~ g", d),
        "t.test(y ~ g, d)$p.value",
        lambda s: stats.ttest_ind(*s, equal_var=False).confidence_interval(),
        lambda p, s: pingouin.ttest(*s),
    ),
    "`wilcoxon_test`": (
        lambda d: lf.wilcoxon_test("y ~ g", d),
        "wilcox.test(y ~ g, d)$p.value",
        lambda s: stats.mannwhitneyu(*s),
        lambda p, s: pingouin.mwu(*s) if len(p) < 10_000 else None,  # it builds all the pairs
    ),
    "`kruskal_test`": (
        lambda d: lf.kruskal_test("y ~ g", d),
        "kruskal.test(y ~ g, d)$p.value",
        lambda s: stats.kruskal(*s),
        lambda p, s: pingouin.kruskal(p, "y", "g"),
    ),
    "`levene_test`": (
        lambda d: lf.levene_test("y ~ g", d),
        "oneway.test(abs(y - ave(y, g, FUN = median)) ~ g, d, var.equal = TRUE)$p.value",
        lambda s: stats.levene(*s),
        lambda p, s: pingouin.homoscedasticity(s),
    ),
    "`oneway_test`": (
        lambda d: lf.oneway_test("y ~ g", d),
        "oneway.test(y ~ g, d)$p.value",
        lambda s: stats.f_oneway(*s, equal_var=False),
        lambda p, s: pingouin.welch_anova(p, "y", "g"),
    ),
    "`friedman_test`": (
        lambda d: lf.friedman_test("y ~ g | b", d),
        "friedman.test(y ~ g | b, d)$p.value",
        lambda s: stats.friedmanchisquare(*s),
        lambda p, s: pingouin.friedman(p, "y", "g", "b") if len(p) < 10_000 else None,
    ),
    "`normality_test`": (
        lambda d: lf.normality_test("y", d),
        "shapiro.test(d$y)$p.value",
        lambda s: stats.shapiro(np.concatenate(s)),
        lambda p, s: pingouin.normality(p["y"]),
    ),
}
SHAPES = {
    "`t_test`": [(20, 2), (1_000_000, 2)],
    "`wilcoxon_test`": [(20, 2), (1_000_000, 2)],
    "`friedman_test`": [(20, 4), (200_000, 4)],
    "`normality_test`": [(20, 1), (5_000, 1)],
}


def compare(name, n_rows, n_groups):
    ours, in_r, in_scipy, in_pingouin = TESTS[name]
    table = table_of(n_rows, n_groups)
    frame = table.to_pandas()
    seconds, row = timed(lambda: ours(table).tidy())
    r_seconds, p_value = timed_in_r(table, in_r)
    agree(row["p_value"], p_value, 1e-5)
    peers = [
        (r_seconds, True),
        timed(lambda: in_scipy(split(table))),
        timed(lambda: in_pingouin(frame, split(table))),
    ]
    ratios = ["" if answer is None else f"{peer / seconds:.1f}" for peer, answer in peers]
    print(
        f"| {name} | {n_rows:,} | {n_groups:,} | {duration(seconds)} | {' | '.join(ratios)} |",
        flush=True,
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print("| test | rows | groups | leanfit | R | SciPy | pingouin |\n" + "|---" * 7 + "|")
    for name in TESTS:
        for shape in SHAPES.get(name, [(20, 4), (1_000_000, 1_000)]):
            compare(name, *shape)
