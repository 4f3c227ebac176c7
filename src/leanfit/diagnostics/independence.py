"""Whether each residual resembles the one before it."""

import math
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import Finding, Limits, too_few
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.distributions import t_two_sided

# Of the correlation. Along a trend, these leave standard errors 10% and 27% too small.
_LIMITS = Limits(0.1, 0.3)
_METHOD = "Durbin-Watson"


class Order(NamedTuple):
    """A sequence that the user has declared."""

    rows: Ints  # positions among the residuals, from first to last
    name: str  # as in "the order of `day`"


def independence(
    residuals: Floats, df: float, order: Order | None, basis: Floats | None = None
) -> Finding:
    """Durbin and Watson's test, two-sided. Without an order it gives only the statistic.

    `basis` holds the model's orthonormal columns as rows, which give the statistic's exact mean
    and variance. Without it, the test allows for the most that a fit could shift that mean.
    """
    ordered = residuals if order is None else residuals[order.rows]
    n, steps, total = len(ordered), np.diff(ordered), float(ordered @ ordered)
    statistic = float(steps @ steps) / total if total > 0 else math.nan
    found = Finding("independence", "unchecked", "", statistic=statistic, method=_METHOD)
    if order is None:
        evidence = "This rests on how the data were gathered. If in sequence, give `order=`."
        return found._replace(evidence=evidence)
    if df < 3 or n < 4 or not total > 0:
        return found._replace(evidence=too_few(df))
    if basis is not None and n == len(residuals):
        mean, variance = _moments(basis[:, order.rows])
    else:
        reach = 2 * (len(residuals) - df) / n
        mean, variance = min(max(statistic, 2 - reach), 2 + reach), 4 / n
    p_value = float(t_two_sided((statistic - mean) / math.sqrt(variance), math.inf))
    correlation = float(ordered[1:] @ ordered[:-1]) / total
    # One large residual at either end lowers the statistic too, but is no correlation.
    verdict = _LIMITS.verdict(abs(correlation - (1 - mean / 2)), p_value, df)
    found = found._replace(verdict=verdict, p_value=p_value)
    if verdict == "unchecked":
        return found._replace(evidence=too_few(df))
    evidence = f"In {order.name}, neighbouring residuals have a correlation of {correlation:z.2f}."
    if verdict == "ok":
        return found._replace(evidence=evidence)
    if statistic < mean:
        advice = (
            "The standard errors are likely to be too small. Add a term for the trend or season, "
            "or the previous row's response as a predictor."
        )
    else:
        advice = (
            "The standard errors are unreliable. Residuals that alternate suggest a response that "
            "was differenced: if so, model its level."
        )
    return found._replace(evidence=evidence, advice=advice)


def _moments(basis: Floats) -> tuple[float, float]:
    """The statistic's mean and variance for independent normal errors."""
    rank, n = basis.shape
    steps = np.diff(basis)
    inner, bends = steps @ steps.T, np.diff(steps, prepend=0.0, append=0.0)
    first = 2 * (n - 1) - np.trace(inner)
    second = 2 * (3 * n - 4) - 2 * np.vdot(bends, bends) + np.vdot(inner, inner)
    df = n - rank
    return float(first / df), max(float(2 * (second - first**2 / df) / (df * (df + 2))), 1e-12)
