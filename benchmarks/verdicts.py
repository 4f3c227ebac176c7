"""How often each check raises a concern, on sound models and on broken ones."""

import sys
import warnings

import numpy as np
from scipy import special

import leanfit as lf

SIZES = {15: 1, 40: 1, 200: 1, 2_000: 0.5, 100_000: 0.025}  # rows, and their share of the runs


def autoregressive(rng, n, correlation):
    return np.convolve(rng.normal(size=n + 49), correlation ** np.arange(50), "valid")


def with_outlier(rng, n):
    return rng.normal(size=n) + 12 * (np.arange(n) == 0)


# For each case: the family, the check that should notice, and the response given x and the mean.
CASES = {
    "Sound, normal": (None, None, lambda r, x, m: m + r.normal(size=len(x))),
    "Sound, yes/no": ("binomial", None, lambda r, x, m: r.binomial(1, special.expit(m))),
    "Sound, counts": ("poisson", None, lambda r, x, m: r.poisson(np.exp(1 + m / 2))),
    "Sound, gamma": ("gamma", None, lambda r, x, m: r.gamma(5, np.exp(m / 2))),
    "Harmless: t errors on 30 df, spread and slope off by a few percent": (
        None,
        None,
        lambda r, x, m: m + 0.03 * x**2 + np.exp(0.03 * x) * r.standard_t(30, len(x)),
    ),
    "Exponential errors": (None, "normality", lambda r, x, m: m + r.exponential(size=len(x))),
    "Spread grows by half for each SD of x": (
        None,
        "equal_variance",
        lambda r, x, m: m + 1.5**x * r.normal(size=len(x)),
    ),
    "A square of slope 0.4": (None, "linearity", lambda r, x, m: r.normal(m + 0.4 * x**2)),
    "Serial correlation 0.5": (
        None,
        "independence",
        lambda r, x, m: m + autoregressive(r, len(x), 0.5),
    ),
    "One row off by 12 SD": (None, "outliers", lambda r, x, m: m + with_outlier(r, len(x))),
    "Counts with twice the variance": (
        "poisson",
        "dispersion",
        lambda r, x, m: r.negative_binomial(np.exp(1 + m / 2), 0.5),
    ),
    "Yes/no with a square of slope 0.6": (
        "binomial",
        "linearity",
        lambda r, x, m: r.binomial(1, special.expit(m + 0.6 * x**2 - 0.6)),
    ),
}
# The others describe the predictors, and so cannot raise a false alarm.
ASSUMPTIONS = {
    *("normality", "equal_variance", "linearity", "independence", "outliers"),
    *("distribution", "dispersion", "zeros", "calibration"),
}


def findings(rng, n, family, response):
    x, z, w = rng.normal(size=(3, n))
    table = {"y": response(rng, x, 0.8 * x + 0.5 * z), "x": x, "z": z, "w": w}
    if family is None:
        return lf.lm("y ~ x + z + w", table).check(order=True).findings
    link = "log" if family == "gamma" else None
    return lf.glm("y ~ x + z + w", table, family, link).check(order=True).findings


def rates(family, check, response, n, runs):
    rng, wanted = np.random.default_rng(n), {check} if check else ASSUMPTIONS
    verdicts = [
        {found.verdict for found in findings(rng, n, family, response) if found.check in wanted}
        for _ in range(runs)
    ]
    concern = np.mean([bool(each & {"doubtful", "problem"}) for each in verdicts])
    return f"{100 * concern:.0f} ({100 * np.mean(['problem' in each for each in verdicts]):.0f})"


if __name__ == "__main__":
    warnings.simplefilter("ignore", lf.LeanfitWarning)
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    print(f"| Rows | {' | '.join(f'{n:,}' for n in SIZES)} |\n|{'---|' * (len(SIZES) + 1)}")
    for name, case in CASES.items():
        cells = [rates(*case, n, max(round(most * share), 1)) for n, share in SIZES.items()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
