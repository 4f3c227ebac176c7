"""The criteria that a search can optimise. To add one, add a line to `CRITERIA`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Numbers


@dataclass(frozen=True)
class Criterion:
    name: str
    label: str
    measure: Callable[[Score, Scorer], Numbers]
    lower_is_better: bool = True
    decimals: int | None = 2
    is_validated: bool = False  # whether it needs each model's held-out deviance

    def cost(self, score: Score, scorer: Scorer) -> Numbers:
        """The criterion turned so that less is better."""
        value = self.measure(score, scorer)
        return value if self.lower_is_better else -value


def dispersion(scorer: Scorer) -> Numbers:
    """The maximal model's error variance, which Cp measures every other model by."""
    maximal = scorer.maximal
    return np.ones_like(maximal.deviance) if maximal.known_dispersion else maximal.mean_deviance


def _cp(score: Score, scorer: Scorer) -> Numbers:
    if not ((variance := dispersion(scorer)) > 0).all():
        raise LeanfitError(
            "Cp needs the error variance of the maximal model, but that model fits perfectly. "
            'Use another criterion, such as "bic".'
        )
    return score.cp(variance)


def _own(name: str, score: Score, scorer: Scorer) -> Numbers:
    return getattr(score, name)


def _held_out_error(score: Score, scorer: Scorer) -> Numbers:
    return np.sqrt(score.held_out / score.n)


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("aic", "AIC", partial(_own, "aic")),
        Criterion("aicc", "AICc", partial(_own, "aicc")),
        Criterion("bic", "BIC", partial(_own, "bic")),
        Criterion("cp", "Cp", _cp),
        Criterion("adj_r_squared", "adjusted R²", partial(_own, "adj_r_squared"), False, 4),
        Criterion("cv", "CV error", _held_out_error, decimals=None, is_validated=True),
    )
}


def criterion_for(fit: Fit, name: str) -> Criterion:
    """The criterion, under the name that it has for this kind of fit."""
    criterion = CRITERIA[name]
    return replace(criterion, label=fit.measure_labels.get(name, criterion.label))
