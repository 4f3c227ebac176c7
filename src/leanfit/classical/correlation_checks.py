"""Whether one coefficient is a fair summary of some pairs."""

import numpy as np

from leanfit.classical.normality import normality_check
from leanfit.diagnostics.finding import Finding
from leanfit.display import number, percent
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import f_upper
from leanfit.numerics.rank_correlation import coded
from leanfit.prose.model import p_phrase

_FEWEST = 8
_LEAST_BEND = 0.02  # of the variation: a slighter curve does not mislead, however clear it is
_MOST_SWAY = 0.2  # what leaving out one pair may do to r


def pearson_checks(x: Floats, y: Floats, names: tuple[str, str]) -> list[Finding]:
    shapes = [
        normality_check(values, f"the values of `{name}`", len(values))
        for values, name in zip((x, y), names, strict=True)
    ]
    x, y = _unit(x), _unit(y)
    return [_linearity(x, y), *shapes, _influence(x, y)]


def rank_checks(x: Floats, y: Floats, names: tuple[str, str]) -> list[Finding]:
    codes = coded(x), coded(y)
    tied = [
        f"`{name}`" for name, each in zip(names, codes, strict=True) if len(each.sizes) < len(x)
    ]
    ties = Finding("ties", "ok", "There are no ties.")
    if tied:
        is_rough = len(x) < 10
        quality = "rough for so few pairs" if is_rough else "good enough for this many pairs"
        evidence = (
            f"Ties in {' and '.join(tied)} make the p-value an approximation, which is {quality}."
        )
        ties = Finding("ties", "doubtful" if is_rough else "ok", evidence)
    return [_steadiness(_unit(codes[0].ranks), _unit(codes[1].ranks)), ties]


def _unit(values: Floats) -> Floats:
    centred = values - values.mean()
    centred /= np.abs(centred).max()
    return np.asarray(centred / np.sqrt(centred @ centred))


@quiet
def _bend(x: Floats, y: Floats) -> tuple[float, float, bool]:
    """What a square term adds to r², its p-value, and whether the curve turns among the points."""
    square = x * x - 1 / len(x)
    overlap = square @ x
    square -= overlap * x
    r, length, product = float(x @ y), float(square @ square), float(square @ y)
    if length < 1e-12 / len(x) or 1 - r * r < 1e-12:  # Two values of x, or a perfect line.
        return 0.0, 1.0, False
    gain, df = product**2 / length, len(x) - 3
    low, high = np.quantile(x, [0.15, 0.85])
    turn = (overlap - np.divide(r * length, product)) / 2
    return (
        float(gain),
        float(f_upper(gain * df / max(1 - r * r - gain, 1e-300), 1, df)),
        bool(low < turn < high),
    )


def _linearity(x: Floats, y: Floats) -> Finding:
    if len(x) < _FEWEST:
        return Finding("linearity", "unchecked", "There are too few pairs to judge.")
    gain, p_value, turns = _bend(x, y)
    figures = f"A curve explains a further {percent(gain)} of the variation ({p_phrase(p_value)})."
    if p_value > 0.01 or gain < _LEAST_BEND:
        return Finding("linearity", "ok", figures)
    advice = "Fit the curve with `lm`." if turns else 'Try a transform, or `method="spearman"`.'
    return Finding("linearity", "doubtful", f"{figures} {advice}")


def _steadiness(x: Floats, y: Floats) -> Finding:
    if len(x) < _FEWEST:
        return Finding("one direction", "unchecked", "There are too few pairs to judge.")
    gain, p_value, turns = _bend(x, y)
    if p_value > 0.01 or gain < _LEAST_BEND or not turns:
        return Finding("one direction", "ok", "The trend shows no clear turn.")
    evidence = (
        f"The trend changes direction ({p_phrase(p_value)}), which a correlation misses. Fit a "
        "curve with `lm`."
    )
    return Finding("one direction", "doubtful", evidence)


@quiet
def _influence(x: Floats, y: Floats) -> Finding:
    n, r = len(x), float(x @ y)
    if n < _FEWEST:
        return Finding("outliers", "unchecked", "There are too few pairs to judge.")
    k = n / (n - 1)
    left = (1 - k * x * x) * (1 - k * y * y)
    without = np.where(left > 1e-12, (r - k * x * y) / np.sqrt(left), 0.0)
    farthest = float(without[np.abs(without - r).argmax()])
    evidence = (
        f"Leaving out the most influential pair takes r from {number(r, 2)} to "
        f"{number(farthest, 2)}."
    )
    if abs(farthest - r) <= max(_MOST_SWAY, 4 / n):
        return Finding("outliers", "ok", evidence)
    return Finding("outliers", "doubtful", f'{evidence} Check it, or use `method="spearman"`.')
