"""Read a curve's formula and arguments, and refuse those that cannot be meant."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np

from leanfit.data import Table
from leanfit.design.curve import Curve, CurveDesign, names_in, shared_curve
from leanfit.errors import LeanfitError, counted, quoted, require_number, suggestion
from leanfit.formula import parse_formula
from leanfit.formula.syntax import Chain, Dot, Name, Node
from leanfit.numerics.arrays import Floats
from leanfit.numerics.nonlinear.descent import Bounds

_parsed = lru_cache(maxsize=64)(parse_formula)


@dataclass(frozen=True, eq=False)
class Request:
    """Each start is a number or, for a parameter in `by`, one for each level."""

    curve: Curve
    start: Mapping[str, Any]
    by: Mapping[str, str] = field(default_factory=dict)
    lower: Mapping[str, float] = field(default_factory=dict)
    upper: Mapping[str, float] = field(default_factory=dict)

    def row_formula(self, group: Node | None = None) -> str:
        """A linear formula that reads the same columns, and so settles which rows are used."""
        columns = dict.fromkeys([*self.curve.columns, *self.by.values()])
        right = ":".join(Name(name).label for name in columns)
        return f"{self.curve.response} ~ {right}" + (f" + (1 | {group})" if group else "")

    def bounds(self, design: CurveDesign) -> Bounds | None:
        if not (self.lower or self.upper):
            return None
        lower = [self.lower.get(name, -math.inf) for name, _ in design.keys]
        upper = [self.upper.get(name, math.inf) for name, _ in design.keys]
        return Bounds(np.array(lower), np.array(upper))

    def given(self, design: CurveDesign) -> Floats:
        """The start of each coefficient, or NaN. One that its bounds fix needs none."""
        values: list[float] = []
        for name in self.curve.parameters:
            levels = design.levels[self.by[name]] if name in self.by else ()
            if name in self.start:
                values += _by_level(name, self.start[name], levels)
            else:
                is_fixed = self.lower.get(name, -math.inf) == self.upper.get(name)
                values += [self.lower[name] if is_fixed else math.nan] * (len(levels) or 1)
        return np.array(values)

    def resuming(self, design: CurveDesign, coefficients: Floats) -> "Request":
        """The same, to start from some estimates."""
        start: dict[str, Any] = {}
        for (name, level), value in zip(design.keys, coefficients.tolist(), strict=True):
            start[name] = (
                value if level is None else _Estimates(start.get(name, {}), **{level: value})
            )
        return replace(self, start=start)

    def changed(self, change: str, table: Table, start: Any, by: Any) -> "Request":
        """A changed formula, in which `.` stands for the old side. Settings carry over."""
        text = _substituted(change, self.curve)
        names = names_in([_sides(text)[1]])

        def kept(old: Mapping[str, Any]) -> dict[str, Any]:
            return {name: value for name, value in old.items() if name in names}

        by = kept(self.by) if by is None else by
        start = kept(self.start) | _require_start(start)
        return read_request(text, table, start, by, kept(self.lower), kept(self.upper))


class _Estimates(dict[str, float]):
    """By level. Unlike a user's values, they need not be for just the levels that are fitted."""


def read_request(
    formula: str, table: Table, start: Any, by: Any, lower: Any = None, upper: Any = None
) -> Request:
    """Any name on the right that is not a column is a parameter."""
    response, right = _sides(formula)
    start, nodes = _require_start(start), {node.name: node for node in reversed(right.names())}
    names = [name for name in names_in([right]) if name != "pi" or name in table or name in start]
    for name in start:
        if name not in nodes:
            hint = suggestion(name, (each for each in names if each not in table))
            raise LeanfitError(f"`start` names {quoted([name])}, which is not in the curve. {hint}")
        if name in table:
            raise nodes[name].span.error(
                f"{quoted([name])} is both a parameter in `start` and a column of the table. "
                "Rename the parameter or, if you mean the column, take it out of `start`."
            )
    columns = tuple(name for name in names if name in table)
    parameters = (*start, *(name for name in names if name not in table and name not in start))
    if not parameters:
        raise right.span.error(
            "The right side has no parameter: every name in it is a column. Write the curve in "
            "full, as in `y ~ a * exp(k * x)`, or use `lm`."
        )
    if not columns:
        hints = (table.describe_absent(name) for name in parameters[len(start) :])
        hint = next((each for each in hints if "Did you mean" in each), "")
        raise right.span.error(
            f"The right side reads no column. {hint or f'The table has {quoted(table.names)}.'}"
        )
    curve = shared_curve(response, right, parameters, columns)
    return Request(curve, start, _by(by, curve, table), *_bounds(curve, lower, upper))


