"""The searches that `select` runs, and the rule that picks one of their models."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from typing import NamedTuple

import numpy as np

from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Formula
from leanfit.kernels.scores import Score
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools, Floats, Numbers
from leanfit.selection.criteria import CRITERIA
from leanfit.selection.decision import Decision
from leanfit.selection.subsets import Exhaustive
from leanfit.selection.walk import Walk

# Models this near in BIC are equally good: Kass and Raftery's "not worth more than a mention".
CLOSE = 2.0
_RIVALS_FOR_COSTS = 100
_FEWEST_RESIDUAL_DF = 5
# In each fold or resample, best subsets gets this many times less of its time limit.
_REPEAT_HASTE = 10


class Method(NamedTuple):
    name: str
    label: str
    judge: str


class Prices(NamedTuple):
    amounts: Floats
    incurred_by: Bools  # for each amount, the terms that need it paid

    def of(self, models: Bools) -> Floats:
        return np.asarray((models @ self.incurred_by.T) @ self.amounts)


def prices(formula: Formula, costs: Mapping[str, float] | None) -> Prices:
    """A variable is paid for once, however many terms use it."""
    if not isinstance(costs, Mapping | None):
        raise LeanfitError('`costs` gives a cost for each name, as in {"assay": 20, "age": 1}.')
    costs = costs or {}
    incurred_by = np.zeros((len(costs), len(formula.terms)), dtype=bool)
    for terms, (name, cost) in zip(incurred_by, costs.items(), strict=True):
        if not isinstance(cost, Real) or not 0 <= float(cost) < np.inf:
            raise LeanfitError(f"The cost of {quoted([name])} must be 0 or more, not {cost!r}.")
        readers = [n for n, term in enumerate(formula.terms) if name in term.columns]
        terms[readers or formula.find([name])] = True
    return Prices(np.array(list(costs.values()), dtype=float), incurred_by)


def has_room(maximal: Score) -> Numbers:
    """Whether a maximal model leaves enough df to judge its submodels by."""
    return maximal.df_residual >= np.clip(maximal.rank / 2, 1, _FEWEST_RESIDUAL_DF)


class Deliberation(NamedTuple):
    picks: Bools  # by method and sample
    recommended: Bools
    overall_p: Floats
    is_noise: Bools
    n_cut_short: int


@dataclass(frozen=True, eq=False)
class Panel:
    """The searches and the rule together, so that validation can repeat them all."""

    walks: Mapping[Method, Walk]
    subsets: Exhaustive | None
    keep: Bools
    prices: Prices
    alpha: float | None = None  # of the test of all terms, if there can be one
    cramped: "Panel | None" = None  # takes over on a sample with too few rows for this one

    @property
    def methods(self) -> list[Method]:
        if self.subsets is None:
            return list(self.walks)
        return [*self.walks, Method("best_subsets", "Best subsets", self.subsets.criterion.label)]

    def decide(self, scorer: Scorer) -> Decision:
        is_roomy = has_room(scorer.maximal)
        if self.cramped is None or np.all(is_roomy):
            verdict = self.deliberate(scorer)
            return Decision(verdict.recommended, verdict.n_cut_short)
        if not np.any(is_roomy):
            return self.cramped.decide(scorer)
        alone = (scorer.fit(sample).scorer() for sample in range(scorer.n_samples))
        models, counts = zip(*map(self.decide, alone), strict=True)
        return Decision(np.concatenate(models), sum(counts))

    def deliberate(self, scorer: Scorer) -> Deliberation:
        models = [walk.choose(scorer) for walk in self.walks.values()]
        leaders, n_cut_short = self._leading_subsets(scorer)
        candidates = np.array([*models, *leaders])
        recommended = self._simplest_adequate(candidates, scorer)
        if self.alpha is None:
            overall_p = np.full(scorer.n_samples, np.nan)
            is_noise = (recommended == self.keep).all(axis=1)
        else:
            fits, kept = map(scorer.fit, range(scorer.n_samples)), scorer.terms_of(self.keep)
            overall_p = np.array([fit.test_against(fit.score(kept)).p_value for fit in fits])
            is_noise = overall_p > self.alpha
        recommended[is_noise] = self.keep
        picks = candidates[: len(self.methods)]
        return Deliberation(picks, recommended, overall_p, is_noise, n_cut_short)

    def _leading_subsets(self, scorer: Scorer) -> tuple[list[Bools], int]:
        """Each sample's best subset, runners-up if costs count, and how many ran out of time."""
        if (subsets := self.subsets) is None:
            return [], 0
        if subsets.time_limit is not None and scorer.n_samples > 1:
            subsets = replace(subsets, time_limit=subsets.time_limit / _REPEAT_HASTE)
        count = _RIVALS_FOR_COSTS if len(self.prices.amounts) else 1
        found = [subsets.leaders(scorer.fit(n), count) for n in range(scorer.n_samples)]
        shape = max(len(models) for models, _ in found), len(self.keep)
        by_place = np.stack([np.resize(models, shape) for models, _ in found], axis=1)
        return list(by_place), sum(not is_proven for _, is_proven in found)

    def _simplest_adequate(self, candidates: Bools, scorer: Scorer) -> Bools:
        scores = Score.stack([scorer.at(models)[:, 0] for models in candidates])
        bic = CRITERIA["bic"].cost(scores, scorer)
        if self.alpha is not None:
            # A model that fits clearly worse than the maximal one is out, unless they all do.
            tests = [scorer.fit(n).test_against(scores[:, n]) for n in range(scorer.n_samples)]
            is_rejected = np.column_stack([test.p_value for test in tests]) <= self.alpha
            bic = np.where(is_rejected & ~is_rejected.all(axis=0), np.inf, bic)
        is_outdone = bic > bic.min(axis=0) + CLOSE
        ranking = np.lexsort((bic, scores.rank, self.prices.of(candidates), is_outdone), axis=0)
        return np.asarray(candidates[ranking[0], np.arange(scorer.n_samples)])
