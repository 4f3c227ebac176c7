"""What a search asks of a fit: the scores of the models one move away."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from leanfit.formula import Term
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import Bools


class Scorer(Protocol):
    """Scores the submodels of one maximal model, on each of several samples of its rows.

    A search handles all the samples at once, so a thousand resamples cost little more Python
    than one. A model is a row of booleans, one for each term.
    """

    n_samples: int

    @property
    def maximal(self) -> Score:
        """The maximal model's scores, in a column with a row for each sample."""

    def around(self, included: Bools, wanted: Bools) -> Score:
        """A row for each sample: its model with each wanted term toggled, and last as it is."""


class OneByOne:
    """The scorer that any kind of fit can offer: it asks for each score in turn, once."""

    def __init__(
        self, terms: Sequence[Term], samples: Sequence[Callable[[list[Term]], Score]]
    ) -> None:
        self.n_samples = len(samples)
        self._terms = terms
        self._samples = samples
        self._known: dict[tuple[int, bytes], Score] = {}
        everything = np.ones(len(terms), dtype=bool)
        scores = [self._score(sample, everything) for sample in range(len(samples))]
        self.maximal = Score.stack(scores)[:, None]

    def around(self, included: Bools, wanted: Bools) -> Score:
        n_samples, n_terms = included.shape
        measures = np.full((3, n_samples, n_terms + 1), np.nan)
        for sample, model in enumerate(included):
            for term in [*np.flatnonzero(wanted[sample]).tolist(), n_terms]:
                score = self._score(sample, model ^ (np.arange(n_terms) == term))
                measures[:, sample, term] = score.rank, score.deviance, score.log_lik
        return replace(self.maximal, rank=measures[0], deviance=measures[1], log_lik=measures[2])

    def _score(self, sample: int, model: Bools) -> Score:
        key = sample, np.packbits(model).tobytes()
        if key not in self._known:
            terms = [self._terms[position] for position in np.flatnonzero(model).tolist()]
            self._known[key] = self._samples[sample](terms)
        return self._known[key]
