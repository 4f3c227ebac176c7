"""Import Rich, which draws the terminal's colours, without a trace on the user's program."""

import random
from functools import cache
from importlib import import_module


@cache
def load_rich() -> None:
    """Its styles draw from `random` on import, which would shift a sequence that was seeded."""
    state = random.getstate()
    import_module("rich.style")
    random.setstate(state)
