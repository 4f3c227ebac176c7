"""Fields as a Word table. It is written as XML, since python-docx is slow cell by cell."""

from collections.abc import Sequence
from html import escape
from typing import Any

from leanfit.display.blocks import Field
from leanfit.display.grids import column_widths, split
from leanfit.display.numbers import unpadded
from leanfit.display.text import spans
from leanfit.display.word_styles import TABLE_SIZE, TEXT_WIDTH, element

# Word measures in twentieths of a point.
_ROOM = round(20 * TEXT_WIDTH)
_DIGIT = round(20 * 0.507 * TABLE_SIZE)  # in Calibri, whose full stop is half as wide
_LETTER = 102  # enough for most text, bold headers included
_MARGIN = 80
_WIDTH = _ROOM // _LETTER - 2
_NAME = '<w:rStyle w:val="Name"/>'
_FEW_ROWS = 20  # a table this short is kept on one page


def tables(fields: Sequence[Field]) -> list[Any]:
    """One table, or several that repeat the first field if the page is too narrow for it."""
    return [_table(group) for group in split(fields, _WIDTH)] if fields else []


def _table(fields: Sequence[Field]) -> Any:
    wanted = [(width + 2) * _LETTER for width in column_widths(fields, _WIDTH)]
    widths = [width * min(_ROOM, sum(wanted)) // sum(wanted) for width in wanted]
    rows = list(zip(*(field.cells for field in fields), strict=True))
    is_short = len(rows) <= _FEW_ROWS and not any(field.is_prose for field in fields)

    def row(texts: Sequence[str], is_header: bool = False) -> str:
        is_kept = is_header or is_short
        cells = (
            _cell(text, width, field, is_header, is_kept)
            for text, width, field in zip(texts, widths, fields, strict=True)
        )
        repeated = "<w:tblHeader/>" if is_header else ""
        return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(cells)}</w:tr>"

    headers = [field.header for field in fields]
    head = row(headers, is_header=True) if any(headers) else ""
    return element("tbl", _frame(widths) + head + "".join(map(row, rows)))


def _frame(widths: Sequence[int]) -> str:
    margins = "".join(f'<w:{side} w:w="{_MARGIN}" w:type="dxa"/>' for side in ("left", "right"))
    columns = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return (
        f'<w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{columns}</w:tblGrid>"
    )


def _rule(side: str, eighths: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="66707A"/>'


def _cell(text: str, width: int, field: Field, is_header: bool, is_kept: bool) -> str:
    box = f'<w:tcW w:w="{width}" w:type="dxa"/>'
    layout = '<w:pStyle w:val="TableText"/>' + ("<w:keepNext/>" if is_kept else "")
    if is_header:
        box += f'<w:tcBorders>{_rule("bottom", 4)}</w:tcBorders><w:vAlign w:val="bottom"/>'
    elif field.numeric:
        # An indent in place of the missing digits keeps the points in line.
        text, padding = unpadded(text)
        indent = _DIGIT * len(padding) - _DIGIT // 2 * padding.count(".")
        layout += f'<w:ind w:right="{indent}"/>' if indent else ""
    if field.numeric:
        layout += '<w:jc w:val="right"/>'
    if field.is_prose and not is_header:
        runs = "".join(_run(part, _NAME if is_name else "") for part, is_name in spans(text))
    else:
        runs = _run(text, "<w:b/>" if is_header else "")
    return f"<w:tc><w:tcPr>{box}</w:tcPr><w:p><w:pPr>{layout}</w:pPr>{runs}</w:p></w:tc>"


def _run(text: str, look: str) -> str:
    properties = look and f"<w:rPr>{look}</w:rPr>"
    return f'<w:r>{properties}<w:t xml:space="preserve">{escape(text)}</w:t></w:r>'
