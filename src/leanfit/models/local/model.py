"""A fitted loess surface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from leanfit.data import Data, as_table
from leanfit.data.table import NativeTable
from leanfit.design import Frame, bind
from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Picture
from leanfit.errors import LeanfitError, counted, quoted, require_probability
from leanfit.kernels.influence import Influence, influence
from leanfit.kernels.scores import Score, ratio
from leanfit.kernels.smoothers import Misfit
from leanfit.models.fit import View
from leanfit.models.flexible import Flexible, require_plain_predictors
from leanfit.models.linear import require_numeric_response
from leanfit.models.prediction import own_variance, require_interval
from leanfit.numerics.arrays import Floats, Ints, frozen, quiet
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.local.polynomials import n_neighbours, n_terms
from leanfit.numerics.local.smoother import Smoother, lay_out, smooth, trimmed_spreads
from leanfit.numerics.local.uncertainty import Uncertainty, centre_variance, uncertainty
from leanfit.prose import local as wording
from leanfit.prose.local import Settings
from leanfit.prose.reading import model_limits
from leanfit.prose.voice import PLAIN, Voice

MOST_PREDICTORS = 4
_QUANTILES = np.linspace(0, 1, 11)
_STEPS = 201


@dataclass(frozen=True, eq=False, repr=False)
class LocalFit(Flexible):
    """A fitted loess curve or surface."""

    settings: Settings
    spreads: Floats  # a column, by which each predictor is divided
    smoother: Smoother

    kind = "a loess fit"
    verbs = (*Flexible.verbs, "anova")
    instead = (
        "To test a predictor or a span, fit the simpler model too and give both to `anova`, or run "
        "`cross_validate` on each. `gam` gives a test for each term."
    )
    deviance_name = "Residual SS"

    @classmethod
    @quiet
    def assemble(cls, frame: Frame, settings: Settings, notes: Sequence[str] = ()) -> Self:
        require_numeric_response(frame)
        points = _checked_points(frame, settings)
        spreads = trimmed_spreads(points)[:, None] if len(points) > 1 else np.ones((1, 1))
        cells, order, places = lay_out(points / spreads, settings.span, settings.degree)
        if not (places.radii > 0).all():
            raise LeanfitError(
                f"With `span={settings.span:g}`, all the rows near some point have the same values "
                f"of {quoted(frame.design.formula.predictors)}. Use a larger span, or a factor."
            )
        smoother = smooth(cells, order, places, frame.response(), frame.weights)
        notes = [*notes, *[wording.TOO_FEW_VALUES] * bool(smoother.plain.is_deficient.any())]
        smoother = smoother.robust() if settings.is_robust else smoother
        return cls(frame, settings, spreads, smoother, notes=tuple(notes))

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(frame, self.settings, notes)

    def tidy(self, level: float = 0.95) -> NativeTable:
        """The fit at each decile of each predictor, with the others at their medians.

        The columns are `term value estimate std_error conf_low conf_high`.
        """
        level, points = require_probability("level", level), _points_of(self.frame)
        values = np.quantile(points, _QUANTILES, axis=1).T
        grid = np.hstack([self._along(axis, each) for axis, each in enumerate(values)])
        estimate, variance = self._at(grid, with_variance=True)
        error = np.sqrt(self.dispersion * variance)
        margin = t_critical(level, self.uncertainty.df_lookup) * error
        terms = [node.label for node in self.frame.design.formula.predictors for _ in _QUANTILES]
        found: dict[str, Any] = {"term": terms, "value": values.ravel(), "estimate": estimate}
        return self._table(
            found
            | {"std_error": error, "conf_low": estimate - margin, "conf_high": estimate + margin}
        )

    def glance(self) -> NativeTable:
        """One row. `edf` is the equivalent number of parameters."""
        score = self.own_score
        return self._row(
            n=score.n,
            edf=self.uncertainty.n_parameters,
            df_residual=score.df_residual,
            sigma=float(np.sqrt(self.dispersion)),
            r_squared=self._account.r_squared,
            deviance=score.deviance,
            span=self.settings.span,
            degree=self.settings.degree,
        )

    def augment(self) -> NativeTable:
        """Every row of the data, with its fitted value. A robust fit adds each row's `.weight`."""
        columns = {".fitted": self.fitted, ".residual": self.residuals}
        columns |= {".std_residual": self.influence.standardized, ".leverage": self.leverage}
        if (robustness := self.smoother.robustness) is not None:
            columns[".weight"] = self.smoother.restored(robustness).round(12)
        return self.frame.table.extended({n: self.frame.spread(v) for n, v in columns.items()})

    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
    ) -> NativeTable:
        """As for `lm`. Beyond the data, the nearest rows' polynomial carries on."""
        interval, level = require_interval(interval, level)
        table = self.frame.table if new is None else as_table(new)
        frame = bind(self.frame.design, table)
        fit, unit = map(frame.spread, self._at(_points_of(frame), with_variance=True))
        found = {"fit": fit, "std_error": np.sqrt(self.dispersion * unit)}
        found["extrapolated"] = self.ranges.is_beyond(table)
        if interval is not None:
            unit = unit + (
                own_variance(self.frame, table, weights) if interval == "prediction" else 0
            )
            margin = t_critical(level, self.uncertainty.df_lookup) * np.sqrt(self.dispersion * unit)
            found |= {"lower": fit - margin, "upper": fit + margin}
        return table.beside(found)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.local.checks import findings

        return findings(self, order)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import CURVE_VIEWS, RESIDUAL_VIEWS

        return CURVE_VIEWS | RESIDUAL_VIEWS

    def pictures(self) -> list[Picture]:
        kinds = {1: ["fit"], 2: ["interaction", "plane"]}.get(len(self.spreads), ["effects"])
        return [self.views()[kind](self) for kind in kinds if kind != "plane" or self._has_plane]

    def check_pictures(self) -> list[Picture]:
        return [self.views()[kind](self) for kind in ("residuals", "predictors")]

    def blocks(self) -> list[Block]:
        return wording.summary(self._account)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.explanation(self._account, self._courses, voice)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.headline(self._account, self._courses, voice)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, wording.LIMIT)

    @cached_property
    def uncertainty(self) -> Uncertainty:
        return uncertainty(self.smoother)

    @property
    def misfit(self) -> Misfit:
        noise, found = self.smoother.noise, self.uncertainty
        return Misfit(float(noise @ noise), found.df_residual, found.df_squared)

    @cached_property
    def dispersion(self) -> float:
        noise = self.smoother.noise
        return float(ratio(noise @ noise, self.uncertainty.df_residual))

    @cached_property
    def own_score(self) -> Score:
        response, weights = self.observed(self.frame.positions)
        total = weights @ (response - np.average(response, weights=weights)) ** 2
        n_rows, rss = self.frame.n_rows, float(weights @ self.residuals**2)
        return Score(n_rows - self.uncertainty.df_residual, rss, np.nan, n_rows, total, True)

    @cached_property
    def fitted(self) -> Floats:
        return frozen(self.frame.response() - self.smoother.restored(self.smoother.residuals))

    @cached_property
    def leverage(self) -> Floats:
        return frozen(self.smoother.restored(self.uncertainty.leverage))

    @cached_property
    def influence(self) -> Influence:
        rank = self.own_score.rank
        return influence(self.weighted_residuals, self.leverage.clip(0, 1), self.dispersion, rank)

    def expected(self, rows: Ints) -> Floats:
        return self._at(_points_of(replace(self.frame, rows=rows)))[0]

    @quiet
    def _at(self, points: Floats, with_variance: bool = False) -> tuple[Floats, Floats]:
        """The surface and its unit variance."""
        points, corners = points / self.spreads, self.smoother.cells.vertices
        is_inside = (points == points.clip(corners.min(1)[:, None], corners.max(1)[:, None])).all(0)
        values, variance = np.full((2, points.shape[1]), np.nan)
        if is_inside.any():
            inside = points.compress(is_inside, axis=1)
            values[is_inside] = self.smoother.at(inside)
            if with_variance:
                variance[is_inside] = self.uncertainty.unit_variance(inside)
        if not is_inside.all():
            values[~is_inside], own = self.smoother.beyond(points.compress(~is_inside, axis=1))
            variance[~is_inside] = centre_variance(own)
        return values, variance

    def _along(self, axis: int, values: Floats) -> Floats:
        grid = self._medians.repeat(len(values), axis=1)
        grid[axis] = values
        return grid

    @cached_property
    def _medians(self) -> Floats:
        return np.asarray(np.median(_points_of(self.frame), axis=1, keepdims=True))

    @property
    def _has_plane(self) -> bool:
        return all(len(np.unique(each[:1000])) > 2 for each in _points_of(self.frame))

    @cached_property
    def _courses(self) -> list[wording.Course]:
        courses = []
        for axis, values in enumerate(_points_of(self.frame)):
            # Where the others are at their medians, the extremes of one may hold no rows.
            low, high = np.quantile(values, (0, 1) if len(self.spreads) == 1 else (0.1, 0.9))
            steps = np.linspace(low, high, _STEPS)
            heights, unit = self._at(self._along(axis, steps), with_variance=True)
            courses.append(wording.Course(steps, heights, np.sqrt(self.dispersion * unit)))
        return courses

    @property
    def _account(self) -> wording.Account:
        score, robustness = self.own_score, self.smoother.robustness
        return wording.Account(
            self.frame,
            self.settings,
            self.uncertainty.n_parameters,
            float(np.sqrt(self.dispersion)),
            float(1 - ratio(score.deviance, score.null_deviance)),
            0 if robustness is None else int(np.count_nonzero(robustness < 1e-12)),
        )


