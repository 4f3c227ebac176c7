"""Rows of `[1 | X | y]`, built and used a cache-sized block at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.threads import in_parallel, n_threads

_Out = TypeVar("_Out")

_BLOCK_CELLS = 500_000
_MOST_ROWS = 65_536
_ROWS_PER_THREAD = 16_384


@dataclass
class Block:
    """Some rows of the matrix, transposed so that each of its columns is contiguous.

    The indicators of a factor with many levels are in `sparse`, a SciPy array of the full width,
    and then `dense_at` says which columns `dense` holds.
    """

    rows: slice
    dense: Floats
    weights: Floats | None = None
    sparse: Any = None
    dense_at: Ints | None = None

    def weighted(self) -> "Block":
        """Multiply each row, in place, by the root of its weight."""
        if self.weights is not None:
            root = np.sqrt(self.weights)
            self.dense *= root
            if self.sparse is not None:
                self.sparse.data *= np.repeat(root, np.diff(self.sparse.indptr))
            self.weights = None
        return self

    def cross_product(self) -> Floats:
        inner = self.dense @ self.dense.T
        if self.dense_at is None:
            return inner
        product: Floats = (self.sparse.T @ self.sparse).toarray()
        mixed = self.sparse.T @ self.dense.T
        product[:, self.dense_at] += mixed
        product[self.dense_at] += mixed.T
        product[np.ix_(self.dense_at, self.dense_at)] = inner
        return product

    def combine(self, coefficients: Floats) -> Floats:
        """A linear combination of the columns, or one for each row of `coefficients`."""
        if self.dense_at is None:
            return coefficients @ self.dense
        combined: Floats = coefficients[..., self.dense_at] @ self.dense
        combined += (self.sparse @ coefficients.T).T
        return combined

    def quadratic(self, matrix: Floats) -> Floats:
        """x'Mx for each row x of a sparse block, from only the entries that it has."""
        at, dense = self.dense_at, self.dense
        mixed = matrix[at][:, at] @ dense + 2 * (self.sparse @ matrix[:, at]).T
        sums: Floats = np.einsum("ij,ij->j", mixed, dense)
        # Every row has one stored entry for each sparse term.
        columns, values = (
            part.reshape(len(sums), -1) for part in (self.sparse.indices, self.sparse.data)
        )
        for column, value in zip(columns.T, values.T, strict=True):
            sums += value * (matrix[column[:, None], columns] * values).sum(axis=1)
        return np.maximum(sums, 0.0)

    def pieces(self, size: int) -> Iterator["Block"]:
        """The block as smaller, dense ones, without weights."""
        columns, first, size = self.columns(), self.rows.start, max(size, 64)
        for start in range(0, columns.shape[1], size):
            piece = columns[:, start : start + size]
            yield Block(slice(first + start, first + start + piece.shape[1]), piece)

    def columns(self) -> Floats:
        """Every column, dense."""
        if self.dense_at is None:
            return self.dense
        columns: Floats = self.sparse.T.toarray()
        columns[self.dense_at] = self.dense
        return columns


class RowSource(Protocol):
    """Whatever can build any block of a matrix whose first column is 1 and last the response."""

    @property
    def n_rows(self) -> int: ...

    @property
    def width(self) -> int: ...

    @property
    def dense_width(self) -> int: ...

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        """These rows, less `shift`, built in `buffer`. Indicator columns are never shifted."""

    @property
    def shiftable(self) -> Bools:
        """The columns that a shift may apply to."""


class Parts(Protocol):
    """Rows that may be spread over many sources, not all at hand at once."""

    def fold(self, work: Callable[[Any], _Out], merge: Callable[[Sequence[_Out]], _Out]) -> _Out:
        """Merge, in order, what `work` makes of each source."""


@dataclass(frozen=True)
class Wrapper:
    """The start of a source that changes another's blocks."""

    inner: RowSource

    @property
    def n_rows(self) -> int:
        return self.inner.n_rows

    @property
    def width(self) -> int:
        return self.inner.width

    @property
    def dense_width(self) -> int:
        return self.inner.dense_width

    @property
    def shiftable(self) -> Bools:
        return self.inner.shiftable


@quiet
def centred(source: RowSource, rows: slice) -> tuple[Block, Floats]:
    """Some rows less their means, and that shift."""
    shift = np.zeros(source.width)
    n_rows = len(range(source.n_rows)[rows])
    block = source.block(rows, shift, np.empty((source.dense_width, n_rows)))
    at = slice(None) if block.dense_at is None else block.dense_at
    shift[at] = means = np.add.reduce(block.dense, axis=1) * source.shiftable[at] / n_rows
    block.dense -= means[:, None]
    return block, shift


def scan(
    source: RowSource,
    shift: Floats,
    consume: Callable[[Iterator[Block]], _Out],
    full_width: bool = False,
) -> list[_Out]:
    """Give each thread's consumer the blocks of one run of rows, and return what each made.

    A block lasts until the next is built. Say `full_width` if the consumer makes it dense.
    """
    n_rows = source.n_rows
    width = source.width if full_width else source.dense_width
    size = max(min(_BLOCK_CELLS // width, _MOST_ROWS), 2 * source.width)
    n_runs = max(1, min(n_threads(), n_rows // min(size, _ROWS_PER_THREAD)))

    def blocks(first: int, last: int) -> Iterator[Block]:
        buffer = np.empty(source.dense_width * min(size, last - first))
        for start in range(first, last, size):
            stop = min(start + size, last)
            space = buffer[: source.dense_width * (stop - start)].reshape(-1, stop - start)
            yield source.block(slice(start, stop), shift, space)

    @quiet
    def run(number: int) -> _Out:
        return consume(blocks(n_rows * number // n_runs, n_rows * (number + 1) // n_runs))

    return in_parallel(run, range(n_runs))


def per_row(
    source: RowSource, shift: Floats, measure: Callable[[Block], Floats], full_width: bool = False
) -> Floats:
    """A value for each row, measured block by block."""
    values = np.empty(source.n_rows)

    def fill(blocks: Iterator[Block]) -> None:
        for block in blocks:
            values[block.rows] = measure(block)

    scan(source, shift, fill, full_width)
    return values


def total(
    source: RowSource, shift: Floats, measure: Callable[[Block], Floats], full_width: bool = False
) -> Floats:
    """The sum over all blocks of a measure."""
    return np.asarray(sum(scan(source, shift, lambda run: sum(map(measure, run)), full_width)))
