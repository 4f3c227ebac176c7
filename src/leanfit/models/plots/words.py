"""The footnotes, alt text and captions of the figures of predictions."""

from collections.abc import Sequence

import numpy as np

from leanfit.charts.curves import Trace
from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.models.plots.inputs import Input, Inputs, response_name
from leanfit.models.plots.traces import Rows, Slice, is_chance
from leanfit.models.regression import Regression

_MOST_HELD = 6
_MOST_TOLD = 4  # lines whose course the alt text gives


def bands_notes(
    traces: Sequence[Trace], parts: Sequence[Slice], level: float, centre: str
) -> list[str]:
    marks = sorted({"bars" if part.across.levels else "shading" for part in parts}, reverse=True)
    percent, notes = f"{100 * level:g}%", []
    if any(trace.confidence is not None for trace in traces):
        notes.append(
            f"{listing(marks).capitalize()}: {percent} confidence interval of the {centre}"
        )
    if any(trace.prediction is not None for trace in traces):
        notes.append(f"Dashed: {percent} prediction interval for one new row")
    if notes and parts[0].inputs.fit.chosen_by:
        notes.append("The intervals do not allow for the search")
    return notes


def dots_note(rows: Rows, is_moved: bool) -> str:
    count, total = len(rows.sample), len(rows.response)
    which = "the data" if count == total else f"{count:,} of {total:,} rows, with the extremes"
    if is_moved:
        return f"Dots: {which}, adjusted to the held values"
    return "" if count == total else f"Dots: {which}"


def held_note(inputs: Inputs, varied: Sequence[Input]) -> str:
    held = inputs.held(varied)
    if len(held) > _MOST_HELD:
        return "The other predictors are held at their medians or commonest levels"
    return f"{'Held' if varied else 'Otherwise held'} at {listing(held)}" if held else ""


def left_out_note(by: Input, count: int) -> str:
    if count >= len(by.levels):
        return ""
    return f"The {count} commonest of the {len(by.levels):,} levels of {by.name}"


def subject(part: Slice, quantity: str) -> str:
    text = f"{fitted(quantity)} against {part.across.name}"
    return text if part.by is None else f"{text}, with a line for each value of {part.by.name}"


def fitted(quantity: str) -> str:
    return f"Fitted {quantity}".replace("Fitted Probability of", "Fitted probability of", 1)


def courses(part: Slice, traces: Sequence[Trace]) -> str:
    """Where the lines go, for a reader who cannot see them."""
    if part.by is None:
        return f"It {_course(part.across, traces[0])}."
    return " ".join(
        f"Where {part.by.name} is {trace.name}, it {_course(part.across, trace)}."
        for trace in traces[:_MOST_TOLD]
    )


def how_to_read(part: Slice, has_data: bool, is_undone: bool) -> str:
    if part.by is None:
        lead = f"{'Each marked point' if part.across.levels else 'The line'} is a prediction."
        if not has_data:
            return lead
        if is_chance(part.inputs.fit):
            return f"{lead} The observed shares should lie near it."
        return f"{lead} The dots should scatter evenly about it."
    across, by, fit = quoted([part.across.name]), quoted([part.by.name]), part.inputs.fit
    scale = "" if fit.link == "identity" else f" on the {fit.link} scale"
    if is_undone:
        scale = f" on the scale of {quoted([response_name(fit)])}"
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


def _course(across: Input, trace: Trace) -> str:
    is_known = np.isfinite(trace.y)
    x, y = trace.x[is_known], trace.y[is_known]
    if not len(y):
        return "has no estimate"
    low, high = y.argmin(), y.argmax()

    def at(place: int | np.intp) -> str:
        return f"{number(y[place], 3)} at {across.name} = {across.say(x[place])}"

    if np.ptp(y) <= 1e-9 * np.abs(y).max():
        return f"stays at {number(y[0], 3)}"
    if across.levels or {y[0], y[-1]} != {y[low], y[high]}:
        return f"ranges from {at(low)} to {at(high)}"
    return f"{'rises' if high > low else 'falls'} from {at(0)} to {at(-1)}"
