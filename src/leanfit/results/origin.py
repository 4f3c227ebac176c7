"""Remember the call that made a result, so that a report can give the code that repeats it."""

from collections.abc import Callable, Iterable, Mapping
from functools import wraps
from os import PathLike, fspath
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

from leanfit.data import Chunks
from leanfit.data.file import File
from leanfit.data.provenance import source_of
from leanfit.errors import notes_on_data
from leanfit.results.base import Result

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")

_MOST_WRITTEN = 60  # items of a list or an array that are kept, to be written out
_LITERALS = (str, int, float, bool, type(None))


class Origin(NamedTuple):
    """A call, whose arguments are plain values, other origins, or stand-ins for large values."""

    function: str  # as "lm", or as ".update" for a method of the first argument
    arguments: tuple[Any, ...]
    keywords: dict[str, Any] | None  # None for an attribute, which is not called


class Absent(NamedTuple):
    """Stands for a value that is too large to keep."""

    kind: str
    shape: tuple[int, ...]
    identity: int


def recorded(function: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    """Have a public function or method leave its call on the result."""
    name = "." * ("." in function.__qualname__) + function.__name__

    @wraps(function)
    def recording(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Made:
        with notes_on_data() as notes:
            made = function(*arguments, **keywords)
        if isinstance(made, Result) and not any(made is given for given in arguments):
            if notes:
                made.__dict__["notes"] = tuple(dict.fromkeys([*notes, *made.notes]))
            made.__dict__["origin"] = origin = origin_of(name, arguments, keywords)
            if isinstance(model := made.__dict__.get("model"), Result):
                model.__dict__.setdefault("origin", Origin(".model", (origin,), None))
        return made

    return recording


def origin_of(function: str, arguments: Iterable[Any], keywords: Mapping[str, Any]) -> Origin:
    kept = {name: _kept(value) for name, value in keywords.items()}
    return Origin(function, tuple(map(_kept, arguments)), kept)


def _kept(value: Any) -> Any:
    if isinstance(value, str | PathLike):
        return source_of(text := str(fspath(value))) or text
    if type(value) in _LITERALS:
        return value
    if isinstance(value, Result):
        return value.origin or Absent("result", (), id(value))
    if isinstance(value, File):
        return value.source
    if hasattr(type(value), "columns"):
        shape = () if hasattr(value, "npartitions") else tuple(getattr(value, "shape", ()))
        return source_of(value) or Absent("table", shape, id(value))
    if isinstance(value, Chunks):
        return Absent("table", (value.n_rows, len(value.names)), id(value))
    if isinstance(value, Mapping):
        items = {_kept(key): _kept(item) for key, item in value.items()}
        is_whole = not any(isinstance(item, Absent) for item in items.values())
        return items if is_whole else Absent("table", (), id(value))
    if isinstance(value, np.generic) and type(value.item()) in _LITERALS:
        return value.item()
    if isinstance(value, np.ndarray) and value.size <= _MOST_WRITTEN:
        return _kept(value.tolist())
    if isinstance(value, list | tuple | range | set) and len(value) <= _MOST_WRITTEN:
        return [_kept(item) for item in value]
    return Absent("values", tuple(getattr(value, "shape", ())), id(value))
