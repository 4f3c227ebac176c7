"""A curve's own part of the linear predictor, at any values of its variables."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.design import Frame
from leanfit.models.additive.curves import Curve
from leanfit.numerics.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Partial:
    """Points have a row for each of the curve's variables."""

    frame: Frame
    curve: Curve
    coefficients: Floats
    root: Floats  # its cross-product is their covariance
    df: float  # of the errors

    @cached_property
    def rows(self) -> Ints:
        return self.curve.rows(self.frame)

    @cached_property
    def points(self) -> Floats:
        """Those of the rows that the curve applies to."""
        return self.curve.points(self.frame, self.rows)

    def grid(self, steps: int) -> Floats:
        """Even steps across the data in each variable, with the last varying fastest."""
        axes = [np.linspace(values.min(), values.max(), steps) for values in self.points]
        return np.reshape(np.meshgrid(*axes, indexing="ij"), (len(axes), -1))

    def columns(self, points: Floats) -> Floats:
        return self.curve.smooth.curve_columns(points)

    def at(self, points: Floats) -> tuple[Floats, Floats]:
        """The heights and their standard errors."""
        return self.combining(self.columns(points))

    def combining(self, columns: Floats) -> tuple[Floats, Floats]:
        """The same for any columns, such as a difference between those of two points."""
        return self.coefficients @ columns, np.linalg.norm(self.root @ columns, axis=0)
