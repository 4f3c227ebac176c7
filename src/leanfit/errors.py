"""The exception and the warning, and the phrases that their messages share."""

import inspect
import math
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches
from numbers import Integral, Real


class LeanfitError(ValueError):
    """A fault in the input. The message names the cause and, where there is one, the fix."""


class UnreadColumnError(LeanfitError):
    """A file's column could not be read. That is a fault wherever it is needed, even by `.`."""


class LeanfitWarning(UserWarning):
    """A notice about a result. The result keeps the same text in `notes`."""


_is_holding = ContextVar("is_holding", default=False)
_on_data: ContextVar[list[str] | None] = ContextVar("on_data", default=None)


@contextmanager
def held_notes() -> Iterator[None]:
    """Raise no notes in this thread. Unlike a warning filter, this cannot touch another's."""
    token = _is_holding.set(True)
    try:
        yield
    finally:
        _is_holding.reset(token)


def warn(notes: Iterable[str]) -> None:
    """Raise each note as a warning that points at the user's own line of code."""
    for note in () if _is_holding.get() else notes:
        frame, depth = inspect.currentframe(), 1
        while frame and frame.f_globals.get("__name__", "").startswith("leanfit."):
            frame, depth = frame.f_back, depth + 1
        warnings.warn(note, LeanfitWarning, stacklevel=depth)


def warn_of_data(notes: Collection[str]) -> None:
    """Raise notes on the data, which whatever result is being made from it will keep."""
    if (kept := _on_data.get()) is not None:
        notes = [note for note in notes if note not in kept]
        kept += notes
    warn(notes)


@contextmanager
def notes_on_data() -> Iterator[list[str]]:
    """Gather those notes. Only the outermost call in a thread gets them."""
    kept: list[str] = []
    token = _on_data.set(outer if (outer := _on_data.get()) is not None else kept)
    try:
        yield kept
    finally:
        _on_data.reset(token)


def missing_extra(work: str, extra: str) -> LeanfitError:
    """The error for work that needs a library which is not installed by default."""
    return LeanfitError(
        f'{work} needs the `{extra}` extra. In leanfit\'s folder, run: pip install ".[{extra}]"'
    )


def listing(items: Iterable[object], last: str = "and", most: int = 8) -> str:
    """Join items as a sentence would: "a, b and c"."""
    words = [str(item) for item in items]
    if len(words) > most:
        words[most - 1 :] = [f"{len(words) - most + 1:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def quoted(names: Iterable[object], last: str = "and", most: int = 8) -> str:
    """Join names, each between backquotes."""
    texts = (str(name) for name in names)
    return listing((text if "`" in text else f"`{text}`" for text in texts), last, most)


def counted(count: int, noun: str, plural: str = "") -> str:
    """Write "1 row" or "2 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def suggestion(name: str, options: Iterable[str]) -> str:
    """Offer the option nearest to a misspelt name, or else list the options."""
    by_case = {option.casefold(): option for option in options}
    if nearest := get_close_matches(name.casefold(), by_case, n=1):
        return f"Did you mean {quoted([by_case[nearest[0]]])}?"
    return f"Choose from {quoted(by_case.values(), 'or', most=15)}." if by_case else ""


def require_choice(argument: str, value: object, options: Collection[str]) -> str:
    """Return the option that `value` spells, in any letter case."""
    for option in options:
        if str(value).casefold() == option.casefold():
            return option
    raise LeanfitError(f"`{argument}` cannot be {value!r}. Choose {quoted(options, 'or', 15)}.")


def require_probability(argument: str, value: object) -> float:
    """Return `value` if it lies strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise LeanfitError(f"`{argument}` must be a proportion between 0 and 1, not {value!r}.")
    return float(value)


def require_count(argument: str, value: object, least: int = 0) -> int:
    """Return `value` if it is a whole number of at least `least`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise LeanfitError(
            f"`{argument}` must be a whole number of {least} or more, not {value!r}."
        )
    return int(value)


def require_number(argument: str, value: object) -> float:
    """Return `value` if it is one finite number."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise LeanfitError(f"`{argument}` must be a number, not {value!r}.")
    return float(value)
