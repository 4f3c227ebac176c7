"""Starting values: try a grid of the nonlinear parameters, and solve for the linear ones."""

from collections.abc import Mapping

import numpy as np

from leanfit.numerics.arrays import Floats, Numbers, quiet
from leanfit.numerics.nonlinear.descent import Problem

_RIDGE = 1e-10


@quiet
def best_of_grid(
    problem: Problem, grid: Mapping[int, Numbers], logged: Mapping[int, int], count: int
) -> Floats:
    """The `count` best points, as rows. Each parameter of the problem has one coefficient.

    Args:
        grid: Values that broadcast together, by the place of each parameter that is not linear.
        logged: A parameter to whose exponential the curve is proportional, with the power.
    """
    surface, response = problem.surface, problem.response
    weights = np.ones(surface.n_rows) if problem.weights is None else problem.weights
    axes = np.broadcast_arrays(*grid.values(), 0.0)
    points = np.zeros((axes[0].size, len(surface.levels)))
    for place, values in zip(grid, axes, strict=False):
        points[:, place] = values.ravel()
    if problem.bounds is not None:
        points[:, list(grid)] = points.clip(*problem.bounds)[:, list(grid)]

    def arguments() -> list[Numbers]:
        return [*points.T[..., None], *surface.inputs]

    if linear := [place for place in range(points.shape[1]) if place not in grid]:
        *slopes, base = surface.program.slopes_and_value(arguments())
        columns = np.empty((len(points), len(linear), surface.n_rows))
        for row, place in enumerate(linear):
            columns[:, row] = base if logged else slopes[place]
        points[:, linear] = _solved(columns, response if logged else response - base, weights)
        for place in set(logged).intersection(linear):
            points[:, place] = logged[place] * np.log(points[:, place])
    if problem.bounds is not None:
        points = points.clip(*problem.bounds)
    rss = np.square(response - surface.program.value(arguments())) @ weights
    rss[~np.isfinite(points).all(axis=1)] = np.nan
    order = rss.argsort()[:count]
    return np.asarray(points[order[np.isfinite(rss[order])]])


def _solved(columns: Floats, targets: Floats, weights: Floats) -> Floats:
    """Least squares for each of a stack of small problems, however badly scaled."""
    weighted = columns * weights
    products, pulls = weighted @ columns.transpose(0, 2, 1), weighted @ targets[..., None]
    scales = np.einsum("gaa->ga", products)[..., None] ** -0.5
    products = np.nan_to_num(products * scales * scales.transpose(0, 2, 1), posinf=0, neginf=0)
    solved = np.linalg.solve(products + _RIDGE * np.eye(columns.shape[1]), pulls * scales)
    return np.asarray((solved * scales)[..., 0])
