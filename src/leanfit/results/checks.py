"""The result of `check()`."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import (
    Block,
    Grid,
    Heading,
    Paragraph,
    Picture,
    labels,
    number,
    p_values,
    remarks,
    to_text,
)
from leanfit.errors import listing
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results.base import Result, TableKind
from leanfit.results.origin import recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_OUTCOMES = {"problem": "fails", "doubtful": "leaves a doubt"}
_WIDTH = 80  # the table wraps its evidence to fill the line, so it must fit a small terminal


class Checkable(Result):
    """A result that rests on assumptions."""

    @abstractmethod
    def findings(self, order: Any = None) -> list[Finding]: ...

    @property
    def check_scope(self) -> str:
        """What the checks stand on, if that is not all the rows."""
        return ""

    def check_pictures(self) -> list[Picture]:
        """The figures that go with the findings."""
        return []

    @recorded
    def check(self, order: Any = None) -> "Checks":
        """Each assumption: its verdict, the evidence, and what to do.

        Args:
            order: The column that puts the rows in sequence, such as a time, or `True` if they
                already stand in one. Without it, independence cannot fail.
        """
        return Checks(self, tuple(self.findings(order)))


@dataclass(frozen=True, eq=False, repr=False)
class Checks(Result):
    subject: Checkable
    findings: tuple[Finding, ...]

    @property
    def table_kind(self) -> TableKind:
        return self.subject.table_kind

    @property
    def problems(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == "problem"]

    def tidy(self) -> NativeTable:
        """A row for each check: `check statistic p_value verdict advice evidence`."""
        found = self.findings
        return self._table(
            {
                "check": [each.check for each in found],
                "statistic": np.array([each.statistic for each in found], dtype=float),
                "p_value": np.array([each.p_value for each in found], dtype=float),
                "verdict": [each.verdict for each in found],
                "advice": [each.advice for each in found],
                "evidence": [each.evidence for each in found],
            }
        )

    def glance(self) -> NativeTable:
        """How many checks have each verdict."""
        verdicts = [each.verdict for each in self.findings]
        return self._row(**{name: verdicts.count(name) for name in get_args(Verdict)})

    def plot(self) -> "Figure":
        return self.subject.plot()

    def grid(self, voice: Voice = PLAIN) -> Grid:
        found = self.findings
        fields = [
            labels("Check", [each.title for each in found]),
            labels("Verdict", [each.verdict for each in found]),
            remarks("Evidence", [each.evidence for each in found]),
        ]
        if not voice.tests:
            return Grid(fields)
        if any(not math.isnan(each.p_value) for each in found):
            fields.insert(2, p_values("p", [each.p_value for each in found]))
        statistics = [
            f"{each.method} = {number(each.statistic, 3)}"
            for each in found
            if each.method and math.isfinite(each.statistic + each.p_value)
        ]
        footnote = "; ".join(statistics)
        return Grid(fields, footnote=footnote and f"Statistics: {footnote}.")

    def blocks(self, voice: Voice = PLAIN) -> list[Block]:
        """The table, then what to do about each concern, with the problems first."""
        blocks: list[Block] = [Heading("Checks", 1), self.grid(voice)]
        blocks += [Paragraph(scope)] if (scope := self.subject.check_scope) else []
        for finding in self._concerns:
            if finding.advice or finding.details:
                blocks.append(Heading(f"{finding.title}: {finding.verdict}"))
                blocks += [Paragraph(finding.advice)] * bool(finding.advice)
                blocks += finding.details
        return blocks + [b for each in self.findings if not each.is_concern for b in each.details]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        def titles(verdict: Verdict) -> str:
            found = (each.title.lower() for each in self.findings if each.verdict == verdict)
            return listing(found, most=len(self.findings))

        said = [
            f"The {each.title.lower()} check {_OUTCOMES[each.verdict]}. "
            f"{each.evidence} {each.advice}".strip()
            for each in self._concerns
        ]
        rest = []
        if passed := titles("ok"):
            rest.append(f"These checks found nothing amiss: {passed}.")
        if skipped := titles("unchecked"):
            rest.append(f"Left unchecked: {skipped}.")
        return [
            Paragraph(text) for text in [*said, " ".join(rest), self.subject.check_scope] if text
        ]

    def pictures(self) -> list[Picture]:
        return self.subject.check_pictures()

    def __repr__(self) -> str:
        return to_text(self.blocks(), _WIDTH)

    @property
    def _concerns(self) -> list[Finding]:
        return self.problems + [each for each in self.findings if each.verdict == "doubtful"]
