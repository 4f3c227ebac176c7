"""Fit the kind of model that a formula and its response call for."""

import inspect
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np

from leanfit.data import Chunks, Column, Data, Factor, Table, as_rows, as_table
from leanfit.design import learn
from leanfit.errors import LeanfitError, held_notes, listing, quoted, require_choice, warn
from leanfit.formula import parse_formula
from leanfit.formula.syntax import Brackets, Chain, Node, is_call
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.results import recorded

# Each kind's module is loaded only when it is needed.
_HOMES = {
    "lm": "linear",
    "glm": "generalised_fit",
    "gam": "additive.fit",
    "lme": "mixed.fit",
    "nls": "nonlinear.fit",
    "nlme": "nonlinear.fit",
    "loess": "local.fit",
    "tree": "trees.fit",
}


@recorded
def model(
    formula: str, data: Data, model: str | None = None, keep_family: bool = False, **options: Any
) -> Fit:
    """Fit as the commands do. Each choice that is made here is a note on the result.

    Args:
        formula: One with a smooth goes to `gam`, and one with a random term to `lme`.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        model: `lm glm gam lme nls nlme loess` or `tree`. By default `lm`; or `glm` if a family is
            given or the response has two outcomes; or `nls` with `start`, and `nlme` with `group`.
        keep_family: Stay with a Poisson or binomial family even if the fit is overdispersed.
        options: For that kind of model, such as `family`, `weights` and `subset`.
    """
    notes = []
    options = {name: value for name, value in options.items() if value is not None}
    kind = _implied(formula, options) if model is None else require_choice("model", model, _HOMES)
    table = as_rows(data) if kind in ("lm", "glm") else as_table(data)
    if "family" not in options and (kind in ("glm", "gam") or (kind, model) == ("lm", None)):
        chosen = options.get("weights"), options.get("subset")
        frame, remarks = learn(formula, table, *chosen, allows="smooth" if kind == "gam" else None)
        response = frame.design.formula.response
        if _has_two_outcomes(frame.variable(response)):
            kind, options["family"] = "gam" if kind == "gam" else "glm", "binomial"
            notes.append(f"{quoted([response])} has two outcomes, so the family is binomial.")
        elif options.get("link") or options.get("firth"):
            raise LeanfitError("A link, or Firth's fit, needs a family, such as poisson.")
        elif kind == "lm" and options.keys() <= {"weights", "subset"}:
            linear = LinearFit.assemble(frame, remarks)
            warn(linear.notes)
            return linear
    fit = _fitted(kind, formula, table, options)
    if kind in ("glm", "gam") and not keep_family:
        fit, moves = fit.for_selecting()
        notes += moves
    fit = replace(fit, notes=(*notes, *fit.notes))
    warn(fit.notes)
    return fit


def _implied(formula: str, options: dict[str, Any]) -> str:
    if options.keys() & {"group", "random"}:
        return "nlme"
    if "start" in options:
        return "nls"
    nodes = list(parse_formula(formula).right.walk())
    if any(is_call(node, "s") for node in nodes):
        return "gam"
    if any(map(_is_random_term, nodes)):
        return "lme"
    return "glm" if "family" in options else "lm"


def _is_random_term(node: Node) -> bool:
    inner = node.children[0] if isinstance(node, Brackets) else None
    return isinstance(inner, Chain) and inner.links[0][0] in ("|", "||")


def _fitted(kind: str, formula: str, table: Table | Chunks, options: dict[str, Any]) -> Fit:
    if unfit := [name for name in options if name not in _options_of(kind)]:
        kinds = [each for each in _HOMES if unfit[0] in _options_of(each)]
        hint = f" It goes with the model {listing(kinds, 'or')}." if kinds else ""
        raise LeanfitError(f"The model {kind} has no option {quoted(unfit[:1])}.{hint}")
    with held_notes():
        fit: Fit = _function(kind)(formula, table, **options)
    return fit


def _function(kind: str) -> Any:
    return getattr(import_module(f"{__package__}.{_HOMES[kind]}"), kind)


def _options_of(kind: str) -> list[str]:
    return list(inspect.signature(_function(kind)).parameters)[2:]


def _has_two_outcomes(response: Column) -> bool:
    if isinstance(response, Factor):
        return len(response.used_levels()) == 2
    if response.ndim == 2:
        return True
    return set(response[:100].tolist()) <= {0, 1} and np.array_equal(np.unique(response), [0, 1])
