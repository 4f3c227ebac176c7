"""Functions that learn from the data. Each returns a frozen transform of its first argument."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from leanfit.data.columns import Factor, as_factor, labelled, level_label
from leanfit.design.digest import Digest
from leanfit.design.values import Value, numbers
from leanfit.errors import LeanfitError, suggestion

Transform: TypeAlias = Callable[[Value], Value]
Learned: TypeAlias = dict[str, Transform]  # by the label of each call

MAX_DEGREE = 30


@dataclass(frozen=True)
class Summary:
    value: float

    def __call__(self, x: Value) -> Value:
        return self.value


def summarising(statistic: Callable[[Digest], Any]) -> Callable[..., Transform]:
    """A learner for `mean(x)` and its like, which always pass over missing values."""

    def learn(x: Value | Digest, na_rm: Value = True) -> Transform:
        return Summary(float(statistic(_finite(x))))

    return learn


def sd(x: Digest) -> float:
    return float(np.sqrt(np.divide(x.squares_about(x.mean), x.count - 1)))


def median(x: Digest) -> float:
    if x.weights is not None:
        raise LeanfitError(
            "A median cannot be learned from streamed rows. Write its value instead."
        )
    return float(np.median(x.values))


@dataclass(frozen=True)
class Scaling:
    centre: float
    spread: float

    def __call__(self, x: Value) -> Value:
        return (numbers(x) - self.centre) / self.spread


def scale(x: Value | Digest, center: Value = True, scale: Value = True) -> Transform:
    values = _finite(x)
    centre = values.mean if center is True else _single(center, "center")
    if scale is True:
        spread = float(np.sqrt(values.squares_about(centre) / max(1, values.count - 1)))
    else:
        spread = 1.0 if scale is False else _single(scale, "scale")
    if not spread or (center is True and scale is True and values.low == values.high):
        raise LeanfitError("A constant cannot be scaled.")
    if np.isinf(spread):
        raise LeanfitError("The values are too large to square. Divide them by a constant first.")
    return Scaling(centre, spread)


@dataclass(frozen=True)
class Powers:
    degree: int

    def __call__(self, x: Value) -> Value:
        return np.array([numbers(x) ** power for power in range(1, self.degree + 1)])


@dataclass(frozen=True)
class OrthogonalPolynomials:
    """Forsythe's three-term recurrence, for columns of unit length on the data that it learned."""

    origin: float
    centres: tuple[float, ...]
    lengths: tuple[float, ...]

    def __call__(self, x: Value) -> Value:
        values = numbers(x) - self.origin
        columns = [np.zeros_like(values), np.full_like(values, 1 / self.lengths[0])]
        for centre, before, length in zip(
            self.centres, self.lengths, self.lengths[1:], strict=False
        ):
            columns.append(((values - centre) * columns[-1] - before * columns[-2]) / length)
        return np.array(columns[2:])


def poly(x: Value | Digest, degree: Value = 1.0, raw: Value = False) -> Transform:
    order = _single(degree, "degree")
    if not order.is_integer() or not 1 <= order <= MAX_DEGREE:
        raise LeanfitError(f"The degree must be a whole number from 1 to {MAX_DEGREE}.")
    values = (digest := _finite(x)).values
    if _single(raw, "raw"):
        return Powers(int(order))
    if len(np.unique(values[:1000])) <= order and (distinct := len(np.unique(values))) <= order:
        raise LeanfitError(f"The degree must be below the number of distinct values, {distinct}.")
    origin, centres, lengths = digest.recurrence(int(order))
    return OrthogonalPolynomials(origin, tuple(centres), tuple(lengths))


@dataclass(frozen=True)
class Relabelling:
    """Rename levels and set their order. A level that is new stays, for prediction to refuse."""

    names: Mapping[str, str]
    ordered: bool = False

    def __call__(self, x: Value) -> Value:
        old = _factor(x)
        labels = [self.names.get(level, level) for level in old.levels]
        levels = list(dict.fromkeys([*self.names.values(), *labels]))
        return labelled(old.codes, labels, levels, self.ordered)


