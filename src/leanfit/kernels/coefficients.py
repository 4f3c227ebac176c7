"""A table of coefficients, with the tests and intervals that their errors give."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Floats, Numbers
from leanfit.numerics.distributions import t_critical, t_two_sided


@dataclass(frozen=True, eq=False)
class Coefficients:
    """An aliased coefficient has NaN throughout."""

    names: list[str]
    estimate: Floats
    std_error: Floats
    df: Numbers  # infinite for z tests, and an array if each coefficient has its own

    @property
    def statistic_name(self) -> str:
        return "z" if np.isinf(self.df).all() else "t"

    @property
    def statistic(self) -> Floats:
        return ratio(self.estimate, self.std_error)  # type: ignore[no-any-return]

    @property
    def p_value(self) -> Floats:
        return t_two_sided(self.statistic, self.df)  # type: ignore[no-any-return]

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        margin = t_critical(level, self.df) * self.std_error
        return self.estimate - margin, self.estimate + margin

    def columns(self, level: float) -> dict[str, Any]:
        """The columns of `tidy`."""
        (low, high), statistic = self.interval(level), self.statistic
        return {
            "term": self.names,
            "estimate": self.estimate,
            "std_error": self.std_error,
            **({"df": self.df} if np.ndim(self.df) else {}),
            "statistic": statistic,
            "p_value": t_two_sided(statistic, self.df),
            "conf_low": low,
            "conf_high": high,
        }
