"""Rules by which a stepwise search judges its possible moves."""

from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np

from leanfit.kernels.scores import Score, nested_test
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats, Ints, Numbers, quiet
from leanfit.selection.criteria import Criterion


class Verdict(NamedTuple):
    """For each sample and term. Of the moves in the highest tier, the most preferred is made."""

    tier: Numbers  # 0 for a move that is not worth making
    preference: Floats
    values: Floats  # what the trail shows of each move, and last of the model as it is


class Rule(Protocol):
    @property
    def label(self) -> str:
        """The name of the values."""

    @property
    def name(self) -> str:
        """What completes "backward elimination by ..."."""

    def judge(self, scores: Score, included: Bools, scorer: Scorer) -> Verdict: ...

    def why_stopped(self, can_drop: bool, can_add: bool) -> str: ...


@dataclass(frozen=True)
class ByCriterion:
    criterion: Criterion
    min_gain: float = 0.0

    @property
    def label(self) -> str:
        return self.criterion.label

    @property
    def name(self) -> str:
        return self.criterion.label

    @quiet
    def judge(self, scores: Score, included: Bools, scorer: Scorer) -> Verdict:
        cost = self.criterion.cost(scores, scorer)
        gain = cost[:, -1:] - cost[:, :-1]
        tier = gain > self.min_gain
        if (is_undefined := np.isnan(cost[:, -1:])).any():
            # The model is too large to have an AICc. It sheds its weakest terms until it has one.
            tier = np.where(is_undefined, included, tier)
            gain = np.where(is_undefined, -scores.deviance[:, :-1], gain)
        return Verdict(tier, gain, cost if self.criterion.lower_is_better else -cost)

    def why_stopped(self, can_drop: bool, can_add: bool) -> str:
        moves = " or ".join(compress(["removing", "adding"], [can_drop, can_add]))
        verb = "lower" if self.criterion.lower_is_better else "raise"
        enough = f" by more than {self.min_gain:g}" if self.min_gain else ""
        return f"{moves} a term would not {verb} {self.label}{enough}"


@dataclass(frozen=True)
class ByPValue:
    """Removals come before entries."""

    alpha_enter: float
    alpha_remove: float
    label = "p"
    name = "p-value"

    def judge(self, scores: Score, included: Bools, scorer: Scorer) -> Verdict:
        p, strength = move_p_values(scores)
        tier = np.where(included, 2 * (p > self.alpha_remove), p < self.alpha_enter)
        preference = np.where(included, -strength, strength)
        return Verdict(tier, preference, np.column_stack([p, np.full(len(p), np.nan)]))

    def why_stopped(self, can_drop: bool, can_add: bool) -> str:
        reasons = [
            f"no term that could leave has p above {self.alpha_remove:g}",
            f"no term that could enter has p below {self.alpha_enter:g}",
        ]
        return ", and ".join(compress(reasons, [can_drop, can_add]))


@dataclass(frozen=True, eq=False)
class ByDeletionTest:
    """Crawley's simplification: of the terms that can go, the highest order goes first."""

    alpha: float
    orders: Ints
    label = "p"
    name = "deletion tests"

    def judge(self, scores: Score, included: Bools, scorer: Scorer) -> Verdict:
        verdict = ByPValue(self.alpha, self.alpha).judge(scores, included, scorer)
        return verdict._replace(tier=(verdict.tier > 0) * self.orders)

    def why_stopped(self, can_drop: bool, can_add: bool) -> str:
        return ByPValue(self.alpha, self.alpha).why_stopped(can_drop, can_add)


def move_p_values(scores: Score) -> tuple[Floats, Floats]:
    """Each move's p-value, and a strength that still orders them where p is too small to hold."""
    moved, current = scores[:, :-1], scores[:, -1:]
    test = nested_test(moved, current)
    p = test.p_value
    if np.any(scores.is_perfect):
        # Beside a perfect fit, a term matters wholly or not at all.
        both, either = moved.is_perfect & current.is_perfect, moved.is_perfect | current.is_perfect
        p = np.where(either, both, p)
    return p, np.where(p > 0, -p, np.abs(moved.deviance - current.deviance))
