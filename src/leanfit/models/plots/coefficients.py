"""Figures of a fit's coefficients: side by side, and one at a time with the rest taken out."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from math import prod

import numpy as np

from leanfit.charts.comparisons import intervals
from leanfit.charts.residuals import added_variable
from leanfit.charts.scales import log_ticks
from leanfit.charts.style import figure_note, label, panels, small_panels
from leanfit.design.spec import INTERCEPT, Part
from leanfit.design.values import numbers
from leanfit.display import Picture, number
from leanfit.errors import LeanfitError, listing, quoted, require_probability, suggestion
from leanfit.formula.syntax import is_call
from leanfit.models.fit import Fit
from leanfit.models.generalised import GeneralisedModel
from leanfit.models.plots.curves import MOST_PANELS
from leanfit.models.plots.inputs import response_name
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.blocks import per_row

_MOST_ROWS = 60
_RATIOS = {"logit": "Odds ratio", "cloglog": "Hazard ratio", "log": "Ratio of means"}
_WIDEST_LOG = 30.0  # a ratio beyond e to this power is as good as unbounded


@quiet
def coefficients(fit: Fit, *terms: str, level: float = 0.95, scaled: bool = True) -> Picture:
    """Estimates and intervals, as ratios where the link makes them so.

    With `scaled`, each slope is for a round step near one standard deviation of its variable.
    Slopes per gram and per tonne could not otherwise share an axis.
    """
    table, level = fit.coefficients, require_probability("level", level)
    every = _rows(fit, terms) or list(range(len(table.names)))
    rows = every if terms else _strongest(fit, every, _MOST_ROWS)
    steps = _steps(fit) if scaled and len(rows) > 1 else {}
    names = [table.names[row] for row in rows]
    sizes = np.array([steps.get(name, 1.0) for name in names])
    sizes[np.isnan(table.estimate[rows])] = 1
    values = np.array([table.estimate, *table.interval(level)])[:, rows] * sizes
    shown = [
        n if size == 1 else f"{n} (per {size:g})" for n, size in zip(names, sizes, strict=True)
    ]
    is_ratio = fit.link in _RATIOS and INTERCEPT not in names and fit.frame.design.formula.intercept
    measure = _RATIOS[fit.link] if is_ratio else "Coefficient"
    above, below = (list(compress(names, side)) for side in (values[1] > 0, values[2] < 0))
    figure, (axes,) = panels(1, rows_of_text=len(rows))
    if is_ratio:
        axes.set_xscale("log")
        values = np.exp(values.clip(-_WIDEST_LOG, _WIDEST_LOG))
    axis = f"{measure} and {100 * level:g}% interval"
    intervals(axes, shown, values[0], values[1], values[2], axis, float(is_ratio))
    if is_ratio:
        log_ticks(axes)
    figure_note(
        figure,
        "Each step is about one standard deviation of its variable" * bool((sizes != 1).any()),
        f"The {len(rows)} clearest of {len(every):,} coefficients" * (len(rows) < len(every)),
        "The intervals do not allow for the search" * bool(fit.chosen_by),
    )
    sides = [
        f"The interval lies {side} {is_ratio:d} for {listing(found)}."
        for side, found in (("above", above), ("below", below))
        if found
    ]
    return Picture(
        figure,
        f"{axis} for each of {listing(names)}, in the model of {response_name(fit)}. "
        + (" ".join(sides) or f"No interval excludes {is_ratio:d}."),
        "The dashed line marks no effect. An interval that crosses it leaves the direction of "
        "the effect open.",
    )


def added(fit: Regression, *terms: str) -> Picture:
    """What the other columns leave of the response, against what they leave of one column."""
    table = fit.coefficients
    every = [row for row in _rows(fit, terms) if terms or np.isfinite(table.estimate[row])]
    if not every:
        raise LeanfitError("An added-variable plot needs a predictor with an estimate.")
    rows = _strongest(fit, every, max(MOST_PANELS, len(terms)))
    roots, residuals = _working(fit)
    response = response_name(fit) if fit.link == "identity" else f"{fit.link} of the mean"
    figure, grid = small_panels(len(rows))
    notes = ["Each variable is shown less its prediction from all the other predictors"]
    for axes, row in zip(grid, rows, strict=True):
        slope = float(table.estimate[row])
        x = roots * _own_part(fit, row) if np.isfinite(slope) else np.full(len(residuals), np.nan)
        label(axes, f"{table.names[row]} | others", f"{response} | others")
        label(axes, title=f"Slope {number(slope)}" if np.isfinite(slope) else "")
        notes.append(added_variable(axes, x, slope * x + residuals, slope, fit.frame.row_label))
    if len(rows) < len(every):
        notes.append(f"The {len(rows)} clearest of {len(every):,} coefficients")
    figure_note(figure, *dict.fromkeys(notes))
    names = listing(table.names[row] for row in rows)
    return Picture(
        figure,
        f"Added-variable plots of {response_name(fit)} for {names}.",
        "Each line's slope is that predictor's coefficient. A few points far to the left or right "
        "can make or hide it.",
    )


def _rows(fit: Fit, terms: Sequence[str]) -> list[int]:
    """The places of the named coefficients and terms, or of all but the intercept."""
    names, design = fit.coefficients.names, fit.frame.design
    if not terms:
        return [row for row, name in enumerate(names) if name != INTERCEPT]
    wanted = []
    for term in terms:
        if term in names:
            wanted.append(term)
            continue
        try:
            wanted += [design.names[c] for c in design.columns_of(design.formula.find([term]))]
        except LeanfitError:
            hint = suggestion(term, [*fit.terms, *names])
            raise LeanfitError(f"The model has no term {quoted([term])}. {hint}") from None
    return [names.index(name) for name in dict.fromkeys(wanted) if name in names]


def _strongest(fit: Fit, rows: list[int], most: int) -> list[int]:
    if len(rows) <= most:
        return rows
    strength = np.nan_to_num(np.abs(fit.coefficients.statistic[rows]))
    return [rows[place] for place in np.sort(np.argsort(-strength)[:most])]


def _steps(fit: Fit) -> dict[str, float]:
    """For each column, the product of a round step in each of its measurements."""
    design = fit.frame.design
    parts = {part for coding in design.codings for part in coding.parts}
    step = {part: _step(fit, part) for part in parts}
    return {
        name: float(f"{prod(step[part] for part in coding.parts):.3g}")
        for coding in design.codings
        for name in design.names[coding.start : coding.stop]
    }


def _step(fit: Fit, part: Part) -> float:
    if part.first_level is not None or part.width > 1 or is_call(part.variable, "scale"):
        return 1.0
    values = numbers(fit.frame.variable(part.variable))
    low, high = values.min(), values.max()
    if ((values == low) | (values == high)).all():
        return float(high - low) or 1.0
    return float(f"{values.std():.1g}")


def _working(fit: Regression) -> tuple[Floats | float, Floats]:
    """The roots of the weights of the last least-squares step, and its weighted residuals."""
    if isinstance(fit, GeneralisedModel):
        return fit.estimate.root_weights, fit.estimate.pearson_residuals
    roots = 1.0 if fit.frame.weights is None else np.sqrt(fit.frame.weights)
    return roots, roots * fit.residuals


def _own_part(fit: Regression, row: int) -> Floats:
    """A column's residuals on the others: X(X'WX)⁻¹ has them, over their sum of squares."""
    solution = fit.solution
    root = solution.covariance_root[:, row + fit.frame.design.columns.start]
    mix = root @ solution.whitener / (root @ root)
    frame = replace(fit.frame, has_response=False)
    return per_row(frame, solution.shift, lambda block: block.combine(mix))
