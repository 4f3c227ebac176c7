"""Measures of how near predictions come to what was observed."""

import numpy as np

from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats


def errors(observed: Floats, predicted: Floats, weights: Floats) -> dict[str, float]:
    """The weighted root mean square and mean absolute errors, and R² about the observed mean."""
    share, miss = weights / weights.sum(), observed - predicted
    mean_square = share @ miss**2
    variance = share @ (observed - share @ observed) ** 2 if np.ptp(observed) else 0.0
    return {
        "rmse": float(np.sqrt(mean_square)),
        "mae": float(share @ np.abs(miss)),
        "r_squared": float(1 - ratio(mean_square, variance)),
    }
