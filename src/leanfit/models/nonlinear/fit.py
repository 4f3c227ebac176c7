"""The public functions for curves."""

from typing import Any

from leanfit.data import Data, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, warn
from leanfit.formula.syntax import Name
from leanfit.models.nonlinear.grouped import GroupedCurveFit, Varying, varying_parameters
from leanfit.models.nonlinear.model import NonlinearFit
from leanfit.models.nonlinear.request import read_request
from leanfit.results import recorded


@recorded
def nls(
    formula: str,
    data: Data,
    start: Any = None,
    lower: Any = None,
    upper: Any = None,
    by: Any = None,
    weights: Any = None,
    subset: Any = None,
) -> NonlinearFit:
    """Fit a curve by least squares.

    Args:
        formula: Such as `"rate ~ Vm * conc / (K + conc)"`. The right side is plain arithmetic, in
            which any name that is not a column is a parameter.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        start: A rough value for each parameter, as in `{"Vm": 200, "K": 0.05}`. Michaelis-Menten,
            logistic, exponential, asymptotic and some other curves find their own.
        lower: A bound for every parameter, or for some, as in `{"K": 0}`.
        upper: Likewise. A parameter whose bounds are equal is held at that value.
        by: A factor whose levels each get their own parameters, or only some, as in
            `{"Vm": "state"}`.
        weights: A column's name, an expression such as `"1 / sd^2"`, or a value for each row.
        subset: A condition such as `"year > 2007"`, or true or false for each row.
    """
    table = as_table(data)
    request = read_request(formula, table, start, by, lower, upper)
    fit = NonlinearFit.fit_of(request, *learn(request.row_formula(), table, weights, subset))
    warn(fit.notes)
    return fit


@recorded
def nlme(
    formula: str,
    data: Data,
    start: Any = None,
    random: Any = None,
    group: str | None = None,
    correlated: bool = True,
    by: Any = None,
    weights: Any = None,
    subset: Any = None,
) -> GroupedCurveFit:
    """Fit a curve whose parameters vary at random between groups, by maximum likelihood.

    Args:
        formula: As in `nls`; and so are `data`, `start`, `by`, `weights` and `subset`.
        random: The parameters that vary. By default all of them.
        group: The column that says which rows belong together.
        correlated: `False` makes those parameters vary independently, which needs fewer groups.
    """
    table = as_table(data)
    request = read_request(formula, table, start, by)
    if not isinstance(group, str):
        raise LeanfitError('`nlme` needs the column of groups, as in `group="subject"`.')
    if group not in table:
        raise LeanfitError(table.describe_absent(group))
    varying = Varying(varying_parameters(random, request), group, bool(correlated))
    frame, notes = learn(request.row_formula(Name(group)), table, weights, subset, allows="random")
    fit = GroupedCurveFit.assemble(request, varying, frame, notes)
    warn(fit.notes)
    return fit
