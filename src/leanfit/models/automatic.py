"""Fit the kind of model that a response calls for."""

from dataclasses import replace
from typing import Any

from leanfit.data import Column, Data, Factor, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, quoted, warn
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.results import recorded


@recorded
def model(
    formula: str,
    data: Data,
    family: str | None = None,
    link: str | None = None,
    weights: Any = None,
    subset: Any = None,
    firth: bool = False,
    keep_family: bool = False,
) -> Fit:
    """Fit as the commands do: `lm`, or `glm` if a family is given or the response has two classes.

    An overdispersed Poisson or binomial fit moves to a family that allows for it, unless
    `keep_family`. Each such choice is a note on the result.
    """
    table, notes = as_table(data), []
    if family is None:
        frame, remarks = learn(formula, table, weights, subset)
        response = frame.design.formula.response
        column = frame.variable(response)
        if not _has_two_outcomes(column):
            if link or firth:
                raise LeanfitError("A link, or Firth's fit, needs a family, such as poisson.")
            fit = LinearFit.assemble(frame, remarks)
            warn(fit.notes)
            return fit
        family = "binomial"
        notes.append(f"{quoted([response])} has two outcomes, so the family is binomial.")
    from leanfit.models.generalised_fit import fit_generalised

    generalised = fit_generalised(formula, table, family, link, weights, subset, firth)
    if not keep_family:
        generalised, moves = generalised.for_selecting()
        notes += moves
    generalised = replace(generalised, notes=(*notes, *generalised.notes))
    warn(generalised.notes)
    return generalised


def _has_two_outcomes(response: Column) -> bool:
    return len(response.used_levels()) == 2 if isinstance(response, Factor) else response.ndim == 2
