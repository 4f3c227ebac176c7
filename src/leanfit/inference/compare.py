"""Set models side by side by their information criteria, nested or not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import (
    Block,
    Grid,
    Heading,
    Paragraph,
    counts,
    labels,
    numbers,
    percent,
    percents,
)
from leanfit.errors import LeanfitError, quoted, warn
from leanfit.inference.comparable import require_comparable
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, require_fit
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    return _comparison(largest, names, [_final_score(fit) for fit in every], notes)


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
    return Comparison(
        largest.table_kind, columns, largest.measure_labels, (*largest.search_notes, *notes)
    )


def _columns(names: Sequence[str], scores: Sequence[Score]) -> dict[str, Any]:
    def bounded(name: str) -> Any:
        return np.array([np.nan if each.is_perfect else getattr(each, name) for each in scores])

    aic = bounded("aic")
    delta = aic - np.fmin.reduce(aic)
    support = np.exp(-delta / 2)
    return {
        "model": list(names),
        "df": np.array([int(each.n_parameters) for each in scores]),
        "log_lik": bounded("log_lik"),
        "aic": aic,
        "delta_aic": delta,
        "weight": support / (np.nansum(support) or 1.0),
        "bic": bounded("bic"),
        "adj_r_squared": np.array([float(each.adj_r_squared) for each in scores]),
        "deviance": np.array([float(each.deviance) for each in scores]),
    }


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """A row for each model. `df` counts its parameters, the error variance among them."""

    kind: TableKind
    columns: Mapping[str, Any]
    headers: Mapping[str, str]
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
        figure, (axes,) = panels(1, rows_of_text=len(columns["model"]))
        shares(axes, columns["model"], columns["weight"], "Akaike weight", columns["delta_aic"] < 2)
        return figure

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

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        columns, best = self.columns, self._best
        if np.isnan(columns["aic"]).all():
            return [Paragraph("None of these models has an AIC to compare.")]
        names = np.array(columns["model"], dtype=object)
        is_close = (columns["delta_aic"] < 2) & (np.arange(len(names)) != best)
        sentences = [
            f"{quoted([names[best]])} has the lowest {self.headers.get('aic', 'AIC')}, and "
            f"{percent(columns['weight'][best], 0)} of the weight among these models."
        ]
        if is_close.any():
            sentences.append(f"Within 2 of it, so about as good: {quoted(names[is_close])}.")
        sentences.append("AIC ranks the models. It does not show that any of them fits well.")
        return [Paragraph(" ".join(sentences))]

    @property
    def _best(self) -> int:
        return int(np.nan_to_num(self.columns["aic"], nan=np.inf).argmin())
