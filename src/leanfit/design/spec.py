"""The design: all that was learned about a formula's columns, frozen."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from leanfit.design.transforms import Transform
from leanfit.errors import LeanfitError, quoted
from leanfit.formula import Formula, Term
from leanfit.formula.syntax import Node
from leanfit.numerics.arrays import Bools, Ints, frozen

MAX_COLUMNS = 5_000
INTERCEPT = "(Intercept)"


class Part(NamedTuple):
    """One variable within a term, and the columns that it brings."""

    variable: Node
    width: int
    # For a factor, the first level with a column: 1 if the baseline has none, and else 0.
    first_level: int | None = None


class Coding(NamedTuple):
    """A term's columns: the products of its parts' columns, with the first part varying fastest."""

    parts: tuple[Part, ...]
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class Design:
    """Column 0 is always the constant, which a model without an intercept does not use."""

    formula: Formula
    learned: dict[str, Transform]
    levels: Mapping[str, tuple[str, ...]]  # by the label of each factor
    widths: Mapping[str, int]  # by the label of each variable of several columns

    @cached_property
    def codings(self) -> tuple[Coding, ...]:
        codings, start = [], 1
        for term, parts in zip(self.formula.terms, self.coded_parts(), strict=True):
            stop = start + prod([part.width for part in parts])
            if stop > MAX_COLUMNS:
                raise LeanfitError(
                    f"The model expands past the limit of {MAX_COLUMNS:,} columns: "
                    f"{quoted([term])} alone needs {stop - start:,}. "
                    "Leave out identifiers, merge levels, or use fewer interactions."
                )
            codings.append(Coding(parts, start, stop))
            start = stop
        return tuple(codings)

    @cached_property
    def width(self) -> int:
        """The number of columns, counting the constant and the response."""
        return (self.codings[-1].stop if self.codings else 1) + 1

    @property
    def columns(self) -> slice:
        """The columns that have a coefficient."""
        return slice(0 if self.formula.intercept else 1, self.width - 1)

    @cached_property
    def names(self) -> list[str]:
        """The name of every column but the response."""
        names = [INTERCEPT]
        for coding in self.codings:
            if len(coding.parts) == 1:
                names += self._names_of(coding.parts[0])
            else:
                choices = product(*map(self._names_of, reversed(coding.parts)))
                names += [":".join(reversed(choice)) for choice in choices]
        return names

    @cached_property
    def owners(self) -> Ints:
        """The position of the term that each column belongs to, and -1 for the constant."""
        widths = [1, *(coding.stop - coding.start for coding in self.codings)]
        return np.repeat(np.arange(-1, len(self.codings)), widths)

    @cached_property
    def shiftable(self) -> Bools:
        """The columns that hold neither the constant nor an indicator."""
        is_plain = [all(part.first_level is None for part in c.parts) for c in self.codings]
        return frozen(np.append(np.array([*is_plain, False])[self.owners], True))

    def columns_of(self, positions: Sequence[int]) -> list[int]:
        """The columns of the terms at these positions."""
        return [c for i in positions for c in range(self.codings[i].start, self.codings[i].stop)]

    def keeping(self, positions: Sequence[int]) -> "Design":
        """The design of a submodel."""
        return replace(self, formula=self.formula.keeping(positions))

    def is_slice(self, positions: Sequence[int]) -> bool:
        """Whether a submodel's columns are the same as those terms' columns here."""
        if not self.levels:
            return True
        coded = zip(positions, self.keeping(positions).coded_parts(), strict=True)
        return all(self.codings[position].parts == parts for position, parts in coded)

    @cached_property
    def always_slices(self) -> bool:
        """Whether `is_slice` holds for every submodel that respects marginality."""
        terms = {frozenset[str](), *(term.key for term in self.formula.terms)}
        return (self.formula.intercept or not self.levels) and all(
            term.key - {part.variable.label} in terms
            for term, coding in zip(self.formula.terms, self.codings, strict=True)
            for part in coding.parts
            if part.first_level == 1
        )

    def coded_parts(self) -> Iterator[tuple[Part, ...]]:
        """Code each factor as R does.

        It loses its baseline column when the rest of its term is within an earlier term. Without
        an intercept, the first factor keeps every level.
        """
        lacks_constant = not self.formula.intercept
        earlier: list[Term] = []
        for term in self.formula.terms:
            parts = []
            for variable in term.variables:
                if variable.label not in self.levels:
                    parts.append(Part(variable, self.widths.get(variable.label, 1)))
                    continue
                rest = term.key - {variable.label}
                is_spanned = not rest or any(rest <= other.key for other in earlier)
                first, lacks_constant = int(is_spanned and not lacks_constant), False
                parts.append(Part(variable, len(self.levels[variable.label]) - first, first))
            yield tuple(parts)
            earlier.append(term)

    def _names_of(self, part: Part) -> list[str]:
        label = part.variable.label
        if part.first_level is not None:
            return [f"{label}[{level}]" for level in self.levels[label][part.first_level :]]
        return [label] if part.width == 1 else [f"{label}[{n + 1}]" for n in range(part.width)]
