"""Write a table that comes in chunks, holding one at a time."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from leanfit.data.streams import Chunks
from leanfit.data.table import NativeTable
from leanfit.display.files import explained, replacing, require_writable
from leanfit.display.tables import to_csv
from leanfit.errors import LeanfitError


def beside(table: NativeTable, predicted: NativeTable) -> pl.DataFrame:
    """The rows with their predictions. The user's own columns keep their names."""
    rows, added = (
        each if isinstance(each, pl.DataFrame) else pl.from_pandas(each)
        for each in (table, predicted)
    )
    while clashes := set(added.columns) & set(rows.columns):
        added = added.rename({name: f".{name}" for name in clashes})
    return rows.hstack(added)


def write_tables(
    tables: Iterable[pl.DataFrame], path: str | os.PathLike[str], sources: Sequence[Chunks]
) -> Path:
    """A file already there is replaced once the new one is complete, unless it is being read."""
    target = require_writable(path)
    write = _WRITERS.get(target.suffix.lower())
    if write is None:
        raise LeanfitError(f"`{path}` must end in .csv or .parquet.")
    if any(source.reads(target) for source in sources):
        raise LeanfitError(f"`{path}` holds the data. Choose another name.")
    with explained(path), replacing(target) as draft:
        write(tables, draft)
    return target


def _write_csv(tables: Iterable[pl.DataFrame], draft: Path) -> None:
    with draft.open("w", encoding="utf-8", newline="") as file:
        for number, table in enumerate(tables):
            file.write(to_csv(table.to_dict(), has_header=not number))


def _write_parquet(tables: Iterable[pl.DataFrame], draft: Path) -> None:
    """By way of a file for each chunk, as a later one may need a wider type."""
    with tempfile.TemporaryDirectory(prefix=".leanfit-", dir=draft.parent) as folder:
        parts = []
        for number, table in enumerate(tables):
            table.write_parquet(part := Path(folder) / str(number), compression="lz4")
            parts.append(pl.scan_parquet(part, glob=False, hive_partitioning=False))
        pl.concat(parts, how="vertical_relaxed").sink_parquet(draft)


_WRITERS = {".csv": _write_csv, ".parquet": _write_parquet}
