"""Arithmetic recorded once as a list of steps, with its derivatives by reverse accumulation."""

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Numbers, quiet

Operand: TypeAlias = "Symbol | float"


@dataclass(frozen=True, eq=False)
class Symbol:
    """A place on a tape. Arithmetic on symbols records more steps."""

    tape: "Tape"
    slot: int
    reads: frozenset[int] = frozenset()  # the parameters that it depends on
    constant: float | None = None

    def apply(self, name: str, other: "Operand | None" = None) -> "Symbol":
        """The operation of this name, with this symbol as its first operand."""
        second = other if isinstance(other, Symbol | None) else self.tape.number(other)
        return self.tape.record(name, self, second)

    def __add__(self, other: Operand) -> "Symbol":
        return self.apply("+", other)

    def __sub__(self, other: Operand) -> "Symbol":
        return self.apply("-", other)

    def __mul__(self, other: Operand) -> "Symbol":
        return self.apply("*", other)

    def __truediv__(self, other: Operand) -> "Symbol":
        return self.apply("/", other)

    def __pow__(self, other: Operand) -> "Symbol":
        return self.apply("^", other)

    def __neg__(self) -> "Symbol":
        return self.apply("negative")


class Operation(NamedTuple):
    function: Callable[..., Numbers]
    # For each operand, its share of a derivative `g`, from the result `r` and the operands.
    # A step function has none.
    shares: tuple[Callable[..., Symbol], ...] = ()


def _unary(function: Callable[..., Numbers], share: Callable[..., Symbol]) -> Operation:
    return Operation(function, (share,))


def _binary(function: Callable[..., Numbers], *shares: Callable[..., Symbol]) -> Operation:
    return Operation(function, shares)


def _step(test: Callable[..., Numbers]) -> Operation:
    return Operation(lambda a, b: test(a, b) * 1.0)


def _normal_density(x: Numbers) -> Numbers:
    return np.exp(-x * x / 2) / math.sqrt(2 * math.pi)


FUNCTIONS = {
    "exp": _unary(np.exp, lambda g, r, a: g * r),
    "expm1": _unary(np.expm1, lambda g, r, a: g * a.apply("exp")),
    "log": _unary(np.log, lambda g, r, a: g / a),
    "log2": _unary(np.log2, lambda g, r, a: g / (a * math.log(2))),
    "log10": _unary(np.log10, lambda g, r, a: g / (a * math.log(10))),
    "log1p": _unary(np.log1p, lambda g, r, a: g / (a + 1)),
    "sqrt": _unary(np.sqrt, lambda g, r, a: g / (r * 2)),
    "abs": _unary(np.abs, lambda g, r, a: g * a.apply("sign")),
    "sign": Operation(np.sign),
    "sin": _unary(np.sin, lambda g, r, a: g * a.apply("cos")),
    "cos": _unary(np.cos, lambda g, r, a: -g * a.apply("sin")),
    "tan": _unary(np.tan, lambda g, r, a: g * (r * r + 1)),
    "asin": _unary(np.arcsin, lambda g, r, a: g / (-a * a + 1).apply("sqrt")),
    "acos": _unary(np.arccos, lambda g, r, a: -g / (-a * a + 1).apply("sqrt")),
    "atan": _unary(np.arctan, lambda g, r, a: g / (a * a + 1)),
    "sinh": _unary(np.sinh, lambda g, r, a: g * a.apply("cosh")),
    "cosh": _unary(np.cosh, lambda g, r, a: g * a.apply("sinh")),
    "tanh": _unary(np.tanh, lambda g, r, a: g / a.apply("cosh") ** 2),
    "logit": _unary(special.logit, lambda g, r, a: g / (a - a * a)),
    "plogis": _unary(special.expit, lambda g, r, a: g * r * (-a).apply("plogis")),
    "pnorm": _unary(special.ndtr, lambda g, r, a: g * a.apply("dnorm")),
    "dnorm": _unary(_normal_density, lambda g, r, a: -g * r * a),
    "gamma": _unary(special.gamma, lambda g, r, a: g * r * a.apply("digamma")),
    "lgamma": _unary(special.gammaln, lambda g, r, a: g * a.apply("digamma")),
}
OPERATORS = {
    "+": _binary(operator.add, lambda g, r, a, b: g, lambda g, r, a, b: g),
    "-": _binary(operator.sub, lambda g, r, a, b: g, lambda g, r, a, b: -g),
    "*": _binary(operator.mul, lambda g, r, a, b: g * b, lambda g, r, a, b: g * a),
    "/": _binary(operator.truediv, lambda g, r, a, b: g / b, lambda g, r, a, b: -(g / b) * r),
    "^": _binary(
        operator.pow,
        lambda g, r, a, b: g * b * a ** (b - 1),
        lambda g, r, a, b: g * r.apply("times_log", a),
    ),
    "<": _step(operator.lt),
    "<=": _step(operator.le),
    ">": _step(operator.gt),
    ">=": _step(operator.ge),
    "&": _step(np.logical_and),
    "|": _step(np.logical_or),
}
_OPERATIONS = {
    **FUNCTIONS,
    **OPERATORS,
    "negative": _unary(operator.neg, lambda g, r, a: -g),
    "!": Operation(lambda a: (a == 0) * 1.0),
    "pmin": _binary(
        np.minimum,
        lambda g, r, a, b: g * a.apply("<=", b),
        lambda g, r, a, b: g * a.apply(">", b),
    ),
    "pmax": _binary(
        np.maximum,
        lambda g, r, a, b: g * a.apply(">=", b),
        lambda g, r, a, b: g * a.apply("<", b),
    ),
    # Unlike a product with the condition, this hides a value that is undefined.
    "only_if": _binary(lambda a, b: np.where(b, a, 0.0), lambda g, r, a, b: g.apply("only_if", b)),
    # These two occur only in derivatives.
    "times_log": Operation(special.xlogy),
    "digamma": Operation(special.digamma),
}


