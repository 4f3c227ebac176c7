"""Choose smoothing parameters by REML (Wood 2011), for a deviance that is quadratic.

Nothing here reads a row. A smoothing parameter is always held as its logarithm.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from leanfit.numerics.arrays import Floats

_MOST_STEPS, _MOST_HALVINGS = 100, 25
_LONGEST_STEP, _LAST_STEP = 5.0, 1e-3
# A curve with fewer df than this beyond its straight part may be sent on to the limit.
_NEARLY_STRAIGHT = 0.05


@dataclass(frozen=True, eq=False)
class Penalty:
    """Each curve's penalty is its smoothing parameter times a sum of squared coefficients."""

    members: Floats  # by curve and by column: 1 where the curve's penalty holds the column
    ridge: Floats  # by column, and fixed
    lowest: Floats  # by curve: no smoothing at all
    highest: Floats  # by curve: a straight line

    def diagonal(self, smoothing: Floats) -> Floats:
        return np.asarray(np.exp(smoothing) @ self.members + self.ridge)


class Expansion(NamedTuple):
    """The deviance about some coefficients, to second order."""

    coefficients: Floats
    deviance: float
    score: Floats  # minus half the gradient
    information: Floats  # half the Hessian


class Trial(NamedTuple):
    """The best coefficients under some smoothing parameters."""

    smoothing: Floats
    coefficients: Floats
    covariance: Floats  # at a dispersion of 1
    decrement: float  # what the move from the expansion's centre takes from the objective
    objective: float  # the deviance and the penalty
    log_determinants: float  # of the penalised information, less that of the penalty


def solved(expansion: Expansion, penalty: Penalty, smoothing: Floats) -> Trial | None:
    """One Newton step, or None if the penalised information is not positive definite."""
    centre, diagonal = expansion.coefficients, penalty.diagonal(smoothing)
    factor, failed = lapack.dpotrf(expansion.information + np.diag(diagonal))
    if failed or not np.isfinite(determinant := 2 * np.log(factor.diagonal()).sum()):
        return None
    root = lapack.dtrtri(factor)[0]
    effects = (expansion.score - diagonal * centre) @ root
    step = root @ effects
    best = centre + step
    deviance = expansion.deviance + step @ (expansion.information @ step - 2 * expansion.score)
    objective = max(deviance, 0.0) + diagonal @ best**2
    determinant -= smoothing @ penalty.members.sum(axis=1)
    return Trial(smoothing, best, root @ root.T, effects @ effects, objective, determinant)


@dataclass(frozen=True, eq=False)
class Criterion:
    """Minus twice the restricted log-likelihood.

    The weights of a generalised linear model move with its coefficients. `tilt` is the gradient
    that this gives the log determinant, and makes the criterion's own gradient exact at the centre.
    """

    expansion: Expansion
    penalty: Penalty
    tilt: Floats
    # From the penalised deviance to minus twice the likelihood, and two derivatives of that.
    misfit: Callable[[float], tuple[float, float, float]]

    def value(self, trial: Trial) -> float:
        drift = self.tilt @ (trial.coefficients - self.expansion.coefficients)
        return float(self.misfit(trial.objective)[0] + trial.log_determinants + drift)

    def derivatives(self, trial: Trial) -> tuple[Floats, Floats, Floats]:
        """The gradient, the Hessian, and each curve's df beyond its straight part."""
        covariance, members = trial.covariance, self.penalty.members
        scaled = members * np.exp(trial.smoothing)[:, None]
        pulls, lean = scaled * trial.coefficients, covariance @ self.tilt
        moves = -covariance @ pulls.T
        roughness, shrinkage = pulls @ trial.coefficients, scaled @ covariance.diagonal()
        _, first, second = self.misfit(trial.objective)
        own = first * roughness + shrinkage - pulls @ lean
        mixed = (first * pulls - scaled * lean) @ moves
        hessian = np.diag(own) + mixed + mixed.T + second * np.outer(roughness, roughness)
        hessian -= scaled @ np.square(covariance) @ scaled.T
        ranks = members.sum(axis=1)
        return own - ranks, hessian, ranks - shrinkage

    def minimise(self, here: Trial, slack: float) -> Trial:
        """Newton's method within the bounds. Round-off may raise the value by `slack`."""
        penalty, value = self.penalty, self.value(here)
        for _ in range(_MOST_STEPS):
            step = self._step(here)
            if (length := np.abs(step).max(initial=0.0)) < _LAST_STEP**2:
                break
            for _ in range(_MOST_HALVINGS):
                smoothing = np.clip(here.smoothing + step, penalty.lowest, penalty.highest)
                there = solved(self.expansion, penalty, smoothing)
                if there is not None and (reached := self.value(there)) <= value + slack:
                    break
                step = step / 2
            else:
                break
            here, value, gain = there, reached, value - reached
            if length < _LAST_STEP or abs(gain) < slack / 100:
                break
        return here

    def _step(self, here: Trial) -> Floats:
        gradient, hessian, bent_df = self.derivatives(here)
        at, penalty = here.smoothing, self.penalty
        is_free = np.where(gradient < 0, at < penalty.highest, at > penalty.lowest)
        step = np.zeros_like(at)
        if not is_free.any():
            return step
        # Near either limit a curve's slope and curvature both vanish, and their ratio is the step.
        hessian, gradient = hessian[is_free][:, is_free], gradient[is_free]
        unit = np.sqrt(np.maximum(np.abs(hessian.diagonal()), np.abs(gradient) / _LONGEST_STEP))
        unit = np.maximum(unit, 1e-6)
        values, vectors = np.linalg.eigh(hessian / unit / unit[:, None])
        along = (gradient / unit) @ vectors / np.maximum(np.abs(values), 1e-3)
        step[is_free] = -(vectors @ along) / unit
        step /= max(1.0, np.abs(step).max() / _LONGEST_STEP)
        return np.where((bent_df < _NEARLY_STRAIGHT) & (step > 0.8), _LONGEST_STEP, step)
