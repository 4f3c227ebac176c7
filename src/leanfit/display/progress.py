"""A line on standard error that tells a waiting user that work goes on."""

import time
from types import TracebackType
from typing import Any, Self

_PATIENCE = 1.5  # seconds before anything shows


class Progress:
    """Shows nothing for quick work, or where nobody is watching, and leaves no trace."""

    def __init__(self) -> None:
        self._due = time.monotonic() + _PATIENCE
        self._status: Any = None

    def __enter__(self) -> Self:
        return self

    def say(self, text: str) -> None:
        if time.monotonic() < self._due:
            return
        from rich.console import Console
        from rich.text import Text

        self._due = time.monotonic() + 0.2
        if self._status is None:
            console = Console(stderr=True)
            if not (console.is_terminal or console.is_jupyter):
                self._due = float("inf")
                return
            self._status = console.status("")
            self._status.start()
        self._status.update(Text(text))

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if self._status is not None:
            self._status.stop()
