"""Whether the predictors repeat one another."""

from collections.abc import Sequence

import numpy as np

from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.kernels.association import Inflation

NOTABLE_VIF, SERIOUS_VIF = 5.0, 10.0


def vif_verdict(vif: float) -> Verdict:
    """For a VIF on the scale of one column. That of an aliased term is NaN."""
    return "ok" if vif < NOTABLE_VIF else "doubtful" if vif < SERIOUS_VIF else "problem"


def collinearity(
    names: Sequence[str], found: Inflation, aliased: Sequence[str], has_products: bool
) -> Finding:
    """`names` and `found` leave out products and powers, whose overlap is built in and harmless."""
    values = np.fmax(found.per_df, 1.0)
    largest = float(values.max(initial=1.0))
    finding = Finding("collinearity", "ok", "", statistic=largest, method="largest VIF")
    if aliased:
        return finding._replace(
            verdict="problem" if set(aliased) & set(names) else "doubtful",
            evidence=f"Some coefficients of {quoted(aliased)} repeat others, and have no estimate.",
            advice="Drop a term that repeats others, or merge levels whose cells are empty.",
        )
    if len(names) < 2:
        return finding._replace(evidence="There are no two predictors to overlap.")
    order = np.argsort(-values, kind="stable")
    per_df = " per df" * bool(found.df[order[0]] > 1)
    aside = "Products and powers aside, the" if has_products else "The"
    evidence = (
        f"{aside} largest VIF is {number(largest, 3)}{per_df}, for {quoted([names[order[0]]])}."
    )
    if (verdict := vif_verdict(largest)) == "ok":
        return finding._replace(evidence=evidence)
    limit = SERIOUS_VIF if verdict == "problem" else NOTABLE_VIF
    if others := [names[term] for term in order[1:].tolist() if values[term] >= limit]:
        evidence += f" It is also {limit:.0f} or more for {quoted(others, most=5)}."
    advice = (
        f"Overlap multiplies the standard error of {quoted([names[order[0]]])} by "
        f"{number(largest**0.5, 2)}, but does not harm predictions. "
        "Drop or combine predictors that measure the same thing."
    )
    return finding._replace(verdict=verdict, evidence=evidence, advice=advice)
