"""Profile-likelihood intervals for the coefficients of a generalised linear model."""

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.reweighting import Estimate, reweight
from leanfit.numerics.solution import Solution

_MOST_TRIES = 40


@quiet
def profile_bound(
    estimate: Estimate, solution: Solution, column: int, target: float, side: int, firth: bool
) -> float:
    """How far one coefficient can go to one side before the objective rises by `target`."""
    problem, centre = estimate.problem, estimate.coefficients
    # The way that all the coefficients go with this one, per unit of its standard error.
    pull = solution.covariance_root[:, column]
    direction: Floats = side * solution.whitener.T @ pull / np.linalg.norm(pull)
    if column == 0 and problem.shift.any():
        # The intercept is the constant's coefficient only where nothing is shifted.
        problem = problem.unshifted()
        centre, direction = (_unshifted(each, estimate) for each in (centre, direction))
    free, goal = estimate.kept[estimate.kept != column], np.sqrt(target)
    inside, outside, distance, last = 0.0, np.inf, goal, (0.0, 0.0)
    for _ in range(_MOST_TRIES):
        try:
            held = reweight(problem, centre + distance * direction, free, firth)
            rise = np.sqrt(max(held.objective - estimate.objective, 0.0))
        except LeanfitError:
            rise = np.inf
        if rise < goal:
            # Follow this ridge. A penalised likelihood can have others, lower down.
            direction = (held.coefficients - centre) / distance
        if abs(rise - goal) < 1e-7 * goal or outside - inside < 1e-7 * distance:
            return float(centre[column] + distance * direction[column])
        inside, outside = (distance, outside) if rise < goal else (inside, distance)
        slope = (rise - last[1]) / (distance - last[0])
        secant = distance + (goal - rise) / slope
        last = (distance, rise) if np.isfinite(rise) else last
        farthest = min(outside, 4 * distance)
        distance = secant if inside < secant < farthest else min((inside + outside) / 2, farthest)
    return np.nan


def _unshifted(coefficients: Floats, estimate: Estimate) -> Floats:
    return np.append(coefficients[0] - coefficients @ estimate.problem.shift, coefficients[1:])
