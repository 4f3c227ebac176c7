"""The changes worth reporting: a step, a doubling, or one value in place of another."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Literal, NamedTuple

import numpy as np

from leanfit.display import number
from leanfit.numerics.arrays import Floats, quiet
from leanfit.prose.reading.contrasts import Layout
from leanfit.prose.reading.variables import Setting, Variable, relabels

# The least span in days for which each step suits a date.
_PERIODS = (
    (730.0, 365.25, "year"),
    (90.0, 30.0, "30 days"),
    (2.0, 1.0, "day"),
    (0.1, 1 / 24, "hour"),
    (0.0, 1 / 1440, "minute"),
)
# One unit is a sensible step where the data span this many.
_FEWEST_UNITS, _MOST_UNITS = 1.5, 1_000


class Move(NamedTuple):
    variable: Variable
    shape: Literal["level", "straight", "log", "curved"]
    start: float
    end: float
    phrase: str  # "for each extra unit of `x`"
    action: str  # "Raising `x` by 1"
    label: str  # for a table: "+1"


def moves_of(variable: Variable, layout: Layout, settings: Sequence[Setting]) -> list[Move]:
    """A step or a multiple where its effect is the same throughout the data, and else values."""
    baseline, *others = variable.stops
    if variable.is_discrete:
        return [_swap(variable, "level", baseline, other) for other in others]
    curve = [_swap(variable, "curved", *ends) for ends in pairwise(variable.stops)]
    if any(map(relabels, variable.readers)):  # It may refuse a value that it has not seen.
        return curve
    probes = np.unique([*variable.quantiles(*np.linspace(0, 1, 9)), *variable.stops])
    grid = [{**setting, variable: at} for setting in settings for at in probes]
    rows = layout.rows(grid, variable)
    rows = rows[:, rows.any(axis=0)].reshape(len(settings), len(probes), -1)
    if len(probes) < 3:  # The sample missed the rare values between the ends.
        is_straight = variable.readers == (variable.node,)
    else:
        is_straight = _follows(rows, probes)
    if is_straight:
        return [_step(variable)]
    if len(probes) > 2 and probes[0] > 0 and _follows(rows, np.log(probes)):
        return [_multiple(variable)]
    return curve


def difference(layout: Layout, changes: Sequence[tuple[Sequence[Move], Setting]]) -> Floats:
    """A contrast for each change. Two moves give the difference that one makes to the other."""
    ends = list(product((0, 1), repeat=len(changes[0][0])))
    corners = [
        {**setting, **{m.variable: (m.start, m.end)[end] for m, end in zip(moves, at, strict=True)}}
        for moves, setting in changes
        for at in ends
    ]
    rows = layout.rows(corners, changes[0][0][0].variable)
    rows = rows.reshape(len(changes), *[2] * len(ends[0]), -1)
    while rows.ndim > 2:
        rows = rows[:, 1] - rows[:, 0]
    return rows


@quiet
def _follows(rows: Floats, values: Floats) -> bool:
    """Whether every column is a straight line in `values`, at each setting."""
    rises = rows - rows[:, :1]
    line = rises[:, -1:] * ((values - values[0]) / (values[-1] - values[0]))[:, None]
    allowed = 1e-9 * np.abs(rises[:, -1:]) + 1e-14 * np.abs(rows)
    return bool((np.abs(rises - line) <= allowed).all())


def _swap(variable: Variable, shape: Literal["level", "curved"], start: float, end: float) -> Move:
    name, old, new = variable.quoted, variable.say(start), variable.say(end)
    return Move(
        variable,
        shape,
        start,
        end,
        f"where {name} is {new} rather than {old}",
        f"Changing {name} from {old} to {new}",
        f"{variable.text(end)} vs {variable.text(start)}",
    )


def _step(variable: Variable) -> Move:
    name, start, width = variable.quoted, variable.typical, float(np.ptp(variable.span))
    if variable.is_date:
        _, days, period = next(each for each in _PERIODS if width >= each[0])
        amount = period if period[0].isdigit() else f"one {period}"
        words = f"for each {period} later in {name}", f"Moving {name} {amount} later", f"+{amount}"
        return Move(variable, "straight", start, start + days, *words)
    size = _own_unit(variable, width) or _round_step(width)
    amount = number(size)
    if size == 1:
        phrase = f"for each extra unit of {name}"
    elif variable.readers[0].label == f"scale({variable.node})" and _own_unit(variable, width):
        phrase = f"for each extra standard deviation ({amount}) of {name}"
        amount = f"one standard deviation ({amount})"
    else:
        phrase = f"for each increase of {amount} in {name}"
    action = f"Raising {name} by {amount}"
    return Move(variable, "straight", start, start + size, phrase, action, f"+{number(size)}")


def _own_unit(variable: Variable, width: float) -> float:
    """The step that the formula asks for, as `scale(x)` and `I(x/10)` do, or else 0."""
    reader, *others = variable.readers
    design = variable.frame.design
    if others or reader == variable.node or reader.label in (*design.widths, *design.levels):
        return 0.0
    if len({name.name for name in reader.names()}) > 1 or reader.label.startswith("poly("):
        return 0.0
    rise = float(np.ptp(np.asarray(variable.frame.variable(reader))))
    return float(f"{width / rise:.12g}") if rise >= 1 and not math.isclose(rise, width) else 0.0


def _round_step(width: float) -> float:
    if _FEWEST_UNITS <= width <= _MOST_UNITS:
        return 1.0
    return float(10.0 ** math.floor(math.log10(width / (2 if width < _FEWEST_UNITS else 10))))


def _multiple(variable: Variable) -> Move:
    name, start, (low, high) = variable.quoted, variable.typical, variable.span
    if high >= 10 * low and variable.readers[0].label.startswith("log10("):
        times, change, action = 10.0, "tenfold increase in", f"Multiplying {name} by 10"
    elif high >= 3 * low or variable.readers[0].label.startswith("log2("):
        times, change, action = 2.0, "doubling of", f"Doubling {name}"
    else:
        share = 10 if high >= 1.2 * low else 1
        times, change = 1 + share / 100, f"{share}% increase in"
        action = f"Raising {name} by {share}%"
    words = f"for each {change} {name}", action, f"×{times:g}"
    return Move(variable, "log", start, start * times, *words)
