"""The only functions that a formula can call."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from leanfit.data.columns import Factor, from_booleans, is_missing, labelled, level_label
from leanfit.design import transforms
from leanfit.design.transforms import Transform, summarising
from leanfit.design.values import Value, numbers, one_column, truth
from leanfit.errors import LeanfitError, suggestion
from leanfit.numerics.arrays import Floats


def _elementwise(function: Callable[[Floats], Floats]) -> Callable[..., Value]:
    return lambda x: function(numbers(x))


def _log(x: Value, base: Value | None = None) -> Value:
    return np.log(numbers(x)) if base is None else np.log(numbers(x)) / np.log(numbers(base))


def _round(x: Value, digits: Value = 0.0) -> Value:
    unit = 10.0 ** numbers(digits)
    return np.asarray(np.round(numbers(x) * unit) / unit)


def _cbind(successes: Value, failures: Value) -> Value:
    return np.array(np.broadcast_arrays(*(one_column(numbers(x)) for x in (successes, failures))))


def _is_na(x: Value) -> Value:
    return from_booleans(is_missing(x if isinstance(x, Factor) else np.atleast_1d(numbers(x))))


def _ifelse(test: Value, yes: Value, no: Value) -> Value:
    condition = truth(test)
    if isinstance(yes, str) and isinstance(no, str):
        codes = np.where(np.isnan(condition), -1, condition).astype(int)
        return labelled(np.atleast_1d(codes), [level_label(no), level_label(yes)])
    return np.where(np.isnan(condition), np.nan, np.where(condition, numbers(yes), numbers(no)))


PLAIN: dict[str, Callable[..., Value]] = {
    "I": lambda x: x,
    "offset": lambda x: one_column(numbers(x)),
    "c": lambda first, *rest: (first, *rest),
    "cbind": _cbind,
    "log": _log,
    "round": _round,
    "ifelse": _ifelse,
    "is.na": _is_na,
    "pmin": lambda x, *rest: reduce(np.minimum, map(numbers, rest), numbers(x)),
    "pmax": lambda x, *rest: reduce(np.maximum, map(numbers, rest), numbers(x)),
    "logit": _elementwise(lambda p: np.log(p) - np.log1p(-p)),
    **{f"a{name}": _elementwise(getattr(np, f"arc{name}")) for name in ("sin", "cos", "tan")},
    "ceiling": _elementwise(np.ceil),
    **{
        function.__name__.replace("absolute", "abs"): _elementwise(function)
        for function in (
            *(np.log2, np.log10, np.log1p, np.exp, np.expm1, np.sqrt, np.abs, np.sign, np.floor),
            *(np.trunc, np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh),
        )
    },
}

RELABELLING: dict[str, Callable[..., Transform]] = {  # These learn only which values occur.
    "factor": transforms.factor,
    "as.factor": transforms.factor,
    "relevel": transforms.relevel,
    "merge": transforms.merge,
    "as.numeric": transforms.as_numeric,
}
LEARNING: dict[str, Callable[..., Transform]] = {
    "poly": transforms.poly,
    "scale": transforms.scale,
    **RELABELLING,
    "mean": summarising(lambda x: x.mean),
    "median": summarising(transforms.median),
    "sd": summarising(transforms.sd),
    "min": summarising(lambda x: x.low),
    "max": summarising(lambda x: x.high),
}

_ELSEWHERE = {"C": "factor", "ln": "log", "center": "scale", "standardize": "scale"}


def unlisted(name: str) -> LeanfitError:
    """The error for a function that is not among these."""
    known = [*PLAIN, *LEARNING]
    bare = _ELSEWHERE.get(name, name.rpartition(".")[2])
    hint = f"Write `{bare}`." if bare in known else suggestion(name, known)
    if name == "Q":
        hint = "Put the column's name between backquotes."
    if name == "s":
        return LeanfitError("A smooth can only be a term in the formula of `gam`.")
    if name in ("te", "ti", "t2", "bs", "ns", "lo"):
        hint = "For a smooth curve or surface, use `gam` with `s(x)` or `s(x, z)`."
    return LeanfitError(f"`{name}` is not a function that a formula can use. {hint}")
