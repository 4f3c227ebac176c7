"""What the tests on counts share: their hypotheses, their table of cells and their chart."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from leanfit.classical.counts import Counts
from leanfit.classical.counts_words import count_words, farthest_cell, odds_terms
from leanfit.classical.outcome import Question
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.data.table import NativeTable
from leanfit.display import (
    Block,
    Grid,
    Paragraph,
    counts,
    labels,
    numbers,
    percents,
)
from leanfit.errors import LeanfitError, quoted
from leanfit.inference.study import Study
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.contingency import noncentrality_limits
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import capital
from leanfit.prose.voice import Voice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS, _MOST_COLUMNS = 30, 12


def contributions(observed: Floats, expected: Floats) -> Floats:
    """Each cell's term of the uncorrected chi-square."""
    return (observed - expected) ** 2 / expected


def association(found: Counts, expected: Floats, alpha: float) -> Measure:
    """Cramér's V, or Cohen's w for one variable, with limits from the noncentral chi-square."""
    statistic, (r, c) = float(contributions(found.observed, expected).sum()), expected.shape
    scale = found.n * max(min(r, c) - 1, 1)
    low, high = noncentrality_limits(statistic, (r - 1) * max(c - 1, 1), alpha / 2)
    value, low, high = ((each / scale) ** 0.5 for each in (statistic, low, max(high, statistic)))
    if found.columns is None:
        return Measure("Cohen's w", value, low, high)
    return Measure("Cramér's V", value, low, min(high, 1.0))


def odds_ratio(value: float, low: float, high: float, asked: Question) -> Measure:
    low, high = asked.interval(low, high)
    return Measure("odds ratio", value, max(low, 0.0), high)


def require_direction(found: Counts, asked: Question) -> None:
    """Only two categories a side leave a single direction to ask about."""
    if asked.alternative != "two-sided" and max(found.observed.shape) > 2:
        raise LeanfitError(
            "A one-tailed test needs a 2 × 2 table or two categories. With more, the counts can "
            'differ in many directions, so use `alternative="two-sided"`.'
        )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CountsTest(HypothesisTest):
    counts: Counts
    expected: Floats

    def cells(self) -> NativeTable:
        """A row for each cell: its counts, its residuals and its share of the chi-square."""
        found, (r, c) = self.counts, self.expected.shape
        names = {"category": list(found.rows.levels)}
        if found.columns is not None:
            rows = [level for level in found.rows.levels for _ in range(c)]
            names = {"row": rows, "column": list(found.columns.levels) * r}
        residuals = (found.observed - self.expected) / np.sqrt(self.expected)
        values = {
            "observed": found.observed.astype(np.int64),
            "expected": self.expected,
            "residual": residuals,
            "std_residual": residuals / np.sqrt(self._residual_variances()),
            "share": self._shares(),
        }
        return self._table({**names, **{name: cells.ravel() for name, cells in values.items()}})

    def hypotheses(self) -> Hypotheses:
        rows, columns = self.counts.rows, self.counts.columns
        assert columns is not None
        first = f"`{rows.name}`" if rows.name else "the rows"
        second = f"`{columns.name}`" if columns.name else "the columns"
        other = f"{first} and {second} are associated"
        if self.question.alternative != "two-sided":
            other = self._direction(self.question.alternative == "greater")
        return Hypotheses(f"{first} and {second} are independent", other)

    def finding(self) -> str:
        if self.expected.shape != (2, 2):
            return self.hypotheses().alternative
        is_higher = self.counts.observed[0, 0] > self.expected[0, 0]
        return (
            self._direction(is_higher)
            if self.question.alternative == "two-sided"
            else self.hypotheses().alternative
        )

    def details(self) -> list[Block]:
        found = self.counts
        rows, observed = found.rows.levels[:_MOST_ROWS], found.observed
        is_cut = len(observed) > _MOST_ROWS or observed.shape[1] > _MOST_COLUMNS
        cut = "This is part of the table. `cells()` has all of it." if is_cut else ""
        shown = observed[:_MOST_ROWS], self.expected[:_MOST_ROWS], self._shares()[:_MOST_ROWS]
        if found.columns is None:
            fields = [
                counts("Observed", shown[0][:, 0]),
                numbers("Expected", shown[1][:, 0], decimals=2),
                percents("Share of χ²", shown[2][:, 0]),
            ]
            return [Grid([labels(found.rows.name or "Category", rows), *fields], footnote=cut)]
        side, columns = (
            labels(found.rows.name, rows),
            list(enumerate(found.columns.levels[:_MOST_COLUMNS])),
        )
        by = f", by {found.columns.name}" if found.columns.name else ""
        with_totals = [
            labels(found.rows.name, [*rows, "Total"]),
            *(counts(name, [*shown[0][:, k], observed[:, k].sum()]) for k, name in columns),
            counts("Total", [*shown[0].sum(axis=1), found.n]),
        ]
        grids: list[Block] = [
            Grid(with_totals, f"Observed counts{by}", cut),
            Grid(
                [side, *(numbers(name, shown[1][:, k], decimals=2) for k, name in columns)],
                "Expected counts",
            ),
        ]
        if self.test.symbol in ("χ²", "z") and not np.isnan(shown[2]).all():
            grids.append(
                Grid(
                    [side, *(percents(name, shown[2][:, k]) for k, name in columns)], "Share of χ²"
                )
            )
        if observed.shape == (2, 2):
            event, first, second = odds_terms(self.counts)
            grids.append(
                Paragraph(
                    f"The odds ratio is the odds of {event} for {first}, over those for {second}."
                )
            )
        return grids

    @property
    def study(self) -> Study:
        found = self.counts
        if found.columns is None:
            return Study(found.rows.name or "category", (), found.n_missing)
        names = found.rows.name or "rows", found.columns.name or "columns"
        outcome, group = names if found.has_outcome_in_rows else names[::-1]
        return Study(outcome, (group,), found.n_missing, is_symmetric=True)

    def words(self, voice: Voice) -> Words:
        return count_words(
            voice, self.counts, self.expected, self.estimate, self.effect, self.level
        )

    def drawing(self) -> Drawing:
        names = [
            margin.name
            for margin in (self.counts.rows, self.counts.columns)
            if margin and margin.name
        ]
        subject = f"the counts{' by ' * bool(names)}{quoted(names)}"
        under = (
            "if there were no association" if self.counts.columns else "from the given proportions"
        )
        return Drawing(
            f"A bar chart of {subject}. {farthest_cell(self.counts, self.expected)}",
            f"{capital(subject)}, with a mark at each count that would be expected {under}.",
        )

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.counts import clustered_bars

        found = self.counts
        clusters, series, observed, expected = (
            found.rows,
            found.columns,
            found.observed,
            self.expected,
        )
        if series is not None and observed.shape[1] > observed.shape[0]:  # Few colours read best.
            clusters, series, observed, expected = series, clusters, observed.T, expected.T
        titles = clusters.name, series.name if series else ""
        clustered_bars(
            axes, observed, clusters.levels, series.levels if series else [""], titles, expected
        )

    def _direction(self, is_higher: bool) -> str:
        event, first, second = odds_terms(self.counts)
        way = "higher" if is_higher else "lower"
        return f"the odds of {event} are {way} for {first} than for {second}"

    @quiet
    def _shares(self) -> Floats:
        terms = contributions(self.counts.observed, self.expected)
        return np.asarray(terms / terms.sum())

    def _residual_variances(self) -> Floats:
        shares = self.expected / self.counts.n
        across = 1 - shares.sum(axis=0) if self.counts.columns else 1
        return np.asarray((1 - shares.sum(axis=1))[:, None] * across)
