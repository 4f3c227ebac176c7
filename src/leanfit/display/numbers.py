"""Numbers as text, alone and in columns. A missing value is always blank."""

import math
from collections.abc import Iterable
from typing import SupportsFloat, TypeAlias

from leanfit.display.blocks import Field

Value: TypeAlias = SupportsFloat | None

STARS_LEGEND = "*** p < 0.001, ** p < 0.01, * p < 0.05, . p < 0.1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_PLAIN_EXPONENTS = range(-4, 12)  # beyond these, a reader would have to count digits
_SPARE_DIGITS = 3  # what a column's largest value may gain so that all cells end together


def number(value: Value, digits: int = 4) -> str:
    """Round to significant digits, but keep the whole integer part. Trailing zeros go."""
    x = _float(value)
    if not math.isfinite(x) or x == 0:
        return _fixed(x, 0)
    text = _fixed(x, _decimals(x, digits)) if _is_plain(x, digits) else _scientific(x, digits)
    mantissa, e, exponent = text.partition("e")
    if "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return mantissa + e + exponent


def p_value(p: Value) -> str:
    x = _float(p)
    return "<0.0001" if x < 0.0001 else _fixed(x, 4)


def percent(share: Value, decimals: int = 1) -> str:
    text = _fixed(100 * _float(share), decimals)
    return text and f"{text}%"


def numbers(
    header: str, values: Iterable[Value], digits: int = 4, decimals: int | None = None
) -> Field:
    """A column with aligned points: `digits` for its largest value, one fewer at least for all."""
    xs = [_float(value) for value in values]
    if decimals is not None:
        cells = [
            _scientific(x, digits) if abs(x) > 1 and _needs_exponent(x) else _fixed(x, decimals)
            for x in xs
        ]
        return Field(header, _align_points(cells))

    least = max(digits - 1, min(digits, 3))
    shared = _shared_decimals([abs(x) for x in xs if _is_plain(x, least)], digits, least)

    def cell(x: float) -> str:
        if _is_plain(x, least):
            return _fixed(x, max(shared, _decimals(x, least)))
        return _scientific(x, least) if _needs_exponent(x, least) else _fixed(x, shared)

    return Field(header, _align_points([cell(x) for x in xs]))


def counts(header: str, values: Iterable[Value]) -> Field:
    """A column of whole numbers. A fraction, such as a corrected df, is not rounded away."""
    xs = (_float(value) for value in values)
    return Field(header, _align_points([_fixed(x, 0) if x.is_integer() else number(x) for x in xs]))


def p_values(header: str, values: Iterable[Value]) -> Field:
    return Field(header, tuple(p_value(p) for p in values), is_test=True)


def percents(header: str, values: Iterable[Value], decimals: int = 1) -> Field:
    return Field(header, tuple(percent(share, decimals) for share in values))


def stars(p_values: Iterable[Value]) -> Field:
    """R's significance codes, which `STARS_LEGEND` explains."""
    codes = (next((code for cut, code in _STARS if _float(p) < cut), "") for p in p_values)
    return Field("", tuple(codes), numeric=False, is_test=True)


def labels(header: str, texts: Iterable[object]) -> Field:
    return Field(header, tuple("" if text is None else str(text) for text in texts), numeric=False)


def remarks(header: str, texts: Iterable[str]) -> Field:
    """A column of sentences. As a grid's last, it goes under each row where room is short."""
    return Field(header, tuple(texts), numeric=False, is_prose=True)


def unpadded(cell: str) -> tuple[str, str]:
    """A cell without the spaces that align its point, and what they stand for, such as ".00"."""
    text = cell.rstrip(" ")
    padding = "0" * (len(cell) - len(text))
    return text, "." + padding[1:] if padding and "." not in text else padding


def _float(value: Value) -> float:
    return math.nan if value is None else float(value)


def _exponent(x: float, digits: int) -> int:
    """The power of ten after rounding, so that 9.99999 counts as 10."""
    return int(_scientific(x, digits).partition("e")[2])


def _needs_exponent(x: float, digits: int = 4) -> bool:
    return math.isfinite(x) and _exponent(x, digits) not in _PLAIN_EXPONENTS


def _is_plain(x: float, digits: int) -> bool:
    """Whether `x` has significant digits, and they can be shown without an exponent."""
    return math.isfinite(x) and x != 0 and not _needs_exponent(x, digits)


def _decimals(x: float, digits: int) -> int:
    return max(0, digits - 1 - _exponent(x, digits))


def _shared_decimals(sizes: list[float], digits: int, least: int) -> int:
    """Decimals for a whole column. Values too small to be served by them take more."""
    if not sizes:
        return 0
    largest = max(sizes)
    most = _decimals(largest, digits + _SPARE_DIGITS)
    wanted = (_decimals(size, least) for size in sizes)
    return max([_decimals(largest, digits), *(count for count in wanted if count <= most)])


def _fixed(x: float, decimals: int) -> str:
    if math.isnan(x):
        return ""
    if math.isinf(x):
        return "Inf" if x > 0 else "-Inf"
    return f"{x:z.{decimals}f}"


def _scientific(x: float, digits: int) -> str:
    return f"{x:.{digits - 1}e}"


def _align_points(cells: list[str]) -> tuple[str, ...]:
    """Pad on the right, so that the points line up once the cells are aligned right."""
    tails = [len(cell) - cell.index(".") if "." in cell else 0 for cell in cells]
    longest = max(tails, default=0)
    return tuple(
        cell and cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)
    )
