"""Names for the kinds of array, and two habits that all layers share."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Bools: TypeAlias = NDArray[np.bool_]
# One number or an array of them: the same statistic serves one model or a thousand.
Numbers: TypeAlias = Any

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Array = TypeVar("_Array", bound=NDArray[Any])


def quiet(function: _Function) -> _Function:
    """Let 0/0 be NaN without a warning, in a function that accounts for it."""
    return np.errstate(all="ignore")(function)


def frozen(array: _Array) -> _Array:
    """The array, made read-only so that a result can hand it out."""
    array.flags.writeable = False
    return array
