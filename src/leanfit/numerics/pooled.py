"""A generalised linear problem whose rows are in many parts, on disk or on a cluster."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.blocks import Parts, RowSource
from leanfit.numerics.families import Observations
from leanfit.numerics.triangle import Triangle
from leanfit.numerics.working import Linearised, Problem

_Out = TypeVar("_Out")


@dataclass(frozen=True, eq=False)
class Pooled(Problem):
    """Its own rows are a sample that has every extreme. Sums and triangles are of all the parts."""

    parts: Parts
    observe: Callable[[Any], tuple[Observations, Floats | None]]  # a part's data and offset
    n_pooled: int

    @property
    def n_rows(self) -> int:
        return self.n_pooled

    @property
    def sample(self) -> Problem:
        return Problem(*(getattr(self, each.name) for each in fields(Problem)))

    def of_part(self) -> Callable[[RowSource], Problem]:
        """Holds no rows, and so can be sent to a worker."""
        observe, shift, intercept = self.observe, self.shift, self.intercept
        family, link = self.family, self.link
        return lambda source: Problem(source, shift, intercept, *observe(source), family, link)

    def fold(
        self, work: Callable[[Problem], _Out], merge: Callable[[Sequence[_Out]], _Out]
    ) -> _Out:
        of_part = self.of_part()
        return self.parts.fold(lambda source: quiet(work)(of_part(source)), merge)

    def thinned(self, step: int) -> Problem:
        return self.sample

    def linearise(self, coefficients: Floats | None, nudge: Floats | None = None) -> Linearised:
        whole = self.fold(lambda part: _Sums.of(part.linearise(coefficients)), _Sums.merge)
        return self.sample.linearise(coefficients)._replace(**whole._asdict())


class _Sums(NamedTuple):
    triangle: Triangle
    deviance: float
    least: float

    @staticmethod
    def of(part: Linearised) -> "_Sums":
        return _Sums(part.triangle, part.deviance, part.least)

    @staticmethod
    def merge(parts: Sequence["_Sums"]) -> "_Sums":
        triangles, deviances, leasts = zip(*parts, strict=True)
        return _Sums(Triangle.merge(triangles), sum(deviances), float(np.min(leasts)))
