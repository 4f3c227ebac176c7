"""Tables of counts with fixed margins: their exact distributions, and the odds ratio."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.references import Exact

_MOST_TABLES = 1_500_000  # partly filled tables, at any one time
_MOST_WORK = 6_000_000
_MOST_BARS = 100
TIE = 1e-7  # Tables whose chances differ by a smaller share than this are equally likely.


@dataclass(frozen=True, eq=False)
class Lumpy(Exact):
    """An exact distribution whose values may be too many, or too uneven, to draw one by one."""

    def curve(self, low: float, high: float) -> tuple[Floats, Floats]:
        values, chances = super().curve(low, high)
        if np.count_nonzero(is_seen := chances > 1e-9 * chances.max()) > 1:
            values, chances = values[is_seen], chances[is_seen]
        if len(values) <= _MOST_BARS or (np.diff(values) == 1).all():
            return values, chances
        heights, edges = np.histogram(values, 60, weights=chances)
        return (edges[1:] + edges[:-1]) / 2, heights


def first_cell_distribution(table: Floats) -> Lumpy:
    """The hypergeometric distribution of a 2 × 2 table's first cell, wherever it is not zero."""
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    values, logs = _window(table, expected)
    chances = np.exp(logs - logs.max())
    return Lumpy(values, chances / chances.sum())


def _window(table: Floats, centre: Floats) -> tuple[Floats, Floats]:
    """The first cell's values near those of `centre`, and their log chances up to a constant."""
    a, b, c, d = table.ravel().tolist()
    reach = 40 / float((1 / (centre + 1)).sum()) ** 0.5 + 500  # Past this, chances underflow.
    first, last = max(a - min(a, d), centre[0, 0] - reach), min(a + min(b, c), centre[0, 0] + reach)
    values = np.arange(int(first), int(last) + 1.0)
    k = values[1:]
    logs = np.zeros(len(values))
    logs[1:] = np.log((a + b + 1 - k) * (a + c + 1 - k) / (k * (d - a + k))).cumsum()
    return values, logs


def two_sided(distribution: Exact, value: float, alpha: float) -> tuple[float, float, float]:
    """The chance of a value no likelier than this, and the critical values on either side."""
    values, chances = distribution.values, distribution.chances
    ordered = np.sort(chances)
    p_values = ordered.cumsum()[ordered.searchsorted(chances * (1 + TIE), "right") - 1]
    rejected, mode = values[p_values <= alpha], values[chances.argmax()]
    lower, upper = rejected[rejected < mode], rejected[rejected > mode]
    return (
        min(float(p_values[values == value].sum()), 1.0),
        float(lower[-1]) if len(lower) else np.nan,
        float(upper[0]) if len(upper) else np.nan,
    )


def conditional_odds_ratio(table: Floats, tail: float) -> tuple[float, float, float]:
    """The conditional maximum likelihood estimate, and exact limits that each leave out `tail`."""
    values, logs = _window(table, table)
    shifts = values - table[0, 0]
    at = int(-shifts[0])
    rough = float(np.log(table + 0.5).ravel() @ [1, -1, -1, 1])
    margin = -special.ndtri(tail) * float((1 / (table + 0.5)).sum()) ** 0.5

    def weights(log_ratio: float) -> Floats:
        tilted = logs + log_ratio * shifts
        return np.asarray(np.exp(tilted - tilted.max()))

    def mean_step(log_ratio: float) -> float:
        chances = weights(log_ratio)
        total, moments = chances.sum(), chances * shifts
        mean = moments.sum() / total
        return float(-mean / (moments @ shifts / total - mean**2))

    def limit(side: slice, start: float) -> float:
        def step(log_ratio: float) -> float:
            chances = weights(log_ratio)
            part, total = chances[side].sum(), chances.sum()
            slope = chances[side] @ shifts[side] / part - chances @ shifts / total
            return float(np.log(tail * total / part) / slope)

        return _newton(step, start)

    is_least, is_most = at == 0, at == len(values) - 1
    return (
        0.0 if is_least else np.inf if is_most else _newton(mean_step, rough),
        0.0 if is_least else limit(slice(at, None), rough - margin),
        np.inf if is_most else limit(slice(at + 1), rough + margin),
    )


def _newton(step: Callable[[float], float], log_ratio: float) -> float:
    for _ in range(200):
        move = min(max(step(log_ratio), -1.0), 1.0)
        log_ratio += move
        if abs(move) < 1e-7:  # The error is then near the square of this.
            break
    return float(np.exp(log_ratio))


