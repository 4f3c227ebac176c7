"""Record a formula's arithmetic on a tape. Nothing here reaches `eval`."""

import math
from collections.abc import Mapping, Sequence
from functools import cache, reduce

from leanfit.design.functions import LEARNING, PLAIN
from leanfit.design.known_curves import NAMED_CURVES, KnownCurve
from leanfit.errors import quoted, suggestion
from leanfit.formula import parse_expression
from leanfit.formula.syntax import Brackets, Call, Chain, Constant, Name, Node, Prefix
from leanfit.numerics.nonlinear.tape import FUNCTIONS, OPERATORS, Program, Symbol, Tape

# A formula's own evaluator has no such functions, so they are recorded even of plain columns.
_ONLY_HERE = (FUNCTIONS.keys() | NAMED_CURVES.keys()) - PLAIN.keys()


class Recorder:
    """A part that has no parameter becomes an input, to be worked out once from the table."""

    def __init__(self, tape: Tape, names: Mapping[str, Symbol]) -> None:
        self.tape, self.names = tape, names
        self.inputs: dict[Node, Symbol] = {}

    def record(self, node: Node) -> Symbol:
        match node:
            case Name(name) if name in self.names:
                return self.names[name]
            case Constant(float(value)):
                return self.tape.number(value)
            case Brackets(inner) | Prefix("+", inner) | Call("I", (inner,), ()):
                return self.record(inner)
            case Prefix("-", operand):
                return -self.record(operand)
            case _ if self._is_input(node):
                if node not in self.inputs:
                    self.inputs[node] = self.tape.new_input()
                return self.inputs[node]
            case Prefix(symbol, operand):
                return self.record(operand).apply(symbol)
            case Chain(first, links):
                result = self.record(first)
                for symbol, operand in links:
                    if symbol not in OPERATORS:
                        raise node.span.error(f"`{symbol}` cannot be applied to a parameter.")
                    result = result.apply(symbol, self.record(operand))
                return result
            case Call():
                return self._call(node)
        raise node.span.error("A curve is arithmetic in numbers, parameters and columns.")

    def _is_input(self, node: Node) -> bool:
        if any(isinstance(part, Call) and part.function in _ONLY_HERE for part in node.walk()):
            return False
        names = [each.name for each in node.names()]
        is_fixed = all(name in self.names and not self.names[name].reads for name in names)
        return not is_fixed and not any(self._is_recorded(name) for name in names)

    def _is_recorded(self, name: str) -> bool:
        return name in self.names and self.names[name].constant is None

    def _call(self, call: Call) -> Symbol:
        name = call.function
        known = [*FUNCTIONS, "pmin", "pmax", "ifelse", *NAMED_CURVES]
        if name not in known:
            if name in PLAIN or name in LEARNING:
                hint = f"Write `p{name}` to compare row by row." * (name in ("min", "max"))
                raise call.span.error(f"`{name}` cannot be applied to a parameter. {hint}".strip())
            hint = "Write `log`." if name == "ln" else suggestion(name, known)
            raise call.span.error(f"`{name}` is not a function that a curve can use. {hint}")
        if call.keywords:
            raise call.span.error(f"Give the arguments of `{name}` in order, without names.")
        arguments = [self.record(node) for node in call.arguments]
        if curve := NAMED_CURVES.get(name):
            slots = [*curve.inputs, *curve.meanings]
            if len(arguments) != len(slots):
                raise call.span.error(f"Write this curve as `{name}({', '.join(slots)})`.")
            inner = Recorder(self.tape, dict(zip(slots, arguments, strict=True)))
            return inner.record(parse_expression(curve.text))
        match name, arguments:
            case "ifelse", [test, yes, no]:
                return yes.apply("only_if", test) + no.apply("only_if", test.apply("!"))
            case "pmin" | "pmax", [_, *_]:
                return reduce(lambda first, second: first.apply(name, second), arguments)
            case "log", [value, base]:
                return value.apply("log") / base.apply("log")
            case _, [value] if name in FUNCTIONS:
                return value.apply(name)
        wanted = "one argument" if name in FUNCTIONS else "other arguments"
        raise call.span.error(f"{quoted([name])} takes {wanted}.")


def compiled(
    node: Node, parameters: Sequence[str], has_pi: bool = True
) -> tuple[Program, tuple[Node, ...]]:
    """The program of an expression, and the parts of the expression that are its inputs."""
    tape = Tape(len(parameters))
    names = {"pi": tape.number(math.pi)} if has_pi else {}
    recorder = Recorder(tape, names | dict(zip(parameters, tape.parameters, strict=True)))
    return tape.program(recorder.record(node)), tuple(recorder.inputs)


@cache
def program_of(curve: KnownCurve) -> Program:
    """Its arguments are the curve's parameters and then its inputs, in their declared order."""
    tape = Tape(len(curve.meanings))
    symbols = [*tape.parameters, *(tape.new_input() for _ in curve.inputs)]
    names = dict(zip([*curve.meanings, *curve.inputs], symbols, strict=True))
    return tape.program(Recorder(tape, names).record(parse_expression(curve.text)))
