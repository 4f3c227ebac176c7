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


def classification(observed: Floats, chance: Floats, weights: Floats) -> dict[str, float]:
    """Log loss, Brier score and AUC, where each row is `weights` trials with a share of events."""
    events, others, total = weights * observed, weights * (1 - observed), weights.sum()
    _, tied = np.unique(chance, return_inverse=True)
    events_at, others_at = np.bincount(tied, events), np.bincount(tied, others)
    wins = events_at @ (np.cumsum(others_at) - others_at / 2)
    return {
        "log_loss": float(-(events @ np.log(chance) + others @ np.log1p(-chance)) / total),
        "brier": float((events @ (1 - chance) ** 2 + others @ chance**2) / total),
        "auc": float(ratio(wins, events.sum() * others.sum())),
    }
