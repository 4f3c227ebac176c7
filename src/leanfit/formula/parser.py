"""Tokens to a syntax tree, by precedence climbing with R's precedences."""

import math
from functools import lru_cache
from typing import NamedTuple

from leanfit.errors import LeanfitError
from leanfit.formula.syntax import (
    BOOLEANS,
    Brackets,
    Call,
    Chain,
    Constant,
    Dot,
    Name,
    Node,
    Prefix,
    Span,
)
from leanfit.formula.tokens import Token, tokenize

MAX_DEPTH = 60

_LOOSEST_FIRST = ["| ||", "&", "!", "== != < <= > >=", "+ -", "* /", "%in% %% %/%", ":", "±", "^"]
_PRECEDENCE = {
    operator: level for level, group in enumerate(_LOOSEST_FIRST, 1) for operator in group.split()
}
_NOT, _SIGN, _POWER = _PRECEDENCE.pop("!"), _PRECEDENCE.pop("±"), _PRECEDENCE["^"]


class Sides(NamedTuple):
    """A parsed formula. `left` is None in `~ x`."""

    left: Node | None
    right: Node


def parse_formula(text: str) -> Sides:
    """Parse `response ~ predictors`, where the response may be absent."""
    # Simulations and group-by loops give one formula many times. What is not text is refused.
    return _parse_formula(text) if isinstance(text, str) else _parse_formula.__wrapped__(text)


@lru_cache(maxsize=64)
def _parse_formula(text: str) -> Sides:
    parser = _Parser(text)
    left = None if parser.next.kind == "~" else parser.expression()
    if parser.next.kind in ("end", "="):
        raise parser.next.span.error(
            "A formula needs `~` between the response and the predictors, as in `y ~ x`."
        )
    parser.expect("~")
    right = parser.expression()
    parser.expect("end")
    return Sides(left, right)


def parse_expression(text: str) -> Node:
    """Parse one side of a formula, or a condition."""
    parser = _Parser(text)
    node = parser.expression()
    parser.expect("end")
    return node


class _Parser:
    def __init__(self, source: str) -> None:
        self._pending = tokenize(source)[::-1]
        self._depth = 0
        self.next = self._last = self._pending.pop()

    def take(self) -> Token:
        self._last = self.next
        if self._pending:
            self.next = self._pending.pop()
        return self._last

    def expect(self, kind: str) -> None:
        if self.next.kind != kind:
            raise self._unexpected()
        self.take()

    def expression(self, above: int = 0) -> Node:
        """Parse operators that bind more tightly than the level `above`."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self.next.span.error(f"The formula nests deeper than the limit of {MAX_DEPTH}.")
        start = self.next
        node = self._operand()
        while (level := _PRECEDENCE.get(self.next.kind, 0)) > above:
            links = []
            while _PRECEDENCE.get(self.next.kind) == level:
                operator = self.take().kind
                # Powers group from the right; all else from the left.
                links.append((operator, self.expression(level - (level == _POWER))))
            node = Chain(node, tuple(links), span=self._since(start))
        self._depth -= 1
        return node

    def _operand(self) -> Node:
        token = self.take()
        match token.kind:
            case "name" if self.next.kind == "(":
                return self._call(token)
            case "name" if token.text in BOOLEANS:
                return Constant(BOOLEANS[token.text], span=token.span)
            case "name" | "backquoted":
                return Name(token.text, span=token.span)
            case "number" if math.isinf(float(token.text)):
                raise token.span.error("This number is too large.")
            case "number":
                return Constant(float(token.text), span=token.span)
            case "text":
                return Constant(token.text, span=token.span)
            case ".":
                return Dot(span=token.span)
            case "(":
                inner = self.expression()
                self._close(token)
                return Brackets(inner, span=self._since(token))
            case "-" | "+" | "!":
                operand = self.expression(_NOT if token.kind == "!" else _SIGN)
                return Prefix(token.kind, operand, span=self._since(token))
            case "end":
                raise token.span.error("The formula ends too soon: a variable should follow.")
        raise token.span.error(f"A variable should come before this `{token.text}`.")

    def _call(self, name: Token) -> Call:
        opening = self.take()
        arguments: list[Node] = []
        keywords: dict[str, Node] = {}
        while self.next.kind != ")":
            if self.next.kind == "name" and self._pending[-1].kind == "=":
                key, _ = self.take(), self.take()
                if key.text in keywords:
                    raise key.span.error(f"`{key.text}` is given twice.")
                keywords[key.text] = self._option()
            else:
                arguments.append(self.expression())
            if self.next.kind != ",":
                break
            self.take()
        self._close(opening)
        return Call(name.text, tuple(arguments), tuple(keywords.items()), span=self._since(name))

    def _option(self) -> Node:
        """The value of a named argument, where R's users write T and F."""
        node = self.expression()
        return Constant(node.label == "T", span=node.span) if node.label in ("T", "F") else node

    def _close(self, opening: Token) -> None:
        if self.next.kind == "end":
            raise opening.span.error("This bracket is never closed.")
        self.expect(")")

    def _since(self, start: Token) -> Span:
        return Span(start.span.source, start.span.start, self._last.span.stop)

    def _unexpected(self) -> LeanfitError:
        messages = {
            ")": "This bracket closes nothing.",
            "~": "Only one `~` can stand in a formula, and none in a condition.",
            "=": "To compare two values, write `==`.",
            ",": "Join terms with `+`, not with a comma.",
        }
        word = {"and": "&", "or": "|", "in": "%in%"}.get(self.next.text)
        otherwise = (
            f"Write `{word}` for `{self.next.text}`."
            if word
            else "An operator such as `+` is missing here. A name that holds spaces or signs, "
            "or starts with a digit, goes between backquotes: `like this`."
        )
        return self.next.span.error(messages.get(self.next.kind, otherwise))
