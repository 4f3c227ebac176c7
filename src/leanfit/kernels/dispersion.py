"""Whether counts vary more than their family allows."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.distributions import chisq_upper
from leanfit.numerics.families import Binomial, Family, Observations

# Less than this widens no standard error by even 5%, however small its p.
_NOTABLE = 1.1


class Dispersion(NamedTuple):
    ratio: float  # of the variance to the family's
    p_value: float

    @property
    def is_excessive(self) -> bool:
        return self.p_value < 0.05 and self.ratio > _NOTABLE


def weights_are_frequencies(data: Observations) -> bool:
    """Whole counts with weights stand for repeated rows. Rates with weights are means."""
    return data.trials is None and bool((data.y % 1 == 0).all())


def dispersion_test(
    family: Family, data: Observations, mean: Floats, rank: int
) -> Dispersion | None:
    """Farrington's (1996) form of Pearson's statistic, which holds for small counts too.

    None means that there is nothing to test: one yes or no for each row fixes its own variance.
    """
    y, ones = data.y, np.ones(len(mean))
    if isinstance(family, Binomial):
        if data.trials is None:
            return None
        size, repeats = data.trials, data.weights / data.trials
        tilt, freedom = 1 - 2 * mean, 1 - 1 / size
    else:
        size, repeats = ones, data.weights
        if not weights_are_frequencies(data):
            size, repeats = repeats, size
        tilt = freedom = ones
    n, information = repeats.sum(), repeats @ np.maximum(freedom, 0)
    if n <= rank or information <= 0:
        return None
    variance, miss = family.variance(mean), y - mean
    pearson = repeats @ (size * miss**2 / variance)
    excess = pearson - repeats @ (tilt * miss / variance) - n + information
    df = information * (n - rank) / n
    return Dispersion(float(pearson / (n - rank)), float(chisq_upper(max(excess, 0.0), df)))
