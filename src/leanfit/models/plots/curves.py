"""Figures of what a fit predicts. They need only `predict`, `expected` and `observed`."""

from collections.abc import Sequence

import numpy as np

from leanfit.charts.curves import MOST_BANDS, Trace
from leanfit.charts.style import figure_note, label, panels, small_panels
from leanfit.charts.surface import surface
from leanfit.display import Picture
from leanfit.errors import LeanfitError, listing, quoted, require_number
from leanfit.models.fit import Fit
from leanfit.models.plots import words
from leanfit.models.plots.inputs import Input, Inputs, crowded
from leanfit.models.plots.layers import SAMPLED_BESIDE, Layers, draw_slices
from leanfit.models.plots.traces import Rows, Slice, mean_name, splits_of

MOST_PANELS = 12
_MESH = 21


def fitted_line(
    fit: Fit,
    *variables: str,
    interval: str | None = "auto",
    level: float = 0.95,
    data: bool = True,
    back_transform: bool = False,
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
    drawn = draw_slices(grid, [part], Layers(interval, level, data, back_transform))
    figure_note(figure, *drawn.notes, words.held_note(inputs, part.varied))
    alt = f"{words.subject(part, drawn.quantity)}. {words.courses(part, drawn.traces[0])}"
    return Picture(figure, alt, words.how_to_read(part, data, back_transform))


def interaction(
    fit: Fit,
    *variables: str,
    interval: str | None = "confidence",
    level: float = 0.95,
    data: bool = False,
    back_transform: bool = False,
) -> Picture:
    """The prediction along one variable, with lines by a second and panels by a third."""
    inputs = _inputs(fit)
    across, by, *rest = _crossed(inputs, inputs.named(variables, most=3))
    settings = [{z.name: at} for z in rest for at in splits_of(z, MOST_PANELS)] or [{}]
    parts = [Slice(inputs, across, by, fixed) for fixed in settings]
    figure, grid = small_panels(len(parts), crowded(part.across for part in parts))
    top_right = max(range(len(grid)), key=lambda place: grid[place].get_position().x1)
    drawn = draw_slices(grid, parts, Layers(interval, level, data, back_transform), top_right)
    ending = f". {words.courses(parts[0], drawn.traces[0])}"
    for third in rest:
        ending = f", and a panel for each value of {third.name}."
        drawn.notes.append(words.left_out_note(third, len(parts)))
        for axes, part in zip(grid, parts, strict=True):
            label(axes, title=f"{third.name} = {third.say(part.fixed[third.name])}")
    figure_note(figure, *drawn.notes, words.held_note(inputs, [across, by, *rest]))
    alt = words.subject(parts[0], drawn.quantity) + ending
    return Picture(figure, alt, words.how_to_read(parts[0], data, back_transform))


def effects(
    fit: Fit,
    *variables: str,
    interval: str | None = "confidence",
    level: float = 0.95,
    data: bool = True,
    back_transform: bool = False,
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
        parts = sorted(parts, key=lambda part: -_reach(part.traces((), level)))[:MOST_PANELS]
    figure, grid = small_panels(len(parts), crowded(part.across for part in parts))
    drawn = draw_slices(grid, parts, Layers(interval, level, data, back_transform))
    if len(parts) < len(pairs):
        drawn.notes.append(f"The {len(parts)} largest effects of {len(pairs):,}")
    varied = parts[0].varied if len(parts) == 1 else []
    figure_note(figure, *drawn.notes, words.held_note(inputs, varied))
    names = listing(part.across.name for part in parts)
    largest, traces = max(zip(parts, drawn.traces, strict=True), key=lambda pair: _reach(pair[1]))
    return Picture(
        figure,
        f"{words.fitted(drawn.quantity)} against {names}. {words.courses(largest, traces)}"
        + " No other panel shows a larger change." * (len(parts) > 1),
        "Each panel shows the prediction as one predictor changes and the others stay fixed. "
        "The panels share a scale, so their rises and falls can be compared.",
    )


def plane(
    fit: Fit, *variables: str, elevation: float = 20, azimuth: float | None = None
) -> Picture:
    """The fitted surface over two measurements, with the data above and below it."""
    elevation = require_number("elevation", elevation)
    azimuth = None if azimuth is None else require_number("azimuth", azimuth)
    inputs = _inputs(fit)
    named = inputs.named(variables, most=2)
    spare = [each for each in inputs.predictors if not each.levels and each not in named]
    pair = [*named, *spare][:2]
    if len(pair) < 2 or any(each.levels for each in pair):
        raise LeanfitError(
            'A plane needs two numeric predictors, each with more than two values. Try "fit".'
        )
    names, rows = [each.name for each in pair], Rows(inputs, SAMPLED_BESIDE)
    floor = np.array(np.meshgrid(*(each.span(_MESH) for each in pair)))
    top = inputs.predict(dict(zip(names, floor.reshape(2, -1), strict=True)))["fit"]
    x, y = (each.positions[rows.sample] for each in pair)
    heights = inputs.predict(dict(zip(names, (x, y), strict=True)))["fit"]
    is_moved = len(inputs.every) > 2 and not rows.is_binary
    z = rows.adjusted(rows.sample, heights) if is_moved else rows.response[rows.sample]
    mesh, points = np.array([*floor, top.reshape(_MESH, _MESH)]), np.array([x, y, z])
    figure = surface(mesh, points, heights, [*names, mean_name(fit)], elevation, azimuth)
    key = "Circles lie above the surface, and triangles below"
    figure_note(figure, key, words.dots_note(rows, is_moved), words.held_note(inputs, pair))
    alt = f"{words.fitted(mean_name(fit))} as a surface over {listing(names)}, with the data."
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


def _reach(traces: Sequence[Trace]) -> float:
    """How far the prediction moves across a panel."""
    heights = np.concatenate([trace.y for trace in traces])
    return float(np.ptp(heights[np.isfinite(heights)])) if np.isfinite(heights).any() else 0.0
