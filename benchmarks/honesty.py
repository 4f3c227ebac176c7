"""How far the numbers after a search can be trusted: the textbook's beside leanfit's.

Each run draws one table of pure noise, and one in which only x1 has an effect. The textbook
numbers are those of the model that backward AIC chose. With more columns than rows that search
cannot start, so forward AIC, stopped at 5 terms, takes its place.

Usage: python honesty.py [RUNS]
"""

import sys
import warnings
from typing import NamedTuple

import numpy as np

import leanfit as lf

ALPHA = 0.05
SEED = 1


class Setting(NamedTuple):
    n_rows: int
    n_columns: int
    correlation: float  # between neighbouring columns, and its powers between the others
    effect: float  # of x1, in standard deviations of the error

    @property
    def title(self):
        kind = f"r = {self.correlation}" if self.correlation else "independent"
        return f"{self.n_rows} × {self.n_columns}, {kind}, effect {self.effect}"

    @property
    def names(self):
        return [f"x{n + 1}" for n in range(self.n_columns)]

    @property
    def covariance(self):
        places = np.arange(self.n_columns)
        return self.correlation ** np.abs(places[:, None] - places)


SETTINGS = [
    Setting(50, 10, 0, 0.7),
    Setting(50, 10, 0.7, 0.7),
    Setting(200, 15, 0.5, 0.4),
    Setting(40, 60, 0, 1.5),
]


def search(setting, slopes, random):
    """The textbook search on a new table with these true slopes."""
    root = np.linalg.cholesky(setting.covariance)
    x = random.normal(size=(setting.n_rows, setting.n_columns)) @ root.T
    y = x @ slopes + random.normal(size=setting.n_rows)
    fit = lf.lm("y ~ .", {"y": y, **dict(zip(setting.names, x.T, strict=True))})
    if setting.n_columns >= setting.n_rows:
        return lf.stepwise(fit, "forward", max_terms=5)
    return lf.stepwise(fit)


def rows_of(result):
    """The rows of a table of tests, without the intercept's."""
    return [row for row in result.tidy().to_dicts() if row["term"] != "(Intercept)"]


def claims(rows):
    return {row["term"] for row in rows if row["p_value"] is not None and row["p_value"] < ALPHA}


def covered(setting, slopes, rows):
    """Whether each interval holds its true slope, in the model with the terms that have one."""
    rows = [row for row in rows if row["estimate"] is not None]
    places = [setting.names.index(row["term"]) for row in rows]
    covariance = setting.covariance[places]
    truths = np.linalg.solve(covariance[:, places], covariance @ slopes)
    pairs = zip(rows, truths, strict=True)
    return [row["conf_low"] <= truth <= row["conf_high"] for row, truth in pairs]


def fresh_error(setting, slopes, model):
    """The root mean square error on an endless supply of new rows."""
    estimates = model.coef
    miss = np.array([estimates.get(name, 0.0) for name in setting.names]) - slopes
    return np.sqrt(1 + estimates["(Intercept)"] ** 2 + miss @ setting.covariance @ miss)


def on_noise(setting, random):
    trail = search(setting, np.zeros(setting.n_columns), random)
    return {
        "Noise yields a claim: textbook": bool(claims(rows_of(trail.model))),
        "Noise yields a claim: `inference()`": bool(claims(rows_of(trail.inference()))),
        "Noise yields a predictor: `select`": bool(lf.select(trail.maximal).model.terms),
    }


def on_signal(setting, random):
    slopes = np.append(setting.effect, np.zeros(setting.n_columns - 1))
    trail = search(setting, slopes, random)
    textbook, ours = rows_of(trail.model), rows_of(trail.inference())
    false_claims = {
        claim for claim in claims(ours) if claim != "(all terms)" and "x1" not in claim.split(" + ")
    }
    recommended = set(lf.select(trail.maximal).model.terms)
    fresh = fresh_error(setting, slopes, trail.model)
    return {
        "False claim beside a real effect: textbook": bool(claims(textbook) - {"x1"}),
        "False claim beside a real effect: `inference()`": bool(false_claims),
        "A noise term beside a real effect: `select`": bool(recommended - {"x1"}),
        "Each 95% interval covers: textbook": covered(setting, slopes, textbook),
        "All intervals cover at once: textbook": all(covered(setting, slopes, textbook)),
        "All intervals cover at once: `inference()`": all(covered(setting, slopes, ours)),
        "Power for x1: textbook": "x1" in claims(textbook),
        "Power for x1: `inference()`": "x1" in claims(ours),
        "Power for x1 or a set that holds it: `inference()`": bool(claims(ours) - false_claims),
        "x1 is recommended: `select`": "x1" in recommended,
        "Error against fresh data: textbook S": trail.glance()["sigma"][0] / fresh - 1,
        "Error against fresh data: `cross_validate`": (
            lf.cross_validate(trail).glance()["rmse"][0] / fresh - 1
        ),
    }


def simulate(setting, n_runs):
    """The mean of each measure."""
    random = np.random.default_rng(SEED)
    runs = [on_noise(setting, random) | on_signal(setting, random) for _ in range(n_runs)]
    return {name: np.hstack([run[name] for run in runs]).mean() for name in runs[0]}


def main(n_runs=700):
    warnings.simplefilter("ignore", lf.LeanfitWarning)
    results = [simulate(setting, n_runs) for setting in SETTINGS]
    print("| rows × predictors | " + " | ".join(setting.title for setting in SETTINGS) + " |")
    print("|---" * (len(SETTINGS) + 1) + "|")
    for name in results[0]:
        style = "+.1%" if name.startswith("Error") else ".1%"
        print(f"| {name} | " + " | ".join(format(each[name], style) for each in results) + " |")
    margin = 2 * np.sqrt(ALPHA * (1 - ALPHA) / n_runs)
    print(f"\n{n_runs:,} runs a cell. Two standard errors of a 5% rate are {margin:.1%}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
