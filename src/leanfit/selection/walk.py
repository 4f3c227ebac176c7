"""The one stepwise loop. It moves a model for each of several samples at once."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leanfit.formula.hierarchy import Hierarchy
from leanfit.kernels.scores import Score
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Ints
from leanfit.selection.decision import Decision
from leanfit.selection.folds import Splitter, Validated
from leanfit.selection.rules import Rule, Verdict

_FIRST_OF_ALL = 1_000


class Round(NamedTuple):
    """The models as they stand, the moves open to them, and those made."""

    included: Bools
    allowed: Bools
    scores: Score
    verdict: Verdict
    move: Ints  # the term toggled in each sample, or -1 where the search has ended


@dataclass(frozen=True, eq=False)
class Walk:
    hierarchy: Hierarchy
    rule: Rule
    start: Bools
    keep: Bools
    drops: bool
    adds: bool
    max_terms: int | None = None
    validation: Splitter | None = None

    def decide(self, scorer: Scorer) -> Decision:
        return Decision(self.choose(scorer))

    def choose(self, scorer: Scorer) -> Bools:
        """The model that the search ends at, for each sample."""
        return deque(self.rounds(scorer), maxlen=1)[0].included

    def rounds(self, scorer: Scorer) -> Iterator[Round]:
        if self.validation:
            scorer = Validated(scorer, self.validation)
        included = np.tile(self.start, (scorer.n_samples, 1))
        is_active = np.ones((scorer.n_samples, 1), dtype=bool)
        visited: set[tuple[int, bytes]] = set()
        while True:
            allowed = self._open_moves(included) & is_active
            scores = scorer.around(included, allowed)
            if self.adds:
                allowed &= included | (scores.df_residual[:, :-1] > 0)
            verdict = self.rule.judge(scores, included, scorer)
            move = self._pick(included, allowed, scores, verdict)
            if self.drops and self.adds:
                _stop_circles(move, included, visited)
            yield Round(included, allowed, scores, verdict, move)
            is_active = move[:, None] >= 0
            if not is_active.any():
                return
            included = included ^ (move[:, None] == np.arange(len(self.start)))

    def _open_moves(self, included: Bools) -> Bools:
        moves = self.hierarchy.droppable(included) & ~self.keep if self.drops else False
        if not self.adds:
            return np.asarray(moves)
        addable = self.hierarchy.addable(included)
        if self.max_terms is not None:
            addable &= included.sum(axis=1, keepdims=True) < self.max_terms
        return addable | moves

    def _pick(self, included: Bools, allowed: Bools, scores: Score, verdict: Verdict) -> Ints:
        if not included.shape[1]:
            return np.full(len(included), -1)
        tier = verdict.tier
        if self.max_terms is not None:
            tier = np.maximum(tier, included.sum(axis=1, keepdims=True) > self.max_terms)
        preference = verdict.preference
        if (is_aliased := scores.rank[:, :-1] == scores.rank[:, -1:]).any():
            # A term that adds no df leaves first, the last in the formula before the others.
            tier = np.where(is_aliased, included * _FIRST_OF_ALL, tier)
            preference = np.where(is_aliased, np.arange(included.shape[1]), preference)
        tier = tier * allowed
        highest = tier.max(axis=1, keepdims=True)
        best = np.where(tier == highest, preference, -np.inf).argmax(axis=1)
        return np.where(highest[:, 0], best, -1)


def _stop_circles(move: Ints, included: Bools, visited: set[tuple[int, bytes]]) -> None:
    """End any search that has come back to a model that it left."""
    for sample in np.flatnonzero(move >= 0).tolist():
        state = sample, included[sample].tobytes()
        if state in visited:
            move[sample] = -1
        visited.add(state)
