"""The result of `check()`."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, get_args

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding, Verdict
from leanfit.display import Block, Grid, Heading, Paragraph, Picture, labels
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results.base import Result, TableKind
from leanfit.results.origin import recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Checkable(Result):
    """A result that rests on assumptions."""

    @abstractmethod
    def findings(self, order: Any = None) -> list[Finding]: ...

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

    def grid(self) -> Grid:
        found = self.findings
        return Grid(
            [
                labels("Check", [each.title for each in found]),
                labels("Verdict", [each.verdict for each in found]),
                labels("Evidence", [f"{each.evidence} {each.advice}".strip() for each in found]),
            ]
        )

    def blocks(self) -> list[Block]:
        details = [block for finding in self.findings for block in finding.details]
        return [Heading("Checks", 1), self.grid(), *details]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return [Paragraph(f"{f.evidence} {f.advice}") for f in self.findings if f.is_concern]
