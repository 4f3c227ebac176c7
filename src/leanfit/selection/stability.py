"""Stability: how often a search chooses the same terms on other samples of the rows."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Code, Grid, Heading, Paragraph, labels, percent, percents
from leanfit.display.progress import Progress
from leanfit.errors import LeanfitError, listing, quoted, require_choice, require_count, warn
from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.prose.reading import model_limits
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded
from leanfit.selection.decision import cut_short_notes
from leanfit.selection.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The share of distinct rows in a bootstrap sample, but with no row twice.
_SUBSAMPLE = 0.632
_CELLS_AT_ONCE = 600_000
_FIRM, _RIVAL = 0.9, 0.3
_MOST_MODELS_SHOWN = 5


@recorded
def stability(
    selection: Selection, resamples: int = 1000, method: str = "subsample", seed: int = 0
) -> "Stability":
    """Repeat a search on samples of its rows, and count what recurs.

    Args:
        selection: The result of a search.
        resamples: How many samples.
        method: `"subsample"` draws 63.2% of the rows without replacement. `"bootstrap"` draws with
            replacement, which makes noise terms look more stable than they are.
        seed: For drawing the rows.
    """
    if not isinstance(selection, Selection):
        raise LeanfitError("`stability` takes the result of a search, such as `stepwise(fit)`.")
    require_count("resamples", resamples, 1)
    method = require_choice("method", method, ("subsample", "bootstrap"))
    fit, random = selection.maximal, np.random.default_rng(require_count("seed", seed))
    fit.frame.require_held("`stability`")
    n_rows, clusters = fit.frame.n_rows, fit.clusters()
    if clusters is not None and method == "bootstrap":
        raise LeanfitError("A mixed model is resampled by whole groups, so it has no bootstrap.")
    if (n_distinct := round(_SUBSAMPLE * n_rows)) < 2:
        raise LeanfitError("Stability needs at least 3 rows.")
    selection.require_enough_rows(n_distinct, "sample")
    at_once = max(1, _CELLS_AT_ONCE // max(fit.frame.width**2, n_rows))
    included: list[Bools] = []
    signs: list[Floats] = []
    n_cut_short = 0
    with Progress() as progress:
        while (done := len(included)) < resamples:
            progress.say(f"Stability: sample {done + 1:,} of {resamples:,}")
            # A small first batch shows progress early when each search is slow.
            count = min(at_once, resamples - done, 20 + 50 * done)
            if clusters is None:
                scorer = fit.resampled(draw_samples(random, count, n_rows, method))
            else:
                drawn = draw_samples(random, count, clusters.max() + 1, method)
                rows = (np.flatnonzero(np.isin(clusters, each)) for each in drawn)
                scorer = fit.scorer([fit.fit_to(fit.frame.taking(each)) for each in rows])
            chosen, n_late = selection.search.decide(scorer)
            n_cut_short += n_late
            included += list(chosen)
            signs += list(scorer.signs(chosen).astype(np.int8))
    notes = cut_short_notes(n_cut_short, resamples, "samples")
    warn(notes)
    return Stability(selection, method, np.array(included), np.array(signs), tuple(notes))


def draw_samples(random: np.random.Generator, count: int, n_rows: int, method: str) -> Ints:
    """The rows of each of `count` samples, in ascending order."""
    if method == "bootstrap":
        return np.sort(random.integers(n_rows, size=(count, n_rows)), axis=1)
    size = round(_SUBSAMPLE * n_rows)
    return np.sort(random.random((count, n_rows)).argpartition(size - 1)[:, :size])


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """The terms chosen in each sample, and the signs of their coefficients."""

    selection: Selection
    method: str
    included: Bools
    coefficient_signs: Floats
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.selection.table_kind

    def tidy(self) -> NativeTable:
        """For each term: its `inclusion`, and how often it was `positive` or `negative` when in.

        A term with several coefficients has no one sign: see `signs()`.
        """
        return self._table(self._columns)

    def signs(self) -> NativeTable:
        """For each coefficient, how often it was estimated, and then how often with each sign."""
        names = self.selection.maximal.frame.design.names[1:]
        estimated = (self.coefficient_signs[:, 1:] != 0).mean(axis=0)
        shares = {name: values[1:] for name, values in self._sign_shares.items()}
        return self._table({"term": names, "inclusion": estimated, **shares})

    def models(self) -> NativeTable:
        """Each model that was chosen, most frequent first."""
        terms, shares = zip(*self._models, strict=True)
        return self._table({"terms": [list(each) for each in terms], "frequency": np.array(shares)})

    def glance(self) -> NativeTable:
        """How many models occurred, and how often the selection's own recurred."""
        return self._row(
            resamples=len(self.included), n_models=len(self._models), recurrence=self._recurrence
        )

    def plot(self) -> "Figure":
        """How often each term was chosen. The selection's own terms are solid."""
        from leanfit.charts.comparisons import shares
        from leanfit.charts.style import footnote, panels

        columns = self._columns
        order = np.argsort(-columns["inclusion"], kind="stable")
        figure, (axes,) = panels(1, rows_of_text=len(order))
        names = [columns["term"][position] for position in order]
        shares(
            axes, names, columns["inclusion"][order], "Share of samples", columns["chosen"][order]
        )
        footnote(axes, "Solid: chosen from all the rows")
        return figure

    def blocks(self) -> list[Block]:
        columns, top = self._columns, self._models[:_MOST_MODELS_SHOWN]
        terms = [
            labels("Term", columns["term"]),
            labels("Chosen", np.where(columns["chosen"], "yes", "")),
            *(
                percents(name.title(), columns[name], 0)
                for name in ("inclusion", "positive", "negative")
            ),
        ]
        models = [
            labels("Terms", [" + ".join(each) or "none" for each, _ in top]),
            percents("Frequency", [share for _, share in top]),
        ]
        return [
            Heading(f"Stability of {self.selection.model.chosen_by}", 1),
            Code(self.selection.maximal.formula),
            Paragraph(self._overview()),
            Grid(terms, "Terms", "Signs are shares of the samples that chose the term."),
            Grid(models, "The most frequent models"),
        ]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        columns = self._columns
        terms = np.array(columns["term"], dtype=object)
        share, is_in = columns["inclusion"], columns["chosen"]

        def with_shares(marks: Bools) -> str:
            pairs = zip(terms[marks], share[marks], strict=True)
            return listing(f"{quoted([term])} ({percent(value, 0)})" for term, value in pairs)

        findings = {
            f"Chosen in at least {_FIRM:.0%} of them": is_in & (share >= _FIRM),
            f"In the model, but chosen in under {_FIRM:.0%}": is_in & (share < _FIRM),
            "Not in the model, but often chosen": ~is_in & (share >= _RIVAL),
        }
        sentences = [
            f"{what}: {with_shares(marks)}." for what, marks in findings.items() if marks.any()
        ]
        wavers = (share >= _RIVAL) & (np.minimum(columns["positive"], columns["negative"]) >= 0.1)
        if wavers.any():
            sentences.append(f"The sign of {quoted(terms[wavers])} varies between samples.")
        return [Paragraph(" ".join([self._overview(), *sentences]))]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        caveat = (
            "A share of samples is not the chance that a term matters. Correlated terms split "
            "their shares, and every sample comes from the same rows."
        )
        model, maximal = self.selection.model, self.selection.maximal
        return model_limits(model.frame, voice, caveat, candidates=maximal.frame)

    def _overview(self) -> str:
        kind = "bootstrap samples" if self.method == "bootstrap" else "samples of 63.2% of the rows"
        return (
            f"The search ran on {len(self.included):,} {kind}, and chose the same model as on all "
            f"the rows in {percent(self._recurrence, 0)} of them."
        )

    @property
    def _recurrence(self) -> float:
        return float((self.included == self.selection.included).all(axis=1).mean())

    @cached_property
    def _models(self) -> list[tuple[tuple[str, ...], float]]:
        terms = np.array(self.selection.maximal.terms, dtype=object)
        tally = Counter(tuple(terms[model]) for model in self.included)
        return [(model, count / len(self.included)) for model, count in tally.most_common()]

    @cached_property
    def _sign_shares(self) -> dict[str, Floats]:
        signs = self.coefficient_signs
        times = (signs != 0).sum(axis=0)
        return {
            "positive": ratio((signs > 0).sum(axis=0), times),
            "negative": ratio((signs < 0).sum(axis=0), times),
        }

    @cached_property
    def _columns(self) -> dict[str, Any]:
        codings = self.selection.maximal.frame.design.codings
        starts = [coding.start for coding in codings]
        has_one_sign = [coding.stop == coding.start + 1 for coding in codings]
        return {
            "term": self.selection.maximal.terms,
            "inclusion": self.included.mean(axis=0),
            **{
                name: np.where(has_one_sign, shares[starts], np.nan)
                for name, shares in self._sign_shares.items()
            },
            "chosen": self.selection.included,
        }
