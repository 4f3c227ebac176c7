"""Search the subsets of a least-squares model: in NumPy, until the compiled search would pay."""

import sys
import time
from collections.abc import Generator

from leanfit.kernels import subset_layers
from leanfit.kernels.subset_problem import LOOSE, Found, Limits, Problem, States

# With so few loose terms NumPy takes milliseconds at worst.
_FEW_TERMS = 14
# About how long it takes to load the compiled search from disk, and to compile it.
_LOAD_SECONDS, _COMPILE_SECONDS = 0.3, 8.0
# One search must have run for this long in NumPy before it waits for the compiler.
_PATIENCE = 2.0

_numpy_seconds = 0.0  # over the life of the process, on searches that the compiled one could do


def search(
    problem: Problem, root: States, limits: Limits, deadline: float
) -> Generator[Found, None, None]:
    """Search below a node, and report after each stretch. It is for the caller to stop."""
    global _numpy_seconds
    stretches = subset_layers.search(problem, root, limits)
    if (root == LOOSE).sum() <= _FEW_TERMS:
        yield from stretches
        return
    started = time.monotonic()
    while not _is_time_to_switch(started, deadline):
        before = time.monotonic()
        if (found := next(stretches, None)) is None:
            return
        yield found
        _numpy_seconds += time.monotonic() - before
    from leanfit.kernels import subset_threads

    # It starts again from the root, but with the limits that NumPy has reached.
    yield from subset_threads.search(problem, root, limits)


def _is_time_to_switch(started: float, deadline: float) -> bool:
    now = time.monotonic()
    is_loaded = "leanfit.kernels.subset_tree" in sys.modules
    if not is_loaded and (_numpy_seconds < _LOAD_SECONDS or deadline - now < _LOAD_SECONDS):
        return False
    from leanfit.kernels.subset_tree import is_ready

    is_long = now - started >= _PATIENCE or _numpy_seconds > _COMPILE_SECONDS
    return (is_long and deadline - now > _COMPILE_SECONDS) or is_ready()
