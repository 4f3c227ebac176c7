"""Figures of a fit's residuals. They need only its `fitted` and `residuals`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts import residuals as charts
from leanfit.charts.figure import Figure
from leanfit.charts.points import thinned
from leanfit.charts.scales import Scale, whole_ticks
from leanfit.charts.style import figure_note, footnote, label, panels, small_panels, starts_row
from leanfit.diagnostics.calibration import bins_of, calibration
from leanfit.display import Picture, number
from leanfit.errors import LeanfitError, counted, listing, require_count
from leanfit.kernels.influence import slack
from leanfit.kernels.scores import ratio
from leanfit.models.fit import Fit
from leanfit.models.generalised_fit import GeneralisedFit
from leanfit.models.plots.curves import MOST_PANELS
from leanfit.models.plots.inputs import Input, Inputs, crowded, response_name
from leanfit.models.plots.traces import is_chance, mean_name
from leanfit.models.plots.words import fitted
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet

_PLACES = (("longitude", "long", "lon", "lng"), ("latitude", "lat"))
_LEVEL = "Residuals should scatter evenly about zero, with no bend or funnel"


@dataclass(frozen=True, eq=False)
class Residuals:
    """The residuals that best show a fit's faults, and the standard panels of them."""

    fit: Fit
    fitted: Floats
    values: Floats
    name: str = "Residual"
    fitted_name: str = "Fitted value"
    are_standard: bool = False

    @cached_property
    def standardised(self) -> Floats:
        if self.are_standard:
            return self.values
        if isinstance(self.fit, Regression):
            return self.fit.influence.standardized
        return np.asarray(ratio(self.values, np.sqrt(np.nanmean(self.values**2))))

    @property
    def phrase(self) -> str:
        return f"{self.name}s of {response_name(self.fit)}"

    @property
    def extreme(self) -> str:
        """A sentence for alt text."""
        sizes = np.nan_to_num(np.abs(self.values), posinf=0)
        if not sizes.any():
            return "All are zero."
        row = int(sizes.argmax())
        return (
            f"The largest is {number(self.values[row], 3)}, in row {self.fit.frame.row_label(row)}."
        )

    def against_fitted(self, axes: Axes) -> None:
        charts.residuals_vs_fitted(axes, self.fitted, self.values, self.fit.frame.row_label)
        label(axes, self.fitted_name, self.name)

    def quantiles(self, axes: Axes) -> None:
        charts.normal_quantiles(axes, self.standardised, self.fit.frame.row_label)
        label(axes, y=self.name if self.are_standard else "")

    def spread(self, axes: Axes) -> None:
        charts.scale_location(axes, self.fitted, self.standardised, self.fit.frame.row_label)
        label(axes, self.fitted_name, f"√|{self.name.lower()}|" if self.are_standard else "")

    @quiet
    def leverage(self, axes: Axes) -> None:
        fit = self.fit
        assert isinstance(fit, Regression)
        # Pearson's residuals are those for which the contours of Cook's distance are exact.
        pearson = fit.influence.deleted * np.sqrt(slack(fit.leverage) / fit.dispersion)
        charts.influence(axes, fit.leverage, pearson, fit.solution.rank, fit.frame.row_label)
        label(axes, y="" if fit.family == "gaussian" else "Standardised Pearson residual")

    def cooks(self, axes: Axes) -> None:
        assert isinstance(self.fit, Regression)
        frame = self.fit.frame
        charts.cooks_distances(
            axes, frame.positions + 1, self.fit.influence.cooks_d, frame.row_label
        )

    def in_order(self, axes: Axes, time: Input | None = None) -> None:
        frame = self.fit.frame
        scale = Scale("Position in the table") if time is None else time.scale
        times = frame.positions + 1 if time is None else time.positions
        label(axes, y=self.name, title="Residuals in order")
        footnote(axes, charts.in_sequence(axes, scale, times, self.values, frame.row_label))
        if time is None and axes.has_data():
            whole_ticks(axes)


