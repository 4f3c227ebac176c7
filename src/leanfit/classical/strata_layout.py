"""From a formula with `Error()` to the rows that are used, and how they are grouped."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from leanfit.data import Factor, Table
from leanfit.data.columns import as_factor
from leanfit.design import Frame, learn, relearn
from leanfit.design.evaluate import Evaluator
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.formula import Term, expand, parse_formula
from leanfit.formula.parser import Sides
from leanfit.formula.syntax import Call, Dot, Name, Node, is_call
from leanfit.inference.means import codes_of
from leanfit.kernels.strata import Grouping, containment, crossed
from leanfit.numerics.arrays import Bools


class Layout(NamedTuple):
    frame: Frame
    error: str  # as it stands in the formula
    names: tuple[str, ...]
    groupings: tuple[Grouping, ...]
    spans: Bools
    n_incomplete: int  # subjects left out

    def conditions(self, unit: Grouping) -> Grouping:
        return _conditions(self.frame, unit)


def error_call(formula: str) -> Call | None:
    """The formula's `Error()`, if it has one."""
    return _checked_call(formula) if isinstance(formula, str) and "Error" in formula else None


@lru_cache(maxsize=64)
def _checked_call(formula: str) -> Call | None:
    sides = parse_formula(formula)
    calls = [node for node in sides.right.walk() if is_call(node, "Error")]
    if not calls:
        return None
    call = calls[-1]
    assert isinstance(call, Call)
    holders = [term for term in expand(sides)[0].terms if call.label in term.key]
    if len(calls) > 1 or holders != [Term([call])] or len(call.arguments) != 1 or call.keywords:
        raise call.span.error(
            "Add one `Error()` to the formula, as a term of its own with one expression in it, "
            "as in `y ~ a * b + Error(subject/(a * b))`."
        )
    if dots := [node for node in sides.right.walk() if isinstance(node, Dot)]:
        raise dots[0].span.error("With `Error()`, name the terms: `.` would take in the subjects.")
    return call


def lay_out(formula: str, call: Call, table: Table, subset: Any) -> tuple[Layout, list[str]]:
    """The layout, and notes for the user. Every variable in `Error()` is a factor."""
    strata = expand(Sides(Name(""), call.arguments[0]))[0]
    if not strata.terms:
        raise call.span.error("`Error()` needs the column that names the subjects or blocks.")
    evaluator = Evaluator(table, {}, learning=True)
    factors = {node: _grouping_factor(evaluator, node) for node in strata.predictors}
    fixed = formula[: call.span.start] + "1" + formula[call.span.stop :]
    frame, notes = learn(fixed, table, None, subset)
    frame, remarks = _with_factors(frame, strata.predictors)
    frame = _without_gaps(frame, factors)

    def grouped(term: Term) -> Grouping:
        codes = [factors[node].codes[frame.positions].astype(np.intp) for node in term.variables]
        return crossed(codes, frame.n_rows)

    subject, n_incomplete = strata.terms[0], 0
    if len((subjects := grouped(subject)).sizes) < 2:
        raise LeanfitError(f"{quoted([subject])} has only one level, so it makes no error stratum.")
    if (is_complete := _complete(frame, subjects)) is not None:
        n_incomplete, rows = int((~is_complete).sum()), np.flatnonzero(is_complete[subjects.codes])
        notes.append(
            f"Left out for lacking a value in some condition: {counted(n_incomplete, 'level')} of "
            f"{quoted([subject])}, with {counted(frame.n_rows - len(rows), 'row')} that had one."
        )
        frame = relearn(frame.design.formula, frame.taking(rows))[0]
    groupings = tuple(map(grouped, strata.terms))
    if (spans := containment(groupings)) is None:
        raise call.span.error(
            "These error strata overlap, as the design is not balanced within them. Average any "
            f"replicates so that each cell has one value, or use `Error({subject})` alone."
        )
    names = tuple(term.label for term in strata.terms)
    return Layout(frame, call.label, names, groupings, spans, n_incomplete), notes + remarks


def _grouping_factor(evaluator: Evaluator, node: Node) -> Factor:
    column = evaluator.column(node)
    if not isinstance(column, Factor) and column.ndim > 1:
        raise node.span.error("A variable in `Error()` must be one column.")
    return as_factor(column)


def _with_factors(frame: Frame, grouping: Sequence[Node]) -> tuple[Frame, list[str]]:
    """A number that groups the errors must be a factor among the terms too."""
    formula = frame.design.formula
    coded = [n for n in formula.predictors if n in grouping and n.label not in frame.design.levels]
    if not coded and formula.intercept:
        return frame, []
    terms = tuple(
        Term(Call("factor", (node,)) if node in coded else node for node in term.variables)
        for term in formula.terms
    )
    notes = [
        f"{quoted([node])} holds numbers, but it is named in `Error()`, so it is taken as a factor."
        for node in coded
    ]
    return relearn(replace(formula, terms=terms, intercept=True), frame)[0], notes


def _without_gaps(frame: Frame, factors: dict[Node, Factor]) -> Frame:
    gaps = {node.label: factor.codes[frame.positions] < 0 for node, factor in factors.items()}
    if not (is_gap := np.any(list(gaps.values()), axis=0)).any():
        return frame
    counts, before = (
        {name: int(gap.sum()) for name, gap in gaps.items() if gap.any()},
        frame.left_out,
    )
    if is_gap.all():
        raise LeanfitError(f"No row is complete: values of {quoted(counts)} are missing.")
    left_out = replace(
        before, missing=before.missing + is_gap.sum(), gaps={**before.gaps, **counts}
    )
    kept = replace(frame.taking(np.flatnonzero(~is_gap)), left_out=left_out)
    return relearn(frame.design.formula, kept)[0]


def _conditions(frame: Frame, unit: Grouping) -> Grouping:
    """The cells of the factors that vary within a unit."""
    design = frame.design
    factors = [codes_of(frame, n) for n in design.formula.predictors if n.label in design.levels]
    return crossed([codes for codes in factors if not unit.is_constant(codes)], frame.n_rows)


def _complete(frame: Frame, subjects: Grouping) -> Bools | None:
    """Which subjects met every condition, if some should go.

    Where most did not, the blocks are incomplete by design or too gappy to drop, and all stay.
    """
    conditions = _conditions(frame, subjects)
    cells = crossed([subjects.codes, conditions.codes], frame.n_rows)
    met = np.bincount(subjects.codes, 1 / cells.sizes[cells.codes])
    is_complete = met > len(conditions.sizes) - 0.5
    return is_complete if max(2, len(met) / 2) <= is_complete.sum() < len(met) else None
