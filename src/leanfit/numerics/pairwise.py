"""Correlations between all pairs of columns, each on the rows where both have a value."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.distributions import t_two_sided
from leanfit.numerics.rank_correlation import (
    Coded,
    coded,
    kendall_p,
    kendall_score,
    kendall_tau,
    spearman_p,
)
from leanfit.numerics.threads import in_parallel

_BLOCK_CELLS = 100_000  # so that a block stays in the cache
_SIGNED_ROWS = 400  # Up to here, multiplying the signs of all differences beats sorting.
_THREADED_ROWS = 50_000
_ROUND_OFF = 8 * float(np.finfo(float).eps)


class Moments(NamedTuple):
    """Square matrices."""

    n: Ints
    covariance: Floats
    correlation: Floats


@quiet
def pearson(x: Floats, y: Floats) -> float:
    """The correlation of two complete samples, or NaN if one is constant but for round-off."""
    sums = []
    for values in (x, y):
        centred = values - (mean := values.mean())
        if not 1e-140 < (squares := centred @ centred) < 1e140:
            scale = np.abs(centred).max()
            centred, mean = centred / scale, mean / scale
            squares = centred @ centred
        if not squares > len(values) * (_ROUND_OFF * mean) ** 2:
            return np.nan
        sums.append((centred, squares))
    (a, aa), (b, bb) = sums
    r = float(a @ b / np.sqrt(aa * bb))
    return r if abs(r) < 1 - _ROUND_OFF else float(np.sign(r))


def _centred_blocks(columns: Sequence[Floats], centres: Floats) -> Iterator[Floats]:
    n, step = len(columns[0]), max(_BLOCK_CELLS // len(columns), 2_000)
    buffer = np.empty((len(columns), min(n, step)))
    for start in range(0, n, step):
        block = buffer[:, : n - start]
        for column, centre, row in zip(columns, centres, block, strict=True):
            np.subtract(column[start : start + step], centre, out=row)
        yield block


@quiet
def moments(columns: Sequence[Floats]) -> Moments:
    """One pass over blocks of rows. Each column must have some values."""
    centres = np.array([column.sum() for column in columns]) / len(columns[0])
    gappy = np.flatnonzero(np.isnan(centres))
    centres[gappy] = [np.nanmean(columns[place]) for place in gappy.tolist()]
    n, sums, squares, products = np.zeros((4, len(columns), len(columns)))
    for block in _centred_blocks(columns, centres):
        if len(gappy):
            is_gap = np.isnan(block)
            np.putmask(block, is_gap, 0)
            present = 1.0 - is_gap
            n += present @ present.T
            sums += block @ present.T
            squares += (block * block) @ present.T
        products += block @ block.T
    if not len(gappy):
        n += len(columns[0])
        squares += products.diagonal()[:, None]
    spread = squares - sums * sums / n
    products -= sums * sums.T / n
    correlation = np.clip(products / np.sqrt(spread * spread.T), -1, 1)
    covariance = np.where(n > 1, products / (n - 1), np.nan)
    # Where a pair's rows lie far from the column's mean, the subtraction has lost its digits.
    is_sound = (spread > 1e-4 * squares + 1e-140) & (spread < 1e140)
    is_sound &= spread > n * (_ROUND_OFF * centres[:, None]) ** 2
    for i, j in np.argwhere(~(is_sound & is_sound.T) & (n > 1)).tolist():
        rows = ~np.isnan(columns[i] + columns[j])
        x, y = columns[i][rows], columns[j][rows]
        correlation[i, j], covariance[i, j] = pearson(x, y), np.cov(x, y)[0, 1]
    return Moments(n.astype(np.intp), covariance, np.where(n > 2, correlation, np.nan))


@quiet
def pair_tests(columns: Sequence[Floats], found: Moments, method: str) -> tuple[Floats, Floats]:
    """Coefficients and two-sided p-values, for the upper triangle row by row."""
    first, second = np.triu_indices(len(columns), 1)
    n, r = found.n[first, second], found.correlation[first, second]
    if method == "pearson":
        return r, t_two_sided(r * np.sqrt((n - 2) / (1 - r * r)), n - 2)
    n_rows = len(columns[0])
    is_long = n_rows > _THREADED_ROWS
    codes = in_parallel(_coded, columns) if is_long else list(map(_coded, columns))
    if (n == n_rows).all() and (method == "spearman" or n_rows <= _SIGNED_ROWS):
        ties = np.array([each.ties for each in codes]).T
        x_ties, y_ties = ties[:, first], ties[:, second]
        is_spearman = method == "spearman"
        matrix = moments([c.ranks for c in codes]).correlation if is_spearman else _scores(codes)
        values = matrix[first, second]
    else:
        pairs = list(combinations(codes, 2))

        def one(pair: tuple[Coded, Coded]) -> tuple[float, ...]:
            return _one_pair(*pair, method)

        rows = np.array(in_parallel(one, pairs) if is_long else list(map(one, pairs))).T
        values, x_ties, y_ties = rows[0], rows[1:3], rows[3:]
    is_tied: Bools = x_ties[0] + y_ties[0] > 0
    if method == "spearman":
        return values, spearman_p(values, n, is_tied)
    tau, z = kendall_tau(values, n, x_ties, y_ties)
    return tau, kendall_p(tau, z, n, is_tied)


def _coded(column: Floats) -> Coded:
    """A missing value has the code -1."""
    is_present = ~np.isnan(column)
    if is_present.all():
        return coded(column)
    present, codes = coded(column[is_present]), np.full(len(column), -1)
    codes[is_present] = present.codes
    return Coded(codes, present.sizes)


def _one_pair(x: Coded, y: Coded, method: str) -> tuple[float, ...]:
    """Rho or Kendall's score, and the ties of each sample."""
    if not (rows := (x.codes | y.codes) >= 0).all():
        x, y = x.among(rows), y.among(rows)
    if len(x.codes) < 3:
        return np.nan, 0, 0, 0, 0
    value = pearson(x.ranks, y.ranks) if method == "spearman" else kendall_score(x, y)
    return value, *x.ties, *y.ties


def _scores(columns: Sequence[Coded]) -> Floats:
    codes = np.array([column.codes for column in columns], dtype=np.float32)
    scores = np.zeros((len(codes), len(codes)), dtype=np.float32)  # exact for so few pairs
    for row in range(1, codes.shape[1]):
        signs = np.sign(codes[:, :row] - codes[:, row, None])
        scores += signs @ signs.T
    return scores.astype(float)


def holm(p_values: Floats) -> Floats:
    """Holm's adjustment, over the p-values that are not missing."""
    order = p_values.argsort()[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.asarray(np.minimum(adjusted, 1))
