"""Split the text of a formula into tokens."""

import re
from typing import NamedTuple

from leanfit.errors import LeanfitError
from leanfit.formula.syntax import NAME_PATTERN, Span

MAX_LENGTH = 200_000

_TOKEN = re.compile(
    rf"""\s*(?:
      (?P<name>{NAME_PATTERN})
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<backquoted>`(?:[^`\\]|\\.)*`)
    | (?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol>%in%|%%|%/%|\*\*|&&|\|\||[<>=!]=|[-+*/:^~()|&!<>=,.])
    | (?P<end>\Z)
    | (?P<stray>.)
    )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\([\\`'"])""")
_SYNONYMS = {"**": "^", "&&": "&"}
_PASTED = {"−": "-", "–": "-", "×": "*", "“": '"', "”": '"', "’": "'", "²": "^2"}


class Token(NamedTuple):
    kind: str  # name, number, backquoted, text, end, or the symbol itself
    text: str
    span: Span


def tokenize(source: str) -> list[Token]:
    """The tokens of `source`, closed by one of kind "end"."""
    if not isinstance(source, str):
        raise LeanfitError(
            f'A formula is text, such as "y ~ x", but this is a {type(source).__name__}. '
            "The formula comes first and the data second."
        )
    if len(source) > MAX_LENGTH:
        raise LeanfitError(f"The formula is longer than the limit of {MAX_LENGTH:,} characters.")
    tokens = []
    for match in _TOKEN.finditer(source):
        kind = match.lastgroup or "end"
        text, span = match[kind], Span(source, *match.span(kind))
        if kind == "symbol":
            kind = text = _SYNONYMS.get(text, text)
        elif kind in ("backquoted", "text"):
            text = _ESCAPE.sub(r"\1", text[1:-1])
        elif kind == "stray":
            raise span.error(_explain_stray(text))
        tokens.append(Token(kind, text, span))
    return tokens


def _explain_stray(character: str) -> str:
    if character in "`'\"":
        return "This quotation mark is never closed."
    if character in _PASTED:
        return f"A formula cannot hold `{character}`. Type `{_PASTED[character]}` instead."
    if character == "$":
        return "Write a column's name alone, without its table and `$`."
    return (
        f"A formula cannot hold {character!r} here. "
        "If it is part of a column's name, put the name between backquotes: `like this`."
    )