def _points_of(frame: Frame) -> Floats:
    return np.array([numbers(frame.variable(node)) for node in frame.design.formula.predictors])


def _checked_points(frame: Frame, settings: Settings) -> Floats:
    require_plain_predictors(frame, "loess")
    nodes = frame.design.formula.predictors
    if len(nodes) > MOST_PREDICTORS:
        raise LeanfitError(
            f"`loess` takes {MOST_PREDICTORS} predictors at most, not {len(nodes)}. Use `gam`."
        )
    for node in nodes:
        if node.label in frame.design.levels:
            raise node.span.error(
                f"`loess` needs numbers, but {quoted([node])} is a factor. For a curve at each of "
                f"its levels, use `gam` with `{node} + s(x, by = {node})`."
            )
    points, needed = _points_of(frame), n_terms(len(nodes), settings.degree) + 1
    for node, values in zip(nodes, points, strict=True):
        if not np.ptp(values):
            raise node.span.error(f"{quoted([node])} is the same in every row. Leave it out.")
    if (count := n_neighbours(frame.n_rows, settings.span)) < needed:
        raise LeanfitError(
            f"With `span={settings.span:g}`, each local fit has {counted(count, 'row')}, and it "
            f"needs {needed}. Use a larger span or a lower degree."
        )
    return points
