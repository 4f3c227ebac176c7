"""The record of a stepwise search: each step, the moves that lost, and why it stopped."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import (
    Block,
    Document,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    Picture,
    counts,
    labels,
    numbers,
    p_values,
)
from leanfit.errors import counted, listing, quoted, require_choice
from leanfit.kernels.scores import Score, nested_test
from leanfit.models.fit import Fit
from leanfit.selection.measures import measure_fields, measure_label, measures
from leanfit.selection.minitab import column_per_step
from leanfit.selection.rules import ByCriterion
from leanfit.selection.selection import Selection, all_notes, submodel
from leanfit.selection.walk import Round, Walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_LOSERS = 5
_MOST_COLUMNS = 15


def follow(fit: Fit, walk: Walk, method: str) -> "Trail":
    """Run a search on the fit's own rows."""
    rounds = tuple(walk.rounds(fit.scorer()))
    model = submodel(fit, rounds[-1].included[0], method)
    return Trail(fit, model, walk, rounds, notes=all_notes(fit, model, ()))


class Candidate(NamedTuple):
    step: int
    action: str
    term: str
    value: float
    chosen: bool

    @property
    def move(self) -> str:
        return f"{self.action} {self.term}"


@dataclass(frozen=True, eq=False, repr=False)
class Trail(Selection):
    """The result of a stepwise search."""

    search: Walk
    rounds: tuple[Round, ...]

    def tidy(self) -> NativeTable:
        """A row for each step: the move, its test, and the statistics of the model after it."""
        return self._table(self._steps)

    def candidates(self) -> NativeTable:
        """Every move that was weighed, best first within each step, with its criterion `value`."""
        weighed = [candidate for step in self._candidates for candidate in step]
        return self._table(
            {
                name: [candidate[n] for candidate in weighed]
                for n, name in enumerate(Candidate._fields)
            }
        )

    def summary(self, style: str = "steps") -> Document:
        """The trail and the chosen model. `style="minitab"` gives a column for each step."""
        if require_choice("style", style, ("steps", "minitab")) == "steps":
            return super().summary()
        blocks = [Heading(self.title, 1), *self.setting(), self.minitab_grid()]
        blocks.append(Paragraph(self.why_stopped))
        return Document([*blocks, *map(Note, self.notes)])

    def plot(self) -> "Figure":
        """The criterion along the steps, or R² for a search by p-values."""
        from leanfit.charts.comparisons import path
        from leanfit.charts.style import panels

        rule, steps = self.search.rule, self._steps
        label, values = measure_label(self.maximal, "r_squared"), steps["r_squared"]
        if isinstance(rule, ByCriterion):
            label, values = rule.label, self._values
        figure, (axes,) = panels(1, rows_of_text=len(self.rounds))
        path(axes, self._moves, values, label[0].upper() + label[1:], len(self.rounds) - 1)
        return figure

    @property
    def starts_full(self) -> bool:
        return bool(self.search.start.all())

    @property
    def why_stopped(self) -> str:
        """Why the search made no further move."""
        walk, last = self.search, self.rounds[-1]
        included, allowed = last.included[0], last.allowed[0]
        can_drop, can_add = (allowed & included).any(), (allowed & ~included).any()
        reasons = [walk.rule.why_stopped(bool(can_drop), bool(can_add))] if allowed.any() else []
        if (
            last.verdict.tier[0] * allowed * (last.scores.rank[0, :-1] != last.scores.rank[0, -1])
        ).any():
            reasons = ["it came back to a model that it had already left"]
        elif walk.adds and not can_add:
            if included.all():
                reasons.append("every term is in the model")
            elif included.sum() == walk.max_terms:
                reasons.append(f"the model has the {counted(int(included.sum()), 'term')} allowed")
            else:
                reasons.append("another term would leave no residual df")
        elif not allowed.any():
            reasons.append(
                "the terms that remain must stay" if included.any() else "no term is left"
            )
        return f"The search stopped because {', and '.join(reasons)}."

    def account(self) -> list[Block]:
        blocks = [*self.setting(), self.step_grid(), Paragraph(self.why_stopped)]
        if any(self._candidates):
            blocks.append(self.candidate_grid())
        if len(self.rounds) > 1:
            blocks.append(Picture(self.plot(), "The criterion after each step of the search."))
        if len(self.rounds) <= _MOST_COLUMNS:
            blocks.append(self.minitab_grid())
        return blocks

    def search_blocks(self) -> list[Block]:
        blocks: list[Block] = [self.step_grid(), Paragraph(self.why_stopped)]
        if losers := self._candidates[-1][:_MOST_LOSERS]:
            fields = [
                labels("Move", [loser.move for loser in losers]),
                self._value_field([loser.value for loser in losers]),
            ]
            blocks.append(Grid(fields, "The best moves not made"))
        return blocks

    def story(self) -> str:
        first, last = self.rounds[0].included[0], self.rounds[-1].included[0]
        terms = np.array(self.maximal.terms, dtype=object)
        changes = {"added": terms[last & ~first], "removed": terms[first & ~last]}
        done = listing(f"{verb} {quoted(names)}" for verb, names in changes.items() if len(names))
        return f"{self.title} {done or 'changed nothing'}. {self.why_stopped}"

    def minitab_grid(self) -> Grid:
        """Every step's coefficients side by side."""
        fits = [submodel(self.maximal, each.included[0]) for each in self.rounds]
        return column_per_step(fits, self._steps)

    def candidate_grid(self) -> Grid:
        """Each step's winner and nearest rivals."""
        shown = [candidate for step in self._candidates for candidate in step[:_MOST_LOSERS]]
        fields = [
            labels("Step", [str(candidate.step) for candidate in shown]),
            labels("Move", [candidate.move for candidate in shown]),
            self._value_field([candidate.value for candidate in shown]),
            labels("", ["made" if candidate.chosen else "" for candidate in shown]),
        ]
        return Grid(fields, f"The best moves at each step, up to {_MOST_LOSERS}")

    def step_grid(self) -> Grid:
        """A row for each step, with the move that came second."""
        steps = self._steps
        rivals = [step[1] if len(step) > 1 else None for step in self._candidates[:-1]]
        rival_values = [np.nan, *(rival.value if rival else np.nan for rival in rivals)]
        is_by_criterion = isinstance(self.search.rule, ByCriterion)
        values = self._value_field(self._values if is_by_criterion else steps["p_value"])
        fields = [
            labels("Step", [f"{number} {move}" for number, move in enumerate(self._moves)]),
            counts("Terms", steps["n_terms"]),
            values,
            *measure_fields(self.maximal, steps, ["r_squared", "r_squared_change"]),
        ]
        if any(rivals):
            cells = self._value_field(rival_values).cells
            named = [
                f"{r.move} ({cell.strip()})" if r else ""
                for r, cell in zip(rivals, cells[1:], strict=True)
            ]
            fields.append(labels("Next best", ["", *named]))
        return Grid(fields, "Steps")

    def _value_field(self, values: Any) -> Field:
        rule = self.search.rule
        if isinstance(rule, ByCriterion):
            header = rule.label[0].upper() + rule.label[1:]
            return numbers(header, values, decimals=rule.criterion.decimals)
        return p_values(rule.label, values)

    @property
    def _values(self) -> Any:
        return np.array([each.verdict.values[0, -1] for each in self.rounds])

    @property
    def _moves(self) -> list[str]:
        return ["start", *(step[0].move for step in self._candidates[:-1])]

    @cached_property
    def _candidates(self) -> list[list[Candidate]]:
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
    def _steps(self) -> dict[str, Any]:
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
            **({"cv": self._values} if self.search.validation else {}),
        }
