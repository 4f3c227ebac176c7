"""A generalised linear model's rows, and the weighted least-squares problem at any estimate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, quiet
from leanfit.numerics.blocks import Block, RowSource, Wrapper, centred, per_row
from leanfit.numerics.families import Binomial, Family, Observations
from leanfit.numerics.links import Link
from leanfit.numerics.reduce import reduce_rows, rough_means
from leanfit.numerics.triangle import Triangle

_Out = TypeVar("_Out")

# Columns up to this size are built once and kept for all the iterations.
_HELD_CELLS = 1_000_000


class Linearised(NamedTuple):
    triangle: Triangle  # of the columns and the working residual
    linear: Floats
    deviances: Floats  # NaN if a mean is out of bounds
    deviance: float  # their sum
    least: float  # and the smallest of them


_CANONICAL = (("binomial", "logit"), ("poisson", "log"))


def takes_firth(family: Family, link: Link) -> bool:
    """Firth's penalty needs a canonical link and a likelihood."""
    return (family.title, link.name) in _CANONICAL and not family.is_quasi


@dataclass(frozen=True, eq=False)
class Problem:
    """Coefficients here are for the shifted columns, with a zero at the response's place."""

    source: RowSource
    shift: Floats
    intercept: bool
    data: Observations
    offset: Floats | None
    family: Family
    link: Link

    @staticmethod
    def of(
        source: RowSource,
        intercept: bool,
        data: Observations,
        offset: Floats | None,
        family: Family,
        link: Link,
    ) -> "Problem":
        """With a shift that suits the rows."""
        if source.dense_width == source.width and source.n_rows * source.width <= _HELD_CELLS:
            block, shift = centred(source, slice(0, source.n_rows))
            if not intercept:
                block = source.block(block.rows, shift := np.zeros_like(shift), block.dense)
            source = _Held(block.dense, source.shiftable)
        else:
            shift = rough_means(source) * intercept
        return Problem(source, shift, intercept, data, offset, family, link)

    @property
    def n_rows(self) -> int:
        return self.source.n_rows

    def fold(
        self, work: Callable[["Problem"], _Out], merge: Callable[[Sequence[_Out]], _Out]
    ) -> _Out:
        """Merge what `work` makes of each part of the rows. Rows in memory are one part."""
        return work(self)

    def total(self, measure: Callable[["Problem"], Any]) -> Any:
        """The sum over all the parts of a number or an array."""
        return self.fold(measure, lambda parts: sum(parts))

    @cached_property
    def sums(self) -> Floats:
        """Of the weights, and of the weighted response."""
        sums = self.total(lambda p: np.array([p.data.weights.sum(), p.data.weights @ p.data.y]))
        return np.asarray(sums)

    @cached_property
    def tally(self) -> tuple[Floats, Floats]:
        """This part's distinct responses, and the weight of each."""
        values, which = np.unique(self.data.y, return_inverse=True)
        return values, np.bincount(which, self.data.weights).astype(float)

    @cached_property
    def is_canonical(self) -> bool:
        """Whether the mean's slope equals its variance, so that the two cancel."""
        return (self.family.title, self.link.name) in _CANONICAL

    @cached_property
    @quiet
    def heading(self) -> Floats:
        """For each row, 1 or -1 if only an infinite linear predictor fits it exactly, else 0."""
        ideal = self.link.linear(self.data.y)
        heading = (self.data.y == self.family.bounds[1]) * 2.0 - 1.0
        # The tangent in the cauchit link is huge, but not infinite, at the bounds.
        return np.asarray(heading * (self._is_on_bound & ~(np.abs(ideal) < 1e15)))

    @property
    def edge_rows(self) -> Bools:
        """The rows whose response is on a bound that a finite linear predictor can reach."""
        return np.asarray(self._is_on_bound & (self.heading == 0))

    @property
    def _is_on_bound(self) -> Bools:
        """The rows whose response is the least or the most that a mean could be."""
        low, high = self.family.bounds
        return np.asarray((self.data.y == low) | (self.data.y == high))

    @cached_property
    def events(self) -> float:
        """The weighted total of a count or a proportion, or of the weights if that is zero."""
        y, weights, _ = self.data
        return float(weights @ y) or float(weights.sum())

    @cached_property
    def _failures(self) -> Floats | None:
        """1 - y, if each row is one yes or no and the link keeps every mean within bounds."""
        if not isinstance(self.family, Binomial) or self.link.name == "log":
            return None
        failures = 1 - self.data.y
        return None if failures @ self.data.y else failures

    def deviances(self, rows: slice, mean: Floats) -> Floats:
        """Of these rows at unit weight. A yes or a no needs only one logarithm."""
        if self._failures is None:
            return self.family.deviance(self.data.y[rows], mean)
        return np.asarray(-2 * np.log(np.abs(self._failures[rows] - mean)))

    def pearson_residuals(self, mean: Floats) -> Floats:
        y, weights, _ = self.data
        return np.asarray((y - mean) * np.sqrt(weights / self.family.variance(mean)))

    def unshifted(self) -> "Problem":
        """The same problem, with coefficients for the columns as they were given."""
        zeros = np.zeros_like(self.shift)
        return replace(self, source=_Unshifted(self.source, self.shift), shift=zeros)

    def thinned(self, step: int) -> "Problem":
        """Every `step`-th row."""
        data = self.data.taking(slice(None, None, step))
        offset = None if self.offset is None else self.offset[::step]
        source: RowSource = _Thinned(self.source, step)
        if source.dense_width == source.width and source.n_rows * source.width <= 2 * _HELD_CELLS:
            # Scattered rows are slow to read, so they are read once.
            space = np.empty((source.width, source.n_rows))
            source = _Held(
                source.block(slice(0, source.n_rows), self.shift, space).dense, source.shiftable
            )
        return replace(self, source=source, data=data, offset=offset)

    def linear(self, block: Block, coefficients: Floats) -> Floats:
        combined = block.combine(coefficients)
        return combined if self.offset is None else combined + self.offset[block.rows]

    def linearise(self, coefficients: Floats | None, nudge: Floats | None = None) -> Linearised:
        """One pass. Without coefficients it starts from the data, and its response is the whole
        linear predictor and not the change in it. A `nudge` is added to each working residual."""
        linear = np.empty(self.source.n_rows) if coefficients is not None else self._first_linear()
        working = _Working(self.source, self, coefficients, nudge, linear, np.empty_like(linear))
        triangle, each = reduce_rows(working, self.shift), working.deviances
        return Linearised(
            triangle, linear, each, float(np.add.reduce(each)), np.minimum.reduce(each)
        )

    def means(self, coefficients: Floats) -> Floats:
        linear = per_row(self.source, self.shift, lambda block: self.linear(block, coefficients))
        return self.link.mean(linear)

    def _first_linear(self) -> Floats:
        linear = self.link.linear(self.family.first_mean(self.data))
        if (is_finite := np.isfinite(linear)).all():
            return linear
        # Such as a Gaussian response below zero, under a log link.
        return np.where(is_finite, linear, np.median(linear[is_finite]) if is_finite.any() else 0)


