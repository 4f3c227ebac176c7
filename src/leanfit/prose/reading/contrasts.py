"""The linear predictor at chosen values of the variables, and differences between such values."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from leanfit.data import Factor
from leanfit.data.arrays import ArrayTable
from leanfit.design import Frame
from leanfit.formula.syntax import Name
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import ratio
from leanfit.numerics.arrays import Bools, Floats, quiet
from leanfit.numerics.distributions import t_critical, t_two_sided
from leanfit.prose.reading.variables import Setting, Variable, variables_of


class Contrast(NamedTuple):
    """On the scale of the linear predictor. All is NaN where the rows cannot determine it."""

    estimate: float
    std_error: float
    df: float
    is_coefficient: bool
    clarity: float  # its size in standard errors, which ranks it even where they are not shown

    @property
    def exists(self) -> bool:
        return math.isfinite(self.estimate)

    @property
    def interval(self) -> tuple[float, float]:
        if not self.std_error > 0:
            return math.nan, math.nan
        margin = float(t_critical(0.95, self.df)) * self.std_error
        return self.estimate - margin, self.estimate + margin

    @property
    def statistic(self) -> float:
        return float(ratio(self.estimate, self.std_error))

    @property
    def p_value(self) -> float:
        return float(t_two_sided(self.statistic, self.df))


@dataclass(frozen=True, eq=False)
class Estimates:
    """The coefficients in the order of `tidy`. Each callable takes one contrast to a row."""

    values: Floats  # NaN where there is none
    root: Floats  # R'R is their covariance
    df: Callable[[Floats], Floats | float]
    # Which contrasts aliasing leaves determined. With it, an aliased value is 0 and not NaN.
    is_estimable: Callable[[Floats], Bools] | None = None
    shows_errors: bool = True  # false where intervals and tests would mislead

    @classmethod
    def of(
        cls,
        table: Coefficients,
        covariance: Floats,
        df: Callable[[Floats], Floats | float] | None = None,
        shows_errors: bool = True,
    ) -> Self:
        """From a covariance matrix, which may have NaN for an aliased coefficient."""
        known = np.nan_to_num(covariance)
        errors = np.sqrt(known.diagonal())
        errors[errors == 0] = 1.0
        sizes, directions = np.linalg.eigh(known / np.outer(errors, errors))
        root = np.sqrt(sizes.clip(0))[:, None] * directions.T * errors
        return cls(table.estimate, root, df or (lambda _: table.df), shows_errors=shows_errors)

    def estimate(self, rows: Floats) -> Floats:
        is_unknown = (rows[:, np.isnan(self.values)] != 0).any(axis=1)
        if self.is_estimable is not None:
            is_unknown |= ~self.is_estimable(rows)
        return np.where(is_unknown, np.nan, rows @ np.nan_to_num(self.values))

    @quiet
    def contrasts(self, rows: Floats) -> list[Contrast]:
        estimates, used = self.estimate(rows), rows.any(axis=0)
        errors = np.linalg.norm(rows[:, used] @ self.root[:, used].T, axis=1)
        clarity = np.nan_to_num(np.abs(ratio(estimates, errors)))
        errors = np.where(np.isfinite(estimates) & self.shows_errors, errors, np.nan)
        df = np.broadcast_to(self.df(np.nan_to_num(rows)), len(rows))
        is_unit = (np.count_nonzero(rows, axis=1) == 1) & np.isclose(rows.sum(axis=1), 1)
        parts = estimates, errors, df, is_unit, clarity
        return list(map(Contrast, *(part.tolist() for part in parts)))


@dataclass(frozen=True, eq=False)
class Layout:
    """A model's variables, how they meet in its terms, and its columns at any setting of them."""

    frame: Frame

    @cached_property
    def variables(self) -> list[Variable]:
        return variables_of(self.frame)

    @cached_property
    def members(self) -> list[tuple[Variable, ...]]:
        """The variables of each term."""
        owners = {name: each for each in self.variables for name in each.columns}
        return [
            tuple(dict.fromkeys(owners[name] for name in term.columns if name in owners))
            for term in self.frame.design.formula.terms
        ]

    @cached_property
    def terms_of(self) -> dict[Variable, list[int]]:
        terms: dict[Variable, list[int]] = {each: [] for each in self.variables}
        for position, members in enumerate(self.members):
            for each in members:
                terms[each].append(position)
        return terms

    def partners(self, variable: Variable) -> list[Variable]:
        """The variables that it interacts with, if they vary."""
        sharing = (each for term in self.terms_of[variable] for each in self.members[term])
        return [each for each in dict.fromkeys(sharing) if each is not variable and each.varies]

    @quiet
    def rows(self, settings: Sequence[Setting], only: Variable | None = None) -> Floats:
        """The model's columns, without any offset. With `only`, just the terms that it is in."""
        design, count = self.frame.design, len(settings)
        terms = range(len(design.codings)) if only is None else self.terms_of[only]
        frame = self._frame_at(settings, {each for term in terms for each in self.members[term]})
        rows = np.zeros((count, design.width - 1))
        rows[:, 0] = only is None
        for term in terms:
            parts, start, stop = design.codings[term]
            columns = np.ones((1, count))
            for part in parts:
                own = np.atleast_2d(frame.part_columns(part, slice(None))).astype(float)
                if isinstance(values := frame.variable(part.variable), Factor):
                    own[:, values.codes < 0] = np.nan
                columns = (own[:, None, :] * columns).reshape(-1, count)
            rows[:, start:stop] = columns.T
        return rows[:, design.columns]

    def _frame_at(self, settings: Sequence[Setting], variables: Iterable[Variable]) -> Frame:
        known, columns = {}, {}
        for each in variables:
            positions = np.array([at.get(each, each.typical) for at in settings], dtype=float)
            known[each.node.label] = each.column_at(positions)
            if isinstance(each.node, Name):
                columns[each.node.name] = known[each.node.label]
        table = ArrayTable(columns, len(settings))
        return Frame(self.frame.design, table, None, has_response=False, known=known)
