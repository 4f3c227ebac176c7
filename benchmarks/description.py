"""Description, counts and correlation beside R, SciPy and pingouin. Needs R with e1071.

Give the numbers of rows as arguments, or none for 20 and 1,000,000.
"""

import sys
import warnings

import numpy as np
import pandas as pd
import pingouin
from harness import agree, header, row, timed, timed_in_r
from scipy import stats
from tables import regression_table, with_categories

import leanfit as lf

_R_DESCRIBE = """describe <- function(x) c(mean(x), sd(x), sum(x), sum(x == 0), quantile(x),
    e1071::skewness(x, type = 2), e1071::kurtosis(x, type = 2))"""
_SLOW_KENDALL = 20_000  # rows, past which R's count of every pair would take minutes or hours


def beside(work, table, ours, in_r=None, scipy=None, in_pingouin=None):
    """Each peer gives the same numbers as `ours`. SciPy's goal is only to be matched."""
    work, frame = f"{work}, {len(table):,} rows", table.to_pandas()
    seconds, answer = timed(lambda: ours(table))
    peers = {"R": in_r and timed_in_r(table, in_r, setup=_R_DESCRIBE)}
    for name, peer in {"SciPy": scipy, "pingouin": in_pingouin}.items():
        peers[name] = peer and timed(lambda peer=peer: peer(frame))
    for name, found in peers.items():
        if found:
            agree(np.ravel(answer), np.ravel(found[1]))
            row(work, seconds, name, found[0], 1 if name == "SciPy" else 2)


def description(n):
    table = with_categories(regression_table(n, 4, levels=(max(2, n // 1000),)))
    beside(
        "`describe`, 5 columns",
        table.drop("g1"),
        lambda d: lf.describe(d).tidy()["mean"],
        "sapply(d, describe)[1, ]",
        lambda d: (stats.describe(d).mean, np.quantile(d, [0.25, 0.5, 0.75], axis=0))[0],
    )
    beside(
        f"`describe` by {table['g1'].n_unique():,} groups",
        table.select("y", "g1"),
        lambda d: lf.describe(d, by="g1").tidy()["mean"].sort(),
        "sort(sapply(split(d$y, d$g1), describe)[1, ])",
    )


def counts(n):
    table = with_categories(regression_table(n, 0, levels=(2, 2, 3, 4)))
    beside(
        "`chisq_test`, 3 × 4",
        table,
        lambda d: lf.chisq_test("g3 ~ g4", d).tidy()["statistic"],
        "chisq.test(d$g3, d$g4)$statistic",
        lambda d: stats.chi2_contingency(crossed(d["g3"], d["g4"])).statistic,
        lambda d: pingouin.chi2_independence(d, "g3", "g4")[2]["chi2"][0],
    )
    beside(
        "`fisher_test`, 2 × 2",
        table,
        lambda d: lf.fisher_test("g1 ~ g2", d).tidy()["p_value"],
        "fisher.test(d$g1, d$g2)$p.value",
        lambda d: stats.fisher_exact(crossed(d["g1"], d["g2"])).pvalue,
    )


def crossed(a: pd.Series, b: pd.Series):
    return stats.contingency.crosstab(a.cat.codes, b.cat.codes).count


def correlation(n):
    table = regression_table(n, 9, correlation=0.5)
    in_scipy = {"pearson": stats.pearsonr, "spearman": stats.spearmanr, "kendall": stats.kendalltau}
    for method, peer in in_scipy.items():
        is_slow = method == "kendall" and n > _SLOW_KENDALL
        beside(
            f"`cor_test`, {method.capitalize()}",
            table.select("y", "x1"),
            lambda d, m=method: lf.cor_test(d["y"], d["x1"], method=m).tidy()["estimate"],
            None if is_slow else f'cor.test(d$y, d$x1, method = "{method}")$estimate',
            lambda d, peer=peer: peer(d["y"].to_numpy(), d["x1"].to_numpy()).statistic,
            lambda d, m=method: pingouin.corr(d["y"], d["x1"], method=m)["r"],
        )
    beside(
        "`correlations`, 10 columns",
        table,
        lambda d: lf.correlations(d).tidy()["estimate"],
        "combn(d, 2, function(p) cor.test(p[[1]], p[[2]])$estimate)",
        in_pingouin=lambda d: pingouin.pairwise_corr(d, padjust="holm")["r"],
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    header()
    for n_rows in map(int, sys.argv[1:] or [20, 1_000_000]):
        for part in (description, counts, correlation):
            part(n_rows)
