"""The checks of a loess fit."""

from typing import Any

import numpy as np

from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding, too_few
from leanfit.diagnostics.linearity import MISFIT_LIMITS
from leanfit.diagnostics.normality import normality
from leanfit.diagnostics.size import sample_size
from leanfit.diagnostics.unusual import Rows, outliers
from leanfit.diagnostics.variance import along_curves, equal_variance
from leanfit.display import percent
from leanfit.errors import LeanfitError
from leanfit.kernels.smoothers import smoother_test
from leanfit.models.checks.linear import PERFECT, unchecked
from leanfit.models.local.model import LocalFit
from leanfit.numerics.arrays import quiet

_CHECKS = ("normality", "equal_variance", "span", "independence", "outliers")
_UNEVEN = "The curve stands, but its bands do not. Give `weights=`, or transform the response."
_ROBUST = "Check those rows. `robust=True` keeps them from pulling the curve."


@quiet
def findings(fit: LocalFit, order: Any) -> list[Finding]:
    size = sample_size(fit.frame.n_rows, fit.uncertainty.n_parameters)
    size = size._replace(advice="Use a larger span, or a lower degree." * size.is_concern)
    if not fit.dispersion > 0:
        return [*unchecked(_CHECKS, PERFECT), size]
    residuals, df = fit.weighted_residuals, fit.own_score.df_residual
    scaled = fit.influence.standardized if fit.settings.is_robust else fit.influence.studentized
    far = outliers(Rows(scaled, df - 1, fit.frame.row_label))
    if far.is_concern and fit.settings.is_robust:
        far = far._replace(verdict="doubtful", advice="The robust fit gives them little weight.")
    elif far.is_concern:
        far = far._replace(advice=_ROBUST)
    nodes = fit.frame.design.formula.predictors
    predictors = {node.label: numbers(fit.frame.variable(node)) for node in nodes}
    return [
        normality(residuals, df),
        equal_variance(residuals, fit.fitted, df, along_curves(residuals, predictors), _UNEVEN),
        _span(fit),
        fit.independence(order),
        far,
        size,
    ]


def _span(fit: LocalFit) -> Finding:
    """Whether half the span would find a pattern that this one smooths away."""
    span, df = min(fit.settings.span, 1) / 2, fit.own_score.df_residual
    try:
        finer = fit.assemble(fit.frame, fit.settings._replace(span=span))
    except LeanfitError:
        return Finding("span", "unchecked", "There are too few rows to try a smaller span.")
    test = smoother_test(fit.misfit, finer.misfit)
    if np.isnan(test.p_value):
        return Finding("span", "unchecked", too_few(df))
    share = 1 - finer.misfit.squares / fit.misfit.squares
    verdict = MISFIT_LIMITS.verdict(share - (1 - finer.misfit.df / df), test.p_value, df)
    found = Finding("span", verdict, "", "", test.statistic, test.p_value, (), "approximate F")
    if not found.is_concern:
        evidence = "Half the span would not fit much better." if verdict == "ok" else too_few(df)
        return found._replace(evidence=evidence)
    return found._replace(
        evidence=f"Half the span would take up {percent(share, 0)} of the residual variation.",
        advice=f"The curve is too smooth. Try `span={span:g}`.",
    )
