"""From a request to the least-squares estimates, by way of the user's start or one found here."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from leanfit.design import Frame
from leanfit.design.curve import CurveDesign
from leanfit.design.known_curves import Scales
from leanfit.design.recognition import Match
from leanfit.diagnostics.sampling import sample_of
from leanfit.errors import LeanfitError, quoted
from leanfit.numerics.arrays import Bools, Floats, quiet
from leanfit.numerics.nonlinear.descent import Bounds, Descent, Problem, best_descent, minimise
from leanfit.numerics.nonlinear.grid import best_of_grid
from leanfit.numerics.nonlinear.surface import Levels
from leanfit.numerics.reduce import SQUARABLE

_SAMPLED_ROWS = 400
_MOST_STARTS = 3
# A fit that leaves this share of the variation may have stopped in the wrong valley.
_POOR = 0.5


@quiet
def estimate(problem: Problem, design: CurveDesign, given: Floats, frame: Frame) -> Descent:
    """A known curve finds any start that is missing, and tries its own if the user's fails."""
    curve, is_missing = design.curve, np.isnan(given)
    found = None if is_missing.any() else minimise(problem, given)
    if found and found.has_converged and found.point.rss < _POOR * problem.total:
        return found
    if (match := curve.match) is not None:
        starts = _starts(problem, match, np.full(len(given), np.nan) if found else given)
        descents = (minimise(problem, start) for start in starts)
        if first := next(descents, None):
            own = best_descent(first, descents)
            found = own if not found or own.is_better_than(found) else found
    elif not found:
        raise _no_start(design, is_missing, frame)
    if not found or found.point.rss == math.inf:
        raise _undefined(problem, design, given, frame)
    return found


def _starts(problem: Problem, match: Match, given: Floats) -> Iterator[Floats]:
    """From one curve through all the rows, whatever their levels."""
    surface, owners = problem.surface, problem.surface.owners
    x, firsts = surface.inputs[match.inputs[-1]], np.unique(owners, return_index=True)[1]
    if not len(rows := np.flatnonzero(np.isfinite(x))):
        return
    scales = Scales(x[rows])
    bounds = problem.bounds and Bounds(*(each[firsts] for each in problem.bounds))
    pooled = replace(surface, levels=[Levels()] * len(firsts))
    sample = replace(problem, surface=pooled, bounds=bounds)
    sample = sample.taking(rows[sample_of(len(rows), _SAMPLED_ROWS)])
    places, curve = match.places, match.curve
    grid = {places[name]: values for name, values in curve.grid(scales).items() if name in places}
    grid |= {n: given[first] for n, first in enumerate(firsts) if not np.isnan(given[first])}
    logged = {places[name]: power for name, power in curve.logged.items() if name in places}
    for point in best_of_grid(sample, grid, logged, _MOST_STARTS):
        if not surface.is_plain:
            shared = minimise(sample, point)
            point = shared.point.coefficients if shared.has_converged else point
        yield np.where(np.isnan(given), point[owners], given)


def _no_start(design: CurveDesign, is_missing: Bools, frame: Frame) -> LeanfitError:
    curve, table = design.curve, frame.table
    names = list(dict.fromkeys(design.keys[n][0] for n in np.flatnonzero(is_missing)))
    example = ", ".join(f'"{name}": 1' for name in names[:3]) + ", ..." * (len(names) > 3)
    hints = (table.describe_absent(name) for name in names if len(name) > 2)
    hint = next((each for each in hints if "Did you mean" in each), "").partition(". ")[2]
    node = next(node for node in curve.right.names() if node.name == names[0])
    return node.span.error(
        f"There is no starting value for {quoted(names)}, and this curve cannot find its own. "
        f"Give a rough guess for each parameter, as in `start={{{example}}}`. "
        f"The names read as columns are: {quoted(curve.columns)}. {hint}".strip()
    )


def _undefined(problem: Problem, design: CurveDesign, given: Floats, frame: Frame) -> LeanfitError:
    if np.isnan(given).any():
        return LeanfitError(
            "No starting values could be found for this curve on these rows. Check that it is "
            f"defined for every value of {quoted(design.curve.columns)}, or give `start`."
        )
    start = given if problem.bounds is None else given.clip(*problem.bounds)
    is_bad = ~(np.abs(problem.surface.linearised(start)) < SQUARABLE).all(axis=0)
    if not is_bad.any():
        return LeanfitError("The values are too large to square. Rescale the largest columns.")
    others = int(is_bad.sum()) - 1
    where = f"row {frame.row_label(int(is_bad.argmax()))}" + f" and {others:,} more" * bool(others)
    return LeanfitError(
        f"At the starting values, the curve or its slope is infinite or undefined in {where}. "
        "Look for a division by zero, the log or root of a negative number, or a huge power, "
        "and change `start`."
    )
