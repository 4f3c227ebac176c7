"""Rows that the model fits badly, that lie far from the others, or that steer the fit."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import Finding, Verdict, too_few
from leanfit.display import Block, Grid, labels, number, numbers
from leanfit.errors import listing
from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.distributions import t_critical, t_two_sided

_MOST_NAMED, _MOST_LISTED = 5, 10
# Of the squared residuals, the outliers' share. These raise S by 1% and by 20%.
_NOTABLE_SHARE, _SERIOUS_SHARE = 0.02, 0.3
_GROSS = 10  # a studentized residual that deserves a look however many rows there are
_NOTABLE_COOK, _SERIOUS_COOK, _GROSS_COOK = 0.5, 1.0, 10.0
_SMALL_SAMPLE = 16  # rows, towards which the first of those rises to the second
_HIGH_LEVERAGE, _TIMES_MEAN = 0.5, 3
_LOOK = "Look for an error in the data, but drop a row only for a reason beyond its values."


class Rows(NamedTuple):
    """What is known of each row. Only the first three are needed to look for outliers."""

    studentized: Floats  # NaN where a row is fitted exactly
    df: float  # of each of those, which is infinite if they are normal
    label: Callable[[int], str]  # how the user knows the row at a position
    leverage: Floats | None = None
    cooks_d: Floats | None = None
    # Blocks that set the fit without some rows beside the original.
    without: Callable[[Ints], tuple[Block, ...]] | None = None
    n_whole: int = 0  # of all the rows, if these are only a sample and the extremes

    @property
    def n_rows(self) -> int:
        return self.n_whole or len(self.studentized)

    def named(self, rows: Ints) -> str:
        """As in "Rows 3 and 7"."""
        names = [self.label(row) for row in rows[:_MOST_NAMED].tolist()]
        if len(rows) > _MOST_NAMED:
            names[-1] = f"{len(rows) - _MOST_NAMED + 1:,} more"
        return f"{'Row' if len(rows) == 1 else 'Rows'} {listing(names)}"

    def grid(self, rows: Ints) -> Grid:
        shown = rows[:_MOST_LISTED]
        measures = {
            "Studentized residual": self.studentized,
            "Leverage": self.leverage,
            "Cook's distance": self.cooks_d,
        }
        fields = [numbers(name, of[shown], 3) for name, of in measures.items() if of is not None]
        rest = f"These are the worst {len(shown)} of {len(rows):,}." * (len(rows) > len(shown))
        return Grid([labels("Row", map(self.label, shown.tolist())), *fields], footnote=rest)

    def details(self, rows: Ints) -> tuple[Block, ...]:
        return (self.grid(rows), *(self.without(rows) if self.without else ()))

    def bonferroni(self, size: float) -> float:
        """The chance, at most, that some row's residual is this large."""
        return min(self.n_rows * float(t_two_sided(size, self.df)), 1.0)


def outliers(rows: Rows) -> Finding:
    """Bonferroni's test of the largest studentized residual."""
    sizes = np.fmax(np.abs(rows.studentized), 0.0)
    worst = int(sizes.argmax())
    if rows.df < 2 or not sizes[worst] > 0:
        return Finding("outliers", "unchecked", "There are too few residuals to compare.")
    largest, p_value = float(rows.studentized[worst]), rows.bonferroni(sizes[worst])
    found = Finding("outliers", "ok", "", "", largest, p_value, (), "largest studentized residual")
    if p_value >= 0.05:
        if rows.df < 5:
            return found._replace(verdict="unchecked", evidence=too_few(rows.df + 1))
        evidence = f"The farthest row, {rows.label(worst)}, is no farther than chance allows."
        return found._replace(evidence=evidence)
    flagged = _worst_first(sizes, t_critical(1 - 0.05 / rows.n_rows, rows.df) * (1 - 1e-6))
    # Back from each row's own scale to the common one, on which the squares add up.
    squares = 1 / (1 / np.clip(sizes, 1e-9, 1e9) ** 2 + 1 / rows.df)
    share = squares[flagged].sum() / (squares.sum() * rows.n_rows / len(sizes))
    lie, by = ("lies", "by") if len(flagged) == 1 else ("lie", "by up to")
    how_far = f", {by} {number(sizes[worst], 2)} standard deviations" * bool(sizes[worst] < 1e6)
    evidence = f"{rows.named(flagged)} {lie} far from the fit{how_far}."
    if share < _NOTABLE_SHARE and sizes[worst] < _GROSS:
        return found._replace(evidence=f"{evidence} Among so many rows, that matters little.")
    verdict: Verdict = "problem" if share >= _SERIOUS_SHARE and p_value < 0.001 else "doubtful"
    details = rows.details(flagged)
    return found._replace(verdict=verdict, evidence=evidence, advice=_LOOK, details=details)


