"""The checks of a mixed model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.grouped import (
    Effect,
    Neighbours,
    group_count,
    group_normality,
    serial_correlation,
)
from leanfit.diagnostics.independence import independence
from leanfit.diagnostics.linearity import Noise
from leanfit.diagnostics.normality import normality
from leanfit.diagnostics.size import sample_size
from leanfit.diagnostics.unusual import influence, outliers
from leanfit.diagnostics.variance import equal_variance
from leanfit.kernels.influence import slack
from leanfit.models.checks.order import order_of
from leanfit.models.checks.predictors import predictor_findings
from leanfit.models.checks.refit import rows_of
from leanfit.models.checks.remedies import Shape, with_remedy
from leanfit.models.checks.working import Working
from leanfit.models.mixed.estimates import MixedModel
from leanfit.models.mixed.grouped import Grouped
from leanfit.models.mixed.structure import is_quick, missing_slopes, random_terms
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.mixed.responses import Responses
from leanfit.numerics.projection import Projection

_SIMULATED_CELLS, _FEWEST_DRAWS, _MOST_DRAWS = 2_000_000, 20, 200
_FEWEST_IN_SEQUENCE = 3
_UNEQUAL = "If the spread grows with the response, model its log. If it is known, give `weights=`."


@dataclass(frozen=True, eq=False)
class _Grouped(Working):
    """The weights standardise the residuals, and curves are fitted by generalised least squares."""

    fit: MixedModel

    def _project(self, others: Callable[[slice], Floats]) -> Projection:
        frame, columns = self.fit.frame, others(slice(None))
        columns[-1] = frame.response() - self.fit.fixed_fitted
        products = (columns if frame.weights is None else columns * frame.weights) @ columns.T
        # On one scale, the root of what is explained keeps the digits of every column.
        scale = np.sqrt(products.diagonal())
        explained = _responses(self.fit).explained(columns / np.fmax(scale, 1e-300)[:, None])
        sizes, axes = np.linalg.eigh(explained)
        return Projection(products, scale[:, None] * axes * np.sqrt(np.maximum(sizes, 0.0)))

    def _unevenness(self, variable: Floats) -> float:
        """How much noisier the rows at the variable's two ends are, which carry a curve."""
        reach = (variable - variable.mean()) ** 2
        heights, squares = (reach - reach.mean()) ** 2, self.weighted_residuals**2
        return float(np.fmax(heights @ squares / (heights.sum() * squares.mean()), 1.0))


@quiet
def findings(fit: MixedModel, order: Any) -> list[Finding]:
    shape = _shape(fit)
    return [
        *(with_remedy(shape, fit, _shape) if is_quick(fit) else shape.findings),
        within_independence(fit, order),
        predictor_findings(fit, None, fit.dispersion)[0],
        *row_findings(fit),
        sample_size(fit.frame.n_rows, fit.solution.rank),
        *group_findings(fit),
        missing_slopes(fit),
    ]


def row_findings(fit: Grouped) -> list[Finding]:
    rows = rows_of(fit, fit.influence, fit.frame.n_rows - fit.solution.rank - 1)
    far, pulling = outliers(rows), influence(rows)
    return [
        far,
        pulling._replace(details=tuple(b for b in pulling.details if b not in far.details)),
    ]


def group_findings(fit: Grouped) -> list[Finding]:
    effects = [
        Effect(each.names.group, name, each.names.levels, values)
        for each in fit.by_group
        for name, values in zip(each.names.effects, each.standardised, strict=True)
    ]
    sizes = {each.names.group: len(each.names.levels) for each in fit.groups}
    return [group_count(sizes), group_normality(effects), random_terms(fit)]


def _shape(fit: Regression) -> Shape:
    assert isinstance(fit, MixedModel)
    frame, free = fit.frame, slack(fit.leverage)
    weights = np.nan_to_num((1.0 if frame.weights is None else frame.weights) / free)
    linear, df = fit.fixed_fitted - frame.offset(), float(np.nansum(free))
    working = _Grouped(fit, weights, fit.residuals, linear, Noise(frame.n_rows - fit.solution.rank))
    residuals = working.weighted_residuals
    linearity, bent = working.linearity(working)
    if bent is not None:
        linearity = linearity._replace(advice=f"Try `poly({bent}, 2)`, or a transform of it.")
    on_predictors = working.on_predictors() if fit.terms else None
    spread = equal_variance(residuals, fit.fitted, df, on_predictors, _UNEQUAL)
    return Shape(fit, [normality(residuals[free > 0], df), spread, linearity], bent)


def within_independence(fit: Grouped, order: Any) -> Finding:
    frame = fit.frame
    if (sequence := order_of(frame, order)) is None:
        return independence(fit.weighted_residuals, np.nan, None)._replace(statistic=np.nan)
    groupings = [
        Neighbours.within(each.names.group, rows.codes, sequence.rows)
        for each, rows in zip(fit.groups, fit.groupings, strict=True)
        if np.bincount(rows.codes).max() >= _FEWEST_IN_SEQUENCE
    ]
    count = int(np.clip(_SIMULATED_CELLS // frame.n_rows, _FEWEST_DRAWS, _MOST_DRAWS))
    responses = _responses(fit)
    simulated = responses.residuals(responses.simulated(np.random.default_rng(0), count))
    simulated *= 1.0 if frame.weights is None else np.sqrt(frame.weights)
    name = sequence.name.removesuffix(", with ties shuffled")  # ties lie between the groups
    return serial_correlation(fit.weighted_residuals, simulated, groupings, name)


def _responses(fit: Grouped) -> Responses:
    return Responses(fit.mixed, fit.source, fit.groupings, fit.frame.weights)