def factor(
    x: Value, levels: Value | None = None, labels: Value | None = None, ordered: Value = False
) -> Transform:
    old = _factor(x)
    order = old.levels if levels is None else _labels(levels)
    if levels is not None and (unlisted := sorted(set(old.used_levels()) - set(order))):
        raise LeanfitError(f"`levels` leaves out `{unlisted[0]}`. List it, or use `subset`.")
    names = order if labels is None else _labels(labels)
    if len(names) != len(order):
        raise LeanfitError(f"`labels` needs one name for each of the {len(order)} levels.")
    return Relabelling(dict(zip(order, names, strict=True)), ordered is True or old.ordered)


def relevel(x: Value, ref: Value) -> Transform:
    levels = _factor(x).levels
    first = _known(_labels(ref), levels)
    return Relabelling({level: level for level in (*first, *levels)})


def merge(x: Value, *groups: Value) -> Transform:
    """`merge(soil, c("clay", "loam"))` makes one level, "clay+loam", of the two."""
    names = {level: level for level in _factor(x).levels}
    for group in groups:
        members = _known(_labels(group), tuple(names))
        joined = "+".join(members)
        while len(members) > 1 and joined in names.values():
            joined += "'"  # Another level has that name, as a treatment "A+B" beside A and B does.
        names |= dict.fromkeys(members, joined)
    return Relabelling(names)


@dataclass(frozen=True)
class Scoring:
    scores: Mapping[str, float]

    def __call__(self, x: Value) -> Value:
        if not isinstance(x, Factor):
            return numbers(x)
        _known(x.used_levels(), tuple(self.scores))
        scores = [*(self.scores.get(level, np.nan) for level in x.levels), np.nan]
        return np.take(scores, x.codes)


def as_numeric(x: Value) -> Transform:
    """Levels that are numbers keep their values. Other levels count from 1, and booleans from 0."""
    if not isinstance(x, Factor):
        return Scoring({})
    try:
        return Scoring({level: float(level) for level in x.levels})
    except ValueError:
        if not (x.ordered or x.is_boolean):
            raise LeanfitError(
                "These levels are not all numbers, and have no order to count them in. "
                "Give one with `factor(x, levels = c(...), ordered = TRUE)`."
            ) from None
        return Scoring({level: float(n) for n, level in enumerate(x.levels, not x.is_boolean)})


def _finite(x: Value | Digest) -> Digest:
    if isinstance(x, Digest):
        return x
    values = numbers(x)
    if values.ndim != 1:
        raise LeanfitError("The first argument must be one column.")
    is_finite = np.isfinite(values)
    if not is_finite.any():
        raise LeanfitError("The first argument has no finite values.")
    return Digest(values if is_finite.all() else values[is_finite])


def _single(value: Value, name: str) -> float:
    number = numbers(value)
    if number.ndim:
        raise LeanfitError(f"`{name}` must be one number, not a column.")
    return float(number)


def _factor(x: Value) -> Factor:
    if isinstance(x, Factor) or (isinstance(x, np.ndarray) and x.ndim == 1):
        return as_factor(x)
    raise LeanfitError("The first argument must be one column.")


def _labels(value: Value) -> tuple[str, ...]:
    items = value if isinstance(value, tuple) else (value,)
    if any(isinstance(item, Factor | tuple) or np.ndim(item) for item in items):
        raise LeanfitError('Name levels in quotation marks, as in `"a"` or `c("a", "b")`.')
    return tuple(level_label(item[()] if isinstance(item, np.ndarray) else item) for item in items)


def _known(labels: tuple[str, ...], levels: tuple[str, ...]) -> tuple[str, ...]:
    known = set(levels)
    for label in labels:
        if label not in known:
            raise LeanfitError(f"There is no level `{label}`. {suggestion(label, levels)}")
    return labels
