"""What the eye sees in a scatter: its form, direction, strength, spread and unusual points."""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from leanfit.numerics.arrays import Floats, Ints, quiet

Form: TypeAlias = Literal[
    "too_few", "constant_x", "constant_y", "none", "line",
    "flattening", "steepening", "bent", "valley", "arch", "wave",
]  # fmt: skip

_FEWEST, _FEWEST_FOR_CURVE, _FEWEST_FOR_SPREAD = 5, 8, 25
_SAMPLE = 4000  # rows that settle the form; all rows are searched for unusual points
_PRICE = 7.0  # of one more parameter, in twice the log-likelihood: chance seldom pays it
_LEAST_BEND = 0.04  # the share of a line's unexplained variation that a curve must explain
_LEAST_TURN = 0.15  # a change of direction counts from this share of the curve's height
_LEAST_FAN = 2.0  # the ratio of the spreads in the outer thirds
_ROUND_OFF = 1e-9


@dataclass(frozen=True)
class Scatter:
    """Rows are places in the given arrays. All but `r_all` set the `lever` row aside."""

    n: int
    form: Form
    direction: int = 0  # 1 if y ends higher than it starts, and -1 if lower
    r: float = math.nan  # Pearson's, without the outliers if they are few
    r_all: float = math.nan
    strength: float = 0.0  # the correlation of y with its line or curve
    turn: float = math.nan  # the x at the foot of a valley or the top of an arch
    fan: int = 0  # 1 if the spread of y grows with x, and -1 if it shrinks
    clustered: bool = False
    outliers: tuple[int, ...] = ()  # far above or below the pattern, the farthest first
    n_outliers: int = 0
    lever: int | None = None  # a row so far out in x that it decides the correlation


class _Curve(NamedTuple):
    fitted: Floats
    leverage: Floats
    loss: float
    size: int


@quiet
def read_scatter(x: ArrayLike, y: ArrayLike) -> Scatter:
    """Describe the pairs in which both values are finite."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    places = np.flatnonzero(np.isfinite(xs) & np.isfinite(ys))
    if len(places) < len(xs):
        xs, ys = xs[places], ys[places]
    if len(xs) < _FEWEST or (lever := _lever(xs, ys)) is None:
        return _read(xs, ys, places)
    rest = _read(np.delete(xs, lever), np.delete(ys, lever), np.delete(places, lever))
    return replace(rest, n=len(xs), r_all=correlation(xs, ys), lever=int(places[lever]))


def _read(x: Floats, y: Floats, places: Ints) -> Scatter:
    n = len(x)
    if n > 1 and (_is_constant(x) or _is_constant(y)):
        return Scatter(n, "constant_x" if _is_constant(x) else "constant_y")
    if n < _FEWEST:
        return Scatter(n, "too_few")
    r_all = correlation(x, y)
    rows = np.arange(n) if n <= _SAMPLE else _sample(x, y)
    rows = rows[np.argsort(x[rows], kind="stable")]
    y = (y - y.mean()) / y.std()
    curve, spread, _ = _pattern(x[rows], y[rows])
    far = _outliers(x, y, rows, curve, spread)
    is_few = 0 < len(far) <= 3 and not _is_constant(np.delete(y, far))
    r = correlation(np.delete(x, far), np.delete(y, far)) if is_few else r_all
    if is_few:
        rows = rows[~np.isin(rows, far)]
    x, y = x[rows], y[rows]
    curve, spread, fan = _pattern(x, y)
    form, turn = _form(x, y, curve.fitted) if curve.size > 2 else ("line", math.nan)
    strength = abs(r) if form == "line" else abs(correlation(curve.fitted, y))
    # A line counts once it is about twice its standard error, and large enough to be seen.
    if form == "line" and not (abs(r) >= 0.1 and (n - 2) * r * r > 4.5 * (1 - r * r)):
        form = "none"
    rise = r if curve.size <= 2 else curve.fitted[-1] - curve.fitted[0]
    return Scatter(
        n, form, 0 if form == "none" else int(np.sign(rise)), r, r_all, strength, turn, fan,
        _is_clustered(x, y, (y - curve.fitted) / spread, form, strength),
        tuple(places[far[:3]].tolist()), len(far),
    )  # fmt: skip


def _sample(x: Floats, y: Floats) -> Ints:
    """Random rows, and those at the edges, so that a rare value is not taken for none."""
    edges = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
    return np.union1d(np.random.default_rng(0).integers(len(x), size=_SAMPLE), edges)


def _is_constant(values: Floats) -> bool:
    return bool(np.ptp(values) <= 1e-13 * abs(values[0]))


@quiet
def correlation(x: Floats, y: Floats) -> float:
    """Pearson's, or NaN if either variable is constant."""
    if _is_constant(x) or _is_constant(y):
        return math.nan
    x, y = x - x.mean(), y - y.mean()
    return float(np.clip(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y), -1, 1))


