"""Fit a linear mixed model, and read its estimates and their uncertainty."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, per_row
from leanfit.numerics.mixed.groups import Grouping, slices
from leanfit.numerics.mixed.likelihood import Likelihood, Point, Shape
from leanfit.numerics.mixed.posterior import Posterior
from leanfit.numerics.mixed.products import cross_products
from leanfit.numerics.mixed.satterthwaite import Satterthwaite, satterthwaite
from leanfit.numerics.mixed.search import SINGULAR, minimise, natural_units
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.solution import Solution, solve
from leanfit.numerics.triangle import inverse, triangular

_Item = TypeVar("_Item")

# Cross-products keep too few digits of residuals that are this share of those of least squares.
_LEAST_RESIDUAL = 3e-7
_NUDGE = 1e-5


def solve_mixed(
    source: RowSource,
    intercept: bool,
    groupings: Sequence[Grouping],
    weights: Floats | None = None,
    is_restricted: bool = True,
    start: "MixedSolution | None" = None,
) -> "MixedSolution":
    """Fit by REML, or else by maximum likelihood.

    Args:
        source: The fixed columns and the response, with the same `weights`.
        intercept: Whether the source's constant column is used.
        groupings: Each needs every level to occur, and its runs of columns to have full rank.
        start: A fit with groupings of the same shapes, from whose covariances to begin.
    """
    ordinary = solve(reduce_rows(source), intercept)
    if ordinary.is_perfect:
        raise LeanfitError(
            "The fixed terms fit the response exactly, so no variation is left to share between "
            "groups and rows. Check that no predictor is a copy of the response, or use `lm`."
        )
    # On orthonormal columns, neither the cross-products nor the search depend on units.
    basis = np.vstack([ordinary.whitener, ordinary.to_residual / ordinary.factor[-1, -1]])
    bases = [_basis(grouping, weights) for grouping in groupings]
    rebased = rebase(groupings, bases)
    products = cross_products(source, ordinary.shift, lambda b: b.combine(basis), rebased, weights)
    shapes = [Shape(groupings[n].n_levels, groupings[n].sizes) for n in products.order]
    likelihood = Likelihood(products, shapes, source.n_rows, is_restricted)
    first = None
    if start is not None:
        roots = [_root(start.relative_covariances[n], bases[n]) for n in products.order]
        first = likelihood.parameters(roots)
    log_weights = 0.0 if weights is None else float(np.log(weights).sum())
    return MixedSolution(ordinary, bases, log_weights, *_optimum(likelihood, first))


@dataclass(frozen=True, eq=False)
class MixedSolution:
    """Lists have an item for each grouping, in the order given."""

    ordinary: Solution  # by least squares, as if there were no groups
    bases: list[Floats]  # each grouping's columns, combined by these rows, are orthonormal
    log_weights: float
    point: Point
    has_converged: bool

    def by_maximum_likelihood(self) -> "MixedSolution":
        """The same model, without going back to the rows."""
        if not self.point.likelihood.is_restricted:
            return self
        likelihood = replace(self.point.likelihood, is_restricted=False)
        point, has_converged = _optimum(likelihood, self.point.parameters)
        return replace(self, point=point, has_converged=has_converged)

    @cached_property
    def fixed(self) -> Solution:
        """Generalised least squares. Its `rss` includes the penalty on the random effects."""
        ordinary, own = self.ordinary, self.point.fixed_factor
        change = inverse(own[:-1, :-1]) @ own[:-1, -1] * ordinary.factor[-1, -1]
        return replace(
            ordinary,
            factor=own @ ordinary.factor,
            coefficients=ordinary.coefficients + change @ ordinary.covariance_root,
            to_residual=ordinary.to_residual - change @ ordinary.whitener,
        )

    @property
    def sigma(self) -> float:
        """The standard deviation of the error, in a row of weight 1."""
        return float(np.sqrt(self.fixed.rss / self.point.likelihood.df))

    @property
    def log_lik(self) -> float:
        """Restricted, if the fit is."""
        model, logs = self.point.likelihood, 2 * np.log(np.abs(self.ordinary.factor.diagonal()))
        constant = model.df * (logs[-1] + 1 + np.log(2 * np.pi / model.df)) - self.log_weights
        return -float(self.point.deviance + constant + model.is_restricted * logs[:-1].sum()) / 2

    @property
    def n_variance_parameters(self) -> int:
        """With the error's."""
        return len(self.point.parameters) + 1

    @cached_property
    def relative_covariances(self) -> list[Floats]:
        roots = [r @ b for r, b in zip(self._as_given(self.point.roots), self.bases, strict=True)]
        return [root.T @ root for root in roots]

    @property
    def covariances(self) -> list[Floats]:
        """Of each grouping's effects, from level to level."""
        return [self.sigma**2 * each for each in self.relative_covariances]

    @cached_property
    def ranks(self) -> list[list[int]]:
        """In how many directions each run of effects varies. Fewer than its size is singular."""
        pairs = zip(self.point.likelihood.shapes, self.point.roots, strict=True)
        sizes = [[np.linalg.eigvalsh(r[at, at]) for at in slices(s.sizes)] for s, r in pairs]
        return self._as_given([[int((abs(s) > SINGULAR / 2).sum()) for s in run] for run in sizes])

    @cached_property
    def effects(self) -> list[Floats]:
        """The conditional modes: effects × levels."""
        modes = self._as_given(self.point.standardised_modes())
        scale = np.copysign(self.sigma, self.ordinary.factor[-1, -1])
        return [scale * basis.T @ each for basis, each in zip(self.bases, modes, strict=True)]

    @cached_property
    def effect_errors(self) -> list[Floats]:
        """Their conditional standard deviations, were the fixed effects and variances known."""
        pairs = zip(self.bases, self._as_given(self._posterior.blocks), strict=True)
        variances = [np.einsum("ac,abm,bc->cm", basis, blocks, basis) for basis, blocks in pairs]
        return [self.sigma * np.sqrt(np.maximum(each, 0.0)) for each in variances]

    @cached_property
    def satterthwaite(self) -> Satterthwaite:
        """For contrasts in the coordinates of `fixed.whitener`."""
        return satterthwaite(self.point)

    def added(self, rows: Sequence[Grouping]) -> Floats:
        """What the random effects add to each of some rows."""
        return np.asarray(sum(g.combine(e) for g, e in zip(rows, self.effects, strict=True)))

    def unit_variance(self, source: RowSource, rows: Sequence[Grouping]) -> Floats:
        """The error of each row's estimate, fixed and known random effects together, over σ²."""
        return self.fixed_variance(source, rows) + self._posterior.variance(self.ordered(rows))

    def fixed_variance(self, source: RowSource, rows: Sequence[Grouping]) -> Floats:
        """The part of that from the fixed effects, for some of which a known level makes up."""
        ordered, modes = self.ordered(rows), self.point.modes(inverse(self.point.fixed_factor).T)

        def measure(block: Block) -> Floats:
            left = block.combine(self.fixed.whitener)
            for grouping, each in zip(ordered, modes, strict=True):
                left -= grouping.taking(block.rows).combine(each[:-1])
            return np.asarray(np.square(left).sum(axis=0))

        return per_row(source, self.fixed.shift, measure, full_width=True)

    def df_of(self, variance_of: Callable[["MixedSolution"], Floats]) -> Floats:
        """Satterthwaite's df for any variances that follow from a solution."""
        own, point, changes = variance_of(self), self.point, []
        for error in self.satterthwaite.errors:
            step = _NUDGE / np.abs(error / natural_units(point)).max()
            near = replace(self, point=point.likelihood.at(point.parameters + step * error))
            changes.append((variance_of(near) - own) / step)
        return self.satterthwaite.matched(own, changes)

    def unit_spreads(self, rows: Sequence[Grouping]) -> Floats:
        """For each grouping and row, the variance that a level drawn at random adds, over σ²."""
        pairs = zip(rows, self.relative_covariances, strict=True)
        return np.array([(covariance @ g.columns * g.columns).sum(0) for g, covariance in pairs])

    def ordered(self, rows: Sequence[Grouping]) -> list[Grouping]:
        """Some rows' groupings in the likelihood's order and scale."""
        rebased = rebase(rows, self.bases)
        return [rebased[n] for n in self.point.likelihood.products.order]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_posterior"}

    @cached_property
    def _posterior(self) -> Posterior:
        return Posterior(self.point)

    def _as_given(self, items: Sequence[_Item]) -> list[_Item]:
        order = self.point.likelihood.products.order
        return [items[order.index(n)] for n in range(len(order))]


