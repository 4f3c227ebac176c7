"""Bar charts of counts."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from leanfit.charts.points import floats
from leanfit.charts.style import INK, PALETTE, footnote, key, label, name_columns

_MOST_CLUSTERS = 20


def clustered_bars(
    axes: Axes,
    counts: ArrayLike,
    clusters: Sequence[str],
    series: Sequence[str],
    titles: tuple[str, str],
    expected: ArrayLike | None = None,
) -> None:
    """A cluster for each row of `counts` and a colour for each column, which `titles` name."""
    whole = floats(counts)
    rows, columns = (
        _largest(whole.sum(axis=1), _MOST_CLUSTERS),
        _largest(whole.sum(axis=0), len(PALETTE)),
    )
    width, bars = 0.8 / len(columns), []
    for place, column in enumerate(columns):
        x = np.arange(len(rows)) - 0.4 + (place + 0.5) * width
        bars.append(
            axes.bar(
                x,
                whole[rows, column],
                width,
                color=PALETTE[place],
                edgecolor="white",
                linewidth=0.6,
            )
        )
        if expected is not None:
            axes.hlines(floats(expected)[rows, column], x - width / 2, x + width / 2, color=INK)
    name_columns(axes, [clusters[row] for row in rows])
    axes.grid(False, axis="x")
    axes.yaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    label(axes, titles[0], "Count")
    if whole.shape[1] > 1:
        key(axes, [each[0] for each in bars], [series[column] for column in columns], titles[1])
    is_cut = len(rows) * len(columns) < whole.size
    footnote(
        axes,
        "" if expected is None else "Black lines: the expected counts",
        "Only the largest categories are drawn" if is_cut else "",
    )


def _largest(totals: np.ndarray, most: int) -> list[int]:
    return sorted((-totals).argsort(kind="stable")[:most].tolist())
