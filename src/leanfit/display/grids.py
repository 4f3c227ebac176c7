"""A grid fitted to a width in characters. No digit is ever cut."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from leanfit.display.blocks import Field, Grid
from leanfit.display.text import one_line, width_of, wrap

_GAP = "  "
_UNDER = "    "  # the indent of a remark under its row
_NARROWEST = 20  # text wrapped tighter than this is harder to read than a split grid
_NARROWEST_PROSE = 40


class Panel(NamedTuple):
    """The lines of some fields that fit side by side."""

    header: list[str]
    body: list[str]


def shown(grid: Grid, clean: Callable[[str], str] = one_line) -> list[Field]:
    """The fields that hold anything, with their text made safe."""
    return [
        replace(field, header=clean(field.header), cells=list(map(clean, field.cells)))
        for field in grid.fields
        if field.header or any(field.cells)
    ]


def panels(fields: Sequence[Field], width: int) -> list[Panel]:
    if len(fields) > 1 and fields[-1].is_prose:
        *others, prose = fields
        room = column_widths(fields, width)[-1]
        is_cramped = room < min(natural_width(prose), _NARROWEST_PROSE)
        if is_cramped or len(split(fields, width)) > 1:
            *earlier, last = split(others, width)
            return [*(_panel(group, width) for group in earlier), _panel(last, width, prose.cells)]
    return [_panel(group, width) for group in split(fields, width)]


def total_width(fields: Sequence[Field]) -> int:
    return sum(map(natural_width, fields)) + len(_GAP) * (len(fields) - 1)


def split(fields: Sequence[Field], width: int) -> list[Sequence[Field]]:
    """Wrap the text if that is enough. Otherwise split the fields, repeating the first."""
    if _fits(fields, column_widths(fields, width), width):
        return [fields]
    label, *others = fields
    label_width = min(natural_width(label), max(width // 2, _NARROWEST))
    groups: list[list[Field]] = [[]]
    for unit in _units(others):
        trial = [*groups[-1], *unit]
        if groups[-1] and not _fits(
            [label, *trial], [label_width, *map(natural_width, trial)], width
        ):
            groups.append([])
        groups[-1] += unit
    return [[label, *group] for group in groups]


def _units(fields: Sequence[Field]) -> list[list[Field]]:
    """A field with no header, such as the stars, annotates the one before and stays with it."""
    units: list[list[Field]] = []
    for field in fields:
        if field.header or not units:
            units.append([])
        units[-1].append(field)
    return units


def natural_width(field: Field) -> int:
    return max(map(width_of, [field.header, *field.cells]))


def _fits(fields: Sequence[Field], widths: Sequence[int], width: int) -> bool:
    return sum(widths) + len(_GAP) * (len(fields) - 1) <= width


def column_widths(fields: Sequence[Field], width: int) -> list[int]:
    """Narrow the widest fields of text until the grid fits, or they can give no more."""
    natural = widths = [natural_width(field) for field in fields]
    for limit in range(width, _NARROWEST - 1, -1):
        if _fits(fields, widths, width):
            break
        widths = [
            size if field.numeric else min(size, limit)
            for field, size in zip(fields, natural, strict=True)
        ]
    return widths


def _panel(fields: Sequence[Field], width: int, remarks: Sequence[str] = ()) -> Panel:
    """The fields side by side, with any remarks each under its row."""
    widths = column_widths(fields, width)

    def lines(cells: Sequence[str]) -> list[str]:
        # A wrapped label hangs, so that its second line does not pass for a new row.
        stacks = [
            [cell] if width_of(cell) <= size else wrap(cell, size, rest="" if place else "  ")
            for place, (cell, size) in enumerate(zip(cells, widths, strict=True))
        ]
        return [
            _GAP.join(map(_pad, line, widths, fields)).rstrip()
            for line in zip_longest(*stacks, fillvalue="")
        ]

    headers = [field.header for field in fields]
    rows = zip(*(field.cells for field in fields), strict=True)
    body = [lines(row) for row in rows]
    for row_lines, remark in zip(body, remarks, strict=False):
        row_lines += wrap(remark, width, _UNDER, _UNDER) if remark else []
    return Panel(lines(headers) if any(headers) else [], [line for row in body for line in row])


def _pad(cell: str, width: int, field: Field) -> str:
    padding = " " * (width - width_of(cell))
    return padding + cell if field.numeric else cell + padding
