"""The chi-square tests of association and of goodness of fit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leanfit.classical.chisq_advice import expected_check, is_sparse, sparse_note
from leanfit.classical.counts import Counts, read_counts
from leanfit.classical.counts_result import CountsTest, association, odds_ratio, require_direction
from leanfit.classical.outcome import Question, question, refer, refer_upper
from leanfit.classical.result import Hypotheses
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
)
from leanfit.data import Factor, as_column
from leanfit.data.columns import level_label
from leanfit.data.polars_table import PolarsTable
from leanfit.data.sources import kind_of
from leanfit.diagnostics.finding import Finding
from leanfit.display import number
from leanfit.errors import LeanfitError, counted, listing, quoted, warn
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import ChiSquare, Normal
from leanfit.prose.effect_sizes import Measure, level_text
from leanfit.results import recorded


@recorded
def chisq_test(
    x: Any,
    y: Any = None,
    data: Any = None,
    *,
    counts: Any = None,
    labels: str | None = None,
    p: Any = None,
    correct: bool = True,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
) -> "ChiSquareTest":
    """Test whether two variables are associated, or whether one has given proportions.

    Args:
        x: A formula (`"a ~ b"`, `"count ~ a + b"` or `"~ a"`), a table of counts, a nested list
            or matrix of counts, a list of counts, or an array of labels.
        y: The table for a formula, or a second array of labels.
        data: The table, if `x` and `y` name columns.
        counts: How many cases each row stands for: a column's name or an array.
        labels: The column of labels in a table of counts, if they are numbers.
        p: For one variable, the proportions or ratios to expect, as a list or by category.
            They are equal by default.
        correct: Whether a 2 × 2 table gets Yates' continuity correction.
        alternative: With two categories a side, whether the first cell is `"less"` or
            `"greater"` than expected. The statistic is then z, the signed root of chi-square.
        alpha: The rejection level.
        subset: A condition on the table's rows.
    """
    asked, found = question(alpha, alternative), read_counts(x, y, data, counts, labels, subset)
    if found.columns is None:
        found, expected = _expected_by_proportion(found, p)
    elif p is None:
        expected = found.independent
    else:
        raise LeanfitError(
            "`p` is for one variable. A two-way table's margins give its expected counts."
        )
    require_direction(found, asked)
    (r, c), gaps = expected.shape, found.observed - expected
    is_corrected = bool(correct) and (r, c) == (2, 2)
    statistic = float((np.maximum(np.abs(gaps) - 0.5 * is_corrected, 0) ** 2 / expected).sum())
    if asked.alternative == "two-sided":
        test = refer_upper("χ²", statistic, ChiSquare((r - 1) * max(c - 1, 1)), asked.alpha)
    else:
        test = refer("z", np.sign(gaps[0, 0]) * statistic**0.5, Normal(), asked)
    notes = (
        *found.notes,
        *([sparse_note(found, expected)] if is_sparse(expected) else []),
    )
    warn(notes)
    effect = association(found, expected, asked.alpha)
    title = "chi-square test of " + ("association" if found.columns else "goodness of fit")
    return ChiSquareTest(
        title=title + " with Yates' correction" * is_corrected,
        kind=found.kind,
        question=asked,
        test=test,
        estimate=effect
        if max(r, c) > 2
        else _odds(found, asked)
        if c == 2
        else _share(found, asked),
        effect=effect,
        n=found.n,
        n_missing=found.n_missing,
        notes=notes,
        counts=found,
        expected=expected,
    )


def _expected_by_proportion(found: Counts, p: Any) -> tuple[Counts, Floats]:
    is_labelled_series = kind_of(p) is not PolarsTable and type(p.index).__name__ != "RangeIndex"
    if isinstance(p, Mapping) or is_labelled_series:
        found, p = _matched(found, {level_label(key): value for key, value in p.items()})
    levels = found.rows.levels
    if len(levels) < 2:
        raise LeanfitError(
            f"This test needs two or more categories, but there is only {quoted(levels)}."
        )
    shares = np.ones(len(levels)) if p is None else as_column(p, "p")
    if isinstance(shares, Factor) or not (np.isfinite(shares) & (shares > 0)).all():
        raise LeanfitError("`p` must hold a proportion or ratio above zero for each category.")
    if len(shares) != len(levels):
        raise LeanfitError(
            f"`p` has {counted(len(shares), 'value')}, but there are {len(levels):,} categories: "
            f"{quoted(levels)}. To name the categories, give `p` as a dict."
        )
    if shares.max() < 1 and abs(shares.sum() - 1) > 0.0101:  # Three times 0.33 may pass.
        raise LeanfitError(f"The proportions in `p` sum to {shares.sum():g}, but must sum to 1.")
    return found, (found.n * shares.astype(float) / shares.sum(dtype=float))[:, None]


def _matched(found: Counts, p: dict[str, Any]) -> tuple[Counts, list[Any]]:
    """The counts in the order of `p`. A category that only `p` names was seen zero times."""
    seen = dict(zip(found.rows.levels, found.observed[:, 0].tolist(), strict=True))
    if lacking := [level for level, count in seen.items() if count and level not in p]:
        raise LeanfitError(
            f"`p` has no proportion for {quoted(lacking, 'or')}. It names {quoted(p)}."
        )
    observed = np.array([[seen.get(level, 0.0)] for level in p])
    return replace(found, observed=observed, rows=found.rows._replace(levels=tuple(p))), list(
        p.values()
    )


def _odds(found: Counts, asked: Question) -> Measure:
    """The sample odds ratio with Woolf's interval. An empty cell adds a half to each."""
    a, b, c, d = (found.observed + 0.5 * (not found.observed.all())).ravel().tolist()
    ratio, factor = (
        a * d / (b * c),
        np.exp(Normal().high(asked.tail) * (1 / a + 1 / b + 1 / c + 1 / d) ** 0.5),
    )
    return odds_ratio(ratio, ratio / factor, ratio * factor, asked)


def _share(found: Counts, asked: Question) -> Measure:
    """The first category's proportion, with Wilson's interval."""
    count, n, z = float(found.observed[0, 0]), found.n, Normal().high(asked.tail)
    centre, margin = count + z * z / 2, z * (count * (n - count) / n + z * z / 4) ** 0.5
    low, high = asked.interval((centre - margin) / (n + z * z), (centre + margin) / (n + z * z))
    return Measure(
        f"proportion of `{found.rows.levels[0]}`", count / n, max(low, 0.0), min(high, 1.0)
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ChiSquareTest(CountsTest):
    def hypotheses(self) -> Hypotheses:
        if self.counts.columns is not None:
            return super().hypotheses()
        rows, shares = self.counts.rows, self.expected[:, 0] / self.n
        if len(shares) == 2:
            subject, value = (
                f"the proportion of {level_text(rows.name, rows.levels[0])}",
                number(shares[0], 4),
            )
            relation = self.question.words("is not", "is less than", "is greater than")
            return Hypotheses(f"{subject} is {value}", f"{subject} {relation} {value}")
        subject = f"the categories of `{rows.name}`" if rows.name else "the categories"
        if not np.ptp(shares):
            return Hypotheses(f"{subject} are equally common", f"{subject} are not equally common")
        stated = f"the proportions {listing(number(share, 4) for share in shares)}"
        return Hypotheses(f"{subject} have {stated}", f"{subject} depart from {stated}")

    def findings(self, order: Any = None) -> list[Finding]:
        return [INDEPENDENCE, expected_check(self.counts, self.expected)]
