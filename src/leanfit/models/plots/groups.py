"""Figures of a mixed model's groups."""

import numpy as np

from leanfit.charts import scales
from leanfit.charts.comparisons import intervals
from leanfit.charts.mixed import group_line, ranked_effects
from leanfit.charts.points import thinned
from leanfit.charts.style import figure_note, label, panels, small_panels, starts_row
from leanfit.data import Column
from leanfit.data.arrays import ArrayTable
from leanfit.display import Picture, number
from leanfit.errors import LeanfitError, listing, quoted, require_probability
from leanfit.kernels.group_effects import GroupEffects
from leanfit.models.mixed.grouped import Grouped
from leanfit.models.plots.inputs import Input, Inputs, response_name
from leanfit.models.plots.residuals import residuals_of
from leanfit.numerics.arrays import Floats
from leanfit.numerics.distributions import t_critical

_MOST_LINES, _MOST_NAMED, _MOST_EFFECTS, _MOST_DOTS = 9, 40, 6, 500
_STEPS = 40


def group_pictures(fit: Grouped) -> list[Picture]:
    """Some groups' lines if there is a predictor, and the effects of each grouping that varies."""
    varying = [each for each in fit.by_group if each.sd.any()]
    lines = [group_lines(fit, group=each.names.group) for each in varying[:1] if _inputs(fit)]
    return lines + [effects_picture(each, 0.95) for each in varying]


def influence(fit: Grouped) -> Picture:
    figure, (axes,) = panels(1)
    residuals_of(fit).cooks(axes)
    return Picture(
        figure,
        f"Each row's Cook's distance in the model of {response_name(fit)}.",
        "A row with a distance above 0.5 moves the fixed effects by itself.",
    )


def group_effects(fit: Grouped, group: str | None = None, /, *, level: float = 0.95) -> Picture:
    """Each level's departure from the fixed effects, with its interval."""
    return effects_picture(fit.by_group[_position(fit, group)], require_probability("level", level))


def effects_picture(found: GroupEffects, level: float) -> Picture:
    names, margins = found.names, t_critical(level, np.inf) * found.std_errors
    effects, order = names.effects[:_MOST_EFFECTS], np.argsort(-found.estimates[0])
    are_named = len(order) <= _MOST_NAMED
    figure, grid = panels(len(effects), rows_of_text=len(order) * are_named)
    for axes, effect, values, margin in zip(grid, effects, found.estimates, margins, strict=False):
        axis = f"Departure and {100 * level:g}% interval"
        if are_named:
            shown = [names.levels[each] for each in order]
            ends = (values - margin)[order], (values + margin)[order]
            intervals(axes, shown, values[order], *ends, axis)
            label(axes, y=names.group * starts_row(axes))
        else:
            ranked_effects(axes, values, margin, axis)
        label(axes, title=effect)
    rest = f"The first {len(effects)} of {len(names.effects)} effects"
    figure_note(figure, rest * (len(effects) < len(names.effects)))
    top, bottom = (
        f"{number(found.estimates[0, n], 3)} for {names.levels[n]}" for n in order[[0, -1]]
    )
    return Picture(
        figure,
        f"The departure of each level of {names.group} in {listing(effects)}. "
        f"In {effects[0]} they run from {bottom} to {top}.",
        "Zero is the average group. Each estimate is drawn towards it, the more so where the "
        "group has few rows.",
    )


