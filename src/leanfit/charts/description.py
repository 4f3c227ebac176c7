"""One panel for each column of a description."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from leanfit.charts.counts import clustered_bars
from leanfit.charts.distributions import boxes, histogram
from leanfit.charts.points import Floats, Places
from leanfit.charts.style import label, say_empty

_MOST_GROUPS = 9  # one more than can be drawn, so that the chart says that some are left out


def sample_by_group(
    axes: Axes,
    samples: Sequence[Floats],
    groups: Sequence[str],
    titles: tuple[str, str],
    is_date: bool,
) -> None:
    """A histogram, or a box for each group. `titles` name the column and the groups."""
    present = [sample[~np.isnan(sample)] for sample in samples]
    kept = [k for k, sample in enumerate(present) if len(sample)]
    if not kept:
        _empty(axes, titles[0])
        return
    if titles[1]:
        boxes(axes, [present[k] for k in kept], [groups[k] for k in kept], titles[1], titles[0])
    elif np.ptp(present[0]) <= 1e-13 * abs(present[0][0]):  # Round-off cannot be cut into bins.
        value = float(present[0][0])
        _empty(axes, titles[0], f"Always {date_label(value, False) if is_date else f'{value:.6g}'}")
        return
    else:
        histogram(axes, present[0], titles[0])
    if is_date:
        axis = axes.yaxis if titles[1] else axes.xaxis
        is_brief = np.ptp(axis.get_view_interval()) < 4
        axis.set_major_locator(MaxNLocator(3, integer=not is_brief))
        axis.set_major_formatter(FuncFormatter(lambda days, _: date_label(days, is_brief, "\n")))


def bars_by_group(
    axes: Axes,
    group: Places,
    code: Places,
    tally: Places,
    levels: Sequence[str],
    groups: Sequence[str],
    titles: tuple[str, str],
) -> None:
    """The count of each level in each group. A code past the levels is a missing value."""
    largest = np.sort((-np.bincount(group, tally)).argsort(kind="stable")[:_MOST_GROUPS])
    is_kept = (code < len(levels)) & np.isin(group, largest)
    if not tally[is_kept].any():
        _empty(axes, titles[0])
        return
    counts = np.zeros((len(levels), len(largest)))
    counts[code[is_kept], largest.searchsorted(group[is_kept])] = tally[is_kept]
    clustered_bars(axes, counts, levels, [groups[k] for k in largest], titles)


def _empty(axes: Axes, name: str, reason: str = "No values") -> None:
    label(axes, name)
    say_empty(axes, reason)


def date_label(days: float, with_time: bool, gap: str = " ") -> str:
    return str(np.datetime64(round(days * 1440), "m"))[: 16 if with_time else 10].replace("T", gap)
