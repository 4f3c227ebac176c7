"""Read each term's coefficients aloud."""

from collections.abc import Iterator

import numpy as np

from leanfit.design import Frame
from leanfit.design.spec import Coding
from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.formula import Term
from leanfit.kernels.coefficients import Coefficients


def effects(frame: Frame, table: Coefficients, with_intervals: bool) -> Iterator[str]:
    """A sentence for each term that can be read alone, and one for those that cannot."""
    design = frame.design
    terms, response = design.formula.terms, quoted([design.formula.response])
    low, high = table.interval()
    holding = "With the other terms held fixed, " if len(terms) > 1 else "On average, "

    def change(column: int) -> str:
        row = column - design.columns.start
        value = table.estimate[row]
        if np.isnan(value):
            return "different by an amount that cannot be estimated"
        size = f"{number(abs(value), 3)} {'lower' if value < 0 else 'higher'}"
        if not with_intervals or not high[row] > low[row]:
            return size
        return f"{size} (95% interval {number(low[row], 3)} to {number(high[row], 3)})"

    entangled = []
    for term, coding in zip(terms, design.codings, strict=True):
        name = quoted([term])
        if not _stands_alone(term, coding, terms):
            entangled.append(term)
        elif coding.parts[0].first_level is None:
            yield f"{holding}{response} is {change(coding.start)} for each extra unit of {name}."
        else:
            baseline, *others = design.levels[term.label]
            gaps = (f"{change(c)} for `{level}`" for c, level in enumerate(others, coding.start))
            yield f"{holding}{response} is {listing(gaps)} than where {name} is `{baseline}`."
    if entangled:
        yield (
            f"The coefficients of {quoted(entangled)} work together, so none is the effect of a "
            "variable by itself. Compare predictions at chosen values to see what they imply."
        )


def _stands_alone(term: Term, coding: Coding, terms: tuple[Term, ...]) -> bool:
    """Whether the term is one slope or one factor, and can change while the others stay fixed."""
    part, *others = coding.parts
    is_simple = part.first_level == 1 or (part.first_level is None and part.width == 1)
    shares = any(other != term and set(other.columns) & set(term.columns) for other in terms)
    return is_simple and not others and not shares
