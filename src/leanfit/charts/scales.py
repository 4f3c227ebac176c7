"""What runs along an x axis: numbers, their logarithms, dates, or the levels of a factor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FixedLocator, FuncFormatter, NullLocator

from leanfit.charts.panel import RoundTicks
from leanfit.charts.style import label, name_columns, panel_size

_LOG_STEPS = ((1, 2, 5), (1, 3), (1,))
_MOST_TICKS = 7


class Scale(NamedTuple):
    """Levels stand at 0, 1, 2 and so on, and dates at their days since 1970."""

    name: str
    levels: Sequence[str] = ()
    is_date: bool = False
    is_log: bool = False


def begin(axes: Axes, scale: Scale) -> None:
    """Call this before drawing, and `finish` after."""
    if scale.is_log:
        axes.set_xscale("log")
    label(axes, f"{scale.name} (log scale)" if scale.is_log else scale.name)


def finish(axes: Axes, scale: Scale) -> None:
    if scale.levels:
        name_columns(axes, scale.levels)
        axes.grid(False, axis="x")
    elif scale.is_date:
        _date_ticks(axes)
    elif scale.is_log:
        log_ticks(axes)


def log_ticks(axes: Axes) -> None:
    """Plain numbers such as 0.5 and 20 along a logarithmic x axis, in place of powers of ten."""
    low, high = axes.get_xlim()
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), min(np.ceil(np.log10(high)), 300) + 1)
    for steps in _LOG_STEPS:
        ticks = np.outer(decades, steps).ravel()
        if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) <= _MOST_TICKS:
            break
    axes.xaxis.set_major_locator(
        FixedLocator(ticks.tolist(), _MOST_TICKS) if len(ticks) > 2 else RoundTicks(6)
    )
    axes.xaxis.set_major_formatter(FuncFormatter(_plain))
    axes.xaxis.set_minor_locator(NullLocator())


def whole_ticks(axes: Axes) -> None:
    axes.xaxis.set_major_locator(RoundTicks(6, integer=True))


def _plain(value: float, position: int) -> str:
    return f"{value:g}"


def _date_ticks(axes: Axes) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    locator = AutoDateLocator("UTC", minticks=2, maxticks=max(6, int(1.5 * panel_size(axes)[0])))  # type: ignore[no-untyped-call]
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator, "UTC"))  # type: ignore[no-untyped-call]
