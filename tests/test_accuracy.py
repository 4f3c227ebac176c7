"""Badly conditioned fits against exact rational arithmetic."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import assert_close

import leanfit as lf


def exact(columns, y):
    """The coefficients, their errors and the residual sum of squares, with an intercept."""
    rows = np.array([[Fraction(v) for v in column] for column in [[1] * len(y), *columns, y]])
    swept = rows @ rows.T
    for k in range(len(rows) - 1):
        pivot, edge = swept[k, k], swept[k].copy()
        swept -= np.outer(edge, edge) / pivot
        swept[k] = swept[:, k] = edge / pivot
        swept[k, k] = -1 / pivot
    variances = -swept.diagonal()[:-1] * swept[-1, -1] / (len(y) - len(rows) + 1)
    return swept[-1, :-1].astype(float), np.sqrt(variances.astype(float)), float(swept[-1, -1])


def assert_exact(fit, columns, y, rtol):
    estimate, std_error, rss = exact([column.tolist() for column in columns], y.tolist())
    assert_close(fit.tidy()["estimate"], estimate, rtol, atol=0)
    assert_close(fit.tidy()["std_error"], std_error, rtol, atol=0)
    assert_close(fit.glance()["deviance"], [rss], rtol, atol=0)


@given(st.integers(0, 10_000), st.integers(2, 8), st.integers(0, 40))
def test_raw_polynomials(seed, degree, origin):
    x = origin + np.arange(30.0)  # small whole numbers, whose powers are exact
    y = np.random.default_rng(seed).normal(size=30) + x
    fit = lf.lm(f"y ~ poly(x, {degree}, raw = TRUE)", {"x": x, "y": y})
    assert_exact(fit, [x**power for power in range(1, degree + 1)], y, rtol=1e-7)


@given(st.integers(0, 10_000), st.integers(0, 12), st.integers(0, 12))
def test_values_far_from_zero(seed, x_power, y_power):
    x, z, noise = np.random.default_rng(seed).normal(size=(3, 25))
    x, y = x + 10.0**x_power, x + z + noise + 10.0**y_power
    assert_exact(lf.lm("y ~ x + z", {"x": x, "z": z, "y": y}), [x, z], y, rtol=1e-11)


@pytest.mark.parametrize("origin", [0, 1_700_000_000])
def test_a_long_series_of_timestamps(origin):
    time = origin + np.arange(8_000.0)
    y = 1e9 + time / 1000 + np.random.default_rng(0).normal(size=len(time))
    assert_exact(lf.lm("y ~ time", {"time": time, "y": y}), [time], y, rtol=1e-10)


def test_a_huge_offset_costs_no_digits():
    x, noise, base = np.random.default_rng(0).normal(size=(3, 25))
    base = 1e12 * (3 + base)
    y = base + x + noise
    fit = lf.lm("y ~ x + offset(base)", {"x": x, "y": y, "base": base})
    assert_exact(fit, [x], y - base, rtol=1e-11)  # this difference is exact


def test_a_tiny_residual_is_not_a_perfect_fit():
    x = np.arange(20.0)
    y = 1 + 2 * x + 1e-9 * np.random.default_rng(0).normal(size=20)
    assert_exact(lf.lm("y ~ x", {"x": x, "y": y}), [x], y, rtol=1e-9)
