"""The result of an analysis that is one table of tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import (
    STARS_LEGEND,
    Block,
    Code,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    counts,
    labels,
    numbers,
    p_values,
    stars,
)
from leanfit.errors import quoted, warn
from leanfit.models.fit import Fit
from leanfit.prose.model import textbook_caveat
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FIELDS: dict[str, Callable[[Any], Field]] = {
    "term": partial(labels, "Term"),
    "model": partial(labels, "Model"),
    "df": partial(counts, "df"),
    "df_residual": partial(counts, "Residual df"),
    "residual_deviance": partial(numbers, "Residual deviance", digits=5),
    "sum_sq": partial(numbers, "Sum of squares"),
    "mean_sq": partial(numbers, "Mean square"),
    "aic": partial(numbers, "AIC", decimals=2),
    "p_value": partial(p_values, "p"),
}
EFFECT_SIZES = {
    "eta_sq": "Eta²",
    "partial_eta_sq": "Partial eta²",
    "omega_sq": "Omega²",
    "generalised_eta_sq": "Generalised eta²",
}


def tabulated(
    fit: Fit, title: str, question: str, columns: Mapping[str, Any], notes: Sequence[str] = ()
) -> "TestTable":
    """The table, with a warning of whatever makes the fit's tests unsound."""
    warn(every := (*notes, *fit.cautions))
    return TestTable(fit, title, question, columns, every)


def effect_grids(columns: Mapping[str, Any]) -> list[Grid]:
    """The effect sizes of the terms that have a test, if the table has any."""
    rows = np.flatnonzero(~np.isnan(columns["p_value"]))
    sizes = [
        numbers(header, columns[name][rows], decimals=3)
        for name, header in EFFECT_SIZES.items()
        if name in columns
    ]
    if not (sizes and len(rows)):
        return []
    return [Grid([labels("Term", [columns["term"][row] for row in rows]), *sizes], "Effect sizes")]


@dataclass(frozen=True, eq=False, repr=False)
class TestTable(Result):
    """Rows of tests. The first column names the rows."""

    fit: Fit
    title: str
    question: str  # what each row tests
    columns: Mapping[str, Any]
    notes: tuple[str, ...] = ()

    @property
    def table_kind(self) -> TableKind:
        return self.fit.table_kind

    def tidy(self) -> NativeTable:
        """The table."""
        return self._table(self.columns)

    def glance(self) -> NativeTable:
        """The fit that the tests are about, in one row."""
        return self.fit.glance()

    def blocks(self) -> list[Block]:
        fields = [
            self._field(*item) for item in self.columns.items() if item[0] not in EFFECT_SIZES
        ]
        caveat = textbook_caveat(self.fit.chosen_by) if self.fit.chosen_by else ""
        return [
            Heading(self.title, 1),
            Code(self.fit.formula),
            Paragraph(f"{self.question} {caveat}".strip()),
            Grid([*fields, stars(self.columns["p_value"])], footnote=STARS_LEGEND),
            *effect_grids(self.columns),
        ]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        if self.fit.cautions:
            return [Paragraph(self.question), *map(Note, self.fit.cautions)]
        if self.fit.chosen_by:
            return [Paragraph(f"{self.question} {textbook_caveat(self.fit.chosen_by)}")]
        names, p = np.array(self._row_names, dtype=object), self.columns["p_value"]
        sentences = [self.question]
        if (p < 0.05).any():
            sentences.append(f"At the 5% level, the data favour {quoted(names[p < 0.05])}.")
        if (p >= 0.05).any():
            sentences.append(
                f"The data show no clear need for {quoted(names[p >= 0.05], 'or')}. "
                "That does not show that there is no effect."
            )
        return [Paragraph(" ".join(sentences))]

    def plot(self) -> "Figure":
        """The strength of the evidence in each row."""
        from leanfit.charts.comparisons import p_value_bars
        from leanfit.charts.style import panels

        is_test = ~np.isnan(self.columns["p_value"])
        names = [name for name, shown in zip(self._row_names, is_test, strict=True) if shown]
        figure, (axes,) = panels(1, rows_of_text=len(names))
        p_value_bars(axes, names, self.columns["p_value"][is_test])
        return figure

    @property
    def _row_names(self) -> Sequence[str]:
        return list(next(iter(self.columns.values())))

    def _field(self, name: str, values: Any) -> Field:
        if name == "statistic":
            return numbers(self.fit.own_score.test_name, values, decimals=2)
        if name == "deviance":
            return numbers(self.fit.deviance_name, values, digits=5)
        return FIELDS[name](values)
