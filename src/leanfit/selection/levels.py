"""Join the levels of a factor that do not differ."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame, relearn
from leanfit.display import Block, Grid, Paragraph, counts, labels, p_values
from leanfit.errors import LeanfitError, quoted, require_probability, suggestion
from leanfit.formula import Formula, Term
from leanfit.formula.syntax import Call, Constant, Node
from leanfit.kernels.scores import Score, Test
from leanfit.models.fit import Fit, require_fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats
from leanfit.results import recorded
from leanfit.selection.decision import Decision
from leanfit.selection.measures import measure_fields, measure_label, measures
from leanfit.selection.selection import Selection, all_notes
from leanfit.selection.stepwise import require_room

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Groups: TypeAlias = tuple[tuple[str, ...], ...]

# Among more groups than a few, those with neighbouring effects are tried together first.
_FEW_GROUPS = 8
_MOST_GROUPS_PAIRED = 25


@recorded
def merge_levels(fit: Fit, factor: str, alpha: float = 0.05) -> "Merges":
    """Join the two most alike levels, again and again, while the data do not object.

    A join is made if its p is above `alpha`, both against the model before it and against the
    model with all the levels. The chosen model predicts from the original column.
    """
    design = require_fit(fit, "merge_levels").frame.design
    factors = [node for node in design.formula.predictors if node.label in design.levels]
    named = [n for n in factors if n.label == factor] or [
        node for node in factors if [name.name for name in node.names()] == [factor]
    ]
    if len(named) != 1:
        hint = suggestion(str(factor), (node.label for node in factors))
        raise LeanfitError(f"The model has no factor {quoted([factor])}. {hint}".strip())
    nothing = np.zeros(len(fit.terms), dtype=bool)
    require_room(fit, ~nothing)
    search = Merging(fit.frame, named[0], require_probability("alpha", alpha), nothing)
    joins = search.joins(fit)
    model = replace(joins[-1].fit, chosen_by="merging levels")
    return Merges(fit, model, search, joins, notes=all_notes(fit, model, ()))


class Join(NamedTuple):
    groups: Groups
    joined: str | None
    fit: Fit


@dataclass(frozen=True, eq=False)
class Merging:
    frame: Frame
    factor: Node
    alpha: float
    keep: Bools

    def decide(self, scorer: Scorer) -> Decision:
        raise LeanfitError("Merging levels chooses no terms, so there are none to count.")

    def joins(self, fit: Fit) -> list[Join]:
        levels = self.frame.design.levels[self.factor.label]
        path = [Join(tuple((level,) for level in levels), None, fit)]
        while join := self._next_join(fit, path[-1]):
            path.append(join)
        return path

    def _next_join(self, maximal: Fit, last: Join) -> Join | None:
        for pairs in filter(None, self._shortlists(last)):
            tried = [self._join(last, *pair) for pair in pairs]
            scores = Score.stack([join.fit.own_score for join in tried])
            step, overall = last.fit.test_against(scores), maximal.test_against(scores)
            # A join that loses no df, or that keeps a perfect fit, costs nothing.
            p = np.where((step.df == 0) | scores.is_perfect, 1.0, np.nan_to_num(step.p_value))
            p[overall.p_value <= self.alpha] = 0.0
            if p.max() > self.alpha:
                return tried[int(p.argmax())]
        return None

    def _shortlists(self, last: Join) -> list[list[tuple[int, int]]]:
        """The pairs of groups to try. A later list is tried only if the earlier ones fail."""
        count = len(last.groups)
        if count <= _FEW_GROUPS:
            return [list(combinations(range(count), 2))]
        effects = self._effects(last)
        order = np.argsort(effects).tolist()
        by_gap = sorted(pairwise(order), key=lambda pair: effects[pair[1]] - effects[pair[0]])
        neighbours = [(min(pair), max(pair)) for pair in by_gap]
        nearest, rest = neighbours[: 2 * _FEW_GROUPS], neighbours[2 * _FEW_GROUPS :]
        if count <= _MOST_GROUPS_PAIRED:
            rest = [pair for pair in combinations(range(count), 2) if pair not in nearest]
        return [nearest, rest]

    def _effects(self, last: Join) -> Floats:
        """Each group's coefficient, in the first term that holds the factor."""
        design, label = last.fit.frame.design, self._merged(last.groups).label
        effects = np.zeros(len(last.groups))
        estimates = np.nan_to_num(last.fit.coefficients.estimate)
        for coding in design.codings:
            for part in coding.parts:
                if part.variable.label == label and part.width == coding.stop - coding.start:
                    first = coding.start - design.columns.start
                    effects[part.first_level :] = estimates[first : first + part.width]
                    return effects
        return effects

    def _join(self, last: Join, first: int, second: int) -> Join:
        levels, groups = self.frame.design.levels[self.factor.label], list(last.groups)
        joined = " and ".join("+".join(groups[place]) for place in (first, second))
        groups[first] = tuple(sorted(groups[first] + groups.pop(second), key=levels.index))
        # The levels come from all the rows, so that a fit to some of them knows which it lacks.
        own, formula = last.fit.frame, self._formula(tuple(groups))
        frame, _ = relearn(formula, self.frame if own.stream is None else own)
        fit = last.fit.fit_to(frame if own.stream else replace(frame, rows=own.rows))
        return Join(tuple(groups), joined, fit)

    def _formula(self, groups: Groups) -> Formula:
        """With these groups in place of the factor. A single group leaves each of its terms."""
        formula = self.frame.design.formula
        stand_in = {self.factor: [self._merged(groups)] if len(groups) > 1 else []}
        changed = dict.fromkeys(
            Term(new for old in term.variables for new in stand_in.get(old, [old]))
            for term in formula.terms
        )
        terms = sorted((term for term in changed if term.key), key=lambda term: len(term.key))
        has_constant = formula.intercept or len(terms) < len(changed)
        return replace(formula, terms=tuple(terms), intercept=has_constant)

    def _merged(self, groups: Groups) -> Node:
        sets = [Call("c", tuple(map(Constant, group))) for group in groups if len(group) > 1]
        return Call("merge", (self.factor, *sets)) if sets else self.factor


