"""What a fitted model would make of other responses on its rows, with its variances held."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, per_row
from leanfit.numerics.mixed.groups import Grouping
from leanfit.numerics.mixed.likelihood import Point
from leanfit.numerics.mixed.products import cross_products
from leanfit.numerics.mixed.solution import MixedSolution, rebase
from leanfit.numerics.triangle import inverse


@dataclass(frozen=True, eq=False)
class Responses:
    """The arguments are those that the solution was fitted with. Each response is a row."""

    solution: MixedSolution
    source: RowSource
    groupings: Sequence[Grouping]
    weights: Floats | None

    def simulated(self, random: np.random.Generator, count: int) -> Floats:
        """Draws from the model, less its fixed part and over the error's standard deviation."""
        solution, draws = self.solution, random.normal(size=(count, self.source.n_rows))
        if self.weights is not None:
            draws /= np.sqrt(self.weights)
        for each, root in zip(solution.ordered(self.groupings), solution.point.roots, strict=True):
            draws += each.combine(root @ random.normal(size=(count, each.width, each.n_levels)))
        return draws

    def explained(self, others: Floats) -> Floats:
        """The part of their weighted cross-products that the fixed and random effects take."""
        point, count = self._point(others), len(others)
        factor, whole = point.factor[-count:, -count:], point.likelihood.products.core
        return np.asarray(whole[-count:, -count:] - factor.T @ factor)

    def residuals(self, others: Floats) -> Floats:
        """What the fixed and random effects leave of each."""
        point, ordinary = self._point(others), self.solution.ordinary
        top = point.fixed_factor[: ordinary.rank]
        slopes = (inverse(top[:, : ordinary.rank]) @ top[:, ordinary.rank :]).T
        modes = point.modes(np.hstack([-slopes, np.eye(len(others))]))
        pairs = zip(self.solution.ordered(self.groupings), modes, strict=True)
        left = others - sum(grouping.combine(each) for grouping, each in pairs)
        return np.asarray(left - [self._combined(mix) for mix in slopes @ ordinary.whitener])

    def _combined(self, mix: Floats) -> Floats:
        return per_row(self.source, self.solution.ordinary.shift, lambda block: block.combine(mix))

    def _point(self, others: Floats) -> Point:
        solution, ordinary = self.solution, self.solution.ordinary

        def columns_of(block: Block) -> Floats:
            return np.concatenate([block.combine(ordinary.whitener), others[:, block.rows]])

        rows = rebase(self.groupings, solution.bases)
        products = cross_products(self.source, ordinary.shift, columns_of, rows, self.weights)
        # A ridge on these columns keeps the triangle whole, and changes nothing that is taken.
        last = np.arange(-len(others), 0)
        products.core[last, last] = 2 * products.core[last, last] + 1e-300
        return replace(solution.point.likelihood, products=products).at(solution.point.parameters)
