"""A curve with random parameters, by the alternation of Lindstrom and Bates (1990).

One step fits a linear mixed model to the curve's tangent, which gives the variances. The other
holds those, and minimises the penalised sum of squares over the coefficients and group effects.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.mixed import Grouping, MixedSolution, solve_mixed
from leanfit.numerics.nonlinear.descent import Problem
from leanfit.numerics.nonlinear.surface import Surface
from leanfit.numerics.nonlinear.tangent import Tangent

_MOST_ROUNDS, _PLAIN_ROUNDS = 100, 10
_MOST_STEPS, _MOST_HALVINGS = 20, 12
_SETTLED = 1e-6  # the squared change in the fitted values, in error variances


class Linearised(NamedTuple):
    values: Floats
    columns: Floats  # the Jacobian's as rows, and a spare last row
    grouping: Grouping


@dataclass(frozen=True, eq=False)
class GroupedSurface:
    surface: Surface
    places: list[int]  # of the random parameters
    codes: Ints  # each row's group, or -1 for no group in particular
    sizes: tuple[int, ...]  # of the runs of parameters that are correlated

    def at(self, coefficients: Floats, effects: Floats) -> Linearised:
        """`effects` has a row for each random parameter, and a column for each group."""
        parameters = self.surface.parameters(coefficients)
        for place, own in zip(self.places, effects, strict=True):
            parameters[place] = parameters[place] + np.append(own, 0.0)[self.codes]
        slopes = self.surface.slopes(parameters)
        grouping = Grouping(self.codes, effects.shape[1], slopes[self.places], self.sizes)
        return Linearised(slopes[-1].copy(), self.surface.by_coefficient(slopes), grouping)


class Alternation(NamedTuple):
    coefficients: Floats
    mixed: MixedSolution  # of the tangent there
    grouping: Grouping
    has_converged: bool


@quiet
def alternate(problem: Problem, curve: GroupedSurface, start: Floats) -> Alternation:
    """Maximum likelihood in the tangent model, at the estimates that it itself gives."""
    weights = 1.0 if problem.weights is None else problem.weights
    coefficients, effects = start, np.zeros((len(curve.places), curve.codes.max() + 1))
    covariance, warm = np.zeros((len(effects), len(effects))), None
    for count in range(_MOST_ROUNDS):
        values, columns, grouping = curve.at(coefficients, effects)
        columns[-1] = problem.response - values + grouping.combine(effects)
        source = Tangent(columns, problem.weights)
        mixed = solve_mixed(source, False, [grouping], problem.weights, False, warm)
        step = mixed.fixed.coefficients[1:-1]
        moves = step @ columns[:-1] + grouping.combine(mixed.effects[0] - effects)
        if moves * weights @ moves <= _SETTLED * mixed.sigma**2:
            is_determined = mixed.fixed.rank == len(start) and mixed.has_converged
            return Alternation(coefficients + step, mixed, grouping, is_determined)
        # Where the two steps undo each other, going part of the way ends the swing.
        share = 1.0 if count < _PLAIN_ROUNDS else 0.5
        covariance = covariance + share * (mixed.relative_covariances[0] - covariance)
        coefficients, effects = _penalised(problem, curve, covariance, coefficients, effects)
        warm = mixed if tuple(mixed.ranks[0]) == curve.sizes else None
    return Alternation(coefficients, mixed, grouping, False)


def _penalised(
    problem: Problem, curve: GroupedSurface, covariance: Floats, start: Floats, effects: Floats
) -> tuple[Floats, Floats]:
    """Gauss-Newton steps in the coefficients and the spherical effects, group by group."""
    heights = 1.0 if problem.weights is None else np.sqrt(problem.weights)
    spreads = np.sqrt(covariance.diagonal())[:, None]
    units = np.where(spreads > 0, spreads, 1.0)
    sizes, axes = np.linalg.eigh(covariance / units / units.T)
    axes, sizes = axes[:, sizes > 1e-12], np.sqrt(sizes[sizes > 1e-12])
    root = spreads * axes * sizes

    def at(coefficients: Floats, spherical: Floats) -> tuple[float, Linearised]:
        here = curve.at(coefficients, root @ spherical)
        columns = here.columns
        columns[-1] = problem.response - here.values
        columns *= heights
        loss = columns[-1] @ columns[-1] + np.vdot(spherical, spherical)
        return loss if np.isfinite(np.vdot(columns, columns)) else np.inf, here

    coefficients, spherical = start, (axes / sizes).T @ (effects / units)
    loss, here = at(coefficients, spherical)
    if loss == np.inf:
        loss, here = at(coefficients, spherical := np.zeros_like(spherical))
    for _ in range(_MOST_STEPS):
        grouping = replace(here.grouping, columns=root.T @ here.grouping.columns * heights)
        step, shift = _step(here.columns, grouping, spherical)
        for length in 0.5 ** np.arange(_MOST_HALVINGS):
            lower, there = at(coefficients + length * step, spherical + length * shift)
            if lower <= loss:
                break
        else:
            break
        coefficients, spherical = coefficients + length * step, spherical + length * shift
        gain, loss, here = loss - lower, lower, there
        if gain * len(curve.codes) <= 1e3 * _SETTLED * loss:
            break
    return coefficients, root @ spherical


def _step(columns: Floats, grouping: Grouping, spherical: Floats) -> tuple[Floats, Floats]:
    """Eliminate each group's own effects, solve for the coefficients, and go back."""
    width = grouping.width
    products = grouping.products(np.vstack([grouping.columns, columns])).T
    shared = products[..., width:]
    shared[..., -1] -= spherical.T
    solved = np.linalg.solve(products[..., :width] + np.eye(width), shared)
    core = (columns @ columns.T - np.einsum("gqa,gqb->ab", shared, solved))[:-1]
    scales = np.sqrt(np.fmax(core.diagonal(), 1e-300))
    scaled = core / scales[:, None]
    step = np.linalg.lstsq(scaled[:, :-1] / scales, scaled[:, -1])[0] / scales
    return step, (solved[..., -1] - solved[..., :-1] @ step).T
