"""Inference that no search can bias: Meinshausen's hierarchical tests of the maximal model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Code, Grid, Heading, Paragraph, counts, labels, numbers, p_values
from leanfit.errors import counted, listing, quoted, require_count
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.numerics.distributions import t_critical
from leanfit.prose.model import p_phrase
from leanfit.results import Result, TableKind
from leanfit.selection.criteria import CRITERIA
from leanfit.selection.hypotheses import Hypothesis, hypotheses
from leanfit.selection.rules import ByCriterion
from leanfit.selection.walk import Walk

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ROWS_PER_SCREENED_TERM = 5


class Finding(NamedTuple):
    hypothesis: Hypothesis
    df: float
    estimate: float
    conf_low: float
    conf_high: float
    p_value: float


def valid_tests(maximal: Fit, level: float, seed: int) -> "ValidTests":
    fit, notes = maximal.for_testing()
    if fit.own_score.df_residual <= 0:
        fit, notes = _second_half(fit, require_count("seed", seed))
    formula, table = fit.frame.design.formula, fit.coefficients
    tree = hypotheses(formula, fit.term_correlations)
    terms = np.array(formula.terms, dtype=object)
    scores = Score.stack([fit.own_score, *(fit.score(terms[~node.terms]) for node in tree)])[1:]
    tests = fit.test_against(scores)
    findings: dict[Hypothesis, Finding] = {}
    for node, df, p in zip(tree, tests.df.tolist(), tests.p_value.tolist(), strict=True):
        above = [findings[parent].p_value for parent in node.parents]
        adjusted = float(np.max([min(p / node.share, 1.0), *above])) if df else np.nan
        columns = fit.frame.design.columns_of(np.flatnonzero(node.terms).tolist())
        estimate = margin = np.nan
        if df == len(columns) == 1:
            row = columns[0] - fit.frame.design.columns.start
            estimate = table.estimate[row]
            margin = t_critical(1 - (1 - level) * node.share, table.df) * table.std_error[row]
        low, high = estimate - margin, estimate + margin
        if adjusted > 1 - level:
            # Where a test above has stopped the descent, the interval must not rule out zero.
            low, high = np.minimum(low, 0.0), np.maximum(high, 0.0)
        findings[node] = Finding(node, df, estimate, low, high, adjusted)
    return ValidTests(fit, level, list(findings.values()), tuple(notes))


def _second_half(maximal: Fit, seed: int) -> tuple[Fit, list[str]]:
    """Screen the terms on half of the rows, and fit the survivors to the others."""
    rows = np.random.default_rng(seed).permutation(maximal.frame.positions)
    first, second = np.sort(rows[: len(rows) // 2]), np.sort(rows[len(rows) // 2 :])
    formula, terms = maximal.frame.design.formula, []
    if len(first) > 2:
        nothing, cap = (
            np.zeros(len(formula.terms), bool),
            max(1, len(second) // _ROWS_PER_SCREENED_TERM),
        )
        walk = Walk(
            formula.hierarchy, ByCriterion(CRITERIA["aicc"]), nothing, nothing, False, True, cap
        )
        scorer = maximal.refit(formula.terms, first).scorer()
        terms = scorer.terms_of(walk.choose(scorer)[0])
    note = (
        f"The maximal model cannot be tested on {counted(len(rows), 'row')}. Instead, forward "
        f"selection on {len(first):,} of them picked {counted(len(terms), 'term')} to test on the "
        f"other {len(second):,}. Another `seed` gives another split: report the first that you try."
    )
    return maximal.refit(terms, second), [note]


@dataclass(frozen=True, eq=False, repr=False)
class ValidTests(Result):
    """Tests and intervals whose error rate holds for the whole table at once."""

    fit: Fit
    level: float
    findings: Sequence[Finding]
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.fit.table_kind

    def tidy(self) -> NativeTable:
        """A row for all terms, each group of correlated variables, each variable and each term.

        `p_value` is adjusted, so it can be compared with alpha as it stands.
        """
        return self._table(
            {
                "term": [each.hypothesis.label for each in self.findings],
                "df": np.array([int(each.df) for each in self.findings], dtype=int),
                **{name: self._values(name) for name in Finding._fields[2:]},
                "kind": [each.hypothesis.kind for each in self.findings],
            }
        )

    def glance(self) -> NativeTable:
        """The test of all terms, and how many single variables or terms are supported."""
        singles = [each for each in self._supported if each.hypothesis.kind in ("variable", "term")]
        p = self.findings[0].p_value if self.findings else np.nan
        return self._row(n=self.fit.frame.n_rows, p_value=p, n_supported=len(singles))

    def plot(self) -> "Figure":
        """The adjusted p-values."""
        from leanfit.charts.comparisons import p_value_bars
        from leanfit.charts.style import panels

        figure, (axes,) = panels(1, rows_of_text=len(self.findings))
        p_value_bars(
            axes, [each.hypothesis.label for each in self.findings], self._values("p_value")
        )
        return figure

    def blocks(self) -> list[Block]:
        return [Heading("Tests that allow for the search", 1), Code(self.fit.formula), self.grid()]

    def grid(self) -> Grid:
        fields = [
            labels("Terms", [_row_name(each.hypothesis) for each in self.findings]),
            counts("df", self._values("df")),
            numbers("Estimate", self._values("estimate")),
            numbers("Low", self._values("conf_low")),
            numbers("High", self._values("conf_high")),
            p_values("Adjusted p", self._values("p_value")),
        ]
        footnote = (
            "Each row removes its terms from the maximal model, whose form no search chose. The "
            f"p-values and the {100 * self.level:g}% intervals hold for all the rows at once."
        )
        return Grid(fields, "What the data support", footnote)

    def sentences(self) -> list[Block]:
        if not self.findings:
            return [Paragraph("There are no terms to test.")]
        top, supported = self.findings[0], self._supported
        if np.isnan(top.p_value):
            return [Paragraph("The maximal model leaves no error to test its terms against.")]
        if not supported:
            return [
                Paragraph(
                    f"No predictor is supported: all the terms together do no better than chance "
                    f"might ({p_phrase(top.p_value)}). That does not show that none has an effect."
                )
            ]
        explained = {parent for each in supported for parent in each.hypothesis.parents}
        singles = [each for each in supported if each.hypothesis.kind in ("variable", "term")]
        sentences = []
        if singles:
            named = listing(
                (f"{quoted([f.hypothesis.label])} ({p_phrase(f.p_value)})" for f in singles),
                most=12,
            )
            sentences.append(f"Allowing for the search, the data support {named}.")
        for each in supported:
            node = each.hypothesis
            if node.kind in ("all", "group") and node not in explained:
                which = (
                    "the predictors"
                    if node.kind == "all"
                    else f"the correlated {quoted(node.names)}"
                )
                sentences.append(
                    f"At least one of {which} matters ({p_phrase(each.p_value)}), "
                    "but the data cannot say which."
                )
        return [Paragraph(" ".join(sentences))]

    @property
    def _supported(self) -> list[Finding]:
        return [each for each in self.findings if each.p_value <= 1 - self.level]

    def _values(self, name: str) -> np.ndarray:
        return np.array([getattr(each, name) for each in self.findings], dtype=float)


def _row_name(node: Hypothesis) -> str:
    name = node.label
    if node.kind == "group" and len(node.names) > 2:
        name = f"these {len(node.names)} correlated variables"
    elif node.kind in ("variable", "term") and node.terms.sum() > 1 and " + " not in name:
        name += " and the terms with it"
    return "· " * max(node.depth - 1, 0) + name