def require_parameter(argument: str, name: Any, curve: Curve) -> str:
    if name not in curve.parameters:
        hint = suggestion(str(name), curve.parameters)
        raise LeanfitError(f"`{argument}` names {quoted([name])}, which is not a parameter. {hint}")
    return str(name)


def _sides(formula: str) -> tuple[Node, Node]:
    try:
        left, right = _parsed(formula) if isinstance(formula, str) else parse_formula(formula)
    except LeanfitError as error:
        if not isinstance(formula, str) or "[" not in formula:
            raise
        hint = 'For a value of `K` at each level of `g`, write plain `K` and give `by={"K": "g"}`.'
        raise LeanfitError(f"{error}\n{hint}") from None
    if left is None:
        raise right.span.error("A curve needs a response, as in `y ~ a * exp(k * x)`.")
    return left, right


def _substituted(change: str, curve: Curve) -> str:
    left, right = parse_formula(change)

    def filled(side: Node, old: Node) -> str:
        is_sum = isinstance(side, Chain) and side.links[0][0] in "+-"
        start, stop = side.span.start, side.span.stop
        text = change[start:stop]
        for dot in reversed([node for node in side.walk() if isinstance(node, Dot)]):
            is_bare = dot is side or (is_sum and dot is side.children[0]) or not old.children
            inner = old.label if is_bare else f"({old})"
            text = text[: dot.span.start - start] + inner + text[dot.span.stop - start :]
        return text

    return (
        f"{filled(left, curve.response) if left else curve.response} ~ {filled(right, curve.right)}"
    )


def _require_start(start: Any) -> dict[str, Any]:
    if start is None:
        return {}
    if not hasattr(start, "items") or not all(isinstance(name, str) for name, _ in start.items()):
        raise LeanfitError('`start` gives each parameter a value, as in {"Vm": 200, "K": 0.05}.')
    return dict(start.items())


def _by_level(name: str, given: Any, levels: Sequence[str]) -> list[float]:
    argument = f'start["{name}"]'
    if isinstance(given, _Estimates):
        mean = sum(given.values()) / len(given)
        return [given.get(level, mean) for level in levels] or [mean]
    if not levels or isinstance(given, Real | str) or not hasattr(given, "__len__"):
        return [require_number(argument, given)] * (len(levels) or 1)
    if isinstance(given, Mapping):
        given = {str(level): value for level, value in given.items()}
        if lacking := [level for level in levels if level not in given]:
            raise LeanfitError(f"`{argument}` has no value for the level {quoted(lacking)}.")
        given = [given[level] for level in levels]
    if len(given) != len(levels):
        raise LeanfitError(
            f"`{argument}` has {counted(len(given), 'value')}. Give one, or one for each of "
            f"{quoted(levels)}."
        )
    return [require_number(argument, value) for value in given]


def _by(by: Any, curve: Curve, table: Table) -> dict[str, str]:
    if by is None:
        return {}
    if isinstance(by, str):
        by = dict.fromkeys(curve.parameters, by)
    if not isinstance(by, Mapping) or not all(isinstance(name, str) for name in by.values()):
        raise LeanfitError(
            '`by` names a column, or one for some parameters, as in {"Vm": "state"}.'
        )
    for column in by.values():
        if column not in table:
            raise LeanfitError(table.describe_absent(column))
    return {require_parameter("by", name, curve): column for name, column in by.items()}


def _bounds(curve: Curve, lower: Any, upper: Any) -> tuple[dict[str, float], dict[str, float]]:
    lows, highs = (
        _limits("lower", lower, curve, -math.inf),
        _limits("upper", upper, curve, math.inf),
    )
    for name in lows.keys() & highs.keys():
        if lows[name] > highs[name]:
            raise LeanfitError(
                f"The lower bound of {quoted([name])}, {lows[name]:g}, is above its upper bound, "
                f"{highs[name]:g}."
            )
    return lows, highs


def _limits(argument: str, given: Any, curve: Curve, none: float) -> dict[str, float]:
    if given is None:
        return {}
    if isinstance(given, Real):
        given = dict.fromkeys(curve.parameters, given)
    if not isinstance(given, Mapping):
        raise LeanfitError(f'`{argument}` is one number, or names parameters, as in {{"K": 0}}.')
    return {
        require_parameter(argument, name, curve): require_number(f'{argument}["{name}"]', value)
        for name, value in given.items()
        if not (value is None or (isinstance(value, Real) and float(value) == none))
    }
