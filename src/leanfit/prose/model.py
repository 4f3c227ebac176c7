"""Wording that every kind of model shares: its rows, equation and coefficients."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from leanfit.design import Frame
from leanfit.display import (
    STARS_LEGEND,
    Block,
    Code,
    Grid,
    Paragraph,
    labels,
    number,
    numbers,
    p_values,
    stars,
)
from leanfit.errors import counted, listing, quoted
from leanfit.kernels.coefficients import Coefficients
from leanfit.numerics.arrays import Ints

_LONGEST_EQUATION = 40


def rows_used(frame: Frame) -> str:
    """How many rows the model uses, and why it leaves out the others."""
    left_out, n_rows = frame.left_out, frame.shape[0]
    weighted = ""
    if frame.table_weights is not None:
        source = frame.weights_source
        weighted = f", weighted by {quoted([source])}" if source else ", with weights"
    if frame.n_used == n_rows:
        return f"Rows used: all {n_rows:,}{weighted}."
    gaps = sorted(left_out.gaps.items(), key=lambda gap: -gap[1])
    places = [f"{count:,} in `{name}`" for name, count in gaps]
    if len(places) > 3:
        places[2:] = [f"some in {len(places) - 2:,} other columns"]
    where = f"in `{gaps[0][0]}`" if len(gaps) == 1 else f"({listing(places)})"
    reasons = {
        "outside the subset": left_out.by_subset,
        "of weight zero": left_out.zero_weight,
        f"with missing values {where}": left_out.missing,
    }
    why = listing(f"{count:,} {reason}" for reason, count in reasons.items() if count)
    used = f"Rows used: {frame.n_used:,} of {n_rows:,}{weighted}."
    return f"{used} Left out: {why}." if why else used


def sample_phrase(frame: Frame) -> str:
    """What a streamed fit's checks and figures stand on, or "" if that is all its rows."""
    if frame.drawn.n_rows == frame.n_used:
        return ""
    return f"a random sample of {frame.drawn.n_rows:,} of the {frame.n_used:,} rows"


def without_rows(blocks: Iterable[Block], frame: Frame) -> list[Block]:
    """A summary less its count of rows, which a report gives in a section of its own."""
    rows = rows_used(frame)
    shortened = (
        replace(block, text=" ".join(filter(None, map(str.strip, block.text.split(rows)))))
        if isinstance(block, Paragraph)
        else block
        for block in blocks
    )
    return [block for block in shortened if block != Paragraph("")]


def aliasing_notes(frame: Frame, kept: Ints) -> list[str]:
    """Name the columns that have no estimate."""
    design = frame.design
    n_columns = design.columns.stop - design.columns.start
    if len(kept) == n_columns:
        return []
    aliased = [design.names[c] for c in np.setdiff1d(np.arange(1, design.width - 1), kept)]
    if n_columns > frame.n_used:
        cause = f"the model has {n_columns:,} columns but only {counted(frame.n_used, 'row')}"
    else:
        subject = "it is" if len(aliased) == 1 else "each is"
        cause = f"{subject} aliased, that is, fixed by the columns before it in the rows used"
    return [f"No estimate for {quoted(aliased)}: {cause}."]


def equation(left_side: str, frame: Frame, coefficients: Coefficients) -> Code:
    """The fitted equation, with enough digits to predict by hand."""
    names = [*coefficients.names]
    if frame.design.formula.intercept:
        names[0] = ""
    return Code(equation_text(left_side, frame, zip(names, coefficients.estimate, strict=True)))


def equation_text(left_side: str, frame: Frame, pairs: Iterable[tuple[str, float]]) -> str:
    """From each column's name and coefficient. The constant has no name."""
    parts = [
        f"{'-' if value < 0 else '+'} {number(abs(value), 6)} {name}".rstrip()
        for name, value in pairs
        if not np.isnan(value)
    ]
    if len(parts) > _LONGEST_EQUATION:
        parts[_LONGEST_EQUATION - 1 :] = [f"+ ({len(parts) - _LONGEST_EQUATION + 1:,} more)"]
    parts += [f"+ {offset.children[0]}" for offset in frame.design.formula.offsets]
    right_side = " ".join(parts) or "0"
    right_side = "-" + right_side[2:] if right_side[0] == "-" else right_side.removeprefix("+ ")
    return f"{left_side} = {right_side}"


def baselines(frame: Frame) -> str:
    """The level of each factor that the others are compared with."""
    design = frame.design
    coded = dict.fromkeys(
        part.variable.label
        for coding in design.codings
        for part in coding.parts
        if part.first_level == 1
    )
    named = listing(f"{label} = {design.levels[label][0]}" for label in coded)
    return f"Baseline{'s' * (len(coded) > 1)}: {named}." if coded else ""


def textbook_caveat(chosen_by: str) -> str:
    """What classical p-values are worth once a search has chosen the terms."""
    return (
        f"These terms came from {chosen_by} on the same rows. The textbook p-values and "
        "intervals ignore that, so they overstate the evidence."
    )


def coefficient_grid(frame: Frame, table: Coefficients, chosen_by: str) -> Grid:
    """The coefficients with their tests."""
    fields = [
        labels("Term", table.names),
        numbers("Estimate", table.estimate),
        numbers("Std. error", table.std_error),
        numbers(table.statistic_name, table.statistic, decimals=2),
        p_values("p", table.p_value),
        stars(table.p_value),
    ]
    caption, footnotes = "Coefficients", [STARS_LEGEND, baselines(frame)]
    if chosen_by:
        caption = "Coefficients, with textbook figures that ignore the search"
        footnotes.append(textbook_caveat(chosen_by))
    return Grid(fields, caption, "\n".join(filter(None, footnotes)))
