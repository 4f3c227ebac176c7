"""The values of a formula's arithmetic, and the operators between them."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from leanfit.data.columns import Column, Factor, days, from_booleans, is_missing, level_label
from leanfit.errors import LeanfitError, quoted, suggestion
from leanfit.numerics.arrays import Floats

# An array with two axes holds several columns, one per row, as `poly` gives.
Value: TypeAlias = Column | float | str | bool | tuple[Any, ...]

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": operator.pow,
    "%%": np.mod,
    "%/%": np.floor_divide,
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def numbers(value: Value) -> Floats:
    """A value as floats, where True counts as 1."""
    if isinstance(value, Factor):
        if value.levels and not value.is_boolean:
            example = quoted(value.levels[:2], "or")
            raise LeanfitError(f"This needs numbers, but it is given text such as {example}.")
        return np.where(value.codes < 0, np.nan, value.codes).astype(float)
    if isinstance(value, str | tuple):
        raise LeanfitError(f"This needs numbers, but it is given {value!r}.")
    return np.asarray(value, dtype=float)


def one_column(values: Floats) -> Floats:
    """Refuse several columns, as `poly` gives, where only one has a meaning."""
    if values.ndim > 1 and len(values) > 1:
        raise LeanfitError(f"This needs one column, but it is given {len(values)}.")
    return values[0] if values.ndim > 1 else values


def truth(value: Value) -> Floats:
    """A condition as 1, 0, or NaN where it is unknown."""
    return np.abs(np.sign(one_column(numbers(value))))


def logical(result: Floats) -> Value:
    """The reverse of `truth`."""
    return from_booleans(result == 1, np.isnan(result)) if result.ndim else bool(result)


def prefix(symbol: str, value: Value) -> Value:
    if symbol == "!":
        return logical(1 - truth(value))
    return -numbers(value) if symbol == "-" else numbers(value)


def infix(symbol: str, left: Value, right: Value, check_levels: bool) -> Value:
    """Apply an operator. With `check_levels`, comparing with a level that is absent is an error."""
    if symbol in _ARITHMETIC:
        first, second = numbers(left), numbers(right)
        return np.asarray(_ARITHMETIC[symbol](first, second if second.ndim else float(second)))
    if symbol in _COMPARISONS:
        return logical(_compare(symbol, left, right, check_levels))
    if symbol == "%in%":
        members = right if isinstance(right, tuple) else (right,)
        matches = (_compare("==", left, member, check_levels) for member in members)
        return logical(reduce(np.maximum, matches))
    if symbol in ("&", "|"):
        # One side can settle the answer even where the other is missing.
        first, second, decisive = truth(left), truth(right), float(symbol == "|")
        settled = (first == decisive) | (second == decisive)
        return logical(np.where(settled, decisive, first * second))
    raise LeanfitError(f"`{symbol}` has no meaning inside a function.")


def _compare(symbol: str, left: Value, right: Value, check_levels: bool) -> Floats:
    if _is_text(left) or _is_text(right):
        if symbol not in ("==", "!=") and not any(_is_ordered(side) for side in (left, right)):
            raise LeanfitError(f"`{symbol}` needs numbers, or a factor whose levels are ordered.")
        factors = [side for side in (left, right) if isinstance(side, Factor)]
        levels = list(dict.fromkeys(level for factor in factors for level in factor.levels))
        first, second = (_positions(side, levels, check_levels) for side in (left, right))
    else:
        first, second = _number_or_date(left), _number_or_date(right)
    return np.where(np.isnan(first) | np.isnan(second), np.nan, _COMPARISONS[symbol](first, second))


def _is_text(value: Value) -> bool:
    return isinstance(value, Factor) and not value.is_boolean


def _is_ordered(value: Value) -> bool:
    return isinstance(value, Factor) and value.ordered


def _positions(value: Value, levels: list[str], check_levels: bool) -> Floats:
    if isinstance(value, Factor):
        return np.where(is_missing(value), np.nan, value.recode(levels).codes).astype(float)
    if isinstance(value, tuple) or np.ndim(value):
        raise LeanfitError("Text can be compared with text only. For several, use `%in% c(...)`.")
    label = level_label(value)
    if label not in levels and check_levels:
        raise LeanfitError(f"No row has the level `{label}`. {suggestion(label, levels)}")
    return np.asarray(float(levels.index(label)) if label in levels else -1.0)


def _number_or_date(value: Value) -> Floats:
    if not isinstance(value, str):
        return one_column(numbers(value))
    try:
        if "-" in value[1:]:
            return days(np.asarray(np.datetime64(value)))
        return np.asarray(float(value))
    except ValueError:
        raise LeanfitError(f"{value!r} is neither a number nor a date like 2020-01-31.") from None
