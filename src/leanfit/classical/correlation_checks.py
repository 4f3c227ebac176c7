"""Whether one coefficient is a fair summary of some pairs."""

from typing import Any

import numpy as np

from leanfit.classical.sample_checks import (
    INDEPENDENCE,
    independence_check,
    normality_check,
)
from leanfit.classical.source import Source
from leanfit.diagnostics.finding import Finding, Limits, Verdict
from leanfit.display import percent
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import f_upper
from leanfit.numerics.rank_correlation import coded
from leanfit.prose.styles import sentences

_FEWEST = 8
_BEND = Limits(0.02, 0.1)  # of the variation: a slighter curve does not mislead, however clear
_USE_RANKS = 'Use `method="spearman"`.'
_SEVERITY = ("ok", "unchecked", "doubtful", "problem")
_MOST_SWAY = 0.2  # what leaving out one pair may do to r


def pearson_checks(x: Floats, y: Floats, names: tuple[str, str], source: Source) -> list[Finding]:
    shapes = [
        normality_check(values, f"The values of `{name}`", len(values), _USE_RANKS)
        for values, name in zip((x, y), names, strict=True)
    ]
    worst = max(shapes, key=lambda found: _SEVERITY.index(found.verdict))
    evidence = sentences(*dict.fromkeys(found.evidence for found in shapes))
    x, y = _unit(x), _unit(y)
    return [_linearity(x, y), worst._replace(evidence=evidence), _influence(x, y, source)]


def pair_independence(x: Floats, y: Floats, source: Source, order: Any) -> Finding:
    """Of the residuals about the straight line."""
    if order is None:
        return INDEPENDENCE
    x, y = _unit(x), _unit(y)
    return independence_check(source, y - (x @ y) * x, len(x) - 2, order)


def rank_checks(x: Floats, y: Floats, names: tuple[str, str]) -> list[Finding]:
    codes = coded(x), coded(y)
    tied = [
        f"`{name}`" for name, each in zip(names, codes, strict=True) if len(each.sizes) < len(x)
    ]
    ties = Finding("ties", "ok", "There are no ties.")
    if tied:
        is_rough = len(x) < 10
        quality = "rough for so few pairs" if is_rough else "good enough for this many pairs"
        evidence = f"Ties in {' and '.join(tied)} call for an approximation, which is {quality}."
        ties = Finding("ties", "ok", evidence)
        if is_rough:
            ties = ties._replace(verdict="doubtful", advice="Doubt a borderline result.")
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
    evidence = f"A curve explains a further {percent(gain)} of the variation."
    found = Finding("linearity", _BEND.verdict(gain, p_value), evidence, "", gain, p_value)
    advice = "Fit the curve with `lm`." if turns else f"{_USE_RANKS[:-1]}, or try a transform."
    return found._replace(advice=advice) if found.is_concern else found


def _steadiness(x: Floats, y: Floats) -> Finding:
    if len(x) < _FEWEST:
        return Finding("monotonicity", "unchecked", "There are too few pairs to judge.")
    gain, p_value, turns = _bend(x, y)
    if not turns or (verdict := _BEND.verdict(gain, p_value)) == "ok":
        return Finding("monotonicity", "ok", "The trend shows no clear turn.")
    evidence = "The trend changes direction, which a correlation misses."
    return Finding("monotonicity", verdict, evidence, "Fit a curve with `lm`.", gain, p_value)


@quiet
def _influence(x: Floats, y: Floats, source: Source) -> Finding:
    n, r = len(x), float(x @ y)
    if n < _FEWEST:
        return Finding("influence", "unchecked", "There are too few pairs to judge.")
    k = n / (n - 1)
    left = (1 - k * x * x) * (1 - k * y * y)
    without = np.where(left > 1e-12, (r - k * x * y) / np.sqrt(left), 0.0)
    place = int(np.abs(without - r).argmax())
    farthest, sway = float(without[place]), abs(float(without[place]) - r)
    evidence = (
        f"Row {source.row_label(place)} pulls most: without it, r goes from {r:z.2f} to "
        f"{farthest:z.2f}."
    )
    if sway <= max(_MOST_SWAY, 4 / n):
        return Finding("influence", "ok", evidence, statistic=sway)
    verdict: Verdict = "problem" if sway > max(2 * _MOST_SWAY, 8 / n) else "doubtful"
    return Finding("influence", verdict, evidence, f"Check that row. {_USE_RANKS}", sway)
