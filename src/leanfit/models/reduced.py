"""A linear model's rows, reduced to all that its submodels need."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.design import Design, Frame
from leanfit.kernels.scores import Score, gaussian_log_lik
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.numerics.triangle import Triangle, inflation, triangular

# Sweeping works on cross-products, and keeps nine digits up to this.
SWEEPABLE_INFLATION = 1e7
# A column this many times longer than its tolerance is not aliased in any order of the terms.
_CLEAR_OF_TOLERANCE = 1e6


@dataclass(frozen=True, eq=False)
class Reduced:
    design: Design
    triangle: Triangle
    log_weights: float

    @staticmethod
    def of(frame: Frame, triangle: Triangle) -> "Reduced":
        if frame.table_weights is None:
            return Reduced(frame.design, triangle, 0.0)
        logs = frame.keeping([]).total(lambda part: np.log(np.asarray(part.weights)).sum())
        return Reduced(frame.design, triangle, logs)

    @cached_property
    def null_deviance(self) -> float:
        if self.design.formula.intercept:
            spread = self.triangle.spread[-1]
            return float(spread**2) if spread > self.triangle.tolerance[-1] else 0.0
        return float(np.square(self.triangle.unshifted[:, -1]).sum())

    def score_of(self, rank: Numbers, rss: Numbers) -> Score:
        """Round-off counts as the least possible misfit, so perfect fits compare by their size."""
        n, floor = self.triangle.n_rows, max(float(self.triangle.tolerance[-1]) ** 2, 1e-300)
        log_lik = gaussian_log_lik(np.maximum(rss, floor), n, self.log_weights)
        rss = rss * ((rss > floor) & (rank < n))
        return Score(rank, rss, log_lik, n, self.null_deviance, self.design.formula.intercept)

    def eliminate(self, positions: Sequence[int]) -> tuple[Ints, Floats]:
        """The columns kept, and their triangle, for a submodel that is a slice of the design."""
        intercept = self.design.formula.intercept
        columns = [0] * intercept + self.design.columns_of(positions)
        return self.triangle.eliminate(np.array(columns, dtype=np.intp), intercept)

    def score(self, positions: Sequence[int]) -> Score:
        kept, factor = self.eliminate(positions)
        return self.score_of(len(kept), float(factor[-1, -1] ** 2))

    @quiet
    def rss_with_each_column(self, positions: Sequence[int]) -> Floats:
        """A submodel's residual sum of squares with each design column added in turn.

        It is NaN wherever rank or a perfect fit is in doubt, which only `score` can settle.
        """
        triangle, intercept = self.triangle, self.design.formula.intercept
        factor = triangle.factor if intercept else triangle.unshifted
        columns = [0] * intercept + self.design.columns_of(positions)
        if len(columns) + 1 >= triangle.n_rows:
            return np.full(factor.shape[1] - 1, np.nan)
        basis, own = np.linalg.qr(factor[:, columns])
        left = factor - basis @ (basis.T @ factor)
        squares = np.square(left).sum(axis=0)
        slopes = left[:, -1] @ left[:, :-1] / squares[:-1]
        rss = np.square(left[:, -1:] - left[:, :-1] * slopes).sum(axis=0)
        least = np.square(_CLEAR_OF_TOLERANCE * triangle.tolerance)
        is_sound = not columns or inflation(own) <= SWEEPABLE_INFLATION
        is_clear = (squares[:-1] > least[:-1]) & (rss > least[-1])
        is_clear &= is_sound and (own.diagonal() ** 2 > least[columns]).all()
        return np.where(is_clear, rss, np.nan)

    @cached_property
    def is_live(self) -> Bools:
        """Which predictor columns add to some model. An empty cell's column adds to none."""
        design = self.design
        is_live = np.zeros(design.width - 1, dtype=bool)
        is_live[self.triangle.eliminate(None, design.formula.intercept)[0]] = True
        if design.formula.hierarchy.is_flat:
            # Then a term's first column comes first in the model that has only that term.
            firsts = [coding.start for coding in design.codings]
            is_live[firsts] |= (self.triangle.spread > self.triangle.tolerance)[firsts]
        for term in np.unique(design.owners[1:][~is_live[1:]]).tolist():
            smallest = design.formula.hierarchy.closure(np.arange(len(design.codings)) == term)
            kept, _ = self.eliminate(np.flatnonzero(smallest).tolist())
            is_live[kept[design.owners[kept] == term]] = True
        return is_live[1:]

    @cached_property
    def unit_columns(self) -> Floats:
        """Short columns that correlate as the predictors and response do. Dead ones are zero."""
        triangle = self.triangle
        has_intercept = self.design.formula.intercept
        factor = triangle.factor[1:, 1:] if has_intercept else triangle.unshifted[:, 1:]
        lengths = np.sqrt(np.square(factor).sum(axis=0))
        is_live = np.append(self.is_live, self.null_deviance > 0) & (lengths > 0)
        return np.asarray(factor / np.where(is_live, lengths, np.inf))

    @cached_property
    def correlations(self) -> Floats:
        products = self.unit_columns.T @ self.unit_columns
        products.flat[:: len(products) + 1] = 1.0
        return products

    def is_sweepable(self, included: Bools) -> bool:
        """Whether a model, and so each model within it, can be fitted from `correlations`."""
        is_used = np.append(self.is_live & included[self.design.owners[1:]], True)
        if is_used.sum() + self.design.formula.intercept > self.triangle.n_rows:
            return False
        return inflation(triangular(self.unit_columns[:, is_used])) <= SWEEPABLE_INFLATION
