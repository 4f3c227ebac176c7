"""What predicting needs in any model whose linear predictor comes from a least-squares solution."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from leanfit.data import Factor, Table
from leanfit.data.columns import is_missing
from leanfit.design import Frame, bind
from leanfit.design.functions import LEARNING
from leanfit.design.rows import weight_values
from leanfit.errors import LeanfitError, counted, require_choice, require_probability, warn
from leanfit.formula import parse_expression
from leanfit.formula.syntax import Call
from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Bools, Floats, frozen
from leanfit.numerics.blocks import Block, per_row
from leanfit.numerics.solution import Solution


@dataclass(frozen=True)
class Predicted:
    """For each new row. A row with a missing predictor has NaN."""

    linear: Floats
    unit_variance: Floats
    extrapolated: Bools
    frame: Frame  # of the rows that have every predictor


@dataclass(frozen=True, eq=False)
class Predictor:
    frame: Frame
    solution: Solution

    @cached_property
    def unit_variance(self) -> Floats:
        """Of the rows that were fitted. Times a row's weight, this is its leverage."""
        return frozen(self._unit_variance(self.frame))

    @cached_property
    def widest(self) -> float:
        """The greatest unit variance among the rows that were fitted."""
        if self.frame.stream is None:
            return float(self.unit_variance.max())
        solution = self.solution
        return max(self.frame.each(lambda part: Predictor(part, solution).widest))

    def linear(self, frame: Frame) -> Floats:
        """The linear predictor on any rows, or NaN where the fitted rows cannot determine it."""
        solution = self.solution
        slopes = -solution.to_residual
        slopes[-1] = 0.0
        is_aliased = solution.rank < len(frame.design.names) - (not frame.design.formula.intercept)

        def measure(block: Block) -> Floats:
            linear = block.combine(slopes) + (solution.shift[-1] + frame.offset(block.rows))
            return np.where(solution.is_estimable(block), linear, np.nan) if is_aliased else linear

        return per_row(frame, solution.shift, measure, full_width=is_aliased)

    def on(self, table: Table) -> Predicted:
        new = bind(self.frame.design, table)
        linear, variance = self.linear(new), self._unit_variance(new)
        if (is_unknown := np.isnan(linear)).any():
            variance[is_unknown] = np.nan
            rows = counted(int(is_unknown.sum()), "row")
            warn([f"No prediction for {rows}: the fitted data held no such mix of predictors."])
        is_beyond = is_unknown | (variance > self.widest * (1 + 1e-6))
        is_beyond = (new.spread(is_beyond.astype(float)) == 1) | self.ranges.is_beyond(table)
        return Predicted(new.spread(linear), new.spread(variance), is_beyond, new)

    def _unit_variance(self, frame: Frame) -> Floats:
        return per_row(frame, self.solution.shift, self.solution.unit_variance)

    @cached_property
    def ranges(self) -> "Ranges":
        return Ranges.of(self.frame)


class Ranges(dict[str, tuple[float, float]]):
    """The span of each numeric column that a term reads."""

    @staticmethod
    def of(frame: Frame) -> "Ranges":
        ranges = Ranges()
        for name in {name for term in frame.design.formula.terms for name in term.columns}:
            if name in frame.table and not isinstance(column := frame.table[name], Factor):
                values = column if frame.rows is None else column[frame.rows]
                if not is_missing(values).all():
                    ranges[name] = float(np.nanmin(values)), float(np.nanmax(values))
        return ranges

    def is_beyond(self, table: Table) -> Bools:
        is_beyond = np.zeros(table.n_rows, dtype=bool)
        for name, (low, high) in self.items():
            if not isinstance(values := table[name], Factor):
                is_beyond |= (values < low) | (values > high)
        return is_beyond


def require_interval(interval: str | None, level: float) -> tuple[str | None, float]:
    if interval is not None:
        interval = require_choice("interval", interval, ("confidence", "prediction"))
    return interval, require_probability("level", level)


def own_variance(frame: Frame, table: Table, weights: Any) -> Floats | float:
    """The variance of a new observation about its mean, where that of weight 1 is 1."""
    if weights is None and table is frame.table:
        weights = frame.table_weights
    elif weights is None and _can_work_out(frame.weights_source, frame.table, table):
        weights = frame.weights_source
    if (values := weight_values(weights, table, None)) is not None:
        return np.asarray(ratio(1.0, values))
    if frame.table_weights is not None:
        raise LeanfitError(
            "In a weighted fit, a prediction interval depends on each new row's weight. "
            "Give `weights=` to `predict`."
        )
    return 1.0


def _can_work_out(source: str, old: Table, new: Table) -> bool:
    """Whether new data has the columns that the weights came from, and needs nothing else."""
    if not source or source in old:
        return bool(source) and source in new
    node = parse_expression(source)
    # A summary such as `mean(w)` would take another value on the new rows.
    learns = any(isinstance(part, Call) and part.function in LEARNING for part in node.walk())
    return not learns and all(name.name in new for name in node.names())
