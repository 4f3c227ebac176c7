"""Fits that each leave out one fold of the rows, and what they lose on that fold."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leanfit.formula import Term
from leanfit.numerics.arrays import Floats, Ints

if TYPE_CHECKING:
    from leanfit.models.fit import Fit


class Folded:
    """Works for any kind of fit. Rows are counted within the fit's own rows."""

    def __init__(self, fit: "Fit", folds: Sequence[Ints]) -> None:
        self.fit = fit
        self.folds = folds

    def others(self, fold: int) -> Ints:
        """The rows outside a fold."""
        return np.delete(np.arange(self.fit.frame.n_rows), self.folds[fold])

    @cached_property
    def training(self) -> list["Fit"]:
        """The maximal model without each fold."""
        fit = self.fit
        return [fit.fit_to(fit.frame.taking(self.others(fold))) for fold in range(len(self.folds))]

    def predict(self, fold: int, model: "Fit") -> tuple[Floats, list[str], int]:
        """A training fit's predictions for its fold, any terms spared, and in how many rows.

        A row with a level that the fit never saw is predicted by the fit without that term.
        """
        rows = self.fit.frame.positions[self.folds[fold]]
        predicted, spared = model.expected(rows), []
        n_affected = int(np.isnan(predicted).sum())
        while (is_unknown := np.isnan(predicted)).any():
            terms, last = np.arange(len(model.terms)), model.aliased_terms[-1]
            is_spared = (terms == last) | model.frame.design.formula.hierarchy.needing(
                terms == last
            )
            spared.append(model.terms[last])
            model = model.refit([model.terms[term] for term in terms[~is_spared]])
            predicted[is_unknown] = model.expected(rows[is_unknown])
        return predicted, spared, n_affected

    def loss(self, terms: Sequence[Term]) -> float:
        """The deviance of a submodel over all the held-out rows."""
        return sum(self._fold_loss(fold, terms) for fold in range(len(self.folds)))

    def _fold_loss(self, fold: int, terms: Sequence[Term]) -> float:
        model = self.training[fold].refit(terms)
        rows = self.fit.frame.positions[self.folds[fold]]
        return float(model.loss(rows, self.predict(fold, model)[0]).sum())
