"""From a formula and a table to the variables of a figure."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from leanfit.data import Data, Factor, Table, as_table
from leanfit.data.columns import as_factor
from leanfit.design.dot import dot_columns
from leanfit.design.evaluate import Evaluator
from leanfit.design.rows import (
    gaps_behind,
    refuse_stray_text,
    subset_mask,
    undefined,
    unusable_rows,
)
from leanfit.errors import LeanfitError, counted, listing, warn
from leanfit.explore.variables import Variable, variable
from leanfit.formula import Formula, Term, expand, parse_formula
from leanfit.formula.parser import Sides
from leanfit.formula.syntax import Call, Constant, Dot, Node, is_bar
from leanfit.numerics.arrays import Bools

_NO_RESPONSE = Constant("")
_BASES = ("poly", "s", "cbind")  # several columns of a model that stand for their arguments


@dataclass(frozen=True)
class Reading:
    """`left ~ right | given`, on the rows of the subset. Missing values are still in place."""

    left: Variable | None
    right: list[Variable]
    given: list[Variable]
    has_interaction: bool
    notes: list[str]
    gaps: dict[str, int]

    def footnotes(self, n_drawn: int | None = None) -> list[str]:
        """What the figure leaves out. Without `n_drawn`, each panel has rows of its own."""
        if not self.gaps:
            return self.notes
        if n_drawn is None:
            counts = listing((f"{n:,} in {name}" for name, n in self.gaps.items()), most=4)
            return [*self.notes, f"Each panel leaves out its own missing values: {counts}"]
        n_rows = len(self.right[0] if self.left is None else self.left)
        names = listing(self.gaps, "or", most=4)
        return [*self.notes, f"Left out: {counted(n_rows - n_drawn, 'row')} with no {names}"]


def read_variables(formula: str, data: Data, subset: Any) -> Reading:
    sides, table = parse_formula(formula), as_table(data)
    if not table.n_rows:
        raise LeanfitError("The table has no rows.")
    right, *given = sides.right.children if is_bar(sides.right) else [sides.right]
    for node in sides.right.names():
        if node.name not in table and node.name != "pi":
            raise node.span.error(table.describe_absent(node.name))
    if dots := [node for side in given for node in side.walk() if isinstance(node, Dot)]:
        raise dots[0].span.error("After `|`, name the column that makes the panels.")
    picked = subset_mask(subset, table)
    columns, _ = dot_columns(sides, table, picked)
    terms, remarks = expand(Sides(sides.left or _NO_RESPONSE, right), columns)
    warn(remarks)
    panels = [node for side in given for node in expand(Sides(_NO_RESPONSE, side))[0].predictors]
    reader = _Reader(table, picked, grouping_variables(terms))
    notes = []
    if picked is not None:
        condition = f" where {subset}" if isinstance(subset, str) else " in the subset"
        notes.append(f"The {picked.sum():,} of {counted(table.n_rows, 'row')}{condition}")
    if any(isinstance(node, Dot) for node in right.walk()):
        named = {node.name for side in sides if side for node in side.names()}
        if skipped := [name for name in table.names if name not in {*columns, *named}]:
            notes.append(f"Not drawn, being constant or mere labels: {listing(skipped, most=4)}")
    return Reading(
        reader.read(sides.left) if sides.left else None,
        [reader.read(node) for node in plain_predictors(terms, table)],
        [reader.read(node) for node in panels],
        any(len(term.variables) > 1 for term in terms.terms),
        notes,
        reader.gaps,
    )


def plain_predictors(formula: Formula, table: Table) -> list[Node]:
    """What to draw for a right side: `x` for `poly(x, 2)`, and just `x` for `x + I(x^2)`."""
    nodes = [*formula.predictors, *(node for term in formula.random for node in term.children)]
    plain = {n.label: n for n in _without_bases(nodes) if any(c.name in table for c in n.names())}
    return [node for node in plain.values() if not _is_power_of_any(node, plain)]


def grouping_variables(formula: Formula) -> set[Node]:
    """The groups of the random terms, which are levels even if they are numbered."""
    return {node for term in formula.random for node in term.group.variables}


def _is_power_of_any(node: Node, labels: Container[str]) -> bool:
    return any(power > 1 and base in labels for base, power in Term([node]).degrees.items())


def _without_bases(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        if any(isinstance(part, Call) and part.function in _BASES for part in node.walk()):
            yield from _without_bases(node.children)
        else:
            yield node


@dataclass
class _Reader:
    table: Table
    picked: Bools | None
    groups: set[Node]
    gaps: dict[str, int] = field(default_factory=dict)

    def read(self, node: Node) -> Variable:
        evaluator = Evaluator(self.table, {}, learning=True)
        column = evaluator.column(node)
        if isinstance(column, Factor):
            refuse_stray_text(node, column, self.table)
        if (is_bad := unusable_rows(column)) is not None:
            is_bad = is_bad if self.picked is None else is_bad & self.picked
            unexplained = is_bad.copy()
            for name, is_gap in gaps_behind(node, column, is_bad, self.table):
                if count := int(np.count_nonzero(is_gap & is_bad)):
                    self.gaps[name] = count
                    unexplained &= ~is_gap
            if unexplained.any():
                raise undefined(node, unexplained, evaluator)
        found = variable(node, as_factor(column) if node in self.groups else column, self.table)
        found = found if self.picked is None else found[self.picked]
        if found.trials is not None and (count := int(np.count_nonzero(found.trials == 0))):
            self.gaps["trials"] = count
        return found
