"""Deal a fit's rows into folds, and score models by what they lose on rows held out."""

from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from leanfit.data import as_column
from leanfit.data.columns import as_factor
from leanfit.design.streams.dealing import Dealer
from leanfit.errors import LeanfitError, counted, require_count, require_probability
from leanfit.formula import Term
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.models.folding import Folded
from leanfit.models.scoring import Scorer, toggled
from leanfit.models.stream_folding import StreamFolded
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.selection.stream_folds import stream_dealer, stream_folded

# The rows of each fold. A million folds of one row each are the rows of one array.
Folds: TypeAlias = list[Ints] | Ints
DEFAULT_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Splitter:
    """A way to split any of a table's rows. Labels and groups are codes for the whole table."""

    n_folds: int | None  # None for a fold for each row or group
    test_size: float | None
    labels: Ints | None
    groups: Ints | None
    seed: int
    dealer: Dealer | None = None  # in place of the codes, for a streamed table

    @property
    def is_leave_one_out(self) -> bool:
        return all(
            x is None for x in (self.n_folds, self.test_size, self.labels, self.groups, self.dealer)
        )

    def folded(self, fit: Fit) -> Folded | StreamFolded:
        return stream_folded(fit, self.dealer) if self.dealer else fit.folded(list(self.split(fit)))

    def split(self, fit: Fit) -> Folds:
        """The rows of each fold, counted within the fit's own rows."""
        rows = fit.frame.positions
        if self.is_leave_one_out:
            return np.arange(len(rows))[:, None]
        codes = self.groups if self.labels is None else self.labels
        units = np.arange(len(rows))
        if codes is not None:
            units = np.unique(codes[rows], return_inverse=True)[1]
        if not units.any():
            raise LeanfitError("These rows are all in one fold or group, so none can be held out.")
        if self.n_folds is not None:
            return _members(self._shuffled(fit, units) % self.n_folds)
        if self.test_size is None:
            return _members(units)
        n_units = int(units.max()) + 1
        n_held = min(max(round(self.test_size * n_units), 1), n_units - 1)
        # Evenly spaced places, so that each stratum gives its share.
        return [np.flatnonzero(self._shuffled(fit, units) * n_held % n_units < n_held)]

    def describe(self, n_folds: int) -> str:
        has_groups = self.groups is not None or bool(self.dealer and self.dealer.has_groups)
        if self.test_size is not None:
            units = "groups" if has_groups else "rows"
            return f"one split with {100 * self.test_size:.3g}% of the {units} held out"
        if self.n_folds is None and self.labels is None:
            name = "leave-one-group-out" if has_groups else "leave-one-out"
        else:
            name = f"grouped {n_folds}-fold" if has_groups else f"{n_folds}-fold"
        return f"{name} cross-validation"

    def _shuffled(self, fit: Fit, units: Ints) -> Ints:
        """The place of each row's unit in a random order that keeps each stratum together."""
        order = np.random.default_rng(self.seed).permutation(units.max() + 1)
        if self.groups is None and (strata := fit.strata()) is not None:
            order = order[np.argsort(strata[order], kind="stable")]
        place = np.empty_like(order)
        place[order] = np.arange(len(order))
        return place[units]


def splitter(fit: Fit, folds: Any, test_size: float | None, groups: Any, seed: int) -> Splitter:
    """Check the user's choice of folds against a fit."""
    if fit.frame.stream is not None:
        dealer = stream_dealer(fit.frame, folds, test_size, groups, seed)
        return Splitter(dealer.n_folds, dealer.test_size, None, None, seed, dealer)
    is_count = isinstance(folds, Real) or folds is None
    is_loo = isinstance(folds, str) and folds.casefold() == "loo"
    if groups is None and (is_count or is_loo) and (clusters := fit.clusters()) is not None:
        groups = clusters
        folds = min(folds, clusters.max() + 1) if folds == DEFAULT_FOLDS else folds
    grouping = None if groups is None or groups is False else _codes(fit, groups, "groups")
    rows = fit.frame.positions
    n_units, unit = len(rows), "row"
    if grouping is not None:
        n_units, unit = len(np.unique(grouping[rows])), "group"
    plan = Splitter(None, None, None, grouping, require_count("seed", seed))
    if n_units < 2:
        raise LeanfitError(f"Validation needs at least 2 {unit}s.")
    if test_size is not None:
        if not is_count:
            raise LeanfitError("Give either `folds` or `test_size`, not both.")
        return replace(plan, test_size=require_probability("test_size", test_size))
    if is_loo:
        return plan
    if is_count:
        if (n_folds := require_count("folds", folds, 2)) > n_units:
            raise LeanfitError(
                f"There are more folds ({folds}) than {unit}s ({n_units:,}). "
                'Use fewer, or `folds="loo"`.'
            )
        return replace(plan, n_folds=n_folds)
    if grouping is not None:
        raise LeanfitError("Give either a fold for each row or `groups`, not both.")
    labels = _codes(fit, folds, "folds")
    if len(np.unique(labels[rows])) < 2:
        raise LeanfitError("`folds` must put the rows in at least 2 folds.")
    return replace(plan, labels=labels)


def _codes(fit: Fit, given: Any, argument: str) -> Ints:
    """A column's name, or a label for each row of the table or each row used."""
    frame, table = fit.frame, fit.frame.table
    if isinstance(given, str):
        column = table[given]
    else:
        column = as_column(table.aligned(given, argument), argument)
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
        self._folded: dict[int, Folded | StreamFolded] = {}
        self._known: dict[tuple[int, bytes], float] = {}

    def around(self, included: Bools, wanted: Bools) -> Score:
        held_out = np.full((len(included), included.shape[1] + 1), np.nan)
        for sample, term in np.argwhere(np.column_stack([wanted, np.ones(len(wanted))])).tolist():
            held_out[sample, term] = self._loss(sample, toggled(included[sample], term))
        return replace(self._inner.around(included, wanted), held_out=held_out / self._mean_weights)

    @cached_property
    def _mean_weights(self) -> Floats:
        """A column for the samples. The error is then in the response's units, as RMSE is."""
        weights = (self.fit(sample).frame.weights for sample in range(self.n_samples))
        return np.array([[1.0 if each is None else each.mean()] for each in weights])

    def _loss(self, sample: int, model: Bools) -> float:
        key = sample, model.tobytes()
        if key not in self._known:
            self._known[key] = self._held_out_deviance(sample, self.terms_of(model))
        return self._known[key]

    def _held_out_deviance(self, sample: int, terms: list[Term]) -> float:
        fit = self.fit(sample)
        predicted = fit.refit(terms).left_out_predictions() if self._plan.is_leave_one_out else None
        if predicted is not None and not np.isnan(predicted).any():
            return float(fit.loss(fit.frame.positions, predicted).sum())
        if sample not in self._folded:
            self._folded[sample] = self._plan.folded(fit)
        return self._folded[sample].loss(terms)
