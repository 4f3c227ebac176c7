"""What goes into each panel of predictions: lines, bands and data, on one vertical scale."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes

from leanfit.charts.curves import Trace, draw_traces
from leanfit.charts.points import MOST_POINTS
from leanfit.charts.style import label, starts_row
from leanfit.errors import LeanfitError, quoted, require_choice, require_probability
from leanfit.formula.syntax import Call
from leanfit.models.fit import Fit
from leanfit.models.plots import words
from leanfit.models.plots.traces import Rows, Slice, is_chance, mean_name
from leanfit.numerics.arrays import Floats, quiet
from leanfit.prose.reading.variables import name_of

Inverse: TypeAlias = Callable[[Floats], Floats]

SAMPLED_BESIDE = 1500  # rows in one panel of several
_SAMPLED = MOST_POINTS - 100  # which leaves room for the extremes
_INTERVALS = {
    "both": ("confidence", "prediction"),
    "confidence": ("confidence",),
    "prediction": ("prediction",),
    "none": (),
}
_INVERSES: dict[str, Inverse] = {
    "log": np.exp,
    "log2": np.exp2,
    "log10": lambda power: 10.0**power,
    "log1p": np.expm1,
    "sqrt": lambda root: np.square(np.maximum(root, 0)),
}


class Layers(NamedTuple):
    """The user's options."""

    interval: str | None
    level: float
    data: bool
    back_transform: bool


class Drawn(NamedTuple):
    quantity: str  # the name of the vertical axis
    traces: list[list[Trace]]  # of each panel
    notes: list[str]


@quiet
def draw_slices(
    grid: Sequence[Axes], parts: Sequence[Slice], layers: Layers, key_at: int | None = None
) -> Drawn:
    """Each panel that is split has a key, unless one at the place `key_at` serves them all."""
    kinds = _INTERVALS[require_choice("interval", layers.interval or "none", _INTERVALS)]
    level, fit = require_probability("level", layers.level), parts[0].inputs.fit
    quantity, inverse = _undoing(fit) if layers.back_transform else (mean_name(fit), np.asarray)
    rows = Rows(parts[0].inputs, _SAMPLED if len(parts) == 1 else SAMPLED_BESIDE)
    notes, every, are_circles_moved = [], [], False
    for place, (axes, part) in enumerate(zip(grid, parts, strict=True)):
        traces = [_mapped(trace, inverse) for trace in part.traces(kinds, level)]
        dots = [each._replace(y=inverse(each.y)) for each in part.dots(rows)] if layers.data else []
        by = part.by.name if part.by is not None and key_at in (None, place) else ""
        label(axes, y=quantity if starts_row(axes) else "")
        are_circles_moved |= not part.is_whole and any(each.are_summaries for each in dots)
        notes += draw_traces(axes, part.across.scale, traces, dots, by)
        notes.append("" if part.by is None else words.left_out_note(part.by, len(traces)))
        every.append(traces)
    _share_limits(grid, is_chance(fit) and layers.data)
    notes.append("The circles are adjusted to the held values" if are_circles_moved else "")
    if layers.data and not all(part.is_whole for part in parts):
        notes.append(words.dots_note(rows, not rows.is_binary))
    # A rising function keeps a median in its place, but not a mean.
    centre = "median" if layers.back_transform else "mean"
    bands = words.bands_notes([trace for each in every for trace in each], parts, level, centre)
    return Drawn(quantity, every, [*bands, *dict.fromkeys(notes)])


def _undoing(fit: Fit) -> tuple[str, Inverse]:
    """What the response's function was applied to, and that function's inverse."""
    response = fit.frame.design.formula.response
    if isinstance(response, Call) and response.function in _INVERSES:
        inner = response.arguments[0]
        if response.label == f"{response.function}({inner.label})":
            return name_of(inner), _INVERSES[response.function]
    raise LeanfitError(
        f"`back_transform` undoes {quoted(_INVERSES, 'or')} on the left of the formula, but the "
        f"response is {quoted([name_of(response)])}."
    )


def _mapped(trace: Trace, inverse: Inverse) -> Trace:
    bands = (
        band if band is None else inverse(band) for band in (trace.confidence, trace.prediction)
    )
    return Trace(trace.name, trace.x, inverse(trace.y), *bands)


def _share_limits(grid: Sequence[Axes], is_unit: bool) -> None:
    ends = [end for axes in grid if axes.has_data() for end in axes.get_ylim()]
    for axes in grid if ends else ():
        axes.set_ylim((-0.04, 1.04) if is_unit else (min(ends), max(ends)))
