"""Blocks as LaTeX to paste or `\\input` into a document. Pictures are left out."""

import re
from collections.abc import Iterable, Sequence

from leanfit.display.blocks import (
    ALARM,
    Block,
    Bullets,
    Code,
    Facts,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    nested,
)
from leanfit.display.grids import column_widths, natural_width, shown, split, total_width
from leanfit.display.latex_text import escaped
from leanfit.display.numbers import unpadded
from leanfit.display.text import code_lines, one_line, spans

# The characters that cross a page of the article class, in its usual type and in small type.
_ROOMY, _WIDTH = 64, 80
_CODE_WIDTH, _LONG_NAME = 72, 24
_MOST_ROWS = 40  # a longer table may need a second page
_HEADINGS = {1: "subsection", 2: "subsubsection"}
_PACKAGES = {r"\toprule": "booktabs", r"\arraybackslash": "array", r"\endhead": "longtable"}
_LAST_LATIN = "\u017f"


def to_latex(blocks: Iterable[Block]) -> str:
    """A fragment of LaTeX. Comments at its top say what the preamble needs."""
    body = "\n".join(f"{part}\n" for part in map(_block, nested(blocks, 1)) if part)
    needs = [rf"\usepackage{{{name}}}" for sign, name in _PACKAGES.items() if sign in body]
    if max(body, default="") > _LAST_LATIN:
        needs.append("XeLaTeX or LuaLaTeX, and a font that has all the letters below")
    elif not body.isascii():
        needs.append(r"\usepackage[T1]{fontenc}")
    return "".join(f"% Needs {need}\n" for need in needs) + body


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{_HEADINGS.get(level, 'paragraph')}*{{{_prose(one_line(text))}}}"
        case Paragraph(text):
            return _prose(text)
        case Note(text, is_alarm):
            return _within("quote", (rf"\textbf{{{ALARM}}} " if is_alarm else "") + _prose(text))
        case Bullets(points):
            return _within("itemize", "\n".join(rf"\item {_prose(text)}" for text in points))
        case Code(text) if text:
            lines = (escaped(line) or "~" for line in code_lines(block, _CODE_WIDTH))
            return _within("flushleft", "\\ttfamily\\small\n" + "\\\\\n".join(lines))
        case Facts(items):
            facts = (
                escaped(one_line(f"{name}: {value}")) for name, value in items.items() if value
            )
            return _within("flushleft", ";\\quad\n".join(facts))
        case Grid():
            return _grid(block)
    return ""


def _within(environment: str, body: str, argument: str = "") -> str:
    return body and f"\\begin{{{environment}}}{argument}\n{body}\n\\end{{{environment}}}"


def _prose(text: str) -> str:
    return "".join(_name(part) if is_name else _words(part) for part, is_name in spans(text))


def _name(text: str) -> str:
    return rf"\texttt{{{_label(text)}}}"


def _label(text: str) -> str:
    """TeX would let the name of a long interaction run into the margin."""
    return escaped(text).replace(":", r":\allowbreak{}" if len(text) > _LONG_NAME else ":")


def _words(text: str) -> str:
    # The space after a name is an ordinary one, at which a line may break.
    lines = (re.sub("^~", " ", escaped(line)) for line in text.split("\n"))
    return "\\leavevmode\\\\\n".join(lines)


def _grid(grid: Grid) -> str:
    fields = shown(grid)
    if not fields:
        return ""
    parts = [
        grid.caption and rf"\textbf{{{_prose(grid.caption)}}}\nopagebreak",
        *map(_table, split(fields, _WIDTH)),
        grid.footnote and rf"{{\footnotesize {_prose(grid.footnote)}\par}}",
    ]
    is_tight = total_width(fields) > _ROOMY
    size = "\\footnotesize\\setlength{\\tabcolsep}{4pt}\n" if is_tight else ""
    return _within("center", size + "\n\n\\smallskip\n".join(filter(None, parts)))


def _table(fields: Sequence[Field]) -> str:
    columns = "".join(map(_column, fields, column_widths(fields, _WIDTH)))
    head = [r"\toprule"]
    if any(field.header for field in fields):
        head += [_row(escaped(field.header) for field in fields), r"\midrule"]
    rows = [_row(row) for row in zip(*map(_cells, fields), strict=True)]
    if len(rows) > _MOST_ROWS:
        lines = [*head, r"\endhead", r"\bottomrule", r"\endfoot", *rows]
        return _within("longtable", "\n".join(lines), f"{{{columns}}}")
    return _within("tabular", "\n".join([*head, *rows, r"\bottomrule"]), f"{{{columns}}}")


def _cells(field: Field) -> Iterable[str]:
    return map(_number if field.numeric else _prose if field.is_prose else _label, field.cells)


def _column(field: Field, width: int) -> str:
    if width < natural_width(field):
        return rf">{{\raggedright\arraybackslash}}p{{{width / _WIDTH:.2f}\linewidth}}"
    return "r" if field.numeric else "l"


def _row(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _number(cell: str) -> str:
    """A true minus sign, and unseen digits that keep the points in line."""
    text, padding = unpadded(cell)
    text = re.sub(r"(?:^|(?<=\de))-(?=\d|Inf)", "$-$", escaped(text))
    return text + (padding and rf"\phantom{{{padding}}}")
