"""The columns and groups of a table that is described as a whole."""

import datetime
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from leanfit.data import Column, Table, as_table
from leanfit.data.columns import as_factor, warn_of_case
from leanfit.data.polars_table import PolarsTable
from leanfit.data.sources import is_table, kind_of
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError, quoted
from leanfit.numerics.arrays import Bools, Floats, Ints, quiet


def table_of(data: Any) -> Table:
    """A table as it is, or one array as a table of one column."""
    if is_table(data) or isinstance(data, str) or not hasattr(data, "__len__"):
        return as_table(data)
    name = str(getattr(data, "name", None) or "x")
    return as_table({name: data} if kind_of(data) is PolarsTable else data.to_frame(name))


def names_in(argument: str, given: Any) -> list[str]:
    """One name or several, as a list."""
    names = [given] if isinstance(given, str) or not hasattr(given, "__iter__") else list(given)
    if not all(isinstance(name, str) for name in names):
        raise LeanfitError(f"`{argument}` must be the name of a column, or a list of names.")
    return list(dict.fromkeys(names))


def chosen_columns(table: Table, wanted: Any) -> tuple[dict[str, Column], list[str]]:
    """The wanted columns. By default, all that can be used, and the names of the rest."""
    names = table.names if wanted is None else names_in("columns", wanted)
    table.prepare(names)
    found, skipped = {}, []
    for name in names:
        try:
            found[name] = table[name]
        except LeanfitError:
            if wanted is not None:
                raise
            skipped.append(name)
    return found, skipped


@quiet
def finite_numbers(table: Table, name: str, rows: Any) -> Floats:
    """A numeric column on some rows, or on all of them. It may have gaps but no infinity."""
    whole = numbers(table[name])
    values = whole if rows is None else whole[rows]
    if not np.isfinite(values @ values) and (is_infinite := np.isinf(values)).any():
        places = np.arange(len(whole))[slice(None) if rows is None else rows]
        row = table.row_label(int(places[is_infinite].min()))
        raise LeanfitError(
            f"Column `{name}` is infinite in row {row}. Correct it, or make it missing."
        )
    return values


def time_columns(table: Table, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """Of some columns that read as numbers of days or otherwise, the dates and the durations."""
    types = dict(zip(table.names, table.native.dtypes, strict=True))
    dates, durations = [], []
    for name in names:
        if getattr(types[name], "kind", "") in ("f", "i"):
            continue
        text = str(types[name]).lower()
        if text == "object":
            cells = table.native.iloc[:, table.names.index(name)].dropna()
            first = next(iter(cells), None)
            text = "date" if isinstance(first, datetime.date) else type(first).__name__.lower()
        if text.startswith(("date", "timestamp")):
            dates.append(name)
        elif text.startswith(("duration", "timedelta")):
            durations.append(name)
    return dates, durations


class Grouping(NamedTuple):
    """The rows in use, sorted by group. Without `by` there is one group."""

    levels: dict[str, list[str]]  # for each grouping column, its level in each group
    rows: Ints | None  # None for every row, in order
    sizes: Ints
    n_unplaced: int = 0

    @property
    def names(self) -> list[str]:
        return [", ".join(levels) for levels in zip(*self.levels.values(), strict=True)] or [""]

    @property
    def codes(self) -> Ints:
        return np.arange(len(self.sizes)).repeat(self.sizes)

    def of(self, column: Any) -> Any:
        return column if self.rows is None else column[self.rows]


def grouping(table: Table, by: Sequence[str], picked: Bools | None) -> Grouping:
    """The combinations of levels that occur. A row that lacks one of them is left out."""
    if not by:
        rows = None if picked is None else np.flatnonzero(picked)
        return Grouping({}, rows, np.array([table.n_rows if rows is None else len(rows)]))
    factors = [as_factor(table[name]) for name in by]
    for name, factor in zip(by, factors, strict=True):
        warn_of_case(name, factor)
    is_used = np.logical_and.reduce([factor.codes >= 0 for factor in factors])
    if picked is not None:
        is_used &= picked
    rows = np.flatnonzero(is_used)
    if not len(rows):
        raise LeanfitError(f"No row has a value of {quoted(by)}, so there are no groups.")
    rows = rows[np.lexsort([factor.codes[rows] for factor in reversed(factors)])]
    codes = [factor.codes[rows] for factor in factors]
    is_new = np.logical_or.reduce([each[1:] != each[:-1] for each in codes])
    starts = np.flatnonzero(np.append(True, is_new))
    levels = {
        name: [factor.levels[code] for code in each[starts].tolist()]
        for name, factor, each in zip(by, factors, codes, strict=True)
    }
    n_picked = table.n_rows if picked is None else int(picked.sum())
    return Grouping(levels, rows, np.diff(starts, append=len(rows)), n_picked - len(rows))
