"""Linear least squares in the plane that touches a curve, which gives its standard errors."""

import math
from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.blocks import Block
from leanfit.numerics.nonlinear.descent import Point, Problem
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import Triangle

_EXACT = 10  # times the round-off of the response


@dataclass(frozen=True, eq=False)
class Tangent:
    """A Jacobian and a response, as a source of rows for least squares without an intercept."""

    columns: Floats
    weights: Floats | None = None

    @property
    def n_rows(self) -> int:
        return int(self.columns.shape[1])

    @property
    def width(self) -> int:
        return len(self.columns) + 1

    @property
    def dense_width(self) -> int:
        return self.width

    @property
    def shiftable(self) -> Bools:
        return np.zeros(self.width, dtype=bool)

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        buffer[0] = 1.0
        buffer[1:] = self.columns[:, rows]
        return Block(rows, buffer, None if self.weights is None else self.weights[rows])


def tangent_solution(problem: Problem, point: Point) -> Solution:
    """Its columns are those of a `Tangent`, whose first is a constant that it does not use."""
    size, n_rows = len(point.coefficients), problem.surface.n_rows
    padded, zeros = np.eye(size + 2), np.zeros(size + 2)
    padded[1:, 1:] = point.factor
    if problem.bounds is not None:
        padded[:, 1:-1] *= problem.bounds.lower < problem.bounds.upper
    triangle = Triangle(padded, zeros, n_rows)
    kept, factor = triangle.eliminate(None, intercept=False)
    factor[-1, -1] = math.sqrt(point.rss)  # A bound may keep the fit from the plane's minimum.
    is_perfect = len(kept) == n_rows or factor[-1, -1] <= _EXACT * problem.round_off
    return Solution(triangle, kept, factor, zeros, zeros, np.eye(size + 2)[-1], bool(is_perfect))


def unit_variance(solution: Solution, columns: Floats) -> Floats:
    """Of each fitted value when the error variance is 1, from the columns of a `Tangent`."""
    white = solution.whitener[:, 1:-1] @ columns[:-1]
    return np.asarray(np.einsum("ij,ij->j", white, white))
