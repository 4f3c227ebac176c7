"""The algebra of Wilkinson and Rogers (1973): from a syntax tree to a list of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce
from operator import or_

from leanfit.errors import quoted
from leanfit.formula.parser import Sides, parse_expression, parse_formula
from leanfit.formula.syntax import (
    Brackets,
    Call,
    Chain,
    Constant,
    Dot,
    Name,
    Node,
    Prefix,
    is_bar,
    is_call,
    unbracket,
)
from leanfit.formula.terms import Formula, RandomTerm, Term

MAX_TERMS = 5_000

# While expanding, a term is a set of bits, one per variable, and a model is an ordered set of them.
_Model = dict[int, None]


def expand(sides: Sides, dot: Sequence[str] = ()) -> tuple[Formula, list[str]]:
    """The formula, with `.` standing for the columns in `dot`, and notes on what looked amiss."""
    return _Expansion([Term([Name(name)]) for name in dot]).formula(sides)


def expand_change(change: str, old: Formula) -> tuple[Formula, list[str]]:
    """The formula that `change` makes of `old`, where each `.` stands for that side of `old`."""
    is_bare = isinstance(change, str) and change.lstrip().startswith(("+", "-"))
    left, right = parse_formula(f". ~ . {change}" if is_bare else change)
    response = old.response if left is None else _substitute(left, old.response)
    expansion = _Expansion([*old.terms, *(Term([node]) for node in (*old.offsets, *old.random))])
    expansion.intercept = old.intercept or not _has_dot(right)
    formula, notes = expansion.formula(Sides(response, right))
    if absent := [term for term in expansion.removed_in_vain if term not in old.terms]:
        if isinstance(node := absent[0].variables[0], RandomTerm):
            present = f"It has {quoted(old.random)}." if old.random else "It has none."
            raise node.span.error(f"The model has no random term `{node}`. {present}")
        old.find([term.label for term in absent])
    return _as_retyped(formula, old), notes


def _as_retyped(formula: Formula, old: Formula) -> Formula:
    """Order each interaction's variables as they first appear in the printed formula, as in R."""
    spelling = {term: term for term in old.terms}
    terms = [spelling.get(term, term) for term in formula.terms]
    predictors = replace(formula, terms=tuple(terms)).predictors
    place = {variable: position for position, variable in enumerate(predictors)}
    retyped = (Term(sorted(term.variables, key=place.__getitem__)) for term in terms)
    return replace(formula, terms=tuple(retyped))


def _has_dot(node: Node) -> bool:
    return any(isinstance(part, Dot) for part in node.walk())


def _substitute(node: Node, response: Node) -> Node:
    """Put the old response in place of each `.` on the left side."""
    if isinstance(node, Dot):
        return response
    text, start = node.span.source[node.span.start : node.span.stop], node.span.start
    dots = [dot.span.start - start for dot in node.walk() if isinstance(dot, Dot)]
    filler = f"({response})" if isinstance(response, Chain | Prefix) else response.label
    for position in sorted(dots, reverse=True):
        text = text[:position] + filler + text[position + 1 :]
    return parse_expression(text) if dots else node


