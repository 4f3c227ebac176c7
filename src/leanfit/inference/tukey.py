"""Tukey's comparisons of adjusted means."""

import numpy as np

from leanfit.design import Frame
from leanfit.errors import LeanfitError, counted, listing, quoted, require_probability, warn
from leanfit.formula import Term
from leanfit.inference import mixed
from leanfit.inference.analysis import KnowsMeans
from leanfit.inference.means import (
    Differences,
    estimates,
    factor_term,
    reference_rows,
    squared_distances,
)
from leanfit.inference.pairwise import Pairwise, pairs, range_columns
from leanfit.inference.study import columns_of, study_of
from leanfit.models.fit import Fit, require_fit
from leanfit.models.linear import LinearFit
from leanfit.models.mixed.estimates import MixedModel
from leanfit.prose.model import textbook_caveat
from leanfit.results import recorded


@recorded
def tukey(fit: Fit | KnowsMeans, term: str | None = None, level: float = 0.95) -> Pairwise:
    """Compare every pair of a term's adjusted means, with intervals that hold together.

    Args:
        fit: From `lm`, `aov` or `lme`.
        term: A factor, or an interaction of factors. A model with one such term needs none.
        level: The chance that all the intervals cover their differences.
    """
    alpha, fit = round(1 - require_probability("level", level), 15), _require_linear(fit)
    chosen = factor_term(frame := fit.frame, term)
    found = fit.differences(chosen) if isinstance(fit, KnowsMeans) else _differences(fit, chosen)
    is_known = ~np.isnan(found.estimate)
    compared = len(np.union1d(*(side[is_known] for side in pairs(len(found.levels)))))
    std_error = np.where(is_known, found.std_error, np.nan)
    notes = [*_interaction_notes(frame, chosen), *_gap_notes(found)]
    if isinstance(fit, Fit) and fit.chosen_by:
        notes.append(textbook_caveat(fit.chosen_by))
    warn(notes)
    adjustment, response = _adjustment(frame, chosen), quoted([frame.design.formula.response])
    columns = columns_of(chosen.variables)
    return Pairwise(
        title=f"Tukey's comparisons for {chosen}".replace("`", ""),
        kind=fit.table_kind,
        subject=f"{'adjusted mean' if adjustment else 'mean'} {response}",
        levels=found.levels,
        centres=found.means,
        columns=range_columns(found.estimate, std_error, max(compared, 2), found.df, alpha),
        alpha=alpha,
        study=study_of(frame),
        basis=fit,
        factor=columns[0] if len(columns) == 1 else "",
        causes=columns,
        chosen_by=fit.chosen_by if isinstance(fit, Fit) else "",
        notes=tuple(notes),
        remark=f"{adjustment} {found.remark}".strip(),
    )


def _require_linear(fit: object) -> LinearFit | MixedModel | KnowsMeans:
    if isinstance(fit, LinearFit | MixedModel | KnowsMeans):
        return fit
    if hasattr(fit, "groups") and not isinstance(fit, Fit):
        raise LeanfitError(
            "`tukey` takes a result of `lm` or `aov` that pools the variances. "
            'After Welch\'s test, use `games_howell("y ~ group", data)`.'
        )
    family = require_fit(fit, "tukey").family
    raise LeanfitError(
        f"`tukey` compares the means of a linear model, not of a {family} GLM. "
        "Test the factor with `drop1`, or join its levels with `merge_levels`."
    )


def _differences(fit: LinearFit | MixedModel, term: Term) -> Differences:
    if isinstance(fit, MixedModel):
        return mixed.differences(fit, term)
    (levels, rows), score = reference_rows(fit.frame, term), fit.own_score
    means, estimate = estimates(fit.solution, rows)
    std_error = score.sigma * np.sqrt(squared_distances(rows @ fit.solution.whitener.T))
    means += np.mean(fit.frame.offset())
    return Differences(levels, means, estimate, std_error, score.df_residual)


def _adjustment(frame: Frame, term: Term) -> str:
    design = frame.design
    others = [node for node in design.formula.predictors if node not in term.variables]
    factors = [node for node in others if node.label in design.levels]
    covariates = dict.fromkeys(n for node in others if node not in factors for n in node.names())
    steps = [f"weight the levels of {quoted(factors)} equally"] if factors else []
    if covariates:
        where = "its mean" if len(covariates) == 1 else "their means"
        steps.append(f"hold {quoted(covariates)} at {where}")
    return f"Adjusted means {listing(steps)}." if steps else ""


def _interaction_notes(frame: Frame, term: Term) -> list[str]:
    """A factor nested in the term is only averaged over, so it needs no note."""
    terms = frame.design.formula.terms
    stands_apart = {label for t in terms if not term.key <= t.key for label in t.key}
    covariates = {label for t in terms for label in t.key} - frame.design.levels.keys()
    wider = [
        t for t in terms if term.key < t.key and t.key - term.key & (stands_apart | covariates)
    ]
    if not wider:
        return []
    is_cells = wider[0].key <= frame.design.levels.keys()
    advice = f" If that matters, compare the cells of {quoted(wider[:1])}." if is_cells else ""
    return [
        f"{quoted([term])} is part of the interaction {quoted(wider[:1])}, so these are average "
        f"differences, which may not hold throughout.{advice}"
    ]


def _gap_notes(found: Differences) -> list[str]:
    if lost := int(np.isnan(found.estimate).sum()):
        return [
            f"No estimate for {counted(lost, 'difference')}: a cell that is needed is empty, "
            "or the term is confounded with another."
        ]
    if not (found.std_error > 0).all():
        return [
            "No residual variation is left to judge the differences by, so they have no errors."
        ]
    return []
