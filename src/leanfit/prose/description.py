"""Sentences that describe a sample."""

from collections.abc import Mapping

from leanfit.display import number
from leanfit.errors import counted
from leanfit.numerics.arrays import Ints

_BEYOND_THREE = 0.0027  # the share of normal values more than 3 SD from their mean
_FEWEST_FOR_THREE = 11  # No z score can pass (n - 1) / √n.


def column_sentence(subject: str, found: Mapping[str, float], level: float) -> str:
    """The centre, spread and shape of one sample."""
    n, mean, margin, skew = (
        int(found["n"]),
        found["mean"],
        found["ci_half_width"],
        found["skewness"],
    )
    if not n:
        return f"{subject} has no values."
    gaps = (
        f" It is missing in {counted(int(found['n_missing']), 'row')}."
        if found["n_missing"]
        else ""
    )
    if n == 1 or not found["sd"]:
        return f"{subject} {'has one value,' if n == 1 else 'is always'} {number(mean, 6)}.{gaps}"
    text = (
        f"{subject} has a mean of {number(mean, 5)} ({100 * level:g}% CI "
        f"{number(mean - margin, 5)} to "
        f"{number(mean + margin, 5)}) and a standard deviation of {number(found['sd'], 3)}, "
        f"from {n:,} values.{gaps}"
    )
    if abs(found["skewness_z"]) > 1.96 and abs(skew) >= 0.5:
        text += (
            f" It is skewed to the {'right' if skew > 0 else 'left'} (skewness {number(skew, 2)}, "
            f"z = {number(found['skewness_z'], 2)}), so the median, {number(found['median'], 5)}, "
            "may be the more typical value."
        )
    return text


def outlier_sentence(count: int, farthest: str, sizes: Ints) -> str:
    """How many values lie beyond 3 SD, beside how many would in normal samples."""
    if sizes.max() < _FEWEST_FOR_THREE:
        return (
            "With 10 values or fewer, none can be 3 SD from its mean, so look for outliers in "
            "the plot."
        )
    if not count:
        return "No value is more than 3 SD from its mean."
    usual = _BEYOND_THREE * sizes.sum()
    chance = f" Normal data would have about {usual:,.0f}." if usual >= 1 else ""
    if count == 1:
        return f"One value is more than 3 SD from its mean: {farthest}.{chance}"
    return (
        f"{count:,} values are more than 3 SD from their mean, and `outliers()` lists them. "
        f"The farthest is {farthest}.{chance}"
    )
