"""Write the Python that repeats an analysis, from the calls that its result remembers."""

import inspect
import json
import math
from collections import Counter
from typing import Any

import leanfit as lf
from leanfit.data.provenance import Source
from leanfit.errors import counted
from leanfit.results.origin import Absent, Origin

_WIDTH = 76
_FITS = ("lm", "glm", "aov", "model", "gam", "lme", "nls", "nlme", "loess", "tree", ".update")
_SEARCHES = ("select", "stepwise", "simplify", "best_subsets", "merge_levels")


class Script:
    """Gives each value that is not a literal one line and one name."""

    def __init__(self) -> None:
        self.lines = ["import leanfit as lf", ""]
        self.sources: list[Source] = []
        self.is_complete = True  # whether it runs as it stands
        self._names: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def expression(self, value: Any) -> str:
        match value:
            case Origin(function, (owner,), None):
                return self.expression(owner) + function
            case Origin(function):
                role = "fit" if function in _FITS else "best" if function in _SEARCHES else "result"
                return self._named(role, *self.call(value))
            case Source(function, name, options):
                if value not in self.sources:
                    self.sources.append(value)
                return self._named("data", *self.call(Origin(function, (name,), options)))
            case Absent():
                return self._stand_in(value)
            case list():
                return f"[{', '.join(map(self.expression, value))}]"
            case dict():
                pairs = (f"{self.expression(k)}: {self.expression(v)}" for k, v in value.items())
                return f"{{{', '.join(pairs)}}}"
        return _literal(value)

    def call(self, origin: Origin) -> tuple[str, list[str]]:
        """A call's function and arguments, without the options that were left as they come."""
        name, values, options = origin.function, origin.arguments, origin.keywords or {}
        if name.startswith("."):
            name, values = self.expression(values[0]) + name, values[1:]
        else:
            values, options = _plainest(getattr(lf, name), values, options)
            name = f"lf.{name}"
        arguments = [self.expression(value) for value in values]
        return name, arguments + [f"{k}={self.expression(v)}" for k, v in options.items()]

    def write(self, function: str, arguments: list[str], target: str = "") -> None:
        opening = f"{target} = {function}(" if target else f"{function}("
        line = f"{opening}{', '.join(arguments)})"
        if len(line) > _WIDTH:
            line = "\n".join([opening, *(f"    {argument}," for argument in arguments), ")"])
        self.lines.append(line)

    def _named(self, role: str, function: str, arguments: list[str]) -> str:
        key = f"{function}({arguments})"
        if key not in self._names:
            self.write(function, arguments, self._new_name(key, role))
        return self._names[key]

    def _stand_in(self, value: Absent) -> str:
        key, self.is_complete = repr(value), False
        if key not in self._names:
            size = map(counted, value.shape, ("row", "column"))
            note = ", ".join([f"your {value.kind}", *size])
            role = "data" if value.kind == "table" else value.kind
            self.lines.append(f"{self._new_name(key, role)} = ...  # {note}")
        return self._names[key]

    def _new_name(self, key: str, role: str) -> str:
        self._uses[role] += 1
        self._names[key] = role + (str(self._uses[role]) if self._uses[role] > 1 else "")
        return self._names[key]


def _plainest(
    function: Any, values: tuple[Any, ...], options: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Required arguments by position, and by name the others that differ from their defaults."""
    signature = inspect.signature(function)
    positional, named = list[Any](), dict[str, Any]()
    # What a test is about reads best without its name, as in `t_test("y ~ g", data)`.
    subjects = [name for name in list(signature.parameters)[:2] if name in ("x", "y")]
    for name, value in signature.bind(*values, **options).arguments.items():
        parameter = signature.parameters[name]
        is_subject = name in subjects[len(positional) :][:1] and value is not None
        is_required = parameter.default is parameter.empty
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += value
        elif parameter.kind is parameter.VAR_KEYWORD:
            named |= {option: given for option, given in value.items() if given is not None}
        elif is_subject or (is_required and parameter.kind is not parameter.KEYWORD_ONLY):
            positional.append(value)
        elif value != parameter.default:
            named[name] = value
    return tuple(positional), named


def _literal(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False) if value.isprintable() else repr(value)
    is_special = isinstance(value, float) and not math.isfinite(value)
    return f'float("{value}")' if is_special else repr(value)
