"""The checks of a generalised linear model."""

from typing import Any

import numpy as np
from scipy import special

from leanfit.diagnostics.finding import Finding
from leanfit.models.generalised_fit import GeneralisedFit
from leanfit.numerics.arrays import Floats, quiet


def findings(fit: GeneralisedFit, order: Any) -> list[Finding]:
    return []


@quiet
def quantile_residuals(fit: GeneralisedFit, seed: int = 0) -> Floats:
    """Dunn and Smyth's (1996) residuals, which are standard normal if the model is right.

    Where the family names no distribution for the rows, they are scaled deviance residuals.
    """
    problem = fit.estimate.problem
    dispersion = fit.dispersion if fit.dispersion > 0 else 1.0
    steps = problem.family.cumulative(problem.data, fit.fitted, dispersion)
    if steps is None:
        return np.asarray(fit.residuals / np.sqrt(dispersion))
    # A stream of its own, or data simulated from the same seed would line up with the jitter.
    jitter = np.random.default_rng([seed, 1996]).random(len(steps.at))
    chance = steps.below + jitter * (steps.at - steps.below)
    return np.asarray(special.ndtri(np.clip(chance, 1e-16, 1 - 1e-16)))
