"""Fisher's exact test of association."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from leanfit.classical.counts import read_counts
from leanfit.classical.counts_result import CountsTest, association, odds_ratio, require_direction
from leanfit.classical.outcome import Question, Statistic, question, refer
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
)
from leanfit.diagnostics.finding import Finding
from leanfit.display import number
from leanfit.errors import LeanfitError, require_count, warn
from leanfit.numerics import contingency
from leanfit.numerics.arrays import Floats
from leanfit.prose.styles import p_text
from leanfit.prose.voice import Voice
from leanfit.results import recorded

_MOST_CASES = 10**9 - 1  # NumPy's limit for drawing tables
_MOST_DRAWS = 300_000_000


@recorded
def fisher_test(
    x: Any,
    y: Any = None,
    data: Any = None,
    *,
    counts: Any = None,
    labels: str | None = None,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
    resamples: int = 10_000,
    seed: int = 0,
) -> "FisherTest":
    """Test whether two variables are associated, however small the counts are.

    Args:
        x: A formula (`"a ~ b"` or `"count ~ a + b"`), a table of counts, a nested list or matrix
            of counts, or an array of labels.
        y: The table for a formula, or a second array of labels.
        data: The table, if `x` and `y` name columns.
        counts: How many cases each row stands for: a column's name or an array.
        labels: The column of labels in a table of counts, if they are numbers.
        alternative: For a 2 × 2 table, whether the odds ratio is `"less"` or `"greater"` than 1.
        alpha: The rejection level.
        subset: A condition on the table's rows.
        resamples: How many random tables to draw, where there are too many to list.
        seed: The seed for those tables.
    """
    asked, found = question(alpha, alternative), read_counts(x, y, data, counts, labels, subset)
    resamples, seed = require_count("resamples", resamples, 100), require_count("seed", seed)
    if found.columns is None:
        raise LeanfitError("Fisher's test needs two variables. For one, use `chisq_test`.")
    if found.n > _MOST_CASES:
        raise LeanfitError("These counts are too large for an exact test. Use `chisq_test`.")
    require_direction(found, asked)
    table, notes, n_drawn = found.observed, found.notes, 0
    estimate = effect = association(found, found.independent, asked.alpha)
    if table.shape == (2, 2):
        test = _first_cell_test(table, asked)
        estimate = odds_ratio(*contingency.conditional_odds_ratio(table, asked.tail), asked)
    else:
        test, n_drawn = _whole_table_test(table, asked.alpha, resamples, seed)
    if n_drawn:
        notes += (_simulation_note(test.p_value, n_drawn, seed),)
    warn(notes)
    return FisherTest(
        title="Fisher's test with a Monte Carlo p-value" if n_drawn else "Fisher's exact test",
        kind=found.kind,
        question=asked,
        test=test,
        estimate=estimate,
        effect=effect,
        n=found.n,
        n_missing=found.n_missing,
        notes=notes,
        counts=found,
        expected=found.independent,
        resamples=n_drawn,
    )


def _first_cell_test(table: Floats, asked: Question) -> Statistic:
    reference, count = contingency.first_cell_distribution(table), float(table[0, 0])
    if asked.alternative != "two-sided":
        return refer("first cell", count, reference, asked)
    p_value, low, high = contingency.two_sided(reference, count, asked.alpha)
    return Statistic("first cell", count, p_value, reference, low, high)


def _whole_table_test(
    table: Floats, alpha: float, resamples: int, seed: int
) -> tuple[Statistic, int]:
    """Freeman and Halton's test, and how many random tables it took."""
    observed = special.gammaln(table + 1).sum()
    listed = contingency.every_table(table)
    n_drawn = resamples if listed is None else 0
    if n_drawn * table.size > _MOST_DRAWS:
        raise LeanfitError(
            f"A table of {table.size:,} cells is too large to draw {resamples:,} times. "
            "Combine categories, lower `resamples` or use `chisq_test`."
        )
    if listed is None:
        # The observed table counts as one draw, which keeps the test valid and p above zero.
        drawn = np.append(contingency.random_tables(table, resamples, seed), observed)
        listed = drawn, np.full(len(drawn), 1 / len(drawn))
    sums, chances = contingency.pooled(*listed)
    reference = contingency.Lumpy(contingency.freeman_halton(table, sums), chances)
    place = int(sums.searchsorted(observed - contingency.TIE - 1e-14 * observed))
    p_value = min(float(chances[place:].sum()), 1.0)
    return Statistic(
        "FH", float(reference.values[place]), p_value, reference, high=reference.high(alpha)
    ), n_drawn


def _simulation_note(p_value: float, resamples: int, seed: int) -> str:
    error = number((p_value * (1 - p_value) / resamples) ** 0.5, 1)
    is_floor = p_value * resamples < 1
    precision = (
        "None was as extreme, so the true p-value may be far smaller."
        if is_floor
        else f"Its standard error is {error}."
    )
    return (
        "These margins allow too many tables to list, so the p-value is a Monte Carlo estimate "
        f"from {resamples:,} random tables (seed {seed}). {precision}"
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FisherTest(CountsTest):
    resamples: int  # 0 where the p-value is exact

    def findings(self, order: Any = None) -> list[Finding]:
        return [
            INDEPENDENCE,
            Finding("expected_counts", "ok", "This test holds for counts of any size."),
        ]

    def _test_text(self, voice: Voice) -> str:
        """An exact test is reported by its p-value alone."""
        return p_text(voice, self.p_value)