@dataclass(frozen=True, eq=False, repr=False)
class Merges(Selection):
    """The joins that were made, in order."""

    search: Merging
    joins: Sequence[Join]

    @property
    def groups(self) -> list[list[str]]:
        """The original levels within each level that remains."""
        return [list(group) for group in self.joins[-1].groups]

    def tidy(self) -> NativeTable:
        """A row for each step: the levels joined, the test, and the statistics after it."""
        return self._table(self._steps())

    def repeat(self, fits: Sequence[Fit]) -> tuple[list[Fit], int]:
        return [self.search.joins(fit)[-1].fit for fit in fits], 0

    def plot(self) -> "Figure":
        """AIC along the joins."""
        from leanfit.charts.comparisons import path
        from leanfit.charts.style import panels

        figure, (axes,) = panels(1, rows_of_text=len(self.joins))
        names = [join.joined or "start" for join in self.joins]
        path(axes, names, self._steps()["aic"], measure_label(self.maximal, "aic"), len(names) - 1)
        return figure

    def search_blocks(self) -> list[Block]:
        steps = self._steps()
        fields = [
            labels("Joined", [join.joined or "start" for join in self.joins]),
            counts("Levels", steps["n_levels"]),
            p_values("p", steps["p_value"]),
            *measure_fields(self.maximal, steps, ["r_squared", "aic"]),
        ]
        return [Grid(fields, "Steps"), Paragraph(self.story())]

    def story(self) -> str:
        if len(self.joins) > 1:
            return f"{self.outcome()} That does not show that joined levels are equal."
        name = quoted([self.search.factor])
        return f"No two levels of {name} could be joined at the {self.search.alpha:g} level."

    def outcome(self) -> str:
        name, groups = quoted([self.search.factor]), self.joins[-1].groups
        if len(self.joins) == 1:
            return f"No two levels of {name} were joined."
        outcome = f"became {quoted('+'.join(group) for group in groups)}"
        if len(groups) == 1:
            outcome = "all joined, so the factor left the model"
        return f"The levels of {name} {outcome}."

    def _steps(self) -> dict[str, Any]:
        scores = Score.stack([join.fit.own_score for join in self.joins])
        tests = [old.fit.test_against(new.fit.own_score) for old, new in pairwise(self.joins)]
        return {
            "step": np.arange(len(self.joins)),
            "action": ["start", *["merge"] * (len(self.joins) - 1)],
            "term": [join.joined for join in self.joins],
            "n_levels": [len(join.groups) for join in self.joins],
            **{
                name: np.array([np.nan, *(getattr(test, name) for test in tests)])
                for name in Test._fields
            },
            **measures(scores, self.maximal),
        }
