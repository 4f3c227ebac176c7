"""The result of `inference()`: what the data support, allowing for the search."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.display import Block, Code, Grid, Heading, Paragraph, counts, labels, numbers, p_values
from leanfit.errors import listing, quoted
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats
from leanfit.prose.reading import model_limits
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import aside, figure, interval_text, p_text, sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind
from leanfit.selection.hypotheses import Hypothesis

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_NAMED = 12


class Finding(NamedTuple):
    hypothesis: Hypothesis
    df: float
    estimate: float
    conf_low: float
    conf_high: float
    p_value: float


@dataclass(frozen=True, eq=False, repr=False)
class ValidTests(Result):
    """Tests and intervals whose error rate holds for the whole table at once."""

    fit: Fit
    level: float
    findings: Sequence[Finding]
    is_split: bool  # whether other rows picked the terms of `fit`
    candidates: Frame  # of the maximal model
    notes: tuple[str, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.fit.table_kind

    def tidy(self) -> NativeTable:
        """A row for all terms, each group of correlated variables, each variable and each term.

        `p_value` is adjusted, so it can be compared with alpha as it stands.
        """
        return self._table(
            {
                "term": [each.hypothesis.label for each in self.findings],
                "df": np.array([int(each.df) for each in self.findings], dtype=int),
                **{name: _values(self.findings, name) for name in Finding._fields[2:]},
                "kind": [each.hypothesis.kind for each in self.findings],
            }
        )

    def glance(self) -> NativeTable:
        """The test of all terms, and how many single variables or terms are supported."""
        p = self.findings[0].p_value if self.findings else np.nan
        return self._row(n=self.fit.frame.n_used, p_value=p, n_supported=len(self._singled_out))

    def plot(self) -> "Figure":
        """The adjusted p-values."""
        from leanfit.charts.comparisons import p_value_bars
        from leanfit.charts.style import panels

        shown = self._shown
        drawing, (axes,) = panels(1, rows_of_text=len(shown))
        names = [_row_name(each.hypothesis) for each in shown]
        p_value_bars(axes, names, _values(shown, "p_value"))
        return drawing

    def unsupported(self, terms: Iterable[str]) -> list[str]:
        """Those of the terms that tests could have singled out, and did not."""
        if not self._supported:
            return []
        formula = self.fit.frame.design.formula
        is_backed = np.zeros(len(formula.terms), dtype=bool)
        for each in self._singled_out:
            is_backed[each.hypothesis.terms.argmax()] = True
        is_backed = formula.hierarchy.closure(is_backed)
        backed = {term for term, is_in in zip(self.fit.terms, is_backed, strict=True) if is_in}
        return [term for term in terms if term not in backed]

    def blocks(self) -> list[Block]:
        return [Heading("Tests that allow for the search", 1), Code(self.fit.formula), self.grid()]

    def grid(self) -> Grid:
        shown = self._shown
        depths: dict[Hypothesis, int] = {}
        for node in (each.hypothesis for each in shown):
            above = [depths[up] + 1 for up in node.parents if up in depths and up.kind != "all"]
            depths[node] = max(above, default=0)
        fields = [
            labels("Terms", ["· " * depth + _row_name(node) for node, depth in depths.items()]),
            counts("df", _values(shown, "df")),
            numbers("Estimate", _values(shown, "estimate")),
            numbers("Low", _values(shown, "conf_low")),
            numbers("High", _values(shown, "conf_high")),
            p_values("Adjusted p", _values(shown, "p_value")),
        ]
        if np.isnan(_values(shown, "estimate")).all():
            fields = [*fields[:2], fields[-1]]
        model = "the maximal model, whose form no search chose"
        if self.is_split:
            model = "a model that the other half of the data chose"
        footnote = (
            f"Each row removes its terms from {model}. The p-values and any "
            f"{100 * self.level:g}% intervals hold for the whole table at once."
        )
        if any(0 in (each.conf_low, each.conf_high) for each in shown):
            footnote += (
                " An interval that ends at exactly 0 was stretched to reach it, because its"
                " row, or a group that holds it, is not supported."
            )
        if len(shown) < len(self.findings):
            footnote += (
                " Correlated variables are tested together first: `inference().tidy()` has every"
                " group and variable."
            )
        return Grid(fields, "What the data support", footnote)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        if not self._supported:
            caveat = "That does not show that none has an effect." if self._was_tested else ""
            return [Paragraph(sentences(self._why_none(voice), caveat))]
        text = sentences(self._singles(voice), self._cause(voice), *self._groups(voice))
        return [Paragraph(text), *self._sizes(voice)]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return self.sentences(voice)[:1]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.fit.frame, voice, candidates=self.candidates)

    def verdict(self, voice: Voice) -> str:
        """The main finding alone."""
        if not self._supported:
            return self._why_none(voice)
        return sentences(self._singles(voice), self._cause(voice)) or self._groups(voice)[0]

    @property
    def supported_columns(self) -> set[str]:
        """The table's columns behind the variables and terms that are singled out."""
        return {name for each in self._singled_out for name in self._columns(each)}

    def _columns(self, finding: Finding) -> list[str]:
        terms = self.fit.frame.design.formula.terms
        return terms[int(finding.hypothesis.terms.argmax())].columns

    @property
    def _was_tested(self) -> bool:
        return not np.isnan(self.findings[0].p_value) if self.findings else self.is_split

    def _why_none(self, voice: Voice) -> str:
        if not self.findings and self.is_split:
            return "No predictor is supported: half of the rows picked none to test."
        if not self.findings:
            return "There are no terms to test."
        top = self.findings[0]
        if not top.df:
            return "No term varies enough to be tested."
        if np.isnan(top.p_value):
            return "The model fits perfectly, which leaves no error to test its terms against."
        terms = (
            "the terms picked on half of the rows" if self.is_split else "all the terms together"
        )
        where = " on the other half" if self.is_split else ""
        rival = "chance might" if voice.tests else "unrelated ones might"
        p = aside(p_text(voice, top.p_value))
        return f"No predictor is supported: {terms} do no better{where} than {rival}{p}."

    def _singles(self, voice: Voice) -> str:
        named = [
            quoted([each.hypothesis.label]) + aside(p_text(voice, each.p_value))
            for each in self._singled_out
        ]
        text = listing(named, most=_MOST_NAMED)
        return text and f"Allowing for the search, the data support {text}."

    def _cause(self, voice: Voice) -> str:
        assigned = [name for name in voice.randomised if name in self.supported_columns]
        if not assigned:
            return ""
        was, it = ("was", "it affects") if len(assigned) == 1 else ("were", "they affect")
        return (
            f"As {quoted(assigned)} {was} assigned at random, the evidence is that {it} "
            f"{self._response}."
        )

    def _groups(self, voice: Voice) -> list[str]:
        """A sentence for each supported group in which no part is singled out."""
        resolved, texts = self._resolved, []
        for each in self._supported:
            node = each.hypothesis
            if not node.is_joint or node in resolved:
                continue
            subject = "At least one predictor"
            if node.kind == "group":
                subject = f"{quoted(node.names)} are correlated. At least one of them"
            p = aside(p_text(voice, each.p_value))
            texts.append(
                f"{subject} is associated with {self._response}{p}, but the data cannot say which."
            )
        return texts

    def _sizes(self, voice: Voice) -> list[Block]:
        """The supported coefficients, with the only intervals that the search leaves valid."""
        sizes = [
            f"{figure(voice, each.estimate)} for {quoted([self._coefficient(each)])}"
            + aside(interval_text(voice, each.conf_low, each.conf_high, self.level))
            for each in self._singled_out
            if np.isfinite(each.estimate)
        ]
        if not sizes:
            return []
        model = "the model fitted to the other half" if self.is_split else "the maximal model"
        what = "the coefficient is" if len(sizes) == 1 else "the coefficients are"
        scale = "" if self.fit.link == "identity" else f", on the {self.fit.link} scale"
        hold = "This interval allows" if len(sizes) == 1 else "These intervals allow"
        text = f"In {model}{scale}, {what} {listing(sizes, most=_MOST_NAMED)}."
        return [Paragraph(f"{text} {hold} for the search.")]

    def _coefficient(self, finding: Finding) -> str:
        """Its name says which level of a factor it is for."""
        design = self.fit.frame.design
        return design.names[design.codings[int(finding.hypothesis.terms.argmax())].start]

    @property
    def _response(self) -> str:
        return quoted([name_of(self.fit.frame.design.formula.response)])

    @property
    def _supported(self) -> list[Finding]:
        return [each for each in self.findings if each.p_value <= 1 - self.level]

    @property
    def _singled_out(self) -> list[Finding]:
        """The supported variables and terms, in the formula's order."""
        singles = [each for each in self._supported if not each.hypothesis.is_joint]
        return sorted(singles, key=lambda each: int(each.hypothesis.terms.argmax()))

    @property
    def _resolved(self) -> set[Hypothesis]:
        """The hypotheses with a supported one below them."""
        return {parent for each in self._supported for parent in each.hypothesis.parents}

    @property
    def _shown(self) -> list[Finding]:
        """All but the groups that their parts speak for, and the parts of unsupported groups."""
        supported, resolved = {each.hypothesis for each in self._supported}, self._resolved
        closed: set[Hypothesis] = set()
        shown = []
        for each in self.findings:
            node = each.hypothesis
            is_hidden = not closed.isdisjoint(node.parents)
            if is_hidden or (node.kind == "group" and node not in supported):
                closed.add(node)
            if not (is_hidden or (node.kind == "group" and node in resolved)):
                shown.append(each)
        return shown


def _values(findings: Sequence[Finding], name: str) -> Floats:
    return np.array([getattr(each, name) for each in findings], dtype=float)


def _row_name(node: Hypothesis) -> str:
    if node.kind == "group":
        return listing(node.names)
    if not node.is_joint and node.terms.sum() > 1 and " + " not in node.label:
        return f"{node.label} and the terms with it"
    return node.label
