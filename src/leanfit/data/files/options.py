"""What the user says about a file, and what the reader has to say back."""

import codecs
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from typing import Any

from leanfit.errors import (
    LeanfitError,
    UnreadColumnError,
    require_choice,
    require_count,
    suggestion,
)

TYPES = ("number", "text", "date", "boolean")
DATE_ORDERS = ("dmy", "mdy", "ymd")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass
class Options:
    """Each overrides a guess. `lf.read` describes them."""

    format: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    skip: int | None = None
    footer: int | None = None
    decimal: str | None = None
    dates: str | None = None
    missing: Iterable[str] | None = None
    types: Mapping[str, str] = field(default_factory=dict)
    merge_case: Iterable[str] = ()

    @staticmethod
    def of(given: Mapping[str, Any]) -> "Options":
        known = [option.name for option in fields(Options)]
        for name in given:
            if name not in known:
                raise LeanfitError(f"A file has no option `{name}`. {suggestion(name, known)}")
        return Options(**{name: value for name, value in given.items() if value is not None})

    def __post_init__(self) -> None:
        for name in ("header", "skip", "footer"):
            if (count := getattr(self, name)) is not None:
                require_count(name, count)
        if self.separator is not None:
            self.separator = _separator(self.separator)
        if self.encoding is not None:
            self.encoding = _codec(self.encoding)
        if self.decimal is not None:
            self.decimal = require_choice("decimal", self.decimal, (".", ","))
        if self.dates is not None:
            self.dates = require_choice("dates", self.dates, DATE_ORDERS)
        if self.missing is not None:
            self.missing = _texts(self.missing)
        if not isinstance(self.types, Mapping):
            raise LeanfitError('`types` gives columns their types, as in {"code": "text"}.')
        self.types = {name: require_choice("types", t, TYPES) for name, t in self.types.items()}
        self.merge_case = _texts(self.merge_case)


@dataclass
class Account:
    """What the reader decided about one file, and what it could not."""

    name: str  # the file's, for messages
    options: Options
    assumptions: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # on columns: a model raises them itself
    faults: dict[str, str] = field(default_factory=dict)  # why a column cannot be used
    # Where a large file is read in parts, how much of it comes before this part.
    rows_before: int = 0
    lines_before: int = 0

    def for_part(self, rows_before: int) -> "Account":
        """A fresh account, with options that its part may change."""
        return Account(self.name, copy(self.options), rows_before=rows_before)

    def adopt(self, part: "Account") -> None:
        """Take over a part's guesses."""
        self.assumptions += [text for text in part.assumptions if text not in self.assumptions]
        self.warnings += [text for text in part.warnings if text not in self.warnings]

    def require_read(self, columns: Iterable[str]) -> None:
        for name in columns:
            if name in self.faults:
                raise UnreadColumnError(self.faults[name])

    def assume(self, text: str, is_bold: bool = False) -> None:
        """Record a guess. A bold one could change the results, and so is also a warning."""
        self.assumptions.append(text)
        if is_bold:
            self.warnings.append(text)


def option(name: str, value: object) -> str:
    """An option as it is written in Python and in a command."""
    flag = f"--{name.replace('_', '-')}"
    match value:
        case dict():
            flags = [f"{flag} {_word(f'{key}={item}')}" for key, item in value.items()]
        case list():
            flags = [f"{flag} {_word(item)}" for item in value]
        case _:
            flags = [f"{flag} {_word(value)}"]
    return f"`{name}={value!r}` (`{' '.join(flags)}`)"


def _word(value: object) -> str:
    text = str(value)
    return text if text and all(c.isalnum() or c in "=,._-" for c in text) else f'"{text}"'


def _texts(values: Any) -> list[str]:
    is_single = isinstance(values, str) or not isinstance(values, Iterable)
    return [str(value).strip() for value in ([values] if is_single else values)]


def _separator(given: object) -> str:
    mark = _SEPARATORS.get(str(given).lower(), str(given))
    if len(mark) != 1 or not mark.isascii() or mark in '"\r\n':
        raise LeanfitError(f"`separator` must be one character, `tab` or `space`, not {given!r}.")
    return mark


def _codec(name: object) -> str:
    try:
        "".encode(str(name))
    except (LookupError, ValueError):
        raise LeanfitError(f"No encoding {name!r}. Try `utf-8`, `cp1252` or `cp1251`.") from None
    return codecs.lookup(str(name)).name
