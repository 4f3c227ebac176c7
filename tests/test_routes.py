"""Every route from rows to a fit agrees with plain dense least squares."""

import tracemalloc

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close, data, quiet_lm

import leanfit as lf
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.solution import solve
from leanfit.numerics.triangle import Triangle


def sample(n_rows, seed=0):
    random = np.random.default_rng(seed)
    x, z, noise = random.normal(size=(3, n_rows))
    wide = random.permutation(n_rows) % 30
    return pl.DataFrame(
        {
            "y": 5 + x + z + wide / 10 + noise,
            "x": x + 3,
            "z": np.where(random.random(n_rows) < 0.03, np.nan, z),
            "near": x + random.normal(size=n_rows) / 1000,
            "g": random.choice(list("abc"), n_rows),
            "wide": [f"w{level:02}" for level in wide],
            "w": random.integers(0, 8, n_rows) / 2,
        }
    )


def dense(table, terms):
    """The model matrix, where a capital letter asks for every level of a factor."""

    def part(name):
        values = table[name.lower()].to_numpy()
        if values.dtype.kind == "f":
            return values[:, None]
        levels, codes = np.unique(values.astype(str), return_inverse=True)
        return np.eye(len(levels))[codes, name.islower() :]

    table, blocks = table.with_columns(one=1.0), []
    for term in terms.split():
        columns = np.ones((len(table), 1))
        for name in term.split(":"):
            columns = (part(name)[:, :, None] * columns[:, None, :]).reshape(len(table), -1)
        blocks.append(columns)
    return np.hstack(blocks)


ROUTES = {
    "QR": (200, "x * g + z", "one x g z x:g"),
    "cross-products": (6_000, "x * g + z", "one x g z x:g"),
    "collinear, so QR": (6_000, "x + near + z", "one x near z"),
    "threads and blocks": (150_000, "x + z + g", "one x z g"),
    "threads and QR": (150_000, "x + near + z", "one x near z"),
    "sparse": (3_000, "z + wide + g", "one z wide g"),
    "sparse slopes": (3_000, "wide * x + z", "one wide x z wide:x"),
    "sparse cells": (3_000, "z + g * wide", "one z g wide g:wide"),
    "sparse, no intercept": (3_000, "0 + wide + z:wide", "Wide Wide:z"),
    "sparse and QR": (3_000, "x + near + wide + z", "one x near wide z"),
    "sparse and threads": (40_000, "wide + z", "one wide z"),
}


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("route", ROUTES)
def test_route_agrees_with_dense_least_squares(route, weights):
    n_rows, right, terms = ROUTES[route]
    table = sample(n_rows)
    fit = lf.lm(f"y ~ {right}", table, weights=weights)

    used = table.filter(pl.col("z").is_not_nan(), pl.col("w") > 0 if weights else True)
    matrix, y = dense(used, terms), used["y"].to_numpy()
    root = np.sqrt(used["w"].to_numpy()) if weights else np.ones(len(y))
    q, r = np.linalg.qr(matrix * root[:, None])
    inverse = np.linalg.inv(r)
    estimate = inverse @ (q.T @ (y * root))
    residuals, leverage = (y - matrix @ estimate) * root, np.square(q).sum(axis=1)
    sigma = np.sqrt(residuals @ residuals / (len(y) - len(estimate)))
    robust = np.linalg.norm(inverse @ (q.T * residuals / (1 - leverage)), axis=1)

    assert_close(fit.tidy()["estimate"], estimate, atol=1e-9)
    assert_close(fit.tidy()["std_error"], sigma * np.linalg.norm(inverse, axis=1))
    assert_close(fit.tidy(errors="HC3")["std_error"], robust)
    assert_close(fit.fitted, matrix @ estimate, atol=1e-9)
    assert_close(fit.leverage, leverage)
    for count in (5, 2_500):
        predicted = fit.predict(used[:count])
        assert_close(predicted["fit"], matrix[:count] @ estimate, atol=1e-9)
        assert_close(predicted["std_error"], (sigma * np.sqrt(leverage) / root)[:count])


def test_an_empty_cell_of_a_sparse_term_has_no_prediction():
    table = sample(3_000)
    is_empty = (table["g"] == "b") & (table["wide"] == "w07")
    fit = quiet_lm("y ~ g * wide", table, subset=~is_empty)
    assert [name for name, value in fit.coef.items() if np.isnan(value)] == ["g[b]:wide[w07]"]
    with pytest.warns(lf.LeanfitWarning, match="No prediction"):
        predicted = fit.predict(table)["fit"]
    means = table.select(pl.col("y").mean().over("g", "wide"))["y"]
    assert_close(predicted, np.where(is_empty, np.nan, means))


@given(st.lists(st.integers(1, 150), min_size=1, max_size=4, unique=True), st.booleans())
def test_merged_triangles_equal_the_whole(cuts, intercept):
    fit = lf.lm(f"y ~ {intercept:d} + x * g + z", sample(200), weights="w")
    parts = np.split(np.arange(fit.frame.n_rows), sorted(cuts))
    merged = Triangle.merge([reduce_rows(fit.frame.taking(rows)) for rows in parts])
    solution = solve(merged, intercept)
    assert merged.n_rows == fit.frame.n_rows
    assert_close(solution.coefficients, fit.solution.coefficients)
    assert_close(solution.rss, fit.solution.rss)


@given(
    st.sampled_from(
        [
            "mpg ~ wt * factor(cyl) + poly(hp, 2) + qsec",
            "mpg ~ 0 + wt + hp + qsec",
            "mpg ~ 0 + factor(am) + factor(cyl) + wt",
            "mpg ~ wt + hp + I(wt + hp) + drat",
            "mpg ~ factor(cyl) * factor(gear) + wt",
            "mpg ~ factor(am)/wt + factor(am):hp + offset(qsec)",
        ]
    ),
    st.sampled_from([None, "carb"]),
    st.integers(0, 10_000),
)
def test_scores_of_neighbours_equal_refitting(formula, weights, seed):
    table, random = data("mtcars"), np.random.default_rng(seed)
    fit = quiet_lm(formula, table, weights=weights)
    design = fit.frame.design.formula
    samples = [np.sort(random.permutation(32)[:26]) for _ in range(2)]
    scorer, hierarchy = fit.resampled(np.array(samples)), design.hierarchy
    for _ in range(2):
        included = hierarchy.closure(random.random((2, len(fit.terms))) < 0.5)
        wanted = hierarchy.droppable(included) | hierarchy.addable(included)
        scores = scorer.around(included, wanted)
        for number, rows in enumerate(samples):
            for move in [*np.flatnonzero(wanted[number]), len(fit.terms)]:
                model = included[number] ^ (np.arange(len(fit.terms)) == move)
                text = str(design.keeping(np.flatnonzero(model)))
                expected, score = (
                    quiet_lm(text, table[rows], weights).own_score,
                    scores[number, move],
                )
                assert score.rank == expected.rank
                assert_close([score.deviance, score.aic], [expected.deviance, expected.aic])


def test_working_memory_does_not_grow_with_rows_times_columns():
    def peak(n_rows):
        values = np.random.default_rng(0).normal(size=(11, n_rows))
        table = pl.DataFrame(dict(zip("yabcdefghij", values, strict=True)))
        tracemalloc.start()
        try:
            lf.lm("y ~ .^2", table).augment()
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    bytes_per_row = (peak(300_000) - peak(150_000)) / 150_000
    assert bytes_per_row < 8 * 56 / 3  # a third of what the 56 columns would take
