"""`plot_distribution`: a test's reference distribution, with its rejection region."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from leanfit.charts.distributions import critical_values, null_curve
from leanfit.charts.figure import Figure
from leanfit.charts.style import footnote, label, panels
from leanfit.classical.outcome import Question, Statistic, question, refer
from leanfit.display import number
from leanfit.errors import (
    LeanfitError,
    quoted,
    require_choice,
    require_count,
    require_number,
    require_probability,
)
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import ChiSquare, Exact, FisherF, Normal, Reference, StudentT
from leanfit.prose.styles import p_phrase

_LARGEST_COUNT = 10**8
_FAINT_TAIL = 0.0005  # the curve stops where so little lies beyond


class _Named(NamedTuple):
    reference: Reference
    symbol: str
    title: str
    alternative: str = "two-sided"


def plot_distribution(
    name: str,
    df: float | Sequence[float] | None = None,
    *,
    statistic: float | None = None,
    alpha: float = 0.05,
    alternative: str | None = None,
    mean: float | None = None,
    sd: float | None = None,
    n: int | None = None,
    p: float | None = None,
) -> Figure:
    """Draw a distribution, shaded where a test at level `alpha` rejects.

    Args:
        name: `"normal"` (with `mean` and `sd`, by default 0 and 1), `"t"`, `"chi-square"` or `"F"`
            (with `df`), `"binomial"` (with `n` and `p`) or `"poisson"` (with `mean`).
        df: The degrees of freedom; for F, a pair.
        statistic: An observed value, which is marked and given its p-value.
        alternative: `"two-sided"`, `"less"` or `"greater"`. The default is `"greater"` for
            chi-square and F, and otherwise `"two-sided"`.
    """
    named = _distribution(name, {"df": df, "mean": mean, "sd": sd, "n": n, "p": p})
    asked = question(alpha, named.alternative if alternative is None else alternative)
    value = math.nan if statistic is None else require_number("statistic", statistic)
    if isinstance(named.reference, Exact) and statistic is not None and value % 1:
        raise LeanfitError(f"`statistic` is a count here, so it must be whole, not {statistic!r}.")
    test = refer(named.symbol, 0.0 if statistic is None else value, named.reference, asked)
    figure, (axes,) = panels(1)
    x, density = named.reference.curve(*_span(named.reference, asked, value))
    is_shown = null_curve(axes, x, density, value, test.low, test.high)
    critical_values(axes, {at: _say(at) for at in (test.low, test.high) if not math.isnan(at)})
    height = "Probability" if isinstance(named.reference, Exact) else "Density"
    label(axes, named.symbol, height, named.title)
    observed = ""
    if statistic is not None:
        beyond = "" if is_shown else ", beyond the chart"
        observed = f"Line: {named.symbol} = {_say(value)}{beyond}; {p_phrase(test.p_value)}"
    footnote(axes, _region(test, asked), observed)
    return figure


def _distribution(name: str, arguments: dict[str, Any]) -> _Named:
    spelt = "".join(filter(str.isalnum, str(name).casefold()))
    name = require_choice("name", _SPELLINGS.get(spelt, name), _DISTRIBUTIONS)
    build, takes = _DISTRIBUTIONS[name]
    given = {key: value for key, value in arguments.items() if value is not None}
    if stray := [key for key in given if key not in takes]:
        raise LeanfitError(f"The {name} distribution takes {quoted(takes)}, not {quoted(stray)}.")
    if name != "normal" and (absent := [key for key in takes if key not in given]):
        raise LeanfitError(f"The {name} distribution needs {quoted(absent)}.")
    return build(**given)


def _normal(mean: float = 0.0, sd: float = 1.0) -> _Named:
    reference = Normal(require_number("mean", mean), _positive("sd", sd))
    if (mean, sd) == (0, 1):
        return _Named(reference, "z", "Standard normal distribution")
    return _Named(reference, "x", f"Normal distribution, mean {mean:g} and SD {sd:g}")


def _t(df: float) -> _Named:
    return _Named(StudentT(_positive("df", df)), "t", f"t distribution with {number(df)} df")


def _chi_square(df: float) -> _Named:
    reference = ChiSquare(_positive("df", df))
    return _Named(reference, "χ²", f"Chi-square distribution with {number(df)} df", "greater")


def _f(df: Sequence[float]) -> _Named:
    if not isinstance(df, tuple | list | np.ndarray) or len(df) != 2:
        raise LeanfitError(f"F has two degrees of freedom, as in `df=(3, 20)`, not {df!r}.")
    first, second = (_positive("df", each) for each in df)
    title = f"F distribution with {number(first)} and {number(second)} df"
    return _Named(FisherF(first, second), "F", title, "greater")


def _binomial(n: int, p: float) -> _Named:
    n, p = require_count("n", n, 1), require_probability("p", p)
    counts = _likely_counts(n * p, n * p * (1 - p), n)
    logs = counts * math.log(p) + (n - counts) * math.log1p(-p)
    logs -= special.betaln(counts + 1, n - counts + 1) + math.log(n + 1)
    title = f"Binomial distribution, n = {n:,} and p = {p:g}"
    return _Named(Exact(counts, np.exp(logs)), "Successes", title)


def _poisson(mean: float) -> _Named:
    mean = _positive("mean", mean)
    counts = _likely_counts(mean, mean, math.inf)
    chances = np.exp(counts * math.log(mean) - mean - special.gammaln(counts + 1))
    return _Named(Exact(counts, chances), "Count", f"Poisson distribution, mean {mean:g}")


_DISTRIBUTIONS: dict[str, tuple[Callable[..., _Named], tuple[str, ...]]] = {
    "normal": (_normal, ("mean", "sd")),
    "t": (_t, ("df",)),
    "chi-square": (_chi_square, ("df",)),
    "F": (_f, ("df",)),
    "binomial": (_binomial, ("n", "p")),
    "poisson": (_poisson, ("mean",)),
}
_SPELLINGS = {
    **dict.fromkeys(("z", "norm", "gaussian"), "normal"),
    **dict.fromkeys(("chisq", "chi2", "chisquare", "chisquared"), "chi-square"),
}


def _positive(argument: str, value: object) -> float:
    if (checked := require_number(argument, value)) <= 0:
        raise LeanfitError(f"`{argument}` must be above zero, not {value!r}.")
    return checked


def _likely_counts(mean: float, variance: float, most: float) -> Floats:
    """Beyond these, the chances are too small to change a sum."""
    if variance > _LARGEST_COUNT:
        raise LeanfitError('Counts this large are drawn as "normal", with their `mean` and `sd`.')
    reach = 12 * math.sqrt(variance) + 40
    return np.arange(max(math.floor(mean - reach), 0), min(mean + reach, most) + 0.5, dtype=float)


def _span(reference: Reference, asked: Question, value: float) -> tuple[float, float]:
    """Both tails and the statistic, but not so much of a long tail that the hump is lost."""
    tail = min(asked.tail, 0.025)
    if isinstance(reference, Exact):
        likely = reference.values[
            reference.chances > min(tail, _FAINT_TAIL) * reference.chances.max() / 2
        ]
        low, high = float(likely[0]) - 1, float(likely[-1]) + 1
    else:
        middle = reference.high(0.5)
        low, high = (
            middle
            + min(end(min(tail / 4, _FAINT_TAIL)) - middle, 2 * (end(tail) - middle), key=abs)
            for end in (reference.low, reference.high)
        )
    if not math.isfinite(width := high - low) or not width:
        raise LeanfitError(
            "This distribution is too wide or too narrow to draw. Check its numbers."
        )
    if low - width <= value <= high + width:
        low, high = min(low, value - width / 20), max(high, value + width / 20)
    if isinstance(reference, ChiSquare | FisherF) and low < width / 4:
        low = 0.0
    return low, high


def _region(test: Statistic, asked: Question) -> str:
    ends = ((test.low, "≤"), (test.high, "≥"))
    sides = [f"{test.symbol} {sign} {_say(at)}" for at, sign in ends if not math.isnan(at)]
    if not sides:
        return f"No outcome is rare enough to reject at α = {asked.alpha:g}"
    return f"Orange: reject at α = {asked.alpha:g}, where {' or '.join(sides)}"


def _say(value: float) -> str:
    """Three decimals at least, as in printed tables."""
    return number(value, 4 if abs(value) < 10 else 5)
