"""How near predictions come, from sums that can be merged over any parts of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import special

from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats

_MOST_CHANCES = 20_000
_ODDS_STEP = 2.0**-9  # Beyond so many chances, those whose log odds are this close count as tied.


class Chances(NamedTuple):
    """Predicted chances, where each row is some trials with a share of events."""

    values: Floats  # distinct and in order
    events: Floats  # the trials at each that were events
    others: Floats
    log_loss: float
    brier: float

    @staticmethod
    def of(observed: Floats, chance: Floats, weights: Floats) -> "Chances":
        events, others = weights * observed, weights * (1 - observed)
        log_loss = -(events @ np.log(chance) + others @ np.log1p(-chance))
        brier = events @ (1 - chance) ** 2 + others @ chance**2
        return Chances(chance, events, others, float(log_loss), float(brier))._tallied()

    @staticmethod
    def merge(parts: Sequence["Chances"]) -> "Chances":
        values, events, others, losses, briers = zip(*parts, strict=True)
        joined = (np.concatenate(each) for each in (values, events, others))
        return Chances(
            next(joined), next(joined), next(joined), sum(losses), sum(briers)
        )._tallied()

    def coarse(self) -> "Chances":
        """Of a size that does not grow with the rows."""
        if len(self.values) <= _MOST_CHANCES:
            return self
        steps = np.rint(special.logit(self.values) / _ODDS_STEP)
        return self._replace(values=special.expit(steps * _ODDS_STEP))._tallied()

    def measures(self, total: float) -> dict[str, float]:
        wins = self.events @ (np.cumsum(self.others) - self.others / 2)
        auc = float(ratio(wins, self.events.sum() * self.others.sum()))
        return {"log_loss": self.log_loss / total, "brier": self.brier / total, "auc": auc}

    def _tallied(self) -> "Chances":
        values, tied = np.unique(self.values, return_inverse=True)
        events, others = (np.bincount(tied, each).astype(float) for each in self[1:3])
        return self._replace(values=values, events=events, others=others)


@dataclass(frozen=True)
class Misses:
    """Weighted sums over some rows."""

    n_rows: int
    weight: float
    mean: float  # of the response
    spread: float  # its squares about that
    squares: float  # of the misses
    sizes: float
    deviance: float | None = None
    chances: Chances | None = None

    @staticmethod
    def of(observed: Floats, predicted: Floats, weights: Floats) -> "Misses":
        weight, miss = float(weights.sum()), observed - predicted
        mean = float(weights @ observed / weight if np.ptp(observed) else observed[0])
        spread, squares = float(weights @ (observed - mean) ** 2), float(weights @ miss**2)
        return Misses(len(miss), weight, mean, spread, squares, float(weights @ np.abs(miss)))

    @staticmethod
    def merge(parts: Sequence["Misses"]) -> "Misses":
        first, weights = parts[0], np.array([part.weight for part in parts])
        gaps = np.array([part.mean - first.mean for part in parts])
        gap = float(weights @ gaps / weights.sum())
        chances = [part.chances for part in parts if part.chances is not None]
        return Misses(
            sum(part.n_rows for part in parts),
            float(weights.sum()),
            first.mean + gap,
            sum(part.spread for part in parts) + float(weights @ (gaps - gap) ** 2),
            sum(part.squares for part in parts),
            sum(part.sizes for part in parts),
            None if first.deviance is None else sum(part.deviance or 0.0 for part in parts),
            Chances.merge(chances).coarse() if chances else None,
        )

    def coarse(self) -> "Misses":
        return self if self.chances is None else replace(self, chances=self.chances.coarse())

    def measures(self) -> dict[str, float]:
        """The root mean square and mean absolute errors, R² about the observed mean, and more."""
        found = {
            "rmse": float(np.sqrt(self.squares / self.weight)),
            "mae": self.sizes / self.weight,
            "r_squared": float(1 - ratio(self.squares, self.spread)),
        }
        if self.deviance is not None:
            found |= {"deviance": self.deviance, "mean_deviance": self.deviance / self.n_rows}
        return found if self.chances is None else found | self.chances.measures(self.weight)
