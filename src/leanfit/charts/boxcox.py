"""The likelihood of each power of a response."""

import numpy as np
from numpy.typing import NDArray

from leanfit.charts.figure import Figure
from leanfit.charts.style import BLUE, GREY, VERMILION, footnote, label, panels

_DEPTH = 12  # times the interval's drop: how much of the curve is shown below its peak


def power_profile(
    powers: NDArray[np.float64],
    log_lik: NDArray[np.float64],
    interval: tuple[float, float],
    drop: float,
    level: str,
    response: str,
) -> Figure:
    """The curve around its peak. The interval holds the powers within `drop` of the top."""
    figure, (axes,) = panels(1)
    best, heights = powers[log_lik.argmax()], log_lik - log_lik.max()
    inside = np.flatnonzero(heights > -_DEPTH * drop)
    shown = slice(max(inside[0] - 1, 0), inside[-1] + 2)
    low, high = np.where(np.isnan(interval), powers[[0, -1]], interval)
    axes.axvspan(low, high, color=BLUE, alpha=0.12, linewidth=0)
    axes.axhline(-drop, color=GREY, linewidth=0.8, linestyle="--")
    axes.plot(powers[shown], heights[shown], color=BLUE, linewidth=1.8)
    axes.plot([best], [0], "o", color=VERMILION, markersize=5)
    axes.set_ylim(max(min(heights[shown].min(), -2 * drop), -_DEPTH * drop), drop / 2)
    label(axes, f"Power of {response}", "Log-likelihood, less its peak", "Box-Cox profile")
    footnote(axes, f"Best power {best:z.2f}. Shaded: {level} interval. 1 is no change, 0 the log.")
    return figure
