"""Read each term's coefficients aloud."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.design.spec import Coding
from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.formula import Term
from leanfit.kernels.coefficients import Coefficients
from leanfit.numerics.arrays import quiet


class Scale(NamedTuple):
    """How to speak of what the coefficients change."""

    subject: str  # with its verb: "the odds of `low` being 1 are"
    is_ratio: bool = False


def effects(frame: Frame, table: Coefficients, with_intervals: bool, scale: Scale) -> Iterator[str]:
    """A sentence for each term that can be read alone, and one for those that cannot."""
    design = frame.design
    terms, (low, high) = design.formula.terms, table.interval()
    setting = "With the other terms held fixed" if len(terms) > 1 else "In the model"
    opening = f"{setting}, {scale.subject}" + " multiplied" * scale.is_ratio
    entangled = []
    for term, coding in zip(terms, design.codings, strict=True):
        rows = np.arange(coding.start, coding.stop) - design.columns.start
        if not _stands_alone(term, coding, terms):
            entangled.append(term)
            continue
        rows, name = rows[~np.isnan(table.estimate[rows])], quoted([term])
        changes = [
            _change(table.estimate[r], (low[r], high[r]) if with_intervals else None, scale)
            for r in rows
        ]
        if not changes:
            continue
        if coding.parts[0].first_level is None:
            yield f"{opening} {changes[0]} {_comparison(frame, coding)}."
        else:
            levels = design.levels[term.label]
            shown = [levels[row + design.columns.start - coding.start + 1] for row in rows]
            gaps = listing(
                f"{change} for `{level}`" for change, level in zip(changes, shown, strict=True)
            )
            yield f"{opening} {gaps}, compared with rows where {name} is `{levels[0]}`."
    if entangled:
        yield (
            f"The coefficients of {quoted(entangled)} work together, so none is the effect of a "
            "variable by itself. Compare predictions at chosen values to see what they imply."
        )
    if terms:
        yield "These are associations. A model alone cannot show their cause."


def _comparison(frame: Frame, coding: Coding) -> str:
    """What a slope compares."""
    variable = coding.parts[0].variable
    values, name = frame.variable(variable), quoted([variable])
    if isinstance(values, np.ndarray) and ((values == 0) | (values == 1)).all():
        return f"where {name} is 1 rather than 0"
    return f"for each extra unit of {name}"


@quiet
def _change(value: float, interval: tuple[float, float] | None, scale: Scale) -> str:
    if scale.is_ratio:
        # A ratio near 1 needs more digits to show how far from 1 it is.
        digits = 3 + int(np.clip(-np.log10(abs(value)), 0, 8))
        size, ends = f"by {number(np.exp(value), digits)}", np.exp(interval or ())
    else:
        digits, size = 3, f"{number(abs(value), 3)} {'lower' if value < 0 else 'higher'}"
        ends = np.sort(np.array(interval or ()) * (-1 if value < 0 else 1))
    if not len(ends) or not ends[1] > ends[0]:
        return size
    return f"{size} (95% interval {number(ends[0], digits)} to {number(ends[1], digits)})"


def _stands_alone(term: Term, coding: Coding, terms: tuple[Term, ...]) -> bool:
    """Whether the term is one slope or one factor, and can change while the others stay fixed."""
    part, *others = coding.parts
    is_simple = part.first_level == 1 or (part.first_level is None and part.width == 1)
    shares = any(other != term and set(other.columns) & set(term.columns) for other in terms)
    return is_simple and not others and not shares
