"""Run the searches side by side, and recommend one model by a stated rule."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from leanfit.errors import counted, require_probability, warn
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.arrays import Bools
from leanfit.results import recorded
from leanfit.selection.advice import Advice
from leanfit.selection.criteria import criterion_for
from leanfit.selection.panel import Method, Panel, Prices, has_room, prices
from leanfit.selection.rules import ByCriterion, ByPValue
from leanfit.selection.selection import all_notes, checked_cap, marked, submodel
from leanfit.selection.simplify import deletion_walk
from leanfit.selection.subsets import Exhaustive, checked_seconds, why_unsearchable
from leanfit.selection.walk import Walk


@recorded
def select(
    fit: Fit,
    keep: Iterable[str] | None = None,
    max_terms: int | None = None,
    costs: Mapping[str, float] | None = None,
    alpha: float = 0.05,
    time_limit: float | None = 3.0,
) -> Advice:
    """Search by several methods, and recommend the simplest of the equally adequate models.

    The methods are backward, forward and stepwise search by AIC, simplification by deletion tests,
    and best subsets by BIC. A model is adequate unless a test finds it worse than the maximal one.
    The adequate models within 2 of the lowest BIC count as equally good. If all the terms together
    fail their test, no predictor is recommended.

    Args:
        fit: The maximal model.
        keep: Terms that must stay.
        max_terms: The most terms that any model may have.
        costs: What each variable or term costs to measure; others are free. The cheapest of all
            the adequate subsets is then recommended.
        alpha: The level of the tests.
        time_limit: Seconds after which best subsets is cut short, or None to let it finish.
    """
    maximal, notes = require_fit(fit, "select").for_selecting()
    formula = maximal.frame.design.formula
    kept = marked(formula, keep)
    alpha, max_terms = require_probability("alpha", alpha), checked_cap(max_terms, kept)
    time_limit = checked_seconds(time_limit)
    panel = _cramped_panel(maximal, kept, max_terms, alpha, prices(formula, costs))
    if not has_room(maximal.own_score):
        columns, rows = maximal.frame.width - 2, maximal.frame.n_used
        notes.append(
            f"With {counted(columns, 'column')} for {counted(rows, 'row')}, only searches that "
            f"start from the null model apply. A term enters when its p is below {alpha:g} "
            "divided by the number of terms, which keeps noise out."
        )
    else:
        subsets = Exhaustive(criterion_for(maximal, "bic"), kept, max_terms, time_limit)
        walks = _all_walks(maximal, kept, max_terms, alpha)
        panel = Panel(walks, subsets, kept, panel.prices, alpha, cramped=panel)
        if obstacle := why_unsearchable(maximal):
            panel = replace(panel, subsets=None)
            notes.append(f"Best subsets was left out: it {obstacle}.")
    verdict = panel.deliberate(maximal.scorer())
    if verdict.n_cut_short:
        notes.append(
            f"Best subsets was cut short after {time_limit:g} s, so its model is the best so far "
            "and not proven best. A larger `time_limit` lets it finish."
        )
    warn(notes)
    model = submodel(maximal, verdict.recommended[0], "a comparison of searches")
    return Advice(
        maximal,
        model,
        panel,
        picks=dict(zip(panel.methods, verdict.picks[:, 0], strict=True)),
        overall_p=float(verdict.overall_p[0]),
        is_noise=bool(verdict.is_noise[0]),
        cost=float(panel.prices.of(verdict.recommended)[0]) if costs else None,
        notes=all_notes(maximal, model, notes),
    )


def _all_walks(fit: Fit, keep: Bools, max_terms: int | None, alpha: float) -> dict[Method, Walk]:
    formula, rule = fit.frame.design.formula, ByCriterion(criterion_for(fit, "aic"))
    simplification = deletion_walk(formula, alpha, keep, max_terms)
    return {
        Method("backward", "Backward", rule.name): replace(simplification, rule=rule),
        **_upward_walks(fit, rule, keep, max_terms),
        Method("simplify", "Simplify", simplification.rule.name): simplification,
    }


def _cramped_panel(
    fit: Fit, keep: Bools, max_terms: int | None, alpha: float, costs: Prices
) -> Panel:
    """For a maximal model with about as many columns as rows, or more."""
    strict = alpha / max(int(np.sum(~keep)), 1)
    return Panel(_upward_walks(fit, ByPValue(strict, strict), keep, max_terms), None, keep, costs)


def _upward_walks(
    fit: Fit, rule: ByCriterion | ByPValue, keep: Bools, max_terms: int | None
) -> dict[Method, Walk]:
    hierarchy = fit.frame.design.formula.hierarchy
    forward = Walk(hierarchy, rule, keep, keep, drops=False, adds=True, max_terms=max_terms)
    return {
        Method("forward", "Forward", rule.name): forward,
        Method("stepwise", "Stepwise", rule.name): replace(forward, drops=True),
    }
