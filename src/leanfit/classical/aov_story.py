"""How an analysis of variance with several terms is shown: its table, six stages and plot."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.aov_checks import CHECK_LEVEL, cells_of, factors_of, name_of
from leanfit.classical.wording import moment_grid
from leanfit.data.table import NativeTable
from leanfit.design import Design, Frame
from leanfit.display import (
    STARS_LEGEND,
    Block,
    Code,
    Grid,
    Heading,
    Note,
    Paragraph,
    labels,
    number,
    numbers,
    p_values,
    stars,
)
from leanfit.errors import listing, quoted
from leanfit.formula import Term
from leanfit.formula.syntax import Node
from leanfit.inference.means import codes_of, factor_term
from leanfit.inference.squares import NUMERALS, QUESTIONS
from leanfit.inference.tables import FIELDS, effect_grids
from leanfit.kernels.scores import ratio
from leanfit.numerics.references import FisherF
from leanfit.prose.model import p_phrase, rows_used
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Checkable

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_GRIDS = 4
_MOST_POINTS = 60


class Verdict(NamedTuple):
    """The test that decides one term."""

    term: Term
    statistic: float
    reference: FisherF
    p_value: float
    effect: float
    is_corrected: bool

    @property
    def figures(self) -> str:
        dfs = ", ".join(number(df, 3) for df in self.reference.dfs)
        correction = " after the Greenhouse-Geisser correction" if self.is_corrected else ""
        test = f"F({dfs}) = {number(self.statistic)}, {p_phrase(self.p_value)}{correction}"
        return f"{test}, partial eta² = {number(self.effect, 2)}"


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
        findings = self._findings(with_figures=True)
        method = f"The analysis was {'an' if self.title[0] == 'A' else 'a'} {self.title}"
        squares = f"with Type {NUMERALS[self.type]} sums of squares"
        return " ".join([f"{method}, {squares}.", *findings]).replace("`", "")

    def blocks(self) -> list[Block]:
        found, headers = self.findings(), ("Assumption", "Verdict", "Evidence")
        blocks = [*self._opening(), *self._mean_grids(), *self._table_blocks()]
        if not self._verdicts():
            return blocks
        return [
            *blocks,
            *self._stages(),
            *effect_grids(self.columns),
            Grid([labels(h, [each[n] for each in found]) for n, h in enumerate(headers)]),
            Heading("For a write-up"),
            Paragraph(self.write_up()),
        ]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        text = " ".join([*self._findings(with_figures=True), *self._cautions()])
        doubts = [Note(each.evidence) for each in self.findings() if each.verdict == "doubtful"]
        return [Paragraph(text), *doubts]

    def plot(self) -> "Figure":
        """The cell means of two factors, or the groups of one; and the evidence for each term."""
        from leanfit.charts.means import interaction, p_value_dots
        from leanfit.charts.style import panels

        factors, verdicts = self._plotted(), self._verdicts()
        figure, grid = panels(1 + bool(factors and verdicts))
        if len(factors) == 2:
            columns, traces = (self.frame.design.levels[node.label] for node in factors)
            across, down, response = map(name_of, [*factors, self.frame.design.formula.response])
            means = _cell_means(self.frame, *factors)[:, :_MOST_POINTS]
            interaction(grid[0], means, columns[:_MOST_POINTS], traces, (across, down, response))
        elif factors:
            cells_of(self.frame, factors, self.frame.response()).draw(grid[0])
        if verdicts or not factors:
            names = [verdict.term.label for verdict in verdicts]
            p_value_dots(grid[-1], names, [v.p_value for v in verdicts], self.alpha, "p-value")
        return figure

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
            found[at["term"]] = Verdict(
                terms[at["term"]],
                at["statistic"],
                FisherF(at["df"] * scale, df_residual * scale),
                at["p_value_gg" if is_corrected else "p_value"],
                at["partial_eta_sq"],
                is_corrected,
            )
        return list(found.values())

    def _stages(self) -> list[Block]:
        verdicts, design, alpha = self._verdicts(), self.frame.design, self.alpha
        nulls, alternatives = zip(*(_hypotheses(design, v.term) for v in verdicts), strict=True)
        marks = [" (G-G)" if verdict.is_corrected else "" for verdict in verdicts]
        tests = [
            labels("Term", [f"{v.term}{mark}" for v, mark in zip(verdicts, marks, strict=True)]),
            numbers("F", [v.statistic for v in verdicts], decimals=2),
            numbers("Critical F", [v.reference.high(alpha) for v in verdicts], decimals=2),
            p_values("p", [v.p_value for v in verdicts]),
            labels(
                "Decision", ["reject" if v.p_value <= alpha else "do not reject" for v in verdicts]
            ),
        ]
        key = "G-G: after the Greenhouse-Geisser correction." if any(marks) else ""
        one, conclusion = len(verdicts) == 1, " ".join([*self._findings(), *self._cautions()])
        ending, each = ("is", "") if one else ("es", " for each term")
        return [
            Paragraph(f"1. Null hypothes{ending}: {'; '.join(nulls)}."),
            Paragraph(f"2. Alternative hypothes{ending}: {'; '.join(alternatives)}."),
            Paragraph(f"3. Rejection level: {alpha:g}{each}."),
            Paragraph(f"4. Test statistic: F{each}, with its critical value and p."),
            Grid(tests, footnote=key),
            Paragraph(f"5. Decision: reject a null hypothesis where p is at or below {alpha:g}."),
            Paragraph(f"6. Conclusion: {conclusion[0].lower()}{conclusion[1:]}"),
        ]

    def _findings(self, with_figures: bool = False) -> list[str]:
        if not (verdicts := self._verdicts()):
            return ["No term could be tested."]
        sentences, verb = [], "was" if with_figures else "is"
        for is_found, strength, last in (
            (True, "evidence", "and"),
            (False, "no clear evidence", "or"),
        ):
            claims = [
                f"that {_hypotheses(self.frame.design, verdict.term)[1]}"
                + (f" ({verdict.figures})" if with_figures else "")
                for verdict in verdicts
                if (verdict.p_value <= self.alpha) == is_found
            ]
            if claims:
                sentences.append(f"There {verb} {strength} {listing(claims, last, len(claims))}.")
        return sentences

    def _cautions(self) -> list[str]:
        verdicts, design = self._verdicts(), self.frame.design
        found = [verdict.term for verdict in verdicts if verdict.p_value <= self.alpha]
        sentences = []
        if len(found) < len(verdicts):
            sentences.append("A lack of evidence does not show that there is no effect.")
        crossed = [t for t in found if len(t.key) > 1 and not _nested_part(design, t)]
        if inner := [v.term for v in verdicts if any(v.term.key < t.key for t in crossed)]:
            sentences.append(
                f"Given the interaction, the test of {quoted(inner, 'or')} alone tells only part "
                "of the story: look at the plot."
            )
        return sentences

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


def _nested_part(design: Design, term: Term) -> list[Node]:
    """The variables of an interaction that first appear in it, beside others that do not."""
    inner = {label for t in design.formula.terms if t.key < term.key for label in t.key}
    return [node for node in term.variables if node.label not in inner] if inner else []


def _hypotheses(design: Design, term: Term) -> tuple[str, str]:
    """The null and the alternative, as clauses."""
    subject, nested = f"the mean of {quoted([design.formula.response])}", _nested_part(design, term)
    is_alone = len(term.key) == 1 or not any(t.key < term.key for t in design.formula.terms)
    if not (nested or is_alone):
        names = quoted(term.variables)
        return f"{names} do not interact", f"{names} interact"
    own = nested or list(term.variables)
    name, outer = quoted([Term(own)]), [node for node in term.variables if node not in own]
    within = f" within {quoted([Term(outer)])}" if outer else ""
    if all(node.label in design.levels for node in own):
        return (
            f"{subject} is the same at all levels of {name}{within}",
            f"{subject} differs among the levels of {name}{within}",
        )
    return f"{subject} does not vary with {name}{within}", f"{subject} varies with {name}{within}"
