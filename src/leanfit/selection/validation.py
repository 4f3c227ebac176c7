"""Cross-validation: how well a model, or a whole search, predicts rows that it has not seen."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.display import Block, Code, Grid, Heading, Paragraph, Picture, counts, labels
from leanfit.errors import quoted, warn
from leanfit.kernels.accuracy import Misses
from leanfit.models.fit import Fit, require_fit
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, Ints
from leanfit.prose.model import sample_phrase
from leanfit.prose.overall import share
from leanfit.prose.reading import model_limits
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import capital, figure, sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded
from leanfit.selection.folds import DEFAULT_FOLDS, Folds, splitter
from leanfit.selection.held_out import in_memory, of_stream
from leanfit.selection.measures import ACCURACY_LABELS, accuracy_field
from leanfit.selection.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MODELS_SHOWN = 5
_OVERFITTED = 1.25  # the ratio of held-out to fitted error that is worth a remark


@recorded
def cross_validate(
    model: Fit | Selection,
    folds: Any = DEFAULT_FOLDS,
    test_size: float | None = None,
    groups: Any = None,
    seed: int = 0,
) -> "Validation":
    """Measure accuracy on held-out rows. A selection is searched again inside every fold.

    Args:
        model: A fit or a selection.
        folds: A count, `"loo"`, or a label for each row (or the name of a column of them).
        test_size: Hold out this share of the rows, once, in place of folds.
        groups: A column's name or a label for each row. A group's rows stay together, as
            those of a mixed model's groups do unless this is `False`.
        seed: For dealing the rows.
    """
    validation = validated(model, folds, test_size, groups, seed)
    warn(validation.notes)
    return validation


def validated(
    model: Fit | Selection,
    folds: Any,
    test_size: float | None = None,
    groups: Any = None,
    seed: int = 0,
) -> "Validation":
    """As `cross_validate`, but its notes are only kept on the result."""
    selection = model if isinstance(model, Selection) else None
    fit = selection.maximal if selection else require_fit(model, "cross_validate")
    plan = splitter(fit, folds, test_size, groups, seed)
    held_out = of_stream(fit, selection, plan) if plan.dealer else in_memory(fit, selection, plan)
    notes = held_out.notes
    if fit.chosen_by and not selection:
        notes.append(
            f"These terms came from {fit.chosen_by} with the held-out rows in view, so this "
            "accuracy is optimistic. Pass the selection itself, not its `.model`."
        )
    final, method = selection.model if selection else fit, plan.describe(len(held_out.folds))
    shown = held_out.shown or final
    terms = held_out.chosen if selection else ()
    parts = held_out.folds, held_out.predicted, terms, fit.frame, tuple(notes)
    return Validation(final, shown, method, *parts, held_out.misses)


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Result):
    """Predictions for held-out rows, and their accuracy."""

    model: Fit
    shown: Fit  # on the rows that `folds` and `predicted` count, which for a stream are a sample
    method: str
    folds: Folds
    predicted: Floats
    chosen: Sequence[tuple[str, ...]]  # each fold's terms, after a search
    candidates: Frame  # of the model before any search
    notes: tuple[str, ...]
    misses: Sequence[Misses] = ()  # for a stream, of all the rows in each fold

    @property
    def table_kind(self) -> TableKind:
        return self.model.table_kind

    def glance(self) -> NativeTable:
        """The accuracy, pooled over all the held-out rows."""
        n = sum(each.n_rows for each in self.misses) or len(self._held_out)
        return self._row(n=n, folds=len(self.folds), **self._pooled())

    def tidy(self) -> NativeTable:
        """The accuracy in each fold, and after a search the terms chosen there."""
        rows = [each.measures() for each in self.misses] or [
            self._accuracy(fold, self.predicted[fold]) for fold in self.folds
        ]
        columns: dict[str, Any] = {
            "fold": np.arange(1, len(rows) + 1),
            "n": [each.n_rows for each in self.misses] or [len(fold) for fold in self.folds],
            **{name: np.array([row[name] for row in rows]) for name in rows[0]},
        }
        if self.chosen:
            columns["terms"] = [list(terms) for terms in self.chosen]
        return self._table(columns)

    def augment(self) -> NativeTable:
        """Every row of the data, with its `.fold` and held-out `.predicted` value."""
        self.model.frame.require_held("`augment`")
        frame, fold = self.model.frame, np.full(len(self.predicted), np.nan)
        for count, rows in enumerate(self.folds, 1):
            fold[rows] = count
        return frame.table.extended(
            {".fold": frame.spread(fold), ".predicted": frame.spread(self.predicted)}
        )

    def plot(self) -> "Figure":
        """Observed values against held-out predictions."""
        from leanfit.charts.comparisons import observed_vs_predicted
        from leanfit.charts.style import headnote, panels
        from leanfit.charts.trees import confusion

        frame, rows = self.shown.frame, self._held_out
        drawing, (axes,) = panels(1)
        observed, _ = self.shown.observed(frame.positions[rows])
        if self.model.classes:
            confusion(axes, observed, self.predicted[rows], self.model.classes)
        else:
            response = frame.design.formula.response.label
            observed_vs_predicted(axes, self.predicted[rows], observed, response)
        if sample := sample_phrase(self.candidates):
            headnote(drawing, f"The rows shown are from {sample}")
        return drawing

    def pictures(self) -> list[Picture]:
        response = self.model.frame.design.formula.response.label
        alt = f"Observed {response} against its prediction from the other rows."
        return [Picture(self.plot(), alt, "Each row is predicted by a model that never saw it.")]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        held_out = self._pooled()
        auc, explained = held_out.get("auc", np.nan), held_out.get("r_squared", np.nan)
        if "error_rate" in held_out:
            verdict = f"are right {share(1 - held_out['error_rate'])} of the time"
        elif not np.isnan(auc):
            verdict = f"have an AUC of {figure(voice, auc, 2)}, where 0.5 is guesswork"
        elif explained > 0:
            verdict = f"account for {share(explained)} of the variation"
        elif explained <= 0:
            verdict = "do no better than guessing the mean"
        else:
            return self.sentences(voice)
        return [Paragraph(f"Predictions for rows that the model has not seen {verdict}.")]

    def blocks(self) -> list[Block]:
        held_out, own = self._pooled(), self._own_accuracy
        fields = [labels("Rows", ["held out", "fitted"])]
        fields += [
            accuracy_field(name, [held_out[name], own[name]])
            for name in held_out
            if name != "deviance"
        ]
        blocks: list[Block] = [
            Heading(capital(self.method), 1),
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
        held_out, own = self._pooled(), self._own_accuracy
        response = quoted([name_of(self.model.frame.design.formula.response)])
        searched = ", with the whole search repeated on each training set" if self.chosen else ""
        if "error_rate" in held_out:
            wrong, guessed = (share(held_out[name]) for name in ("error_rate", "baseline_error"))
            text = (
                f"By {self.method}, {response} is classed wrongly in {wrong} of unseen rows, "
                f"against {share(own['error_rate'])} of those that the model was fitted to. Always "
                f"guessing the commonest class would be wrong in {guessed}."
            )
            return [Paragraph(text)]
        main = next(name for name in ("auc", "mean_deviance", "rmse") if name in held_out)
        if np.isnan(held_out[main]):
            main = "rmse"
        name = ACCURACY_LABELS[main]
        measure = f"a {name.lower()}" if main == "mean_deviance" else f"an {name}"
        lead = (
            f"By {self.method}{searched}, predictions of {response} for unseen rows have "
            f"{measure} of {figure(voice, held_out[main])}, against "
            f"{figure(voice, own[main])} on the rows that the model was fitted to."
        )
        return [Paragraph(sentences(lead, _meaning(main, held_out, voice), _gap(held_out, own)))]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        reach = (
            "This accuracy holds for new rows like these. It is too hopeful if a held-out row had "
            "close relatives among the training rows: `groups=` keeps such rows together."
        )
        return model_limits(self.model.frame, voice, reach, candidates=self.candidates)

    @cached_property
    def _held_out(self) -> Ints:
        return np.flatnonzero(~np.isnan(self.predicted))

    def _pooled(self) -> dict[str, float]:
        if self.misses:
            return Misses.merge(self.misses).measures()
        return self._accuracy(self._held_out, self.predicted[self._held_out])

    @cached_property
    def _own_accuracy(self) -> dict[str, float]:
        if self.misses and isinstance(model := self.model, Regression):
            view = model.viewer()
            return model.frame.fold(lambda part: _own_misses(view(part)), Misses.merge).measures()
        rows = self.model.frame.positions
        return self.model.accuracy(rows, self.model.expected(rows))

    def _accuracy(self, rows: Ints, predicted: Floats) -> dict[str, float]:
        positions = self.model.frame.rows
        return self.model.accuracy(rows if positions is None else positions[rows], predicted)


def _own_misses(fit: Fit) -> Misses:
    return fit.misses(rows := fit.frame.positions, fit.expected(rows)).coarse()


def _meaning(main: str, held_out: dict[str, float], voice: Voice) -> str:
    if main == "auc":
        return "An AUC of 0.5 is guesswork, and 1 puts every event above every other row."
    miss = f"They miss by {figure(voice, held_out['mae'])} on average"
    if held_out["r_squared"] > 0:
        return f"{miss}, and account for {share(held_out['r_squared'])} of its variation."
    if held_out["r_squared"] <= 0:
        return f"{miss}, and do no better than guessing the mean."
    return f"{miss}."


def _gap(held_out: dict[str, float], own: dict[str, float]) -> str:
    if not held_out["rmse"] > _OVERFITTED * own["rmse"] or own["r_squared"] > 1 - 1e-10:
        return ""
    return "So large a gap suggests that the model has fitted some noise."
