"""Text spelt so that LaTeX prints it as typed, in any font encoding and with no package."""

import re
import unicodedata
from functools import cache

_TEXT = {
    "\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum", "|": "textbar",
    "<": "textless", ">": "textgreater", "`": "textasciigrave", "'": "textquotesingle",
    "†": "dag", "‡": "ddag", "•": "textbullet", "…": "dots", "°": "textdegree",
    "–": "textendash", "—": "textemdash", "─": "textemdash", "’": "textquoteright",
    "“": "textquotedblleft", "”": "textquotedblright", "\u2018": "textquoteleft", "€": "texteuro",
}  # fmt: skip
_MATHS = {
    "±": r"\pm", "×": r"\times", "·": r"\cdot", "−": "-", "√": r"\surd", "≈": r"\approx",
    "≤": r"\leq", "≥": r"\geq", "≠": r"\neq", "→": r"\rightarrow", "←": r"\leftarrow",
    "∞": r"\infty", "✓": r"\surd", "✗": r"\times", "∑": r"\sum", "ς": r"\varsigma",
    "\N{PRIME}": "'", "\N{MICRO SIGN}": r"\mu", "\N{GREEK SMALL LETTER OMICRON}": "o",
}  # fmt: skip
_SPELLINGS = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"\\{name}{{}}" for char, name in _TEXT.items()},
    **{char: f"\\ensuremath{{{code}}}" for char, code in _MATHS.items()},
    '"': r"\texttt{\char34}",  # only the typewriter font is sure to have a straight one
    "\N{THIN SPACE}": r"\,",
    "\N{NARROW NO-BREAK SPACE}": r"\,",
}
# TeX has no command for a Greek capital that looks like a Latin one.
_LATIN_TWINS = {
    "Alpha": "A", "Beta": "B", "Epsilon": "E", "Zeta": "Z", "Eta": "H", "Iota": "I", "Kappa": "K",
    "Mu": "M", "Nu": "N", "Omicron": "O", "Rho": "P", "Tau": "T", "Chi": "X",
}  # fmt: skip
_ACCENTS = {"\N{COMBINING CIRCUMFLEX ACCENT}": "hat", "\N{COMBINING MACRON}": "bar"}
_LETTER = re.compile(f"(.)([{''.join(_ACCENTS)}]?)", re.DOTALL)


def escaped(text: str) -> str:
    """Spell out one line. Letters of other scripts stay as they are, for XeLaTeX or LuaLaTeX."""
    text = _LETTER.sub(lambda match: _letter(*match.groups()), unicodedata.normalize("NFC", text))
    text = re.sub(r"([-,])(?=\1)", r"\1{}", text)  # a pair would become a dash or a quote
    text = re.sub(r"^ |(?<= ) ", "~", text)
    # After `\\` or `\item`, these would be read as part of the command.
    return re.sub(r"^[\[*]", r"{\g<0>}", text)


@cache
def _letter(char: str, accent: str) -> str:
    if accent:
        return rf"\ensuremath{{\{_ACCENTS[accent]}{{\mbox{{{_letter(char, '')}}}}}}}"
    if char in _SPELLINGS:
        return _SPELLINGS[char]
    form = unicodedata.decomposition(char).partition(" ")[0]
    if form in ("<super>", "<sub>"):
        plain = escaped(unicodedata.normalize("NFKC", char))
        return rf"\text{form.strip('<>')}script{{{plain}}}"
    if "\u0391" <= char <= "\u03c9" and (
        greek := re.fullmatch(r"GREEK \w+ LETTER (\w+)", unicodedata.name(char, ""))
    ):
        name = greek[1].lower().replace("lamda", "lambda")
        name = name.title() if char.isupper() else name
        return _LATIN_TWINS.get(name) or rf"\ensuremath{{\{name}}}"
    return char
