"""A Polars query, which is run again for each pass."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from leanfit.data.polars_table import PolarsTable
from leanfit.data.streams.chunks import HELD_CELLS, Chunks, placed, rows_per_chunk
from leanfit.data.table import Table
from leanfit.errors import LeanfitError


def of_query(query: pl.LazyFrame, chunk_rows: int | None = None) -> Table | Chunks:
    """The query's result if that is small, unless a size of chunk is given."""
    with _explained():
        names = query.collect_schema().names()
        n_rows = query.select(pl.len()).collect(engine="streaming").item()
        if not n_rows or (chunk_rows is None and n_rows * len(names) <= HELD_CELLS):
            return PolarsTable(query.collect())
    return _Query(query, names, n_rows, chunk_rows or rows_per_chunk(len(names)))


def collected(query: pl.LazyFrame) -> pl.DataFrame:
    with _explained():
        return query.collect()


class _Query(Chunks):
    def __init__(self, query: pl.LazyFrame, names: list[str], n_rows: int, size: int) -> None:
        super().__init__("the lazy table", names, n_rows)
        self._query, self._size = query, size

    def _read(self, columns: Sequence[str]) -> Iterator[Table]:
        with _explained():
            # By position, as Polars would take a name such as `*` for a pattern.
            wanted = self._query.select(pl.nth([self.names.index(name) for name in columns]))
            for chunk in wanted.collect_batches(chunk_size=self._size):
                yield PolarsTable(chunk, is_own=True)

    def head(self) -> Table:
        with _explained():
            first = self._query.head(self._size).collect(engine="streaming")
        return placed(PolarsTable(first, is_own=True), 0)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise LeanfitError(f"The lazy table cannot be collected: {reason}") from None
