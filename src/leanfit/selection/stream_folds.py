"""Check the user's choice of folds against a streamed fit."""

from dataclasses import replace
from numbers import Real
from typing import Any

from leanfit.design import Frame
from leanfit.design.streams.dealing import Dealer
from leanfit.design.streams.learn import levels_of, reading
from leanfit.errors import LeanfitError, require_count, require_probability
from leanfit.models.fit import Fit
from leanfit.models.regression import Regression
from leanfit.models.stream_folding import StreamFolded

_MOST_FOLDS = 100


def stream_folded(fit: Fit, dealer: Dealer) -> StreamFolded:
    assert isinstance(fit, Regression)
    assert fit.frame.stream is not None
    # The sample is drawn with seed 0, and folds within folds must not follow the outer ones.
    seed = 1 + dealer.seed + _MOST_FOLDS * len(fit.frame.stream.filters)
    frame = reading(fit.frame, dealer.reads)
    return StreamFolded(replace(fit, frame=frame), replace(dealer, seed=seed))


def stream_dealer(
    frame: Frame, folds: Any, test_size: float | None, groups: Any, seed: int
) -> Dealer:
    groups, seed = None if groups is False else groups, require_count("seed", seed)
    is_count = isinstance(folds, Real) or folds is None
    if not (is_count or isinstance(folds, str)) or not isinstance(groups, str | None):
        frame.require_held("A label for each row", "Name a column of labels.")
    if isinstance(folds, str) and folds.casefold() == "loo":
        frame.require_held("Leaving out each row in turn", "Give a number of folds.")
    if not is_count and (test_size is not None or groups is not None):
        raise LeanfitError("A column of folds leaves no place for `test_size` or `groups`.")
    if test_size is not None:
        return Dealer(1, seed, require_probability("test_size", test_size), groups)
    if is_count:
        dealer = Dealer(require_count("folds", folds, 2), seed, column=groups)
    else:
        labels = levels_of(frame, folds)
        dealer = Dealer(len(labels), seed, column=folds, labels=labels)
    if dealer.n_folds > _MOST_FOLDS:
        raise LeanfitError(f"A streamed table can have at most {_MOST_FOLDS} folds.")
    return dealer
