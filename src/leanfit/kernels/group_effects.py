"""What a mixed model found of one grouping, and its tables. Any kind of fit can fill these."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.mixed import MixedSolution
from leanfit.numerics.mixed.groups import slices

RESIDUAL = "Residual"
FEW_GROUPS = 5  # Below this many levels, a variance is hardly estimated at all.


class Names(NamedTuple):
    group: str
    levels: Sequence[str]
    effects: Sequence[str]
    sizes: tuple[int, ...]  # of the runs of effects that are correlated with each other


@dataclass(frozen=True, eq=False)
class GroupEffects:
    names: Names
    covariance: Floats  # of the effects, from level to level
    estimates: Floats  # effects × levels: the conditional modes
    std_errors: Floats
    ranks: Sequence[int]  # in how many directions each run of effects varies

    @property
    def sd(self) -> Floats:
        return np.sqrt(np.maximum(self.covariance.diagonal(), 0.0))

    @property
    def is_singular(self) -> bool:
        return tuple(self.ranks) != self.names.sizes

    def correlations(self) -> Iterator[tuple[int, int, float]]:
        """Those that the model estimates, each with its two effects."""
        sd = self.sd
        for run in slices(self.names.sizes):
            for second in range(run.start, run.stop):
                for first in range(run.start, second):
                    value = ratio(self.covariance[first, second], sd[first] * sd[second])
                    yield first, second, float(np.clip(value, -1, 1))

    @property
    @quiet
    def standardised(self) -> Floats:
        """Each estimate over its own spread, which is less for a level with few rows."""
        prior = self.covariance.diagonal()[:, None]
        spread = prior - self.std_errors**2
        return np.where(spread > 1e-10 * prior, self.estimates / np.sqrt(spread), np.nan)


def group_effects_of(solution: MixedSolution, names: Sequence[Names]) -> list[GroupEffects]:
    parts = solution.covariances, solution.effects, solution.effect_errors, solution.ranks
    return list(map(GroupEffects, names, *parts))


def component_columns(groups: Sequence[GroupEffects], sigma: float) -> dict[str, Any]:
    """A row for each variance, then for each covariance, and last for the error's variance."""
    rows: list[tuple[Any, ...]] = []
    for each in groups:
        group, effects = each.names.group, each.names.effects
        rows += [
            (group, e, None, sd**2, sd, np.nan) for e, sd in zip(effects, each.sd, strict=True)
        ]
        rows += [
            (group, effects[one], effects[two], each.covariance[one, two], np.nan, value)
            for one, two, value in each.correlations()
        ]
    rows.append((RESIDUAL, None, None, sigma**2, sigma, np.nan))
    group_of, term, other, *values = zip(*rows, strict=True)
    measures = dict(zip(("variance", "sd", "correlation"), map(np.array, values), strict=True))
    return {"group": list(group_of), "term": list(term), "with_term": list(other), **measures}


def effect_columns(
    groups: Sequence[GroupEffects], fixed: dict[str, float], level: float
) -> dict[str, Any]:
    """A row for each effect of each level. `coefficient` adds the fixed effect of that name."""
    parts = [(each.names, effect) for each in groups for effect in each.names.effects]
    estimate = np.concatenate([each.estimates.ravel() for each in groups])
    std_error = np.concatenate([each.std_errors.ravel() for each in groups])
    margin = t_critical(level, np.inf) * std_error
    shared = np.repeat([fixed.get(e, 0.0) for _, e in parts], [len(n.levels) for n, _ in parts])
    return {
        "group": [names.group for names, _ in parts for _ in names.levels],
        "level": [label for names, _ in parts for label in names.levels],
        "term": [effect for names, effect in parts for _ in names.levels],
        "estimate": estimate,
        "std_error": std_error,
        "conf_low": estimate - margin,
        "conf_high": estimate + margin,
        "coefficient": shared + estimate,
    }


class Shares(NamedTuple):
    """Variances, averaged over the rows (Nakagawa and Schielzeth 2013; Johnson 2014)."""

    fixed: float
    groups: Floats  # of each grouping
    error: float

    @property
    def of_groups(self) -> Floats:
        """Each grouping's share of what the fixed terms leave."""
        return np.asarray(self.groups / (self.groups.sum() + self.error))

    @property
    def icc(self) -> float:
        return float(self.of_groups.sum())

    @property
    def marginal(self) -> float:
        return self.fixed / self._total

    @property
    def conditional(self) -> float:
        return 1 - self.error / self._total

    @property
    def _total(self) -> float:
        return float(self.fixed + self.groups.sum() + self.error)
