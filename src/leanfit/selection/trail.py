"""The result of a stepwise search: its steps, its model, and why it stopped."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Document, Grid, Heading, Note, Paragraph, Picture, number
from leanfit.errors import counted, listing, quoted, require_choice
from leanfit.models.fit import Fit
from leanfit.prose.styles import capital
from leanfit.selection.measures import measure_label
from leanfit.selection.minitab import column_per_step
from leanfit.selection.rules import ByCriterion
from leanfit.selection.selection import Selection, all_notes, submodel
from leanfit.selection.steps import Candidate, Steps
from leanfit.selection.walk import Round, Walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS = 15


def follow(fit: Fit, walk: Walk, method: str) -> "Trail":
    """Run a search on the fit's own rows."""
    rounds = tuple(walk.rounds(fit.scorer()))
    model = submodel(fit, rounds[-1].included[0], method)
    return Trail(fit, model, walk, rounds, notes=all_notes(fit, model, ()))


@dataclass(frozen=True, eq=False, repr=False)
class Trail(Selection):
    """The result of a stepwise search."""

    search: Walk
    rounds: tuple[Round, ...]

    @cached_property
    def steps(self) -> Steps:
        return Steps(self.maximal, self.search, self.rounds)

    def tidy(self) -> NativeTable:
        """A row for each step: the move, its test, and the statistics of the model after it."""
        return self._table(self.steps.columns)

    def candidates(self) -> NativeTable:
        """Every move that was weighed, best first within each step, with its criterion `value`."""
        weighed = [candidate for step in self.steps.candidates for candidate in step]
        return self._table(
            {name: [getattr(each, name) for each in weighed] for name in Candidate._fields}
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
        return self.pictures()[0].figure

    def pictures(self) -> list[Picture]:
        from leanfit.charts.comparisons import path
        from leanfit.charts.style import panels

        rule, steps = self.search.rule, self.steps
        label, values = measure_label(self.maximal, "r_squared"), steps.columns["r_squared"]
        if isinstance(rule, ByCriterion):
            label, values = rule.label, steps.values
        figure, (axes,) = panels(1)
        path(axes, steps.moves, values, capital(label), len(self.rounds) - 1)
        alt = (
            f"{capital(label)} after each step of the search. It goes from {number(values[0])} "
            f"to {number(values[-1])} in {counted(len(self.rounds) - 1, 'step')}."
        )
        caption = "Where the line is nearly level, the models on it do about equally well."
        return [Picture(figure, alt, caption)]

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
        changes_rank = last.scores.rank[0, :-1] != last.scores.rank[0, -1]
        if last.verdict.tier[0, allowed & changes_rank].any():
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
        blocks = [*self.setting(), self.steps.grid(), Paragraph(self.why_stopped)]
        if any(self.steps.candidates):
            blocks.append(self.steps.candidate_grid())
        if len(self.rounds) > 1:
            blocks += self.pictures()
        if len(self.rounds) <= _MOST_COLUMNS:
            blocks.append(self.minitab_grid())
        return blocks

    def search_blocks(self) -> list[Block]:
        blocks: list[Block] = [self.steps.grid(), Paragraph(self.why_stopped)]
        if self.steps.candidates[-1]:
            blocks.append(self.steps.unmade_grid())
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
        return column_per_step(fits, self.steps.columns)
