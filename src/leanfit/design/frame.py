"""A design bound to some rows of a table. It builds any block of the model's columns."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, TypeVar

import numpy as np

from leanfit.data import Column, Factor, Table
from leanfit.data.columns import as_factor
from leanfit.data.streams import Merge
from leanfit.design.evaluate import ALL, Evaluator, Rows
from leanfit.design.spec import Coding, Design, Part
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError
from leanfit.formula.syntax import Node
from leanfit.numerics.arrays import Bools, Floats, Ints, frozen
from leanfit.numerics.blocks import Block

if TYPE_CHECKING:
    from leanfit.design.streams.stream import Filter, Stream

_Out = TypeVar("_Out")

# A term with more indicator columns than this is quicker to multiply as a sparse array.
_SPARSE_WIDTH = 24
_SPARSE_ROWS = 1_000

# Syntax that only one kind of model understands.
Special: TypeAlias = Literal["random", "smooth"]


@dataclass(frozen=True)
class LeftOut:
    """How many rows of the table a model does not use, and why."""

    by_subset: int = 0
    missing: int = 0
    zero_weight: int = 0
    gaps: Mapping[str, int] = field(default_factory=dict)  # missing values, by column

    def __add__(self, other: "LeftOut") -> "LeftOut":
        return LeftOut(
            self.by_subset + other.by_subset,
            self.missing + other.missing,
            self.zero_weight + other.zero_weight,
            dict(Counter(self.gaps) + Counter(other.gaps)),
        )


@dataclass(frozen=True, eq=False)
class Frame:
    """With a `stream`, the table is only a sample, and `fold` is the way to all the rows."""

    design: Design
    table: Table
    rows: Ints | None  # positions in the table, or None for all of it
    table_weights: Floats | None = None
    weights_source: str = ""  # the column or expression, if the user named one
    left_out: LeftOut = field(default_factory=LeftOut)
    has_response: bool = True
    # Factors, and variables that were short enough to keep, for every row of the table.
    known: dict[str, Column] = field(default_factory=dict, repr=False)
    allows: Special | None = None  # in this formula, and in any that replaces it
    stream: "Stream | None" = None

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"known": {}}

    @property
    def n_rows(self) -> int:
        return self.table.n_rows if self.rows is None else len(self.rows)

    @property
    def n_used(self) -> int:
        """How many rows a model stands on, of which a streamed frame holds only `n_rows`."""
        return self.n_rows if self.stream is None else self.stream.n_rows

    @property
    def shape(self) -> tuple[int, int]:
        """Of the user's whole table."""
        table = self.table if self.stream is None else self.stream.chunks
        return table.n_rows, len(table.names)

    @property
    def mask(self) -> Bools | None:
        """Which rows of the table these are, or None for all."""
        if self.rows is None:
            return None
        mask = np.zeros(self.table.n_rows, dtype=bool)
        mask[self.rows] = True
        return mask

    @property
    def width(self) -> int:
        return self.design.width

    @property
    def dense_width(self) -> int:
        return self.width if self._dense_at is None else len(self._dense_at)

    @property
    def positions(self) -> Ints:
        """Where each row stands in the table."""
        return np.arange(self.table.n_rows) if self.rows is None else self.rows

    @property
    def weights(self) -> Floats | None:
        return None if self.table_weights is None else self.table_weights[self._in_table(ALL)]

    def row_label(self, row: int) -> str:
        """How the user knows one of these rows."""
        return self.table.row_label(int(row if self.rows is None else self.rows[row]))

    def keeping(self, terms: Sequence[int]) -> "Frame":
        """The frame of a submodel, on the same rows."""
        return replace(self, design=self.design.keeping(terms))

    def taking(self, rows: Ints) -> "Frame":
        """The same design on some of these rows, which stand for no others."""
        return replace(self, rows=rows if self.rows is None else self.rows[rows], stream=None)

    def where(self, rule: "Filter", n_used: int | None = None) -> "Frame":
        """On the rows that a rule keeps. In a stream, to know their number saves a pass."""
        kept = self.taking(np.flatnonzero(rule.keeps(self)))
        if self.stream is None:
            return kept
        stream = replace(self.stream, filters=(*self.stream.filters, rule))
        if n_used is None:
            n_used = replace(kept, stream=stream).total(lambda part: part.n_rows)
        return replace(kept, stream=replace(stream, n_rows=n_used))

    def require_held(self, what: str, instead: str = "") -> None:
        if self.stream is not None:
            raise LeanfitError(
                f"{what} needs the rows in memory, and {self.stream.chunks.name} is streamed. "
                + (instead or "Read the table, or a sample of it, and fit that.")
            )

    def fold(self, work: Callable[["Frame"], _Out], merge: Merge[_Out]) -> _Out:
        """Merge what `work` makes of each part of the rows. Rows in memory are one part."""
        if self.stream is None:
            return work(self)
        bind = partial(type(self), self.design, has_response=self.has_response)
        return self.stream.fold(bind, self.design, work, merge)

    def total(self, measure: Callable[["Frame"], Any]) -> Any:
        """The sum over the parts of a number or an array."""
        return self.fold(measure, lambda parts: sum(parts))

    def each(self, work: Callable[["Frame"], _Out]) -> list[_Out]:
        """What `work` makes of each part, in order."""
        return self.fold(lambda part: [work(part)], lambda lists: list(chain(*lists)))

    @cached_property
    def drawn(self) -> "Frame":
        """All the rows, or a stream's random sample, which is the same for any formula."""
        return self if self.stream is None else self.taking(np.flatnonzero(self.stream.drew(self)))

    def spread(self, values: Floats) -> Floats:
        """A value for each row of the table, with NaN on those left out."""
        if self.rows is None:
            return values
        spread = np.full(self.table.n_rows, np.nan)
        spread[self.rows] = values
        return spread

    def variable(self, node: Node, rows: Rows = ALL) -> Column:
        """The values of any expression in the table's columns."""
        return self._column(node, self._in_table(rows))

    def response(self, rows: Rows = ALL) -> Floats:
        return numbers(self.variable(self.design.formula.response, rows))

    def offset(self, rows: Rows = ALL) -> Floats | float:
        return sum(
            (numbers(self.variable(node, rows)) for node in self.design.formula.offsets), 0.0
        )

    @property
    def shiftable(self) -> Bools:
        return self.design.shiftable

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        """Build these rows in `buffer`. The last column is the response less any offset."""
        if not rows.start:
            self.table.require_unchanged()
        where = self._in_table(rows)
        buffer[0] = 1.0
        filled, scattered = 1, []
        for coding in self.design.codings:
            parts, start, stop = coding
            if self._dense_at is not None and self.is_sparse(coding):
                scattered.append(self._entries(coding, where))
                continue
            columns = self.part_columns(parts[0], where)
            for part in parts[1:]:
                product = np.multiply(
                    self.part_columns(part, where)[..., None, :], columns, dtype=float
                )
                columns = product.reshape(-1, buffer.shape[1])
            if columns.dtype.kind == "b":
                buffer[filled : filled + stop - start] = columns
            elif columns.ndim == 1:
                np.subtract(columns, shift[start], out=buffer[filled])
            else:
                np.subtract(
                    columns, shift[start:stop, None], buffer[filled : filled + stop - start]
                )
            filled += stop - start
        if self.has_response:
            response = numbers(self._column(self.design.formula.response, where))
            if self.design.formula.offsets:
                response = response - self.offset(rows)
            np.subtract(response, shift[-1], out=buffer[-1])
        else:
            buffer[-1] = 0.0
        weights = None if self.table_weights is None else self.table_weights[where]
        sparse = _sparse(scattered, self.width) if scattered else None
        return Block(rows, buffer, weights, sparse, self._dense_at)

    def _in_table(self, rows: Rows) -> Rows:
        return rows if self.rows is None else self.rows[rows]

    def _column(self, node: Node, where: Rows) -> Column:
        column = self.known.get(node.label)
        if column is None:
            evaluator = Evaluator(self.table, self.design.learned)
            if node.label not in self.design.levels:
                return evaluator.column(node, where)
            levels = self.design.levels[node.label]
            column = self.known[node.label] = as_factor(evaluator.column(node)).recode(levels)
        return column[where] if isinstance(column, Factor) or column.ndim == 1 else column[:, where]

    def part_columns(self, part: Part, where: Rows) -> Any:
        column = self._column(part.variable, where)
        if not isinstance(column, Factor):
            return column
        levels = np.arange(part.first_level or 0, len(column.levels), dtype=column.codes.dtype)
        return column.codes == levels[:, None]

    def is_sparse(self, coding: Coding) -> bool:
        """Whether a term is wide and has at most one entry in each row."""
        return coding.stop - coding.start > _SPARSE_WIDTH and all(
            part.first_level is not None or part.width == 1 for part in coding.parts
        )

    @cached_property
    def _dense_at(self) -> Ints | None:
        if self.n_rows < _SPARSE_ROWS:
            return None
        sparse = [i for i, coding in enumerate(self.design.codings) if self.is_sparse(coding)]
        if not sparse:
            return None
        return frozen(np.delete(np.arange(self.width), self.design.columns_of(sparse)))

    def _entries(self, coding: Coding, where: Rows) -> tuple[Any, Any]:
        """The column and the value of each row's one entry in a sparse term."""
        index: Any = coding.start
        value: Any = 1.0
        stride = 1
        for part in coding.parts:
            column = self._column(part.variable, where)
            if isinstance(column, Factor):
                level = column.codes.astype(np.int32) - (part.first_level or 0)
                index, value = index + stride * np.maximum(level, 0), value * (level >= 0)
            else:
                value = value * numbers(column)
            stride *= part.width
        return index, value


def _sparse(entries: Sequence[tuple[Any, Any]], width: int) -> Any:
    from scipy.sparse import csr_array

    indices, values = (np.stack(part, axis=1) for part in zip(*entries, strict=True))
    starts = np.arange(0, indices.size + 1, len(entries), dtype=np.int32)
    return csr_array((values.ravel(), indices.ravel(), starts), shape=(len(indices), width))