def group_lines(fit: Grouped, along: str | None = None, /, *, group: str | None = None) -> Picture:
    """A panel for each of some groups: its rows, its own line, and that of an average group."""
    position, inputs = _position(fit, group), _inputs(fit)
    found, grouping = fit.by_group[position], fit.groupings[position]
    across = _across(fit, position, inputs, along)
    codes = grouping.codes
    ranked = np.argsort(np.bincount(codes, grouping.combine(found.estimates)) / np.bincount(codes))
    levels = ranked[np.unique(np.linspace(0, len(ranked) - 1, _MOST_LINES).round().astype(np.intp))]
    held = [each for each in inputs if each is not across and grouping.varies(each.positions)]
    figure, grid = small_panels(len(levels))
    for axes, level in zip(grid, levels, strict=True):
        rows = np.flatnonzero(codes == level)
        rows = rows[thinned(fit.residuals[rows], most=_MOST_DOTS)]
        seen = across.positions[rows]
        x = np.unique(seen) if across.levels else across.span(_STEPS, seen)
        own, average = _lines(fit, position, rows[0], held, across, np.append(x, seen))
        dots = seen, own[len(x) :] + fit.residuals[rows]
        group_line(axes, across.scale, x, (own[: len(x)], average[: len(x)]), dots)
        title = f"{found.names.group} {found.names.levels[level]}"
        label(axes, y=response_name(fit) * starts_row(axes), title=title)
    wide, tall = (np.array([a.get_xlim() for a in grid]), np.array([a.get_ylim() for a in grid]))
    for axes in grid:
        axes.set(xlim=(wide.min(), wide.max()), ylim=(tall.min(), tall.max()))
        scales.finish(axes, across.scale)
    is_moved = bool(held) or len(_containing(fit, position)) < len(fit.groups)
    figure_note(
        figure,
        "Solid: the group's own fit. Dashed: an average group",
        f"{len(levels)} of {len(ranked):,} groups, from lowest to highest"
        * (len(levels) < len(ranked)),
        "Rows are adjusted for the model's other terms" * is_moved,
    )
    return Picture(
        figure,
        f"{response_name(fit)} against {across.name} in {len(levels)} levels of "
        f"{found.names.group}, each with its own fit and that of an average group.",
        "A group's fit is a compromise between its own rows and the average of all groups.",
    )


def _lines(
    fit: Grouped, position: int, row: int, held: list[Input], across: Input, x: Floats
) -> tuple[Floats, Floats]:
    """Predictions at `x` for one row's group, and for no group in particular."""
    frame, like = fit.frame, np.full(len(x), fit.frame.positions[row])
    columns: dict[str, Column] = {each.name: frame.table[each.name][like] for each in _inputs(fit)}
    columns |= {each.name: each.at(np.full(len(x), each.typical)) for each in held}
    columns[across.name] = across.at(x)
    names = [name for each in _containing(fit, position) for name in fit.groups[each].group.columns]
    table = ArrayTable({name: frame.table[name][like] for name in names} | columns, len(x))
    return fit.means(table, uses_groups=True), fit.means(table, uses_groups=False)


def _containing(fit: Grouped, position: int) -> list[int]:
    """A grouping and those that it is nested in."""
    own = fit.groupings[position]
    return [n for n, other in enumerate(fit.groupings) if own.parents_in(other) is not None]


def _inputs(fit: Grouped) -> list[Input]:
    """The columns that the fixed terms and the random slopes read."""
    formula = fit.frame.design.formula
    names = [name for each in formula.random for term in each.terms for name in term.columns]
    slopes = {name: Input(name, fit.frame) for name in names if name in fit.frame.table}
    return list((slopes | Inputs(fit).every).values())


def _across(fit: Grouped, position: int, inputs: list[Input], name: str | None) -> Input:
    """The input named, or else the first that varies within groups, with measurements first."""
    if not inputs:
        raise LeanfitError('This figure needs a predictor, and there is none. Try "group_effects".')
    if name is None:
        grouping = fit.groupings[position]
        return min(
            inputs, key=lambda each: (not grouping.varies(each.positions), bool(each.levels))
        )
    if found := [each for each in inputs if each.name == name]:
        return found[0]
    raise LeanfitError(
        f"The model has no predictor {quoted([name])}. Choose "
        f"{quoted((each.name for each in inputs), 'or')}, and name a grouping with `group=`."
    )


def _position(fit: Grouped, group: str | None) -> int:
    names = [each.names.group for each in fit.by_group]
    if group is not None and group not in names:
        raise LeanfitError(
            f"The model has no grouping {quoted([group])}. Choose {quoted(names, 'or')}."
        )
    return 0 if group is None else names.index(group)
