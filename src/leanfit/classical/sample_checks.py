"""The checks that tests on samples share. Each names the test to use instead."""

from typing import Any

import numpy as np

from leanfit.classical.matched import Matched
from leanfit.classical.samples import Groups
from leanfit.classical.source import Source
from leanfit.data import as_table
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.independence import independence
from leanfit.diagnostics.normality import normal_shape
from leanfit.diagnostics.unusual import Rows, outliers
from leanfit.models.checks.order import order_in
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.moments import kurtosis, skewness

INDEPENDENCE = Finding(
    "independence", "unchecked", "Only the way that the data were collected can show this."
)
_FEWEST_FOR_OWN_SPREAD = 10


def is_averaged(skew: float, tails: float, n_per_mean: int) -> bool:
    """Cochran's rule: a mean is near enough normal once n passes 25 times the squared skewness."""
    return n_per_mean >= max(25 * skew**2, 10 * tails, 15)


def normality_check(values: Floats, subject: str, n_per_mean: int, instead: str) -> Finding:
    """Of a test of means. `subject` is plural, and opens the evidence."""
    found = normal_shape(values, len(values) - 1, subject)
    if not found.is_concern:
        return found
    skew, tails = skewness(values), kurtosis(values)
    if is_averaged(skew, tails, n_per_mean):
        evidence = f"{found.evidence} With this many values, that does little harm."
        return found._replace(verdict="ok", evidence=evidence)
    is_mild = abs(skew) < 1 and tails < 2
    return found._replace(verdict="doubtful" if is_mild else found.verdict, advice=instead)


def instead_of_means(samples: Groups | Matched, rank_test: str) -> str:
    values = samples.matrix if isinstance(samples, Matched) else samples.values
    can_log = not samples.is_logged and values.min() > 0 and skewness(values.ravel()) > 0
    return f"Use {rank_test}{', or compare the logs' * bool(can_log)}."


def standardised_residuals(groups: Groups) -> Floats:
    """Each group in its own spread, so that unequal variances do not pass for heavy tails."""
    spread = np.sqrt(groups.variances)
    is_telling = (groups.sizes > 2) & (spread > 0)
    if not is_telling.any() or np.median(groups.sizes) < 5:
        return groups.residuals[(groups.sizes > 1).repeat(groups.sizes)]
    scaled = groups.residuals / np.where(is_telling, spread, 1).repeat(groups.sizes)
    return scaled[is_telling.repeat(groups.sizes)]


def mean_checks(groups: Groups, subject: str, instead: str, order: Any) -> list[Finding]:
    """Independence, normality and outliers, for a test of the groups' means."""
    fewest = int(groups.sizes.min())
    return [
        sequence_check(groups, order),
        normality_check(standardised_residuals(groups), subject, fewest, instead),
        outlier_check(groups, instead),
    ]


def sequence_check(groups: Groups, order: Any) -> Finding:
    df = len(groups.values) - len(groups.names)
    return independence_check(groups.source, groups.residuals, df, order)


def independence_check(source: Source, residuals: Floats, df: int, order: Any) -> Finding:
    """Durbin and Watson's test, if `order` declares a sequence."""
    if order is None or not source.gaps:
        return INDEPENDENCE
    positions = source.positions()
    # Samples that stand side by side each keep their own run of rows.
    rows = positions.argsort() if len(source.gaps) == 1 else np.arange(len(positions))
    table = source.table or as_table({"place": np.arange(max(map(len, source.gaps)))})
    sequence = order_in(table, positions[rows], order)
    found = independence(residuals[rows], df, sequence)
    advice = "The test takes the rows to be independent. Use `lm`, with a term for the trend."
    return found._replace(advice=advice) if found.is_concern else found


@quiet
def outlier_check(groups: Groups, instead: str) -> Finding:
    """Each value is judged by its own group's spread, where every group is large enough."""
    sizes, residuals = groups.sizes.repeat(groups.sizes), groups.residuals
    squares, df = np.square(residuals), sizes - 2
    totals: Any = groups.sums(squares).repeat(groups.sizes)
    if groups.sizes.min() < _FEWEST_FOR_OWN_SPREAD:
        totals, df = squares.sum(), np.array([len(residuals) - len(groups.names) - 1])
    slack = 1 - 1 / sizes
    studentized = residuals / np.sqrt(slack * np.maximum(totals - squares / slack, 0) / df)
    found = outliers(Rows(studentized, float(df.min()), groups.source.row_label))
    return found._replace(advice=f"{found.advice} {instead}") if found.is_concern else found
