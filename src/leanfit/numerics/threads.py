"""Run work on all cores, with BLAS held to one thread while ours are busy."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")

_MOST_THREADS = 8  # Past this, memory bandwidth and Python's lock are the limit.


def n_threads() -> int:
    """How many threads are worth starting."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_THREADS)


def in_parallel(work: Callable[[_In], _Out], items: Sequence[_In]) -> list[_Out]:
    """Apply `work` to each item, keeping their order."""
    if len(items) < 2:
        return [work(item) for item in items]
    with single_threaded_blas(), ThreadPoolExecutor(n_threads()) as pool:
        return list(pool.map(work, items))


class _BlasLimit:
    """The limit belongs to the whole process, so the last of several holders lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._limit: Any = None

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._holders:
                self._limit = _blas().limit(limits=1)
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._limit.restore_original_limits()


single_threaded_blas = _BlasLimit()


@cache
def _blas() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
