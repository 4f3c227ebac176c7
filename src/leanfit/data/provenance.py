"""Which tables came from a file or a bundled data set, so that a report can say how to get them."""

import weakref
from typing import Any, NamedTuple

import polars as pl


class Source(NamedTuple):
    """The call that gave a table."""

    function: str
    name: str  # the path, or the data set's name
    options: dict[str, Any]
    assumptions: tuple[str, ...] = ()  # what the reader had to decide


# By the table's id, as a DataFrame has no hash. A clone shares the memory, and shows later edits.
_known: dict[int, tuple[Source, pl.DataFrame]] = {}
# A function that is given a path reads it itself, and so is the last to have read anything.
_latest: list[Source | None] = [None]


def remember(table: pl.DataFrame, source: Source) -> pl.DataFrame:
    if id(table) not in _known:
        weakref.finalize(table, _known.pop, id(table), None)
    _known[id(table)] = source, table.clone()
    remember_latest(source)
    return table


def remember_latest(source: Source) -> None:
    _latest[0] = source


def source_of(table: object) -> Source | None:
    """Where a table came from, unless it has been edited since; or how a path was just read."""
    if isinstance(table, str):
        latest = _latest[0]
        is_it = latest and latest.function != "dataset" and latest.name == table
        return latest if is_it and latest and not latest.options else None
    if not isinstance(table, pl.DataFrame) or id(table) not in _known:
        return None
    source, original = _known[id(table)]
    return source if table.equals(original) else None