class _Expansion:
    def __init__(self, dot: Sequence[Term]) -> None:
        self.intercept = True
        self.removed_in_vain: list[Term] = []
        self._dot = dot
        self._bits: dict[Node, int] = {}
        self._variables: list[Node] = []
        self._notes: list[str] = []

    def formula(self, sides: Sides) -> tuple[Formula, list[str]]:
        if sides.left is None:
            raise sides.right.span.error("The formula needs a response before `~`, as in `y ~ x`.")
        terms, offsets, random = [], [], []
        for term in self._terms(sides.right):
            match term.variables:
                case (Call("offset") as offset,):
                    offsets.append(offset)
                case (RandomTerm() as varying,):
                    random.append(varying)
                case _ if any(isinstance(v, RandomTerm) for v in term.variables):
                    raise sides.right.span.error(
                        "A random term cannot be part of an interaction. Join it with `+`; for a "
                        "slope that varies by group, write `x + (1 + x | g)`."
                    )
                case _ if any(
                    isinstance(v, Call) and v.function == "offset" for v in term.variables
                ):
                    raise sides.right.span.error("An offset cannot be part of an interaction.")
                case _ if sides.left.label in term.key:
                    self._notes.append(
                        f"{quoted([term])} was left out: the response cannot predict itself."
                    )
                case _:
                    terms.append(term)
        formula = Formula(sides.left, tuple(terms), self.intercept, tuple(offsets), tuple(random))
        return formula, self._notes

    def _terms(self, node: Node) -> list[Term]:
        return [self._term(bits) for bits in sorted(self._model(node), key=int.bit_count)]

    def _random(self, node: Brackets) -> list[RandomTerm]:
        """As in lme4, `(1 | a/b)` and `(x || g)` are short for several terms."""
        left, right, *others = node.inner.children
        if _has_dot(node):
            raise node.span.error("`.` cannot stand in a random term. Name the columns.")
        effects = _Expansion([])
        terms, groups = tuple(effects._terms(left)), _Expansion([])._terms(right)
        self._notes += effects._notes
        variables = [variable for term in (*terms, *groups) for variable in term.variables]
        if others or any(isinstance(variable, RandomTerm) for variable in variables):
            raise node.span.error(
                "A random term has one `|`. For nested groups write `(1 | a/b)`, "
                "and for crossed ones `(1 | a) + (1 | b)`."
            )
        if not groups:
            raise right.span.error("After `|` comes the column that says which group a row is in.")
        if not terms and not effects.intercept:
            raise left.span.error("Nothing varies in this random term. Write `(1 | g)`.")
        if any(is_call(variable, "offset") for variable in variables):
            raise node.span.error("An offset cannot stand in a random term.")
        sets = [(terms, effects.intercept)]
        if isinstance(node.inner, Chain) and node.inner.links[0][0] == "||":
            sets = [((), True)] * effects.intercept + [((term,), False) for term in terms]
        return [RandomTerm(*each, group, span=node.span) for group in groups for each in sets]

    def _term(self, bits: int) -> Term:
        variables = []
        while bits:
            lowest = bits & -bits
            variables.append(self._variables[lowest.bit_length() - 1])
            bits ^= lowest
        return Term(variables)

    def _bit(self, variable: Node) -> int:
        bit = self._bits.setdefault(variable, 1 << len(self._variables))
        if len(self._bits) > len(self._variables):
            self._variables.append(variable)
        return bit

    def _model(self, node: Node, adding: bool = True) -> _Model:
        match node:
            case Name() | Call():
                return {self._bit(node): None}
            case Chain():
                return self._chain(node, adding)
            case Dot():
                return _limited((_union(map(self._bit, t.variables)) for t in self._dot), node)
            case Brackets(inner) if is_bar(inner):
                return {self._bit(term): None for term in self._random(node)}
            case Brackets(inner) | Prefix("+", inner):
                return self._model(inner, adding)
            case Prefix("-", operand):
                self._model(operand, not adding)
                return {}
            case Constant(float(value)) if value in (0, 1):
                self.intercept = (value == 1) == adding
                return {}
            case Constant(str(text)):
                raise node.span.error(f"A column's name goes between backquotes: `{text}`.")
        raise node.span.error(
            f"`{node}` is not a term. Arithmetic goes inside I(), as in `I(2 * x)`, "
            "and a column named by a number goes between backquotes."
        )

    def _chain(self, chain: Chain, adding: bool) -> _Model:
        model = self._model(chain.first, adding)
        for operator, operand in chain.links:
            if operator == "^":
                model = self._power(model, chain, operand)
                continue
            if operator not in ("+", "-", ":", "*", "/", "%in%"):
                random = " A random term of `lme` goes in brackets: `y ~ x + (1 | g)`."
                raise chain.span.error(
                    f"`{operator}` cannot join the terms of this model. "
                    f"To use the result as a variable, write `I({chain})`.{random * is_bar(chain)}"
                )
            other = self._model(operand, adding != (operator == "-"))
            # A side with no terms, as in `-1 * x` or `-a / b`, can make R drop the other silently.
            if operator not in ("+", "-") and not (
                (model or _has_dot(chain.first)) and (other or _has_dot(operand))
            ):
                raise chain.span.error(f"Arithmetic goes inside I(): write `I({chain})`.")
            match operator:
                case "+":
                    model |= other
                case "-":
                    self._remove(other, model, operand)
                case ":":
                    model = _cross(model, other, chain)
                case "*":
                    model = model | other | _cross(model, other, chain)
                case "/":
                    model = model | _cross({_union(model): None}, other, chain)
                case "%in%":
                    model = _cross(model, {_union(other): None}, chain)
            if len(model) > MAX_TERMS:
                raise chain.span.error(_TOO_MANY)
        return model

    def _remove(self, unwanted: _Model, model: _Model, node: Node) -> None:
        is_named = len(unwanted) == 1 or is_bar(unbracket(node))
        if is_named and not unwanted.keys() & model.keys() and not isinstance(node, Dot):
            self.removed_in_vain += map(self._term, unwanted)
        for bits in unwanted:
            model.pop(bits, None)

    def _power(self, model: _Model, chain: Chain, exponent: Node) -> _Model:
        match exponent:
            case Constant(float(power)) if power.is_integer() and power >= 1:
                pass
            case _:
                raise exponent.span.error(
                    "In a formula, `^` crosses terms and takes a whole number of 1 or more. "
                    f"For a power, write `I({chain})`."
                )
        if len(model) == 1 and power > 1 and not isinstance(chain.first, Dot):
            self._notes.append(
                f"In a formula, `{chain}` means just `{chain.first}`, as in R. "
                f"For the power, write `I({chain})`."
            )
        crossed = model
        for _ in range(min(int(power), len(model)) - 1):
            crossed = _cross(model, crossed, chain)
        return crossed


_TOO_MANY = (
    f"The formula expands past the limit of {MAX_TERMS:,} terms. "
    "Use fewer variables or lower-order interactions."
)


def _union(terms: Iterable[int]) -> int:
    return reduce(or_, terms, 0)


def _cross(left: _Model, right: _Model, node: Node) -> _Model:
    return _limited((one | other for one in left for other in right), node)


def _limited(terms: Iterable[int], node: Node) -> _Model:
    model: _Model = {}
    for bits in terms:
        model[bits] = None
        if len(model) > MAX_TERMS:
            raise node.span.error(_TOO_MANY)
    return model
