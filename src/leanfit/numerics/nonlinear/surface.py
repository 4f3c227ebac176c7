"""A curve on some rows, as a function of its coefficients, and the plane that touches it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, Ints, Numbers
from leanfit.numerics.nonlinear.tape import Program

_BLOCK_ROWS = 8_192  # every step's result then stays in the cache
_DIFFERENCE = 1e-7


class Levels(NamedTuple):
    """A parameter's coefficients: one for all the rows, or one for each level of a factor."""

    size: int = 1
    codes: Ints | None = None


@dataclass(frozen=True, eq=False)
class Surface:
    """Callers expect undefined values, and so should be `quiet`."""

    program: Program
    inputs: Sequence[Floats]
    levels: Sequence[Levels]  # of each parameter
    n_rows: int

    @cached_property
    def is_plain(self) -> bool:
        """Whether the coefficients are just the parameters."""
        return all(each.codes is None for each in self.levels)

    @property
    def owners(self) -> Ints:
        """The parameter behind each coefficient."""
        return np.repeat(np.arange(len(self.levels)), [each.size for each in self.levels])

    def taking(self, rows: Ints) -> "Surface":
        levels = [Levels(n, codes if codes is None else codes[rows]) for n, codes in self.levels]
        inputs = [values[rows] for values in self.inputs]
        return replace(self, inputs=inputs, levels=levels, n_rows=len(rows))

    def parameters(self, coefficients: Floats) -> list[Numbers]:
        """Each parameter's one value, or its value in each row. A code of -1 gives NaN."""
        if self.is_plain:
            return list(coefficients)
        firsts = accumulate((each.size for each in self.levels), initial=0)
        return [
            coefficients[first]
            if codes is None
            else np.append(coefficients[first : first + size], np.nan)[codes]
            for first, (size, codes) in zip(firsts, self.levels, strict=False)
        ]

    def values(self, parameters: Sequence[Numbers]) -> Floats:
        values = np.empty(self.n_rows)
        for rows, arguments in self._blocks(parameters):
            values[rows] = self.program.value(arguments)
        return values

    def slopes(self, parameters: Sequence[Numbers]) -> Floats:
        """A row for the derivative by each parameter, and a last row for the values."""
        slopes = np.empty((len(parameters) + 1, self.n_rows))
        for rows, arguments in self._blocks(parameters):
            for place, found in enumerate(self.program.slopes_and_value(arguments)):
                slopes[place, rows] = found
        if not math.isfinite(np.vdot(slopes, slopes)):
            self._mend(slopes, parameters)
        return slopes

    def by_coefficient(self, slopes: Floats) -> Floats:
        """The same, with a row for each coefficient in place of each parameter."""
        if self.is_plain:
            return slopes
        parts = [
            slope[None] if codes is None else slope * (codes == np.arange(size)[:, None])
            for slope, (size, codes) in zip(slopes, self.levels, strict=False)
        ]
        return np.concatenate([*parts, slopes[-1:]])

    def linearised(self, coefficients: Floats) -> Floats:
        """The Jacobian's columns as rows, and then the values."""
        return self.by_coefficient(self.slopes(self.parameters(coefficients)))

    def _blocks(self, parameters: Sequence[Numbers]) -> Iterator[tuple[slice, list[Numbers]]]:
        arguments = [*parameters, *self.inputs]
        if self.n_rows <= _BLOCK_ROWS:
            yield slice(None), arguments
            return
        for start in range(0, self.n_rows, _BLOCK_ROWS):
            rows = slice(start, start + _BLOCK_ROWS)
            yield rows, [each[rows] if each.ndim else each for each in arguments]

    def _mend(self, slopes: Floats, parameters: Sequence[Numbers]) -> None:
        """Take differences where the chain rule meets 0 × ∞, as it does at a dose of zero."""
        is_lost = ~np.isfinite(slopes[:-1]) & np.isfinite(slopes[-1])
        for place in np.flatnonzero(is_lost.any(axis=1)):
            rows = np.flatnonzero(is_lost[place])
            moved = [each[rows] if each.ndim else each for each in parameters]
            step = _DIFFERENCE * (np.abs(moved[place]) + (moved[place] == 0))
            moved[place] = moved[place] + step
            slopes[place, rows] = (self.taking(rows).values(moved) - slopes[-1, rows]) / step
