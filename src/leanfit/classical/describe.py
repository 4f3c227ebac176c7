"""Descriptive statistics for a table's columns, overall or by group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leanfit.classical.describe_columns import (
    Grouping,
    chosen_columns,
    finite_numbers,
    grouping,
    names_in,
    table_of,
    time_columns,
)
from leanfit.classical.describe_result import Description
from leanfit.classical.describe_tables import Summaries
from leanfit.data import Factor, Table
from leanfit.design.rows import subset_mask
from leanfit.errors import LeanfitError, counted, quoted, require_probability, warn
from leanfit.numerics.segments import summarise
from leanfit.numerics.threads import in_parallel
from leanfit.results import recorded

_BATCH_CELLS = 200_000  # Short columns are summarised together, and long ones side by side.


@recorded
def describe(
    data: Any,
    by: str | Sequence[str] | None = None,
    columns: str | Sequence[str] | None = None,
    level: float = 0.95,
    subset: Any = None,
) -> Description:
    """Summarise each column: its centre, spread and shape, or the counts of its levels.

    Args:
        data: A table, or one array.
        by: The column or columns whose levels split the rows into groups.
        columns: The columns to describe. By default, all but those in `by`.
        level: The confidence level for each mean.
        subset: A condition on the table's rows.
    """
    level, table = require_probability("level", level), table_of(data)
    if not table.n_rows:
        raise LeanfitError("There are no rows to describe.")
    groups = grouping(table, [] if by is None else names_in("by", by), subset_mask(subset, table))
    found, skipped = chosen_columns(table, columns)
    names = [name for name in found if name not in groups.levels]
    if not names:
        raise LeanfitError(
            "There are no columns to describe" + (", apart from `by`." if by else ".")
        )
    factors = {name: column for name in names if isinstance(column := found[name], Factor)}
    measures = [name for name in names if name not in factors]
    dates, durations = time_columns(table, measures)
    notes = []
    if skipped:
        notes.append(f"Left out for holding neither numbers, text nor dates: {quoted(skipped)}.")
    if groups.n_unplaced:
        notes.append(
            f"Left out for a missing {quoted(groups.levels, 'or')}: "
            f"{counted(groups.n_unplaced, 'row')}."
        )
    numeric = _summaries(table, [name for name in measures if name not in dates], groups, level)
    warn(notes)
    return Description(
        table,
        groups,
        level,
        numeric,
        _summaries(table, dates, groups, level),
        tuple(factors),
        tuple(durations),
        tuple(notes),
    )


def _summaries(table: Table, names: Sequence[str], groups: Grouping, level: float) -> Summaries:
    def of_batch(batch: Sequence[str]) -> dict[str, Any]:
        values = np.concatenate([finite_numbers(table, name, groups.rows) for name in batch])
        return summarise(values, np.tile(groups.sizes, len(batch)), level)

    if not names:
        return Summaries((), {})
    step = max(1, _BATCH_CELLS // table.n_rows)
    parts = in_parallel(of_batch, [names[k : k + step] for k in range(0, len(names), step)])
    if len(parts) == 1:
        return Summaries(tuple(names), parts[0])
    return Summaries(
        tuple(names), {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    )
