"""Predict for a table of any size, into memory or into a file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeAlias

from leanfit.data import Chunks, Data, Table, as_rows
from leanfit.data.table import NativeTable
from leanfit.data.writing import beside, write_tables
from leanfit.design import Frame
from leanfit.design.streams.stream import columns_of

Destination: TypeAlias = str | os.PathLike[str] | None

INSTEAD_OF_AUGMENT = "Use `residuals` and `leverage`, or `predict(to=...)` for a file."


def predict_rows(
    frame: Frame, new: Data, to: Destination, predict: Callable[[Table], NativeTable]
) -> NativeTable | Path:
    """Without `new`, the rows are those of the fitted table."""
    own = frame.table if frame.stream is None else frame.stream.chunks
    rows = own if new is None else as_rows(new)
    if to is not None:
        tables = [rows] if isinstance(rows, Table) else rows.tables(rows.names)
        sources = [each for each in (own, rows) if isinstance(each, Chunks)]
        return write_tables((beside(table.native, predict(table)) for table in tables), to, sources)
    if isinstance(rows, Table):
        return predict(rows)
    return type(first := rows.head()).stack([*map(predict, _needed(frame, first, rows))])


def _needed(frame: Frame, first: Table, rows: Chunks) -> Iterator[Table]:
    formula = frame.design.formula
    columns = columns_of([*formula.predictors, *formula.offsets])
    is_whole = frame.table_weights is not None or not all(name in first for name in columns)
    return rows.tables(rows.names if is_whole else columns)