def leverage(rows: Rows) -> Finding:
    """Rows that supply most of their own fitted value, in a model where that is not the rule."""
    if rows.leverage is None:
        return Finding("leverage", "unchecked", "This kind of model has no leverages.")
    worst = int(rows.leverage.argmax())
    largest = float(rows.leverage[worst])
    limit = min(max(_HIGH_LEVERAGE, _TIMES_MEAN * float(rows.leverage.mean())), 1 - 1e-8)
    found = Finding("leverage", "ok", "", statistic=largest, method="largest leverage")
    if largest < limit:
        return found._replace(evidence="No row's predictors lie far from the rest.")
    flagged = _worst_first(rows.leverage, limit)
    has, its = ("has", "its") if len(flagged) == 1 else ("have", "their")
    if rows.leverage[flagged[-1]] > 1 - 1e-8:
        evidence = f"{has} leverage 1, so the fit would follow {its} response anywhere."
        advice = "Some coefficient rests on one row. Merge rare levels, or drop the term."
    else:
        evidence = f"{has} unusual predictors, and largely set{'s' * (has == 'has')} {its} own fit."
        advice = "Check the predictors there. If one of them is skewed, try its log."
    return found._replace(
        verdict="doubtful",
        evidence=f"{rows.named(flagged)} {evidence}",
        advice=advice,
        details=(rows.grid(flagged),),
    )


def influence(rows: Rows) -> Finding:
    """Cook's distance. In a small sample some row is always large, so a problem takes more."""
    distances = np.zeros(1) if rows.cooks_d is None else np.fmax(rows.cooks_d, 0.0)
    worst = int(distances.argmax())
    if rows.df < 1 or not (largest := float(distances[worst])) > 0:
        return Finding("influence", "unchecked", "No row's pull on the fit can be measured.")
    found = Finding("influence", "ok", "", "", largest, math.nan, (), "largest Cook's distance")
    limit = min(max(_NOTABLE_COOK, _SMALL_SAMPLE / len(distances)), _SERIOUS_COOK)
    if largest < limit:
        evidence = f"No one row steers the fit. Row {rows.label(worst)} pulls most."
        return found._replace(evidence=evidence)
    flagged = _worst_first(distances, limit)
    is_outlier = rows.bonferroni(rows.studentized[worst]) < 0.01
    is_serious = largest >= (_SERIOUS_COOK if is_outlier else _GROSS_COOK)
    pull, reach, it = ("pulls", "of", "it") if len(flagged) == 1 else ("pull", "of up to", "them")
    return found._replace(
        verdict="problem" if is_serious else "doubtful",
        evidence=(
            f"{rows.named(flagged)} {pull} hard on the fit, with a Cook's distance {reach} "
            f"{number(largest, 2)}."
        ),
        advice=f"Look for an error. If there is none, report the fit with and without {it}.",
        details=rows.details(flagged),
    )


def unusual_rows(rows: Rows) -> list[Finding]:
    """Outliers, leverage and influence. A table that an earlier one shows is not shown again."""
    found: list[Finding] = []
    shown: list[Block] = []
    for finding in (outliers(rows), leverage(rows), influence(rows)):
        fresh = tuple(block for block in finding.details if block not in shown)
        found.append(finding._replace(details=fresh))
        shown += fresh
    return found


def _worst_first(values: Floats, limit: float) -> Ints:
    rows = np.flatnonzero(values >= limit)
    return rows[np.argsort(-values[rows], kind="stable")]
