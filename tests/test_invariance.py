"""What a fit must not depend on: row order, units, the names of levels, and the table library."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, assert_columns, quiet_lm

import leanfit as lf

SEEDS = st.integers(0, 10_000)
FORMULAS = st.sampled_from(
    [
        "y ~ x * g + k + t",
        "y ~ 0 + g/x",
        "y ~ poly(k, 2) + g * t",
        "y ~ x + k + I(2 * x) + g",
        "y ~ x:k + scale(x)",
    ]
)
N_ROWS = 60


def sample(seed):
    random = np.random.default_rng(seed)
    x, k = random.normal(size=N_ROWS), random.integers(0, 9, N_ROWS)
    table = pl.DataFrame(
        {
            "y": x + 0.2 * k + random.normal(size=N_ROWS),
            "x": x,
            "k": k,
            "g": list("abc") * (N_ROWS // 3),
            "t": [True, False] * (N_ROWS // 2),
        }
    )
    for row, name in enumerate(table.columns):
        table[row, name] = None
    return table


def assert_same_tests(fit, other):
    for analysis in (lf.anova, lf.drop1):
        expected = analysis(fit).tidy().select("term", "df", "statistic", "p_value")
        assert_columns(analysis(other).tidy(), expected.to_dict(as_series=False))


@given(SEEDS, FORMULAS, st.permutations(range(N_ROWS)))
def test_row_order(seed, formula, order):
    fit, shuffled = quiet_lm(formula, sample(seed)), quiet_lm(formula, sample(seed)[order])
    assert_close(shuffled.augment()[".fitted"], fit.augment()[".fitted"][order])
    assert_same_tests(fit, shuffled)


@given(SEEDS, FORMULAS, st.integers(-40, 40), st.integers(-40, 40))
def test_units(seed, formula, x_power, y_power):
    table = sample(seed)
    rescaled = table.with_columns(pl.col("x") * 10.0**x_power, pl.col("y") * 10.0**y_power)
    fit, other = quiet_lm(formula, table), quiet_lm(formula, rescaled)
    assert_close(other.fitted / 10.0**y_power, fit.fitted)
    assert_same_tests(fit, other)
    assert lf.stepwise(other).model.terms == lf.stepwise(fit).model.terms


@given(SEEDS, FORMULAS, st.lists(st.text(), min_size=3, max_size=3, unique=True))
def test_level_names(seed, formula, names):
    table = sample(seed)
    fit = quiet_lm(formula, table)
    other = quiet_lm(formula, table.with_columns(pl.col("g").replace(list("abc"), names)))
    assert_close(other.fitted, fit.fitted)
    assert_same_tests(fit, other)


@given(SEEDS, FORMULAS)
def test_whole_weights_equal_repeated_rows(seed, formula):
    table, weights = sample(seed), np.random.default_rng(seed).integers(0, 4, N_ROWS)
    weighted = quiet_lm(formula, table, weights=weights)
    repeated = quiet_lm(formula, table[np.repeat(np.arange(N_ROWS), weights)])
    fitted = np.repeat(weighted.augment()[".fitted"].to_numpy(), weights)
    assert_close(repeated.augment()[".fitted"], fitted)
    assert_close(lf.anova(repeated).tidy()["sum_sq"], lf.anova(weighted).tidy()["sum_sq"])


def written(table, path):
    (table.write_csv if path.suffix == ".csv" else table.write_parquet)(path)
    return path


SOURCES = {
    "lazy": lambda table, _: table.lazy(),
    "categorical": lambda table, _: table.cast({"g": pl.Categorical, "k": pl.UInt8}),
    "enum": lambda table, _: table.cast({"g": pl.Enum(["unused", *"abc"])}),
    "pandas": lambda table, _: table.to_pandas(),
    "pandas, odd index": lambda table, _: table.to_pandas().set_axis(["b", "a", "a"] * 20),
    "pandas, nullable": lambda table, _: table.to_pandas().convert_dtypes(),
    "pandas, objects": lambda table, _: table.to_pandas().astype(object),
    "pandas, categorical": lambda table, _: table.to_pandas().astype({"g": "category"}),
    "pandas, Arrow": lambda table, _: table.to_pandas(use_pyarrow_extension_array=True),
    "Arrow": lambda table, _: table.to_arrow(),
    "Arrow, chunks": lambda table, _: pa.Table.from_batches(table.to_arrow().to_batches(7)),
    "lists": lambda table, _: table.to_dict(as_series=False),
    "arrays": lambda table, _: {column.name: column.to_numpy() for column in table},
    "series": lambda table, _: dict(table.to_pandas().items()),
    "CSV": lambda table, folder: written(table, folder / "table.csv"),
    "Parquet": lambda table, folder: str(written(table, folder / "table.parquet")),
}


@pytest.mark.parametrize("source", SOURCES)
def test_table_library(source, tmp_path):
    table, formula = sample(0), "y ~ x * g + I(k^3) + t"
    given_table = SOURCES[source](table, tmp_path)
    expected, fit = lf.lm(formula, table), lf.lm(formula, given_table)
    assert_columns(fit.tidy(), expected.tidy().to_dict(as_series=False))
    assert_close(fit.augment()[".cooks_d"], expected.augment()[".cooks_d"])
    assert_close(fit.predict(given_table)["fit"], expected.predict(table)["fit"])
    is_pandas = source.startswith("pandas") or source == "series"
    assert isinstance(fit.tidy(), pd.DataFrame if is_pandas else pl.DataFrame)
