"""The quick way through text in which every line is a full row: Polars parses it."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray

from leanfit.data.files.layout import Layout
from leanfit.data.files.numbers import EITHER_WAY
from leanfit.data.files.options import Options

# UTF-8, in a file or in memory.
Text: TypeAlias = Path | bytes

# Polars panics at some bad input, such as a lone quotation mark among numbers.
POLARS_FAILURES = pl.exceptions.PolarsError, pl.exceptions.PanicException

_WHOLE = re.compile(r"(-?(0|[1-9]\d{0,17})\n)*")
_DECIMAL = re.compile(r"(-?(0|[1-9]\d{0,17})(\.\d+)?([eE][-+]?\d+)?\n)*")
_CODE_DIGITS = 4
_STRETCH = 1 << 18  # bytes, which stay in the cache


def regular_cells(text: Text, layout: Layout, options: Options) -> pl.DataFrame | None:
    """The rows under the header, with plain numbers already parsed. None if any is irregular."""
    if options.footer or not layout.rows or any(len(r.cells) != layout.width for r in layout.rows):
        return None
    content = np.memmap(text, mode="r") if isinstance(text, Path) else np.frombuffer(text, np.uint8)
    top, ending = bytes(content[:_STRETCH]), bytes(content[-1000:])
    if re.search(rb'\r[^\n]|%b\s+"' % re.escape(layout.separator.encode()), top):
        return None  # Polars knows neither bare carriage returns nor spaces before a quotation.
    columns = list(zip(*(row.cells for row in layout.rows), strict=True))
    cells = _parsed(text, layout, _plain_types(columns, layout, options))
    if cells is None or any(map(_may_have_lost_zeros, cells, columns)):
        cells = _parsed(text, layout, [pl.String] * layout.width)
    if cells is None:
        return None
    blank_lines = max(0, ending[len(ending.rstrip(b"\r\n")) :].count(b"\n") - 1)
    cells = cells.head(cells.height - blank_lines)
    above = top.split(b"\n")[: layout.rows[0].line - 1]
    body = content[sum(map(len, above)) + len(above) :]
    return cells if _is_full(cells, body, layout.separator) else None


def _parsed(text: Text, layout: Layout, types: Sequence[type[pl.DataType]]) -> pl.DataFrame | None:
    schema = {f"column_{n}": dtype for n, dtype in enumerate(types)}
    try:
        return pl.read_csv(
            text,
            has_header=False,
            separator=layout.separator,
            skip_lines=layout.rows[0].line - 1,
            schema=schema,
            null_values={name: "NA" for name, dtype in schema.items() if dtype != pl.String},
            glob=False,
        )
    except POLARS_FAILURES:
        return None


def _plain_types(
    columns: Sequence[Sequence[str]], layout: Layout, options: Options
) -> list[type[pl.DataType]]:
    """A type of number for each column whose first cells leave no doubt, and else text."""
    may_be_commas = layout.separator != "," or any("," in "".join(cells) for cells in columns)

    def plain_type(name: str, cells: Sequence[str]) -> type[pl.DataType]:
        filled = [cell for cell in cells if cell not in ("", "NA")]
        if name in options.types or options.missing is not None or not filled:
            return pl.String
        if _WHOLE.fullmatch(lines := "\n".join([*filled, ""])):
            return pl.Int64
        is_unsure = may_be_commas and all(re.match(EITHER_WAY, cell) for cell in filled)
        is_plain = options.decimal != "," and not is_unsure and _DECIMAL.fullmatch(lines)
        return pl.Float64 if is_plain else pl.String

    return list(map(plain_type, layout.header.names, columns))


def _may_have_lost_zeros(column: pl.Series, first: Sequence[str]) -> bool:
    """Postcodes are all of one length, so a shorter number among them began with a zero."""
    if column.dtype != pl.Int64:
        return False
    digits, *others = {len(cell) for cell in first if cell not in ("", "NA")}
    return not others and digits >= _CODE_DIGITS and column.lt(10 ** (digits - 1)).any()


def _is_full(cells: pl.DataFrame, body: NDArray[np.uint8], separator: str) -> bool:
    """Polars pads a short line with nulls, so the count of separators shows whether it met one."""
    last = cells.to_series(-1)
    if last.dtype == pl.String and cells.width == 1 and last.str.contains(r"^\s*$").any():
        return False
    if not last.has_nulls():
        return True
    is_blank = pl.all_horizontal(pl.all().is_null())
    may_be_note = cells.tail(1).count().sum_horizontal().item() == 1
    if may_be_note or cells.select(is_blank.any()).item():
        return False
    stretches = (body[at : at + _STRETCH] for at in range(0, len(body), _STRETCH))
    found = sum(np.count_nonzero(stretch == ord(separator)) for stretch in stretches)
    within = pl.col(pl.String).str.count_matches(separator, literal=True).sum()
    quoted = sum(map(sum, cells.select(within).rows()))
    return bool(found - quoted == cells.height * (cells.width - 1))
