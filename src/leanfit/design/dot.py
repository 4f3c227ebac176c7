"""Decide which columns `.` stands for."""

import numpy as np

from leanfit.data import Column, Factor, Table
from leanfit.data.columns import is_missing
from leanfit.design.rows import refuse_stray_text
from leanfit.errors import LeanfitError, UnreadColumnError, quoted
from leanfit.formula.parser import Sides
from leanfit.formula.syntax import Call, Dot, Name, Node, is_bar
from leanfit.numerics.arrays import Bools

_FEWEST_ROW_NUMBERS = 8


def dot_columns(sides: Sides, table: Table, subset: Bools | None) -> tuple[list[str], list[str]]:
    """The columns for `.`, and notes on those left out. A column that is named is never vetted."""
    if not any(isinstance(node, Dot) for node in sides.right.walk()):
        return [], []
    response = {node.name for node in sides.left.names()} if sides.left else set()
    taken = response | _grouping_columns(sides.right)
    named = {node.name for node in sides.right.names()}
    table.prepare([name for name in table.names if name not in taken | named])
    columns, notes = [], []
    useless: dict[str, list[str]] = {}
    for name in table.names:
        if name in taken:
            continue
        if name not in named:
            if flaw := _flaw(table, name, subset):
                useless.setdefault(flaw, []).append(name)
                continue
            if _counts_rows(table[name]):
                notes.append(
                    f"{quoted([name])} looks like a row number, and `.` includes it. "
                    "Unless it measures something, such as time, subtract it in the formula."
                )
        columns.append(name)
    omitted = [f"`.` leaves out {quoted(names)}: {flaw}." for flaw, names in useless.items()]
    return columns, omitted + notes


def _grouping_columns(node: Node) -> set[str]:
    """The columns after the `|` of each random term. Within a call, `|` means "or"."""
    if is_bar(node):
        return {name.name for name in node.children[-1].names()}
    parts = () if isinstance(node, Call) else node.children
    return {name for part in parts for name in _grouping_columns(part)}


def _flaw(table: Table, name: str, subset: Bools | None) -> str | None:
    try:
        column = table[name] if subset is None else table[name][subset]
    except UnreadColumnError:
        raise
    except LeanfitError:
        return "neither numbers nor text"
    if isinstance(column, Factor):
        n_levels = len(column.used_levels())
        if n_levels > 2 and n_levels == np.count_nonzero(column.codes >= 0):
            refuse_stray_text(Name(name), column, table)
            return "a different text in every row"
        varies, is_empty = n_levels > 1, n_levels == 0
    elif len(column) > 1 and abs(float(column[0]) - float(column[-1])) > 0:
        return None
    else:
        present = column[~is_missing(column)]
        varies, is_empty = bool((present != present[:1]).any()), not len(present)
    return None if varies else "no values" if is_empty else "the same value in every row"


def _counts_rows(column: Column) -> bool:
    """Whether a column holds rising whole numbers from about 1, with few or none skipped."""
    if isinstance(column, Factor) or len(column) < _FEWEST_ROW_NUMBERS:
        return False
    first, last = float(column[0]), float(column[-1])
    if first not in (0, 1) or not len(column) - 1 <= last <= 1.25 * len(column):
        return False
    return bool((np.diff(column) >= 1).all() and (column % 1 == 0).all())
