"""What the tests of generalised linear models share."""

import numpy as np
import polars as pl
from support import data, ignoring_notes

import leanfit as lf


def quiet_glm(*arguments, **options):
    with ignoring_notes():
        return lf.glm(*arguments, **options)


def glm_of(case):
    """The model that a reference case describes."""
    model = case["model"]
    options = {name: model.get(name) for name in ("family", "link", "weights")}
    return quiet_glm(model["formula"], data(model["data"]), **options)


def simulated(n, strength=1.0, seed=0, n_levels=3):
    """Predictors `a b c g`, of which `c` is noise, and a response for each kind of family."""
    random = np.random.default_rng(seed)
    (a, b, c), level = random.normal(size=(3, n)), random.integers(n_levels, size=n)
    signal = strength * (0.6 * a - 0.3 * b + 0.5 * (level == 1))
    chance, mean = 1 / (1 + np.exp(-signal)), np.exp(1 + signal / 2)
    wins = random.binomial(8, chance)
    responses = {
        "yes": random.binomial(1, chance),
        "wins": wins,
        "losses": 8 - wins,
        "count": random.poisson(mean),
        "clumped": random.poisson(mean * random.gamma(1.0, 1.0, n)),
        "amount": random.gamma(8, mean / 8),
    }
    return pl.DataFrame({"a": a, "b": b, "c": c, "g": [f"g{i}" for i in level], **responses})
