"""Learn a design from a chunked table.

One pass counts the rows that can be used, and keeps a random sample of them together with the
witnesses of each variable. The design is then learned from those, as from any table.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from leanfit.data import Chunks, Column, Factor, Table
from leanfit.data.columns import as_factor, from_text
from leanfit.design.dot import dot_columns
from leanfit.design.evaluate import Evaluator
from leanfit.design.frame import Frame, LeftOut
from leanfit.design.rows import require_columns, subset_mask
from leanfit.design.spec import MAX_COLUMNS
from leanfit.design.streams.stream import Rule, Stream, columns_of, lots, part
from leanfit.design.streams.transforms import learn_transforms
from leanfit.design.streams.witnesses import witnesses
from leanfit.design.survey import Survey, no_rows, refuse_special
from leanfit.errors import LeanfitError, UnreadColumnError
from leanfit.formula import Formula, expand
from leanfit.formula.parser import Sides
from leanfit.formula.syntax import Dot, Name, Node
from leanfit.numerics.arrays import Floats

SAMPLE_ROWS = 50_000
_SAMPLE_CELLS = 5_000_000

# Gives the rows of a chunk that might be used, and its weights.
_Start = Callable[[Table], tuple[Survey, Floats | None]]


class _Census(NamedTuple):
    table: Table  # the sample and the witnesses
    n_used: int
    left_out: LeftOut


def learn_streamed(
    sides: Sides, chunks: Chunks, head: Table, weights: Any, subset: Any
) -> tuple[Frame, list[str]]:
    rule = Rule(_text(subset, "subset"), _text(weights, "weights"), {})
    has_dot = any(isinstance(node, Dot) for node in sides.right.walk())
    also = [Name(name) for name in chunks.names] if has_dot else []
    # The first chunk usually shows what `.` stands for, and the witnesses settle it.
    columns, table = None, head
    while True:
        picked = None if columns is None else subset_mask(subset, table, rule.learned)
        vetted, notes = dot_columns(sides, table, picked)
        if vetted == columns:
            break
        formula, remarks = expand(sides, columns := vetted)
        refuse_special(formula, None)
        require_columns([*rule.nodes(chunks.names), formula.response], head)
        nodes = [*rule.nodes(chunks.names), *formula.variables]
        rule = replace(rule, learned=learn_transforms(nodes, chunks, rule.learned))
        census, rate = _sampled(chunks, rule.survey, formula, [*nodes, *also], _rate(chunks))
        table = census.table
    for node in rule.nodes(chunks.names):  # A misspelt level shows only among all the levels.
        Evaluator(table, rule.learned, learning=True).value(node)
    stream = Stream(chunks, rule, census.n_used, rate)
    return _frame(formula, census, stream, rule.survey), notes + remarks


def relearn_streamed(
    formula: Formula, parent: Frame, stream: Stream
) -> tuple[Frame, Mapping[str, int]]:
    """Also gives the gaps that cost rows."""
    refuse_special(formula, None)
    chunks = stream.chunks
    if not set(columns_of(formula.variables)) <= set(chunks.names):
        require_columns(formula.variables, chunks.head())
    learned = learn_transforms(formula.variables, chunks, parent.design.learned)
    stream = replace(stream, rule=replace(stream.rule, learned=learned))
    start = partial(
        _on_rows_of, partial(part, stream.rule, stream.filters, partial(Frame, parent.design))
    )
    nodes = [*stream.nodes(), *formula.variables]
    census, rate = _sampled(chunks, partial(start, learned), formula, nodes, stream.rate)
    stream = replace(stream, n_rows=census.n_used, rate=rate)
    frame = _frame(formula, census, stream, partial(start, learned))
    return replace(frame, weights_source=parent.weights_source), census.left_out.gaps


def reading(frame: Frame, nodes: Sequence[Node]) -> Frame:
    """A streamed frame whose sample and passes have these columns too."""
    if not nodes or (stream := frame.stream) is None:
        return frame
    require_columns(nodes, stream.chunks.head())
    stream = replace(stream, extra=(*stream.extra, *nodes))
    wider, _ = relearn_streamed(frame.design.formula, frame, stream)
    return replace(wider, design=frame.design, known={}, left_out=frame.left_out)


def levels_of(frame: Frame, name: str) -> tuple[str, ...]:
    """The values of a column on a streamed frame's rows, or the first few thousand of them."""

    def merge(parts: Sequence[Column]) -> Column:
        if numeric := [part for part in parts if not isinstance(part, Factor)]:
            return np.unique(np.concatenate(numeric))[:MAX_COLUMNS]
        levels = {level for part in parts for level in as_factor(part).used_levels()}
        return from_text(sorted(levels)[:MAX_COLUMNS])

    whole = reading(frame, [Name(name)]).keeping([])
    return as_factor(whole.fold(lambda part: merge([part.variable(Name(name))]), merge)).levels


