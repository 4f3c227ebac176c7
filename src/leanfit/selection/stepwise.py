"""Stepwise selection: backward, forward or both."""

from collections.abc import Iterable
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from leanfit.errors import LeanfitError, counted, require_choice, require_probability, warn
from leanfit.formula import expand_change
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.arrays import Bools
from leanfit.results import recorded
from leanfit.selection.criteria import CRITERIA, criterion_for
from leanfit.selection.folds import splitter
from leanfit.selection.rules import ByCriterion, ByPValue, Rule
from leanfit.selection.selection import checked_cap, marked
from leanfit.selection.trail import Trail, follow
from leanfit.selection.walk import Walk

_FEWEST_ROWS_PER_SLOPE = 3
_DIRECTIONS = {
    "backward": "backward elimination",
    "forward": "forward selection",
    "both": "stepwise selection",
}


@recorded
def stepwise(
    fit: Fit,
    direction: str = "backward",
    criterion: str = "aic",
    alpha_enter: float = 0.05,
    alpha_remove: float = 0.10,
    min_gain: float = 0,
    max_terms: int | None = None,
    start: Fit | Iterable[str] | str | None = None,
    keep: Iterable[str] | None = None,
    folds: Any = 10,
    groups: Any = None,
    seed: int = 0,
) -> Trail:
    """Add or remove one term at a time, for as long as that improves the model.

    Args:
        fit: The maximal model. Its rows are the rows of every step.
        direction: `"backward"` starts from it; `"forward"` and `"both"` from the null model.
        criterion: `"aic"`, `"aicc"`, `"bic"`, `"cp"`, `"adj_r_squared"`, `"p_value"`, or `"cv"`
            for the root of the held-out deviance per unit of weight: a linear model's RMSE.
        alpha_enter: With `"p_value"`, a term enters when its p is below this.
        alpha_remove: With `"p_value"`, a term leaves when its p is above this.
        min_gain: A move must improve the criterion by more than this.
        max_terms: The most terms that the chosen model may have.
        start: Another first model: a list of terms, a formula, a fit, `"full"` or `"null"`.
        keep: Terms that must stay.
        folds: With `"cv"`, as in `cross_validate`; and so are `groups` and `seed`.
    """
    formula = require_fit(fit, "stepwise").frame.design.formula
    direction = require_choice("direction", direction, _DIRECTIONS)
    rule = _rule(fit, criterion, direction, alpha_enter, alpha_remove, min_gain)
    is_validated = isinstance(rule, ByCriterion) and rule.criterion.is_validated
    kept = marked(formula, keep)
    first = kept | _start(fit, direction, start)
    if direction == "forward":
        checked_cap(max_terms, first)
    walk = Walk(
        formula.hierarchy,
        rule,
        first,
        kept,
        drops=direction != "forward",
        adds=direction != "backward",
        max_terms=checked_cap(max_terms, kept),
        validation=splitter(fit, folds, None, groups, seed) if is_validated else None,
    )
    require_room(fit, first)
    trail = follow(fit, walk, f"{_DIRECTIONS[direction]} by {rule.name}")
    score = trail.model.own_score
    if not walk.adds or score.n >= _FEWEST_ROWS_PER_SLOPE * (score.rank - 1):
        return trail
    note = (
        f"The chosen model has {counted(score.rank, 'coefficient')} for "
        f"{counted(score.n, 'row')}, so it probably fits noise. Set a lower `max_terms`."
    )
    warn([note])
    return replace(trail, notes=(note, *trail.notes))


def require_room(fit: Fit, start: Bools) -> None:
    """Refuse to start from a model that leaves no residual df to judge a move by."""
    score = fit.own_score
    if score.df_residual <= 0 and not start.all():
        score = fit.score([term for term, is_in in zip(fit.terms, start, strict=True) if is_in])
    if score.df_residual <= 0 and not score.known_dispersion:
        raise LeanfitError(
            f"The search cannot start from a model with a coefficient for each of its "
            f"{counted(score.n, 'row')}: it fits perfectly, so no removal can be judged. "
            'Use `stepwise(fit, direction="forward")`, with `max_terms`.'
        )


def _rule(
    fit: Fit,
    criterion: str,
    direction: str,
    alpha_enter: float,
    alpha_remove: float,
    min_gain: float,
) -> Rule:
    criterion = require_choice("criterion", criterion, [*CRITERIA, "p_value"])
    if not isinstance(min_gain, Real) or not min_gain >= 0:
        raise LeanfitError(f"`min_gain` must be a number of 0 or more, not {min_gain!r}.")
    if criterion != "p_value":
        return ByCriterion(criterion_for(fit, criterion), float(min_gain))
    if min_gain:
        raise LeanfitError("With p-values, set `alpha_enter` and `alpha_remove`, not `min_gain`.")
    rule = ByPValue(
        require_probability("alpha_enter", alpha_enter),
        require_probability("alpha_remove", alpha_remove),
    )
    if direction == "both" and alpha_enter > alpha_remove:
        raise LeanfitError(
            f"`alpha_enter` ({alpha_enter:g}) is above `alpha_remove` ({alpha_remove:g}), so a "
            "term could enter and leave for ever. Make `alpha_remove` at least as large."
        )
    return rule


def _start(fit: Fit, direction: str, start: Fit | Iterable[str] | str | None) -> Bools:
    formula = fit.frame.design.formula
    if start is None:
        start = "full" if direction == "backward" else "null"
    if isinstance(start, Fit):
        return marked(formula, start.terms)
    if isinstance(start, str) and start not in fit.terms:
        if start in ("full", "maximal", "null"):
            return np.full(len(formula.terms), start != "null")
        first, _ = expand_change(start if "~" in start else f"~ {start}", formula)
        return marked(formula, [term.label for term in first.terms])
    return marked(formula, start)
