"""Cross-validation: how well a model, or a whole search, predicts rows that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Code, Grid, Heading, Paragraph, counts, labels, number, percent
from leanfit.display.progress import Progress
from leanfit.errors import counted, quoted, warn
from leanfit.models.fit import Fit, require_fit
from leanfit.numerics.arrays import Floats, Ints
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded
from leanfit.selection.folds import Folds, splitter
from leanfit.selection.measures import ACCURACY_LABELS, accuracy_field, capitalised
from leanfit.selection.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FOLDS_AT_ONCE = 50
_MOST_MODELS_SHOWN = 5


@recorded
def cross_validate(
    model: Fit | Selection,
    folds: Any = 10,
    test_size: float | None = None,
    groups: Any = None,
    seed: int = 0,
) -> "Validation":
    """Measure accuracy on held-out rows. A selection is searched again inside every fold.

    Args:
        model: A fit or a selection.
        folds: A count, `"loo"`, or a label for each row (or the name of a column of them).
        test_size: Hold out this share of the rows, once, in place of folds.
        groups: A column's name or a label for each row. A group's rows stay together.
        seed: For dealing the rows.
    """
    selection = model if isinstance(model, Selection) else None
    fit = selection.maximal if selection else require_fit(model, "cross_validate")
    plan = splitter(fit, folds, test_size, groups, seed)
    parts = plan.split(fit)
    if selection:
        selection.require_enough_rows(fit.frame.n_rows - max(map(len, parts)), "training set")
    predicted = fit.left_out_predictions() if plan.is_leave_one_out and not selection else None
    if predicted is None:
        predicted, pending = np.full(fit.frame.n_rows, np.nan), list(parts)
    else:
        pending = list(np.flatnonzero(np.isnan(predicted))[:, None])
    chosen, notes = _predict_folds(fit, selection, pending, predicted)
    if fit.chosen_by and not selection:
        notes.append(
            f"These terms came from {fit.chosen_by} with the held-out rows in view, so this "
            "accuracy is optimistic. Pass the selection itself, not its `.model`."
        )
    warn(notes)
    final = selection.model if selection else fit
    method = plan.describe(len(parts))
    return Validation(final, method, parts, predicted, chosen if selection else (), tuple(notes))


def _predict_folds(
    fit: Fit, selection: Selection | None, folds: Sequence[Ints], predicted: Floats
) -> tuple[list[tuple[str, ...]], list[str]]:
    """Fill in `predicted`. Returns each fold's terms, and a note on any unseen levels."""
    chosen, n_affected = [], 0
    spared: dict[str, None] = {}
    with Progress() as progress:
        for first in range(0, len(folds), _FOLDS_AT_ONCE):
            progress.say(f"Cross-validation: fold {first + 1:,} of {len(folds):,}")
            folded = fit.folded(folds[first : first + _FOLDS_AT_ONCE])
            models = selection.repeat(folded.training) if selection else folded.training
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
    return chosen, [note] if spared else []


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """Predictions for held-out rows, and their accuracy."""

    model: Fit
    method: str
    folds: Folds
    predicted: Floats
    chosen: Sequence[tuple[str, ...]]  # each fold's terms, after a search
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.model.table_kind

    def glance(self) -> NativeTable:
        """The accuracy, pooled over all the held-out rows."""
        return self._row(n=len(self._held_out), folds=len(self.folds), **self._pooled())

    def tidy(self) -> NativeTable:
        """The accuracy in each fold, and after a search the terms chosen there."""
        rows = [self._accuracy(fold, self.predicted[fold]) for fold in self.folds]
        columns: dict[str, Any] = {
            "fold": np.arange(1, len(rows) + 1),
            "n": [len(fold) for fold in self.folds],
            **{name: np.array([row[name] for row in rows]) for name in rows[0]},
        }
        if self.chosen:
            columns["terms"] = [list(terms) for terms in self.chosen]
        return self._table(columns)

    def augment(self) -> NativeTable:
        """Every row of the data, with its `.fold` and held-out `.predicted` value."""
        frame, fold = self.model.frame, np.full(len(self.predicted), np.nan)
        for count, rows in enumerate(self.folds, 1):
            fold[rows] = count
        return frame.table.extended(
            {".fold": frame.spread(fold), ".predicted": frame.spread(self.predicted)}
        )

    def plot(self) -> "Figure":
        """Observed values against held-out predictions."""
        from leanfit.charts.comparisons import observed_vs_predicted
        from leanfit.charts.style import panels

        frame, rows = self.model.frame, self._held_out
        figure, (axes,) = panels(1)
        observed, _ = self.model.observed(frame.positions[rows])
        observed_vs_predicted(
            axes, self.predicted[rows], observed, frame.design.formula.response.label
        )
        return figure

    def blocks(self) -> list[Block]:
        held_out, own = self._pooled(), self._own()
        fields = [labels("Rows", ["held out", "fitted"])]
        fields += [
            accuracy_field(name, [held_out[name], own[name]])
            for name in held_out
            if name != "deviance"
        ]
        blocks: list[Block] = [
            Heading(capitalised(self.method), 1),
            Code(self.model.formula),
            Grid(fields, "Accuracy"),
        ]
        if self.chosen:
            tally = Counter(self.chosen).most_common(_MOST_MODELS_SHOWN)
            fields = [
                labels("Terms", [" + ".join(terms) or "none" for terms, _ in tally]),
                counts("Folds", [count for _, count in tally]),
            ]
            blocks.append(Grid(fields, "What the search most often chose within the folds"))
        return blocks

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        held_out, own = self._pooled(), self._own()
        response = quoted([self.model.frame.design.formula.response])
        searched = ", with the whole search repeated on each training set" if self.chosen else ""
        headline = next(name for name in ("auc", "mean_deviance", "rmse") if name in held_out)
        name = ACCURACY_LABELS[headline]
        measure = f"a {name.lower()}" if headline == "mean_deviance" else f"an {name}"
        sentences = [
            f"By {self.method}{searched}, predictions of {response} for unseen rows have "
            f"{measure} of {number(held_out[headline], 3)}, against "
            f"{number(own[headline], 3)} on the rows that the model was fitted to."
        ]
        if headline == "auc":
            sentences.append(
                "An AUC of 0.5 is guesswork, and 1 puts every event above every other row."
            )
        elif held_out["r_squared"] > 0:
            sentences.append(f"They account for {percent(held_out['r_squared'])} of its variation.")
        elif held_out["r_squared"] <= 0:
            sentences.append("That is no better than guessing the mean.")
        return [Paragraph(" ".join(sentences))]

    @cached_property
    def _held_out(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.predicted))

    def _pooled(self) -> dict[str, float]:
        return self._accuracy(self._held_out, self.predicted[self._held_out])

    def _own(self) -> dict[str, float]:
        rows = self.model.frame.positions
        return self.model.accuracy(rows, self.model.expected(rows))

    def _accuracy(self, rows: Ints, predicted: Floats) -> dict[str, float]:
        positions = self.model.frame.rows
        return self.model.accuracy(rows if positions is None else positions[rows], predicted)
