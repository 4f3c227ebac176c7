"""The checks of a curve, made in the plane that touches it at the estimates."""

from functools import partial
from typing import Any

import numpy as np

from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.independence import independence
from leanfit.diagnostics.lack_of_fit import curvature, lack_of_fit, rivals
from leanfit.diagnostics.normality import normality
from leanfit.diagnostics.size import sample_size
from leanfit.diagnostics.unusual import unusual_rows
from leanfit.diagnostics.variance import ROBUST_ERRORS, equal_variance
from leanfit.models.checks.linear import PERFECT, unchecked
from leanfit.models.checks.order import order_of
from leanfit.models.checks.refit import rows_of
from leanfit.models.mixed.checks import group_findings, row_findings, within_independence
from leanfit.models.nonlinear.base import CurveFit
from leanfit.models.nonlinear.grouped import GroupedCurveFit
from leanfit.models.nonlinear.model import NonlinearFit
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.projection import project

_CHECKS = (
    *("normality", "equal_variance", "lack_of_fit", "independence", "curvature"),
    *("outliers", "leverage", "influence"),
)
_UNEVEN = "Give `weights=`, or take the log of both sides of the formula."
_MOST_CELLS = 2_000_000  # rows times coefficients squared, above which profiles take a while


@quiet
def findings(fit: NonlinearFit, order: Any) -> list[Finding]:
    sequence, score, solution = order_of(fit.frame, order), fit.own_score, fit.solution
    size = enough_rows(fit)
    if not fit.has_converged:
        return [*not_converged(fit, _CHECKS), size]
    if solution.is_perfect:
        return [*unchecked(_CHECKS, PERFECT), size]
    residuals, df, tangent = fit.weighted_residuals, score.df_residual, fit.tangent
    roots = 1.0 if tangent.weights is None else np.sqrt(tangent.weights)
    basis = solution.whitener[:, 1:-1] @ tangent.columns[:-1] * roots
    others = rivals(settings(fit), solution.rank)
    found = project(tangent, solution, tangent.weights, lambda at: others.beside(fit.residuals, at))
    return [
        normality(residuals, df),
        equal_variance(residuals, fit.fitted, df, advice=f"{_UNEVEN} {ROBUST_ERRORS}"),
        lack_of_fit(others, found.left, found.products.diagonal(), df),
        independence(residuals, df, sequence, basis),
        _curvature(fit),
        *unusual_rows(rows_of(fit, fit.influence, df - 1)),
        size,
    ]


@quiet
def grouped_findings(fit: GroupedCurveFit, order: Any) -> list[Finding]:
    if not fit.has_converged:
        return [*not_converged(fit, _CHECKS[:4]), enough_rows(fit)]
    residuals, df = fit.weighted_residuals, float(np.sum(1 - fit.leverage))
    others = rivals(settings(fit), fit.solution.rank)
    columns = partial(others.beside, fit.residuals)
    found = project(fit.source, fit.mixed.ordinary, fit.frame.weights, columns)
    return [
        normality(residuals, df),
        equal_variance(residuals, fit.fitted, df, advice=_UNEVEN),
        lack_of_fit(others, found.left, found.products.diagonal(), df),
        within_independence(fit, order),
        *row_findings(fit),
        enough_rows(fit),
        *group_findings(fit),
    ]


def settings(fit: CurveFit) -> tuple[list[Floats], list[Floats]]:
    """The curve's inputs, and the codes of its factors."""
    surface = fit.surface
    codes = {
        fit.design.by[name]: levels.codes
        for name, levels in zip(fit.terms, surface.levels, strict=True)
        if name in fit.design.by
    }
    return list(surface.inputs), [np.asarray(each, dtype=float) for each in codes.values()]


def not_converged(fit: CurveFit, checks: tuple[str, ...]) -> list[Finding]:
    failed = Finding("convergence", "problem", "The fit did not converge.", "See the fit's notes.")
    return [failed, *unchecked(checks, "There is no final fit to judge.")]


def enough_rows(fit: CurveFit) -> Finding:
    found = sample_size(fit.frame.n_rows, fit.solution.rank)
    return found._replace(advice="Use a simpler curve, or gather more data." * found.is_concern)


def _curvature(fit: NonlinearFit) -> Finding:
    """A large fit is judged on a sample, which if anything bends more."""
    table, frame = fit.coefficients, fit.frame
    if frame.n_rows * len(table.names) ** 2 > _MOST_CELLS:
        return curvature(table, None)
    return curvature(table, fit.profile_interval())
