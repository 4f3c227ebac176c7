"""Users' text made safe to print, then measured and wrapped in terminal cells."""

import re
import unicodedata
from collections.abc import Iterable

from leanfit.display.blocks import Code

# Controls, line separators, the marks that reverse reading order, and what XML cannot hold.
_ACTIVE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
# A name stands alone. In log(`a b`) or `a b`:c the backquotes are part of a formula, and stay.
_NAME = re.compile(r"""(?<![^\s(\["“/–—])(?<!\w\()`([^`]+)`(?![\w`\[]|:\S)""")
_STAND_INS = {
    "²": "^2", "³": "^3", "×": "x", "·": "*", "−": "-", "–": "-", "—": "--", "±": "+/-",
    "≤": "<=", "≥": ">=", "≈": "~", "…": "...", "→": "->", "’": "'", "“": '"', "”": '"',
    "α": "alpha", "σ": "sigma", "χ": "chi", "Δ": "Delta ", "✓": "x", "•": "*", "─": "-",
}  # fmt: skip
_TERM_TOKENS = re.compile(r"""`[^`]*`|"[^"]*"|[(\[]|[)\]]| (?=[-+−] )""")


def printable(text: str) -> str:
    """Spell out control characters, such as ESC, so that they show and do not act.

    Newlines are kept.
    """
    return _ACTIVE.sub(lambda match: _escaped(match[0]), text)


def one_line(text: str) -> str:
    """Like `printable`, for a place where a newline would break the layout."""
    return printable(text).replace("\n", r"\n")


def spans(text: str) -> list[tuple[str, bool]]:
    """Printable prose in pieces, each with whether it is a name that stood between backquotes."""
    parts = enumerate(_NAME.split(printable(text)))
    return [(one_line(part), True) if n % 2 else (part, False) for n, part in parts if part]


def encodable(text: str, encoding: str) -> str:
    """Replace each character that `encoding` lacks with the nearest spelling in ASCII."""
    if text.isascii():
        return text
    return "".join(
        char if char.encode(encoding, "ignore") else _STAND_INS.get(char) or _escaped(char)
        for char in unicodedata.normalize("NFC", text)
    )


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrap(text: str, width: int, first: str = "", rest: str = "") -> list[str]:
    """Break one line at its spaces. `first` and `rest` are the indents."""
    return _fill(text.split(" "), width, first, rest)


def wrap_terms(formulas: str, width: int, indent: str = "") -> list[str]:
    """Break each line between its terms. What runs over is indented further."""
    return [
        line
        for formula in formulas.splitlines()
        for line in _fill(terms_of(formula), width, indent, indent + "    ")
    ]


def terms_of(formula: str) -> list[str]:
    """A formula cut before each + or - that stands outside all brackets and quotes."""
    terms, start, depth = [], 0, 0
    for match in _TERM_TOKENS.finditer(formula):
        depth += (match[0] in ("(", "[")) - (match[0] in (")", "]"))
        if match[0] == " " and depth <= 0:
            terms.append(formula[start : match.start()])
            start = match.end()
    return [*terms, formula[start:]]


def code_lines(code: Code, width: int) -> list[str]:
    """A script's own lines, or a formula's fitted to the width."""
    text = printable(code.text)
    return text.splitlines() if code.language else wrap_terms(text, width)


def wrap_items(items: Iterable[str], width: int, gap: str) -> list[str]:
    """Set items side by side, as many to a line as fit."""
    return _fill(items, width, "", "", gap)


def _fill(pieces: Iterable[str], width: int, first: str, rest: str, gap: str = " ") -> list[str]:
    room = max(width - max(len(first), len(rest)), 2)
    lines: list[str] = []
    for piece in pieces:
        if lines and width_of(lines[-1] + gap + piece) <= width:
            lines[-1] += gap + piece
            continue
        for part in _split(piece, room):
            lines.append((rest if lines else first) + part)
    return lines


def _split(piece: str, room: int) -> list[str]:
    """Cut a piece that is too long for any line: at spaces, else after a colon, else anywhere."""
    if width_of(piece) <= room or _is_number(piece):
        return [piece]
    if " " in piece:
        return wrap(piece, room)
    parts = re.split(r"(?<=:)(?=.)", piece)
    return _fill(parts if len(parts) > 1 else piece, room, "", "", gap="")


def _is_number(word: str) -> bool:
    return re.fullmatch(r"[<(]?-?\d[\d.,]*(e[-+]\d+)?[%).,;]*", word) is not None


def _escaped(char: str) -> str:
    return char.encode("unicode_escape").decode("ascii")
