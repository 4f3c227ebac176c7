"""Learn a design from a table, and bind a learned design to new data."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from leanfit.data import Chunks, Factor, Table
from leanfit.data.columns import as_factor, case_doubt
from leanfit.design.dot import dot_columns
from leanfit.design.evaluate import Evaluator
from leanfit.design.frame import Frame, Special
from leanfit.design.rows import (
    require_columns,
    subset_mask,
    weight_values,
)
from leanfit.design.spec import Design
from leanfit.design.survey import Survey
from leanfit.errors import LeanfitError, counted, quoted, suggestion
from leanfit.formula import Formula, expand, parse_formula
from leanfit.formula.syntax import Node


def learn(
    text: str,
    table: Table | Chunks,
    weights: Any = None,
    subset: Any = None,
    allows: Special | None = None,
) -> tuple[Frame, list[str]]:
    """The frame of a formula on a table, and notes for the user.

    Random terms and smooths are errors, here and in `relearn`, unless `allows` names them.
    """
    sides = parse_formula(text)
    if not table.n_rows:
        raise LeanfitError("The table has no rows.")
    if isinstance(table, Chunks):
        from leanfit.design.streams.learn import learn_streamed

        require_columns([sides.right], head := table.head())
        frame, notes = learn_streamed(sides, table, head, weights, subset)
    else:
        require_columns([sides.right], table)
        picked = subset_mask(subset, table)
        table_weights = weight_values(weights, table, picked)
        columns, notes = dot_columns(sides, table, picked)
        formula, remarks = _expanded(text, tuple(columns))
        survey = Survey(Evaluator(table, {}, learning=True), picked)
        survey.weigh(table_weights)
        frame, notes = survey.frame(formula, allows), notes + remarks
        if table_weights is not None or frame.rows is not None:
            frame = replace(frame, table_weights=table_weights, left_out=survey.left_out)
    if isinstance(weights, str):
        frame = replace(frame, weights_source=weights)
    for name, levels in frame.design.levels.items():
        notes += case_doubt(name, levels) if name in frame.table else []
    return frame, notes


@lru_cache(maxsize=64)
def _expanded(text: str, dot: tuple[str, ...]) -> tuple[Formula, list[str]]:
    return expand(parse_formula(text), dot)


def relearn(formula: Formula, parent: Frame) -> tuple[Frame, list[str]]:
    """The frame of another formula on the parent's rows, less any that it cannot use."""
    if parent.stream is None:
        frame, gaps = _relearn_held(formula, parent)
    else:
        from leanfit.design.streams.learn import relearn_streamed

        frame, gaps = relearn_streamed(formula, parent, parent.stream)
    lost, before = parent.n_used - frame.n_used, parent.left_out
    left_out = replace(before, missing=before.missing + lost, gaps={**before.gaps, **gaps})
    note = (
        f"Missing values in {quoted(gaps)} cost {counted(lost, 'row')}, so this model "
        f"stands on {frame.n_used:,} rows and the earlier one on {parent.n_used:,}."
    )
    return replace(frame, left_out=left_out), [note] if lost else []


def _relearn_held(formula: Formula, parent: Frame) -> tuple[Frame, Mapping[str, int]]:
    learned = dict(parent.design.learned)
    for smooth in parent.design.formula.smooths:  # these depend on the rows, which may change
        learned.pop(smooth.label, None)
    survey = Survey(Evaluator(parent.table, learned, learning=True), parent.mask)
    frame = survey.frame(formula, parent.allows)
    return replace(parent, design=frame.design, rows=frame.rows, known=frame.known), survey.gaps


def bind(design: Design, table: Table) -> Frame:
    """The design on the rows of new data that have every predictor."""
    survey = Survey(Evaluator(table, design.learned), None)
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
