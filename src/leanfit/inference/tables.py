"""The result of an analysis that is one table of tests."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import (
    STARS_LEGEND,
    Block,
    Code,
    Field,
    Grid,
    Heading,
    Note,
    Paragraph,
    Picture,
    counts,
    labels,
    numbers,
    p_values,
    stars,
)
from leanfit.errors import counted, listing, quoted, warn
from leanfit.inference.study import columns_of, search_caveat, study_of
from leanfit.inference.term_words import (
    Row,
    Subject,
    many_tests,
    question_in,
    row_blocks,
    row_headline,
    term_subject,
)
from leanfit.kernels.scores import ratio
from leanfit.models.fit import Fit
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, Numbers
from leanfit.prose.model import textbook_caveat
from leanfit.prose.styles import sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALPHA = 0.05
FIELDS: dict[str, Callable[[Any], Field]] = {
    "term": partial(labels, "Term"),
    "model": partial(labels, "Model"),
    "df": partial(counts, "df"),
    "edf": partial(numbers, "Effective df", decimals=2),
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
NESTED = "Comparison of nested models"
BETWEEN = "Each row tests the larger of its model and the one above against the smaller."


def tabulated(
    fit: Fit,
    title: str,
    question: str,
    columns: Mapping[str, Any],
    notes: Sequence[str] = (),
    *,
    frames: Sequence[Frame] = (),
    df_error: Numbers | None = None,
) -> "TestTable":
    """The table, with a warning of whatever makes the fit's tests unsound.

    Args:
        frames: Those of the models in the rows, or one with all the terms, if not the fit's.
        df_error: The second df of each F, if not the fit's residual df.
    """
    warn(every := (*notes, *fit.cautions))
    return TestTable(fit, title, question, columns, tuple(frames) or (fit.frame,), df_error, every)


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
class TestTable(Checkable):
    """Rows of tests. The first column names the rows."""

    fit: Fit
    title: str
    question: str  # what each row tests
    columns: Mapping[str, Any]
    frames: tuple[Frame, ...]
    df_error: Numbers | None = None
    notes: tuple[str, ...] = ()
    remark: str = ""  # shown with the table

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
            Paragraph(sentences(self.question, self.remark, caveat)),
            Grid([*fields, stars(self.columns["p_value"])], footnote=STARS_LEGEND),
            *effect_grids(self.columns),
        ]

    def findings(self, order: Any = None) -> list[Finding]:
        """Those of the fit, on which every row rests."""
        return self.fit.findings(order)

    def check_pictures(self) -> list[Picture]:
        return self.fit.check_pictures()

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        if self.fit.cautions:
            return [Paragraph("The fit has a fault, so no conclusion rests on this table.")]
        if self.fit.chosen_by:
            return [Paragraph(search_caveat(voice, self.fit.chosen_by))]
        # A row's claim holds only beside the other terms, so the headline must say which.
        is_adjusted = (
            self._rows
            and len(self.frames[0].design.formula.terms) > 1
            and "model" not in self.columns
        )
        question = question_in(voice, self.question) if is_adjusted else ""
        return [Paragraph(sentences(row_headline(voice, self._rows, ALPHA), question))]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        blocks, fit = self.headline(voice), self.fit
        if fit.cautions:
            return [*blocks, *map(Note, fit.cautions if voice.tests else ["See `notes`."])]
        if fit.chosen_by:
            return [*blocks, Paragraph("The selection's `inference()` allows for the search.")]
        return [*blocks, *row_blocks(voice, self._rows, ALPHA)]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return study_of(*self.frames).limits(voice, many_tests(voice, len(self._rows), ALPHA))

    def pictures(self) -> list[Picture]:
        if not (rows := self._rows):
            return []
        clear = [row.subject.name for row in rows if row.p_value < ALPHA]
        alt = (
            f"A bar chart of {counted(len(rows), 'p-value')} on a log scale. "
            f"Past the line at {ALPHA}: {listing(clear) or 'none'}."
        )
        caption = "The evidence in each row. A longer bar is a smaller p, not a larger effect."
        return [Picture(self.plot(), alt.replace("`", ""), caption)]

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

    @cached_property
    def _rows(self) -> list[Row]:
        fit, columns, score = self.fit, self.columns, self.fit.own_score
        df, statistic, p = np.abs(columns["df"]), columns["statistic"], columns["p_value"]
        df_error = np.broadcast_to(
            score.df_residual if self.df_error is None else self.df_error, len(p)
        )
        share = self._shares(df, df_error)
        return [
            Row(
                self._subject(n),
                "chi-square" if score.known_dispersion else "F",
                statistic[n],
                (df[n],) if score.known_dispersion else (df[n], df_error[n]),
                p[n],
                share[n],
                fit.has_sums_of_squares,
            )
            for n in np.flatnonzero(~np.isnan(p)).tolist()
        ]

    def _shares(self, df: Floats, df_error: Floats) -> Floats:
        """What each row takes of the misfit that would be left without it."""
        fit, statistic = self.fit, self.columns["statistic"]
        score = fit.own_score
        if fit.has_sums_of_squares:
            return np.asarray(ratio(statistic * df, statistic * df + df_error))
        # Elsewhere the statistic compares likelihoods, which have no zero to measure a share from.
        if not isinstance(fit, Regression) or (score.known_dispersion and score.other_parameters):
            return np.full(len(df), np.nan)
        deviance = self.columns.get("deviance", np.full(len(df), np.nan))
        if "df_residual" in self.columns and "model" in self.columns:
            before = np.append(np.nan, deviance[:-1])
            return np.asarray(ratio(np.abs(before - deviance), np.maximum(before, deviance)))
        if "aic" in self.columns:  # The deviance is then that of the changed model.
            change = np.abs(deviance - score.deviance)
            return np.asarray(ratio(change, np.maximum(deviance, score.deviance)))
        return np.asarray(ratio(deviance, deviance + score.deviance))

    def _subject(self, row: int) -> Subject:
        label, design = self._row_names[row], self.frames[0].design
        if "model" in self.columns:
            pair = [row - 1, row] if self.columns["df"][row] > 0 else [row, row - 1]
            return _step_subject(
                *((self._row_names[n], self.frames[n % len(self.frames)]) for n in pair)
            )
        if terms := [term for term in design.formula.terms if term.label == label]:
            return term_subject(design, terms[0], self.fit.family == "gaussian")
        name = quoted([label])
        return Subject(name, name, f"{name} adds nothing", f"{name} improves the fit")

    def _field(self, name: str, values: Any) -> Field:
        if name == "statistic":
            return numbers(self.fit.own_score.test_name, values, decimals=2)
        if name == "deviance":
            return numbers(self.fit.deviance_name, values, digits=5)
        return FIELDS[name](values)


def _step_subject(small: tuple[str, Frame], large: tuple[str, Frame]) -> Subject:
    """How to speak of the step from one model to a larger one, each given by name and frame."""
    inner, outer = (frame.design.formula.terms for _, frame in (small, large))
    added = [term for term in outer if term not in inner]
    start = quoted([small[0]])
    step = f"moving from {start} to {quoted([large[0]])}"
    if added and set(inner) <= set(outer):
        step = f"adding {quoted(added)} to {start}"
    columns = columns_of(node for term in added for node in term.variables)
    return Subject(
        step, f"the gain from {step}", f"{step} gains nothing", f"{step} improves the fit", columns
    )
