"""The stretches over which a fitted curve rises, falls or stays level."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats

_SLIGHT = 0.08  # of the curve's range: a smaller move is not worth a word
_CLEAR = 2.0  # standard errors
_LONG = 0.2  # of the width: a shorter level stretch is only the round top of a turn


class Stretch(NamedTuple):
    start: int
    stop: int
    direction: int  # 1 up, -1 down, and 0 for no clear change
    is_level: bool = False  # and not merely uncertain


def stretches(heights: Floats, error: Callable[[int, int], float]) -> list[Stretch]:
    """Read evenly spaced heights, given the standard error of the difference between any two."""
    slight = _SLIGHT * float(np.ptp(heights))

    def clarity(start: int, stop: int) -> float:
        size = abs(heights[stop] - heights[start])
        return float(size / max(slight, _CLEAR * error(start, stop), 1e-300))

    rises = np.diff(heights) > 0
    turns = [0, *(np.flatnonzero(rises[1:] != rises[:-1]) + 1).tolist(), len(heights) - 1]
    while len(turns) > 2:
        clarities = [clarity(*pair) for pair in pairwise(turns)]
        if clarities[weakest := int(np.argmin(clarities))] >= 1:
            break
        # An end loses one turn. A wobble within loses both of its own.
        last = len(clarities) - 1
        del turns[weakest + (weakest == last) : weakest + 1 + (weakest > 0)]
    found = [Stretch(a, b, 1 if heights[b] > heights[a] else -1) for a, b in pairwise(turns)]
    return _with_level_ends(found, heights, slight)


def _with_level_ends(found: list[Stretch], heights: Floats, slight: float) -> list[Stretch]:
    def still(start: int, stop: int) -> Stretch:
        return Stretch(start, stop, 0, bool(np.ptp(heights[start : stop + 1]) < 2 * slight))

    first, last, end = found[0], found[-1], len(heights) - 1
    moved = np.abs(heights[first.start : first.stop + 1] - heights[first.start]) > slight
    if (start := first.start + int(moved.argmax())) > _LONG * end:
        found = [still(0, start), first._replace(start=start), *found[1:]]
    moved = np.abs(heights[last.start : last.stop + 1] - heights[last.stop]) > slight
    stop = last.stop - int(moved[::-1].argmax())
    if found[-1].start < stop < (1 - _LONG) * end:
        found = [*found[:-1], found[-1]._replace(stop=stop), still(stop, end)]
    return found
