"""Set models side by side by their information criteria, nested or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.display import (
    Block,
    Bullets,
    Grid,
    Heading,
    Paragraph,
    Picture,
    counts,
    labels,
    numbers,
    percents,
)
from leanfit.errors import LeanfitError, quoted, warn
from leanfit.inference.comparable import require_comparable
from leanfit.inference.study import study_of
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, require_fit
from leanfit.prose.effect_sizes import share_text
from leanfit.prose.styles import bounded, figure
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CLOSE = 2  # Models this near in AIC have about the same support.
_MOST_TOLD = 10


@recorded
def compare(*fits: Fit, **named: Fit) -> "Comparison":
    """Compare models of the same rows and response, in the order given.

    `tidy()` has `model df log_lik aic delta_aic weight bic adj_r_squared deviance`. A model is
    labelled by its formula, or by its keyword.
    """
    every = [require_fit(fit, "compare") for fit in (*fits, *named.values())]
    if not every:
        raise LeanfitError("`compare` needs at least one fitted model.")
    require_comparable(every)
    names = [*(fit.formula for fit in fits), *named]
    largest = max(every, key=lambda fit: fit.own_score.rank)
    notes = [
        f"{quoted([name])}: {caution}"
        for name, fit in zip(names, every, strict=True)
        for caution in fit.cautions
    ]
    warn(notes)
    found = _comparison(largest, names, [_final_score(fit) for fit in every], notes)
    return replace(found, frames=tuple(fit.frame for fit in every))


def _final_score(fit: Fit) -> Score:
    """A fit that did not converge has no dispersion, and no likelihood to rank."""
    score = fit.own_score
    if np.isnan(fit.dispersion) and score.df_residual:
        return replace(score, deviance=np.nan, log_lik=np.nan)
    return score


def landmarks(maximal: Fit, chosen: Fit) -> "Comparison":
    """The chosen model between its bounds. The saturated model has a coefficient for each row."""
    full = maximal.own_score
    scores = [maximal.score_at(full.n, 0.0), full, chosen.own_score, maximal.score([])]
    return _comparison(maximal, ["saturated", "maximal", "chosen", "null"], scores)


def _comparison(
    largest: Fit, names: Sequence[str], scores: Sequence[Score], notes: Sequence[str] = ()
) -> "Comparison":
    if largest.own_score.is_quasi:
        scores = [largest.score_at(score.rank, score.deviance) for score in scores]
    columns = _columns(names, scores)
    notes = (*largest.search_notes, *notes)
    return Comparison(largest.table_kind, columns, largest.measure_labels, (largest.frame,), notes)


def _columns(names: Sequence[str], scores: Sequence[Score]) -> dict[str, Any]:
    def finite(name: str) -> Any:
        return np.array([np.nan if each.is_perfect else getattr(each, name) for each in scores])

    aic = finite("aic")
    delta = aic - np.fmin.reduce(aic)
    support = np.exp(-delta / 2)
    return {
        "model": list(names),
        "df": np.array([int(each.n_parameters) for each in scores]),
        "log_lik": finite("log_lik"),
        "aic": aic,
        "delta_aic": delta,
        "weight": support / (np.nansum(support) or 1.0),
        "bic": finite("bic"),
        "adj_r_squared": np.array([float(each.adj_r_squared) for each in scores]),
        "deviance": np.array([float(each.deviance) for each in scores]),
    }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """A row for each model. `df` counts its parameters, the error variance among them."""

    kind: TableKind
    columns: Mapping[str, Any]
    headers: Mapping[str, str]
    frames: tuple[Frame, ...]
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.kind

    def tidy(self) -> NativeTable:
        """A row for each model, in the order given."""
        return self._table(self.columns)

    def glance(self) -> NativeTable:
        """The row of the model with the lowest AIC."""
        best = self._best
        return self._table({name: values[best : best + 1] for name, values in self.columns.items()})

    def plot(self) -> "Figure":
        """The Akaike weights. Models within 2 of the lowest AIC are solid."""
        from leanfit.charts.comparisons import shares
        from leanfit.charts.style import panels

        columns = self.columns
        chart, (axes,) = panels(1, rows_of_text=len(columns["model"]))
        shares(
            axes,
            columns["model"],
            columns["weight"],
            "Akaike weight",
            columns["delta_aic"] < _CLOSE,
        )
        return chart

    def blocks(self) -> list[Block]:
        columns = self.columns
        fields = [
            labels("Model", columns["model"]),
            counts("df", columns["df"]),
            numbers(self.headers.get("aic", "AIC"), columns["aic"], decimals=2),
            numbers("Above best", columns["delta_aic"], decimals=2),
            percents("Weight", columns["weight"]),
            numbers(self.headers.get("bic", "BIC"), columns["bic"], decimals=2),
            percents(self.headers.get("adj_r_squared", "Adj. R²"), columns["adj_r_squared"], 2),
        ]
        return [Heading("Comparison of models", 1), Grid(fields)]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        columns, best = self.columns, self._best
        if np.isnan(columns["aic"]).all():
            return [Paragraph("None of these models has an AIC to compare.")]
        name, has = quoted([columns["model"][best]]), "had" if voice.style == "apa" else "has"
        aic = f"{columns['aic'][best]:z.2f}"
        if not (others := self._others):
            return [Paragraph(f"Only {name} {has} an {self._criterion}, which is {aic}.")]
        lead = (
            f"Of the {len(columns['model']):,} models, {name} {has} the lowest {self._criterion} "
            f"({aic}), with {self._weight(voice, best)}."
        )
        close = [columns["model"][row] for row in others if columns["delta_aic"][row] < _CLOSE]
        if close:
            verb = "is" if len(close) == 1 else "are"
            rival = f"{quoted(close, most=4)} {verb} within {_CLOSE} of it, and so about as good."
        else:
            rival = f"The next is {figure(voice, columns['delta_aic'][others[0]])} higher."
        return [Paragraph(f"{lead} {rival}")]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        blocks, columns = self.headline(voice), self.columns
        if not (others := self._others):
            return blocks
        blocks.append(Bullets([self._standing(voice, row) for row in others[:_MOST_TOLD]]))
        by_bic = int(np.nan_to_num(columns["bic"], nan=np.inf).argmin())
        if columns["bic"][by_bic] < columns["bic"][self._best]:
            name = quoted([columns["model"][by_bic]])
            price = "more" if columns["df"][by_bic] < columns["df"][self._best] else "less"
            blocks.append(
                Paragraph(f"BIC, which charges {price} for each parameter, prefers {name}.")
            )
        return blocks

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        ranking = (
            f"{self._criterion} only ranks these models against each other. It does not show that "
            "any of them fits well, so `check()` the one that you keep."
        )
        return study_of(*self.frames).limits(voice, ranking)

    def pictures(self) -> list[Picture]:
        if np.isnan(self.columns["aic"]).all():
            return []
        alt = (
            f"A bar for the Akaike weight of each model. The longest is that of "
            f"{self.columns['model'][self._best]}, with {self._weight(PLAIN, self._best)}."
        )
        caption = f"Each model's share of the support. Those within {_CLOSE} of the best are solid."
        return [Picture(self.plot(), alt, caption)]

    def _standing(self, voice: Voice, row: int) -> str:
        name, gap = quoted([self.columns["model"][row]]), self.columns["delta_aic"][row]
        if voice.style == "apa":
            return f"{name}: Δ{self._criterion} = {gap:.2f}, {self._weight(voice, row)}."
        return f"{name} is {figure(voice, gap)} higher, with {self._weight(voice, row)}."

    def _weight(self, voice: Voice, row: int) -> str:
        weight = self.columns["weight"][row]
        if voice.style != "apa":
            return f"{share_text(max(weight, 1e-9))} of the weight"
        if not 0.005 <= weight <= 0.995:
            return "Akaike weight < .01" if weight < 0.5 else "Akaike weight > .99"
        return f"Akaike weight = {bounded(voice, weight)}"

    @property
    def _criterion(self) -> str:
        return self.headers.get("aic", "AIC")

    @property
    def _others(self) -> list[int]:
        """The rest of the models that have an AIC, best first."""
        aic = self.columns["aic"]
        return [int(row) for row in aic.argsort(kind="stable")[1:] if not np.isnan(aic[row])]

    @property
    def _best(self) -> int:
        return int(np.nan_to_num(self.columns["aic"], nan=np.inf).argmin())