def residuals_of(fit: Any, seed: int = 0) -> Residuals:
    """Quantile residuals for a GLM: deviance residuals lie in stripes even when it is right."""
    seed = require_count("seed", seed)
    if isinstance(fit, GeneralisedFit) and fit.family != "gaussian":
        from leanfit.models.checks.generalised import quantile_residuals

        name = "Scaled deviance residual" if "quasi" in fit.family else "Quantile residual"
        values, linear = quantile_residuals(fit, seed), fit.estimate.last.linear
        return Residuals(fit, linear, values, name, f"Fitted value on the {fit.link} scale", True)
    values = np.asarray(getattr(fit, "weighted_residuals", fit.residuals), dtype=float)
    is_weighted = fit.frame.table_weights is not None and isinstance(fit, Regression)
    return Residuals(fit, fit.fitted, values, "Weighted residual" if is_weighted else "Residual")


def standard(fit: Fit, *, seed: int = 0) -> Picture:
    """The four panels. The last shows influence, or row order for a fit without leverage."""
    shown = residuals_of(fit, seed)
    last: Callable[[Axes], None] = shown.in_order
    subject, reading = "in row order", "Runs in the last panel suggest dependence."
    if isinstance(fit, Regression):
        # In a balanced design every row has the same leverage, so that axis would show nothing.
        # With random terms, leverage and residual do not give the Cook's distance.
        is_by_row = bool(fit.frame.design.formula.random) or np.ptp(fit.leverage) < 1e-8
        last = shown.cooks if is_by_row else shown.leverage
        subject = "as Cook's distances" if is_by_row else "against leverage"
        reading = "A row with a Cook's distance above 0.5 moves the fit by itself."
    return Picture(
        _figure([shown.against_fitted, shown.quantiles, shown.spread, last]),
        f"{shown.phrase} in four panels: against fitted values, against normal quantiles, by "
        f"size, and {subject}. {shown.extreme}",
        f"{_LEVEL}, and keep near the quantile plot's line. {reading}",
    )


def classic_pair(fit: Fit, *, seed: int = 0) -> Picture:
    shown = residuals_of(fit, seed)
    return Picture(
        _figure([shown.against_fitted, shown.quantiles]),
        f"{shown.phrase} against fitted values, and against normal quantiles. {shown.extreme}",
        f"{_LEVEL}, and keep near the quantile plot's line.",
    )


def quantiles(fit: Fit, *, seed: int = 0) -> Picture:
    shown = residuals_of(fit, seed)
    return Picture(
        _figure([shown.quantiles]),
        f"{shown.phrase} against normal quantiles, with a 95% band. {shown.extreme}",
        "Normal residuals keep near the line. A bow shows skew, and an S heavy or light tails.",
    )


def spread(fit: Fit, *, seed: int = 0) -> Picture:
    shown = residuals_of(fit, seed)
    return Picture(
        _figure([shown.spread]),
        f"{shown.phrase}: the root of their size against fitted values.",
        "The curve is level when the model has the variance right.",
    )


def influence(fit: Regression) -> Picture:
    shown = residuals_of(fit)
    return Picture(
        _figure([shown.leverage, shown.cooks]),
        f"Residuals of {response_name(fit)} against leverage, and each row's Cook's distance.",
        "A row moves the fit when it has both unusual predictors (leverage) and a large residual. "
        "Look into any with a Cook's distance above 0.5.",
    )


def order(fit: Fit, time: str | None = None, /, *, seed: int = 0) -> Picture:
    """Residuals in the order of the rows, or of a column."""
    shown, column = residuals_of(fit, seed), None if time is None else Inputs(fit).column(time)
    return Picture(
        _figure([lambda axes: shown.in_order(axes, column)]),
        f"{shown.phrase} in the order of {time or 'the rows'}.",
        "If this is the order of collection, a drift, waves or long runs suggest dependent rows.",
    )