@dataclass(frozen=True)
class _Working(Wrapper):
    problem: Problem
    coefficients: Floats | None
    nudge: Floats | None
    linear: Floats
    deviances: Floats

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        problem, block = self.problem, self.inner.block(rows, shift, buffer)
        family, y, weights = problem.family, problem.data.y[rows], problem.data.weights[rows]
        if self.coefficients is not None:
            self.linear[rows] = problem.linear(block, self.coefficients)
        linear = self.linear[rows]
        mean = problem.link.mean(linear)
        slope = problem.link.slope(linear, mean)
        self.deviances[rows] = deviances = weights * problem.deviances(rows, mean)
        block.weights = weights * slope
        if not problem.is_canonical:
            block.weights *= slope / family.variance(mean)
        residuals = np.divide(y - mean, slope, out=block.dense[-1])
        if self.coefficients is None:
            residuals += linear if problem.offset is None else linear - problem.offset[rows]
        if self.nudge is not None:
            residuals += self.nudge[rows]
        # One sum shows any NaN or overflow. The block must then still be harmless to reduce.
        if not np.add.reduce(deviances) + block.weights @ (1 + residuals * residuals) < 1e250:
            self.deviances[rows], residuals[:], block.weights = np.nan, 0.0, None
        return block


@dataclass(frozen=True)
class _Thinned(Wrapper):
    step: int

    @property
    def n_rows(self) -> int:
        return -(-self.inner.n_rows // self.step)

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        spread = slice(rows.start * self.step, rows.stop * self.step, (rows.step or 1) * self.step)
        return replace(self.inner.block(spread, shift, buffer), rows=rows)


@dataclass(frozen=True)
class _Unshifted(Wrapper):
    shift: Floats

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        block = self.inner.block(rows, self.shift, buffer)
        block.dense += self.shift[slice(None) if block.dense_at is None else block.dense_at, None]
        return block


class _Held:
    """Columns that are already built and shifted."""

    def __init__(self, columns: Floats, shiftable: Bools) -> None:
        self._columns, self.shiftable = columns, shiftable
        self.width, self.n_rows = columns.shape
        self.dense_width = self.width

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        buffer[:] = self._columns[:, rows]
        return Block(rows, buffer)
