"""The raw columns that a fit reads, and what it predicts as some vary and the rest stay typical."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.charts.scales import Scale
from leanfit.data import Column, Factor
from leanfit.data.arrays import ArrayTable
from leanfit.data.columns import as_factor
from leanfit.data.dates import date_text, holds_dates
from leanfit.design import Frame
from leanfit.display import number
from leanfit.errors import LeanfitError, held_notes, quoted, suggestion
from leanfit.formula.syntax import Call, Name, Node
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats
from leanfit.prose.reading.variables import name_of

_AS_FACTOR = ("factor", "as.factor", "relevel", "merge")
_LOGS = ("log", "log2", "log10")
_LEAST_LOG_RATIO = 10  # over a narrower range, a log axis looks like any other
_SAMPLED = 20_000
_MOST_NARROW = 8  # levels in a panel that shares its row


@dataclass(frozen=True, eq=False)
class Input:
    """A column on the fit's rows. Its `positions` are its values, or 0, 1, 2 by level."""

    name: str
    frame: Frame

    @cached_property
    def column(self) -> Column:
        column = self.frame.table[self.name]
        return column if self.frame.rows is None else column[self.frame.rows]

    @cached_property
    def levels(self) -> tuple[str, ...]:
        """Empty for a measurement. Numbers have levels inside `factor()`, or if there are two."""
        if self._factor is None:
            return ()
        levels = self._factor.levels
        if isinstance(self.column, Factor):
            return levels
        short = tuple(self._written(float(level)) for level in levels)
        return short if len(set(short)) == len(levels) else levels

    @cached_property
    def positions(self) -> Floats:
        if self._factor is None:
            return np.asarray(self.column, dtype=float)
        return np.where(self._factor.codes < 0, np.nan, self._factor.codes)

    @cached_property
    def typical(self) -> float:
        """The position of the commonest level, or the median."""
        factor = self._factor
        return float(self.quantiles(0.5)[0] if factor is None else factor.counts().argmax())

    @cached_property
    def is_date(self) -> bool:
        return holds_dates(self.frame.table, self.name, int(self.frame.positions[0]))

    @cached_property
    def scale(self) -> Scale:
        """Logarithmic if the model reads a wide column only through its logarithm."""
        is_log = not self.levels and bool(self._readers) and self._is_read_only_by(_LOGS)
        is_wide = is_log and self.positions.max() >= _LEAST_LOG_RATIO * self.positions.min() > 0
        return Scale(self.name, self.levels, self.is_date and not self.levels, bool(is_wide))

    def quantiles(self, *shares: float) -> Floats:
        """Values that occur, so that any function in the formula can take them."""
        values = self.positions
        if len(values) > _SAMPLED:
            values = values[np.random.default_rng(0).integers(len(values), size=_SAMPLED)]
        values = np.sort(values[~np.isnan(values)])
        if not len(values):
            return np.full(len(shares), np.nan)
        return np.asarray(values[np.rint(np.multiply(shares, len(values) - 1)).astype(int)])

    def span(self, count: int, among: Floats | None = None) -> Floats:
        """Every level, or `count` positions across all the values or those given."""
        if self.levels:
            return np.arange(len(self.levels), dtype=float)
        values = self.positions if among is None else among
        steps = (np.geomspace if self.scale.is_log else np.linspace)(
            np.nanmin(values), np.nanmax(values), count
        )
        if any(node.label in self.frame.design.levels for node in self._readers):
            # As in `factor(round(x))`, a value between those seen might make an unknown level.
            seen = np.unique(values[~np.isnan(values)])
            return np.asarray(seen[np.searchsorted(seen, steps).clip(max=len(seen) - 1)])
        return np.asarray(steps)

    def at(self, positions: Floats) -> Column:
        """A column with the values at these positions."""
        return positions if self._factor is None else self._examples[positions.astype(np.intp)]

    def say(self, position: float) -> str:
        return self.levels[int(position)] if self.levels else self._written(position)

    def _written(self, value: float) -> str:
        if self.is_date:
            return date_text(value)
        return f"{value:.0f}" if float(value).is_integer() else number(value)

    @cached_property
    def _factor(self) -> Factor | None:
        column = self.column
        if not isinstance(column, Factor):
            is_two = len(np.unique(column[:100])) <= 2 and len(np.unique(column)) == 2
            if not is_two and not any(self._is_read_by(n, _AS_FACTOR) for n in self._readers):
                return None
        factor = as_factor(column)
        used = factor.used_levels()
        # The model's own order shows a `relevel`, or the `levels` of `factor`.
        orders = (self.frame.design.levels.get(node.label, ()) for node in self._readers)
        return factor.recode(next((order for order in orders if set(order) == set(used)), used))

    @cached_property
    def _examples(self) -> Column:
        """A row's value for each level."""
        assert self._factor is not None
        rows = np.zeros(len(self.levels) + 1, dtype=np.intp)
        rows[self._factor.codes] = np.arange(len(self._factor))
        return self.column[rows[:-1]]

    @cached_property
    def _readers(self) -> list[Node]:
        return [node for node in _right_side(self.frame) if self.name in _columns([node])]

    def _is_read_by(self, node: Node, functions: Sequence[str]) -> bool:
        calls = (part for part in node.walk() if isinstance(part, Call) and part.arguments)
        return any(c.function in functions and c.arguments[0] == Name(self.name) for c in calls)

    def _is_read_only_by(self, functions: Sequence[str]) -> bool:
        return all(self._is_read_by(node, functions) for node in self._readers)


