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
    return data.trials is None and bool((np.rint(data.y) == data.y).all())


def dispersion_sums(family: Family, data: Observations, mean: Floats, are_repeats: bool) -> Floats:
    """Some rows' share of `dispersion_test`. `are_repeats` is what the weights are."""
    y, ones = data.y, np.ones(len(mean))
    if not isinstance(family, Binomial):
        size, repeats = (ones, data.weights) if are_repeats else (data.weights, ones)
        tilt = freedom = ones
    elif data.trials is not None:
        size, repeats = data.trials, data.weights / data.trials
        tilt, freedom = 1 - 2 * mean, 1 - 1 / size
    else:
        return np.zeros(4)
    variance, miss = family.variance(mean), y - mean
    terms = ones, np.maximum(freedom, 0), size * miss**2 / variance, tilt * miss / variance
    return np.array([repeats @ each for each in terms])


def dispersion_test(sums: Floats, rank: int) -> Dispersion | None:
    """Farrington's (1996) form of Pearson's statistic, which holds for small counts too.

    None means that there is nothing to test: one yes or no for each row fixes its own variance.
    """
    n, information, pearson, lean = sums
    if n <= rank or information <= 0:
        return None
    excess, df = pearson - lean - n + information, information * (n - rank) / n
    return Dispersion(float(pearson / (n - rank)), float(chisq_upper(max(excess, 0.0), df)))
