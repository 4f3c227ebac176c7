"""Whether a penalised curve differs from zero, and whether its basis is large enough."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from leanfit.kernels.scores import Test, ratio, reduction_test
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.distributions import chisq_upper, f_upper

_NODES = 32
_WHOLE = 1e-3  # a rank this near to a whole number is that number


class Tested(NamedTuple):
    """Some coefficients, as their part of the fit."""

    columns: Ints
    directions: Floats  # combinations of them that are independent, with the most variable first
    rank: float


def tested(factor: Floats, root: Floats, columns: Ints, rank: float) -> Tested:
    """`factor` is the data's triangle, and `root`'s cross-product the coefficients' covariance."""
    values = np.asarray(np.linalg.qr(factor[:, columns], mode="r"))
    _, spreads, vectors = np.linalg.svd(root[:, columns] @ values.T, full_matrices=False)
    is_real = spreads > 1e-7 * spreads.max(initial=0.0)
    directions = (vectors[is_real] / spreads[is_real, None]) @ values
    rank = min(max(rank, 1.0), len(directions))
    return Tested(columns, directions, round(rank) if abs(rank - round(rank)) < _WHOLE else rank)


def curve_test(curve: Tested, coefficients: Floats, dispersion: float, df: float | None) -> Test:
    """Wood's (2013) Wald test, which leaves out the directions that the penalty has shrunk away.

    It gives F if the dispersion has `df`, and else chi-square.
    """
    effects = curve.directions @ coefficients[curve.columns]
    whole, part = int(curve.rank), curve.rank % 1
    if not part:
        return reduction_test(effects[:whole] @ effects[:whole], whole, dispersion, df)
    # A fractional rank mixes the last two directions. Their signs are arbitrary, so both count.
    squares = effects[:whole] @ effects[:whole] + part * effects[whole] ** 2
    cross = np.sqrt(2 * part * (1 - part)) * effects[whole - 1] * effects[whole]
    statistics = ratio(squares + np.array([cross, -cross]), dispersion)
    p_value = np.mean([_fractional_upper(each, curve.rank, df) for each in statistics])
    return Test(curve.rank, statistics.mean() / (1 if df is None else curve.rank), p_value)


def joint_test(
    parts: Sequence[Tested], root: Floats, coefficients: Floats, dispersion: float, df: float | None
) -> Test:
    """The Wald test of several parts together, each with its rank rounded."""
    if len(parts) == 1:
        return curve_test(parts[0], coefficients, dispersion, df)
    contrasts = np.zeros((0, len(coefficients)))
    for columns, directions, rank in parts:
        rows = np.zeros((round(rank), len(coefficients)))
        rows[:, columns] = directions[: len(rows)]
        contrasts = np.vstack([contrasts, rows])
    _, spreads, vectors = np.linalg.svd(root @ contrasts.T, full_matrices=False)
    effects = (vectors @ contrasts @ coefficients / spreads)[spreads > 1e-7]
    return reduction_test(effects @ effects, len(effects), dispersion, df)


def _fractional_upper(statistic: float, rank: float, df: float | None) -> float:
    """The tail of a sum of chi-squares, of which the last two have weights other than 1.

    That sum is one chi-square times a factor that depends only on its direction, so the tail is
    an average over directions.
    """
    whole, part = int(rank), rank % 1
    angles = (np.arange(_NODES) + 0.5) * np.pi / _NODES
    factors = (1 + part + np.sqrt(1 - part**2) * np.cos(angles)) / 2
    shares, chances = np.zeros(1), np.ones(1)
    if whole > 1:  # the others' share of the whole has a beta distribution
        nodes, chances = special.roots_jacobi(_NODES, 0.0, (whole - 3) / 2)
        shares = (nodes + 1) / 2
    scaled = statistic / (shares[:, None] + np.outer(1 - shares, factors))
    count = whole + 1
    tails = chisq_upper(scaled, count) if df is None else f_upper(scaled / count, count, df)
    return float(np.average(tails.mean(axis=1), weights=chances))


class Leftover(NamedTuple):
    """The pattern that a curve leaves in the residuals."""

    statistic: float  # F
    p_value: float
    share: float  # of the residuals' variance


def leftover(cells: Ints, residuals: Floats, root_weights: Floats, edf: float) -> Leftover | None:
    """A lack-of-fit test of Pearson residuals, between cells of neighbouring rows.

    Box's (1954) df allow for cells of unequal variance. None means that there are too few cells.
    """
    _, cells, counts = np.unique(cells, return_inverse=True, return_counts=True)
    information = np.bincount(cells, root_weights**2)
    sums = np.bincount(cells, root_weights * residuals)
    between = np.nan_to_num(ratio(sums**2, information))
    misses = residuals - root_weights * np.nan_to_num(ratio(sums, information))[cells]
    is_shared = counts > 1
    within = np.bincount(cells, (root_weights * misses) ** 2)[is_shared]
    heaviest = np.bincount(cells, root_weights**4)[is_shared] / information[is_shared]
    variances = np.nan_to_num(ratio(within, information[is_shared] - heaviest))
    df, df_within = len(counts) - 1 - edf, len(cells) - len(counts)
    if df < 2 or df_within < 5 or not variances.any():
        return None
    # Part of the variances' unevenness is only their own sampling error.
    noise = 1 + 2 / (counts[is_shared] - 1)
    evenness = min(variances.mean() ** 2 / np.mean(variances**2 / noise), 1.0)
    statistic = between.sum() / (df * variances.mean())
    share = (between.sum() - df * variances.mean()) / (residuals @ residuals)
    p_value = f_upper(statistic, max(df * evenness, 1.0), max(df_within * evenness, 1.0))
    return Leftover(float(statistic), float(p_value), float(share))
