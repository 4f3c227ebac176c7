"""Columns that are computed from each other, whose correlations are therefore built in.

A sample of rows suggests each relation, and all the rows must then bear it out.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.ranks import midranks, starts_of_runs

_SAMPLED = 300
_SPARE_ROWS = 4  # beyond the columns, so that a perfect fit is no accident
_EXACT = 1e-5  # of a column's spread, which allows for 32-bit numbers
_CLOSE = 0.15  # of a column's spread: the most that rounding is taken to explain
_FEWEST_ROUNDED, _FEWEST_MONOTONE = 10, 20


class Relation(NamedTuple):
    kind: str  # "constant", "linear", "product" or "monotone"
    columns: tuple[int, ...]  # ascending, so the last is the likeliest to be the computed one


class _Guess(NamedTuple):
    """That a weighted sum of some columns is constant. The last weight is -1."""

    members: Ints
    weights: Floats


@quiet
def find_relations(columns: Sequence[Floats], n_present: Ints) -> list[Relation]:
    """Constant sums, sums and differences, products and ratios, and monotone transforms."""
    places, sample = _complete_sample(columns, n_present)
    if len(places) < 2 or sample.shape[1] <= _SPARE_ROWS:
        return []
    found: dict[tuple[int, ...], str] = {}
    for in_logs in (False, True):
        usable, values = _logs(sample) if in_logs else (np.arange(len(sample)), sample)
        for members, weights in _guesses(values):
            key = tuple(places[usable[members]].tolist())
            if key not in found and (kind := _confirm([columns[k] for k in key], weights, in_logs)):
                found[key] = kind
    for first, second in places[_monotone_guesses(sample)].tolist():
        if (first, second) not in found and _is_monotone(columns[first], columns[second]):
            found[first, second] = "monotone"
    return [Relation(kind, key) for key, kind in found.items()]


def _complete_sample(columns: Sequence[Floats], n_present: Ints) -> tuple[Ints, Floats]:
    """Some rows without gaps, of the columns that leave enough such rows and vary in them."""
    n, wanted = len(columns[0]), max(_SAMPLED, 2 * len(columns))
    rows = (
        np.arange(n) if n <= 10 * wanted else np.random.default_rng(0).choice(n, 10 * wanted, False)
    )
    sample = np.array([column[rows] for column in columns])
    is_kept, is_whole = n_present == n, np.ones(len(rows), dtype=bool)
    for place in (-n_present).argsort(kind="stable")[np.count_nonzero(is_kept) :].tolist():
        left = is_whole & ~np.isnan(sample[place])
        if np.count_nonzero(left) >= min(_FEWEST_MONOTONE, len(rows) / 2):
            is_kept[place], is_whole = True, left
    sample = sample[:, np.flatnonzero(is_whole)[:wanted]]
    places = np.flatnonzero(is_kept & (sample.max(axis=1) > sample.min(axis=1)))
    return places, sample[places]


def _logs(sample: Floats) -> tuple[Ints, Floats]:
    """The logs of the sizes, for the columns that are seldom zero and the rows where none is."""
    usable = np.flatnonzero((sample == 0).mean(axis=1) < 0.25)
    logs = np.log(np.abs(sample[usable]))
    logs = logs[:, np.isfinite(logs).all(axis=0)]
    varies = (logs != logs[:, :1]).any(axis=1)
    return usable[varies], logs[varies]


def _unit_rows(sample: Floats) -> tuple[Floats, Floats]:
    centred = sample - sample.mean(axis=1, keepdims=True)
    lengths = np.sqrt((centred * centred).sum(axis=1))
    return centred / lengths[:, None], lengths


def _guesses(sample: Floats) -> Iterator[_Guess]:
    width, n = sample.shape
    if width < 2 or n <= _SPARE_ROWS:
        return
    units, lengths = _unit_rows(sample)
    for members in _dependent_sets(units @ units.T, n):
        slopes = np.linalg.lstsq(units[members[:-1]].T, units[members[-1]])[0]
        yield _Guess(members, np.append(slopes * lengths[members[-1]] / lengths[members[:-1]], -1))
    if width + _SPARE_ROWS > n:
        # In so few rows any column is some mix of the others, so only plain sums can be told.
        yield from _plain_sums(units * lengths[:, None])
        yield _Guess(np.arange(width), np.full(width, -1.0))


def _dependent_sets(gram: Floats, n: int) -> Iterator[Ints]:
    """Each column that earlier ones all but determine, after those that it needs."""
    with suppress(np.linalg.LinAlgError):
        if np.linalg.cholesky(gram).diagonal().min() > _CLOSE:
            return
    size = min(len(gram), n - _SPARE_ROWS)
    inverse, inflation = np.zeros((size, size)), np.zeros(size)  # of the kept columns' factor
    kept: list[int] = []
    for column in range(len(gram)):
        k = len(kept)
        projection = inverse[:k, :k] @ gram[kept, column]
        slopes, left = projection @ inverse[:k, :k], max(1 - float(projection @ projection), 1e-14)
        variance = left / (n - 1 - k)
        if variance * (n - 1) < _CLOSE**2:
            needed = np.abs(slopes) > 4 * np.sqrt(variance * inflation[:k]) + _EXACT
            if needed.any():
                yield np.append(np.array(kept)[needed], column)
        if left > _EXACT**2 and k < size:
            inverse[k, : k + 1] = np.append(-slopes, 1) / np.sqrt(left)
            inflation += inverse[k] ** 2
            kept.append(column)


def _plain_sums(centred: Floats) -> Iterator[_Guess]:
    """A column that is the sum of two others is so in any one mix of the rows, which sorts."""
    marks, checks = np.random.default_rng(0).normal(size=(2, centred.shape[1])) @ centred.T
    order = marks.argsort()
    first, second = np.triu_indices(len(marks), 1)
    sums, slack = (
        marks[first] + marks[second],
        1e-9 * (np.abs(marks[first]) + np.abs(marks[second])),
    )
    third = order[np.minimum(marks[order].searchsorted(sums - slack), len(marks) - 1)]
    misses = np.abs(marks[third] - sums) + np.abs(checks[third] - checks[first] - checks[second])
    for hit in np.flatnonzero((misses < 100 * slack) & (third != first) & (third != second)):
        members = np.sort([first[hit], second[hit], third[hit]])
        weights = np.where(members == third[hit], -1.0, 1.0)
        yield _Guess(members, -weights * weights[-1])


def _confirm(columns: Sequence[Floats], weights: Floats, in_logs: bool) -> str:
    """The kind of relation if every row obeys it, exactly or to the decimals given, or else ""."""
    raw = np.array(columns)
    values = np.log(np.abs(raw)) if in_logs else raw
    if not (is_whole := np.isfinite(values).all(axis=0)).all():
        raw, values = raw[:, is_whole], values[:, is_whole]
    spread = values[-1].std()
    if not (weights @ values).std() < _EXACT * spread:
        weights = _simplified(weights, in_logs)
        is_two_readings = len(weights) == 2 and (in_logs or weights[0] != -1)
        if is_two_readings or not weights.all() or raw.shape[1] < _FEWEST_ROUNDED:
            return ""
        totals = weights @ values
        halves = np.array([[_half_unit(column)] for column in raw])
        slack = np.abs(weights) @ (halves / (np.abs(raw) - halves) if in_logs else halves) * 1.001
        if totals.std() > _CLOSE * spread or (totals - slack).max() > (totals + slack).min():
            return ""
    if in_logs:
        return "product" if len(weights) > 2 else "monotone"
    return "constant" if np.allclose(weights, -1, atol=1e-3) else "linear"


def _simplified(weights: Floats, in_logs: bool) -> Floats:
    """Rounded values can show only a simple relation: a mean, or whole and half weights."""
    count = len(weights) - 1
    if not in_logs and np.allclose(weights[:-1] * count, 1, atol=0.1):
        return np.append(np.full(count, 1 / count), -1)
    return np.asarray(np.rint(2 * weights) / 2)


def _half_unit(values: Floats) -> float:
    """The most that rounding to the decimals shown can have changed a value."""
    for decimals in range(7):
        scaled = values[:_SAMPLED] * 10**decimals
        if np.abs(scaled - np.rint(scaled)).max() < 1e-3:
            return 0.5 / 10.0**decimals
    return 0.0


def _monotone_guesses(sample: Floats) -> Ints:
    """Pairs whose ranks agree over many values, or of which one is exactly the other's log."""
    n_distinct = starts_of_runs(np.sort(sample, axis=1)).sum(axis=1)
    by_rank = _unit_rows(midranks(sample).values)[0] * (n_distinct >= _FEWEST_MONOTONE)[:, None]
    logs = _unit_rows(np.log(sample))[0] * (n_distinct > _SPARE_ROWS)[:, None]
    is_log = np.abs(logs @ _unit_rows(sample)[0].T) > 1 - _EXACT**2
    is_match = np.triu((np.abs(by_rank @ by_rank.T) > 0.99) | is_log | is_log.T, 1)
    seconds = np.flatnonzero(is_match.any(axis=0))
    return np.column_stack([is_match.argmax(axis=0)[seconds], seconds])


def _is_monotone(x: Floats, y: Floats) -> bool:
    """Whether no two rows disagree about the direction. Rounding may have tied some."""
    rows = ~np.isnan(x + y)
    x, y = x[rows], y[rows]
    if y[x.argmax()] < y[x.argmin()]:
        y = -y
    return bool((np.diff(y[np.lexsort((y, x))]) >= 0).all())
