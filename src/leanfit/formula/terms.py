"""Terms and formulas as values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from leanfit.errors import LeanfitError, quoted, suggestion
from leanfit.formula.hierarchy import Hierarchy
from leanfit.formula.parser import parse_expression
from leanfit.formula.syntax import Call, Chain, Constant, Node, unbracket


class Term:
    """A main effect or an interaction. `a:b` equals `b:a`."""

    __slots__ = ("key", "label", "variables")

    def __init__(self, variables: Iterable[Node]) -> None:
        self.variables = tuple(variables)
        labels = [variable.label for variable in self.variables]
        self.label = ":".join(labels)
        self.key = frozenset(labels)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)

    def __repr__(self) -> str:
        return self.label

    @property
    def degrees(self) -> dict[str, int]:
        """The power of each underlying variable: `a:I(x^2)` has a once and x twice."""
        degrees: dict[str, int] = {}
        for base, power in (pair for node in self.variables for pair in _as_powers(node)):
            degrees[base] = degrees.get(base, 0) + power
        return degrees

    @property
    def order(self) -> int:
        """The total degree: 2 for both `a:b` and `I(x^2)`."""
        return sum(self.degrees.values())

    @property
    def columns(self) -> list[str]:
        """The table's columns that the term reads."""
        return list(dict.fromkeys(n.name for node in self.variables for n in node.names()))


@dataclass(frozen=True, eq=False)
class RandomTerm(Node):
    """Coefficients that vary together from group to group, as in `(1 + x | g)`."""

    terms: tuple[Term, ...]
    intercept: bool
    group: Term

    def _spell(self) -> str:
        effects = [str(int(self.intercept)), *(term.label for term in self.terms)]
        return f"({' + '.join(effects)} | {self.group})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RandomTerm) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[frozenset[Term], bool, Term]:
        return frozenset(self.terms), self.intercept, self.group

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(node for term in (*self.terms, self.group) for node in term.variables)


@dataclass(frozen=True)
class Formula:
    """A formula with its operators and `.` expanded, and its terms in R's order."""

    response: Node
    terms: tuple[Term, ...]
    intercept: bool = True
    offsets: tuple[Call, ...] = ()
    random: tuple[RandomTerm, ...] = ()

    def __str__(self) -> str:
        return f"{self.response} ~ {self.right_side}"

    @property
    def right_side(self) -> str:
        parts = [term.label for term in self.terms]
        parts += [node.label for node in (*self.offsets, *self.random)]
        return " + ".join(parts if self.intercept else ["0", *parts]) or "1"

    @cached_property
    def predictors(self) -> tuple[Node, ...]:
        """The distinct variables of the terms."""
        return tuple({v.label: v for term in self.terms for v in term.variables}.values())

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        """All that a row must have to be used, with the response first."""
        random = (node for term in self.random for node in term.children)
        return tuple(dict.fromkeys([self.response, *self.predictors, *self.offsets, *random]))

    @cached_property
    def smooths(self) -> tuple[Call, ...]:
        """The calls of `s`, wherever they stand."""
        nodes = (node for variable in self.variables for node in variable.walk())
        return tuple(node for node in nodes if isinstance(node, Call) and node.function == "s")

    @cached_property
    def hierarchy(self) -> Hierarchy:
        return Hierarchy([term.degrees for term in self.terms])

    def keeping(self, positions: Iterable[int]) -> "Formula":
        """The submodel with the terms at these positions."""
        return replace(self, terms=tuple(self.terms[position] for position in positions))

    @cached_property
    def _positions(self) -> dict[frozenset[str], int]:
        return {term.key: position for position, term in enumerate(self.terms)}

    def find(self, labels: Iterable[Term | str] | str) -> list[int]:
        """The positions, in ascending order, of terms or their labels."""
        positions, found = self._positions, set()
        for label in [labels] if isinstance(labels, str) else labels:
            if isinstance(label, Term):
                found.add(positions[label.key])
                continue
            if not isinstance(label, str):
                raise LeanfitError(f'Name each term in text, such as "a:b", not as {label!r}.')
            # A column's bare name serves even where a formula would need backquotes.
            position = positions.get(frozenset([label]), positions.get(frozenset([f"`{label}`"])))
            if position is None:
                position = positions.get(_key_of(label))
            if position is None:
                hint = suggestion(label, (term.label for term in self.terms))
                raise LeanfitError(f"The model has no term {quoted([label])}. {hint}".strip())
            found.add(position)
        return sorted(found)


def _key_of(label: str) -> frozenset[str]:
    try:
        node = parse_expression(label)
    except LeanfitError:
        return frozenset()
    is_interaction = isinstance(node, Chain) and node.links[0][0] == ":"
    return frozenset(part.label for part in (node.children if is_interaction else [node]))


def _as_powers(variable: Node) -> list[tuple[str, int]]:
    match variable:
        case Call("I", (Chain(base, (("^", Constant(float(power))),)),)) if (
            power.is_integer() and power >= 1
        ):
            return [(unbracket(base).label, int(power))]
        case Call("s", arguments, keywords):  # a smooth interacts with its `by`
            nodes = [Call("s", arguments), *(node for key, node in keywords if key == "by")]
            return [(node.label, 1) for node in nodes]
    return [(variable.label, 1)]
