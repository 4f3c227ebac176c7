"""From a solution to named coefficients: classical, robust and standardised."""

import numpy as np

from leanfit.design import Frame
from leanfit.errors import require_choice
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.influence import slack
from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import Block, RowSource, total
from leanfit.numerics.solution import Solution

# The power of (1 - leverage) by which each estimator divides a squared residual.
_LEVERAGE_POWERS = {"HC0": 0, "HC1": 0, "HC2": 1, "HC3": 2}


def wald(frame: Frame, solution: Solution, std_error: Floats, df: float) -> Coefficients:
    """Name the coefficients, and blank those that are aliased."""
    return Coefficients(
        frame.design.names[frame.design.columns],
        _shown(frame, solution, solution.coefficients),
        _shown(frame, solution, std_error),
        df,
    )


def sandwich_variances(
    frame: RowSource, solution: Solution, scores: Floats, leverage: Floats, kind: str
) -> Floats:
    """These rows' share of White's sandwich variances, with the corrections for leverage.

    The corrections are those of MacKinnon and White (1985). `scores` are the working
    residuals times their weights.
    """
    kind = require_choice("errors", kind, _LEVERAGE_POWERS)
    inflation = slack(leverage) ** -_LEVERAGE_POWERS[kind]
    is_pinned = np.isnan(inflation)
    pull = solution.covariance_root.T @ solution.whitener
    unit_errors = solution.unit_errors()

    def variances(block: Block) -> Floats:
        pulls = np.square(block.combine(pull))
        sums = pulls @ np.nan_to_num(scores[block.rows] ** 2 * inflation[block.rows])
        # A coefficient that leans on a row of leverage 1 has no such error.
        leans = pulls[:, is_pinned[block.rows]].sum(axis=1) > 1e-10 * unit_errors**2
        return np.where(leans, np.nan, sums)

    return total(frame, solution.shift, variances, full_width=True)


def sandwich_errors(variance: Floats, solution: Solution, kind: str) -> Floats:
    """From the sum of all the rows' shares."""
    kind, n_rows = require_choice("errors", kind, _LEVERAGE_POWERS), solution.triangle.n_rows
    correction = ratio(n_rows, n_rows - solution.rank)
    return np.sqrt(variance * (correction if kind == "HC1" or np.isnan(correction) else 1.0))


def standardised_estimates(frame: Frame, solution: Solution) -> Floats:
    """Each slope in standard deviations of its column and of the response, as SPSS's Beta."""
    spread = solution.triangle.spread
    estimates = ratio(solution.coefficients * spread, spread[-1])
    estimates[0] = np.nan
    return _shown(frame, solution, estimates)


def _shown(frame: Frame, solution: Solution, values: Floats) -> Floats:
    shown = np.full(len(values), np.nan)
    shown[solution.kept] = values[solution.kept]
    return shown[frame.design.columns]
