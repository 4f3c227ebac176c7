"""What every streamed table offers: some work on each chunk, with the results merged."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from leanfit.data.streams.checksums import Checksum, added, checksums, require_same
from leanfit.data.table import Table
from leanfit.display.progress import Progress

_Out = TypeVar("_Out")
Merge: TypeAlias = Callable[[Sequence[_Out]], _Out]

HELD_CELLS = 32_000_000  # A table up to this size is read whole.
CHUNK_CELLS = 4_000_000
FAN_IN = 16  # results that are merged at once


@dataclass(frozen=True)
class Job(Generic[_Out]):
    """One pass. Work gives None for a chunk that has nothing to add."""

    work: Callable[[Table], _Out | None]
    merge: Merge[_Out]
    columns: Sequence[str]

    def run(self, table: Table) -> tuple[_Out | None, dict[str, Checksum]]:
        return (self.work(table) if table.n_rows else None), checksums(table)

    def join(
        self, done: Sequence[tuple[_Out | None, dict[str, Checksum]]]
    ) -> tuple[_Out | None, dict[str, Checksum]]:
        sums = added([each for _, each in done])
        results = [result for result, _ in done if result is not None]
        return (self.merge(results) if results else None), sums


class Chunks(ABC):
    """Holds no rows. Every pass must find the same values as the passes before it."""

    def __init__(self, name: str, names: Sequence[str], n_rows: int) -> None:
        self.name = name  # for messages
        self.names = tuple(names)
        self.n_rows = n_rows
        self._seen: dict[str, Checksum] = {}

    def fold(
        self, work: Callable[[Table], _Out | None], merge: Merge[_Out], columns: Sequence[str]
    ) -> _Out | None:
        """Merge, in order, what `work` makes of each chunk of these columns."""
        result, sums = self._run(Job[_Out](work, merge, self._among(columns)))
        require_same(self._seen, sums, self.name)
        return result

    def tables(self, columns: Sequence[str]) -> Iterator[Table]:
        """Each chunk in turn, in this process."""
        self.require_unchanged()
        first = 0
        with Progress() as progress:
            for table in self._read(self._among(columns)):
                progress.advance(f"Reading {self.name}", first, self.n_rows)
                yield placed(table, first)
                first += table.n_rows
        self.require_unchanged()

    def head(self) -> Table:
        """The first chunk, with every column."""
        return placed(next(self._read(self.names)), 0)

    def whole(self) -> Table:
        """All the rows at once, for an analysis that cannot stream."""
        first, *others = self.tables(self.names)
        table = first.followed_by(others)
        table.origins = None
        return table

    def require_unchanged(self) -> None:
        """Raise if that can be told without reading the rows."""
        return

    def reads(self, file: Path) -> bool:
        """Whether the rows are known to come from this file."""
        return False

    def _among(self, columns: Sequence[str]) -> list[str]:
        wanted = set(columns)
        return [name for name in self.names if name in wanted] or list(self.names[:1])

    def _run(self, job: Job[_Out]) -> tuple[_Out | None, dict[str, Checksum]]:
        done = []
        for table in self.tables(job.columns):
            done.append(job.run(table))
            if len(done) == FAN_IN:
                done = [job.join(done)]
        return job.join(done)

    @abstractmethod
    def _read(self, columns: Sequence[str]) -> Iterator[Table]:
        """At least one chunk, even if there are no rows."""


def placed(table: Table, first: int) -> Table:
    """A chunk that knows where it starts."""
    table.origins = np.arange(first, first + table.n_rows)
    return table


def rows_per_chunk(n_columns: int) -> int:
    return max(CHUNK_CELLS // max(n_columns, 8), 1_000)
