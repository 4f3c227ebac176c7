"""Score the submodels of a generalised linear model, each from the model next to it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from leanfit.kernels.scores import Score
from leanfit.models.scoring import OneByOne, toggled
from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.neighbours import fit_neighbours
from leanfit.numerics.reweighting import NoPossibleMeans

if TYPE_CHECKING:
    from leanfit.models.generalised import GeneralisedModel

# Each candidate holds a square matrix of the columns.
_MOST_CELLS = 4_000_000


class NeighbourScorer(OneByOne):
    """Fits all of a step's candidates together, and leaves any that resist to `OneByOne`."""

    def __init__(self, fits: Sequence["GeneralisedModel"]) -> None:
        super().__init__(fits[0].frame.design, len(fits), fits.__getitem__)
        self._samples = fits
        self._coefficients: dict[tuple[int, bytes], Floats] = {}

    def around(self, included: Bools, wanted: Bools) -> Score:
        for sample, (fit, model) in enumerate(zip(self._samples, included, strict=True)):
            candidates = toggled(model, np.flatnonzero(wanted[sample]))
            unknown = [each for each in candidates if not self.knows(sample, each)]
            if fit.is_regular and 0 < len(unknown) * fit.frame.width**2 <= _MOST_CELLS:
                self._fit_together(sample, model, np.array(unknown))
        return super().around(included, wanted)

    def _fit_together(self, sample: int, model: Bools, candidates: Bools) -> None:
        fit, design = self._samples[sample], self.design
        start = self._coefficients.get((sample, model.tobytes()))
        if start is None:
            positions = np.flatnonzero(model).tolist()
            start = np.zeros(design.width)
            try:
                present = fit.submodels.estimate(positions)
            except NoPossibleMeans:
                return
            start[[0, *design.columns_of(positions), -1]] = present.coefficients
        has_intercept = np.full(len(candidates), design.formula.intercept)
        uses = np.column_stack([candidates, has_intercept])[:, design.owners]
        scale = min(fit.dispersion, fit.estimate.deviance)
        estimates, deviances = fit_neighbours(fit.estimate.problem, start, uses, scale)
        for candidate, columns, estimate, deviance in zip(
            candidates, uses, estimates, deviances, strict=True
        ):
            if np.isfinite(deviance):
                self._coefficients[sample, candidate.tobytes()] = estimate
                self.remember(sample, candidate, fit.score_at(int(columns.sum()), deviance))
