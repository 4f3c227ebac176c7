"""Score the submodels of a linear model from its triangle, without reading the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.design import Design
from leanfit.formula import Term
from leanfit.kernels.scores import Score, gaussian_log_lik
from leanfit.kernels.sweep import Sweeps
from leanfit.models.scoring import OneByOne
from leanfit.numerics.arrays import Bools, Floats, Numbers, quiet
from leanfit.numerics.triangle import Triangle, inflation, triangular

# Sweeping works on cross-products, and keeps nine digits up to this.
_SWEEPABLE_INFLATION = 1e7


@dataclass(frozen=True, eq=False)
class Reduced:
    """A design's rows, reduced to all that scoring needs."""

    design: Design
    triangle: Triangle
    log_weights: float

    @cached_property
    def null_deviance(self) -> float:
        if self.design.formula.intercept:
            spread = self.triangle.spread[-1]
            return float(spread**2) if spread > self.triangle.tolerance[-1] else 0.0
        return float(np.square(self.triangle.unshifted[:, -1]).sum())

    def score_of(self, rank: int, rss: float) -> Score:
        """Round-off counts as the least possible misfit, so perfect fits compare by their size."""
        n, floor = self.triangle.n_rows, max(self.triangle.tolerance[-1] ** 2, 1e-300)
        log_lik = gaussian_log_lik(max(rss, floor), n, self.log_weights)
        rss = rss if rss > floor and rank < n else 0.0
        return Score(rank, rss, log_lik, n, self.null_deviance, self.design.formula.intercept)

    def score(self, terms: Sequence[Term]) -> Score:
        """The score of a submodel whose columns are a slice of the design's."""
        intercept = self.design.formula.intercept
        columns = [0] * intercept + self.design.columns_of(self.design.formula.find(terms))
        kept, factor = self.triangle.eliminate(np.array(columns, dtype=np.intp), intercept)
        return self.score_of(len(kept), float(factor[-1, -1] ** 2))

    def correlations(self) -> tuple[Floats, Bools] | None:
        """Cross-products of the predictors and response at unit length, and which columns count.

        A column of zeros is made independent of all the others. None means that columns are
        aliased, or so nearly that only the triangle will do.
        """
        triangle = self.triangle
        has_intercept = self.design.formula.intercept
        factor = triangle.factor[1:, 1:] if has_intercept else triangle.unshifted[:, 1:]
        lengths = np.sqrt(np.square(factor).sum(axis=0))
        is_live = lengths > triangle.tolerance[1:]
        if not is_live[-1] or triangle.n_rows <= is_live.sum():
            return None
        unit = factor / np.where(is_live, lengths, np.inf)
        products = unit.T @ unit
        products.flat[:: len(products) + 1] = 1.0
        is_triangle = has_intercept and is_live.all()
        root = unit if is_triangle else triangular(unit[:, is_live])
        return (products, is_live[:-1]) if inflation(root) <= _SWEEPABLE_INFLATION else None


class LinearScorer:
    """Sweeps the samples that are well conditioned, and scores the others one model at a time."""

    def __init__(self, samples: Sequence[Reduced]) -> None:
        design = samples[0].design
        terms, owners = design.formula.terms, design.owners[1:]
        products = np.tile(np.eye(design.width - 1), (len(samples), 1, 1))
        is_live = np.zeros((len(samples), len(owners)))
        self.n_samples = len(samples)
        self._hard = []
        for number, sample in enumerate(samples):
            if (found := sample.correlations()) is None:
                self._hard.append(number)
            else:
                products[number], is_live[number] = found
        self._sweeps = Sweeps(products, owners, len(terms))
        self._widths = is_live @ (owners[:, None] == np.arange(len(terms)))
        self._log_weights = np.array([[sample.log_weights] for sample in samples])
        self._exact = (
            OneByOne(terms, [samples[n].score for n in self._hard]) if self._hard else None
        )
        self._blank = Score(
            rank=0,
            deviance=0.0,
            log_lik=0.0,
            n=np.array([[sample.triangle.n_rows] for sample in samples]),
            null_deviance=np.array([[sample.null_deviance] for sample in samples]),
            intercept=design.formula.intercept,
        )

    @cached_property
    def maximal(self) -> Score:
        everything = np.ones(self._widths.shape, dtype=bool)
        return self.around(everything, ~everything)[:, -1:]

    @quiet
    def around(self, included: Bools, wanted: Bools) -> Score:
        blank = self._blank
        rss = self._sweeps.rss(included) * blank.null_deviance
        inside = self._widths * included
        rank: Numbers = np.empty_like(rss)
        rank[:] = inside.sum(axis=1, keepdims=True) + blank.intercept
        rank[:, :-1] += self._widths - 2 * inside
        log_lik = gaussian_log_lik(rss, blank.n, self._log_weights)
        if self._exact is not None:
            hard = self._hard
            exact = self._exact.around(included[hard], wanted[hard])
            rank[hard], rss[hard], log_lik[hard] = exact.rank, exact.deviance, exact.log_lik
        return replace(blank, rank=rank, deviance=rss, log_lik=log_lik)
