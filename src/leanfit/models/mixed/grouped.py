"""What fits with random effects share, whether their mean is linear or a curve."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.data import Table
from leanfit.data.table import NativeTable
from leanfit.display import Picture
from leanfit.errors import require_probability
from leanfit.kernels.group_effects import (
    GroupEffects,
    Names,
    component_columns,
    effect_columns,
    group_effects_of,
)
from leanfit.kernels.influence import Influence, influence
from leanfit.kernels.scores import ratio
from leanfit.models.mixed.groups import Groups
from leanfit.models.regression import Regression
from leanfit.models.residuals import Residuals
from leanfit.numerics.arrays import Floats, Ints, frozen
from leanfit.numerics.blocks import RowSource
from leanfit.numerics.mixed import Grouping, MixedSolution

_FEWEST_TO_HOLD_OUT = 3


@dataclass(frozen=True, eq=False, repr=False)
class Grouped(Residuals, Regression):
    """`solution` is that of the fixed effects, by generalised least squares."""

    mixed: MixedSolution
    groups: Sequence[Groups]
    groupings: Sequence[Grouping]  # the same, on the fit's rows

    deviance_name = "-2 log-likelihood"

    def variance_components(self) -> NativeTable:
        """`group term with_term variance sd correlation`. `with_term` marks a covariance."""
        return self._table(component_columns(self.by_group, self.sigma))

    def group_effects(self, level: float = 0.95) -> NativeTable:
        """How far each group departs from the fixed effects, as its conditional mode.

        The columns are `group level term estimate std_error conf_low conf_high`, and
        `coefficient`, which adds the fixed effect of the same name.
        """
        level = require_probability("level", level)
        return self._table(effect_columns(self.by_group, dict(self.coef), level))

    @abstractmethod
    def means(self, table: Table, uses_groups: bool) -> Floats:
        """The prediction alone for each row of another table."""

    @property
    @abstractmethod
    def singular_notes(self) -> list[str]:
        """What is at its bound, if anything is, and what to try."""

    @property
    def sigma(self) -> float:
        """The standard deviation of the error within groups."""
        return self.mixed.sigma

    @property
    def dispersion(self) -> float:
        return self.sigma**2

    @property
    def is_singular(self) -> bool:
        """Whether a variance is estimated as zero, or a correlation as 1 or -1."""
        return [tuple(ranks) for ranks in self.mixed.ranks] != [g.sizes for g in self.groupings]

    @cached_property
    def by_group(self) -> list[GroupEffects]:
        return group_effects_of(self.mixed, self._effect_names)

    @cached_property
    def leverage(self) -> Floats:
        """Each used row's share in its own fitted value."""
        variance = self.mixed.unit_variance(self.source, self.groupings)
        return frozen(np.minimum(variance * self._weights, 1.0))

    @cached_property
    def influence(self) -> Influence:
        """At the estimated variances. Cook's distance is the change in the fixed effects."""
        rank, residuals = self.solution.rank, self.weighted_residuals
        unbiased = self.solution.rss / (self.frame.n_rows - rank)
        found = influence(residuals, self.leverage, unbiased, rank)
        pull = self._weights * self.mixed.fixed_variance(self.source, self.groupings)
        return found._replace(cooks_d=ratio(found.deleted**2 * pull, rank * self.sigma**2))

    def clusters(self) -> Ints | None:
        """Of the groupings that lie in no other, the one with most levels."""
        large = [each for each in self.groupings if each.n_levels >= _FEWEST_TO_HOLD_OUT]
        outer = [
            each
            for each in large
            if not any(o.n_levels < each.n_levels and each.parents_in(o) is not None for o in large)
        ]
        return max(outer, key=lambda each: each.n_levels).codes if outer else None

    def group_pictures(self) -> list[Picture]:
        from leanfit.models.plots.groups import group_pictures

        return group_pictures(self)

    @property
    @abstractmethod
    def source(self) -> RowSource:
        """The columns of the fixed effects."""

    @property
    def _effect_names(self) -> list[Names]:
        return [each.names for each in self.groups]

    @property
    def _weights(self) -> Floats | float:
        return 1.0 if self.frame.weights is None else self.frame.weights
