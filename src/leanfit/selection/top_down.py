"""Inference that no search can bias: Meinshausen's hierarchical tests of the maximal model."""

import numpy as np

from leanfit.errors import counted
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Bools
from leanfit.numerics.distributions import t_critical
from leanfit.selection.criteria import CRITERIA
from leanfit.selection.findings import Finding, ValidTests
from leanfit.selection.hypotheses import Hypothesis, hypotheses
from leanfit.selection.rules import ByCriterion
from leanfit.selection.walk import Walk

_ROWS_PER_SCREENED_TERM = 5


def valid_tests(maximal: Fit, keep: Bools, level: float, seed: int) -> ValidTests:
    """Test the maximal model, or if it has no residual df, a part that other rows picked."""
    fit, notes = maximal.for_testing()
    is_split = bool(fit.own_score.df_residual <= 0 and fit.terms and fit.frame.n_rows > 1)
    if is_split:
        fit, note = _second_half(fit, keep, seed)
        notes = [*notes, note]
    return ValidTests(fit, level, _findings(fit, 1 - level), is_split, maximal.frame, tuple(notes))


def _findings(fit: Fit, alpha: float) -> list[Finding]:
    formula = fit.frame.design.formula
    tree = hypotheses(formula, fit.term_correlations)
    terms = np.array(formula.terms, dtype=object)
    scores = Score.stack([fit.own_score, *(fit.score(terms[~node.terms]) for node in tree)])[1:]
    tests = fit.test_against(scores)
    findings: dict[Hypothesis, Finding] = {}
    for node, df, p in zip(tree, tests.df.tolist(), tests.p_value.tolist(), strict=True):
        above = [findings[parent].p_value for parent in node.parents]
        adjusted = float(np.max([min(p / node.share, 1.0), *above])) if df else np.nan
        estimate, margin = _estimate(fit, node, alpha) if df == 1 else (np.nan, np.nan)
        low, high = estimate - margin, estimate + margin
        if adjusted > alpha:
            # Where a test above has stopped the descent, the interval must not rule out zero.
            low, high = np.minimum(low, 0.0), np.maximum(high, 0.0)
        findings[node] = Finding(node, df, estimate, low, high, adjusted)
    return list(findings.values())


def _estimate(fit: Fit, node: Hypothesis, alpha: float) -> tuple[float, float]:
    """A hypothesis's coefficient and its margin of error, if it has only one."""
    design, table = fit.frame.design, fit.coefficients
    columns = design.columns_of(np.flatnonzero(node.terms).tolist())
    if len(columns) != 1:
        return np.nan, np.nan
    row = columns[0] - design.columns.start
    df = np.broadcast_to(table.df, len(table.names))[row]
    return table.estimate[row], t_critical(1 - alpha * node.share, df) * table.std_error[row]


def _second_half(maximal: Fit, keep: Bools, seed: int) -> tuple[Fit, str]:
    """Screen the terms on half of the rows, and fit the survivors to the others."""
    maximal.frame.require_held("A model with more columns than rows")
    rows = np.random.default_rng(seed).permutation(maximal.frame.positions)
    first, second = np.sort(rows[: len(rows) // 2]), np.sort(rows[len(rows) // 2 :])
    formula = maximal.frame.design.formula
    screen = Walk(
        formula.hierarchy,
        ByCriterion(CRITERIA["aicc"]),
        start=keep,
        keep=keep,
        drops=False,
        adds=True,
        max_terms=int(keep.sum()) + max(1, len(second) // _ROWS_PER_SCREENED_TERM),
    )
    scorer = maximal.refit(formula.terms, first).scorer()
    terms = scorer.terms_of(screen.choose(scorer)[0])
    note = (
        f"The maximal model cannot be tested on {counted(len(rows), 'row')}. Instead, forward "
        f"selection on {len(first):,} of them picked {counted(len(terms), 'term')} to test on the "
        f"other {len(second):,}. Another `seed` gives another split: report the first that you try."
    )
    return maximal.refit(terms, second), note
