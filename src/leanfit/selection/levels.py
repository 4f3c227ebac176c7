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
from leanfit.formula import Term
from leanfit.formula.syntax import Call, Constant, Node
from leanfit.kernels.scores import Score, nested_test
from leanfit.models.fit import Fit, require_fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools
from leanfit.selection.measures import measure_fields, measures
from leanfit.selection.selection import Selection, all_notes
from leanfit.selection.stepwise import require_room

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Groups: TypeAlias = tuple[tuple[str, ...], ...]

# With more groups than this, only those with neighbouring effects are tried together.
_ALL_PAIRS = 8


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

    def choose(self, scorer: Scorer) -> Bools:
        raise LeanfitError("Merging levels chooses no terms, so there are none to count.")

    def joins(self, fit: Fit) -> list[Join]:
        levels = self.frame.design.levels[self.factor.label]
        path = [Join(tuple((level,) for level in levels), None, fit)]
        while len(path[-1].groups) > 1:
            tried = [self._join(path[-1], *pair) for pair in self._pairs(path[-1])]
            scores = Score.stack([join.fit.own_score for join in tried])
            step, overall = path[-1].fit.test_against(scores), fit.test_against(scores)
            p = np.where(step.df == 0, 1.0, np.nan_to_num(step.p_value)) * ~(
                overall.p_value <= self.alpha
            )
            if p.max() <= self.alpha:
                break
            path.append(tried[int(p.argmax())])
        return path

    def _pairs(self, last: Join) -> list[tuple[int, int]]:
        count = len(last.groups)
        if count <= _ALL_PAIRS:
            return list(combinations(range(count), 2))
        label, estimates = self._merged(last.groups).label, last.fit.coef
        effects = [estimates.get(f"{label}[{'+'.join(group)}]", 0.0) for group in last.groups]
        order = np.argsort(effects).tolist()
        gaps = sorted(pairwise(order), key=lambda pair: effects[pair[1]] - effects[pair[0]])
        return [(min(pair), max(pair)) for pair in gaps[: 2 * _ALL_PAIRS]]

    def _join(self, last: Join, first: int, second: int) -> Join:
        levels, groups = self.frame.design.levels[self.factor.label], list(last.groups)
        joined = " and ".join("+".join(groups[place]) for place in (first, second))
        groups[first] = tuple(sorted(groups[first] + groups.pop(second), key=levels.index))
        formula = self.frame.design.formula
        stand_in = [self._merged(tuple(groups))] if len(groups) > 1 else []
        terms = (
            Term(
                new for old in term.variables for new in (stand_in if old == self.factor else [old])
            )
            for term in formula.terms
        )
        ordered = sorted(dict.fromkeys(terms), key=lambda term: len(term.key))
        has_intercept = formula.intercept or not ordered[0].key
        changed = replace(
            formula, terms=tuple(t for t in ordered if t.key), intercept=has_intercept
        )
        # The levels come from all the rows, so that a fit to some of them knows which it lacks.
        frame, _ = relearn(changed, self.frame)
        return Join(
            tuple(groups), joined, last.fit.fit_to(replace(frame, rows=last.fit.frame.rows))
        )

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

    def repeat(self, fits: Sequence[Fit]) -> list[Fit]:
        return [self.search.joins(fit)[-1].fit for fit in fits]

    def plot(self) -> "Figure":
        """AIC along the joins."""
        from leanfit.charts.comparisons import path
        from leanfit.charts.style import panels

        figure, (axes,) = panels(1, rows_of_text=len(self.joins))
        names = [join.joined or "start" for join in self.joins]
        path(axes, names, self._steps()["aic"], "AIC", len(names) - 1)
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
        name, groups = quoted([self.search.factor]), self.joins[-1].groups
        if len(self.joins) == 1:
            return f"No two levels of {name} could be joined at the {self.search.alpha:g} level."
        outcome = f"became {quoted('+'.join(group) for group in groups)}"
        if len(groups) == 1:
            outcome = "all joined, so the factor left the model"
        return f"The levels of {name} {outcome}. That does not show that joined levels are equal."

    def _steps(self) -> dict[str, Any]:
        scores = Score.stack([join.fit.own_score for join in self.joins])
        test = nested_test(scores[1:], scores[:-1])
        return {
            "step": np.arange(len(self.joins)),
            "action": ["start", *["merge"] * (len(self.joins) - 1)],
            "term": [join.joined for join in self.joins],
            "n_levels": [len(join.groups) for join in self.joins],
            **{name: np.append(np.nan, values) for name, values in test._asdict().items()},
            **measures(scores, self.maximal),
        }
