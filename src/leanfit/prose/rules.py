"""A tree's splits, written as conditions that a person can apply."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leanfit.data.dates import date_text
from leanfit.display import number
from leanfit.errors import listing
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.trees.growing import Branch


class Variable(NamedTuple):
    name: str
    levels: Sequence[str]
    is_date: bool
    values: Floats | Ints


class Condition(NamedTuple):
    variable: int
    low: float = -math.inf  # at least this
    high: float = math.inf  # and below this
    levels: tuple[int, ...] = ()

    def within(self, other: "Condition") -> "Condition":
        """A later condition names only levels that an earlier one let through."""
        return self._replace(low=max(self.low, other.low), high=min(self.high, other.high))


@dataclass(frozen=True, eq=False)
class Rules:
    root: Branch
    variables: Sequence[Variable]

    def walk(
        self, node: Branch | None = None, path: tuple[Condition, ...] = ()
    ) -> Iterator[tuple[Branch, tuple[Condition, ...]]]:
        """Each node, with the conditions that lead to it."""
        node = node or self.root
        yield node, path
        for child, condition in zip(node.children, conditions_of(node), strict=True):
            yield from self.walk(child, (*path, condition))

    @cached_property
    def paths(self) -> list[tuple[Condition, ...]]:
        return [path for node, path in self.walk() if not node.children]

    def of_leaves(self, mark: str = "") -> list[str]:
        """Each variable appears once in a rule. `mark` goes round its name and levels."""
        rules = []
        for path in self.paths:
            merged: dict[int, Condition] = {}
            for each in path:
                merged[each.variable] = each.within(merged.get(each.variable, each))
            rules.append(" and ".join(self.text(each, mark) for each in merged.values()))
        return [rule or "every row" for rule in rules]

    def text(self, condition: Condition, mark: str = "") -> str:
        variable = self.variables[condition.variable]
        name = f"{mark}{variable.name}{mark}"
        if math.isfinite(condition.low) and math.isfinite(condition.high):
            low, high = (_cut(variable, end) for end in (condition.low, condition.high))
            return f"{low} ≤ {name} < {high}"
        return f"{name} {'is ' * bool(condition.levels)}{self.answer(condition, mark)}"

    def answer(self, condition: Condition, mark: str = "") -> str:
        """One side of a split, without its variable."""
        variable = self.variables[condition.variable]
        if condition.levels:
            names = [f"{mark}{variable.levels[n]}{mark}" for n in condition.levels]
            return listing(names, "or", len(names))
        if math.isfinite(condition.high):
            return f"< {_cut(variable, condition.high)}"
        return f"≥ {_cut(variable, condition.low)}"


def conditions_of(node: Branch) -> list[Condition]:
    if (split := node.split) is None:
        return []
    if split.sides is None:
        return [Condition(split.variable, high=split.cut), Condition(split.variable, low=split.cut)]
    sides = (tuple(np.flatnonzero(split.sides == side).tolist()) for side in (-1, 1))
    return [Condition(split.variable, levels=levels) for levels in sides]


def _cut(variable: Variable, cut: float) -> str:
    """With enough digits that the written rule divides the rows just as the tree does."""
    if variable.is_date:
        return date_text(math.ceil(cut) if (variable.values % 1 == 0).all() else cut)
    n_below = np.count_nonzero(variable.values < cut)
    for digits in range(4, 16):
        if np.count_nonzero(variable.values < float(f"{cut:.{digits}g}")) == n_below:
            return f"{float(f'{cut:.{digits}g}'):.15g}"
    return number(cut, 17)
