"""A table for streaming, and ways to compare its fits with those in memory."""

import numpy as np
import polars as pl
from support import assert_close

import leanfit as lf


def awkward_table(n_rows=3000):
    """It has gaps, zero weights, a drifting `t`, and a level that only its last rows show."""
    random = np.random.default_rng(7)
    x, z, noise = random.normal(size=(3, n_rows))
    g = random.choice(["b", "c", "d"], n_rows)
    g[-40:] = "a"
    t, k = np.linspace(0, 30, n_rows), random.integers(1, 4, n_rows)
    signal = 0.6 * x + 0.5 * (g == "c") + 0.01 * t
    trials = random.integers(0, 6, n_rows)
    columns = {
        "y": 3 + signal + noise,
        "x": x,
        "z": np.where(random.random(n_rows) < 0.05, np.nan, z),
        "t": t,
        "g": g,
        "k": k,
        "w": random.integers(0, 4, n_rows),
        "event": np.where(random.random(n_rows) < 1 / (1 + np.exp(-signal)), "yes", "no"),
        "count": random.negative_binomial(3, 3 / (3 + np.exp(signal))),
        "size": random.gamma(4, np.exp(signal / 2) / 4),
        "trials": trials,
        "hits": random.binomial(trials, 1 / (1 + np.exp(-signal))),
        "fold": np.arange(n_rows) % 4,
    }
    return pl.DataFrame(columns, nan_to_null=True)


TABLE = awkward_table()


def streamed(table=TABLE, chunk_rows=700):
    return lf.scan(table.lazy(), chunk_rows=chunk_rows)


def assert_same_table(actual, expected, rtol=1e-8):
    actual = actual if isinstance(actual, pl.DataFrame) else pl.from_pandas(actual)
    assert actual.columns == expected.columns
    for column in expected.drop("iterations", strict=False):
        if column.dtype.is_float():
            values = (each.to_numpy() for each in (actual[column.name], column))
            if column.name == "p_value":
                values = (np.log(each + 1e-200) - 1 for each in values)
            assert_close(*values, rtol, name=column.name)
        else:
            assert actual[column.name].to_list() == column.to_list(), column.name


def assert_same_fit(actual, expected, rtol=1e-8):
    assert_same_table(actual.tidy(), expected.tidy(), rtol)
    assert_same_table(actual.glance(), expected.glance(), rtol)
    assert actual.frame.left_out == expected.frame.left_out
    assert actual.notes == expected.notes
