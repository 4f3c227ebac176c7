"""Whether a mixed model's random terms are too rich for the data, or too poor."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from leanfit.design import relearn
from leanfit.diagnostics.finding import Finding, Limits
from leanfit.display import number
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import RandomTerm, Term
from leanfit.kernels.group_effects import FEW_GROUPS
from leanfit.models.mixed.estimates import MixedModel
from leanfit.models.mixed.grouped import Grouped
from leanfit.numerics.distributions import chisq_upper
from leanfit.prose.mixed_notes import NOT_CONVERGED

_MOST_TRIED, _MOST_EFFECTS = 8, 4
_QUICK_ROWS, _QUICK_CROSSED = 500_000, 400
_INFLATION = Limits(1.1, 1.3)  # of a standard error


class _Trial(NamedTuple):
    """The fit with one more random slope, beside the original."""

    p_value: float
    statistic: float
    inflation: float
    slope: Term
    old: RandomTerm
    new: RandomTerm


def is_quick(fit: MixedModel) -> bool:
    """Whether a check can afford to fit other formulas."""
    crossed = fit.mixed.point.likelihood.n_crossed
    return fit.frame.n_rows <= _QUICK_ROWS and crossed <= _QUICK_CROSSED


def random_terms(fit: Grouped) -> Finding:
    """Whether the variances were found, and inside their bounds."""
    if not fit.mixed.has_converged:
        evidence, advice = NOT_CONVERGED.split(". ", 1)
        return Finding("random_terms", "problem", f"{evidence}.", advice)
    if not fit.is_singular:
        return Finding("random_terms", "ok", "No variance is zero, and no correlation is 1 or -1.")
    advice = " ".join(fit.singular_notes)
    return Finding("random_terms", "doubtful", "A variance or correlation is at its bound.", advice)


def missing_slopes(fit: MixedModel) -> Finding:
    """Fit each random slope that is left out. One that varies makes its test far too eager."""
    if not is_quick(fit):
        evidence = "The model is too large to refit with each slope. Try those that matter."
        return Finding("random_slopes", "unchecked", evidence)
    tried = (_tried(fit, *each) for each in islice(_candidates(fit), _MOST_TRIED))
    if not (trials := [each for each in tried if each is not None]):
        return Finding("random_slopes", "ok", "There is no other slope that could be estimated.")

    def judged(trial: _Trial) -> Finding:
        p_value = min(trial.p_value * len(trials), 1.0)
        verdict = _INFLATION.verdict(trial.inflation, p_value)
        found = Finding("random_slopes", verdict, "", "", trial.statistic, p_value)
        found = found._replace(method="likelihood-ratio chi-square")
        if not found.is_concern:
            return found._replace(evidence="No slope that was tried varies enough to matter.")
        return found._replace(
            evidence=(
                f"The effect of {quoted([trial.slope])} differs between levels of "
                f"{quoted([trial.old.group])}. Allowing for that makes its standard error "
                f"{number(trial.inflation, 2)} times as large."
            ),
            advice=f"Try {quoted([trial.new])} in place of {quoted([trial.old])}.",
        )

    return min(map(judged, trials), key=lambda each: (not each.is_concern, each.p_value))


def _candidates(fit: MixedModel) -> Iterator[tuple[int, RandomTerm]]:
    """The main effects that vary within a grouping, with the clearest first."""
    design, statistic = fit.frame.design, np.abs(fit.coefficients.statistic)
    terms, owners = design.formula.terms, design.owners[design.columns]
    mains = [n for n, term in enumerate(terms) if term.order == 1 and n not in fit.aliased_terms]
    for position in sorted(mains, key=lambda n: -statistic[owners == n].max()):
        column = fit.frame.variable(terms[position].variables[0])
        values = np.atleast_2d(column if isinstance(column, np.ndarray) else column.codes)[0]
        for each, rows in zip(fit.groups, fit.groupings, strict=True):
            is_there = any(terms[position] in term.terms for term in each.terms)
            has_room = rows.width + (owners == position).sum() <= _MOST_EFFECTS
            if has_room and not is_there and rows.n_levels >= FEW_GROUPS and rows.varies(values):
                yield position, each.terms[0]


def _tried(fit: MixedModel, position: int, old: RandomTerm) -> _Trial | None:
    design, formula = fit.frame.design, fit.frame.design.formula
    new = RandomTerm((*old.terms, formula.terms[position]), old.intercept, old.group, span=old.span)
    random = tuple(new if term == old else term for term in formula.random)
    try:
        richer = fit.fit_to(relearn(replace(formula, random=random), fit.frame)[0])
    except LeanfitError:  # as when the groups have too few rows for another effect
        return None
    statistic = max(2 * (richer.mixed.log_lik - fit.mixed.log_lik), 0.0)
    df = richer.mixed.n_variance_parameters - fit.mixed.n_variance_parameters
    errors = [each.sigma * each.solution.unit_errors() for each in (richer, fit)]
    own = np.flatnonzero(design.owners == position)
    inflation = float((errors[0][own] / errors[1][own]).max())
    p_value = float(chisq_upper(statistic, df))
    return _Trial(p_value, statistic, inflation, formula.terms[position], old, new)
