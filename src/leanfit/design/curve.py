"""A formula whose right side is a curve: its parameters, and its inputs on any rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from leanfit.data import Factor
from leanfit.data.columns import as_factor
from leanfit.design.arithmetic import compiled
from leanfit.design.evaluate import ALL, Evaluator
from leanfit.design.frame import Frame
from leanfit.design.known_curves import NAMED_CURVES
from leanfit.design.recognition import Match, recognise
from leanfit.design.rows import refuse_stray_text, undefined
from leanfit.design.transforms import Transform
from leanfit.design.values import numbers, one_column
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import parse_expression
from leanfit.formula.syntax import Brackets, Call, Constant, Name, Node
from leanfit.numerics.arrays import Floats
from leanfit.numerics.nonlinear.surface import Levels, Surface
from leanfit.numerics.nonlinear.tape import Program

# Each level is a dense column of the Jacobian.
MOST_LEVELS = 100


@dataclass(frozen=True, eq=False)
class Curve:
    """What the formula says, apart from any data. Its program is made again after a pickle."""

    response: Node
    right: Node
    parameters: tuple[str, ...]
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.response} ~ {self.right}"

    def __reduce__(self) -> tuple[type["Curve"], tuple[object, ...]]:
        return Curve, (self.response, self.right, self.parameters, self.columns)

    @property
    def program(self) -> Program:
        return self._compiled[0]

    @property
    def inputs(self) -> tuple[Node, ...]:
        """The largest parts of the right side that hold no parameter."""
        return self._compiled[1]

    @cached_property
    def match(self) -> Match | None:
        return recognise(self.program)

    @cached_property
    def spelt_out(self) -> Node:
        """The right side, with a named curve written as its arithmetic."""
        call = self.right
        if not isinstance(call, Call) or (known := NAMED_CURVES.get(call.function)) is None:
            return call
        slots = zip([*known.inputs, *known.meanings], call.arguments, strict=True)
        texts = {name: _as_operand(node) for name, node in slots}
        return parse_expression(rewritten(parse_expression(known.text), texts))

    @cached_property
    def _compiled(self) -> tuple[Program, tuple[Node, ...]]:
        return compiled(self.right, self.parameters, "pi" not in self.columns)


@lru_cache(maxsize=64)
def shared_curve(
    response: Node, right: Node, parameters: tuple[str, ...], columns: tuple[str, ...]
) -> Curve:
    """Simulations and group-by loops fit one formula many times, and compile it once."""
    return Curve(response, right, parameters, columns)


@dataclass(frozen=True, eq=False)
class CurveDesign:
    """A curve, and what was learned about it from the rows that it is fitted to."""

    curve: Curve
    by: Mapping[str, str]  # for a parameter with a value for each level, the factor's column
    levels: Mapping[str, tuple[str, ...]]  # of each of those columns
    learned: dict[str, Transform]

    @staticmethod
    def learn(curve: Curve, by: Mapping[str, str], frame: Frame) -> "CurveDesign":
        """A transform learns from all the table, as in any formula."""
        evaluator = Evaluator(frame.table, {}, learning=True)
        for node in curve.inputs:
            evaluator.column(node)
        return CurveDesign(curve, by, {}, evaluator.learned).on_rows_of(frame)

    def on_rows_of(self, frame: Frame) -> "CurveDesign":
        """With only the levels that these rows have."""
        levels = {name: _factor(frame, name).used_levels() for name in self.by.values()}
        for name, used in levels.items():
            if len(used) > MOST_LEVELS:
                raise LeanfitError(
                    f"{quoted([name])} has {len(used):,} levels, and `by` takes {MOST_LEVELS} at "
                    "most. For many groups, use `nlme` with `group=`."
                )
        return replace(self, levels=levels)

    @cached_property
    def keys(self) -> list[tuple[str, str | None]]:
        """The parameter and the level of each coefficient."""
        return [
            (name, level)
            for name in self.curve.parameters
            for level in (self.levels[self.by[name]] if name in self.by else [None])
        ]

    @cached_property
    def names(self) -> list[str]:
        return [name if level is None else f"{name}[{level}]" for name, level in self.keys]

    def surface(self, frame: Frame) -> Surface:
        """On the frame's rows, which may be new. A level that the fit never saw has the code -1."""
        curve, levels = self.curve, []
        for name in curve.parameters:
            if (column := self.by.get(name)) is None:
                levels.append(Levels())
            else:
                codes = _factor(frame, column).recode(self.levels[column]).codes
                levels.append(Levels(len(self.levels[column]), codes.astype(np.intp)))
        inputs = [self._input(node, frame) for node in curve.inputs]
        return Surface(curve.program, inputs, levels, frame.n_rows)

    def require_defined(self, surface: Surface, frame: Frame) -> None:
        """An infinite input may do no harm, as the log of a dose of zero does not."""
        for node, values in zip(self.curve.inputs, surface.inputs, strict=True):
            if not isinstance(node, Name) and np.isnan(values).any():
                is_bad = frame.spread(np.isnan(values).astype(float)) == 1
                raise undefined(node, is_bad, Evaluator(frame.table, self.learned))

    def _input(self, node: Node, frame: Frame) -> Floats:
        rows = ALL if frame.rows is None else frame.rows
        column = Evaluator(frame.table, self.learned).column(node, rows)
        if isinstance(column, Factor) and column.levels and not column.is_boolean:
            refuse_stray_text(node, column, frame.table)
            raise node.span.error(
                f"A curve needs numbers, but {quoted([node])} is text, such as "
                f"{quoted(column.levels[:1])}. To give each level its own parameters, use `by=`."
            )
        try:
            return one_column(numbers(column))
        except LeanfitError as error:
            raise node.span.error(str(error)) from None


def rewritten(node: Node, texts: Mapping[str, str]) -> str:
    """A node's text, with other text in the place of some names."""
    text = node.label
    for name in sorted(parse_expression(text).names(), key=lambda name: -name.span.start):
        if name.name in texts:
            text = text[: name.span.start] + texts[name.name] + text[name.span.stop :]
    return text


def names_in(nodes: Sequence[Node]) -> list[str]:
    return list(dict.fromkeys(name.name for node in nodes for name in node.names()))


def _as_operand(node: Node) -> str:
    return node.label if isinstance(node, Name | Constant | Call | Brackets) else f"({node})"


def _factor(frame: Frame, name: str) -> Factor:
    column = frame.table[name]
    return as_factor(column if frame.rows is None else column[frame.rows])
