"""Box and Cox's (1964) likelihood for a power of the response, and the powers worth naming."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.kernels.scores import gaussian_log_lik
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.blocks import RowSource
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.projection import project
from leanfit.numerics.solution import Solution

# How a formula writes each, from the easiest to interpret.
LADDER = {
    1.0: "{}",
    0.0: "log({})",
    0.5: "sqrt({})",
    -1.0: "I(1/{})",
    1 / 3: "I({}^(1/3))",
    2.0: "I({}^2)",
    -0.5: "I(1/sqrt({}))",
    -2.0: "I(1/{}^2)",
}


@dataclass(frozen=True, eq=False)
class PowerProfile:
    source: RowSource
    solution: Solution
    response: Floats  # above zero
    weights: Floats | None
    intercept: bool

    @quiet
    def log_lik(self, powers: Floats) -> Floats:
        """On the response's own scale, so that at 1 it is that of a model with an intercept."""
        logs, centre, n = *self._logs, len(self.response)
        nonzero = np.where(powers == 0, 1e-100, powers)[:, None]
        # Dividing by the geometric mean shifts each column, and only an intercept absorbs that.
        shift = 0.0 if self.intercept else np.expm1(-nonzero * centre)

        def transformed(rows: slice) -> Floats:
            return np.asarray((np.expm1(nonzero * logs[rows]) - shift) / nonzero)

        found = project(self.source, self.solution, self.weights, transformed)
        rss = np.maximum(found.left.diagonal(), 1e-14 * found.products.diagonal())
        log_weights = 0.0 if self.weights is None else np.log(self.weights).sum()
        values = gaussian_log_lik(rss, n, log_weights) - n * centre
        return np.where(np.isfinite(values), values, -np.inf)

    def convenient(self, level: float = 0.95) -> float:
        """The easiest power on the ladder that fits about as well as the best there."""
        powers = np.array(list(LADDER))
        values = self.log_lik(powers)
        return float(powers[(values >= values.max() - likelihood_drop(level)).argmax()])

    @cached_property
    def _logs(self) -> tuple[Floats, float]:
        logs = np.log(self.response)
        return logs - logs.mean(), float(logs.mean())


def likelihood_drop(level: float) -> float:
    """How far the log-likelihood falls at the ends of an interval."""
    return float(t_critical(level, np.inf) ** 2 / 2)
