"""The things that a reader can change one at a time: `x` stands behind both `x` and `I(x^2)`."""

import math
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from leanfit.data import Column, Factor
from leanfit.data.columns import level_label
from leanfit.data.dates import date_text, holds_dates
from leanfit.design import Frame
from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.formula.syntax import Call, Name, Node
from leanfit.numerics.arrays import Floats

_RELABELLINGS = ("factor", "as.factor", "relevel", "merge")
_SAMPLED = 20_000


@dataclass(frozen=True, eq=False)
class Variable:
    """A column, or a whole expression that shares its columns with no other.

    A position is a number's own value, or a level's place counting from 0.
    """

    node: Node
    readers: tuple[Node, ...]  # the formula's variables that follow from it
    frame: Frame

    @cached_property
    def name(self) -> str:
        node = self.node
        while isinstance(node, Call) and node.function in _RELABELLINGS and node.arguments:
            node = node.arguments[0]
        return node.name if isinstance(node, Name) else self.node.label

    @cached_property
    def quoted(self) -> str:
        return quoted([self.name])

    @cached_property
    def columns(self) -> list[str]:
        return columns_of(self.node, self.frame)

    @cached_property
    def values(self) -> Column:
        """On the model's rows."""
        column = self.frame.variable(self.node)
        if isinstance(column, Factor) and self.node.label not in self.frame.design.levels:
            return column.recode(column.used_levels())
        return column

    @property
    def is_factor(self) -> bool:
        return isinstance(self.values, Factor)

    @property
    def varies(self) -> bool:
        return len(self.stops) > 1

    @cached_property
    def is_discrete(self) -> bool:
        """Whether it is compared value by value, as a factor or a 0/1 column is."""
        if self.is_factor:
            return True
        return bool(np.isin(self._present[:100], self.span).all()) and bool(
            np.isin(self._present, self.span).all()
        )

    @cached_property
    def is_date(self) -> bool:
        if self.is_factor or not isinstance(self.node, Name):
            return False
        first = self.frame.positions[np.isfinite(np.asarray(self.values)).argmax()]
        return holds_dates(self.frame.table, self.node.name, int(first))

    @cached_property
    def span(self) -> tuple[float, float]:
        return float(self._present.min()), float(self._present.max())

    @cached_property
    def stops(self) -> list[float]:
        """Every level, or else round values that are low, middling and high in the data."""
        if isinstance(self.values, Factor):
            return list(range(len(self.values.levels)))
        if self.is_discrete:
            return sorted(set(self.span))
        stops = set(map(self._rounded, self.quantiles(0.1, 0.5, 0.9)))
        return sorted(stops if len(stops) == 3 else {self.typical, *map(self._rounded, self.span)})

    @cached_property
    def typical(self) -> float:
        """The baseline, or a round value near the median."""
        return self.stops[0] if self.is_discrete else self._rounded(self.quantiles(0.5)[0])

    @cached_property
    def is_cut(self) -> bool:
        """Whether a factor is made from its numbers, so that only those seen are safe to use."""
        levels = self.frame.design.levels
        cuts = (node for node in self.readers if node.label in levels or relabels(node))
        return any(node != self.node for node in cuts)

    def quantiles(self, *shares: float) -> list[float]:
        """Values that occur."""
        places = np.rint(np.multiply(shares, len(self._sample) - 1)).astype(int)
        return list(self._sample[places].tolist())

    def column_at(self, positions: Floats) -> Column:
        values = self.values
        if isinstance(values, Factor):
            return Factor(positions.astype(np.intp), values.levels, values.ordered)
        return positions

    def text(self, position: float, digits: int = 12) -> str:
        if isinstance(self.values, Factor):
            return self.values.levels[int(position)]
        if self.is_date:
            return date_text(position)
        return level_label(position) if self.is_discrete else number(position, digits)

    def say(self, position: float, digits: int = 12) -> str:
        """A value as it stands in a sentence."""
        text = self.text(position, digits)
        return quoted([text]) if self.is_factor else text

    @property
    def extent(self) -> str:
        return " to ".join(self.say(end, 4) for end in self.span)

    @cached_property
    def _present(self) -> Floats:
        values = np.asarray(self.values, dtype=float)
        is_finite = np.isfinite(values)
        return values if is_finite.all() else values[is_finite] if is_finite.any() else np.zeros(1)

    @cached_property
    def _sample(self) -> Floats:
        values = self._present
        if len(values) > _SAMPLED:
            picked = np.random.default_rng(0).integers(len(values), size=_SAMPLED)
            values = np.append(values[picked], self.span)
        return np.sort(values)

    def _rounded(self, value: float) -> float:
        """Short enough to print exactly, and still within the data."""
        (low, high), (lower, upper) = self.span, self.quantiles(0.25, 0.75)
        if self.is_cut or not value:
            return value
        fineness = min(((upper - lower) or (high - low)) / 2, abs(value) / 10)
        decimals = -math.floor(math.log10(fineness))
        rounded, unit = round(value, decimals), 10.0**-decimals
        return round(rounded + unit * ((rounded < low) - (rounded > high)), decimals)


# A position for some of the variables. The others stay at their typical ones.
Setting: TypeAlias = Mapping[Variable, float]


def variables_of(frame: Frame) -> list[Variable]:
    """In the order of the formula."""
    readers: dict[str, list[Node]] = defaultdict(list)
    for node in frame.design.formula.predictors:
        for name in columns_of(node, frame):
            readers[name].append(node)
    variables: dict[Node, Variable] = {}
    for name, nodes in readers.items():
        node = nodes[0]
        is_alone = all(len(readers[other]) == 1 for other in columns_of(node, frame))
        if not (is_alone and _is_read_whole(node, frame)):
            node = Name(name)
        variables.setdefault(node, Variable(node, tuple(nodes), frame))
    return list(variables.values())


def columns_of(node: Node, frame: Frame) -> list[str]:
    return list(dict.fromkeys(each.name for each in node.names() if each.name in frame.table))


def name_of(node: Node) -> str:
    """A column's own name, or else the expression."""
    return node.name if isinstance(node, Name) else node.label


def spoken(setting: Setting) -> str:
    """Such as "`sex` is `male` and `age` is 40"."""
    return listing(f"{each.quoted} is {each.say(at)}" for each, at in setting.items())


def _is_read_whole(node: Node, frame: Frame) -> bool:
    """A factor is, and so is one number made from text or from several columns, as `I(a/b)` is."""
    if node.label in frame.design.levels:
        return True
    columns = columns_of(node, frame)
    is_derived = len(columns) > 1 or relabels(node) or isinstance(frame.table[columns[0]], Factor)
    return is_derived and node.label not in frame.design.widths


def relabels(node: Node) -> bool:
    """Whether it makes levels of its values anywhere, and so may refuse a new one."""
    return any(isinstance(part, Call) and part.function in _RELABELLINGS for part in node.walk())
