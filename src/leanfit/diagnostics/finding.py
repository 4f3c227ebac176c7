"""The outcome of one check."""

import math
from typing import Literal, NamedTuple, TypeAlias

from leanfit.display import Block

# "doubtful" asks for a look. "problem" says that the result cannot be trusted as it stands.
Verdict: TypeAlias = Literal["ok", "doubtful", "problem", "unchecked"]
CONCERNS: tuple[Verdict, ...] = ("doubtful", "problem")

FEWEST_DF = 10  # with fewer, a test that finds nothing has shown nothing


class Finding(NamedTuple):
    check: str  # in snake case, such as "equal_variance"
    verdict: Verdict
    evidence: str  # sentences, which say why if it is unchecked
    advice: str = ""  # sentences, with the formula or family to try where there is one
    statistic: float = math.nan
    p_value: float = math.nan
    details: tuple[Block, ...] = ()  # such as a table of the rows at fault
    method: str = ""  # what the statistic is, such as "Shapiro-Wilk W"

    @property
    def title(self) -> str:
        return self.check.replace("_", " ").capitalize()

    @property
    def is_concern(self) -> bool:
        return self.verdict in CONCERNS


class Limits(NamedTuple):
    """The sizes from which a departure is worth a look, and does harm."""

    notable: float
    serious: float

    def verdict(self, size: float, p_value: float, df: float = math.inf) -> Verdict:
        """A departure must be both too large to ignore and too clear to be chance."""
        if size >= self.serious and p_value < 0.05:
            return "problem" if p_value < 0.001 else "doubtful"
        if size >= self.notable and p_value < 0.01:
            return "doubtful"
        return "ok" if df >= FEWEST_DF else "unchecked"


def too_few(df: float) -> str:
    """Why a check that found nothing is unchecked."""
    degrees = "degree" if df == 1 else "degrees"
    return f"With {df:.0f} residual {degrees} of freedom, even a large departure could hide."
