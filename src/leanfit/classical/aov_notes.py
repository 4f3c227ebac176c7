"""The two traps of an analysis of variance: terms that overlap, and groups coded as numbers."""

import numpy as np

from leanfit.design import Design, Frame
from leanfit.design.values import numbers
from leanfit.errors import quoted
from leanfit.formula.syntax import Name
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import norms

_MOST_CODES = 12
_FEWEST_REPEATS = 3
_GLIMPSE = 200


def overlaps(design: Design, solution: Solution) -> bool:
    """Whether a term shares variation with an earlier one that it does not contain."""
    if len(terms := design.formula.terms) < 2:
        return False
    kept, factor = solution.kept, solution.factor
    if not design.formula.intercept:  # Sharing the overall mean is not an overlap.
        kept, factor = solution.triangle.eliminate(None, True)
    is_apart = np.zeros((len(terms) + 1, len(terms) + 1), dtype=bool)  # The constant is last.
    is_apart[:-1, :-1] = [[not one.key <= other.key for other in terms] for one in terms]
    owners, factor = design.owners[kept], factor[:-1, :-1]
    is_shared = np.abs(factor) > 1e-7 * norms(factor[owners >= 0])
    return bool((is_shared & is_apart[owners][:, owners]).any())


def order_notes(design: Design) -> list[str]:
    has_covariate = len(design.levels) < len(design.formula.predictors)
    cause = "The predictors are related" if has_covariate else "The design is unbalanced"
    return [
        f"{cause}, so the order of the terms matters: each is tested ignoring those after it. "
        "For tests that do not depend on the order, use `type=2`."
    ]


def slope_notes(frame: Frame, repeats: int = 0) -> list[str]:
    """Name each number that looks like the codes of groups, or of a subject's `repeats`."""
    most, notes = max(min(_MOST_CODES, frame.n_rows // _FEWEST_REPEATS), repeats), []
    for node in frame.design.formula.predictors:
        if not isinstance(node, Name) or node.label in frame.design.levels:
            continue
        values = numbers(frame.variable(node))
        if (
            len(np.unique(values[:_GLIMPSE])) <= most
            and 2 < len(codes := np.unique(values)) <= most
        ):
            notes.append(
                f"{quoted([node])} holds numbers, so it is fitted as one slope. To compare its "
                f"{len(codes):,} values as groups, write {quoted([f'factor({node})'])}."
            )
    return notes
