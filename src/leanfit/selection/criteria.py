"""The criteria that a search can optimise. To add one, add a line to `CRITERIA`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.kernels.scores import Score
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

    def __reduce__(self) -> tuple[Callable[[str], "Criterion"], tuple[str]]:
        return _by_name, (self.name,)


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


CRITERIA = {
    criterion.name: criterion
    for criterion in (
        Criterion("aic", "AIC", lambda score, _: score.aic),
        Criterion("aicc", "AICc", lambda score, _: score.aicc),
        Criterion("bic", "BIC", lambda score, _: score.bic),
        Criterion("cp", "Cp", _cp),
        Criterion("adj_r_squared", "adjusted R²", lambda score, _: score.adj_r_squared, False, 4),
        Criterion("cv", "CV error", lambda s, _: np.sqrt(s.held_out / s.n), True, None, True),
    )
}


def _by_name(name: str) -> Criterion:
    return CRITERIA[name]
