"""Learn a design from a table, and bind a learned design to new data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from leanfit.data import Column, Factor, Table
from leanfit.data.columns import as_factor, case_doubt
from leanfit.design.dot import dot_columns
from leanfit.design.evaluate import ALL, Evaluator
from leanfit.design.frame import Frame, LeftOut, Special
from leanfit.design.rows import (
    gaps_behind,
    refuse_stray_text,
    subset_mask,
    undefined,
    unusable_rows,
    weight_values,
)
from leanfit.design.smooths import learn_smooth, smooth_inputs
from leanfit.design.spec import Design
from leanfit.errors import LeanfitError, counted, listing, quoted, suggestion
from leanfit.formula import Formula, expand, parse_formula
from leanfit.formula.syntax import Name, Node, is_call
from leanfit.numerics.arrays import Bools, Ints
from leanfit.numerics.threads import in_parallel

# A transformed variable longer than this is worked out again for each block, not stored.
_STORED_ROWS = 20_000
_THREADED_ROWS = 100_000


def learn(
    text: str, table: Table, weights: Any = None, subset: Any = None, allows: Special | None = None
) -> tuple[Frame, list[str]]:
    """The frame of a formula on a table, and notes for the user.

    Random terms and smooths are errors, here and in `relearn`, unless `allows` names them.
    """
    sides = _parsed(text) if isinstance(text, str) else parse_formula(text)
    if not table.n_rows:
        raise LeanfitError("The table has no rows.")
    for node in sides.right.names():
        if node.name not in table and node.name != "pi":
            raise node.span.error(table.describe_absent(node.name))
    picked = subset_mask(subset, table)
    table_weights = weight_values(weights, table, picked)
    columns, notes = dot_columns(sides, table, picked)
    formula, remarks = _expanded(text, tuple(columns))
    survey = _Survey(Evaluator(table, {}, learning=True), picked)
    n_picked = survey.n_usable
    if table_weights is not None:
        survey.exclude([("weights", np.isnan(table_weights))])
        n_weighted = survey.n_usable
        survey.exclude([("", table_weights == 0)])
        if n_weighted and not survey.n_usable:
            raise LeanfitError("Every weight is zero.")
    zero_weight = survey.gaps.pop("", 0)
    frame = survey.frame(formula, allows)
    for name, levels in frame.design.levels.items():
        notes += case_doubt(name, levels) if name in table else []
    if table_weights is None and frame.rows is None:
        return frame, notes + remarks
    missing = n_picked - zero_weight - frame.n_rows
    left_out = LeftOut(table.n_rows - n_picked, missing, zero_weight, survey.gaps)
    source = weights if isinstance(weights, str) else ""
    frame = replace(frame, table_weights=table_weights, weights_source=source, left_out=left_out)
    return frame, notes + remarks


# Simulations and group-by loops fit one formula to many tables.
_last_design: list[Design | None] = [None]
_parsed = lru_cache(maxsize=64)(parse_formula)


@lru_cache(maxsize=64)
def _expanded(text: str, dot: tuple[str, ...]) -> tuple[Formula, list[str]]:
    return expand(_parsed(text), dot)


def _shared(design: Design) -> Design:
    """The last design, if it is the same: it has already worked out its columns and their names."""
    last = _last_design[0]
    if last and last.formula is design.formula and last.levels == design.levels:
        return last
    _last_design[0] = design
    return design


def relearn(formula: Formula, parent: Frame) -> tuple[Frame, list[str]]:
    """The frame of another formula on the parent's rows, less any that it cannot use."""
    picked = None
    if parent.rows is not None:
        picked = np.zeros(parent.table.n_rows, dtype=bool)
        picked[parent.rows] = True
    learned = dict(parent.design.learned)
    for smooth in parent.design.formula.smooths:  # these depend on the rows, which may change
        learned.pop(smooth.label, None)
    survey = _Survey(Evaluator(parent.table, learned, learning=True), picked)
    frame, before = survey.frame(formula, parent.allows), parent.left_out
    lost = parent.n_rows - frame.n_rows
    left_out = replace(before, missing=before.missing + lost, gaps={**before.gaps, **survey.gaps})
    note = (
        f"Missing values in {quoted(survey.gaps)} cost {counted(lost, 'row')}, so this model "
        f"stands on {frame.n_rows:,} rows and the earlier one on {parent.n_rows:,}."
    )
    frame = replace(
        parent, design=frame.design, rows=frame.rows, known=frame.known, left_out=left_out
    )
    return frame, [note] if lost else []


def bind(design: Design, table: Table) -> Frame:
    """The design on the rows of new data that have every predictor."""
    survey = _Survey(Evaluator(table, design.learned), None)
    formula = design.formula
    survey.read([*formula.predictors, *formula.offsets])
    for node in formula.predictors:
        column = survey.known.get(node.label)
        if node.label in design.levels:
            factor = as_factor(survey.evaluator.column(node) if column is None else column)
            survey.known[node.label] = _with_levels(node, factor, design.levels[node.label])
        elif isinstance(column, Factor) and column.used_levels():
            raise LeanfitError(
                f"{quoted([node])} was numbers when the model was fitted, but the new data has "
                f"text such as `{column.used_levels()[0]}`."
            )
    return Frame(design, table, survey.rows, has_response=False, known=survey.known)