def predictors(fit: Fit, *variables: str, seed: int = 0) -> Picture:
    """Residuals against each predictor, or against any columns of the table."""
    shown, inputs = residuals_of(fit, seed), Inputs(fit)
    every = [inputs.column(name) for name in variables] or inputs.predictors
    if not every:
        raise LeanfitError('The model has no predictors. Name a column: `plot("predictors", "x")`.')
    picked = every if variables else _most_patterned(every, shown.values)
    figure, grid = small_panels(len(picked), crowded(picked))
    notes = []
    for axes, each in zip(grid, picked, strict=True):
        label(axes, y=shown.name if starts_row(axes) else "")
        row_label = fit.frame.row_label
        notes.append(charts.against(axes, each.scale, each.positions, shown.values, row_label))
    if len(picked) < len(every):
        notes.append(f"The {len(picked)} of {len(every):,} predictors with the clearest patterns")
    figure_note(figure, *dict.fromkeys(notes))
    return Picture(
        figure,
        f"{shown.phrase} against {listing(each.name for each in picked)}.",
        "The orange trend should stay near zero. A bend suggests a transform or a squared term "
        "for that variable, and a change in spread suggests unequal variance.",
    )


def on_map(
    fit: Fit, longitude: str | None = None, latitude: str | None = None, /, *, seed: int = 0
) -> Picture:
    """Residuals by place. Columns with the usual names are found without being named."""
    from leanfit.charts.maps import draw_map

    shown, inputs, places = residuals_of(fit, seed), Inputs(fit), []
    by_case = {name.casefold(): name for name in fit.frame.table.names}
    for given, usual, limit in zip((longitude, latitude), _PLACES, (360, 90), strict=True):
        name = given or next((by_case[word] for word in usual if word in by_case), None)
        if name is None:
            raise LeanfitError('Name the longitude and latitude, as in `plot("map", "x", "y")`.')
        if not isinstance(column := inputs.column(name).column, np.ndarray):
            raise LeanfitError(f"The {usual[0]} must be numbers, but `{name}` is text.")
        if (np.abs(column) > limit).any():
            raise LeanfitError(f"The {usual[0]} must be in degrees, but `{name}` exceeds {limit}.")
        places.append((name, column.astype(float)))
    figure, (axes,) = panels(1)
    draw_map(axes, places[0][1], places[1][1], shown.values, shown.name, True)
    return Picture(
        figure,
        f"{shown.phrase} by {places[0][0]} and {places[1][0]}.",
        "The colours should be well mixed. Patches of one colour show that neighbours are alike "
        "in a way that the model has missed.",
    )


def calibrated(fit: Any) -> Picture:
    """The observed mean against the fitted mean, in bins of rows."""
    observed, weights = fit.observed(fit.frame.positions)
    bins = calibration(fit.fitted, observed, weights)
    n_met = np.count_nonzero((bins.low <= bins.expected) & (bins.expected <= bins.high))
    x, y = ("probability", "proportion") if is_chance(fit) else ("mean", "mean")
    figure, (axes,) = panels(1)
    charts.calibration(axes, bins.expected, bins.observed, bins.low, bins.high)
    label(axes, f"Fitted {x}", f"Observed {y}", "Calibration")
    footnote(axes, "Each point is a bin of rows with similar fitted values", "Bars: 95% intervals")
    return Picture(
        figure,
        f"{fitted(mean_name(fit))} and the observed {y}, by bins of rows. "
        f"The 95% interval reaches the diagonal in {n_met} of {counted(len(bins.size), 'bin')}.",
        "The bars should cross the diagonal. A bend away from it suggests another link or a "
        "missing term.",
    )


def _figure(drawers: Sequence[Callable[[Axes], None]]) -> Figure:
    figure, grid = panels(len(drawers))
    for draw, axes in zip(drawers, grid, strict=True):
        draw(axes)
    return figure


def _most_patterned(every: list[Input], residuals: Floats) -> list[Input]:
    """The inputs whose bins differ most in their mean residual."""
    if len(every) <= MOST_PANELS:
        return every
    rows = thinned(residuals, most=20_000)

    def pattern(each: Input) -> float:
        bins = bins_of(np.nan_to_num(each.positions[rows]))
        return float(np.mean(np.bincount(bins, residuals[rows]) ** 2 / np.bincount(bins)))

    return sorted(every, key=pattern, reverse=True)[:MOST_PANELS]
