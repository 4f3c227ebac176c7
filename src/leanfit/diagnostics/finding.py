"""The outcome of one check."""

import math
from typing import Literal, NamedTuple, TypeAlias

from leanfit.display import Block

# "doubtful" asks for a look. "problem" says that the result cannot be trusted as it stands.
Verdict: TypeAlias = Literal["ok", "doubtful", "problem", "unchecked"]


class Finding(NamedTuple):
    check: str  # in snake case, such as "equal_variance"
    verdict: Verdict
    evidence: str  # sentences, which say why if it is unchecked
    advice: str = ""  # sentences, with the formula or family to try where there is one
    statistic: float = math.nan
    p_value: float = math.nan
    details: tuple[Block, ...] = ()  # such as a table of the rows at fault

    @property
    def title(self) -> str:
        return self.check.replace("_", " ").capitalize()

    @property
    def is_concern(self) -> bool:
        return self.verdict in ("doubtful", "problem")
