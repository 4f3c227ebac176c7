"""The public function for linear mixed models."""

from typing import Any

from leanfit.data import Data, as_table
from leanfit.design import learn
from leanfit.errors import require_choice, warn
from leanfit.models.mixed.model import MixedFit
from leanfit.results import recorded


@recorded
def lme(
    formula: str, data: Data, method: str = "REML", weights: Any = None, subset: Any = None
) -> MixedFit:
    """Fit a linear model whose intercept or slopes vary at random between groups.

    Args:
        formula: Such as `"y ~ x + (1 + x | g)"`. `(1 | a/b)` nests `b` in `a`,
            `(1 | a) + (1 | b)` crosses them, and `(x || g)` leaves out the correlation.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        method: `"REML"`, or `"ML"`, whose variances are too small when there are few groups.
            Comparisons of models use maximum likelihood either way.
        weights: A column's name, an expression, or a value for each row. A row's error variance
            is inversely proportional to its weight.
        subset: A condition such as `"year > 2007"`, or true or false for each row.
    """
    method = require_choice("method", method, ("REML", "ML"))
    frame, notes = learn(formula, as_table(data), weights, subset, allows="random")
    fit = MixedFit.assemble(frame, method, notes)
    warn(fit.notes)
    return fit


lmer = lme
