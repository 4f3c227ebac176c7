"""Run the searches side by side, and recommend one model by a stated rule."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from leanfit.errors import LeanfitError, quoted, require_probability, warn
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, require_fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats
from leanfit.selection.advice import ADEQUATE, Advice, Method
from leanfit.selection.criteria import CRITERIA, criterion_for
from leanfit.selection.rules import ByCriterion, ByPValue
from leanfit.selection.selection import all_notes, checked_cap, marked, submodel
from leanfit.selection.simplify import deletion_walk
from leanfit.selection.subsets import Exhaustive, checked_seconds, why_unsearchable
from leanfit.selection.walk import Walk

_RIVALS_FOR_COSTS = 100
_FEWEST_RESIDUAL_DF = 5
# In each fold or resample, best subsets gets this many times less of its time limit.
_REPEAT_HASTE = 10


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
    and best subsets by BIC. Their models within 2 of the lowest BIC count as equally adequate. If
    all the terms together fail their test, no predictor is recommended.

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
    panel = Panel(
        _walks(maximal, kept, checked_cap(max_terms, kept), require_probability("alpha", alpha)),
        Exhaustive(criterion_for(maximal, "bic"), kept, max_terms, checked_seconds(time_limit)),
        kept,
        alpha,
        _prices(maximal, costs),
    )
    if not has_room(maximal):
        panel = replace(panel, subsets=None, alpha=None)
        notes.append(
            f"With {maximal.frame.design.width - 2:,} columns for {maximal.frame.n_rows:,} rows, "
            "only searches that start from the null model apply. A term enters when its p is below "
            f"{alpha:g} divided by the number of terms, which keeps noise out."
        )
    elif obstacle := why_unsearchable(maximal):
        panel = replace(panel, subsets=None)
        notes.append(f"Best subsets was left out: it {obstacle}.")
    verdict = panel.deliberate(maximal.scorer())
    if not verdict.is_proven:
        notes.append(
            f"Best subsets was cut short after {time_limit:g} s, so its model is the best so far "
            "and not proven best. A larger `time_limit` lets it finish."
        )
    warn(notes)
    model = submodel(maximal, verdict.recommended[0], "a comparison of searches")
    names = [
        *panel.walks,
        *(
            [Method("best_subsets", "Best subsets", panel.subsets.criterion.label)]
            if panel.subsets
            else []
        ),
    ]
    return Advice(
        maximal,
        model,
        panel,
        dict(zip(names, verdict.picks[:, 0], strict=True)),
        float(verdict.overall_p[0]),
        bool(verdict.is_noise[0]),
        None if costs is None else float(panel.prices.of(verdict.recommended)[0]),
        notes=all_notes(maximal, model, notes),
    )


def has_room(fit: Fit) -> bool:
    """Whether the maximal model leaves enough df to judge its submodels by."""
    score = fit.own_score
    return bool(score.df_residual >= min(_FEWEST_RESIDUAL_DF, score.rank / 2) and score.df_residual)


class Prices(NamedTuple):
    amounts: Floats
    incurred_by: Bools  # for each amount, the terms that need it paid

    def of(self, models: Bools) -> Floats:
        return np.asarray((models @ self.incurred_by.T) @ self.amounts)


class Deliberation(NamedTuple):
    picks: Bools  # by method and sample
    recommended: Bools
    overall_p: Floats
    is_noise: Bools
    is_proven: bool


@dataclass(frozen=True, eq=False)
class Panel:
    """The searches and the rule together, so that validation can repeat them all."""

    walks: Mapping[Method, Walk]
    subsets: Exhaustive | None
    keep: Bools
    alpha: float | None  # of the test of all terms, if there can be one
    prices: Prices

    def choose(self, scorer: Scorer) -> Bools:
        return self.deliberate(scorer).recommended

    def deliberate(self, scorer: Scorer) -> Deliberation:
        picks = [walk.choose(scorer) for walk in self.walks.values()]
        rivals, is_proven = [], True
        if self.subsets:
            count = _RIVALS_FOR_COSTS if len(self.prices.amounts) else 1
            subsets, limit = self.subsets, self.subsets.time_limit
            if limit is not None and scorer.n_samples > 1:
                subsets = replace(subsets, time_limit=limit / _REPEAT_HASTE)
            found = [subsets.leaders(scorer.fit(n), count) for n in range(scorer.n_samples)]
            is_proven = all(proven for _, proven in found)
            most = max(len(models) for models, _ in found)
            best, *rivals = np.stack(
                [np.resize(m, (most, len(self.keep))) for m, _ in found], axis=1
            )
            picks.append(best)
        candidates = np.array([*picks, *rivals])
        scores = Score.stack([scorer.at(models)[:, 0] for models in candidates])
        bic = CRITERIA["bic"].cost(scores, scorer)
        is_adequate = bic <= bic.min(axis=0) + ADEQUATE
        ranking = np.lexsort((bic, scores.rank, self.prices.of(candidates), ~is_adequate), axis=0)
        recommended = candidates[ranking[0], np.arange(scorer.n_samples)]
        fits = map(scorer.fit, range(scorer.n_samples))
        kept = scorer.terms_of(self.keep)
        overall_p = np.array([fit.test_against(fit.score(kept)).p_value for fit in fits])
        is_noise = (
            ~(recommended ^ self.keep).any(axis=1) if self.alpha is None else overall_p > self.alpha
        )
        recommended[is_noise] = self.keep
        return Deliberation(np.array(picks), recommended, overall_p, is_noise, is_proven)


def _walks(fit: Fit, keep: Bools, max_terms: int | None, alpha: float) -> dict[Method, Walk]:
    formula = fit.frame.design.formula
    forward = Walk(
        formula.hierarchy,
        ByCriterion(criterion_for(fit, "aic")),
        keep,
        keep,
        False,
        True,
        max_terms,
    )
    if not has_room(fit):
        strict = alpha / max(len(keep), 1)
        forward = replace(forward, rule=ByPValue(strict, strict))
    rule = forward.rule.name
    upward = {
        Method("forward", "Forward", rule): forward,
        Method("stepwise", "Stepwise", rule): replace(forward, drops=True),
    }
    if not has_room(fit):
        return upward
    return {
        Method("backward", "Backward", rule): replace(
            forward, start=np.ones_like(keep), drops=True, adds=False
        ),
        **upward,
        Method("simplify", "Simplify", "deletion tests"): deletion_walk(
            formula, alpha, keep, max_terms
        ),
    }


def _prices(fit: Fit, costs: Mapping[str, float] | None) -> Prices:
    """A variable is paid for once, however many terms use it."""
    formula = fit.frame.design.formula
    rows: list[Bools] = []
    if not isinstance(costs, Mapping | None):
        raise LeanfitError('`costs` gives a cost for each name, as in {"assay": 20, "age": 1}.')
    for name, cost in (costs or {}).items():
        if not isinstance(cost, Real) or not 0 <= float(cost) < np.inf:
            raise LeanfitError(f"The cost of {quoted([name])} must be 0 or more, not {cost!r}.")
        incurs = np.array([name in term.columns for term in formula.terms], dtype=bool)
        rows.append(incurs if incurs.any() else np.arange(len(incurs)) == formula.find([name])[0])
    amounts = np.array(list((costs or {}).values()), dtype=float)
    return Prices(amounts, np.array(rows, dtype=np.bool_).reshape(len(rows), len(formula.terms)))
