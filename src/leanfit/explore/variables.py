"""A variable as a chart sees it: a number for each row, and what those numbers stand for."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from leanfit.charts.description import date_label
from leanfit.charts.scales import Scale
from leanfit.classical.describe_columns import time_columns
from leanfit.data import Column, Factor, Table
from leanfit.data.columns import as_factor
from leanfit.display import number
from leanfit.errors import LeanfitError
from leanfit.formula.syntax import Name, Node, is_call
from leanfit.numerics.arrays import Bools, Floats, Ints, quiet

_HEAD = 500  # rows that are usually enough to show that a variable has many values


@dataclass(frozen=True, eq=False)
class Variable:
    """Levels stand at 0, 1, 2 and so on. NaN is a missing value."""

    name: str
    values: Floats
    levels: tuple[str, ...] = ()
    is_date: bool = False
    trials: Floats | None = None  # behind each value, if the values are shares

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: Ints | Bools | slice) -> "Variable":
        trials = None if self.trials is None else self.trials[rows]
        return replace(self, values=self.values[rows], trials=trials)

    @property
    def scale(self) -> Scale:
        return Scale(self.name, self.levels, self.is_date)

    @cached_property
    def codes(self) -> Ints:
        return self.values.astype(np.intp)

    @property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.levels))

    def has_at_most(self, count: int) -> bool:
        """Whether it takes no more than so many different values."""
        parts = (self.values[:_HEAD], self.values)
        return all(len(np.unique(part[~np.isnan(part)])) <= count for part in parts)

    def say(self, value: float, digits: int = 4) -> str:
        return date_label(value, bool(value % 1)) if self.is_date else number(value, digits)

    def as_levels(self) -> "Variable":
        """A level for each value that occurs."""
        if self.levels:
            is_used = self.counts > 0
            used = tuple(level for level, keep in zip(self.levels, is_used, strict=True) if keep)
            return _with_levels(self.name, (np.cumsum(is_used) - 1)[self.codes], used)
        factor = as_factor(self.values)
        levels = [self.say(float(v)) for v in factor.levels] if self.is_date else factor.levels
        return _with_levels(self.name, factor.codes, levels)

    def as_groups(self, most_values: int, n_ranges: int) -> "Variable":
        """Its levels, its values if they are few, or else ranges with about equally many rows."""
        if self.levels or self.has_at_most(most_values):
            return self.as_levels()
        ordered = np.sort(self.values)
        tops = ordered[np.arange(1, n_ranges) * len(ordered) // n_ranges - 1]
        # Where most rows share the highest value, it gets a range of its own.
        tops = np.unique(np.minimum(tops, ordered[ordered.searchsorted(ordered[-1]) - 1]))
        starts = [0, *ordered.searchsorted(tops, "right"), len(ordered)]
        ends = [float(ordered[at]) for start, stop in pairwise(starts) for at in (start, stop - 1)]
        texts = self._told_apart(ends)
        ranges = zip(texts[::2], texts[1::2], strict=True)
        levels = [low if low == high else f"{low} to {high}" for low, high in ranges]
        return _with_levels(self.name, tops.searchsorted(self.values), levels)

    def largest(self, most: int) -> Bools:
        """Which levels are among the `most` commonest."""
        return np.argsort(np.argsort(-self.counts, kind="stable")) < most

    def lumped(self, most: int) -> "Variable":
        """At most so many levels, of which the last gathers the rarest."""
        if len(self.levels) <= most:
            return self
        is_kept = self.largest(most - 1)
        kept = [self.levels[code] for code in np.flatnonzero(is_kept)]
        codes = np.where(is_kept, np.cumsum(is_kept) - 1, most - 1)[self.codes]
        return _with_levels(self.name, codes, [*kept, f"({len(self.levels) - len(kept):,} others)"])

    def _told_apart(self, ends: Sequence[float]) -> list[str]:
        """With as few digits as show that one range stops before the next starts."""
        for digits in range(3, 16):
            texts = [self.say(end, digits) for end in ends]
            if all(top != start for top, start in zip(texts[1::2], texts[2::2], strict=False)):
                break
        return texts


@quiet
def variable(node: Node, column: Column, table: Table) -> Variable:
    """The variable for an expression's values. `cbind` gives the share of its first part."""
    name = name_of(node)
    if isinstance(column, Factor):
        return Variable(name, np.where(column.codes < 0, np.nan, column.codes), column.levels)
    if is_call(node, "cbind"):
        if (column < 0).any():
            raise node.span.error("`cbind` takes counts of successes and failures, none negative.")
        trials = column.sum(axis=0)
        return Variable(f"Share of {name_of(node.children[0])}", column[0] / trials, trials=trials)
    if column.ndim > 1:
        raise node.span.error(f"`{node}` is {len(column)} columns, and an axis can show only one.")
    is_date = isinstance(node, Name) and node.name in time_columns(table, [node.name])[0]
    return Variable(name, np.asarray(column, dtype=float), is_date=is_date)


def as_response(y: Variable) -> Variable:
    """Two levels, or zeros and ones, become the share of rows with the second."""
    if y.levels:
        is_binary = len(y.levels) == 2
    else:
        is_binary = y.has_at_most(2) and np.unique(y.values).tolist() == [0, 1]
    if y.trials is not None or not is_binary:
        return y
    event = y.levels[1] if y.levels else "1"
    return Variable(f"Share with {y.name} = {event}", y.values, trials=np.ones(len(y)))


def complete_rows(variables: Sequence[Variable]) -> Ints | slice:
    """The rows in which none of the variables is missing."""
    is_missing = np.logical_or.reduce([np.isnan(each.values) for each in variables])
    if is_missing.all():
        names = " and ".join(f"`{each.name}`" for each in variables)
        raise LeanfitError(f"No row has a value for {names}, so there is nothing to draw.")
    return np.flatnonzero(~is_missing) if is_missing.any() else slice(None)


def name_of(node: Node) -> str:
    """As the user typed it, but a column's name needs no backquotes on an axis."""
    return node.name if isinstance(node, Name) else node.label


def _with_levels(name: str, codes: Ints, levels: Sequence[str]) -> Variable:
    return Variable(name, codes.astype(float), tuple(levels))