class Tape:
    """The first slots hold the parameters. A step that is asked for twice is recorded once."""

    def __init__(self, n_parameters: int) -> None:
        self.parameters = [Symbol(self, n, frozenset([n])) for n in range(n_parameters)]
        self.inputs: list[Symbol] = []
        self._slots: list[Any] = [None] * n_parameters
        self._numbers: dict[float, Symbol] = {}
        self._steps: dict[tuple[str, Symbol, Symbol | None], Symbol] = {}

    def new_input(self) -> Symbol:
        self.inputs.append(symbol := self._new())
        return symbol

    def number(self, value: float) -> Symbol:
        if value not in self._numbers:
            self._numbers[value] = self._new(constant=np.float64(value))
        return self._numbers[value]

    @quiet
    def record(self, name: str, first: Symbol, second: Symbol | None) -> Symbol:
        operands = [first] if second is None else [first, second]
        if all(each.constant is not None for each in operands):
            return self.number(_OPERATIONS[name].function(*(each.constant for each in operands)))
        if second is not None and second.constant == 1 and name in ("*", "/", "^"):
            return first
        if second is not None and first.constant == 1 and name == "*":
            return second
        if (name, first, second) not in self._steps:
            reads = first.reads.union(*(each.reads for each in operands))
            self._steps[name, first, second] = self._new(reads)
        return self._steps[name, first, second]

    def program(self, result: Symbol) -> "Program":
        """Finish the tape with the derivatives of `result`."""
        forward = list(self._steps.items())
        totals = {result: self.number(1.0)}
        for (name, first, second), outcome in reversed(forward):
            operands = [first] if second is None else [first, second]
            for operand, share in zip(operands, _OPERATIONS[name].shares, strict=False):
                if operand.reads and outcome in totals:
                    part = share(totals[outcome], outcome, *operands)
                    totals[operand] = totals[operand] + part if operand in totals else part
        slopes = [totals.get(parameter) or self.number(0.0) for parameter in self.parameters]
        steps = [
            (out.slot, _OPERATIONS[name].function, first.slot, second.slot if second else None)
            for (name, first, second), out in self._steps.items()
        ]
        return Program(
            self._slots,
            [each.slot for each in (*self.parameters, *self.inputs)],
            steps,
            len(forward),
            [each.slot for each in (*slopes, result)],
            _jointly_linear(slopes),
        )

    def _new(self, reads: frozenset[int] = frozenset(), constant: float | None = None) -> Symbol:
        self._slots.append(constant)
        return Symbol(self, len(self._slots) - 1, reads, constant)


class Program(NamedTuple):
    """Its arguments are the parameters and then the inputs: NumPy numbers that broadcast."""

    slots: list[Any]
    argument_slots: list[int]
    steps: list[tuple[int, Callable[..., Numbers], int, int | None]]
    n_value_steps: int
    outputs: list[int]
    linear: tuple[int, ...]  # parameters in which the result is linear, all at once

    def value(self, arguments: Sequence[Numbers]) -> Numbers:
        return self._run(arguments, self.n_value_steps)[self.outputs[-1]]

    def slopes_and_value(self, arguments: Sequence[Numbers]) -> list[Numbers]:
        """The derivative by each parameter, and last the value."""
        slots = self._run(arguments, len(self.steps))
        return [slots[output] for output in self.outputs]

    def _run(self, arguments: Sequence[Numbers], n_steps: int) -> list[Numbers]:
        slots = self.slots.copy()
        for slot, argument in zip(self.argument_slots, arguments, strict=True):
            slots[slot] = argument
        for slot, function, first, second in self.steps[:n_steps]:
            if second is None:
                slots[slot] = function(slots[first])
            else:
                slots[slot] = function(slots[first], slots[second])
        return slots


def _jointly_linear(slopes: Sequence[Symbol]) -> tuple[int, ...]:
    linear: list[int] = []
    for parameter, slope in enumerate(slopes):
        if slope.constant != 0 and slope.reads.isdisjoint([parameter, *linear]):
            linear.append(parameter)
    return tuple(linear)
