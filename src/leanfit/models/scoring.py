"""What a search asks of a fit: the scores of the models one move away."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.design import Design
from leanfit.formula import Term
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers

if TYPE_CHECKING:
    from leanfit.models.fit import Fit


class LeastSquares(NamedTuple):
    """Cross-products from which any submodel's deviance follows, as a share of `scale`."""

    products: Floats
    starts: Ints  # each term's first column, and the end of the last
    scale: float


class Scorer(ABC):
    """Scores the submodels of one maximal model, on each of several samples of its rows.

    A search handles all the samples at once, so a thousand resamples cost little more Python
    than one. A model is a row of booleans, one for each term.
    """

    def __init__(self, design: Design, n_samples: int, fit_of: Callable[[int], "Fit"]) -> None:
        self.design = design
        self.n_samples = n_samples
        self._fit_of = fit_of
        self._fits: dict[int, Fit] = {}

    def fit(self, sample: int) -> "Fit":
        """The maximal model on one sample."""
        if sample not in self._fits:
            self._fits[sample] = self._fit_of(sample)
        return self._fits[sample]

    @abstractmethod
    def around(self, included: Bools, wanted: Bools) -> Score:
        """A row for each sample: its model with each wanted term toggled, and last as it is."""

    def at(self, included: Bools) -> Score:
        """A column with the score of each sample's model. One model serves for all samples."""
        included = np.broadcast_to(included, (self.n_samples, len(self.design.formula.terms)))
        return self.around(included, np.zeros_like(included))[:, -1:]

    @cached_property
    def maximal(self) -> Score:
        return self.at(np.array(True))

    def signs(self, included: Bools) -> Floats:
        """For each sample, the sign of each design column's coefficient, or 0 if it has none."""
        return np.array([self._signs_of(sample, model) for sample, model in enumerate(included)])

    def least_squares(self, included: Bools) -> LeastSquares | None:
        """For the first sample, if the model is a well-conditioned least-squares fit."""
        return None

    def terms_of(self, model: Bools) -> list[Term]:
        terms = self.design.formula.terms
        return [terms[position] for position in np.flatnonzero(model).tolist()]

    def _signs_of(self, sample: int, model: Bools) -> Floats:
        estimates = self.fit(sample).refit(self.terms_of(model)).coef
        values = np.array([estimates.get(name, 0.0) for name in self.design.names], dtype=float)
        return np.asarray(np.sign(np.nan_to_num(values)))


class OneByOne(Scorer):
    """The scorer that any kind of fit can offer: it asks for each score in turn, once."""

    def __init__(self, design: Design, n_samples: int, fit_of: Callable[[int], "Fit"]) -> None:
        super().__init__(design, n_samples, fit_of)
        self._known: dict[tuple[int, bytes], Score] = {}

    def around(self, included: Bools, wanted: Bools) -> Score:
        scores = [self._score(sample, model) for sample, model in enumerate(included)]
        current = Score.stack(scores)[:, None]
        measures: Numbers = np.full((3, len(included), included.shape[1] + 1), np.nan)
        measures[:, :, -1:] = current.rank, current.deviance, current.log_lik
        for sample, term in np.argwhere(wanted).tolist():
            score = self._score(sample, toggled(included[sample], term))
            measures[:, sample, term] = score.rank, score.deviance, score.log_lik
        return replace(current, rank=measures[0], deviance=measures[1], log_lik=measures[2])

    def knows(self, sample: int, model: Bools) -> bool:
        return (sample, model.tobytes()) in self._known

    def remember(self, sample: int, model: Bools, score: Score) -> None:
        self._known[sample, model.tobytes()] = score

    def _score(self, sample: int, model: Bools) -> Score:
        if not self.knows(sample, model):
            self.remember(sample, model, self.fit(sample).score(self.terms_of(model)))
        return self._known[sample, model.tobytes()]


def toggled(model: Bools, term: int | Sequence[int] | Ints) -> Bools:
    """The model with a term moved in or out, or one such model for each of several terms."""
    return np.asarray(model ^ (np.arange(len(model)) == np.asarray(term)[..., None]))
