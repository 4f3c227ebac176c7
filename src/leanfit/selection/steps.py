"""The steps of a search as tables: the moves that were made, and those that lost."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leanfit.display import Field, Grid, counts, labels, numbers, p_values
from leanfit.kernels.scores import Score, nested_test
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats
from leanfit.prose.styles import capital
from leanfit.selection.measures import measure_fields, measures
from leanfit.selection.rules import ByCriterion
from leanfit.selection.walk import Round, Walk

_MOST_RIVALS = 5


class Candidate(NamedTuple):
    step: int
    action: str
    term: str
    value: float
    chosen: bool

    @property
    def move(self) -> str:
        return f"{self.action} {self.term}"


@dataclass(frozen=True, eq=False)
class Steps:
    """The rounds of a walk on one sample."""

    maximal: Fit
    walk: Walk
    rounds: Sequence[Round]

    @property
    def values(self) -> Floats:
        """The criterion at the start and after each move."""
        return np.array([each.verdict.values[0, -1] for each in self.rounds])

    @property
    def moves(self) -> list[str]:
        return ["start", *(step[0].move for step in self.candidates[:-1])]

    @cached_property
    def candidates(self) -> list[list[Candidate]]:
        """The moves open in each round, best first."""
        terms, steps = self.maximal.terms, []
        for step, each in enumerate(self.rounds, 1):
            tier, preference, values = (part[0] for part in each.verdict)
            is_made = np.arange(len(terms)) == each.move[0]
            order = np.lexsort((-preference, -tier.astype(int), ~is_made))
            actions = np.where(each.included[0], "drop", "add").tolist()
            steps.append(
                [
                    Candidate(step, actions[i], terms[i], float(values[i]), bool(is_made[i]))
                    for i in order[each.allowed[0, order]].tolist()
                ]
            )
        return steps

    @cached_property
    def columns(self) -> dict[str, Any]:
        made, terms = self.rounds[:-1], self.maximal.terms
        scores = Score.stack([each.scores[0, -1] for each in self.rounds])
        test, statistics = nested_test(scores[1:], scores[:-1]), measures(scores, self.maximal)
        return {
            "step": np.arange(len(self.rounds)),
            "action": ["start", *("drop" if r.included[0, r.move[0]] else "add" for r in made)],
            "term": [None, *(terms[each.move[0]] for each in made)],
            "n_terms": np.array([each.included.sum() for each in self.rounds]),
            **{name: np.append(np.nan, values) for name, values in test._asdict().items()},
            "r_squared_change": np.diff(statistics["r_squared"], prepend=np.nan),
            **statistics,
            **({"cv": self.values} if self.walk.validation else {}),
        }

    def grid(self) -> Grid:
        """A row for each step, with the move that came second."""
        columns, is_by_criterion = self.columns, isinstance(self.walk.rule, ByCriterion)
        fields = [
            labels("Step", [f"{number} {move}" for number, move in enumerate(self.moves)]),
            counts("Terms", columns["n_terms"]),
            self._value_field(self.values if is_by_criterion else columns["p_value"]),
            *measure_fields(self.maximal, columns, ["r_squared", "r_squared_change"]),
        ]
        if any(runners_up := self._runners_up()):
            fields.append(labels("Next best", ["", *runners_up]))
        return Grid(fields, "Steps")

    def candidate_grid(self) -> Grid:
        """Each step's winner and nearest rivals."""
        shown = [candidate for step in self.candidates for candidate in step[:_MOST_RIVALS]]
        fields = [
            labels("Step", [candidate.step for candidate in shown]),
            *self._move_fields(shown),
            labels("", ["made" if candidate.chosen else "" for candidate in shown]),
        ]
        return Grid(fields, f"The best moves at each step, up to {_MOST_RIVALS}")

    def unmade_grid(self) -> Grid:
        """The best of the moves that were open when the search stopped."""
        fields = self._move_fields(self.candidates[-1][:_MOST_RIVALS])
        return Grid(fields, "The best moves not made")

    def _runners_up(self) -> list[str]:
        rivals = [step[1] if len(step) > 1 else None for step in self.candidates[:-1]]
        cells = self._value_field(rival.value if rival else np.nan for rival in rivals).cells
        values = [f" ({cell.strip()})" if cell else "" for cell in cells]
        return [
            rival.move + value if rival else "" for rival, value in zip(rivals, values, strict=True)
        ]

    def _move_fields(self, moves: Sequence[Candidate]) -> list[Field]:
        values = self._value_field(each.value for each in moves)
        return [labels("Move", [each.move for each in moves]), values]

    def _value_field(self, values: Iterable[float]) -> Field:
        rule = self.walk.rule
        if isinstance(rule, ByCriterion):
            return numbers(capital(rule.label), values, decimals=rule.criterion.decimals)
        return p_values(rule.label, values)
