"""What an additive model warns of, and what it advises."""

import numpy as np

from leanfit.design import Design
from leanfit.errors import counted, quoted
from leanfit.models.separation import Separation
from leanfit.numerics.families import Binomial, Family
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Convergence
from leanfit.prose.generalised_notes import separation_cause

EXACT = "The model fits every row exactly, so it has no errors or tests."


def not_converged(record: Convergence, family: Family, link: Link) -> str:
    is_safe = link.name == family.safe_link or not np.isfinite(family.bounds[0])
    fix = "Try a" if is_safe else f"Try the {family.safe_link} link, a"
    return (
        f"The search for the curves and their smoothness did not converge in "
        f"{counted(record.iterations, 'iteration')}, so the estimates are not final and have no "
        f"errors or tests. {fix} smaller `k`, or fewer smooths."
    )


def separated(found: Separation, design: Design, family: Family) -> str:
    cause = separation_cause(found.terms, found.n_rows, found.is_complete, family)
    lost = [design.names[column] for column in np.flatnonzero(found.infinite)]
    return (
        f"{cause}. No finite estimate or test exists for {quoted(lost)}, so none is shown. "
        "Merge any levels concerned, or leave out the term."
    )


def interpolating(family: Family) -> str:
    what = "separate the two outcomes" if isinstance(family, Binomial) else "pass through the rows"
    return (
        f"The curves bend until they {what} exactly, so they say little of new rows, and their "
        "errors and tests are not reliable. Try a smaller `k`, or fewer smooths."
    )
