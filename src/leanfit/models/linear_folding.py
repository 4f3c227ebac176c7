"""Cross-validate a linear model by merging one triangle for each fold."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

import numpy as np
from scipy.linalg import lapack

from leanfit.formula import Term
from leanfit.models.folding import Folded
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.triangle import Triangle

if TYPE_CHECKING:
    from leanfit.models.linear import LinearFit


class LinearFolded(Folded):
    fit: "LinearFit"

    @cached_property
    def _held_out(self) -> list[Triangle]:
        return [reduce_rows(self.fit.frame.taking(rows)) for rows in self.folds]

    @cached_property
    def training(self) -> list["LinearFit"]:  # type: ignore[override]
        frame, parts = self.fit.frame, list(self._held_out)
        if sum(map(len, self.folds)) < frame.n_rows:
            never_held = np.delete(np.arange(frame.n_rows), np.concatenate(self.folds))
            parts.append(reduce_rows(frame.taking(never_held)))

        def running(triangles: Sequence[Triangle]) -> list[list[Triangle]]:
            merged = accumulate(triangles[:-1], lambda one, other: Triangle.merge([one, other]))
            return [[], *([triangle] for triangle in merged)]

        before, after = running(parts), running(parts[::-1])[::-1]
        return [
            self.fit.assemble(
                frame.taking(self.others(n)), (), Triangle.merge(before[n] + after[n])
            )
            for n in range(len(self.folds))
        ]

    def _fold_loss(self, fold: int, terms: Sequence[Term]) -> float:
        design, reduced = self.fit.frame.design, self.training[fold].reduced
        positions = design.formula.find(terms)
        kept, factor = reduced.eliminate(positions)
        n_columns = len(design.columns_of(positions)) + design.formula.intercept
        if not (design.always_slices and 0 < len(kept) == n_columns):
            return super()._fold_loss(fold, terms)
        rows = self._held_out[fold].shifted_by(reduced.triangle.shift * design.formula.intercept)
        coefficients = lapack.dtrtrs(factor[:-1, :-1], factor[:-1, -1])[0]
        return float(np.square(rows[:, -1] - rows[:, kept] @ coefficients).sum())
