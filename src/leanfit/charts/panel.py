"""Axes that are quick to lay out. Making and measuring tick labels is most of a chart's cost."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import XAxis
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Bbox

from leanfit.charts.text import inches_of


class Panel(Axes):
    """The constrained layout measures each panel twice, and this one answers from the first time.

    That holds while the panel has not narrowed, as a wider one needs no more room around it.
    """

    _measured: tuple[float, Any] | None = None  # the width, and the overhang on each side

    def get_tightbbox(self, *args: Any, for_layout_only: bool = False, **kwargs: Any) -> Any:
        earlier, self._measured = self._measured, None
        if earlier is not None and for_layout_only and self.bbox.width >= earlier[0]:
            return Bbox(self.bbox.get_points() + earlier[1])
        box = super().get_tightbbox(*args, for_layout_only=for_layout_only, **kwargs)
        if earlier is None and for_layout_only and box is not None and self.get_aspect() == "auto":
            self._measured = self.bbox.width, box.get_points() - self.bbox.get_points()
        return box

    def draw(self, *args: Any, **kwargs: Any) -> None:
        self._measured = None
        super().draw(*args, **kwargs)


class RoundTicks(MaxNLocator):
    """Ticks at round numbers, within the view only, and with room for their labels."""

    def __init__(self, most: int, integer: bool = False, min_n_ticks: int = 2) -> None:
        super().__init__(most, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=min_n_ticks)

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        slack = 1e-9 * (high - low)
        ticks = [t for t in super().tick_values(low, high) if low - slack <= t <= high + slack]
        if len(ticks) > 3 and self._would_touch(ticks, high - low):
            return [tick for tick in ticks if round(tick / (ticks[1] - ticks[0])) % 2 == 0]
        return ticks

    def _would_touch(self, ticks: Sequence[float], extent: float) -> bool:
        if not isinstance(axis := self.axis, XAxis):
            return False
        gap = axis.axes.bbox.width / axis.figure.dpi * (ticks[1] - ticks[0]) / extent
        size = axis.get_major_ticks(1)[0].label1.get_fontsize()
        return max(inches_of(f"{tick:g}  ", float(size)) for tick in ticks) > gap
