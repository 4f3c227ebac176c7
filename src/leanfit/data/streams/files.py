"""One large file, or several that a pattern names, as parts that can each be read alone."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

import polars as pl

from leanfit.data.files.content import is_compressed
from leanfit.data.files.delimited import read_delimited
from leanfit.data.files.formats import explained, reader_of
from leanfit.data.files.options import Account
from leanfit.data.files.typed import read_arrow, read_parquet, retyped
from leanfit.data.polars_table import PolarsTable
from leanfit.data.streams.checksums import Checksum, changed
from leanfit.data.streams.chunks import HELD_CELLS, Chunks, Job, rows_per_chunk
from leanfit.data.streams.text import Cursor, require_same_names, text_parts
from leanfit.data.table import Table

_Out = TypeVar("_Out")

_HELD_BYTES = 256 << 20  # of text
_EXPANSION = 4  # what compressed text usually grows by


class Part(Protocol):
    @property
    def n_rows(self) -> int: ...

    def read(self, columns: Sequence[str], cursor: Cursor) -> pl.DataFrame: ...


class FileChunks(Chunks):
    def __init__(
        self, files: Sequence[Path], account: Account, chunk_rows: int | None, scheduler: str | None
    ) -> None:
        self._stamps = {file: _stamp(file) for file in files}
        self._faults, self._scheduler = account.faults, scheduler
        self._parts: Sequence[Part]
        with explained(account.name):
            if reader_of(files[0], account.options) is read_delimited:
                names, self._parts = text_parts(files, account, chunk_rows)
            else:
                names, self._parts = _typed_parts(files, account, chunk_rows)
        super().__init__(f"`{account.name}`", names, sum(part.n_rows for part in self._parts))

    def require_unchanged(self) -> None:
        for file, stamp in self._stamps.items():
            if _stamp(file) != stamp:
                raise changed(f"`{file}`")

    def reads(self, file: Path) -> bool:
        return file.exists() and any(map(file.samefile, self._stamps))

    def _read(self, columns: Sequence[str]) -> Iterator[Table]:
        return _tables(self.name, self._faults, columns, self._parts)

    def _run(self, job: Job[_Out]) -> tuple[_Out | None, dict[str, Checksum]]:
        if self._scheduler is None:
            return super()._run(job)
        from leanfit.data.streams.cluster import run_on_dask

        self.require_unchanged()
        load = partial(_table, self.name, self._faults, job.columns)
        sizes = [part.n_rows for part in self._parts]
        done = run_on_dask(job, load, self._parts, sizes, self._scheduler)
        self.require_unchanged()
        return done


def is_large(files: Sequence[Path], account: Account) -> bool:
    """Whether the table is better streamed than held, judged without reading it."""
    reader = reader_of(files[0], account.options)
    with explained(account.name):
        if _scan_of(files[0], account) is not None:
            scans = [scan for file in files if (scan := _scan_of(file, account)) is not None]
            return sum(map(_n_rows, scans)) * len(scans[0].collect_schema()) > HELD_CELLS
        size = sum(file.stat().st_size * _EXPANSION ** is_compressed(file) for file in files)
    return size > _HELD_BYTES and (reader is read_delimited or len(files) > 1)


def _tables(
    name: str, faults: dict[str, str], columns: Sequence[str], parts: Sequence[Part]
) -> Iterator[Table]:
    with closing(Cursor()) as cursor:
        for part in parts:
            with explained(name.strip("`")):
                rows = part.read(columns, cursor)
            yield PolarsTable(rows, faults, is_own=True)


def _table(name: str, faults: dict[str, str], columns: Sequence[str], part: Part) -> Table:
    (table,) = _tables(name, faults, columns, [part])
    return table


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        found = file.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns


@dataclass(frozen=True)
class _Slice:
    """Some rows of a file that states its own types, or all of one that cannot be read in part."""

    file: Path
    account: Account
    first: int
    n_rows: int

    def read(self, columns: Sequence[str], cursor: Cursor) -> pl.DataFrame:
        account = self.account.for_part(self.first)
        if (scan := _scan_of(self.file, account)) is None:
            table = reader_of(self.file, account.options)(self.file, account)
        else:
            names = scan.collect_schema().names()
            needed = {*columns, *account.options.types, *account.options.merge_case}
            wanted = pl.nth([at for at, name in enumerate(names) if name in needed])
            table = retyped(scan.select(wanted).slice(self.first, self.n_rows).collect(), account)
        account.require_read(columns)
        return table[list(columns)]


def _typed_parts(
    files: Sequence[Path], account: Account, chunk_rows: int | None
) -> tuple[list[str], list[_Slice]]:
    headers, parts = {}, []
    for file in files:
        own = replace(account, name=str(file)) if len(files) > 1 else account
        if (scan := _scan_of(file, own)) is None:
            table = reader_of(file, own.options)(file, own.for_part(0))
            headers[file], n_rows, size = table.columns, table.height, max(table.height, 1)
        else:
            headers[file], n_rows = scan.collect_schema().names(), _n_rows(scan)
            size = chunk_rows or rows_per_chunk(len(headers[file]))
        starts = range(0, max(n_rows, 1), size)
        parts += [_Slice(file, own, at, min(size, n_rows - at)) for at in starts]
        require_same_names(headers[files[0]], headers[file], files[0], file)
    return headers[files[0]], parts


def _scan_of(file: Path, account: Account) -> pl.LazyFrame | None:
    reader = reader_of(file, account.options)
    if is_compressed(file) or reader not in (read_parquet, read_arrow):
        return None
    if reader is read_parquet:
        return pl.scan_parquet(file, glob=False, hive_partitioning=False)
    with file.open("rb") as stream:
        has_index = stream.read(6) == b"ARROW1"
    return pl.scan_ipc(file, glob=False, hive_partitioning=False) if has_index else None


def _n_rows(scan: pl.LazyFrame) -> int:
    return int(scan.select(pl.len()).collect().item())
