"""The cells of a design, and the checks of what an analysis of variance assumes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from leanfit.classical.normality import normality_check
from leanfit.classical.samples import Groups
from leanfit.classical.spread import equal_variance_check
from leanfit.classical.wording import INDEPENDENCE
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import number
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Name, Node
from leanfit.inference.means import codes_of
from leanfit.kernels.scores import nested_test
from leanfit.kernels.sphericity import Sphericity
from leanfit.kernels.strata import Grouping, crossed
from leanfit.models.linear import LinearFit
from leanfit.numerics.arrays import Floats
from leanfit.prose.model import p_phrase

CHECK_LEVEL = 0.05
_FEWEST_IN_CELL = 3


def name_of(node: Node) -> str:
    return node.name if isinstance(node, Name) else node.label


def factors_of(frame: Frame) -> list[Node]:
    return [node for node in frame.design.formula.predictors if node.label in frame.design.levels]


def cells_of(frame: Frame, factors: Sequence[Node], values: Floats) -> Groups:
    """The values, in a group for each combination of the factors that occurs."""
    codes = [codes_of(frame, node) for node in factors]
    cells = crossed(codes, frame.n_rows)
    # Narrow codes take NumPy's radix sort.
    order = cells.codes.astype(np.min_scalar_type(len(cells.sizes))).argsort(kind="stable")
    firsts = order[cells.sizes.cumsum() - cells.sizes]
    labels = (
        [frame.design.levels[node.label][code] for code in each[firsts].tolist()]
        for node, each in zip(factors, codes, strict=True)
    )
    names = tuple(map(":".join, zip(*labels, strict=True)))
    response, factor = name_of(frame.design.formula.response), ":".join(map(name_of, factors))
    return Groups(response, factor, names, values[order], cells.sizes, 0, type(frame.table))


def residual_checks(frame: Frame, residuals: Floats) -> list[Finding]:
    """Independence, normality and equal variance."""
    if not (factors := factors_of(frame)):
        return [INDEPENDENCE, normality_check(residuals, "the residuals")]
    cells = cells_of(frame, factors, residuals)
    normality = normality_check(residuals, "the residuals", int(cells.sizes.min()))
    return [INDEPENDENCE, normality, _variance_check(cells)]


def subject_checks(frame: Frame, residuals: Floats, subjects: Grouping, name: str) -> list[Finding]:
    """The same for rows that come in subjects, whose means are what should vary alike."""
    evidence = f"The levels of {quoted([name])} must be independent. {INDEPENDENCE.evidence}"
    found = [INDEPENDENCE._replace(evidence=evidence), normality_check(residuals, "the residuals")]
    between = [node for node in factors_of(frame) if subjects.is_constant(codes_of(frame, node))]
    if not between:
        return found
    one_each = np.empty(len(subjects.sizes), dtype=np.intp)
    one_each[subjects.codes] = np.arange(frame.n_rows)
    cells = cells_of(frame.taking(one_each), between, subjects.means(frame.response()))
    return [*found, _variance_check(cells)._replace(check=f"equal variance in {name}")]


def _variance_check(cells: Groups) -> Finding:
    if np.median(cells.sizes) < _FEWEST_IN_CELL:
        return Finding("equal variance", "unchecked", "The cells are too small to judge.")
    return equal_variance_check(cells, "Try a transform of the response, such as its log.")


def slope_checks(fit: LinearFit) -> list[Finding]:
    """In an analysis of covariance, whether one slope serves all the groups."""
    frame, factors = fit.frame, factors_of(fit.frame)
    formula = frame.design.formula
    covariates = [node for node in formula.predictors if node not in factors]
    crossings = (Term([factor, covariate]) for factor in factors for covariate in covariates)
    if not (added := [term for term in crossings if term not in formula.terms]):
        return []
    design = replace(frame.design, formula=replace(formula, terms=(*formula.terms, *added)))
    try:
        wider = LinearFit.assemble(replace(frame, design=design), ())
    except LeanfitError:  # It has more columns than a model may.
        return [Finding("parallel slopes", "unchecked", "There are too many slopes to fit.")]
    if np.isnan(p_value := float(nested_test(fit.own_score, wider.own_score).p_value)):
        return [Finding("parallel slopes", "unchecked", "The groups are too small to judge.")]
    if p_value > CHECK_LEVEL:
        return [Finding("parallel slopes", "ok", f"No clear difference ({p_phrase(p_value)}).")]
    evidence = f"The slopes differ ({p_phrase(p_value)}). Try adding {quoted(added)}."
    return [Finding("parallel slopes", "doubtful", evidence)]


def sphericity_check(stratum: str, found: Sphericity) -> Finding:
    name = "sphericity" if stratum == "Within" else f"sphericity in {stratum}"
    remedy = f"The decisions use the Greenhouse-Geisser correction (epsilon = {found.epsilon:.3f})."
    if np.isnan(found.p_value):
        return Finding(name, "unchecked", f"There are too few subjects to test it. {remedy}")
    evidence = f"Mauchly's W = {number(found.statistic, 3)}, {p_phrase(found.p_value)}."
    if found.p_value > CHECK_LEVEL:
        return Finding(name, "ok", evidence)
    return Finding(name, "doubtful", f"{evidence} {remedy}")
