"""Work out a formula's variables from a table. Nothing here reaches `eval`."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias, TypeVar

import numpy as np

from leanfit.data import Column, Factor, Table
from leanfit.design.digest import Digest
from leanfit.design.functions import LEARNING, PLAIN, unlisted
from leanfit.design.smooths import Smooth
from leanfit.design.transforms import Transform
from leanfit.design.values import Value, infix, numbers, prefix
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Brackets, Call, Chain, Constant, Name, Node, Prefix
from leanfit.numerics.arrays import Floats, Ints, quiet

Rows: TypeAlias = slice | Ints
ALL = slice(None)
_Result = TypeVar("_Result")

_signature = cache(inspect.signature)


@dataclass(frozen=True)
class Evaluator:
    """Evaluates nodes on some rows. While `learning`, it fills `learned` from all the rows."""

    table: Table
    learned: dict[str, Transform]
    learning: bool = False
    # By call, the values of all of a stream's rows, to learn from in place of the table's.
    digests: Mapping[str, Digest] | None = None

    def column(self, node: Node, rows: Rows = ALL) -> Column:
        """A variable, which must have a value for each row."""
        if isinstance(node, Name) and node.name in self.table:
            column = self.table[node.name]
            return column if rows is ALL else column[rows]
        value = self.value(node, rows)
        if any(name.name in self.table for name in node.names()):
            if isinstance(value, np.ndarray) and value.ndim:
                return value[0] if value.ndim == 2 and len(value) == 1 else value
            if isinstance(value, Factor):
                return value
        raise node.span.error(f"{quoted([node])} is not a variable: it has no value for each row.")

    def numbers(self, node: Node) -> Floats:
        return _at(node, numbers, self.value(node))

    @quiet
    def value(self, node: Node, rows: Rows = ALL) -> Value:
        return self._value(node, rows)

    def _value(self, node: Node, rows: Rows) -> Value:
        match node:
            case Name(name) if name in self.table:
                return self.table[name][rows]
            case Name("pi"):
                return math.pi
            case Name(name):
                raise node.span.error(self.table.describe_absent(name))
            case Constant(value):
                return value
            case Brackets(inner):
                return self._value(inner, rows)
            case Prefix(symbol, operand):
                return _at(node, prefix, symbol, self._value(operand, rows))
            case Chain(first, links):
                result = self._value(first, rows)
                for symbol, operand in links:
                    other = self._value(operand, rows)
                    result = _at(node, infix, symbol, result, other, self.learning)
                return result
            case Call():
                return self._call(node, rows)
        raise node.span.error("`.` stands for columns only as a term, on the right of `~`.")

    def _call(self, call: Call, rows: Rows) -> Value:
        if isinstance(smooth := self.learned.get(call.label), Smooth):
            return _at(call, smooth, *(self.column(node, rows) for node in smooth.request.inputs))
        function = PLAIN.get(call.function) or LEARNING.get(call.function)
        if function is None:
            if any(
                name.replace(" (", "(").startswith(f"{call.function}(") for name in self.table.names
            ):
                raise call.span.error(self.table.describe_absent(call.function))
            raise call.span.error(str(unlisted(call.function)))
        arguments = [self._value(node, rows) for node in call.arguments]
        keywords = {key.replace(".", "_"): self._value(node, rows) for key, node in call.keywords}
        try:
            bound = _signature(function).bind(*arguments, **keywords)
        except TypeError as error:
            accepted = ", ".join(_signature(function).parameters)
            raise call.span.error(
                f"These are not the arguments of `{call.function}({accepted})`: {error}."
            ) from None
        if call.function in PLAIN:
            return _at(call, PLAIN[call.function], *arguments, **keywords)
        first, *others = bound.args
        if call.label not in self.learned:
            taught = (self.digests or {}).get(call.label, first)
            self.learned[call.label] = _at(
                call, LEARNING[call.function], taught, *others, **bound.kwargs
            )
        return _at(call, self.learned[call.label], first)


def _at(
    node: Node, function: Callable[..., _Result], /, *arguments: Any, **keywords: Any
) -> _Result:
    """Call a function, and point any complaint of its at the node."""
    try:
        return function(*arguments, **keywords)
    except LeanfitError as error:
        raise node.span.error(str(error)) from None
    except ValueError:
        raise node.span.error("These values have different numbers of columns.") from None