def _with_levels(node: Node, factor: Factor, levels: tuple[str, ...]) -> Factor:
    if unseen := sorted(set(factor.used_levels()) - set(levels)):
        raise LeanfitError(
            f"{quoted([node])} has the level {quoted(unseen)} in the new data, which the model "
            f"never saw. {suggestion(unseen[0], levels)}"
        )
    return factor.recode(levels)


@dataclass
class _Survey:
    """Reads each variable once, to find the rows that are usable and the levels that they hold."""

    evaluator: Evaluator
    picked: Bools | None
    known: dict[str, Column] = field(default_factory=dict)
    widths: dict[str, int] = field(default_factory=dict)
    gaps: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.usable = self.picked

    @property
    def n_usable(self) -> int:
        table = self.evaluator.table
        return table.n_rows if self.usable is None else int(np.count_nonzero(self.usable))

    @property
    def rows(self) -> Ints | None:
        return None if self.usable is None or self.usable.all() else np.flatnonzero(self.usable)

    def exclude(self, gaps: Iterable[tuple[str, Bools]]) -> None:
        for name, is_gap in gaps:
            if count := np.count_nonzero(is_gap if self.picked is None else is_gap & self.picked):
                self.gaps[name] = max(int(count), self.gaps.get(name, 0))
                self.usable = ~is_gap if self.usable is None else self.usable & ~is_gap

    def read(self, variables: Sequence[Node]) -> None:
        is_long = self.evaluator.table.n_rows > _THREADED_ROWS
        findings = (
            in_parallel(self._inspect, variables) if is_long else map(self._inspect, variables)
        )
        faults = []
        for node, finding in zip(variables, findings, strict=True):
            if finding is not None:
                self.exclude(finding[1])
                faults.append((node, finding[0]))
        for node, is_bad in faults:
            if (is_bad := is_bad if self.usable is None else is_bad & self.usable).any():
                raise undefined(node, is_bad, self.evaluator)

    def _inspect(self, node: Node) -> tuple[Bools, list[tuple[str, Bools]]] | None:
        column = self.evaluator.column(node)
        if isinstance(column, Factor) or isinstance(node, Name) or column.size <= _STORED_ROWS:
            self.known[node.label] = column
        if not isinstance(column, Factor) and column.ndim == 2:
            self.widths[node.label] = len(column)
        if (is_bad := unusable_rows(column)) is None:
            return None
        return is_bad, list(gaps_behind(node, column, is_bad, self.evaluator.table))

    def _find_rows(self, variables: Sequence[Node]) -> None:
        self.read(variables)
        if not self.n_usable:
            gaps = sorted(self.gaps.items(), key=lambda gap: -gap[1])
            counts = listing(f"`{name}` lacks {counted(n, 'value')}" for name, n in gaps)
            raise LeanfitError(f"No row is complete: {counts}. Leave out the emptiest variables.")

    def _learn_smooths(self, formula: Formula) -> None:
        """Unlike other transforms, a smooth learns from the rows used and not from the table."""
        plain = [node for node in formula.variables if node not in formula.smooths]
        self._find_rows([*plain, *smooth_inputs(formula)])
        rows = self.rows
        column = partial(self.evaluator.column, rows=ALL if rows is None else rows)
        for call in formula.smooths:
            self.evaluator.learned[call.label] = smooth = learn_smooth(call, formula, column)
            self.widths[call.label] = smooth.width

    def frame(self, formula: Formula, allows: Special | None) -> Frame:
        _refuse_special(formula, allows)
        if formula.smooths:
            self._learn_smooths(formula)
        else:
            self._find_rows(formula.variables)
        if formula.response.label in self.widths and not is_call(formula.response, "cbind"):
            raise formula.response.span.error("The response must be one column.")
        rows, levels = self.rows, {}
        for node in formula.predictors:
            if isinstance(factor := self.known.get(node.label), Factor):
                refuse_stray_text(node, factor, self.evaluator.table)
                used = (factor if rows is None else factor[rows]).used_levels()
                if len(used) < 2:
                    raise node.span.error(
                        f"{quoted([node])} has only one level, `{used[0]}`, in the rows used, "
                        "so it cannot explain anything. Leave it out of the formula."
                    )
                levels[node.label], self.known[node.label] = used, factor.recode(used)
        design = Design(formula, self.evaluator.learned, levels, self.widths)
        if not design.learned:
            design = _shared(design)
        return Frame(design, self.evaluator.table, rows, known=self.known, allows=allows)


def _refuse_special(formula: Formula, allows: Special | None) -> None:
    if formula.random and allows != "random":
        term = formula.random[0]
        raise term.span.error(
            f"`{term}` is a random term, which this kind of model cannot hold. Fit it with `lme`, "
            "or write `I(a | b)` if you mean one condition or another."
        )
    if formula.smooths and allows != "smooth":
        smooth = formula.smooths[0]
        raise smooth.span.error(
            f"`{smooth}` is a smooth, which this kind of model cannot hold. Fit it with `gam`, "
            "or use `poly(x, 2)` for a simple curve."
        )
