"""The cells of a design, and the checks of what an analysis of variance assumes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.classical.oneway import USE_WELCH
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
    normality_check,
)
from leanfit.classical.samples import Groups
from leanfit.classical.source import Source
from leanfit.classical.spread import equal_variance_check
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding, Limits
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Node
from leanfit.inference.means import codes_of
from leanfit.kernels.scores import nested_test
from leanfit.kernels.sphericity import Sphericity
from leanfit.kernels.strata import Grouping, crossed
from leanfit.models.linear import LinearFit
from leanfit.numerics.arrays import Floats
from leanfit.prose.effect_sizes import share_text
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import sentences

CHECK_LEVEL = 0.05
_FEWEST_IN_CELL = 3
_SLOPE_LIMITS = Limits(0.01, 0.05)  # of the variation that one slope leaves
_TRANSFORM = "Try a transform of the response, such as its log."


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
    nodes = {factor: factors[0]} if len(factors) == 1 else None
    no_gaps = [np.zeros(frame.table.n_rows, dtype=bool)]
    source = Source(frame.table, None, nodes, no_gaps, frame.positions[order])
    return Groups(
        response, factor, names, values[order], cells.sizes, 0, type(frame.table), source=source
    )


def design_checks(fit: LinearFit, order: Any, is_one_way: bool) -> list[Finding]:
    """Those of a linear model, with advice that suits `aov`, and Levene's test among cells."""
    frame, factors = fit.frame, factors_of(fit.frame)
    has_cells = len(factors) == len(frame.design.formula.predictors) > 0 and frame.weights is None
    found = []
    for finding in fit.findings(order):
        if finding.check == "equal_variance" and has_cells:
            remedy = sentences(USE_WELCH, finding.advice) if is_one_way else finding.advice
            levene = _variance_check(cells_of(frame, factors, fit.residuals), remedy or _TRANSFORM)
            finding = finding if levene.verdict == "unchecked" else levene
        elif finding.check == "normality" and finding.is_concern and is_one_way:
            finding = finding._replace(advice=sentences(finding.advice, "Or use `kruskal_test`."))
        # The `tidy` of an analysis of variance is its table, which has no robust errors.
        found.append(finding._replace(advice=finding.advice.replace("`tidy(", "`as_lm().tidy(")))
    return [*found, *slope_checks(fit)]


def subject_checks(frame: Frame, residuals: Floats, subjects: Grouping, name: str) -> list[Finding]:
    """For rows that come in subjects, whose means are what should vary alike."""
    evidence = f"The levels of {quoted([name])} must be independent. {INDEPENDENCE.evidence}"
    instead = f"{_TRANSFORM} With one factor, `friedman_test` needs no normality."
    found = [
        INDEPENDENCE._replace(evidence=evidence),
        normality_check(residuals, "The residuals", len(subjects.sizes), instead),
    ]
    between = [node for node in factors_of(frame) if subjects.is_constant(codes_of(frame, node))]
    if not between:
        return found
    one_each = np.empty(len(subjects.sizes), dtype=np.intp)
    one_each[subjects.codes] = np.arange(frame.n_rows)
    cells = cells_of(frame.taking(one_each), between, subjects.means(frame.response()))
    spread = _variance_check(cells, _TRANSFORM)
    evidence = f"This compares the means of {quoted([name])} across groups. {spread.evidence}"
    return [*found, spread._replace(evidence=evidence)]


def _variance_check(cells: Groups, remedy: str) -> Finding:
    if np.median(cells.sizes) < _FEWEST_IN_CELL:
        return Finding("equal_variance", "unchecked", "The cells are too small to judge.")
    return equal_variance_check(cells, remedy)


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
        return [Finding("parallel_slopes", "unchecked", "There are too many slopes to fit.")]
    test = nested_test(fit.own_score, wider.own_score)
    if np.isnan(p_value := float(test.p_value)):
        return [Finding("parallel_slopes", "unchecked", "The groups are too small to judge.")]
    gain = max(1 - wider.own_score.deviance / fit.own_score.deviance, 0)
    verdict = _SLOPE_LIMITS.verdict(gain, p_value)
    evidence = f"Separate slopes would explain {share_text(gain)} of the remaining variation."
    advice = "" if verdict == "ok" else f"One slope does not serve all. Add {quoted(added)}."
    statistic = float(test.statistic)
    return [
        Finding(
            "parallel_slopes", verdict, evidence, advice, statistic, p_value, method="F for slopes"
        )
    ]


def sphericity_check(stratum: str, found: Sphericity) -> Finding:
    """It never fails, as the decisions are corrected wherever it is in doubt."""
    where = "Epsilon" if stratum == "Within" else f"In the stratum {quoted([stratum])}, epsilon"
    evidence = f"{where} is {found.epsilon:.3f}, where 1 is spherical."
    remedy = "The figures allow for that, by the Greenhouse-Geisser correction."
    if np.isnan(found.p_value):
        evidence += " With too few subjects to test it, the Greenhouse-Geisser correction is used."
        return Finding("sphericity", "unchecked", evidence)
    finding = Finding(
        "sphericity", "ok", evidence, "", found.statistic, found.p_value, method="Mauchly's W"
    )
    return (
        finding
        if found.p_value > CHECK_LEVEL
        else finding._replace(verdict="doubtful", advice=remedy)
    )
