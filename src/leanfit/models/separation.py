"""Say which estimates do not exist under separation, and which terms are responsible."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.blocks import Block, per_row
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.reweighting import Estimate, NoPossibleMeans
from leanfit.numerics.separable import reduce_others
from leanfit.numerics.solution import Solution, solve

# The search for a few terms that separate by themselves fits no more models than this.
_MOST_SUSPECTS = 8


class Separation(NamedTuple):
    n_rows: int  # that are fitted exactly
    is_complete: bool
    infinite: Bools  # by column
    terms: list[str]
    remainder: Solution | None  # of the rows that are not separated, if there are any

    def leaves_open(self, frame: Frame) -> Bools:
        """The rows of any frame whose linear predictor has no finite estimate."""
        if (known := self.remainder) is None:
            return np.ones(frame.n_rows, dtype=bool)

        def is_open(block: Block) -> Floats:
            return np.where(known.is_estimable(block), 0.0, 1.0)

        return per_row(frame, known.shift, is_open, full_width=True).astype(bool)


def find_separation(
    frame: Frame, estimate: Estimate, submodel: Callable[[Sequence[int]], Estimate]
) -> Separation | None:
    """An estimate exists only if the rows that are not separated determine it."""
    if (exact := estimate.exact) is None:
        return None
    frame, design = replace(frame, has_response=False), frame.design
    infinite, remainder = np.zeros(design.width, dtype=bool), None
    if not estimate.is_wholly_separated:
        columns = np.unique([0, *estimate.kept, design.width - 1])
        triangle, intercept = reduce_others(estimate.problem, exact.rule), design.formula.intercept
        remainder = solve(triangle, intercept)
        infinite[columns] = solve(triangle.select(columns), intercept).undetermined()
        positions = np.unique(design.owners[1:][infinite[1:-1]])
    else:
        infinite[estimate.kept] = True
        positions = _fewest_that_separate(frame, estimate, submodel)
    if not infinite.any():
        return None
    terms = [design.formula.terms[position].label for position in positions]
    return Separation(exact.n_rows, remainder is None, infinite, terms, remainder)


def _fewest_that_separate(
    frame: Frame, estimate: Estimate, submodel: Callable[[Sequence[int]], Estimate]
) -> Ints:
    def separates(positions: Sequence[int]) -> bool:
        try:
            return submodel(sorted(positions)).is_wholly_separated
        except NoPossibleMeans:
            return False

    design = frame.design
    reach = np.abs(estimate.coefficients * reduce_rows(frame).spread)[1:-1]
    by_term = np.bincount(design.owners[1:], reach, len(design.codings))
    suspects = np.argsort(-by_term).tolist()[:_MOST_SUSPECTS]
    if not separates(suspects):
        return np.arange(len(design.codings))
    for term in suspects[::-1]:
        if separates(rest := [other for other in suspects if other != term]):
            suspects = rest
    return np.array(sorted(suspects), dtype=np.intp)
