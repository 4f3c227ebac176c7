"""How a curve rises and falls, in words."""

from collections.abc import Callable, Sequence

import numpy as np

from leanfit.kernels.turns import Stretch
from leanfit.numerics.arrays import Floats

_MOST_STRETCHES = 5
_BENT = 0.4  # a half that takes less than this share of a rise is the flatter one


def course_words(
    found: Sequence[Stretch],
    heights: Floats,
    say: Callable[[int], str],
    ending: str = "s",
    manner: str | None = None,
) -> str:
    """What follows "as x increases, y". `say` names a step, and `ending` goes on each verb."""
    if len(found) > _MOST_STRETCHES:
        ends = np.array([end for each in found if each.direction for end in each[:2]])
        low, high = (say(ends[pick(heights[ends])]) for pick in (np.argmin, np.argmax))
        turns = sum(bool(each.direction) for each in found) - 1
        return f"turn{ending} {turns} times, with its peak near {high} and its low near {low}"
    if len(found) == 1:
        verb = "rise" if found[0].direction > 0 else "fall"
        return f"{verb}{ending} {manner or manner_words(found[0], heights)}"
    parts = []
    for each, following in zip(found, [*found[1:], None], strict=True):
        verb = {1: "rise{}", -1: "fall{}", 0: "show{} no clear change"}[each.direction]
        if each.is_level:
            verb = "stay{} nearly level" if following else "level{} off"
        verb, place = verb.format(ending), say(each.stop)
        if following is None:
            parts.append(f"then {verb}")
        elif each.direction and following.direction:
            parts.append(f"{verb} to a {'peak' if each.direction > 0 else 'low'} near {place}")
        else:
            parts.append(f"{verb} until about {place}")
    return f"{', '.join(parts[:-1])}, and {parts[-1]}"


def manner_words(stretch: Stretch, heights: Floats, is_ratio: bool = False) -> str:
    """Of a curve that goes one way."""
    start, stop = stretch.start, stretch.stop
    if heights[stop] == heights[start]:
        return "across the range"
    early = (heights[(start + stop) // 2] - heights[start]) / (heights[stop] - heights[start])
    if _BENT <= early <= 1 - _BENT:
        return "across the range"
    if is_ratio:  # a bend in the logarithm need not be one in the subject
        return f"and, in proportion, faster at {'high' if early < _BENT else 'low'} values"
    return "more steeply at high values" if early < _BENT else "most steeply at first"