def _optimum(likelihood: Likelihood, start: Floats | None) -> tuple[Point, bool]:
    point, has_converged = minimise(likelihood, start)
    if not np.isfinite(point.deviance) or point.factor[-1, -1] < _LEAST_RESIDUAL:
        raise LeanfitError(
            "The groups and the fixed terms account for the response exactly, so no error is "
            "left to estimate. If it is the same throughout each group, keep one row for each "
            "group and use `lm`."
        )
    return point, has_converged


def _basis(grouping: Grouping, weights: Floats | None) -> Floats:
    columns = grouping.columns if weights is None else grouping.columns * np.sqrt(weights)
    basis = np.zeros((grouping.width, grouping.width))
    for run in grouping.runs:
        basis[run, run] = inverse(triangular(columns[run].T)).T * np.sqrt(columns.shape[1])
    return basis


def rebase(groupings: Sequence[Grouping], bases: Sequence[Floats]) -> list[Grouping]:
    return [replace(g, columns=b @ g.columns) for g, b in zip(groupings, bases, strict=True)]


def _root(covariance: Floats, basis: Floats) -> Floats:
    """S for a covariance of the original columns' effects."""
    back = np.linalg.inv(basis)
    sizes, axes = np.linalg.eigh(back.T @ covariance @ back)
    return np.asarray(axes * np.sqrt(np.maximum(sizes, 0.0)) @ axes.T)
