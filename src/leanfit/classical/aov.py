"""`aov`: the analysis of a designed experiment."""

from typing import Any

from leanfit.classical.aov_fit import AovFit, is_one_way
from leanfit.classical.aov_groups import from_totals
from leanfit.classical.oneway import OneWayTest, oneway_test
from leanfit.classical.strata import StrataAov, stratified
from leanfit.classical.strata_layout import error_call, lay_out
from leanfit.data import Data, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, require_probability, warn
from leanfit.formula import parse_formula
from leanfit.formula.syntax import Call, Name
from leanfit.inference.squares import require_type
from leanfit.models.linear import LinearFit
from leanfit.results import recorded


@recorded
def aov(
    formula: str,
    data: Data,
    type: int | str = 1,
    alpha: float = 0.05,
    equal_var: bool = True,
    weights: Any = None,
    subset: Any = None,
) -> AovFit | StrataAov | OneWayTest:
    """Analyse variance: one-way, factorial or nested, with covariates, or with error strata.

    Args:
        formula: Such as `"y ~ a * b"`, `"y ~ a / b"` or `"y ~ x + a"`. Add `Error(subject)` or
            `Error(subject / (a * b))` for repeated measures, and `Error(block / plot)` for a
            split plot.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        type: 1, 2 or 3, as in `anova`. They differ only where terms overlap.
        alpha: The rejection level.
        equal_var: False gives Welch's test, which is for one factor.
        weights: As in `lm`; and so is `subset`.
    """
    type, alpha, call = require_type(type), require_probability("alpha", alpha), error_call(formula)
    if not equal_var:
        if call or weights is not None or not isinstance(parse_formula(formula).right, Name | Call):
            raise LeanfitError(
                'Welch\'s test is for one factor and no weights, as in "y ~ group". For other '
                "designs with unequal variances, try a transform of the response."
            )
        return oneway_test(formula, data=data, equal_var=False, alpha=alpha, subset=subset)
    if call:
        if weights is not None:
            raise LeanfitError("A design with `Error()` takes no `weights`.")
        layout, notes = lay_out(formula, call, as_table(data), subset)
        return stratified(layout, type, alpha, notes)
    frame, notes = learn(formula, as_table(data), weights, subset)
    fit: AovFit | None = from_totals(frame, notes, type, alpha) if is_one_way(frame) else None
    if fit is None:
        solved = LinearFit.assemble(frame, notes)
        fit = AovFit(frame, solved.solution, notes=solved.notes, type=type, alpha=alpha)
        fit = fit.with_design_notes()
    warn(fit.notes)
    return fit
