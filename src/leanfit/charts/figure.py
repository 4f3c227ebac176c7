"""A figure that needs no pyplot, and so leaves the user's backend and open figures alone."""

import io
import threading
import warnings
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib.figure

from leanfit import errors

_DPI = 192  # twice the 96 pixels of a CSS inch
_HARMLESS = (
    r"Glyph \d+ .*missing from|Matplotlib currently does not support|constrained_layout not applied"
)
# Two threads that each saved and restored the warning filters would leave one's behind.
_drawing = threading.RLock()


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide warnings about fonts and fit, which come from a column's name and not from a fault."""
    with _drawing, warnings.catch_warnings():
        warnings.filterwarnings("ignore", _HARMLESS, UserWarning)
        yield


class Figure(matplotlib.figure.Figure):
    """A Matplotlib figure that displays itself in a notebook, and opens with `show()`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._strips: dict[Hashable, tuple[float, float]] = {}

    @property
    def reserved(self) -> tuple[float, float]:
        """The width and height, in inches, that are set aside from the panels."""
        strips = self._strips.values()
        return sum(width for width, _ in strips), sum(height for _, height in strips)

    def reserve(self, strip: Hashable, width: float = 0, height: float = 0) -> None:
        """Grow to hold a key or long names. Panels that name the same strip share it."""
        old = self._strips.get(strip, (0.0, 0.0))
        new = self._strips[strip] = max(old[0], width), max(old[1], height)
        self.set_size_inches(*(self.get_size_inches() + new - old))

    # Text is measured and drawn long after it is set, so each way in is kept quiet.
    def draw(self, *args: Any, **kwargs: Any) -> None:
        with _quietly():
            super().draw(*args, **kwargs)

    def get_tightbbox(self, *args: Any, **kwargs: Any) -> Any:
        with _quietly():
            return super().get_tightbbox(*args, **kwargs)

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        with _quietly():
            super().savefig(*args, **kwargs)

    def show(self, warn: bool = True) -> None:
        """Open the figure in a window. A script waits until the window is closed."""
        from matplotlib import pyplot
        from matplotlib.backends.registry import BackendFilter, backend_registry

        windowless = backend_registry.list_builtin(BackendFilter.NON_INTERACTIVE)  # type: ignore[no-untyped-call]
        if pyplot.get_backend().lower() in windowless:
            if warn:
                errors.warn(['No window can open here. Save the figure: `.savefig("plot.png")`.'])
            return
        manager = self.canvas.manager
        if manager is None or not pyplot.fignum_exists(manager.num):
            # pyplot shows only what it has made, so this figure is handed over as newly made.
            adopt: Any = lambda *args, **kwargs: self  # noqa: E731
            pyplot.figure(FigureClass=adopt)
        pyplot.show()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=_DPI)
        return buffer.getvalue(), {"width": round(self.get_figwidth() * _DPI / 2)}
