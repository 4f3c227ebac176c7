"""What people and programs write for a missing value."""

from collections.abc import Iterable

_ANYWHERE = frozenset(("", "NA", "#N/A"))  # R and Excel
_PUNCTUATION = frozenset(("*", "."))  # Minitab, SAS and Stata
# In a column of text, any of these could be a true level.
_AMONG_VALUES = frozenset(
    ("N/A", "n/a", "na", "NaN", "nan", "NaT", "null", "NULL", "#NULL!", "#NV", "<NA>", "\\N")
) | {f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"}
_ALL = _ANYWHERE | _PUNCTUATION | _AMONG_VALUES


def is_mark(cell: str) -> bool:
    return cell in _ALL


def among_values(given: Iterable[str] | None) -> list[str]:
    """The marks in a column of numbers, dates or booleans."""
    return sorted(_ALL) if given is None else ["", *given]


def among_text(given: Iterable[str] | None, has_symbols: bool) -> list[str]:
    """The marks in a column of text. Beside levels such as `**` or `+`, a `*` is a level too."""
    if given is not None:
        return ["", *given]
    return sorted(_ANYWHERE if has_symbols else _ANYWHERE | _PUNCTUATION)
