"""Fits that each leave out one fold of the rows, and what they lose on that fold."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.formula import Term
from leanfit.numerics.arrays import Bools, Floats, Ints

if TYPE_CHECKING:
    from leanfit.models.fit import Fit


class Prediction(NamedTuple):
    values: Floats
    spared: list[str]  # the terms that some rows had to be predicted without
    n_affected: int


class Folded:
    """Works for any kind of fit. Rows are counted within the fit's own rows."""

    def __init__(self, fit: "Fit", folds: Sequence[Ints]) -> None:
        self.fit = fit
        self.folds = folds

    def others(self, fold: int) -> Ints:
        """The rows outside a fold."""
        is_other = np.ones(self.fit.frame.n_rows, dtype=bool)
        is_other[self.folds[fold]] = False
        return np.flatnonzero(is_other)

    @cached_property
    def training(self) -> list["Fit"]:
        """The maximal model without each fold."""
        fit = self.fit
        return [fit.fit_to(fit.frame.taking(self.others(fold))) for fold in range(len(self.folds))]

    def predict(self, fold: int, model: "Fit") -> Prediction:
        """A training fit's predictions for its fold.

        A row with a level that the fit never saw is predicted by the fit without that term.
        """
        rows = self.fit.frame.positions[self.folds[fold]]
        values = model.expected(rows)
        unknown = np.flatnonzero(np.isnan(values))
        if not len(unknown):
            return Prediction(values, [], 0)
        spared = np.zeros(len(model.terms), dtype=bool)
        patterns, pattern_of = np.unique(
            _unseen_terms(model, rows[unknown]), axis=0, return_inverse=True
        )
        for pattern, unseen in enumerate(patterns):
            alike = unknown[pattern_of.ravel() == pattern]
            values[alike], without = _predict_without(model, unseen, rows[alike])
            spared |= without
        causes = spared & model.frame.design.formula.hierarchy.addable(~spared)
        return Prediction(values, list(compress(model.terms, causes)), len(unknown))

    def loss(self, terms: Sequence[Term]) -> float:
        """The deviance of a submodel over all the held-out rows."""
        return sum(self._fold_loss(fold, terms) for fold in range(len(self.folds)))

    def _fold_loss(self, fold: int, terms: Sequence[Term]) -> float:
        model = self.training[fold].refit(terms)
        rows = self.fit.frame.positions[self.folds[fold]]
        return float(model.loss(rows, self.predict(fold, model).values).sum())


def _unseen_terms(model: "Fit", rows: Ints) -> Bools:
    """For each row of the table, the terms that cannot predict it even on their own."""
    hierarchy, terms = model.frame.design.formula.hierarchy, model.terms
    unseen = np.zeros((len(rows), len(terms)), dtype=bool)
    for term in model.aliased_terms:
        smallest = hierarchy.closure(np.arange(len(terms)) == term)
        unseen[:, term] = np.isnan(model.refit(compress(terms, smallest)).expected(rows))
    return unseen


def _predict_without(model: "Fit", spared: Bools, rows: Ints) -> tuple[Floats, Bools]:
    """Predictions without some terms and any more that stand in the way, and all those terms."""
    hierarchy, spared = model.frame.design.formula.hierarchy, spared.copy()
    values = np.full(len(rows), np.nan)
    while True:
        spared |= hierarchy.needing(spared)
        smaller, is_unknown = model.refit(compress(model.terms, ~spared)), np.isnan(values)
        values[is_unknown] = smaller.expected(rows[is_unknown])
        if not (smaller.aliased_terms and np.isnan(values).any()):
            return values, spared
        # These terms are collinear in the training rows, but not in the rows held out.
        spared[np.flatnonzero(~spared)[smaller.aliased_terms]] = True
