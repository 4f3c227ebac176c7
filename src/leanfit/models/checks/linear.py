"""The checks of a linear model."""

from collections.abc import Iterable
from typing import Any

from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.linearity import Noise
from leanfit.diagnostics.normality import normality
from leanfit.diagnostics.size import sample_size
from leanfit.diagnostics.unusual import unusual_rows
from leanfit.diagnostics.variance import equal_variance
from leanfit.kernels.influence import slack
from leanfit.models.checks.order import order_of
from leanfit.models.checks.predictors import predictor_findings
from leanfit.models.checks.refit import rows_of
from leanfit.models.checks.remedies import Shape, with_remedy
from leanfit.models.checks.working import Working, for_searching
from leanfit.models.linear import LinearFit
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet

PERFECT = "The model fits every row exactly, so there are no residuals to judge."
_MOST_PINNED = 0.05  # of the rows. More zeros than this would pass for a peak in the residuals.


@quiet
def findings(fit: LinearFit, order: Any) -> list[Finding]:
    sequence, score, whole = order_of(fit.frame, order), fit.own_score, _working(fit.on_sample)
    size = sample_size(score.n, score.rank, score)
    start = None if whole is None else lambda: fit.solution.triangle
    collinearity, overlaps = predictor_findings(fit, start, fit.dispersion)
    if whole is None:
        shape = unchecked(["normality", "equal_variance", "linearity", "independence"], PERFECT)
        rows = unchecked(["outliers", "leverage", "influence"], PERFECT)
        return [*shape, collinearity, *rows, size]
    searched = for_searching(whole, _working)
    shape = with_remedy(_shape(whole, searched), searched.fit, _assess)
    rows = unusual_rows(rows_of(fit, fit.seen.influence, score.df_residual - 1))
    return [*shape, whole.independence(sequence), collinearity, *rows, size, *overlaps]


def unchecked(checks: Iterable[str], reason: str) -> list[Finding]:
    return [Finding(check, "unchecked", reason) for check in checks]


def normal_errors(working: Working, fitted: Floats) -> list[Finding]:
    """Normality and equal variance."""
    fit, df = working.fit, working.noise.df
    residuals = free = working.weighted_residuals
    if fit.solution.rank > _MOST_PINNED * len(residuals):
        is_free = slack(fit.leverage) > 0
        free = residuals if is_free.mean() >= 1 - _MOST_PINNED else residuals[is_free]
    return [normality(free, df), equal_variance(residuals, fitted, df, working.on_predictors())]


def _working(fit: Regression) -> Working | None:
    if fit.solution.is_perfect:
        return None
    frame = fit.frame
    noise = Noise(frame.n_rows - fit.solution.rank)
    return Working(fit, frame.weights, fit.residuals, fit.fitted - frame.offset(), noise)


def _shape(working: Working, searched: Working) -> Shape:
    linearity, bent = working.linearity(searched)
    normal, spread = normal_errors(working, working.linear)
    return Shape(working.fit, [_with_family(normal, working.fit), spread, linearity], bent)


def _with_family(finding: Finding, fit: Regression) -> Finding:
    """Point to a `glm` where the response is of a kind that cannot be normal."""
    if not finding.is_concern:
        return finding
    response = fit.frame.response()
    if response.min() != 0 or (response % 1).any():
        return finding
    if response.max() == 1:
        advice = 'The response is a yes or a no, so use `glm` with `family="binomial"`.'
        return finding._replace(verdict="problem", advice=advice)
    advice = 'If the response is a count, try `glm` with `family="negative_binomial"`.'
    return finding._replace(advice=f"{finding.advice} {advice}")


def _assess(fit: Regression) -> Shape | None:
    working = _working(fit)
    if working is None:  # as with data that follow a law exactly
        checks = ("normality", "equal_variance", "linearity")
        return Shape(fit, [Finding(check, "ok", PERFECT) for check in checks], None)
    return _shape(working, working)
