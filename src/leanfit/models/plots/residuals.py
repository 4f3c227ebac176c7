"""The standard plots of a fit's residuals."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from leanfit.charts import residuals as charts
from leanfit.charts.style import panels
from leanfit.numerics.arrays import Floats


class Panel(NamedTuple):
    draw: Callable[[Axes], None]
    alt: str


def standard_panels(
    fitted: Floats,
    residuals: Floats,
    standardized: Floats,
    leverage: Floats,
    rank: int,
    row_label: Callable[[int], str],
) -> list[Panel]:
    return [
        Panel(
            lambda axes: charts.residuals_vs_fitted(axes, fitted, residuals, row_label),
            "Residuals against fitted values.",
        ),
        Panel(
            lambda axes: charts.normal_quantiles(axes, standardized, row_label),
            "Residuals against normal quantiles.",
        ),
        Panel(
            lambda axes: charts.scale_location(axes, fitted, standardized, row_label),
            "The size of residuals against fitted values.",
        ),
        Panel(
            lambda axes: charts.influence(axes, leverage, standardized, rank, row_label),
            "Residuals against leverage.",
        ),
    ]


def figure(shown: Sequence[Panel]) -> Figure:
    """The panels in one figure."""
    whole, grid = panels(len(shown))
    for panel, axes in zip(shown, grid, strict=True):
        panel.draw(axes)
    return whole
