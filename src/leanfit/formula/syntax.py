"""The syntax tree of a formula. A node prints as R would print it, and that text is its label."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from leanfit.errors import LeanfitError

NAME_PATTERN = r"(?:[^\W\d]|\.(?=[^\W\d]))[\w.]*"
BOOLEANS = {"TRUE": True, "True": True, "FALSE": False, "False": False}
_PLAIN_NAME = re.compile(NAME_PATTERN)
_UNSPACED = {"^", ":", "/"}


class Span(NamedTuple):
    """Where a node stands in the text that the user typed."""

    source: str = ""
    start: int = 0
    stop: int = 0

    def error(self, message: str) -> LeanfitError:
        """An error that shows this place with carets under it."""
        if not self.source:
            return LeanfitError(message)
        from rich.cells import cell_len

        line = re.sub(r"\s", " ", self.source)
        before, inside = line[: self.start], line[self.start : self.stop][:60]
        after = line[self.start + len(inside) :]
        before = before if len(before) <= 45 else "…" + before[-40:]
        after = after if len(after) <= 35 else after[:30] + "…"
        carets = " " * cell_len(before) + "^" * max(1, cell_len(inside))
        return LeanfitError(f"{message}\n    {before}{inside}{after}\n    {carets}")


@dataclass(frozen=True, eq=False)
class Node:
    """A piece of a formula. Nodes are equal when they print alike, wherever they were typed."""

    span: Span = field(default=Span(), kw_only=True, repr=False)
    label: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", self._spell())

    def _spell(self) -> str:
        raise NotImplementedError

    def __str__(self) -> str:
        return self.label

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Node) and self.label == other.label

    def __hash__(self) -> int:
        return hash(self.label)

    @property
    def children(self) -> tuple["Node", ...]:
        return ()

    def walk(self) -> tuple["Node", ...]:
        """This node and all inside it, innermost first."""
        return (*self._descendants, self)

    def names(self) -> list["Name"]:
        """The columns that this node reads."""
        return [node for node in self.walk() if isinstance(node, Name)]

    @cached_property
    def _descendants(self) -> tuple["Node", ...]:
        return tuple(node for child in self.children for node in child.walk())


@dataclass(frozen=True, eq=False)
class Name(Node):
    name: str

    def _spell(self) -> str:
        if _PLAIN_NAME.fullmatch(self.name) and self.name not in BOOLEANS:
            return self.name
        return _enclose(self.name, "`")


@dataclass(frozen=True, eq=False)
class Constant(Node):
    value: float | str | bool

    def _spell(self) -> str:
        if isinstance(self.value, str):
            return _enclose(self.value, '"')
        if isinstance(self.value, bool):
            return str(self.value).upper()
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class Dot(Node):
    def _spell(self) -> str:
        return "."


@dataclass(frozen=True, eq=False)
class Brackets(Node):
    inner: Node

    def _spell(self) -> str:
        return f"({self.inner})"

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.inner,)


@dataclass(frozen=True, eq=False)
class Prefix(Node):
    operator: str
    operand: Node

    def _spell(self) -> str:
        return f"{self.operator}{self.operand}"

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)


@dataclass(frozen=True, eq=False)
class Chain(Node):
    """Operators of one precedence, applied left to right. Flat, so a long sum needs no depth."""

    first: Node
    links: tuple[tuple[str, Node], ...]

    def _spell(self) -> str:
        return self.first.label + "".join(
            f"{operator}{operand}" if operator in _UNSPACED else f" {operator} {operand}"
            for operator, operand in self.links
        )

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.first, *(operand for _, operand in self.links))


@dataclass(frozen=True, eq=False)
class Call(Node):
    function: str
    arguments: tuple[Node, ...]
    keywords: tuple[tuple[str, Node], ...] = ()

    def _spell(self) -> str:
        parts = [*map(str, self.arguments), *(f"{key} = {node}" for key, node in self.keywords)]
        return f"{self.function}({', '.join(parts)})"

    @property
    def children(self) -> tuple[Node, ...]:
        return (*self.arguments, *(node for _, node in self.keywords))


def is_call(node: Node, function: str) -> bool:
    return isinstance(node, Call) and node.function == function


def is_bar(node: Node) -> bool:
    """Whether a node is of the form `x | g` or `x || g`."""
    return isinstance(node, Chain) and node.links[0][0] in ("|", "||")


def unbracket(node: Node) -> Node:
    """What stands inside any brackets round a node."""
    while isinstance(node, Brackets):
        node = node.inner
    return node


def _enclose(text: str, mark: str) -> str:
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark
