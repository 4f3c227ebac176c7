"""Predict each fold from the others, with any search repeated on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

import numpy as np

from leanfit.display.progress import Progress
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.kernels.accuracy import Misses
from leanfit.models.fit import Fit
from leanfit.models.regression import Regression
from leanfit.models.stream_folding import StreamFolded
from leanfit.numerics.arrays import Floats, Ints
from leanfit.selection.decision import cut_short_notes
from leanfit.selection.folds import Folds, Splitter
from leanfit.selection.selection import Selection

_FOLDS_AT_ONCE = 50


class HeldOut(NamedTuple):
    folds: Folds
    predicted: Floats
    chosen: list[tuple[str, ...]]
    notes: list[str]
    shown: Fit | None = None
    misses: Sequence[Misses] = ()


def in_memory(fit: Fit, selection: Selection | None, plan: Splitter) -> HeldOut:
    parts = plan.split(fit)
    if selection:
        selection.require_enough_rows(fit.frame.n_rows - max(map(len, parts)), "training set")
    predicted = fit.left_out_predictions() if plan.is_leave_one_out and not selection else None
    if predicted is None:
        predicted, pending = np.full(fit.frame.n_rows, np.nan), list(parts)
    else:
        pending = list(np.flatnonzero(np.isnan(predicted))[:, None])
    return HeldOut(parts, predicted, *_predict_folds(fit, selection, pending, predicted))


def of_stream(fit: Fit, selection: Selection | None, plan: Splitter) -> HeldOut:
    """The accuracy is of all the rows. Only the sample's predictions are kept, for the figure."""
    folded = plan.folded(fit)
    assert isinstance(folded, StreamFolded)
    found, n_late = selection.repeat(folded.training) if selection else (folded.training, 0)
    models = cast(list[Regression], found)
    misses, seen = folded.misses(models), folded.fit.seen
    dealt = folded.dealer.folds(seen.frame)
    parts = [np.flatnonzero(dealt == fold) for fold in folded.sizes]
    predicted = np.full(seen.frame.n_rows, np.nan)
    for rows, model in zip(parts, models, strict=True):
        if len(rows):
            view = model.viewer()(
                replace(seen.frame.taking(rows), design=model.frame.design, known={})
            )
            predicted[rows] = view.expected(view.frame.positions)
    notes = cut_short_notes(n_late, len(parts), "folds")
    if n_lost := sum(folded.sizes.values()) - sum(each.n_rows for each in misses.values()):
        notes.append(
            f"{counted(n_lost, 'held-out row')} had a level, or a mix of values, that the training "
            "rows never showed. The accuracy leaves such rows out."
        )
    if not misses:
        raise LeanfitError(notes[-1])
    chosen = [
        tuple(each.terms) for fold, each in zip(folded.sizes, models, strict=True) if fold in misses
    ]
    return HeldOut(parts, predicted, chosen, notes, seen, list(misses.values()))


def _predict_folds(
    fit: Fit, selection: Selection | None, folds: Sequence[Ints], predicted: Floats
) -> tuple[list[tuple[str, ...]], list[str]]:
    """Fill in `predicted`. Returns each fold's terms, and notes on what went amiss."""
    chosen, n_affected, n_cut_short = [], 0, 0
    spared: dict[str, None] = {}
    with Progress() as progress:
        for first in range(0, len(folds), _FOLDS_AT_ONCE):
            progress.say(f"Cross-validation: fold {first + 1:,} of {len(folds):,}")
            folded = fit.folded(folds[first : first + _FOLDS_AT_ONCE])
            models, n_late = (
                selection.repeat(folded.training) if selection else (folded.training, 0)
            )
            n_cut_short += n_late
            for fold, model in enumerate(models):
                predicted[folded.folds[fold]], terms, n_rows = folded.predict(fold, model)
                spared |= dict.fromkeys(terms)
                n_affected += n_rows
                chosen.append(tuple(model.terms))
    note = (
        f"In {counted(n_affected, 'held-out row')}, {quoted(spared, 'or')} had a level, or a mix "
        "of values, that the training rows never showed. Such a row was predicted without the "
        "term."
    )
    return chosen, [note] * bool(spared) + cut_short_notes(n_cut_short, len(folds), "folds")
