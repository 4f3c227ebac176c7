"""Which rows of a chunked table a model uses, and a pass over them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

from leanfit.data import Chunks, Table
from leanfit.data.streams import Merge
from leanfit.design.evaluate import Evaluator
from leanfit.design.frame import Frame
from leanfit.design.rows import expression_of, subset_mask, weight_values
from leanfit.design.spec import Design
from leanfit.design.survey import Survey
from leanfit.design.transforms import Learned
from leanfit.errors import LeanfitError
from leanfit.formula.syntax import Node
from leanfit.numerics.arrays import Bools, Floats, Ints

_Out = TypeVar("_Out")
# Makes a frame from a table, its rows that are used, and its weights.
Bind: TypeAlias = Callable[[Table, Ints | None, Floats | None], Frame]


class Filter(Protocol):
    """Keeps some rows, and judges each alone, so that any chunk gets the same answer."""

    @property
    def reads(self) -> Iterable[Node]: ...

    def keeps(self, frame: Frame) -> Bools: ...


@dataclass(frozen=True, eq=False)
class Rule:
    """All that a worker needs to find a chunk's rows."""

    subset: str | None
    weights: str | None
    learned: Learned
    gappy: tuple[Node, ...] = ()  # the variables whose missing values cost rows

    def survey(self, table: Table, picked: Bools | None = None) -> tuple[Survey, Floats | None]:
        """Of the rows in the subset, or of those `picked`; and the table's weights."""
        if picked is None:
            picked = subset_mask(self.subset, table, self.learned)
        weights = weight_values(self.weights, table, picked, self.learned)
        survey = Survey(Evaluator(table, self.learned), picked)
        survey.weigh(weights)
        survey.read(self.gappy)
        return survey, weights

    def nodes(self, names: Iterable[str]) -> list[Node]:
        known = set(names)
        given = [each for each in (self.subset, self.weights) if each is not None]
        return [*(expression_of(each, known) for each in given), *self.gappy]


@dataclass(frozen=True, eq=False)
class Stream:
    chunks: Chunks
    rule: Rule
    n_rows: int  # that are used
    rate: float  # the share of them that is in the sample
    filters: tuple[Filter, ...] = ()
    extra: tuple[Node, ...] = ()  # what some work reads besides the model's variables

    def nodes(self) -> list[Node]:
        """What every pass must read."""
        filtered = [node for each in self.filters for node in each.reads]
        return [*self.rule.nodes(self.chunks.names), *filtered, *self.extra]

    def fold(
        self, bind: Bind, design: Design, work: Callable[[Frame], _Out], merge: Merge[_Out]
    ) -> _Out:
        part_of = partial(part, self.rule, self.filters, bind)

        def on_chunk(table: Table) -> _Out | None:
            return work(frame) if (frame := part_of(table)).n_rows else None

        columns = columns_of([*self.nodes(), *design.formula.variables])
        if (result := self.chunks.fold(on_chunk, merge, columns)) is None:
            raise LeanfitError("No rows are left to fit.")
        return result

    def drew(self, frame: Frame) -> Bools:
        """Which of a frame's rows are in the random sample."""
        return lots(origins_of(frame)) < self.rate


def part(rule: Rule, filters: Iterable[Filter], bind: Bind, table: Table) -> Frame:
    """A design on the rows of one chunk that are used."""
    survey, weights = rule.survey(table)
    frame = bind(table, survey.rows, weights)
    for each in filters:
        frame = frame.where(each)
    return frame


def columns_of(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name.name for node in nodes for name in node.names()))


def origins_of(frame: Frame) -> Ints:
    """Where each row stands in the user's table."""
    origins = frame.table.origins
    return frame.positions if origins is None else origins[frame.positions]


def lots(keys: Ints, seed: int = 0) -> Floats:
    """A random number from 0 to 1 that depends on the key alone, by SplitMix64's mixing."""
    mixed = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed += np.random.SeedSequence(seed).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    return (mixed >> np.uint64(11)) * 2.0**-53
