"""What a curve's fit says when it is not straightforward."""

from itertools import compress

import numpy as np

from leanfit.design.curve import CurveDesign
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.numerics.nonlinear.descent import Descent, Problem, undetermined
from leanfit.numerics.solution import Solution

NOT_CONVERGED = "The fit did not converge, so its estimates are only where the search stopped."
_PERFECT = "The curve passes through every row exactly, so there are no standard errors or tests."


def fit_notes(
    design: CurveDesign, problem: Problem, descent: Descent, solution: Solution
) -> list[str]:
    if not descent.has_converged:
        return [f"{NOT_CONVERGED} {cause(design, problem, descent)}"]
    notes = [_PERFECT] * solution.is_perfect
    if (bounds := problem.bounds) is not None:
        values = descent.point.coefficients
        is_held = (bounds.lower < bounds.upper) & np.any(values == np.array(bounds), axis=0)
        notes += [
            f"{quoted([name])} stopped at its bound of {number(value)}, so the standard errors "
            'and tests are only a rough guide. `tidy(interval="profile")` respects the bound.'
            for name, value in compress(zip(design.names, values, strict=True), is_held)
        ]
    return notes


def cause(design: CurveDesign, problem: Problem, descent: Descent) -> str:
    """Why a search failed, as far as the curve's slopes show, and what to try."""
    is_idle, is_tangled = undetermined(problem, descent.point)
    other = "other starting values" if design.curve.match is None else "a simpler curve"
    if is_idle.any():
        return (
            f"There, the curve does not depend on {quoted(compress(design.names, is_idle))}. "
            f"Plot the data, and try {other}, or bounds."
        )
    if is_tangled.any():
        return (
            f"There, the data cannot tell {quoted(compress(design.names, is_tangled))} apart: "
            "a change in one can be undone by the others. The curve may have a parameter too many, "
            f"or bend where there are no data. Plot the data, and try {other}, or fix a parameter."
        )
    return (
        f"It was still moving after {descent.n_steps:,} steps. Plot the data, and try {other}, "
        "bounds, or centring a column whose values are far from zero."
    )
