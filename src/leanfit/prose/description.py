"""Sentences that describe a sample."""

from collections.abc import Mapping, Sequence
from typing import Any

from leanfit.display import number
from leanfit.errors import counted, listing, quoted
from leanfit.numerics.arrays import Ints
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import aside, figure
from leanfit.prose.voice import Voice

_BEYOND_THREE = 0.0027  # the share of normal values more than 3 SD from their mean
_FEWEST_FOR_THREE = 11  # No z score can pass (n - 1) / √n.


def column_sentence(voice: Voice, subject: str, found: Mapping[str, float], level: float) -> str:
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
    estimate, sd = Measure("M", mean, mean - margin, mean + margin), figure(voice, found["sd"])
    text = (
        f"{subject} has a mean of {estimate.amount(voice, level)} and a standard deviation of "
        f"{sd}, from {n:,} values.{gaps}"
    )
    if voice.style == "apa":
        text = f"For {subject}, {estimate.text(voice, level)}, SD = {sd}, n = {n:,}.{gaps}"
    if is_skewed(skew, found["skewness_z"]):
        z = f"z = {found['skewness_z']:.2f}" * voice.tests
        text += (
            f" It is skewed to the {'right' if skew > 0 else 'left'}"
            f"{aside(f'skewness {figure(voice, skew, 2)}', z)}, so the median, "
            f"{figure(voice, found['median'], 4)}, may be the more typical value."
        )
    return text


def is_skewed(skewness: Any, z: Any) -> Any:
    """Both too large to ignore and too clear to be chance."""
    return (abs(z) > 1.96) & (abs(skewness) >= 0.5)


def overview_sentence(
    n_rows: int, kinds: Mapping[str, int], gaps: Sequence[str], skewed: Sequence[str]
) -> str:
    """What a table holds, and what needs care. `kinds` counts the columns of each kind."""
    columns = listing(counted(count, f"{kind} column") for kind, count in kinds.items() if count)
    missing = f"Values are missing in {quoted(gaps)}." if gaps else "No value is missing."
    skew = f" {quoted(skewed)} {'is' if len(skewed) == 1 else 'are'} skewed." if skewed else ""
    return f"This describes {counted(n_rows, 'row')}, in {columns}. {missing}{skew}"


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
