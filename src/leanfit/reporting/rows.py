"""A report's account of the data: where it came from, and which rows were left out."""

from collections.abc import Iterable
from pathlib import PurePath

import numpy as np

from leanfit.data.provenance import Source
from leanfit.design import Frame
from leanfit.display import Block, Bullets, Grid, Paragraph, counts, labels, percents
from leanfit.errors import counted, listing, quoted
from leanfit.prose.model import rows_used

_MOST_ROWS_NAMED = 20


def source_name(source: Source) -> str:
    return PurePath(source.name).name


def about_sources(sources: Iterable[Source]) -> list[Block]:
    blocks: list[Block] = []
    for source in sources:
        kind = "the bundled data set" if source.function == "dataset" else "the file"
        opening = f"The data are from {kind} {quoted([source_name(source)])}."
        if source.assumptions:
            blocks += [Paragraph(f"{opening} In reading it:"), Bullets(source.assumptions)]
        else:
            blocks.append(Paragraph(opening))
    return blocks


def about_rows(frame: Frame) -> list[Block]:
    (n_rows, n_columns), left_out = frame.shape, frame.left_out
    size = f"The table has {counted(n_rows, 'row')} and {counted(n_columns, 'column')}."
    blocks: list[Block] = [Paragraph(f"{size} {rows_used(frame)} {_names_left_out(frame)}".strip())]
    if len(left_out.gaps) > 1:
        names, gaps = zip(*sorted(left_out.gaps.items(), key=lambda gap: -gap[1]), strict=True)
        shares = np.array(gaps) / (n_rows - left_out.by_subset)
        fields = [labels("Column", names), counts("Missing", gaps), percents("Share", shares)]
        blocks.append(Grid(fields, "Missing values", "A row can lack several values."))
    return blocks


def _names_left_out(frame: Frame) -> str:
    """The rows outside a subset are the user's own choice, and need no list."""
    if frame.rows is None or frame.stream or frame.left_out.by_subset:
        return ""
    absent = np.delete(np.arange(frame.table.n_rows), frame.rows)
    names = [frame.table.row_label(row) for row in absent[:_MOST_ROWS_NAMED].tolist()]
    if more := len(absent) - len(names):
        names.append(f"{more:,} more")
    subject = "That is row" if len(absent) == 1 else "They are rows"
    return f"{subject} {listing(names, most=len(names))}." if names else ""
