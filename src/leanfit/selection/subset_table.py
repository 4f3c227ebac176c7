"""The result of a best-subsets search, and its grid of crosses."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Field, Grid, Paragraph, Picture, labels
from leanfit.errors import counted, listing, quoted
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import Bools
from leanfit.prose.styles import capital
from leanfit.selection.criteria import Criterion
from leanfit.selection.measures import measure_fields, measure_label, measures
from leanfit.selection.selection import Selection

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LISTED = ("r_squared", "adj_r_squared", "cp", "sigma")
_PLOTTED = ("deviance", "r_squared", "adj_r_squared", "cp", "aic", "bic")


@dataclass(frozen=True, eq=False, repr=False)
class Subsets(Selection):
    """The best models. `proven` is false if the search was cut short."""

    criterion: Criterion
    models: Bools
    per_size: bool
    proven: bool

    def tidy(self) -> NativeTable:
        """A row for each listed model: its terms, its fit statistics, and whether it is proven."""
        return self._table(self._columns)

    def plot(self) -> "Figure":
        """The criteria by the number of terms."""
        return self.pictures()[0].figure

    def pictures(self) -> list[Picture]:
        from leanfit.charts.comparisons import by_size
        from leanfit.charts.style import panels

        columns, chosen = self._columns, np.flatnonzero(self._is_chosen)
        names = [name for name in _PLOTTED if measure_label(self.maximal, name)]
        names = [name for name in names if not np.isnan(columns[name]).all()][-4:] or ["bic"]
        figure, grid = panels(len(names))
        for name, axes in zip(names, grid, strict=True):
            position = int(chosen[0]) if len(chosen) else None
            by_size(
                axes, columns["n_terms"], columns[name], measure_label(self.maximal, name), position
            )
        shown = listing(measure_label(self.maximal, name) for name in names)
        size = counted(len(self.model.terms), "term")
        alt = f"{capital(shown)} by the number of terms. The chosen model has {size}."
        caption = "Once a curve levels off or turns back, further terms add little."
        return [Picture(figure, alt, caption)]

    def search_blocks(self) -> list[Block]:
        return [self._grid(), Paragraph(self._verdict())]

    def story(self) -> str:
        costs = self._columns[self.criterion.name]
        if self.criterion.name not in ("aic", "aicc", "bic") or not self._is_chosen.any():
            return self._verdict()
        n_close = int((np.abs(costs - costs[self._is_chosen][0]) < 2).sum()) - 1
        if n_close < 1:
            return self._verdict()
        rivals = counted(n_close, "other listed model")
        return (
            f"{self._verdict()} It is within 2 of {rivals}, which the data support about as well."
        )

    def _verdict(self) -> str:
        among = "Of all the subsets" if self.proven else "Of the subsets searched"
        terms = self.model.terms
        winner = f"the one with {quoted(terms, most=30)}" if terms else "the one with no terms"
        return f"{among}, {winner} has the best {self.criterion.label}."

    def _grid(self) -> Grid:
        columns, terms = self._columns, self.maximal.terms
        is_short = sum(len(term) + 2 for term in terms) <= 40
        headers = terms if is_short else [str(n) for n in range(1, len(terms) + 1)]
        marks = zip(columns["n_terms"], self._is_chosen, strict=True)
        crosses = np.where(self.models.T, "X", "").tolist()
        fields = [
            labels("Terms", [f"{count} *" if is_chosen else count for count, is_chosen in marks]),
            *measure_fields(self.maximal, columns, [*_LISTED, self.criterion.name]),
            *map(Field, headers, crosses),
        ]
        caption = "The best models of each size" if self.per_size else "The best models overall"
        if not self.proven:
            caption += ", not proven"
        footnotes = []
        if not is_short:
            footnotes.append(", ".join(f"{n}: {term}" for n, term in enumerate(terms, 1)))
        if self._is_chosen.any():
            footnotes.append("* chosen")
        return Grid(fields, caption, "\n".join(footnotes))

    @property
    def _is_chosen(self) -> Bools:
        return np.asarray((self.models == self.included).all(axis=1))

    @cached_property
    def _columns(self) -> dict[str, Any]:
        terms = np.array(self.maximal.terms, dtype=object)
        listed = [terms[model].tolist() for model in self.models]
        scores = Score.stack([self.maximal.own_score, *map(self.maximal.score, listed)])[1:]
        found = measures(scores, self.maximal)
        if self.criterion.name not in found:
            own = self.criterion.measure(scores, self.maximal.scorer())
            found[self.criterion.name] = np.asarray(own)
        return {
            "n_terms": self.models.sum(axis=1),
            "terms": listed,
            **found,
            "proven": np.full(len(listed), self.proven),
        }
