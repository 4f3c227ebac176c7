"""Learn `scale`, `poly`, `factor` and their like from all of a chunked table's rows."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from leanfit.data import Chunks, Table
from leanfit.data.columns import as_factor
from leanfit.design.digest import Digest
from leanfit.design.evaluate import Evaluator
from leanfit.design.functions import LEARNING, RELABELLING
from leanfit.design.streams.stream import columns_of
from leanfit.design.streams.witnesses import witnesses
from leanfit.design.transforms import MAX_DEGREE, Learned
from leanfit.formula.syntax import Call, Node


class _Lesson(NamedTuple):
    table: Table  # shows every value that a relabelling meets
    digests: dict[str, Digest]


def learn_transforms(nodes: Iterable[Node], chunks: Chunks, known: Learned) -> Learned:
    """One pass for each depth to which such calls are nested."""
    learned, calls = dict(known), [call for node in nodes for call in _learners(node, chunks)]
    while pending := {call.label: call for call in calls if call.label not in learned}:
        inner = [
            call
            for call in pending.values()
            if not any(c.label in pending for n in call.children for c in _learners(n, chunks))
        ]
        lesson = _lesson(inner, chunks, dict(learned))
        evaluator = Evaluator(lesson.table, learned, True, lesson.digests)
        for call in inner:
            evaluator.value(call)
    return learned


def _learners(node: Node, chunks: Chunks) -> list[Call]:
    return [
        part
        for part in node.walk()
        if isinstance(part, Call)
        and part.function in LEARNING
        and (part.arguments or "x" in dict(part.keywords))
        and set(columns_of([_subject(part)])) & set(chunks.names)
    ]


def _subject(call: Call) -> Node:
    return call.arguments[0] if call.arguments else dict(call.keywords)["x"]


def _lesson(calls: Sequence[Call], chunks: Chunks, learned: Learned) -> _Lesson:
    sizes = {call.label: MAX_DEGREE + 1 if call.function == "poly" else 2 for call in calls}

    def telling(table: Table) -> Table:
        evaluator, rows = Evaluator(table, learned), [np.array([0])]
        for call in calls:
            column = evaluator.column(_subject(call))
            is_relabelled = call.function in RELABELLING and getattr(column, "ndim", 1) == 1
            rows.append(witnesses(as_factor(column) if is_relabelled else column))
        rows += [witnesses(table[name]) for name in table.names]
        return table.taking(np.unique(np.concatenate(rows)))

    def of_chunk(table: Table) -> _Lesson:
        digests = {}
        for call in calls:
            if call.function not in RELABELLING:
                values = Evaluator(table, learned).numbers(_subject(call))
                if values.ndim == 1 and len(values := values[np.isfinite(values)]):
                    digests[call.label] = Digest(values).shrunk(sizes[call.label])
        return _Lesson(telling(table), digests)

    def merge(lessons: Sequence[_Lesson]) -> _Lesson:
        digests = {
            label: Digest.joined(parts).shrunk(size)
            for label, size in sizes.items()
            if (parts := [each.digests[label] for each in lessons if label in each.digests])
        }
        first, *others = (each.table for each in lessons)
        return _Lesson(telling(first.followed_by(others)), digests)

    lesson = chunks.fold(of_chunk, merge, columns_of(calls))
    assert lesson is not None
    return lesson
