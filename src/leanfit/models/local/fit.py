"""The public function for local regression."""

from typing import Any

from leanfit.data import Data, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, require_count, require_number, warn
from leanfit.models.local.model import LocalFit
from leanfit.prose.local import Settings
from leanfit.results import recorded


@recorded
def loess(
    formula: str,
    data: Data,
    span: float = 0.75,
    degree: int = 2,
    robust: bool = False,
    weights: Any = None,
    subset: Any = None,
) -> LocalFit:
    """Fit a smooth curve or surface by local polynomials.

    Args:
        formula: With one to four numeric predictors.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        span: The share of the rows that each local fit uses. A smaller span bends more.
        degree: Of the local polynomials: 0, 1 or 2.
        robust: Give rows with large residuals little or no weight.
        weights: As in `lm`; and so is `subset`.
    """
    if (span := require_number("span", span)) <= 0:
        raise LeanfitError(f"`span` must be above 0, not {span:g}.")
    if require_count("degree", degree) > 2:
        raise LeanfitError(f"`degree` must be 0, 1 or 2, not {degree}.")
    frame, notes = learn(formula, as_table(data), weights, subset)
    fit = LocalFit.assemble(frame, Settings(span, int(degree), bool(robust)), notes)
    warn(fit.notes)
    return fit
