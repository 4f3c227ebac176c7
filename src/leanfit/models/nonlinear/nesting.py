"""Whether one model is a special case of another, where terms cannot tell."""

from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.errors import LeanfitError
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.models.nonlinear.base import CurveFit, problem_of
from leanfit.models.nonlinear.starting import estimate
from leanfit.numerics.arrays import Floats
from leanfit.numerics.projection import project

# Of the smaller model's own variation. A special case may lie at a limit, which is never reached.
_REPRODUCED = 1e-10


def is_special_case(small: Fit, large: Fit) -> bool:
    """Whether the larger model can reproduce the smaller one's fitted values."""
    if not all(each.has_sums_of_squares for each in (small, large)):
        raise LeanfitError(
            "A curve can be tested only against another curve or a linear model. Use `compare`."
        )
    return can_reproduce(
        large, small.expected(small.frame.positions), small.own_score.null_deviance
    )


def can_reproduce(fit: Any, values: Floats, total: float) -> bool:
    if isinstance(fit, CurveFit):
        design, problem = problem_of(fit.request, fit.frame)
        exact = replace(problem, response=values)
        return estimate(exact, design, fit.estimates, fit.frame).point.rss <= _REPRODUCED * total
    assert isinstance(fit, LinearFit)
    frame, target = replace(fit.frame, has_response=False), values - fit.frame.offset()
    target = target - np.mean(target) * frame.design.formula.intercept
    left = project(frame, fit.solution, frame.weights, lambda rows: target[None, rows]).left
    return bool(left[0, 0] <= _REPRODUCED * total)
