"""Whether all differences between repeated measures vary alike, as their F test assumes."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.distributions import chisq_upper


class Sphericity(NamedTuple):
    epsilon: float = np.nan  # Greenhouse and Geisser's multiplier of both df
    statistic: float = np.nan  # Mauchly's W
    p_value: float = np.nan


def sphericity(matrix: Floats) -> Sphericity:
    """For a complete matrix with a row for each subject and a column for each condition."""
    centred = matrix - matrix.mean(axis=0)
    centred -= centred.mean(axis=1, keepdims=True)
    return residual_sphericity(centred, matrix.shape[1] - 1, len(matrix) - 1)


def residual_sphericity(residuals: Floats, n_contrasts: int, df: int) -> Sphericity:
    """For each subject's residuals, which span `n_contrasts` directions with `df` in each.

    Mauchly's test needs as many df as contrasts, and is NaN with fewer.
    """
    p, is_tall = n_contrasts, len(residuals) >= residuals.shape[1]
    if p < 2:
        return Sphericity(1.0)
    products = residuals.T @ residuals if is_tall else residuals @ residuals.T
    if df < 1 or not (total := products.trace()) > 0:
        return Sphericity()
    products = products / total
    epsilon = min(float(1 / (p * np.square(products).sum())), 1.0)
    if df < p:
        return Sphericity(epsilon)
    shares = np.linalg.eigvalsh(products)[-p:]
    if shares[0] <= 1e-14:
        return Sphericity(epsilon, 0.0, 0.0)
    log_w = min(float(np.log(p * shares).sum()), 0.0)
    return Sphericity(epsilon, float(np.exp(log_w)), _mauchly_p(log_w, p, df))


def _mauchly_p(log_w: float, p: int, df: int) -> float:
    """Box's chi-square series, to its second term."""
    scale = df - (2 * p * p + p + 2) / (6 * p)
    weight = (p + 2) * (p - 1) * (p - 2) * (2 * p**3 + 6 * p * p + 3 * p + 2) / 288
    first, second = chisq_upper(-scale * log_w, p * (p + 1) / 2 + np.array([-1, 3]))
    return min(float(first + weight / (p * scale) ** 2 * (second - first)), 1.0)
