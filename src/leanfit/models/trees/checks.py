"""The checks of a tree. It assumes little, so they ask mostly whether it holds up on new rows."""

from typing import Any

import numpy as np

from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.unusual import Rows, outliers
from leanfit.display import number, percent
from leanfit.errors import quoted
from leanfit.kernels.influence import influence
from leanfit.models.checks.linear import PERFECT, unchecked
from leanfit.models.checks.order import order_of
from leanfit.models.trees.model import TreeFit
from leanfit.numerics.arrays import quiet


@quiet
def findings(fit: TreeFit, order: Any) -> list[Finding]:
    order_of(fit.frame, order)
    if not fit.root.children:
        return unchecked(["validation", "pruning"], "The tree has no split.")
    found = [_validation(fit), _pruning(fit)]
    if fit.classes:
        return [*found, _coverage(fit)]
    if not fit.dispersion > 0:
        return found + unchecked(["independence", "outliers"], PERFECT)
    score, weights = fit.own_score, fit.observed(fit.frame.positions)[1]
    leverage = weights / np.bincount(fit.leaf_of_rows, weights)[fit.leaf_of_rows]
    scaled = influence(fit.weighted_residuals, leverage, fit.dispersion, score.rank).studentized
    far = outliers(Rows(scaled, score.df_residual - 1, fit.frame.row_label))
    return [*found, fit.independence(order), far]


def _validation(fit: TreeFit) -> Finding:
    own = int(np.flatnonzero(fit.path.n_leaves == fit.own_score.rank)[0])
    error, spread = fit.path.cv_error[own], fit.path.cv_std_error[own]
    guess = "the commonest class" if fit.classes else "the mean"
    evidence = f"On held-out rows, its error is {percent(error, 0)} of that of guessing {guess}."
    if error + spread < 1:
        return Finding("validation", "ok", evidence, statistic=error)
    advice = 'The splits may be noise. Prune with `cp="cv"`, or find other predictors.'
    return Finding("validation", "problem" if error >= 1 else "doubtful", evidence, advice, error)


def _pruning(fit: TreeFit) -> Finding:
    path, size = fit.path, fit.own_score.rank
    if (enough := int(path.n_leaves[path.chosen])) >= size:
        return Finding("pruning", "ok", "No smaller tree predicts held-out rows as well.")
    rival = "A tree with no split" if enough == 1 else f"A tree of {enough:,} leaves"
    evidence = f"{rival} predicts held-out rows about as well as this one of {size:,}."
    advice = f'Try `cp={number(path.typical_cp[path.chosen], 2)}`, or `cp="cv"`.'
    return Finding("pruning", "doubtful", evidence, advice)


def _coverage(fit: TreeFit) -> Finding:
    predicted = {int(leaf.value) for leaf in fit.root.leaves}
    if not (lost := [name for n, name in enumerate(fit.classes) if n not in predicted]):
        return Finding("classes", "ok", "Every class is predicted in some leaf.")
    advice = "If those rows matter, give them larger `weights=`, or read the probabilities."
    return Finding("classes", "doubtful", f"No leaf predicts {quoted(lost, 'or')}.", advice)
