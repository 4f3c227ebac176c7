"""What a generalised linear model warns of, and what it advises."""

from collections.abc import Sequence

from leanfit.display import number
from leanfit.errors import counted, quoted
from leanfit.kernels.dispersion import Dispersion
from leanfit.numerics.families import Binomial, Family, NegativeBinomial
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Convergence
from leanfit.numerics.solution import Solution
from leanfit.prose.linear import exactness_notes
from leanfit.prose.model import p_phrase

_POISSON_LIKE_THETA = 1e5


def takes_firth(family: Family, link: Link) -> bool:
    return (family.name, link.name) in (("binomial", "logit"), ("poisson", "log"))


def not_converged(record: Convergence, family: Family, link: Link) -> str:
    usual = "logit" if isinstance(family, Binomial) else "log"
    fix = "Try fewer terms" if link.name == usual else f"Try the {usual} link, or fewer terms"
    cause = " Its maximum may lie where a mean is on its bound." if record.halvings else ""
    return (
        f"The fit did not converge in {counted(record.iterations, 'iteration')}, so its estimates "
        f"are not final and have no errors or tests.{cause} {fix}."
    )


def separated(
    terms: Sequence[str],
    lost: Sequence[str],
    n_rows: int,
    is_complete: bool,
    family: Family,
    link: Link,
) -> str:
    if not terms:
        cause = "Separation: every row has the same outcome"
    elif is_complete:
        verb = "predicts" if len(terms) == 1 else "together predict"
        cause = f"Complete separation: {quoted(terms)} {verb} every row's outcome exactly"
    else:
        is_binomial = isinstance(family, Binomial)
        what = "whose outcome it predicts exactly" if is_binomial else "whose counts are all zero"
        rows = counted(n_rows, "row")
        cause = f"Partial separation: by {quoted(terms)}, the model picks out {rows} {what}"
    remedy = "Firth's fit (`firth=True`, or `--firth`) gives finite estimates."
    if not takes_firth(family, link):
        base = "binomial logit" if isinstance(family, Binomial) else "Poisson log"
        remedy = (
            f"Merge the levels concerned, or use Firth's fit (`firth=True`) of the {base} model."
        )
    return (
        f"{cause}. No finite estimate exists for {quoted(lost)}, so none is shown. "
        f"Tests that compare deviances still apply. {remedy}"
    )


def overdispersed(found: Dispersion, family: Family, wider: Family) -> str:
    return (
        f"{_excess(found, family)}, so this family's errors and p-values are too small, and a "
        f'search with it keeps too much. Fit `family="{wider.name}"` instead.'
    )


def moved(found: Dispersion, family: Family, wider: Family) -> str:
    return f"{_excess(found, family)}, so the {wider.name} family is used in its place."


def _excess(found: Dispersion, family: Family) -> str:
    return (
        f"Overdispersion: the response varies {number(found.ratio, 3)} times as much as the "
        f"{family.name} family allows ({p_phrase(found.p_value)})"
    )


def quasi_criteria(dispersion: float) -> str:
    return (
        "A quasi family has no AIC. Searches use F tests, or QAIC and QBIC, which divide each "
        f"deviance by the maximal model's dispersion, {number(dispersion, 3)}."
    )


def other_cautions(family: Family, solution: Solution) -> list[str]:
    if not family.known_dispersion:
        return exactness_notes(solution)
    if isinstance(family, NegativeBinomial) and family.theta > _POISSON_LIKE_THETA:
        return [
            "The counts vary no more than Poisson counts, so theta has no finite estimate. "
            'Fit `family="poisson"` instead.'
        ]
    return []
