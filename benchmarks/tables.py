"""Seeded made-up tables for the benchmarks."""

import numpy as np
import polars as pl


def regression_table(n_rows, n_numeric, levels=(), correlation=0.0, effect=0.3, seed=1):
    """Numeric columns x1, x2, ..., text columns g1, g2, ..., and a response y.

    Every third numeric column has an effect. Neighbouring columns have the given correlation.
    """
    random = np.random.default_rng(seed)
    columns, previous = {}, random.normal(size=n_rows)
    y = random.normal(size=n_rows)
    for number in range(1, n_numeric + 1):
        previous = correlation * previous + np.sqrt(1 - correlation**2) * random.normal(size=n_rows)
        columns[f"x{number}"] = previous + number
        y += effect * previous * (number % 3 == 1)
    for number, n_levels in enumerate(levels, 1):
        codes = random.integers(n_levels, size=n_rows)
        names = pl.Series([f"level{level:03}" for level in range(n_levels)])
        columns[f"g{number}"] = names.gather(codes)
        y += effect * random.normal(size=n_levels)[codes]
    return pl.DataFrame({"y": y, **columns})


def with_categories(table):
    """The same table with its text columns stored as categories."""
    text = table.select(pl.col(pl.String))
    return table.cast({column.name: pl.Enum(column.unique().sort()) for column in text})
