"""One variable in words, or how it differs between groups. No test is quoted."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leanfit.display import number, percent
from leanfit.errors import listing, quoted
from leanfit.kernels.scatter import has_gap
from leanfit.numerics.arrays import Floats, Ints

_FEWEST_FOR_SHAPE = 12
_FAR = 3  # interquartile ranges beyond a quartile: Tukey's outer fences


def describe_numbers(values: Floats, name: str, row_label: Callable[[int], str]) -> str:
    """The centre, spread, shape and far values of a sample with none missing."""
    low, first, median, third, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1])
    if high - low <= 1e-13 * abs(low):
        return f"{quoted([name])} is {number(low)} in every row."
    sentences = [
        f"{quoted([name])} runs from {number(low)} to {number(high)}, with a median of "
        f"{number(median)}."
    ]
    if len(values) >= _FEWEST_FOR_SHAPE:
        sentences += [_shape(values), _far_rows(values, first, third, row_label)]
    if low == 0 and (zeros := float(np.mean(values == 0))) >= 0.1:
        sentences.append(f"It is zero in {percent(zeros, 0)} of the rows.")
    return " ".join(filter(None, sentences))


def describe_levels(counts: Ints, levels: Sequence[str], name: str) -> str:
    shares, top, bottom = counts / counts.sum(), int(counts.argmax()), int(counts.argmin())
    if counts[top] == counts[bottom]:
        return f"Each of the {len(levels):,} levels of {quoted([name])} has equally many rows."
    return (
        f"Of the {len(levels):,} levels of {quoted([name])}, {quoted([levels[top]])} has the most "
        f"rows ({percent(shares[top])}) and {quoted([levels[bottom]])} the fewest "
        f"({percent(shares[bottom])})."
    )


def describe_groups(
    measure: str, values: Floats, levels: Sequence[str], name: str, say: Callable[[float], str]
) -> str:
    """Where a `measure`, such as "the median of `y`", is lowest and highest among the levels."""
    low, high = int(values.argmin()), int(values.argmax())
    opening = measure[0].upper() + measure[1:]
    if say(values[low]) == say(values[high]):
        return f"{opening} is {say(values[low])} at every level of {quoted([name])}."
    least, most = quoted([levels[low]]), quoted([levels[high]])
    if len(levels) == 2:
        return (
            f"{opening} is {say(values[high])} where {quoted([name])} is {most}, "
            f"and {say(values[low])} where it is {least}."
        )
    return (
        f"Across the {len(levels):,} levels of {quoted([name])}, {measure} runs from "
        f"{say(values[low])} ({least}) to {say(values[high])} ({most})."
    )


def describe_shares(
    measure: str, shares: Floats, trials: NDArray[Any], ranges: Sequence[str], name: str
) -> str:
    """How a share moves over rising ranges of a predictor."""
    first, last = (percent(share) for share in shares[[0, -1]])
    text = (
        f"{measure[0].upper()}{measure[1:]} is {first} where {quoted([name])} is lowest "
        f"({ranges[0]}) and {last} where it is highest ({ranges[-1]})"
    )
    # Of each range and each later one: how far the share moves against its overall direction.
    setbacks = np.triu(shares[:, None] - shares) * (1 if shares[-1] >= shares[0] else -1)
    overall = np.average(shares, weights=trials)
    errors = np.sqrt(overall * (1 - overall) * (1 / trials[:, None] + 1 / trials))
    setbacks[setbacks <= np.maximum(2.5 * errors, 0.2 * np.ptp(shares))] = 0
    if not setbacks.any():
        return f"{text}."
    ends = divmod(int(setbacks.argmax()), len(shares))
    turns = [f"{percent(shares[at])} ({ranges[at]})" for at in ends if 0 < at < len(shares) - 1]
    return f"{text}. In between it turns, reaching {' and then '.join(turns)}."


def _shape(values: Floats) -> str:
    if len(np.unique(values[:2000])) >= 20 and has_gap(values):
        return "It has more than one peak."
    centred = (values - values.mean()) / np.ptp(values)
    skewness = float(np.mean(centred * centred * centred) / centred.std() ** 3)
    if abs(skewness) < 0.4:
        return "It is roughly symmetric."
    side = "right" if skewness > 0 else "left"
    if abs(skewness) < 2 * np.sqrt(6 / len(values)):  # about two standard errors
        return f"Its {side} tail is the longer, though with so few rows that may be chance."
    degree = "strongly " if abs(skewness) >= 2 else "" if abs(skewness) >= 0.8 else "mildly "
    return f"It is {degree}skewed to the {side}."


def _far_rows(values: Floats, first: float, third: float, row_label: Callable[[int], str]) -> str:
    """Many far values are a long tail, of which the shape has spoken."""
    far = np.flatnonzero(np.maximum(first - values, values - third) > _FAR * (third - first))
    if not 0 < len(far) <= 3:
        return ""
    rows = listing(f"{row_label(row)} ({number(values[row])})" for row in far.tolist())
    subject = f"Row {rows} lies" if len(far) == 1 else f"Rows {rows} lie"
    return f"{subject} far from the rest."
