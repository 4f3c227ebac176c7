"""Intervals from the sum of squares itself, as Bates and Watts (1988) set them out."""

import math

import numpy as np

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.nonlinear.descent import Point, Problem, descend

_MOST_TRIES, _MOST_STEPS = 60, 100
_FARTHEST = 1e6  # standard errors


@quiet
def profile_bound(
    problem: Problem, best: Point, place: int, direction: Floats, sigma: float, goal: float
) -> float:
    """How far a coefficient can go before the profile's t reaches `goal`.

    `direction` is how all the coefficients move, at first, for each unit of t. The answer is the
    coefficient's bound if that comes first, and infinite if the profile levels off.
    """
    centre, unit = best.coefficients, direction[place]
    end = math.copysign(math.inf, unit)
    if problem.bounds is not None:
        end = float(problem.bounds[int(unit > 0)][place])
    limit, ridge = min((end - centre[place]) / unit, _FARTHEST), centre
    inside, outside, distance, last = 0.0, math.inf, min(goal, limit), (0.0, 0.0)
    for _ in range(_MOST_TRIES if limit else 0):
        value = float(centre[place] + distance * unit)
        held = problem.holding(place, value, len(centre))
        point = descend(held, ridge + (distance - inside) * direction, _MOST_STEPS).point
        rise = math.sqrt(max(point.rss - best.rss, 0.0)) / sigma
        if rise > goal * 1.5:  # The straight step may have left the valley.
            point = min(point, descend(held, ridge, _MOST_STEPS).point, key=lambda each: each.rss)
            rise = math.sqrt(max(point.rss - best.rss, 0.0)) / sigma
        if abs(rise - goal) < 1e-7 * goal or outside - inside < 1e-9 * distance:
            return value
        if rise > goal:
            outside = distance
        elif distance == limit:
            break
        else:
            direction = (point.coefficients - ridge) / (distance - inside)
            ridge, inside = point.coefficients, distance
        secant = distance + (goal - rise) * np.divide(distance - last[0], rise - last[1])
        last = (distance, rise) if math.isfinite(rise) else last
        farthest = min(outside, 4 * distance, limit)
        distance = secant if inside < secant < farthest else min((inside + outside) / 2, farthest)
    return end
