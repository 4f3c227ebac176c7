"""How an analysis of variance with several terms is shown: its table, six stages and plot."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.aov_checks import CHECK_LEVEL, cells_of, factors_of
from leanfit.classical.closing import closing_blocks
from leanfit.classical.sample_words import drawing_of, several_words
from leanfit.classical.wording import moment_grid
from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.display import (
    STARS_LEGEND,
    Block,
    Code,
    Grid,
    Heading,
    Paragraph,
    Picture,
    labels,
    numbers,
    p_values,
    stars,
)
from leanfit.errors import quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Node
from leanfit.inference.means import codes_of, factor_term
from leanfit.inference.squares import NUMERALS, QUESTIONS
from leanfit.inference.study import concern_notes, study_of
from leanfit.inference.tables import FIELDS, effect_grids
from leanfit.inference.term_words import (
    NO_PROOF,
    Row,
    conclusion,
    many_tests,
    nested_part,
    question_in,
    row_blocks,
    row_headline,
    term_subject,
)
from leanfit.kernels.scores import ratio
from leanfit.numerics.references import FisherF
from leanfit.prose.model import rows_used
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NO_TESTS = Voice("estimates")
_UNTESTED = "No term could be tested."
_MOST_GRIDS = 4
_MOST_POINTS = 60


class Verdict(NamedTuple):
    """The test that decides one term."""

    term: Term
    row: Row

    @property
    def p_value(self) -> float:
        return self.row.p_value


class Story(Checkable):
    """A subclass gives the table and the checks."""

    frame: Frame
    type: int
    alpha: float

    @property
    @abstractmethod
    def title(self) -> str: ...

    @property
    @abstractmethod
    def formula(self) -> str: ...

    @property
    @abstractmethod
    def columns(self) -> dict[str, Any]: ...

    def tidy(self) -> NativeTable:
        """The ANOVA table, with effect sizes."""
        return self._table(self.columns)

    def means(self, term: str | None = None) -> NativeTable:
        """`level n mean sd` as observed in each cell of a term. `tukey` has the adjusted means."""
        factors = factor_term(self.frame, term).variables
        cells = cells_of(self.frame, factors, self.frame.response())
        figures = {"n": cells.sizes, "mean": cells.means, "sd": np.sqrt(cells.variances)}
        return self._table({"level": list(cells.names), **figures})

    def write_up(self) -> str:
        """Sentences to paste into a report."""
        findings = conclusion(PLAIN, self._rows(), self.alpha, figures=True)
        return sentences(self._method(), *(findings or [_UNTESTED])).replace("`", "")

    def body(self) -> list[Block]:
        blocks = [*self._opening(), *self._mean_grids(), *self._table_blocks()]
        return [*blocks, *self._stages(), *effect_grids(self.columns)] if self._rows() else blocks

    def blocks(self) -> list[Block]:
        closing = closing_blocks(self, self.write_up()) if self._rows() else []
        return [*self.body(), *closing]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        method = self._method() if voice.style == "apa" else ""
        return [Paragraph(sentences(method, row_headline(voice, self._rows(), self.alpha)))]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        design = self.frame.design
        is_adjusted = len(design.formula.terms) > 1 and (
            self.notes or self.type > 1 or len(design.levels) < len(design.formula.predictors)
        )
        question = question_in(voice, QUESTIONS[self.type]) if is_adjusted else ""
        texts = [question, self._interaction_caution(voice), *self._mean_sentences(voice)]
        return [
            *self.headline(voice),
            *row_blocks(voice, self._rows(), self.alpha),
            *(Paragraph(text) for text in texts if text),
            *concern_notes(voice, self.findings()),
        ]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return study_of(self.frame).limits(voice, many_tests(voice, len(self._rows()), self.alpha))

    def pictures(self) -> list[Picture]:
        from leanfit.charts.style import panels

        if not (factors := self._plotted()):
            return []
        chart, (axes,) = panels(1)
        self._draw(axes, factors)
        cells = cells_of(self.frame, factors, self.frame.response())
        if len(factors) == 1:
            alt, caption = drawing_of(cells)
        else:
            subject = f"mean of {cells.subject} by {quoted(map(name_of, factors))}"
            alt = (
                f"A line chart of the {subject}. {several_words(_NO_TESTS, cells, 'mean', '').size}"
            )
            caption = (
                f"The observed {subject}. Lines that are far from parallel suggest an interaction."
            )
        return [Picture(chart, alt.replace("`", ""), caption)]

    def plot(self) -> "Figure":
        """The cell means of two factors, or the groups of one; and the evidence for each term."""
        from leanfit.charts.means import p_value_dots
        from leanfit.charts.style import panels

        factors, verdicts = self._plotted(), self._verdicts()
        figure, grid = panels(1 + bool(factors and verdicts))
        if factors:
            self._draw(grid[0], factors)
        if verdicts or not factors:
            names = [verdict.term.label for verdict in verdicts]
            p_value_dots(grid[-1], names, [v.p_value for v in verdicts], self.alpha, "p-value")
        return figure

    def _draw(self, axes: "Axes", factors: Sequence[Node]) -> None:
        from leanfit.charts.means import interaction

        if len(factors) == 1:
            cells_of(self.frame, factors, self.frame.response()).draw(axes)
            return
        columns, traces = (self.frame.design.levels[node.label] for node in factors)
        across, down, response = map(name_of, [*factors, self.frame.design.formula.response])
        means = _cell_means(self.frame, *factors)[:, :_MOST_POINTS]
        interaction(axes, means, columns[:_MOST_POINTS], traces, (across, down, response))

    def _method(self) -> str:
        method = f"The analysis was {'an' if self.title[0] == 'A' else 'a'} {self.title}"
        return f"{method}, with Type {NUMERALS[self.type]} sums of squares."

    def _rows(self) -> list[Row]:
        return [verdict.row for verdict in self._verdicts()]

    def _mean_sentences(self, voice: Voice) -> list[str]:
        """The observed means of the factors' terms that matter and that no other such contains."""
        levels, response = self.frame.design.levels, self.frame.response()
        terms = [
            verdict.term
            for verdict in self._verdicts()
            if verdict.term.key <= levels.keys()
            and (verdict.p_value <= self.alpha if voice.tests else len(verdict.term.key) == 1)
        ]
        said = []
        for term in [t for t in terms if not any(t.key < other.key for other in terms)][
            :_MOST_GRIDS
        ]:
            cells = cells_of(self.frame, term.variables, response)
            words = several_words(voice if voice.style == "apa" else _NO_TESTS, cells, "mean", "")
            text = words.size or words.context
            said.append(f"By {quoted([term])}, as observed: {text[0].lower()}{text[1:]}")
        return said

    def _opening(self) -> list[Block]:
        title = self.title[0].upper() + self.title[1:]
        return [Heading(title, 1), Code(self.formula), Paragraph(rows_used(self.frame))]

    def _mean_grids(self) -> list[Block]:
        """The cells of each term of factors that no other contains."""
        design = self.frame.design
        terms = [term for term in design.formula.terms if term.key <= design.levels.keys()]
        widest = [term for term in terms if not any(term.key < other.key for other in terms)]
        response = self.frame.response()
        return [
            moment_grid(cells_of(self.frame, t.variables, response)) for t in widest[:_MOST_GRIDS]
        ]

    def _table_blocks(self) -> list[Block]:
        columns = self.columns
        strata = np.array(columns.get("stratum", [""] * len(columns["term"])))
        blocks: list[Block] = []
        if len(self.frame.design.formula.terms) > 1:
            blocks.append(Paragraph(f"Type {NUMERALS[self.type]} table. {QUESTIONS[self.type]}"))
        for name in dict.fromkeys(strata.tolist()):
            part = {key: np.asarray(values)[strata == name] for key, values in columns.items()}
            fields = [FIELDS[key](part[key]) for key in ("term", "df", "sum_sq", "mean_sq")]
            if not np.isnan(part["p_value"]).all():
                fields.append(numbers("F", part["statistic"], decimals=2))
                fields += [p_values("p", part["p_value"]), stars(part["p_value"])]
            if "epsilon" in part and (part["epsilon"] < 1).any():
                fields.append(p_values("G-G p", part["p_value_gg"]))
            legend = STARS_LEGEND if name == strata[-1] else ""
            blocks.append(Grid(fields, name and f"Stratum: {name}", legend))
        return blocks

    def _verdicts(self) -> list[Verdict]:
        """Each term's test in its lowest stratum, corrected if sphericity is in doubt."""
        columns, found = self.columns, {}
        terms = {term.label: term for term in self.frame.design.formula.terms}
        for row in np.flatnonzero(~np.isnan(columns["p_value"])).tolist():
            at = {name: values[row] for name, values in columns.items()}
            is_corrected = at.get("epsilon", 1) < 1 and not at["mauchly_p"] > CHECK_LEVEL
            scale = at["epsilon"] if is_corrected else 1
            df_residual = columns["df"][columns["term"].index("Residuals", row + 1)]
            term = terms[at["term"]]
            found[term] = Verdict(
                term,
                Row(
                    term_subject(self.frame.design, term),
                    "F",
                    at["statistic"],
                    (at["df"] * scale, df_residual * scale),
                    at["p_value_gg" if is_corrected else "p_value"],
                    at["partial_eta_sq"],
                    is_corrected=bool(is_corrected),
                ),
            )
        return list(found.values())

    def _stages(self) -> list[Block]:
        verdicts, alpha = self._verdicts(), self.alpha
        rows = [verdict.row for verdict in verdicts]
        nulls, alternatives = [r.subject.null for r in rows], [r.subject.claim for r in rows]
        marks = [" (G-G)" if row.is_corrected else "" for row in rows]
        tests = [
            labels("Term", [f"{v.term}{mark}" for v, mark in zip(verdicts, marks, strict=True)]),
            numbers("F", [row.statistic for row in rows], decimals=2),
            numbers("Critical F", [FisherF(*row.dfs).high(alpha) for row in rows], decimals=2),
            p_values("p", [v.p_value for v in verdicts]),
            labels(
                "Decision", ["reject" if v.p_value <= alpha else "do not reject" for v in verdicts]
            ),
        ]
        key = "G-G: after the Greenhouse-Geisser correction." if any(marks) else ""
        one, is_open = len(rows) == 1, any(row.p_value > alpha for row in rows)
        found = sentences(
            *conclusion(PLAIN, rows, alpha), NO_PROOF * is_open, self._interaction_caution(PLAIN)
        )
        ending, each = ("is", "") if one else ("es", " for each term")
        before = [
            f"1. Null hypothes{ending}: {'; '.join(nulls)}.",
            f"2. Alternative hypothes{ending}: {'; '.join(alternatives)}.",
            f"3. Rejection level: {alpha:g}{each}.",
            f"4. Test statistic: F{each}, with its critical value and p.",
        ]
        after = [
            f"5. Decision: reject a null hypothesis where p is at or below {alpha:g}.",
            f"6. Conclusion: {found[0].lower()}{found[1:]}",
        ]
        blocks: list[Block] = [Paragraph(stage, is_test=True) for stage in (*before, *after)]
        blocks.insert(len(before), Grid(tests, footnote=key, is_test=True))
        return blocks

    def _interaction_caution(self, voice: Voice) -> str:
        verdicts, design = self._verdicts(), self.frame.design
        found = [v.term for v in verdicts if v.p_value <= self.alpha or not voice.tests]
        crossed = [t for t in found if len(t.key) > 1 and not nested_part(design, t)]
        if not (inner := [v.term for v in verdicts if any(v.term.key < t.key for t in crossed)]):
            return ""
        lead = "Given the interaction" if voice.tests else "As far as they interact"
        return (
            f"{lead}, the effect of {quoted(inner, 'or')} alone is an average, which may not hold "
            "throughout: look at the plot."
        )

    def _plotted(self) -> list[Node]:
        """The clearest two-way interaction, or else the first two factors, longest first."""
        levels = self.frame.design.levels
        ranked = (verdict.term for verdict in sorted(self._verdicts(), key=lambda v: v.p_value))
        twos = (t.variables for t in ranked if len(t.key) == 2 and t.key <= levels.keys())
        factors = next(twos, factors_of(self.frame)[:2])
        return sorted(factors, key=lambda node: -len(levels[node.label]))


def _cell_means(frame: Frame, across: Node, down: Node) -> Any:
    shape = [len(frame.design.levels[node.label]) for node in (down, across)]
    cells, size = codes_of(frame, down) * shape[1] + codes_of(frame, across), shape[0] * shape[1]
    weights = np.ones(frame.n_rows) if frame.weights is None else frame.weights
    totals = np.bincount(cells, frame.response() * weights, size)
    return ratio(totals, np.bincount(cells, weights, size)).reshape(shape)
