"""The linear model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from leanfit.data import Data, Factor, Table, as_rows
from leanfit.data.table import NativeTable
from leanfit.design import Frame, learn
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block
from leanfit.errors import LeanfitError, quoted, require_probability, warn
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.influence import Influence, influence, slack
from leanfit.kernels.scores import Score, Test, ratio, reduction_test
from leanfit.models.coefficients import standardised_estimates, wald
from leanfit.models.fit import Terms
from leanfit.models.folding import Folded
from leanfit.models.linear_folding import LinearFolded
from leanfit.models.linear_scoring import LinearScorer, moments_of, resampled_moments
from leanfit.models.predicting import INSTEAD_OF_AUGMENT, Destination, predict_rows
from leanfit.models.prediction import own_variance, require_interval
from leanfit.models.readings import estimates_of
from leanfit.models.reduced import Reduced
from leanfit.models.regression import Regression, by_row
from leanfit.models.residuals import Residuals
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Floats, Ints, Numbers
from leanfit.numerics.blocks import per_row
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.reduce import reduce_parts
from leanfit.numerics.solution import solve
from leanfit.numerics.triangle import Triangle
from leanfit.prose import linear as wording
from leanfit.prose.model import aliasing_notes
from leanfit.prose.overall import search_limit
from leanfit.prose.reading import Reading, model_limits, scale_of
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded

# The largest model matrix that resampling holds whole.
_HELD_CELLS = 2_000_000


@recorded
def lm(formula: str, data: Data, weights: Any = None, subset: Any = None) -> "LinearFit":
    """Fit a linear model by least squares.

    Args:
        formula: Such as `"mass ~ length * species"`.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path. A large file, a
            pattern, a LazyFrame or a Dask table is streamed.
        weights: A column's name, an expression such as `"1 / sd^2"`, or a value for each row.
        subset: A condition such as `"year > 2007"`, or true or false for each row.
    """
    frame, notes = learn(formula, as_rows(data), weights, subset)
    fit = LinearFit.assemble(frame, notes)
    warn(fit.notes)
    return fit


def require_numeric_response(frame: Frame) -> None:
    response = frame.design.formula.response
    column = frame.variable(response, slice(0, 100))
    if not isinstance(column, Factor) and column.ndim > 1:
        raise response.span.error(
            'A linear model has one response. For two counts, use `glm` with `family="binomial"`.'
        )
    if isinstance(column, Factor) and not column.is_boolean:
        raise response.span.error(
            f"A linear model needs a numeric response, but {quoted([response])} is text, "
            f"such as {quoted([_least_like_a_number(column)])}. "
            + (
                'For two classes, use `glm` with `family="binomial"`.'
                if len(column.levels) == 2
                else "If it should be numbers, correct the cells that are not."
            )
        )


def _least_like_a_number(column: Factor) -> str:
    return min(column.levels, key=lambda level: level.lstrip("+-").replace(".", "", 1).isdigit())


@dataclass(frozen=True, eq=False, repr=False)
class LinearFit(Residuals, Regression):
    """A fitted linear model."""

    deviance_name = "Residual SS"
    has_sums_of_squares = True

    @classmethod
    def assemble(cls, frame: Frame, notes: Sequence[str], triangle: Triangle | None = None) -> Self:
        """Reduce the rows, unless their triangle is known, and solve."""
        require_numeric_response(frame)
        solution = solve(triangle or reduce_parts(frame), frame.design.formula.intercept, frame)
        notes = [*notes, *aliasing_notes(frame, solution.kept), *wording.exactness_notes(solution)]
        return cls(frame, solution, notes=tuple(notes))

    @property
    @by_row
    def fitted(self) -> Floats:
        """The fitted values of the rows used."""
        return self.frame.response() - self.residuals

    @property
    @by_row
    def residuals(self) -> Floats:
        """The response less the fitted value, for the rows used."""
        return self._residuals

    def tidy(
        self,
        level: float = 0.95,
        errors: str | None = None,
        standardised: bool = False,
    ) -> NativeTable:
        """A row for each coefficient, with its t test and confidence interval.

        Args:
            level: The confidence level.
            errors: `"HC3"` (or `"HC0"` to `"HC2"`) for errors that allow unequal variances.
            standardised: Add `std_estimate`, in standard deviations of the column and response.
        """
        table = self.coefficients
        if errors is not None:
            table = wald(self.frame, self.solution, self._sandwich_errors(errors), table.df)
        columns = table.columns(require_probability("level", level))
        if standardised:
            columns["std_estimate"] = standardised_estimates(self.frame, self.solution)
        return self._table(columns)

    def glance(self) -> NativeTable:
        """One row: the size of the fit, S, the three R², the overall F test and the criteria."""
        score, test = self.own_score, self.overall_test
        finite = np.nan if score.is_perfect else 1.0
        press = sum(self.over_parts(lambda fit: np.square(fit.influence.deleted).sum()))
        return self._row(
            n=score.n,
            df_residual=score.df_residual,
            sigma=score.sigma,
            r_squared=score.r_squared,
            adj_r_squared=score.adj_r_squared,
            pred_r_squared=1 - ratio(press, score.null_deviance),
            statistic=test.statistic,
            p_value=test.p_value,
            log_lik=score.log_lik * finite,
            aic=score.aic * finite,
            aicc=score.aicc * finite,
            bic=score.bic * finite,
            deviance=score.deviance,
        )

    def augment(self) -> NativeTable:
        """Every row of the data, with its fitted value, residuals and influence."""
        self.frame.require_held("`augment`", INSTEAD_OF_AUGMENT)
        return self._augmented(self.influence, {})

    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        to: Destination = None,
    ) -> NativeTable:
        """Predict the formula's left side for each row of `new`, or of the fitted table.

        Args:
            new: A table with the predictors.
            interval: `"confidence"` for the mean, or `"prediction"` for one new observation.
            level: The interval's level.
            weights: The new rows' weights, which a weighted fit's prediction interval needs.
            to: A CSV or Parquet file for the rows and their predictions. Its path is returned.
        """
        interval, level = require_interval(interval, level)
        return predict_rows(self.frame, new, to, partial(self._predict, interval, level, weights))

    def _predict(
        self, interval: str | None, level: float, weights: Any, table: Table
    ) -> NativeTable:
        predicted, score = self._predictor.on(table), self.own_score
        columns: dict[str, Any] = {
            "fit": predicted.linear,
            "std_error": score.sigma * np.sqrt(predicted.unit_variance),
            "extrapolated": predicted.extrapolated,
        }
        if interval is not None:
            variance = predicted.unit_variance
            if interval == "prediction":
                variance = variance + own_variance(self.frame, table, weights)
            margin = t_critical(level, score.df_residual) * score.sigma * np.sqrt(variance)
            columns |= {"lower": predicted.linear - margin, "upper": predicted.linear + margin}
        return table.beside(columns)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.checks.linear import findings

        return findings(self, order)

    def blocks(self) -> list[Block]:
        return wording.summary(
            self.frame, self.coefficients, self.own_score, self.overall_test, self.chosen_by
        )

    def reading(self, voice: Voice = PLAIN) -> Reading:
        """The coefficients as changes in the user's units."""
        voice = voice.after_search(self.chosen_by)
        return Reading(self.frame, estimates_of(self), scale_of(self.frame), voice)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        score, test = self.own_score, self.overall_test
        reading = self.reading(voice)
        return wording.explanation(reading, self.coefficients, score, test, self.chosen_by)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        score, test = self.own_score, self.overall_test
        return wording.headline(self.reading(voice), score, test, self.chosen_by)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, search_limit(self.chosen_by))

    @cached_property
    def coefficients(self) -> Coefficients:
        score = self.own_score
        std_error = score.sigma * self.solution.unit_errors()
        return wald(self.frame, self.solution, std_error, score.df_residual)

    @cached_property
    def overall_test(self) -> Test:
        """The F test of all the terms together."""
        score = self.own_score
        explained = np.square(self.solution.effects[int(score.intercept) :]).sum()
        df = score.rank - score.intercept
        return reduction_test(explained, df, score.mean_deviance, score.df_residual)

    @property
    @by_row
    def leverage(self) -> Floats:
        """Each used row's share in its own fitted value."""
        weights, variance = self.frame.weights, self._predictor.unit_variance
        return np.minimum(variance if weights is None else variance * weights, 1.0)

    @cached_property
    def own_score(self) -> Score:
        return self.reduced.score_of(self.solution.rank, self.solution.rss)

    @property
    def dispersion(self) -> float:
        return float(self.own_score.mean_deviance)

    @cached_property
    def reduced(self) -> Reduced:
        return Reduced.of(self.frame, self.solution.triangle)

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(frame, notes)

    def viewer(self) -> Callable[[Frame], Self]:
        kind, solution = type(self), self.solution
        return lambda frame: kind(frame, solution)

    @property
    def _pulls(self) -> Floats:
        return self.residuals * (1.0 if self.frame.weights is None else self.frame.weights)

    def score(self, terms: Terms) -> Score:
        positions = self.frame.design.formula.find(terms)
        if self.frame.design.is_slice(positions):
            return self.reduced.score(positions)
        return self.fit_to(self.frame.keeping(positions)).own_score

    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        return self.reduced.score_of(rank, deviance)

    def _submodel(self, positions: Sequence[int]) -> Self:
        design, triangle = self.frame.design, None
        if design.is_slice(positions):
            columns = np.array([0, *design.columns_of(positions), design.width - 1])
            triangle = self.solution.triangle.select(columns)
        return self.assemble(self.frame.keeping(positions), (), triangle)

    def expected(self, rows: Ints) -> Floats:
        return self._predictor.linear(replace(self._predictor.frame, rows=rows))

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        if not self.frame.design.always_slices:
            return super().scorer(fits)
        fits = fits or [self]
        moments = moments_of([fit.reduced for fit in fits])
        return LinearScorer(self.frame.design, moments, fits.__getitem__, fits[0].reduced)

    def resampled(self, samples: Ints) -> Scorer:
        frame = self.frame
        if not frame.design.always_slices or frame.n_rows * frame.width > _HELD_CELLS:
            return super().resampled(samples)
        moments = resampled_moments(frame, samples)
        return LinearScorer(frame.design, moments, lambda n: self.fit_to(frame.taking(samples[n])))

    def folded(self, folds: Sequence[Ints]) -> Folded:
        return LinearFolded(self, folds)

    def left_out_predictions(self) -> Floats | None:
        self.frame.require_held("Leaving out each row in turn")
        return np.asarray(self.frame.response() - self.residuals / slack(self.leverage))

    def reductions(self) -> tuple[Ints, Floats]:
        n_terms = len(self.frame.design.codings)
        owners = self.frame.design.owners[self.solution.kept] + 1
        squares = np.bincount(owners, np.square(self.solution.effects), minlength=n_terms + 1)
        return np.bincount(owners, minlength=n_terms + 1)[1:], squares[1:].astype(float)

    def _triangle(self) -> Triangle:
        return self.solution.triangle

    @cached_property
    def _residuals(self) -> Floats:
        solution, weights = self.solution, self.frame.weights
        if solution.is_perfect:
            return np.zeros(self.frame.n_rows)
        residuals = per_row(self.frame, solution.shift, lambda b: b.combine(solution.to_residual))
        rss = residuals @ (residuals if weights is None else residuals * weights)
        if self.frame.n_rows == solution.triangle.n_rows and (
            not abs(rss - solution.rss)
            <= 1e-4 * solution.rss + 1e-16 * self.own_score.null_deviance
        ):
            raise LeanfitError(
                "The data has changed since the fit: its table shares memory with an array that "
                "was then written to. Fit the model again."
            )
        return residuals

    @cached_property
    def influence(self) -> Influence:
        score = self.own_score
        return influence(self.weighted_residuals, self.leverage, score.mean_deviance, score.rank)
