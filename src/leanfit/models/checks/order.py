"""Read the `order` argument of `check`."""

import re
from typing import Any

import numpy as np

from leanfit.data import Column, Factor, Table, as_column
from leanfit.data.columns import is_missing
from leanfit.design import Frame
from leanfit.diagnostics.independence import Order
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.numerics.arrays import Ints

_FEW_TIES = 0.25  # of the rows
_SORTS_BY_TIME = re.compile(r"\d{4}[-/ ]?(\d\d|Q\d|W\d\d)|\d\d:\d\d")


def order_of(frame: Frame, order: Any) -> Order | None:
    """The sequence of the frame's rows. Those without a place in it are left out."""
    if order is not None and order is not False:
        frame.require_held("A check of their sequence", "Leave out `order`.")
    return order_in(frame.table, frame.positions, order)


def order_in(table: Table, positions: Ints, order: Any) -> Order | None:
    """The same for the rows at these positions in a table."""
    if order is None or isinstance(order, bool | np.bool_):
        return Order(np.arange(len(positions)), "the table's order") if order else None
    name = quoted([order if isinstance(order, str) else "order"])
    column = _column(table, order)[positions]
    if isinstance(column, Factor) and not (
        column.ordered or all(map(_SORTS_BY_TIME.match, column.levels))
    ):
        raise LeanfitError(
            f"{name} is text, which has no sequence. Give `order` numbers or dates, "
            "or `True` if the rows already stand in order."
        )
    values = column.codes if isinstance(column, Factor) else column
    rows = np.flatnonzero(~is_missing(column))
    rows = rows[values[rows].argsort(kind="stable")]
    is_tied = values[rows[1:]] == values[rows[:-1]]
    if is_tied.all():
        raise LeanfitError(f"{name} does not vary among the rows used, so it cannot order them.")
    phrase = f"the order of {name}" if isinstance(order, str) else "the order given"
    if is_tied.mean() <= _FEW_TIES:
        return Order(rows, phrase)
    # Left as they stand, many ties would bring back whatever the table happens to be sorted by.
    rows = np.random.default_rng(0).permutation(rows)
    return Order(rows[values[rows].argsort(kind="stable")], f"{phrase}, with ties shuffled")


def _column(table: Table, order: Any) -> Column:
    if isinstance(order, str):
        if order not in table:
            raise LeanfitError(table.describe_absent(order))
        return table[order]
    if not hasattr(order, "__len__"):
        raise LeanfitError("`order` must be a column's name, a value for each row, or `True`.")
    column = as_column(table.aligned(order, "order"), "order")
    if len(column) != table.n_rows:
        raise LeanfitError(
            f"`order` has {counted(len(column), 'value')}, "
            f"but the table has {counted(table.n_rows, 'row')}."
        )
    return column
