"""Residuals on a common scale, and each row's pull on the fit."""

from typing import NamedTuple

import numpy as np

from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats, quiet


class Influence(NamedTuple):
    """NaN marks a row of leverage 1, which the model fits whatever its response."""

    standardized: Floats
    studentized: Floats
    cooks_d: Floats
    deleted: Floats  # the residual from a fit to all the other rows


def slack(leverage: Floats) -> Floats:
    """1 - leverage, or NaN where that is round-off."""
    return np.where(leverage < 1 - 1e-10, 1 - leverage, np.nan)


@quiet
def influence(residuals: Floats, leverage: Floats, dispersion: float, rank: int) -> Influence:
    """From residuals that already carry the root of their weights."""
    df_residual = len(residuals) - rank
    free = slack(leverage)
    deleted = residuals / free
    squares = deleted * residuals
    squares *= ratio(1.0, dispersion)
    standardized = np.copysign(np.sqrt(squares), residuals)
    # Infinite for the one row that keeps a fit from being perfect.
    studentized = np.maximum(df_residual - squares, 0)
    np.divide(df_residual - 1 if df_residual > 1 else np.nan, studentized, out=studentized)
    np.sqrt(studentized, out=studentized)
    studentized *= standardized
    cooks_d = squares * ratio(1.0, rank)
    cooks_d *= leverage
    cooks_d /= free
    return Influence(standardized, studentized, cooks_d, deleted)


@quiet
def glm_influence(
    deviance: Floats, pearson: Floats, leverage: Floats, dispersion: float | None, rank: float
) -> Influence:
    """From deviance and Pearson residuals, with Williams' (1987) one-step deletion residuals."""
    free, scale = slack(leverage), 1.0 if dispersion is None else dispersion
    studentized = np.copysign(np.sqrt(deviance**2 + leverage * pearson**2 / free), deviance)
    if dispersion is not None:
        without_row = ratio(deviance @ deviance - deviance**2 / free, len(deviance) - rank - 1)
        studentized = ratio(studentized, np.sqrt(without_row))
    cooks_d = ratio((pearson / free) ** 2 * leverage, scale * rank)
    return Influence(ratio(deviance, np.sqrt(scale * free)), studentized, cooks_d, pearson / free)