def _lever(x: Floats, y: Floats) -> int | None:
    """The row farthest out in x, if it stands apart and the correlation changes without it."""
    squares = (x - x.mean()) ** 2
    row = int(squares.argmax())
    if _is_constant(x) or _is_constant(y) or squares[row] < 0.4 * squares.sum():
        return None
    rest_x, rest_y = np.delete(x, row), np.delete(y, row)
    if np.abs(rest_x - x[row]).min() < np.ptp(rest_x):
        return None
    if _is_constant(rest_x) or _is_constant(rest_y):
        return row
    return row if abs(correlation(x, y) - correlation(rest_x, rest_y)) > 0.2 else None


def _pattern(x: Floats, y: Floats) -> tuple[_Curve, Floats, int]:
    """The curve through points sorted by x, the relative spread about it, and any fan."""
    even = np.ones(len(x))
    curve = _best_curve(x, y, even)
    misses = np.abs(y - curve.fitted)
    if len(x) < _FEWEST_FOR_SPREAD or misses.max() < _ROUND_OFF or _n_distinct(y) <= 2:
        return curve, even, 0
    cuts = x[len(x) // 3], x[-(len(x) // 3) - 1]
    ends = x <= cuts[0], x >= cuts[1]
    # Capping the misses keeps one wild point from passing for a fan.
    misses = np.minimum(misses, np.sort(misses)[-2 - len(x) // 100])
    first, last = (max(misses[end].mean(), _ROUND_OFF) for end in ends)
    error = 0.76 * math.sqrt(sum(1 / end.sum() for end in ends))  # of the log ratio, if normal
    if cuts[0] == cuts[1] or abs(math.log(last / first)) < max(math.log(_LEAST_FAN), 2.8 * error):
        return curve, even, 0
    slope, height = np.polyfit((x - x.mean()) / x.std(), misses, 1)
    spread = np.maximum(height + slope * (x - x.mean()) / x.std(), min(first, last))
    return _best_curve(x, y, spread), spread, 1 if last > first else -1


def _best_curve(x: Floats, y: Floats, spread: Floats) -> _Curve:
    """A line, unless one of a few curves is clearly closer to the points."""
    u, n = (x - x[0]) / (x[-1] - x[0]), len(x)
    line = _fitted([u], y, spread)
    if n < _FEWEST_FOR_CURVE or (n_distinct := _n_distinct(x)) < 3 or line.loss < n * _ROUND_OFF**2:
        return line
    # These only rise or only fall, so they cannot invent a turn as a parabola can.
    bends = [np.log(v + shift) for v in (u, 1 - u) for shift in (0.01, 0.1, 0.5)]
    bends += [np.exp(-rate * v) for v in (u, 1 - u) for rate in (2, 5, 15)]
    if x[0] > 0:
        bends += [np.log(x / x[0]), x[0] / x]
    curves = [_fitted([bend], y, spread)._replace(size=3) for bend in bends]
    curves.append(_fitted([u, u * u], y, spread))
    for pieces in (3, 5, 9):
        if n >= 8 * pieces and n_distinct > pieces:
            knots = np.unique(u[np.arange(pieces) * n // pieces])
            curves.append(_fitted([np.maximum(u - knot, 0) for knot in knots], y, spread))

    def cost(curve: _Curve) -> float:
        return (n - 4) * math.log(curve.loss + n * _ROUND_OFF**2) + _PRICE * curve.size

    best = min(curves, key=cost)
    departs = np.std(best.fitted - line.fitted) > 0.08 * np.std(best.fitted)
    is_better = cost(best) < cost(line) and best.loss < (1 - _LEAST_BEND) * line.loss
    return best if is_better and departs else line


def _fitted(columns: list[Floats], y: Floats, spread: Floats) -> _Curve:
    matrix = np.column_stack([np.ones(len(y)), *columns]) / spread[:, None]
    values, vectors = np.linalg.eigh(matrix.T @ matrix)
    is_kept = values > 1e-13 * values[-1]
    basis = matrix @ (vectors[:, is_kept] / np.sqrt(values[is_kept]))
    fitted = basis @ (basis.T @ (y / spread)) * spread
    loss = float(np.sum(((y - fitted) / spread) ** 2))
    return _Curve(fitted, np.einsum("ij,ij->i", basis, basis), loss, len(columns) + 1)


def _form(x: Floats, y: Floats, fitted: Floats) -> tuple[Form, float]:
    trim = len(x) // 100  # The ends of a curve rest on few points.
    if x[trim] < x[-1 - trim]:
        x, y, fitted = (each[trim : len(x) - trim] for each in (x, y, fitted))
    least = _LEAST_TURN * np.ptp(fitted)
    depth, height = (
        np.minimum(np.maximum.accumulate(v), np.maximum.accumulate(v[::-1])[::-1]) - v
        for v in (fitted, -fitted)
    )
    if depth.max() > least and height.max() > least:
        has_trend = abs(fitted[-1] - fitted[0]) > 0.5 * np.ptp(fitted)
        return "bent" if has_trend else "wave", math.nan
    if depth.max() > least and _turns_up(x, y, foot := float(x[depth.argmax()])):
        return "valley", foot
    if height.max() > least and _turns_up(x, -y, top := float(x[height.argmax()])):
        return "arch", top
    if max(depth.max(), height.max()) > least:  # The curve turns, but the points only level off.
        is_late = abs(fitted[0] - np.median(fitted)) > abs(fitted[-1] - np.median(fitted))
        return "flattening" if is_late else "steepening", math.nan
    first, middle, last = np.abs(np.diff(np.interp(np.linspace(x[0], x[-1], 4), x, fitted)))
    if middle > 1.5 * max(first, last) or 1.5 * middle < min(first, last):
        return "bent", math.nan
    return "flattening" if first > last else "steepening", math.nan


def _turns_up(x: Floats, y: Floats, foot: float) -> bool:
    """Whether the points bear out a valley. A parabola also turns where they merely level off."""
    sides = [(-x[x <= foot], y[x <= foot]), (x[x >= foot], y[x >= foot])]
    slopes = [(correlation(*side), len(side[0])) for side in sides]
    return all(r > 0 and (n - 2) * r * r > 2 * (1 - r * r) for r, n in slopes)


def _outliers(x: Floats, y: Floats, rows: Ints, curve: _Curve, spread: Floats) -> Ints:
    """Points farther from the curve than the farthest of so many normal errors should be."""
    df = len(rows) - curve.size - 1
    if df < 3 or curve.loss < len(rows) * _ROUND_OFF**2 or _n_distinct(y[rows]) <= 2:
        return np.empty(0, dtype=np.intp)
    if len(rows) == len(x):
        squares = np.empty(len(x))
        squares[rows] = ((y[rows] - curve.fitted) / spread) ** 2
        squares[rows] /= np.maximum(1 - curve.leverage, 1e-6)
        scale = np.maximum(curve.loss - squares, 1e-12 * curve.loss) / df
    else:
        knots = np.linspace(0, len(rows) - 1, 64).astype(np.intp)
        misses = y - np.interp(x, x[rows[knots]], curve.fitted[knots])
        squares = (misses / np.interp(x, x[rows[[0, -1]]], spread[[0, -1]])) ** 2
        scale = squares.mean()
    limit = max(-float(special.stdtrit(df, 0.01 / len(x))), 3.0)
    far = np.flatnonzero(squares > limit**2 * scale)
    return far[np.argsort(-squares[far])]


def _is_clustered(x: Floats, y: Floats, misses: Floats, form: Form, strength: float) -> bool:
    """Whether a thinly filled band parts the points: across x, along a line, or beside it."""
    varied_x, varied_y = _n_distinct(x) >= 20, _n_distinct(y) >= 20
    views = [x] if varied_x else []
    if varied_y and np.abs(misses).max() > 1e-6:
        views.append(misses)
        # Points close to a curve can pile up along the diagonal without forming clusters.
        if varied_x and (form == "line" or strength < 0.8):
            views.append(x / x.std() + np.sign(correlation(x, y)) * y / y.std())
    return any(map(has_gap, views))


def has_gap(values: Floats) -> bool:
    """Whether a histogram would show two humps with a clear dip between them."""
    low, high = np.quantile(values, [0.01, 0.99])
    if not low < high:
        return False
    counts = np.convolve(np.histogram(values, 24, (low, high))[0], np.ones(4), "valid")
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    is_clear = peaks - counts > 3.3 * np.sqrt(peaks + counts)
    return bool((is_clear & (counts < 0.5 * peaks) & (peaks > 0.08 * len(values))).any())


def _n_distinct(values: Floats) -> int:
    return len(np.unique(values))
