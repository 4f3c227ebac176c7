"""What a generalised linear model warns of, and what it advises."""

from collections.abc import Sequence

from leanfit.display import number
from leanfit.errors import counted, quoted
from leanfit.kernels.dispersion import Dispersion
from leanfit.numerics.families import Binomial, Family
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Convergence
from leanfit.numerics.working import takes_firth

NO_THETA = (
    "The counts vary no more than Poisson counts, so theta has no finite estimate. "
    'Fit `family="poisson"` instead.'
)
_SPOKEN = {
    "gaussian": "Gaussian",
    "poisson": "Poisson",
    "quasipoisson": "quasi-Poisson",
    "quasibinomial": "quasi-binomial",
}


def spoken(family: Family) -> str:
    """A family's name as it stands in a sentence."""
    return _SPOKEN.get(family.name, family.name.replace("_", " "))


def not_converged(record: Convergence, family: Family, link: Link) -> str:
    is_safe = link.name == family.safe_link
    fix = "Try fewer terms" if is_safe else f"Try the {family.safe_link} link, or fewer terms"
    is_blocked = record.halvings and not is_safe
    cause = " Its maximum may lie where a mean is on its bound." if is_blocked else ""
    return (
        f"The fit did not converge in {counted(record.iterations, 'iteration')}, so its estimates "
        f"are not final and have no errors or tests.{cause} {fix}."
    )


def on_boundary(n_rows: int, family: Family) -> str:
    mean = "chance is 1" if isinstance(family, Binomial) else "mean is 0"
    return (
        f"The fitted {mean} in {counted(n_rows, 'row')}. On that boundary, the errors, intervals "
        f"and tests are not reliable. Try the {family.safe_link} link."
    )


def separation_cause(terms: Sequence[str], n_rows: int, is_complete: bool, family: Family) -> str:
    if not terms:
        return "Separation: every row has the same outcome"
    subject, ending = (quoted(terms), "s") if len(terms) == 1 else (f"{quoted(terms)} together", "")
    if is_complete:
        return f"Complete separation: {subject} predict{ending} every row's outcome exactly"
    rows = counted(n_rows, "row")
    if isinstance(family, Binomial):
        return f"Partial separation: {subject} predict{ending} the outcome of {rows} exactly"
    return f"Partial separation: {subject} pick{ending} out {rows} with a count of zero"


def separated(cause: str, lost: Sequence[str], family: Family, link: Link) -> str:
    remedy = "Firth's fit (`firth=True`, or `--firth`) gives finite estimates."
    if not takes_firth(family, link):
        base = "binomial logit" if isinstance(family, Binomial) else "Poisson log"
        remedy = (
            f"Merge any levels concerned, or use Firth's fit (`firth=True`) of the {base} model."
        )
    tests = " Likelihood-ratio tests, as in `drop1`, still apply." * family.known_dispersion
    return (
        f"{cause}. No finite estimate exists for {quoted(lost)}, so none is shown.{tests} {remedy}"
    )


def open_predictions(n_rows: int) -> str:
    return (
        f"Because of separation, the linear predictor has no finite estimate in "
        f"{counted(n_rows, 'row')}. A prediction there has no error or interval, and only "
        "repeats the outcome of the separated rows."
    )


def impossible_means(n_rows: int, family: Family, link: Link) -> str:
    return (
        f"In {counted(n_rows, 'row')}, the {link.name} link predicts a mean that the "
        f"{spoken(family)} family cannot have. The {family.safe_link} link never does."
    )


def overdispersed(found: Dispersion, family: Family, wider: Family) -> str:
    return (
        f"{_excess(found, family)}. The standard errors are therefore too small, the evidence is "
        f'overstated, and a search keeps too many terms. Fit `family="{wider.name}"` '
        "instead."
    )


def moved(found: Dispersion, family: Family, wider: Family, was_firth: bool) -> str:
    penalty = ", without Firth's penalty" if was_firth else ""
    return f"{_excess(found, family)}, so the {spoken(wider)} family is used instead{penalty}."


def _excess(found: Dispersion, family: Family) -> str:
    return (
        f"The response shows overdispersion, with {number(found.ratio, 3)} times the variance that "
        f"the {spoken(family)} family allows"
    )


def quasi_criteria(dispersion: float) -> str:
    return (
        "A quasi family has no AIC. Searches use F tests, or QAIC and QBIC, which divide each "
        f"deviance by the maximal model's dispersion, {number(dispersion, 3)}."
    )
