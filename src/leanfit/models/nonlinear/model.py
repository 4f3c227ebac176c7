"""A curve fitted by least squares."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from leanfit.data import Data, as_table
from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block
from leanfit.errors import LeanfitError, require_choice, require_probability, warn
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.influence import Influence, influence
from leanfit.kernels.scores import Score, gaussian_log_lik, ratio
from leanfit.models.coefficients import sandwich_errors, sandwich_variances
from leanfit.models.fit import Fit
from leanfit.models.nonlinear.base import CurveFit, problem_of
from leanfit.models.nonlinear.nesting import is_special_case
from leanfit.models.nonlinear.request import Request
from leanfit.models.nonlinear.starting import estimate
from leanfit.models.prediction import own_variance, require_interval
from leanfit.numerics.arrays import Floats, Ints, Numbers, frozen, quiet
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.nonlinear.descent import Descent, Problem
from leanfit.numerics.nonlinear.profile import profile_bound
from leanfit.numerics.nonlinear.tangent import Tangent, tangent_solution, unit_variance
from leanfit.prose import curve_notes
from leanfit.prose import curves as wording
from leanfit.prose.reading import model_limits
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded


@dataclass(frozen=True)
class CurveScore(Score):
    """A curve with one parameter is not the mean, so its R² need not be zero."""

    @property
    def r_squared(self) -> Numbers:
        return 1 - ratio(self.deviance, self.null_deviance)


@dataclass(frozen=True, eq=False, repr=False)
class NonlinearFit(CurveFit):
    """A curve fitted by least squares."""

    descent: Descent
    own_total: float  # the sum of squares about the mean

    deviance_name = "Residual SS"
    has_sums_of_squares = True

    @classmethod
    def fit_of(cls, request: Request, frame: Frame, notes: Sequence[str] = ()) -> Self:
        design, problem = problem_of(request, frame)
        descent = estimate(problem, design, request.given(design), frame)
        solution, estimates = tangent_solution(problem, descent.point), descent.point.coefficients
        every = (*notes, *curve_notes.fit_notes(design, problem, descent, solution))
        parts = request, design, frozen(estimates), descent.has_converged, descent, problem.total
        return cls(frame, solution, *parts, notes=every)

    @recorded
    def update(self, change: str = ". ~ .", start: Any = None, by: Any = None) -> Self:
        """Fit a changed curve to the same rows, starting from these estimates.

        Args:
            change: A formula in which `.` stands for the old side, such as `". ~ . + base"`.
            start: Values for any new parameters.
            by: In place of the old `by`. Give `{}` for one curve through all the levels.
        """
        request = self._resumed.changed(change, self.frame.table, start, by)
        fit = self.fit_of(request, *self._frame_of(request.row_formula()))
        warn(fit.notes)
        return fit

    def tidy(
        self, level: float = 0.95, errors: str | None = None, interval: str = "wald"
    ) -> NativeTable:
        """A row for each parameter, with its t test against zero and its confidence interval.

        Args:
            level: The confidence level.
            errors: `"HC3"` (or `"HC0"` to `"HC2"`) for errors that allow unequal variances.
            interval: `"wald"`, or `"profile"` for intervals from the sum of squares itself, as
                R's `confint` gives. An end that the data do not limit is then infinite.
        """
        level, table = require_probability("level", level), self.coefficients
        is_profile = require_choice("interval", interval, ("wald", "profile")) == "profile"
        if errors is not None:
            if is_profile:
                raise LeanfitError(
                    "A profile interval assumes one variance, so it takes no `errors`."
                )
            tangent = self.tangent
            scores = self.residuals * (1.0 if tangent.weights is None else tangent.weights)
            variances = sandwich_variances(tangent, self.solution, scores, self.leverage, errors)
            robust = sandwich_errors(variances, self.solution, errors)
            table = replace(table, std_error=np.where(table.std_error > 0, robust[1:-1], np.nan))
        columns = table.columns(level)
        if is_profile:
            columns["conf_low"], columns["conf_high"] = self.profile_interval(level)
        return self._table(columns)

    def glance(self) -> NativeTable:
        """One row. `r_squared` compares the curve with the mean, and can be negative."""
        score = self.own_score
        finite = 1.0 if self.has_converged and not score.is_perfect else np.nan
        return self._row(
            n=score.n,
            df_residual=score.df_residual,
            sigma=score.sigma,
            r_squared=score.r_squared,
            adj_r_squared=score.adj_r_squared,
            log_lik=score.log_lik * finite,
            aic=score.aic * finite,
            aicc=score.aicc * finite,
            bic=score.bic * finite,
            deviance=score.deviance,
            converged=self.has_converged,
        )

    def augment(self) -> NativeTable:
        """Every row of the data, with its fitted value, residuals and influence."""
        return self._augmented(self.influence, {})

    @quiet
    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
    ) -> NativeTable:
        """Predict the formula's left side for each row of `new`, with errors by the delta method.

        Args:
            new: A table with the curve's columns. By default, the fitted table.
            interval: `"confidence"` for the mean, or `"prediction"` for one new observation.
            level: The interval's level.
            weights: The new rows' weights, which a weighted fit's prediction interval needs.
        """
        interval, level = require_interval(interval, level)
        table = self.frame.table if new is None else as_table(new)
        frame, surface = self._bound(table)
        columns = surface.linearised(self.estimates)
        variance = self.dispersion * unit_variance(self.solution, columns)
        fit = self._defined(frame, columns[-1])
        found: dict[str, Any] = {"fit": fit, "std_error": np.sqrt(frame.spread(variance)) + 0 * fit}
        found["extrapolated"] = self._predictor.ranges.is_beyond(table)
        if interval is not None:
            variance = found["std_error"] ** 2
            if interval == "prediction":
                variance += self.dispersion * own_variance(self.frame, table, weights)
            margin = t_critical(level, self.own_score.df_residual) * np.sqrt(variance)
            found |= {"lower": found["fit"] - margin, "upper": found["fit"] + margin}
        return table.beside(found)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.nonlinear.checks import findings

        return findings(self, order)

    def blocks(self) -> list[Block]:
        return wording.summary(self._account, self.own_score)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.explanation(self._account, self.own_score, voice)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.headline(self._account, self.own_score, voice)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, wording.FORM_LIMIT)

    @property
    def cautions(self) -> tuple[str, ...]:
        return () if self.has_converged else (curve_notes.NOT_CONVERGED,)

    @property
    def dispersion(self) -> float:
        return float(self.own_score.mean_deviance) if self.has_converged else np.nan

    @cached_property
    def coefficients(self) -> Coefficients:
        errors = np.sqrt(self.dispersion) * self.solution.unit_errors()[1:-1]
        errors[errors == 0] = np.nan
        return Coefficients(self.design.names, self.estimates, errors, self.own_score.df_residual)

    @cached_property
    @quiet
    def own_score(self) -> Score:
        frame, rss, weights = self.frame, self.solution.rss, self.frame.weights
        log_weights = 0.0 if weights is None else np.log(weights).sum()
        log_lik = gaussian_log_lik(rss, frame.n_rows, log_weights)
        return CurveScore(self.solution.rank, rss, log_lik, frame.n_rows, self.own_total, True)

    @property
    def fitted(self) -> Floats:
        """The fitted values of the rows used."""
        return self.typical

    @cached_property
    def leverage(self) -> Floats:
        """Each used row's share in its own fitted value, in the tangent plane."""
        tangent = self.tangent
        variance = unit_variance(self.solution, tangent.columns)
        weights = 1.0 if tangent.weights is None else tangent.weights
        return frozen(np.minimum(variance * weights, 1.0))

    @cached_property
    def influence(self) -> Influence:
        variance = self.own_score.mean_deviance
        return influence(self.weighted_residuals, self.leverage, variance, self.solution.rank)

    @property
    def problem(self) -> Problem:
        frame = self.frame
        return Problem(
            self.surface, frame.response(), frame.weights, self.request.bounds(self.design)
        )

    @property
    @quiet
    def tangent(self) -> Tangent:
        """The Jacobian, with the residuals as its response."""
        columns = self.surface.linearised(self.estimates)
        columns[-1] = self.residuals
        return Tangent(columns, self.frame.weights)

    def profile_interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The ends of each parameter's profile interval."""
        errors, root = self.coefficients.std_error, self.solution.covariance_root[:, 1:-1]
        problem, point, ends = self.problem, self.descent.point, np.full((2, len(errors)), np.nan)
        goal, sigma = t_critical(level, self.own_score.df_residual), np.sqrt(self.dispersion)
        for place in np.flatnonzero(errors > 0).tolist():
            direction = root[:, place] @ root * (self.dispersion / errors[place])
            for end, side in zip(ends, (-1, 1), strict=True):
                end[place] = profile_bound(problem, point, place, side * direction, sigma, goal)
        return ends[0], ends[1]

    def expected(self, rows: Ints) -> Floats:
        return self._on(replace(self.frame, rows=rows))

    def is_nested(self, small: Fit, large: Fit) -> bool:
        return is_special_case(small, large)
