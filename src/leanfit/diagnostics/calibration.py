"""Whether rows with a given fitted mean really average that much."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.distributions import t_critical

_MOST_BINS, _ROWS_PER_BIN = 10, 10
_SAMPLED = 20_000  # rows that place the bins' edges


class Calibration(NamedTuple):
    """One entry for each bin of rows with similar fitted means, in rising order."""

    expected: Floats
    observed: Floats
    low: Floats  # the 95% interval of `observed`
    high: Floats
    size: Ints


def bins_of(expected: Floats) -> Ints:
    """Number the rows' bins from 0. Bins are about equally full, and ties stay together."""
    n_bins = min(_MOST_BINS, max(len(expected) // _ROWS_PER_BIN, 3))
    sample = np.sort(expected[:: max(len(expected) // _SAMPLED, 1)])
    edges = np.unique(sample[np.arange(1, n_bins) * len(sample) // n_bins])
    # Rows of one group have fitted means that differ by round-off.
    edges = edges - 1e-9 * np.abs(edges)
    bins = edges.searchsorted(expected, side="right")
    return np.asarray((np.cumsum(np.bincount(bins) > 0) - 1)[bins])


@quiet
def calibration(expected: Floats, observed: Floats, weights: Floats | None = None) -> Calibration:
    """The weighted means by bin. Yes/no rows get Wilson's interval, and others Student's."""
    weights = np.ones(len(expected)) if weights is None else weights
    bins = bins_of(expected)
    size, total = np.bincount(bins), np.bincount(bins, weights)
    wanted, seen = (np.bincount(bins, weights * values) / total for values in (expected, observed))
    if ((observed == 0) | (observed == 1)).all():
        return Calibration(wanted, seen, *_wilson(seen, total.astype(float)), size)
    misses = weights * (observed - expected - (seen - wanted)[bins])
    error = np.sqrt(np.bincount(bins, misses**2) * size / (size - 1)) / total
    margin = np.where(size > 1, t_critical(0.95, np.maximum(size - 1, 1)) * error, 0.0)
    is_share = min(observed.min(), expected.min()) >= 0 and max(observed.max(), expected.max()) <= 1
    low = np.maximum(seen - margin, 0.0 if observed.min() >= 0 else -np.inf)
    return Calibration(
        wanted, seen, low, np.minimum(seen + margin, 1 if is_share else np.inf), size
    )


def _wilson(share: Floats, trials: Floats) -> tuple[Floats, Floats]:
    pull = t_critical(0.95, np.inf) ** 2 / trials
    margin = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = ((share + pull / 2 + side * margin) / (1 + pull) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)
