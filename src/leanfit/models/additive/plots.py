"""Partial effects: a panel for each curve, with its band and the rows around it."""

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts.contours import contours
from leanfit.charts.curves import Dots, Trace, draw_traces
from leanfit.charts.points import thinned
from leanfit.charts.scales import Scale
from leanfit.charts.style import GREY, figure_note, label, say_empty, small_panels
from leanfit.display import Picture, number
from leanfit.errors import LeanfitError, listing, require_probability
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.additive.partial import Partial
from leanfit.models.plots.curves import MOST_PANELS
from leanfit.models.plots.inputs import response_name
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import t_critical
from leanfit.prose.reading.variables import Variable

_STEPS, _MESH, _MOST_DOTS = 200, 50, 1_500
_TOO_FAR = 0.1  # from every row, as a share of the ranges: a surface there is a guess
_FAR_OUT = 0.01  # the share of dots that may lie off the panel at either end


def smooths(fit: AdditiveModel, *terms: str, level: float = 0.95, data: bool = True) -> Picture:
    """Each curve's part of the linear predictor. A surface is drawn as contours."""
    level = require_probability("level", level)
    curves = [curve for term in terms for curve in fit.curves_named(term)] or fit.curves
    if not curves:
        raise LeanfitError('This model has no smooth to draw. Try "effects".')
    shown = curves if terms else curves[:MOST_PANELS]
    figure, grid = small_panels(len(shown))
    has_dots = data and fit.strata() is None
    notes, alike = [], []
    for axes, curve in zip(grid, shown, strict=True):
        partial = fit.partial(curve)
        label(axes, title=f"{curve.name}, edf {number(fit.edf_of(curve), 3)}")
        if not (len(partial.rows) and np.isfinite(partial.coefficients).all()):
            say_empty(axes, "The data cannot estimate this")
        elif len(curve.variables) > 1:
            notes += _surface(axes, fit, partial, data)
        else:
            notes += _curve(axes, fit, partial, level, has_dots)
            alike += [axes] * (curve.multiplier is None)
    for axes in alike:
        ends = [end for each in alike for end in each.get_ylim()]
        axes.set_ylim(min(ends), max(ends))
    notes.append(f"The first {len(shown)} of {len(curves)} curves" * (len(shown) < len(curves)))
    notes.append("The intervals do not allow for the search" * bool(fit.chosen_by))
    figure_note(figure, *dict.fromkeys(notes))
    alt = f"{_effect(fit)} of {listing(curve.name for curve in shown)}, a panel for each."
    caption = (
        "Each panel shows what one smooth adds to the fit, with the other terms held fixed. Read "
        "differences along a curve, not its height. The band is wide where the data say little."
    )
    return Picture(figure, alt, caption)


@quiet
def _curve(
    axes: Axes, fit: AdditiveModel, partial: Partial, level: float, has_dots: bool
) -> list[str]:
    curve, (x,), grid = partial.curve, partial.points, partial.grid(_STEPS)
    height, error = partial.at(grid)
    band = height + np.outer([-1, 1], t_critical(level, partial.df) * error)
    notes = [f"Shading: {100 * level:g}% interval at each point"] * bool(np.isfinite(band).all())
    dots, reach = [], [*height, *band.ravel()]
    if has_dots and curve.multiplier is None:
        estimate = fit.estimate
        residuals = (estimate.pearson_residuals / estimate.root_weights)[partial.rows]
        kept = thinned(x, residuals, most=_MOST_DOTS)
        y = partial.at(x[None, kept])[0] + residuals[kept]
        dots = [Dots(x[kept], y, np.zeros(len(kept), dtype=np.intp))]
        sample = ", for a sample of rows" * (len(kept) < len(x))
        notes.append(f"Dots: the curve plus each row's residual{sample}")
        # Where a mean is near its bound, a residual on the link's scale can be huge.
        share = 0.0 if fit.link == "identity" else _FAR_OUT
        reach += list(np.nanquantile(y, [share, 1 - share]))
    else:
        ticks = x[thinned(x, most=_MOST_DOTS)]
        axes.plot(ticks, np.zeros(len(ticks)), "|", color=GREY, alpha=0.5,
                  transform=axes.get_xaxis_transform())  # fmt: skip
        notes.append("Ticks: where the rows lie")
    variable = Variable(curve.variables[0], (), fit.frame)
    scale = Scale(variable.name, is_date=variable.is_date)
    draw_traces(axes, scale, [Trace("", grid[0], height, band)], dots)
    axes.axhline(0, color=GREY, linewidth=0.8, zorder=1)
    low, high = np.nanmin(reach), np.nanmax(reach)
    margin = 0.06 * (high - low) or 1.0
    axes.set_ylim(low - margin, high + margin)
    label(axes, y=_effect(fit) if curve.multiplier is None else f"Slope of {curve.multiplier}")
    return notes


def _surface(axes: Axes, fit: AdditiveModel, partial: Partial, data: bool) -> list[str]:
    points, curve = partial.points, partial.curve
    rows = points[:2, thinned(*points[:2], most=_MOST_DOTS)]
    steps = [np.linspace(values.min(), values.max(), _MESH) for values in points[:2]]
    floor = np.reshape(np.meshgrid(*steps), (2, -1))
    held = np.median(points[2:], axis=1)
    height = partial.at(np.vstack([floor, np.outer(held, np.ones(_MESH**2))]))[0]
    height[_distances(floor, rows) > _TOO_FAR] = np.nan
    name = _effect(fit) if curve.multiplier is None else f"Slope of {curve.multiplier}"
    contours(axes, steps, height.reshape(_MESH, _MESH), rows if data else rows[:, :0], name)
    names = [Variable(node, (), fit.frame).name for node in curve.variables]
    label(axes, names[0], names[1])
    third = [f"{name} is held at {number(at)}" for name, at in zip(names[2:], held, strict=True)]
    return ["A surface is blank far from the rows" + ", which are the specks" * data, *third]


def _distances(places: Floats, rows: Floats) -> Floats:
    """From each place to its nearest row, with both ranges as 1."""
    from scipy.spatial import KDTree

    unit = np.maximum(np.ptp(places, axis=1), 1e-300)
    return np.asarray(KDTree(rows.T / unit).query(places.T / unit)[0])


def _effect(fit: AdditiveModel) -> str:
    return f"Effect on {response_name(fit) if fit.link == 'identity' else f'the {fit.link} scale'}"
