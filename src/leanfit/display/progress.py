"""A line on standard error that tells a waiting user that work goes on."""

import threading
import time
from contextvars import ContextVar
from typing import Any, Self

from leanfit.display.colours import load_rich

_PATIENCE = 1.5  # seconds before anything shows
_PAUSE = 0.2  # between changes of the line
_BAR = 24  # characters

_outermost: ContextVar["Progress | None"] = ContextVar("progress", default=None)


class Progress:
    """Shows nothing for quick work, or where nobody is watching, and leaves no trace.

    Give it a `task` if the work may go long without a call of `say`. Work within work shares
    the outer line.
    """

    def __init__(self, task: str = "") -> None:
        self._text = task
        self._due = time.monotonic() + _PATIENCE
        self._status: Any = None
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def __enter__(self) -> Self:
        self._line = _outermost.get() or self
        self._token = _outermost.set(self._line)
        self._earlier = self._line._text
        if self._text and self._line is self:
            self._timer = threading.Timer(_PATIENCE, self._show)
            self._timer.start()
        elif self._text:
            self.say(self._text)
        return self

    def say(self, text: str) -> None:
        line = self._line
        line._text = text
        if time.monotonic() >= line._due:
            line._show()

    def advance(self, task: str, done: int, whole: int) -> None:
        """Say how far the work has come, with a bar."""
        share = done / max(whole, 1)
        filled = round(share * _BAR)
        self.say(f"{task} [{'#' * filled}{'.' * (_BAR - filled)}] {share:.0%} of {whole:,} rows")

    def __exit__(self, *fault: object) -> None:
        _outermost.reset(self._token)
        if self._timer is not None:
            self._timer.cancel()
            self._timer.join()
        if self._status is not None:
            self._status.stop()
        elif self._line is not self and self._earlier:
            self.say(self._earlier)

    def _show(self) -> None:
        load_rich()
        from rich.console import Console
        from rich.text import Text

        with self._lock:
            self._due = time.monotonic() + _PAUSE
            if self._status is None:
                console = Console(stderr=True)
                if not (console.is_terminal or console.is_jupyter):
                    self._due = float("inf")
                    return
                self._status = console.status("")
                self._status.start()
            self._status.update(Text(self._text))
