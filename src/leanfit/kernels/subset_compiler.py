"""How Numba compiles the subset search."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., Any])

# Workspaces come from the caller, so the compiled code neither allocates nor counts references.
_OPTIONS = {
    "error_model": "numpy",
    "fastmath": {"contract", "arcp", "reassoc", "nsz"},
    "no_cfunc_wrapper": True,
    "_nrt": False,
}
# Numba tests every signed index for a negative value, which stops loops from vectorising.
index: Callable[[Any], int] = np.uint64  # type: ignore[assignment]
# A counter that starts from a bare 0 has each function that it goes to compiled twice.
integer: Callable[[int], int] = np.intp  # type: ignore[assignment]


def helper(function: _Function) -> _Function:
    """Compile a function that only compiled code calls."""
    return cast(_Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def entry_point(function: _Function) -> _Function:
    """Compile a function that threads call, and keep it on disk if any folder can be written."""
    try:
        return cast(_Function, njit(cache=True, nogil=True, **_OPTIONS)(function))
    except RuntimeError:
        return cast(_Function, njit(nogil=True, **_OPTIONS)(function))


def is_compiled(function: Any) -> bool:
    """Whether an entry point is in memory, or on disk and newer than its source."""
    if function.signatures or not function.stats.cache_path:
        return bool(function.signatures)
    source = Path(function.py_func.__code__.co_filename)
    kept = Path(function.stats.cache_path).glob(f"{source.stem}.{function.__name__}-*.nbi")
    return any(path.stat().st_mtime >= source.stat().st_mtime for path in kept)