def _on_rows_of(
    part_of: Callable[[Table], Frame], learned: dict[str, Any], table: Table
) -> tuple[Survey, Floats | None]:
    frame = part_of(table)
    return Survey(Evaluator(table, learned), frame.mask), frame.table_weights


def _frame(formula: Formula, census: _Census, stream: Stream, start: _Start) -> Frame:
    if not census.n_used:
        raise no_rows(census.left_out)
    rule, (rows, weights) = stream.rule, start(census.table)
    survey = Survey(Evaluator(census.table, dict(rule.learned), learning=True), rows.usable)
    gaps = census.left_out.gaps.keys()
    gappy = [node for node in formula.variables if gaps & set(columns_of([node]))]
    stream = replace(stream, rule=replace(rule, gappy=tuple(dict.fromkeys([*rule.gappy, *gappy]))))
    frame = survey.frame(formula, None)
    return replace(frame, table_weights=weights, left_out=census.left_out, stream=stream)


def _rate(chunks: Chunks, n_rows: int | None = None) -> float:
    size = min(SAMPLE_ROWS, _SAMPLE_CELLS // len(chunks.names))
    return min(size / (n_rows or chunks.n_rows), 1.0)


def _sampled(
    chunks: Chunks, start: _Start, formula: Formula, nodes: Sequence[Node], rate: float
) -> tuple[_Census, float]:
    """If most rows turn out to be unusable, a second pass draws more of the rest."""
    census = _census(chunks, start, formula.variables, columns_of(nodes), rate)
    if census.n_used and (better := _rate(chunks, census.n_used)) > 2 * rate:
        return _census(chunks, start, formula.variables, columns_of(nodes), better), better
    return census, rate


def _census(
    chunks: Chunks, start: _Start, variables: Sequence[Node], columns: Sequence[str], rate: float
) -> _Census:
    def of_chunk(table: Table) -> _Census:
        survey, _ = start(table)
        survey.read(variables)
        return _Census(_thinned(survey, variables, rate), survey.n_usable, survey.left_out)

    def merge(parts: Sequence[_Census]) -> _Census:
        first, *others = (each.table for each in parts)
        table = of_chunk(first.followed_by(others)).table
        left_out = reduce(add, (each.left_out for each in parts))
        return _Census(table, sum(each.n_used for each in parts), left_out)

    census = chunks.fold(of_chunk, merge, columns)
    assert census is not None
    return census


def _thinned(survey: Survey, variables: Sequence[Node], rate: float) -> Table:
    table, used = survey.evaluator.table, survey.rows
    assert table.origins is not None
    is_drawn = lots(table.origins) < rate
    kept = [np.array([0]), np.flatnonzero(is_drawn) if used is None else used[is_drawn[used]]]
    derived = (node for node in variables if not isinstance(node, Name))
    kept += [witnesses(survey.evaluator.column(node), used) for node in derived]
    picked = None if survey.picked is None else np.flatnonzero(survey.picked)
    for name in table.names:
        try:
            column = table[name]
        except UnreadColumnError:
            raise
        except LeanfitError:  # of a type that `.` passes over
            continue
        kept.append(witnesses(column, used))
        if used is not None:  # `.` vets the rows that are picked, and a condition needs any level.
            kept += [witnesses(column, picked)] + [witnesses(column)] * isinstance(column, Factor)
    return table.taking(np.unique(np.concatenate(kept)))


def _text(given: Any, argument: str) -> str | None:
    if given is not None and not isinstance(given, str):
        raise LeanfitError(
            f"This table is streamed, so `{argument}` must be a column's name or an expression."
        )
    return given
