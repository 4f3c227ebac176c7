"""The correlations between all pairs of a table's columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.correlation_result import COEFFICIENTS
from leanfit.classical.correlations_result import Correlations
from leanfit.classical.describe_columns import chosen_columns, finite_numbers
from leanfit.classical.samples import Variable, is_constant, measured
from leanfit.data import Data, Factor, Table, as_table
from leanfit.design.rows import subset_mask
from leanfit.errors import (
    LeanfitError,
    counted,
    quoted,
    require_choice,
    require_probability,
    warn,
)
from leanfit.kernels.relations import find_relations
from leanfit.numerics import pairwise
from leanfit.numerics.arrays import Bools, Floats
from leanfit.prose.relations import relation_notes
from leanfit.results import recorded

if TYPE_CHECKING:
    pass


@recorded
def correlations(
    data: Data,
    method: str = "pearson",
    columns: Sequence[str] | None = None,
    alpha: float = 0.05,
    subset: Any = None,
) -> Correlations:
    """Correlate every pair of columns, each on the rows where both have a value.

    Args:
        data: The table.
        method: `"pearson"`, or `"spearman"` or `"kendall"`, which also take ordered factors.
        columns: The columns to use. By default, all that the method can take.
        alpha: The level at which Holm's p-values are judged.
        subset: A condition on the table's rows.
    """
    method, alpha = (
        require_choice("method", method, COEFFICIENTS),
        require_probability("alpha", alpha),
    )
    table = as_table(data)
    values, skipped, notes = _varying_columns(
        table, columns, method != "pearson", subset_mask(subset, table)
    )
    names, arrays = tuple(values), list(values.values())
    moments = pairwise.moments(arrays)
    estimates, p = pairwise.pair_tests(arrays, moments, method)
    relations = tuple(find_relations(arrays, moments.n.diagonal()))
    notes += relation_notes(relations, names)
    if n_lacking := int(np.isnan(estimates).sum()):
        notes.append(
            f"There is no correlation for {counted(n_lacking, 'pair')} of columns, which share "
            "fewer than 3 rows or do not both vary in them."
        )
    warn(notes)
    return Correlations(
        type(table),
        method,
        alpha,
        names,
        moments,
        estimates,
        p,
        relations,
        tuple(skipped),
        tuple(notes),
    )


def _varying_columns(
    table: Table, wanted: Sequence[str] | None, as_ranks: bool, picked: Bools | None
) -> tuple[dict[str, Floats], list[str], list[str]]:
    """The columns to correlate, those that are not numbers, and notes on any others."""
    found, skipped = chosen_columns(table, wanted)
    values, flat = {}, []
    for name, column in found.items():
        if not isinstance(column, Factor):
            each = finite_numbers(table, name, picked)
        elif wanted is not None or column.is_boolean or (as_ranks and column.ordered):
            each = _scores(Variable(name, column if picked is None else column[picked]), as_ranks)
        else:
            skipped.append(name)
            continue
        if _varies(each[:100]) or _varies(each):
            values[name] = each
        else:
            flat.append(name)
    notes = (
        [f"Left out for being constant or having fewer than 3 values: {quoted(flat)}."]
        if flat
        else []
    )
    if len(values) < 2:
        has = f"there is only {quoted(values)}" if values else "there are none"
        raise LeanfitError(
            " ".join([f"Correlations need two numeric columns that vary, but {has}.", *notes])
        )
    return values, skipped, notes


def _scores(variable: Variable, as_ranks: bool) -> Floats:
    if isinstance(variable.column, Factor) and variable.column.ordered and not as_ranks:
        raise LeanfitError(f'`{variable.name}` is an ordered factor, so use `method="spearman"`.')
    return measured([variable], as_ranks)[0][0]


def _varies(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return len(present) > 2 and not is_constant((present.max() - present.min()) / 2, present[0])