def freeman_halton(table: Floats, log_factorials: Floats) -> Floats:
    """-2 log of a table's chance, scaled to be near chi-square, from its cells' log factorials."""
    (r, c), n = table.shape, table.sum()
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    margins = special.gammaln(rows + 1).sum() + special.gammaln(columns + 1).sum()
    scale = (r - 1) * (c - 1) * np.log(2 * np.pi) - (r * c - 1) * np.log(n)
    scale += (c - 1) * np.log(rows).sum() + (r - 1) * np.log(columns).sum()
    return np.asarray(2 * (log_factorials + special.gammaln(n + 1) - margins) - scale)


def every_table(table: Floats) -> tuple[Floats, Floats] | None:
    """Each sum of log factorials that these margins allow, with its chance, or None if too many.

    Tables are filled a cell at a time. After each column, those with the same sum so far and the
    same totals left to place are one node, as in Mehta and Patel's network.
    """
    table = table if table.shape[0] <= table.shape[1] else table.T
    if table.sum() > _MOST_TABLES:
        return None
    columns = np.sort(table.sum(axis=0)).astype(np.intp).tolist()
    left = np.sort(table.sum(axis=1)).astype(np.intp)[:, None]
    log_factorial = special.gammaln(np.arange(left.max() + 1) + 1.0)
    sums, log_ways, work = np.zeros(1), np.zeros(1), 0
    for place, total in enumerate(columns[:-1]):
        if place:
            left, sums, log_ways = _merged(left, sums, log_ways)
        needed = np.full(len(sums), total)
        for row in range(len(left)):
            cell = np.maximum(needed - left[row + 1 :].sum(axis=0), 0)
            if row < len(left) - 1:
                choices = np.minimum(needed, left[row]) - cell + 1
                count = int(choices.sum())
                if count > _MOST_TABLES or (work := work + count * len(left) // 2) > _MOST_WORK:
                    return None
                cell = np.arange(count) + (cell + choices - choices.cumsum()).repeat(choices)
                left, needed = left.repeat(choices, axis=1), needed.repeat(choices)
                sums, log_ways = sums.repeat(choices), log_ways.repeat(choices)
            left[row] -= cell
            needed -= cell
            sums += log_factorial[cell]
    sums += log_factorial[left].sum(axis=0)
    logs = log_ways - sums
    chances = np.exp(logs - logs.max())
    return sums, chances / chances.sum()


def _merged(left: Ints, sums: Floats, log_ways: Floats) -> tuple[Ints, Floats, Floats]:
    left = np.sort(left, axis=0)
    order = np.lexsort((sums, *left))
    left, sums = left[:, order], sums[order]
    is_new = (left[:, 1:] != left[:, :-1]).any(axis=0) | (sums[1:] - sums[:-1] > 1e-11)
    starts = np.flatnonzero(np.append(True, is_new))
    return left[:, starts], sums[starts], np.logaddexp.reduceat(log_ways[order], starts)


def random_tables(table: Floats, count: int, seed: int) -> Floats:
    """The sums of log factorials of random tables with these margins."""
    random, sums = np.random.default_rng(seed), np.zeros(count)
    table = table if table.shape[0] <= table.shape[1] else table.T
    left = table.sum(axis=1).astype(np.int64)[:, None].repeat(count, axis=1)
    for total in table.sum(axis=0)[:-1].tolist():
        needed, below = np.full(count, int(total)), left.sum(axis=0)
        for row in left:
            below -= row
            cell = random.hypergeometric(row, below, needed) if below.any() else needed.copy()
            row -= cell
            needed -= cell
            sums += special.gammaln(cell + 1)
    return np.asarray(sums + special.gammaln(left + 1).sum(axis=0))


def pooled(sums: Floats, chances: Floats) -> tuple[Floats, Floats]:
    """Sums in ascending order, with the chances of those that tie added together."""
    order = sums.argsort()
    sums = sums[order]
    starts = np.flatnonzero(np.append(True, np.diff(sums) > 1e-10))
    return sums[starts], np.add.reduceat(chances[order], starts)


def noncentrality_limits(statistic: float, df: int, tail: float) -> tuple[float, float]:
    """Limits for the noncentrality of a chi-square, which each leave out `tail`."""
    if statistic > 1e6:  # The exact search is slow here, and the root is all but normal.
        root, margin = max(statistic - df, 0) ** 0.5, -float(special.ndtri(tail))
        return max(root - margin, 0) ** 2, (root + margin) ** 2
    central = special.chdtr(df, statistic)
    low, high = (
        float(special.chndtrinc(statistic, df, below)) if central > below else 0.0
        for below in (1 - tail, tail)
    )
    return low, high
