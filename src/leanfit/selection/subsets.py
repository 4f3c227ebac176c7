"""Best subsets: the provably best models of each size, or overall."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Real

import numpy as np

from leanfit.errors import LeanfitError, counted, require_choice, require_count, warn
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, require_fit
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Bools
from leanfit.results import recorded
from leanfit.selection.branch import Branching
from leanfit.selection.criteria import CRITERIA, Criterion
from leanfit.selection.decision import Decision
from leanfit.selection.ledger import BySize, Ledger, Overall
from leanfit.selection.selection import all_notes, checked_cap, marked, submodel
from leanfit.selection.subset_table import Subsets

MAX_TERMS = 200
MAX_BEST = 1_000
# Where every large model fits perfectly, no bound helps and the search must visit them all.
_MOST_TERMS_UNBOUNDED = 14


@recorded
def best_subsets(
    fit: Fit,
    criterion: str = "bic",
    n_best: int = 1,
    per_size: bool = True,
    max_terms: int | None = None,
    keep: Iterable[str] | None = None,
    time_limit: float | None = None,
) -> Subsets:
    """Find the best of all the submodels that respect marginality.

    Args:
        fit: The maximal model.
        criterion: What `.model` optimises: `"aic"`, `"aicc"`, `"bic"`, `"cp"` or `"adj_r_squared"`.
        n_best: How many models to list.
        per_size: List the lowest deviances of each size, or else the best overall by `criterion`.
        max_terms: The largest model to consider.
        keep: Terms that must stay.
        time_limit: Seconds after which to return the best so far, marked as not proven. Ctrl-C
            does the same.
    """
    formula = require_fit(fit, "best_subsets").frame.design.formula
    exact = [name for name, each in CRITERIA.items() if not each.is_validated]
    judge = CRITERIA[require_choice("criterion", criterion, exact)]
    if require_count("n_best", n_best, 1) > MAX_BEST:
        raise LeanfitError(f"`n_best` is past the limit of {MAX_BEST:,}.")
    if obstacle := why_unsearchable(fit):
        raise LeanfitError(f'Best subsets {obstacle}. Use `stepwise(fit, direction="forward")`.')
    kept = marked(formula, keep)
    search = Exhaustive(judge, kept, checked_cap(max_terms, kept), checked_seconds(time_limit))
    scorer = fit.scorer()
    overall = Overall(scorer, 1 if per_size else n_best, max_terms, judge)
    listed = BySize(scorer, n_best, max_terms) if per_size else overall
    try:
        ending = "" if search.fill(scorer, listed, overall) else "reached its time limit"
    except KeyboardInterrupt:
        if not listed.entries():
            raise
        ending = "was interrupted"
    if per_size:
        _copy_entries(fit, listed, overall)
    note = f"The search {ending}. These are the best models so far, not proven best."
    notes = [note] if ending else []
    warn(notes)
    chosen = overall.entries()[0].model
    model = submodel(fit, chosen, f"best subsets by {judge.label}")
    models = [entry.model for entry in listed.entries() if entry.n_terms or not per_size]
    table = np.array(models, dtype=bool).reshape(len(models), len(kept))
    return Subsets(
        fit, model, search, judge, table, per_size, not ending, notes=all_notes(fit, model, notes)
    )


@dataclass(frozen=True, eq=False)
class Exhaustive:
    criterion: Criterion
    keep: Bools
    max_terms: int | None
    time_limit: float | None

    def decide(self, scorer: Scorer) -> Decision:
        found = [self.leaders(scorer.fit(n), 1) for n in range(scorer.n_samples)]
        models = np.array([leaders[0] for leaders, _ in found])
        return Decision(models, sum(not is_proven for _, is_proven in found))

    def leaders(self, fit: Fit, count: int) -> tuple[Bools, bool]:
        """The best few models overall, and whether they are proven so."""
        scorer = fit.scorer()
        overall = Overall(scorer, count, self.max_terms, self.criterion)
        is_proven = self.fill(scorer, overall, overall)
        return np.array([entry.model for entry in overall.entries()]), is_proven

    def fill(self, scorer: Scorer, listed: Ledger, overall: Ledger) -> bool:
        """Search for what both ledgers want, and say whether there was time to finish."""
        seconds = np.inf if self.time_limit is None else self.time_limit
        deadline = time.monotonic() + seconds
        if not Branching(scorer, listed, self.keep, deadline).run():
            return False
        if listed is overall or _size_settles_rank(scorer):
            return True
        _copy_entries(scorer.fit(0), listed, overall)
        return Branching(scorer, overall, self.keep, deadline).run()


def why_unsearchable(fit: Fit) -> str:
    """What completes "best subsets ...", if the search is out of reach."""
    score, n_terms = fit.own_score, len(fit.terms)
    if n_terms > MAX_TERMS:
        return f"takes at most {MAX_TERMS} terms, and this model has {n_terms:,}"
    if score.df_residual <= 0 and n_terms > _MOST_TERMS_UNBOUNDED:
        return (
            f"cannot rule out any of the large models: they fit {counted(score.n, 'row')} exactly"
        )
    return ""


def checked_seconds(time_limit: float | None) -> float | None:
    if time_limit is not None and not (isinstance(time_limit, Real) and time_limit > 0):
        raise LeanfitError(
            f"`time_limit` must be a positive number of seconds, not {time_limit!r}."
        )
    return time_limit


def _size_settles_rank(scorer: Scorer) -> bool:
    """Whether each term takes one df, so that a criterion's optimum is the best of its size."""
    design, n_terms = scorer.design, len(scorer.design.codings)
    n_slopes = scorer.maximal.rank.item() - design.formula.intercept
    return bool(design.always_slices and n_slopes == n_terms == design.width - 2)


def _copy_entries(fit: Fit, source: Ledger, target: Ledger) -> None:
    models = np.array([entry.model for entry in source.entries()])
    terms = np.array(fit.frame.design.formula.terms, dtype=object)
    scores = Score.stack([fit.score(terms[model]) for model in models])
    target.offer(models, scores.rank, scores.deviance)
