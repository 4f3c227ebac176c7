"""Cross-validate a streamed fit. One pass scores every fold, and for `lm` one pass fits them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from leanfit.data.streams import Merge
from leanfit.design import Frame
from leanfit.design.streams.dealing import Dealer, Outside
from leanfit.errors import LeanfitError
from leanfit.formula import Term
from leanfit.kernels.accuracy import Misses
from leanfit.models.linear import LinearFit
from leanfit.models.regression import Regression
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.triangle import Triangle

_Out = TypeVar("_Out")


class StreamFolded:
    """`fit.frame` must have read the dealer's column."""

    def __init__(self, fit: Regression, dealer: Dealer) -> None:
        self.fit, self.dealer = fit, dealer

    @cached_property
    def sizes(self) -> dict[int, int]:
        """Of the folds that got any rows."""
        dealer = self.dealer
        counts = self.fit.frame.keeping([]).total(
            lambda part: np.bincount(dealer.folds(part) + 1, minlength=dealer.n_folds + 1)
        )
        if np.count_nonzero(counts) < 2:
            raise LeanfitError("These rows are all in one fold or group, so none can be held out.")
        return {fold: int(size) for fold, size in enumerate(counts[1:]) if size}

    @cached_property
    def training(self) -> list[Regression]:
        """The maximal model without each fold."""
        fit, frame = self.fit, self.fit.frame
        frames = [
            frame.where(Outside(self.dealer, fold), frame.n_used - size)
            for fold, size in self.sizes.items()
        ]
        if not isinstance(fit, LinearFit):
            return [fit.fit_to(each) for each in frames]
        parts = self._triangles()
        return [
            fit.assemble(each, (), Triangle.merge([t for n, t in parts.items() if n != fold]))
            for fold, each in zip(self.sizes, frames, strict=True)
        ]

    def misses(self, models: Sequence[Regression]) -> dict[int, Misses]:
        """Of each fold's model on that fold, less any rows that it cannot predict."""
        dealer = self.dealer
        scorers = {
            fold: (model.frame.design, model.viewer())
            for fold, model in zip(self.sizes, models, strict=True)
        }

        def of_part(part: Frame) -> dict[int, Misses]:
            folds, found = dealer.folds(part), {}
            for fold, (design, view) in scorers.items():
                if len(rows := np.flatnonzero(folds == fold)):
                    held = view(replace(part.taking(rows), design=design, known={}))
                    expected = held.expected(positions := held.frame.positions)
                    if (is_known := ~np.isnan(expected)).any():
                        found[fold] = held.misses(positions[is_known], expected[is_known]).coarse()
            return found

        return self.fit.frame.fold(of_part, lambda parts: _by_fold(parts, Misses.merge))

    def loss(self, terms: Sequence[Term]) -> float:
        """The deviance of a submodel over all the held-out rows."""
        misses = Misses.merge(
            [*self.misses([each.refit(terms) for each in self.training]).values()]
        )
        return misses.squares if misses.deviance is None else misses.deviance

    def _triangles(self) -> dict[int, Triangle]:
        dealer = self.dealer

        def of_part(part: Frame) -> dict[int, Triangle]:
            folds = dealer.folds(part)
            return {
                fold: reduce_rows(part.taking(np.flatnonzero(folds == fold)))
                for fold in np.unique(folds).tolist()
            }

        return self.fit.frame.fold(of_part, lambda parts: _by_fold(parts, Triangle.merge))


def _by_fold(parts: Sequence[dict[int, _Out]], merge: Merge[_Out]) -> dict[int, _Out]:
    folds = sorted({fold for part in parts for fold in part})
    return {fold: merge([part[fold] for part in parts if fold in part]) for fold in folds}
