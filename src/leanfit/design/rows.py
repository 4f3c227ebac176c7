"""Decide which rows a model uses: its subset, its weights, and values that are missing or bad."""

import math
import re
from collections.abc import Container, Iterable, Iterator
from typing import Any

import numpy as np

from leanfit.data import Column, Factor, Table, as_column
from leanfit.data.columns import is_missing, level_label
from leanfit.design.evaluate import Evaluator
from leanfit.design.transforms import Learned
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.formula import parse_expression
from leanfit.formula.syntax import Call, Name, Node
from leanfit.numerics.arrays import Bools, Floats, quiet

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_FEW_NUMBERS = 10


def require_columns(nodes: Iterable[Node], table: Table) -> None:
    for name in (name for node in nodes for name in node.names()):
        if name.name not in table and name.name != "pi":
            raise name.span.error(table.describe_absent(name.name))


def subset_mask(subset: Any, table: Table, learned: Learned | None = None) -> Bools | None:
    """The rows that a condition or a mask picks. A row where it is missing is not picked.

    With `learned`, the table is one chunk of many, and need have no such row.
    """
    if subset is None:
        return None
    column = _per_row(subset, table, "subset", learned)
    if not (isinstance(column, Factor) and column.is_boolean):
        raise LeanfitError('`subset` must be true or false for each row, as in "age >= 18".')
    if not (mask := column.codes == 1).any() and learned is None:
        raise LeanfitError("`subset` picks no rows.")
    return np.asarray(mask)


def weight_values(
    weights: Any, table: Table, subset: Bools | None, learned: Learned | None = None
) -> Floats | None:
    """A weight for each row of the table, which may be missing."""
    if weights is None:
        return None
    column = _per_row(weights, table, "weights", learned)
    if isinstance(column, Factor) and not column.is_boolean:
        raise LeanfitError("`weights` must be numbers, not text.")
    values = np.array(numbers(column))
    is_bad = (values < 0) | np.isinf(values)
    if (is_bad := is_bad if subset is None else is_bad & subset).any():
        row = int(is_bad.argmax())
        raise LeanfitError(
            f"Weights must be finite and not negative, but row {table.row_label(row)} has "
            f"{values[row]:g}."
        )
    return values


def expression_of(given: str, names: Container[str]) -> Node:
    return Name(given) if given in names else parse_expression(given)


def _per_row(given: Any, table: Table, argument: str, learned: Learned | None) -> Column:
    """A column's name, an expression in the columns, or the values themselves."""
    if isinstance(given, str):
        node = expression_of(given, table)
        column = Evaluator(table, learned or {}, learning=learned is None).column(node)
        if not isinstance(column, Factor) and column.ndim > 1:
            raise node.span.error(f"`{argument}` must be one column.")
        return column
    column = as_column(table.aligned(given, argument), argument)
    if len(column) != table.n_rows:
        raise LeanfitError(
            f"`{argument}` has {counted(len(column), 'value')}, "
            f"but the table has {counted(table.n_rows, 'row')}."
        )
    return column


def unusable_rows(column: Column) -> Bools | None:
    """The rows whose value is missing or infinite, or None if there are none."""
    if isinstance(column, Factor):
        return column.codes < 0 if column.codes.min(initial=0) < 0 else None
    if column.dtype.kind != "f":
        return None
    if column.ndim == 1 and math.isfinite(np.vdot(column, column)):  # the quickest, and silent
        return None
    is_bad = np.asarray(np.atleast_2d(~np.isfinite(column)).any(axis=0))
    return is_bad if is_bad.any() else None


def gaps_behind(
    node: Node, column: Column, is_bad: Bools, table: Table
) -> Iterator[tuple[str, Bools]]:
    """For each column that a variable reads, the unusable rows where that column is missing."""
    if isinstance(node, Name):
        yield node.name, is_missing(column)
        return
    for name in dict.fromkeys(name.name for name in node.names() if name.name in table):
        yield name, is_bad & is_missing(table[name])


def undefined(node: Node, is_bad: Bools, evaluator: Evaluator) -> LeanfitError:
    """The error for a variable that is infinite or undefined on rows where nothing is missing."""
    row, table = int(is_bad.argmax()), evaluator.table
    others = int(is_bad.sum()) - 1
    where = f"row {table.row_label(row)}" + (f" and {others:,} more" if others else "")
    where += " nearby" * bool(others and table.origins is not None)

    @quiet
    def value_of(part: Node) -> Any:
        if not any(name.name in table for name in part.names()):
            return 0.0
        try:
            column = evaluator.column(part, np.array([row]))
        except LeanfitError:
            return 0.0
        return 0.0 if isinstance(column, Factor) else column.sum()

    cause = next((part for part in node.walk() if not np.isfinite(value_of(part))), node)
    if isinstance(cause, Name):
        message = f"Column `{cause.name}` is infinite in {where}. Correct it, or make it missing."
    elif isinstance(cause, Call) and cause.function.startswith("log") and cause.arguments:
        argument = cause.arguments[0]
        value = value_of(argument)
        is_plain_zero = value == 0 and cause.function != "logit"
        fix = f"Use `log1p({argument})`, or leave" if is_plain_zero else "Leave"
        message = (
            f"{quoted([cause])} needs the log of zero or less: {quoted([argument])} is "
            f"{level_label(float(value))} in {where}. {fix} such rows out with `subset`."
        )
    else:
        message = (
            f"{quoted([cause])} is infinite or undefined in {where}. "
            "Change the transform, or leave such rows out with `subset`."
        )
    return cause.span.error(message)


def refuse_stray_text(node: Node, factor: Factor, table: Table) -> None:
    """Refuse a column of numbers that a few cells have turned into a factor of many levels."""
    if not isinstance(node, Name) or factor.ordered or len(factor.levels) <= _FEW_NUMBERS:
        return
    strays = [code for code, level in enumerate(factor.levels) if not _NUMBER.fullmatch(level)]
    if strays and len(strays) <= len(factor.levels) / 4:
        row = int(np.isin(factor.codes, strays).argmax())
        raise node.span.error(
            f"`{node.name}` looks like numbers, but row {table.row_label(row)} holds "
            f"`{factor.levels[factor.codes[row]]}`. Correct or empty that cell, or write "
            f"`factor({node})` if these are categories."
        )
