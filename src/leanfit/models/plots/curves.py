"""Figures of what a fit predicts. They need only `predict`, `expected` and `observed`."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts.curves import MOST_BANDS, Trace, draw_traces
from leanfit.charts.style import figure_note, label, panels, small_panels
from leanfit.charts.surface import surface
from leanfit.display import Picture
from leanfit.errors import (
    LeanfitError,
    listing,
    quoted,
    require_choice,
    require_number,
    require_probability,
)
from leanfit.models.fit import Fit
from leanfit.models.plots.inputs import Input, Inputs
from leanfit.models.plots.traces import Rows, Slice, is_chance, mean_name, splits_of
from leanfit.models.regression import Regression

MOST_PANELS = 12
_INTERVALS = {
    "both": ("confidence", "prediction"),
    "confidence": ("confidence",),
    "prediction": ("prediction",),
    "none": (),
}
_SAMPLED, _SAMPLED_BESIDE = 4900, 1500  # rows in a panel alone, and in one of several
_MESH = 21


def fitted_line(
    fit: Fit, *variables: str, interval: str | None = "auto", level: float = 0.95, data: bool = True
) -> Picture:
    """The prediction along one variable, with a line for each level of a second."""
    inputs = _inputs(fit)
    named = inputs.named(variables, most=2)
    across = named[0] if named else _along(inputs.predictors)
    groups = [each for each in inputs.predictors if 0 < len(each.levels) <= MOST_BANDS]
    others = [each for each in (*inputs.partners(across), *groups) if each is not across]
    part = Slice(inputs, across, next(iter(named[1:] or others), None))
    if interval == "auto":
        interval = "both" if part.by is None and not across.levels else "confidence"
    figure, grid = panels(1)
    notes = _draw(grid, [part], interval, level, data)
    figure_note(figure, *notes, _held(inputs, part.varied))
    caption = "Each marked point is a fitted mean." if across.levels else "The line is the fit."
    if part.by is not None:
        caption = _parallel(part)
    caption += " The dots should scatter evenly about it." if part.by is None and data else ""
    return Picture(figure, f"{_described(part)}{', over the data' * data}.", caption)


def interaction(
    fit: Fit,
    *variables: str,
    interval: str | None = "confidence",
    level: float = 0.95,
    data: bool = False,
) -> Picture:
    """The prediction along one variable, with lines by a second and panels by a third."""
    inputs = _inputs(fit)
    across, by, *rest = _crossed(inputs, inputs.named(variables, most=3))
    settings = [{z.name: at} for z in rest for at in splits_of(z, MOST_PANELS)] or [{}]
    parts = [Slice(inputs, across, by, fixed) for fixed in settings]
    figure, grid = small_panels(len(parts))
    notes = _draw(grid, parts, interval, level, data, has_one_key=True)
    alt = _described(parts[0])
    for third in rest:
        alt += f", and a panel for each value of {third.name}"
        notes.append(_left_out(third, len(parts)))
        for axes, part in zip(grid, parts, strict=True):
            label(axes, title=f"{third.name} = {third.say(part.fixed[third.name])}")
    figure_note(figure, *notes, _held(inputs, [across, by, *rest]))
    return Picture(figure, f"{alt}.", _parallel(parts[0]))


def effects(
    fit: Fit,
    *variables: str,
    interval: str | None = "confidence",
    level: float = 0.95,
    data: bool = True,
) -> Picture:
    """A panel for each predictor on one scale, split by any that it interacts with."""
    inputs = _inputs(fit)
    named = inputs.named(variables)
    pairs: dict[object, Slice] = {}
    for each in named or sorted(inputs.predictors, key=lambda each: bool(each.levels)):
        part = Slice(inputs, each, next(iter(inputs.partners(each)), None))
        pairs.setdefault(each if named else frozenset(part.varied), part)
    parts = list(pairs.values())
    if not named and len(parts) > MOST_PANELS:
        parts = sorted(parts, key=_reach, reverse=True)[:MOST_PANELS]
    figure, grid = small_panels(len(parts))
    notes = _draw(grid, parts, interval, level, data)
    if len(parts) < len(pairs):
        notes.append(f"The {len(parts)} largest effects of {len(pairs):,}")
    figure_note(figure, *notes, _held(inputs, parts[0].varied if len(parts) == 1 else []))
    names = listing(part.across.name for part in parts)
    caption = (
        "Each panel shows the prediction as one predictor changes and the others stay fixed. "
        "The panels share a scale, so a larger rise or fall is a larger effect."
    )
    return Picture(figure, f"Fitted {_lowered(fit)} against each of {names}.", caption)


def plane(fit: Fit, *variables: str, elevation: float = 20, azimuth: float = -55) -> Picture:
    """The fitted surface over two measurements, with the data above and below it."""
    view = require_number("elevation", elevation), require_number("azimuth", azimuth)
    inputs = _inputs(fit)
    named = inputs.named(variables, most=2)
    spare = [each for each in inputs.predictors if not each.levels and each not in named]
    pair = [*named, *spare][:2]
    if len(pair) < 2 or any(each.levels for each in pair):
        raise LeanfitError(
            'A plane needs two numeric predictors, each with more than two values. Try "fit".'
        )
    names, rows = [each.name for each in pair], Rows(inputs, _SAMPLED_BESIDE)
    floor = np.array(np.meshgrid(*(each.span(_MESH) for each in pair)))
    top = inputs.predict(dict(zip(names, floor.reshape(2, -1), strict=True)))["fit"]
    x, y = (each.positions[rows.sample] for each in pair)
    heights = inputs.predict(dict(zip(names, (x, y), strict=True)))["fit"]
    z = rows.response[rows.sample] if rows.is_binary else rows.adjusted(rows.sample, heights)
    mesh = np.array([*floor, top.reshape(_MESH, _MESH)])
    figure = surface(mesh, np.array([x, y, z]), heights, [*names, mean_name(fit)], view)
    is_moved = len(inputs.every) > 2 and not rows.is_binary
    key = "Circles lie above the surface, and triangles below"
    figure_note(figure, key, _dots_note(rows, is_moved), _held(inputs, pair))
    alt = f"The fitted surface of {_lowered(fit)} over {listing(names)}, with the data."
    return Picture(figure, alt, "A point's height above or below the surface is its residual.")


def estimable_inputs(fit: Fit) -> Inputs:
    """Without its wholly aliased terms, a fit is the same but can vary one input at a time."""
    design = fit.frame.design
    if fit.aliased_terms:
        is_lost = np.isnan(fit.coefficients.estimate)
        owners = design.owners[design.columns]
        lost = [place for place in fit.aliased_terms if is_lost[owners == place].all()]
        kept = [place for place in range(len(design.codings)) if place not in lost]
        if lost and design.is_slice(kept):
            fit = fit.refit([design.formula.terms[place] for place in kept])
    return Inputs(fit)


def _inputs(fit: Fit) -> Inputs:
    if not (inputs := estimable_inputs(fit)).predictors:
        raise LeanfitError(
            'This figure needs a predictor, and the model has none. Try "residuals".'
        )
    return inputs


def _along(candidates: Sequence[Input]) -> Input:
    """The input that suits the x axis: the first measurement, or the factor with most levels."""
    return max(candidates, key=lambda each: len(each.levels) or np.inf)


def _crossed(inputs: Inputs, named: list[Input]) -> list[Input]:
    """Complete the variables of an interaction plot from the highest term that has them."""
    if len(named) > 1:
        return named
    terms = inputs.fit.frame.design.formula.terms
    sets = [[each for each in inputs.predictors if each.name in term.columns] for term in terms]
    found = max((each for each in sets if set(named) <= set(each)), key=len, default=[])
    if len(found) < 2:
        found = [*named, *(each for each in inputs.predictors if each not in named)][:2]
    if len(found) < 2:
        raise LeanfitError(
            f"An interaction needs two predictors, and the model has only {quoted([found[0].name])}"
            '. Try "fit".'
        )
    across = named[0] if named else _along(found)
    others = sorted((each for each in found if each is not across), key=lambda e: not e.levels)
    return [across, *others[:2]]


def _draw(
    grid: Sequence[Axes],
    parts: Sequence[Slice],
    interval: str | None,
    level: float,
    data: bool,
    has_one_key: bool = False,
) -> list[str]:
    """Draw each slice on one vertical scale, and return the footnotes."""
    kinds = _INTERVALS[require_choice("interval", interval, _INTERVALS)]
    level, fit = require_probability("level", level), parts[0].inputs.fit
    rows = Rows(parts[0].inputs, _SAMPLED if len(parts) == 1 else _SAMPLED_BESIDE)
    notes, every = [], []
    for axes, part in zip(grid, parts, strict=True):
        traces, dots = part.traces(kinds, level), part.dots(rows) if data else []
        has_key = part.by is not None and (axes is grid[-1] or not has_one_key)
        by = part.by.name if part.by is not None and has_key else ""
        if (spec := axes.get_subplotspec()) is None or spec.is_first_col():
            label(axes, y=mean_name(fit))
        notes.append(draw_traces(axes, part.across.scale, traces, dots, by))
        notes.append("" if part.by is None else _left_out(part.by, len(traces)))
        if any(each.are_summaries for each in dots):
            notes.append("Circles: the share of events among similar rows")
        every += traces
    ends = [end for axes in grid if axes.has_data() for end in axes.get_ylim()]
    if is_chance(fit) and data:
        ends = [-0.04, 1.04]
    for axes in grid if ends else ():
        axes.set_ylim(min(ends), max(ends))
    if data and not all(part.is_whole for part in parts):
        notes.append(_dots_note(rows, not rows.is_binary))
    return [_bands_note(every, parts, level), *dict.fromkeys(notes)]


def _bands_note(traces: Sequence[Trace], parts: Sequence[Slice], level: float) -> str:
    marks = sorted({"bars" if part.across.levels else "shading" for part in parts}, reverse=True)
    percent, notes = f"{100 * level:g}%", []
    if any(trace.confidence is not None for trace in traces):
        notes.append(f"{listing(marks).capitalize()}: {percent} confidence interval of the mean")
    if any(trace.prediction is not None for trace in traces):
        notes.append(f"Dashed: {percent} prediction interval for one new row")
    if notes and parts[0].inputs.fit.chosen_by:
        notes.append("The intervals do not allow for the search")
    return ". ".join(notes)


def _dots_note(rows: Rows, is_moved: bool) -> str:
    count, total = len(rows.sample), len(rows.response)
    which = "the data" if count == total else f"{count:,} of {total:,} rows, with the extremes"
    if is_moved:
        return f"Dots: {which}, adjusted to the held values"
    return "" if count == total else f"Dots: {which}"


def _held(inputs: Inputs, varied: Sequence[Input]) -> str:
    held = inputs.held(varied)
    if len(held) > 6:
        return "The other predictors are held at their medians or commonest levels"
    return f"{'Held' if varied else 'Otherwise held'} at {listing(held)}" if held else ""


def _left_out(by: Input, count: int) -> str:
    if count >= len(by.levels):
        return ""
    return f"The {count} commonest of the {len(by.levels):,} levels of {by.name}"


def _reach(part: Slice) -> float:
    """How far the prediction moves across a panel."""
    heights = np.concatenate([trace.y for trace in part.traces((), 0.95)])
    return float(np.ptp(heights[np.isfinite(heights)])) if np.isfinite(heights).any() else 0.0


def _lowered(fit: Fit) -> str:
    return mean_name(fit).replace("Probability", "probability", is_chance(fit))


def _described(part: Slice) -> str:
    text = f"Fitted {_lowered(part.inputs.fit)} against {part.across.name}"
    if part.by is None:
        return text
    values = listing(map(part.by.say, part.splits))
    return f"{text}, with a line for each value of {part.by.name} ({values})"


def _parallel(part: Slice) -> str:
    """How to read the lines of a slice that is split."""
    assert part.by is not None
    across, by, fit = quoted([part.across.name]), quoted([part.by.name]), part.inputs.fit
    scale = "" if fit.link == "identity" else f" on the {fit.link} scale"
    if part.by in part.inputs.partners(part.across):
        return (
            f"The further the lines are from parallel{scale}, the more the effect of {across} "
            f"depends on {by}."
        )
    if not isinstance(fit, Regression):
        return f"Each line is the fit at one value of {by}."
    return (
        f"The model gives {across} the same effect at every value of {by}, so the lines are "
        f"parallel{scale}."
    )
