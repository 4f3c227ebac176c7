"""What a mixed model says when its fit is not straightforward."""

from collections.abc import Sequence

import numpy as np

from leanfit.errors import quoted
from leanfit.formula import RandomTerm
from leanfit.kernels.group_effects import GroupEffects
from leanfit.numerics.mixed.groups import slices

NOT_CONVERGED = (
    "The search for the variances did not converge, so the estimates and tests may be wrong. "
    "Try simpler random terms: drop a random slope, or its correlations with `||`."
)
BY_ML = (
    "Mixed models are ranked by maximum likelihood, as REML cannot compare different fixed terms."
)


def singular_notes(terms: Sequence[RandomTerm], groups: Sequence[GroupEffects]) -> list[str]:
    """A note for each term whose covariance is on the edge of what is possible."""
    by_group = sorted(terms, key=lambda term: [t.group for t in terms].index(term.group))
    runs = [
        (each, run, rank)
        for each in groups
        for run, rank in zip(slices(each.names.sizes), each.ranks, strict=True)
    ]
    return [
        f"The fit is singular: in `{term}`, {_cause(each, run, rank)}. {_remedy(term, rank)}"
        for term, (each, run, rank) in zip(by_group, runs, strict=True)
        if rank < run.stop - run.start
    ]


def _cause(groups: GroupEffects, run: slice, rank: int) -> str:
    effects = groups.names.effects[run]
    if not rank:
        return f"{'the' if len(effects) == 1 else 'every'} variance is estimated as zero"
    if len(effects) > 2:
        return f"the {len(effects)} effects vary in only {rank} direction{'s' * (rank > 1)}"
    sign = np.copysign(1, groups.covariance[run, run][0, 1])
    return f"the correlation of {quoted(effects)} is estimated as {sign:.0f}"


def _remedy(term: RandomTerm, rank: int) -> str:
    if not rank:
        return (
            "The groups differ no more than chance would make them, and the fixed effects are "
            "the same without the term. Keep it if the design calls for it."
        )
    slopes = " + ".join(each.label for each in term.terms)
    simpler = [f"({slopes} || {term.group})"] * term.intercept + [f"(1 | {term.group})"]
    return f"The data cannot support so rich a term. Try {quoted(simpler, 'or')}."
