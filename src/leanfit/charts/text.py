"""Users' text on a figure: shown as typed, in a font that has its letters, at a size that fits."""

import unicodedata
from functools import cache
from typing import Any

from matplotlib import font_manager, rcParams

# Matplotlib's own font has no Chinese, Japanese or Korean. These come with common systems.
_FALLBACK_FONTS = (
    "Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "Yu Gothic", "Malgun Gothic",
    "Hiragino Sans GB", "Apple SD Gothic Neo", "Arial Unicode MS", "Droid Sans Fallback",
)  # fmt: skip
_CHARACTER_WIDTH = 0.58  # of an average character, as a share of the font's size


def literal() -> dict[str, Any]:
    """Text properties that keep `$a_b$` from being read as mathematics."""
    families = [*rcParams["font.family"], *_installed_fallbacks()]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def fit(text: str, inches: float, size: float, lines: int = 1) -> str:
    """Wrap text to a width. What still does not fit loses its middle, as ends tell names apart."""
    rest = "".join(
        char.encode("unicode_escape").decode()
        if unicodedata.category(char) in ("Cc", "Cs")
        else char
        for char in str(text)
    )
    room = max(int(72 * inches / (size * _CHARACTER_WIDTH)), 6)
    done: list[str] = []
    while _length(rest) > room and len(done) < lines - 1:
        head = _head(rest, room)
        pause = max(head.rfind(mark) for mark in " :_") + 1
        cut = pause if pause > len(head) // 2 else len(head)
        done.append(rest[:cut].rstrip())
        rest = rest[cut:]
    if _length(rest) > room:
        rest = f"{_head(rest, (room - 1) // 2)}…{_head(rest[::-1], room // 2)[::-1]}"
    return "\n".join([*done, rest])


def inches_of(text: str, size: float) -> float:
    """Roughly how wide the text will be, known before there is a renderer to measure it."""
    return max(map(_length, text.split("\n"))) * size * _CHARACTER_WIDTH / 72


def _length(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _head(text: str, room: int) -> str:
    head = text[:room]
    while _length(head) > room:
        head = head[:-1]
    return head


@cache
def _installed_fallbacks() -> list[str]:
    # Matplotlib logs a complaint about any family that is absent or lacks a regular weight.
    regular = {font.name for font in font_manager.fontManager.ttflist if font.weight == 400}
    return [name for name in _FALLBACK_FONTS if name in regular]