class Inputs:
    """The columns of a fit's right side. Any name there that is not a column is a parameter."""

    def __init__(self, fit: Fit) -> None:
        frame = fit.frame
        self.fit = fit
        self.every = {
            name: Input(name, frame) for name in _columns(_right_side(frame)) if name in frame.table
        }
        in_terms = _columns(frame.design.formula.predictors)
        self.predictors = [each for name, each in self.every.items() if name in in_terms]

    @cached_property
    def typical(self) -> dict[str, float]:
        """The position at which each input is held."""
        typical = {name: each.typical for name, each in self.every.items()}
        if self.fit.aliased_terms:
            # With nested factors, only levels that occur together have a prediction.
            rows = np.arange(self.fit.frame.n_rows)
            for each in (each for each in self.predictors if each.levels):
                values, counts = np.unique(each.positions[rows], return_counts=True)
                if np.isfinite(commonest := values[counts.argmax()]):
                    typical[each.name] = commonest
                    rows = rows[each.positions[rows] == commonest]
        return typical

    def named(self, names: Sequence[str], most: int | None = None) -> list[Input]:
        """The inputs that a user named, by their columns or as the formula writes them."""
        if most is not None and len(names) > most:
            raise LeanfitError(f"This figure shows {most} variables at most, not {len(names)}.")
        found = [self._named(name) for name in names]
        if len({each.name for each in found}) < len(found):
            raise LeanfitError(f"Name each variable once, not {quoted(names)}.")
        return found

    def column(self, name: str) -> Input:
        """Any column of the table, whether or not the model reads it."""
        if name in self.fit.frame.table:
            return self.every.get(name) or Input(name, self.fit.frame)
        if any(name == node.label for node in _right_side(self.fit.frame)):
            return self._named(name)
        raise LeanfitError(self.fit.frame.table.describe_absent(name))

    def partners(self, subject: Input) -> list[Input]:
        """The inputs that share a term with this one, factors first."""
        terms = self.fit.frame.design.formula.terms
        names = {name for term in terms if subject.name in term.columns for name in term.columns}
        found = [each for each in self.predictors if each.name in names - {subject.name}]
        return sorted(found, key=lambda each: not each.levels)

    def predict(
        self, varied: Mapping[str, Floats], interval: str | None = None, level: float = 0.95
    ) -> dict[str, Floats]:
        """The columns of `predict` at these positions, with the other inputs at typical values."""
        size = len(next(iter(varied.values())))
        columns = {
            name: each.at(varied[name] if name in varied else np.full(size, self.typical[name]))
            for name, each in self.every.items()
        }
        with held_notes():
            return dict(self.fit.predict(ArrayTable(columns, size), interval, level))

    def band(self, varied: Mapping[str, Floats], interval: str, level: float) -> Floats | None:
        """The lower and upper ends of an interval, if the fit has that kind."""
        try:
            found = self.predict(varied, interval, level)
        except LeanfitError:
            return None
        ends = np.array([found.get("lower", np.nan), found.get("upper", np.nan)], dtype=float)
        return ends if np.isfinite(ends).any() else None

    def held(self, varied: Iterable[Input]) -> list[str]:
        """The typical value of each other input, such as "sex = male"."""
        names = {each.name for each in varied}
        others = (each for name, each in self.every.items() if name not in names)
        return [f"{each.name} = {each.say(self.typical[each.name])}" for each in others]

    def _named(self, name: str) -> Input:
        if name in self.every:
            return self.every[name]
        for node in _right_side(self.fit.frame):
            if node.label == name and (read := [n for n in _columns([node]) if n in self.every]):
                return self.every[read[0]]
        hint = suggestion(name, self.every) or "It has no predictors."
        raise LeanfitError(f"The model has no predictor {quoted([name])}. {hint}")


def crowded(inputs: Iterable[Input]) -> list[int]:
    """The places of the inputs whose levels need a wide panel."""
    return [place for place, each in enumerate(inputs) if len(each.levels) > _MOST_NARROW]


def response_name(fit: Fit) -> str:
    return name_of(fit.frame.design.formula.response)


def _right_side(frame: Frame) -> list[Node]:
    return [*frame.design.formula.predictors, *frame.design.formula.offsets]


def _columns(nodes: Iterable[Node]) -> list[str]:
    return list(dict.fromkeys(name.name for node in nodes for name in node.names()))
