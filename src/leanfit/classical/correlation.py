"""The test of one correlation: Pearson's, Spearman's or Kendall's."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.correlation_result import (
    COEFFICIENTS,
    CorrelationTest,
    Pairs,
    correlation_limits,
)
from leanfit.classical.outcome import Question, Statistic, question, refer
from leanfit.classical.samples import Given, is_constant, measured, read_given
from leanfit.data.polars_table import PolarsTable
from leanfit.errors import (
    LeanfitError,
    counted,
    quoted,
    require_choice,
    require_count,
    require_number,
    warn,
)
from leanfit.numerics import rank_correlation as ranked
from leanfit.numerics.arrays import quiet
from leanfit.numerics.pairwise import pearson
from leanfit.numerics.references import Normal, StudentT
from leanfit.prose.effect_sizes import Measure
from leanfit.results import recorded

if TYPE_CHECKING:
    pass

_OPPOSITE = {"less": "greater", "greater": "less", "two-sided": "two-sided"}


class _Found(NamedTuple):
    r: float
    test: Statistic
    critical_r: float  # the size of coefficient that just rejects
    source: str  # of the p-value


@recorded
def cor_test(
    x: Any = None,
    y: Any = None,
    data: Any = None,
    *,
    method: str = "pearson",
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
    r: float | None = None,
    n: int | None = None,
) -> CorrelationTest:
    """Test whether two variables are correlated.

    Args:
        x: An array, a column's name, or a formula (`"y ~ x"` or `"~ x + y"`).
        y: The other array or name, or the table for a formula.
        data: The table, if `x` and `y` name columns.
        method: `"pearson"`, or `"spearman"` or `"kendall"`, which also take ordered factors.
        alternative: `"less"` for a negative correlation, or `"greater"` for a positive one.
        alpha: The rejection level.
        subset: A condition on the table's rows.
        r: A coefficient that is already known, in place of the data.
        n: The number of pairs behind `r`.
    """
    asked, method = question(alpha, alternative), require_choice("method", method, COEFFICIENTS)
    pairs = None
    if r is None and n is None:
        pairs = _paired(read_given([x, y], data, subset), method != "pearson")
        found, n = _from_pairs(pairs, method, asked), len(pairs.x)
    elif r is None or n is None or any(each is not None for each in (x, y, data, subset)):
        raise LeanfitError("Give either the data, or both `r` and `n`.")
    else:
        n = require_count("n", n, 3)
        found = _from_coefficient(require_number("r", r), n, method, asked)
    is_built_in = pairs is not None and method == "pearson" and abs(found.r) == 1
    notes = (
        "The points lie exactly on a line. If one variable is computed from the other, the "
        "correlation is spurious.",
    ) * is_built_in
    warn(notes)
    return CorrelationTest(
        title=f"{method.capitalize()}'s {'' if method == 'pearson' else 'rank '}correlation test",
        kind=pairs.kind if pairs else PolarsTable,
        question=asked,
        test=found.test,
        estimate=Measure(
            COEFFICIENTS[method], found.r, *correlation_limits(found.r, n, method, asked)
        ),
        effect=Measure(f"squared {COEFFICIENTS[method].split()[1]}", found.r**2),
        n=n,
        n_missing=pairs.n_missing if pairs else 0,
        unit="pair",
        notes=notes,
        method=method,
        pairs=pairs,
        critical_r=found.critical_r,
        source=found.source,
    )


def _paired(given: Given, as_ranks: bool) -> Pairs:
    variables = [v for v in (given.group, *given.values, given.block) if v is not None]
    if len(variables) != 2:
        raise LeanfitError(
            f"A correlation needs two variables, but was given {quoted(v.name for v in variables)}."
            + " For every pair of several, use `correlations`." * (len(variables) > 2)
        )
    names = variables[0].name, variables[1].name
    try:
        ((x,), x_scale), ((y,), y_scale) = (measured([each], as_ranks) for each in variables)
    except LeanfitError as error:
        raise LeanfitError(str(error).replace("`wilcoxon_test`", '`method="spearman"`')) from None
    if len(x) != len(y):
        raise LeanfitError(
            f"`{names[0]}` has {counted(len(x), 'value')} and `{names[1]}` has {len(y):,}. "
            "They must be equally long, as each row is a pair."
        )
    n_rows = len(x)
    if (is_gap := np.isnan(x) | np.isnan(y)).any():
        x, y = x[~is_gap], y[~is_gap]
    if len(x) < 3:
        raise LeanfitError(f"A correlation needs at least 3 complete pairs, not {len(x)}.")
    source = given.source._replace(gaps=[is_gap])
    return Pairs(x, y, names, (x_scale, y_scale), n_rows - len(x), given.kind, source)


@quiet
def _from_pairs(pairs: Pairs, method: str, asked: Question) -> _Found:
    n = len(pairs.x)
    if method == "pearson":
        if np.isnan(r := pearson(pairs.x, pairs.y)):
            raise _constant(pairs, bool(is_constant(pairs.x.std(), pairs.x.mean())))
        return _pearson(r, n, asked)
    x, y = ranked.coded(pairs.x), ranked.coded(pairs.y)
    fewest = min(len(x.sizes), len(y.sizes))
    if fewest == 1:
        raise _constant(pairs, len(x.sizes) == 1)
    if method == "spearman":
        return _spearman(pearson(x.ranks, y.ranks), n, fewest < n, asked)
    return _kendall(ranked.kendall_score(x, y), n, x.ties, y.ties, asked)


def _constant(pairs: Pairs, is_first: bool) -> LeanfitError:
    rows = " in the complete pairs" if pairs.n_missing else ""
    return LeanfitError(
        f"`{pairs.names[0 if is_first else 1]}` is constant{rows}, so it has no correlation with "
        "anything."
    )


def _from_coefficient(r: float, n: int, method: str, asked: Question) -> _Found:
    if abs(r) > 1:
        raise LeanfitError(f"`r` must be between -1 and 1, not {r:g}.")
    if method == "pearson":
        return _pearson(r, n, asked)
    if method == "spearman":
        return _spearman(r, n, False, asked)
    return _kendall(r * n * (n - 1) / 2, n, (0, 0), (0, 0), asked)._replace(r=r)


def _pearson(r: float, n: int, asked: Question) -> _Found:
    t = r * math.sqrt((n - 2) / (1 - r * r)) if abs(r) < 1 else r * math.inf
    test = refer("t", t, StudentT(n - 2), asked)
    bound = abs(test.critical_value)
    return _Found(r, test, bound / math.sqrt(n - 2 + bound**2), "")


def _spearman(rho: float, n: int, is_tied: bool, asked: Question) -> _Found:
    reference = ranked.SpearmanS(n, is_tied)
    total = reference.most * (1 - rho) / 2
    source = "t approximation"
    if not reference.is_by_t:
        total, source = (
            2.0 * round(total / 2),
            "exact" if n <= ranked.SPEARMAN_LISTED else "Edgeworth series",
        )
    test = refer("S", total, reference, asked._replace(alternative=_OPPOSITE[asked.alternative]))
    return _Found(rho, test, abs(1 - 2 * reference.low(asked.tail) / reference.most), source)


def _kendall(
    score: float, n: int, x_ties: tuple[float, float], y_ties: tuple[float, float], asked: Question
) -> _Found:
    tau, z = map(float, ranked.kendall_tau(score, n, x_ties, y_ties))
    if n > ranked.KENDALL_LISTED or x_ties[0] or y_ties[0]:
        per_z = np.divide(*ranked.kendall_tau(1.0, n, x_ties, y_ties))
        return _Found(
            tau,
            refer("z", z, Normal(), asked),
            float(Normal().high(asked.tail) * per_z),
            "normal approximation",
        )
    n_pairs, reference = n * (n - 1) / 2, ranked.concordance_distribution(n)
    test = refer("T", round((n_pairs + score) / 2), reference, asked)
    return _Found(tau, test, abs(1 - 2 * reference.low(asked.tail) / n_pairs), "exact")
