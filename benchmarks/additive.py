"""Additive models beside mgcv's `gam`, its `bam`, and `bam`'s discretised approximation."""

import warnings

import numpy as np
import polars as pl
from harness import header, row, timed, timed_in_r

import leanfit as lf

SMOOTHS = "y ~ s(a) + s(b) + s(c) + s(d)"
R_FAMILIES = {"gamma": 'Gamma("log")', "negative_binomial": "nb()"}
PEERS = {
    "mgcv `gam`": 'gam({}, {}, d, method = "REML")',
    "`bam`": "bam({}, {}, d)",
    "discretised `bam`": "bam({}, {}, d, discrete = TRUE)",
}


def four_terms(n_rows, family):
    """Gu and Wahba's test functions: an arch, a rise, two peaks, and nothing."""
    random = np.random.default_rng(1)
    a, b, c, d = random.random((4, n_rows))
    peaks = 0.2 * c**11 * (10 * (1 - c)) ** 6 + 10 * (10 * c) ** 3 * (1 - c) ** 10
    signal = 2 * np.sin(np.pi * a) + np.exp(2 * b) + peaks - 8
    mean = np.exp(1 + signal / 5)
    draw = {
        "gaussian": lambda: random.normal(signal, 2),
        "binomial": lambda: random.binomial(1, 1 / (1 + np.exp(-signal / 2))),
        "poisson": lambda: random.poisson(mean),
        "gamma": lambda: random.gamma(3, mean / 3),
        "negative_binomial": lambda: random.negative_binomial(3, 3 / (3 + mean)),
    }
    return pl.DataFrame({"y": draw[family](), "a": a, "b": b, "c": c, "d": d})


def beside_mgcv(table, family, formula=SMOOTHS, peers=("mgcv `gam`",), goal=2):
    link = "log" if family == "gamma" else None
    seconds, fit = timed(lambda: lf.gam(formula, table, family, link))
    for peer in peers:
        work = PEERS[peer].format(formula, R_FAMILIES.get(family, family))
        peer_seconds, fitted = timed_in_r(
            table, work, "head(fitted(answer), 1000)", "library(mgcv)"
        )
        # Past 2,000 distinct values each program picks its own knots, and `bam` approximates.
        gap = np.sqrt(np.mean((fit.fitted[:1000] - fitted) ** 2)) / np.std(fitted)
        assert gap < (0.01 if table.height <= 2000 else 0.03), gap
        name = f"{family} `{formula}`, {table.height:,} rows"
        row(name, seconds, peer, peer_seconds, goal if peer == "mgcv `gam`" else "")


if __name__ == "__main__":
    warnings.simplefilter("ignore", lf.LeanfitWarning)
    header()
    beside_mgcv(lf.dataset("trees"), "gaussian", "Volume ~ s(Girth) + Height")
    for family in ("gaussian", "binomial", "poisson", "gamma", "negative_binomial"):
        beside_mgcv(four_terms(400, family), family)
    beside_mgcv(four_terms(400, "gaussian"), "gaussian", "y ~ s(a, b) + s(c)")
    for family in ("gaussian", "binomial"):
        beside_mgcv(four_terms(200_000, family), family, peers=PEERS, goal=20)
