"""Deal a fit's rows into folds, and score models by what they lose on rows held out."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from leanfit.data import as_column
from leanfit.data.columns import as_factor
from leanfit.errors import LeanfitError, counted, require_count, require_probability
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.models.folding import Folded
from leanfit.models.scoring import Scorer, toggled
from leanfit.numerics.arrays import Bools, Ints


@dataclass(frozen=True, eq=False)
class Splitter:
    """A way to split any of a table's rows. Labels and groups are codes for the whole table."""

    n_folds: int | None  # None for a fold for each row or group
    test_size: float | None
    labels: Ints | None
    groups: Ints | None
    seed: int

    @property
    def is_leave_one_out(self) -> bool:
        return all(x is None for x in (self.n_folds, self.test_size, self.labels, self.groups))

    def split(self, fit: Fit) -> list[Ints]:
        """The rows of each fold, counted within the fit's own rows."""
        rows = fit.frame.positions
        if self.labels is not None:
            return _members(self.labels[rows])
        units = np.arange(len(rows))
        if self.groups is not None:
            units = np.unique(self.groups[rows], return_inverse=True)[1]
        if self.n_folds is None and self.test_size is None:
            return _members(units)
        order = np.random.default_rng(self.seed).permutation(units.max() + 1)
        if self.groups is None and (strata := fit.strata()) is not None:
            order = order[np.argsort(strata[order], kind="stable")]
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        if self.n_folds is not None:
            return _members(place[units] % self.n_folds)
        n_held = min(max(round((self.test_size or 0) * len(order)), 1), len(order) - 1)
        # Evenly spaced places, so that each stratum gives its share.
        return [np.flatnonzero(place[units] * n_held % len(order) < n_held)]

    def describe(self, n_folds: int) -> str:
        if self.test_size is not None:
            name = f"one split with {self.test_size:.0%} held out"
        elif self.n_folds is None and self.labels is None:
            return f"leave-one{'-group' * (self.groups is not None)}-out cross-validation"
        else:
            name = f"{n_folds}-fold cross-validation"
        return name + " by groups" * (self.groups is not None)


def splitter(fit: Fit, folds: Any, test_size: float | None, groups: Any, seed: int) -> Splitter:
    """Check the user's choice of folds against a fit."""
    grouping = None if groups is None else _codes(fit, groups, "groups")
    rows = fit.frame.positions
    n_units, unit = (
        (len(rows), "row") if grouping is None else (len(np.unique(grouping[rows])), "group")
    )
    plan = Splitter(None, None, None, grouping, require_count("seed", seed))
    if n_units < 2:
        raise LeanfitError(f"Validation needs at least 2 {unit}s.")
    if test_size is not None:
        return replace(plan, test_size=require_probability("test_size", test_size))
    if isinstance(folds, str) and folds.casefold() == "loo":
        return plan
    if isinstance(folds, Integral | float) or folds is None:
        if require_count("folds", folds, 2) > n_units:
            raise LeanfitError(
                f"There are more folds ({folds}) than {unit}s ({n_units:,}). "
                'Use fewer, or `folds="loo"`.'
            )
        return replace(plan, n_folds=int(folds))  # type: ignore[arg-type]
    if grouping is not None:
        raise LeanfitError("Give either a fold for each row or `groups`, not both.")
    labels = _codes(fit, folds, "folds")
    if len(np.unique(labels[rows])) < 2:
        raise LeanfitError("`folds` must put the rows in at least 2 folds.")
    return replace(plan, labels=labels)


def _codes(fit: Fit, given: Any, argument: str) -> Ints:
    """A column's name, or a label for each row of the table or each row used."""
    frame, table = fit.frame, fit.frame.table
    column = (
        table[given]
        if isinstance(given, str)
        else as_column(table.aligned(given, argument), argument)
    )
    codes = np.full(table.n_rows, -1)
    if len(column) not in (table.n_rows, frame.n_rows):
        raise LeanfitError(
            f"`{argument}` has {counted(len(column), 'label')}, "
            f"but the table has {counted(table.n_rows, 'row')}."
        )
    codes[slice(None) if len(column) == table.n_rows else frame.positions] = as_factor(column).codes
    if (is_blank := codes[frame.positions] < 0).any():
        raise LeanfitError(
            f"`{argument}` is missing in row {frame.row_label(int(is_blank.argmax()))}."
        )
    return codes


def _members(labels: Ints) -> list[Ints]:
    order = np.argsort(labels.astype(np.min_scalar_type(labels.max())), kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


class Validated(Scorer):
    """Adds each model's held-out deviance to another scorer's scores."""

    def __init__(self, inner: Scorer, plan: Splitter) -> None:
        super().__init__(inner.design, inner.n_samples, inner.fit)
        self._inner, self._plan = inner, plan
        self._folded: dict[int, Folded] = {}
        self._known: dict[tuple[int, bytes], float] = {}

    def around(self, included: Bools, wanted: Bools) -> Score:
        held_out = np.full((len(included), included.shape[1] + 1), np.nan)
        for sample, term in np.argwhere(np.column_stack([wanted, np.ones(len(wanted))])).tolist():
            held_out[sample, term] = self._loss(sample, toggled(included[sample], term))
        return replace(self._inner.around(included, wanted), held_out=held_out)

    def _loss(self, sample: int, model: Bools) -> float:
        key, fit, terms = (sample, model.tobytes()), self.fit(sample), self.terms_of(model)
        if key in self._known:
            return self._known[key]
        predicted = fit.refit(terms).left_out_predictions() if self._plan.is_leave_one_out else None
        if predicted is not None and not np.isnan(predicted).any():
            self._known[key] = float(fit.loss(fit.frame.positions, predicted).sum())
        else:
            if sample not in self._folded:
                self._folded[sample] = fit.folded(self._plan.split(fit))
            self._known[key] = self._folded[sample].loss(terms)
        return self._known[key]
