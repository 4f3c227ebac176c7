"""Coefficients and their uncertainty from a triangle, refined from the rows if digits were lost."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from scipy.linalg import lapack

from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.blocks import Block, Parts, RowSource, scan
from leanfit.numerics.compensated import precise_sum, two_product
from leanfit.numerics.reduce import SMALL_CELLS
from leanfit.numerics.triangle import Triangle, inflation, inverse, norms, triangular

# A small fit is refined once it has lost two digits. A large one pays for that only at six.
_REFINE_SMALL, _REFINE_LARGE = 1e4, 1e12
_MOST_REFINEMENTS = 4


@dataclass(frozen=True, eq=False)
class Solution:
    """A least-squares fit. Arrays span the triangle's columns, with zeros at the unused ones."""

    triangle: Triangle
    kept: Ints  # the columns that are not aliased
    factor: Floats  # the triangle of those and the response
    shift: Floats
    coefficients: Floats
    # These combine the shifted columns, the response among them, into the residual.
    to_residual: Floats
    is_perfect: bool

    @property
    def rank(self) -> int:
        return len(self.kept)

    @property
    def rss(self) -> float:
        return 0.0 if self.is_perfect else float(self.factor[-1, -1] ** 2)

    @property
    def effects(self) -> Floats:
        """The root of what each kept column, in its turn, takes from the sum of squares."""
        return self.factor[:-1, -1]

    @cached_property
    def whitener(self) -> Floats:
        """Rows that combine the shifted columns into orthonormal ones."""
        whitener = np.zeros((self.rank, len(self.shift)))
        whitener[:, self.kept] = inverse(self.factor[:-1, :-1]).T
        return whitener

    @cached_property
    def covariance_root(self) -> Floats:
        """W such that W'W is the covariance of the coefficients when the error variance is 1."""
        root = self.whitener.copy()
        root[:, 0] -= root @ self.shift
        return root

    def unit_errors(self) -> Floats:
        """The standard errors of the coefficients when the error variance is 1."""
        return norms(self.covariance_root)

    def unit_variance(self, block: Block) -> Floats:
        """The variance of each row's fitted value when the error variance is 1."""
        if block.sparse is not None:
            return block.quadratic(self._unit_covariance)
        white = block.combine(self.whitener)
        return np.asarray(np.einsum("ij,ij->j", white, white))

    @cached_property
    def _unit_covariance(self) -> Floats:
        return self.whitener.T @ self.whitener

    def is_estimable(self, block: Block) -> Bools:
        """Which rows keep every relation that made a column aliased. Others have no one answer."""
        relations, floor = self._relations
        columns = block.columns()
        allowed = 1e-6 * (np.abs(relations) @ np.abs(columns) + floor[:, None])
        return np.asarray((np.abs(relations @ columns) <= allowed).all(axis=0))

    def undetermined(self) -> Bools:
        """Which coefficients would change if other columns were the ones called aliased."""
        relations, _ = self._relations
        relations = relations.copy()
        relations[:, 0] -= relations @ self.shift
        size = norms(self.triangle.unshifted)
        shares = np.abs(relations) * np.where(size > 0, size, 1.0)
        return np.asarray((shares > 1e-7 * shares.max(axis=1, keepdims=True)).any(axis=0))

    @cached_property
    def _relations(self) -> tuple[Floats, Floats]:
        """Combinations of columns that are zero on the fitted rows, and each one's usual size."""
        factor = self.triangle.shifted_by(self.shift)
        aliased = np.setdiff1d(np.arange(1, len(self.shift) - 1), self.kept)
        joint = triangular(factor[:, np.append(self.kept, aliased)])
        relations = np.zeros((len(aliased), len(self.shift)))
        relations[np.arange(len(aliased)), aliased] = 1.0
        rank = self.rank
        relations[:, self.kept] = -(inverse(joint[:rank, :rank]) @ joint[:rank, rank:]).T
        return relations, norms(factor[:, aliased]) / abs(factor[0, 0])


def solve(triangle: Triangle, intercept: bool, source: Parts | None = None) -> Solution:
    """Fit the response to all the columns. With `source`, a badly conditioned fit is refined."""
    kept, factor = triangle.eliminate(None, intercept)
    shift = triangle.shift if intercept else np.zeros_like(triangle.shift)
    coefficients = np.zeros_like(shift)
    if len(kept):
        coefficients[kept] = lapack.dtrtrs(factor[:-1, :-1], factor[:-1, -1])[0]
    to_residual = -coefficients
    to_residual[-1] = 1.0
    coefficients[0] += shift @ to_residual
    is_perfect = len(kept) == triangle.n_rows or abs(factor[-1, -1]) <= triangle.tolerance[-1]
    solution = Solution(triangle, kept, factor, shift, coefficients, to_residual, bool(is_perfect))
    limit = _REFINE_SMALL if triangle.n_rows * len(shift) <= SMALL_CELLS else _REFINE_LARGE
    if source is not None and len(kept) and inflation(factor) > limit:
        return _refine(solution, source)
    return solution


def _refine(solution: Solution, source: Parts) -> Solution:
    """Björck's corrected semi-normal equations, with residuals in twice the precision."""
    coefficients, root, factor = solution.coefficients, solution.covariance_root, solution.factor
    for _ in range(_MOST_REFINEMENTS):
        sums, _ = source.fold(partial(_gradient, coefficients), _added)
        gradient, squares = sums[:-1], float(sums[-1])
        missed = root @ gradient
        correction = root.T @ missed
        if not np.isfinite(correction).all():
            break
        coefficients = coefficients + correction
        if missed @ missed < squares / 2:
            factor = factor.copy()
            factor[-1, -1] = np.sqrt(squares - missed @ missed)
        if (np.abs(correction) <= 1e-9 * np.abs(coefficients)).all():
            break
    return replace(solution, coefficients=coefficients, factor=factor)


def _gradient(coefficients: Floats, source: RowSource) -> tuple[Floats, Floats]:
    """X'W(y - Xb) and then the residuals' sum of squares, with no shift to round the columns."""
    combination = np.append(-coefficients[:-1], 1.0)[:, None]

    def partial_sums(blocks: Iterator[Block]) -> list[tuple[Floats, Floats]]:
        sums = []
        for block in blocks:
            every, step = block.columns(), max(64, SMALL_CELLS // source.width)
            for start in range(0, every.shape[1], step):
                columns = every[:, start : start + step]
                residual, low = precise_sum(*two_product(columns, combination), axis=0)
                columns = np.vstack([columns, residual])
                if block.weights is not None:
                    weights = block.weights[start : start + step]
                    residual, lost = two_product(residual, weights)
                    low = low * weights + lost
                product, lost = two_product(columns, residual)
                sums.append(precise_sum(product, lost + columns * low, axis=1))
        return sums

    runs = scan(source, np.zeros(source.width), partial_sums, full_width=True)
    return _added([pair for run in runs for pair in run])


def _added(pairs: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Each pair is a sum and what rounding took from it."""
    high, low = np.array(pairs).transpose(1, 0, 2)
    return precise_sum(high, low, axis=0)
