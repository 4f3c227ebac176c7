"""From a formula's random terms to each grouping's levels and columns, on any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leanfit.data import Column, Factor, Table
from leanfit.data.columns import as_factor
from leanfit.design import Design, Frame, bind, relearn
from leanfit.design.evaluate import Evaluator
from leanfit.design.spec import INTERCEPT
from leanfit.formula import Formula, RandomTerm, Term
from leanfit.formula.syntax import Name
from leanfit.kernels.group_effects import Names
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.mixed import Grouping


class Levels(NamedTuple):
    """The combinations of some variables' values that occur."""

    by_variable: tuple[tuple[str, ...], ...]
    keys: Ints  # of the combinations, in order

    @staticmethod
    def of(columns: Sequence[Column]) -> tuple["Levels", Ints]:
        """The levels, and that of each row."""
        factors = [as_factor(column) for column in columns]
        by_variable, keys = tuple(factor.levels for factor in factors), _keys(factors)
        if len(factors) > 1:
            distinct, codes = np.unique(keys, return_inverse=True)
            return Levels(by_variable, distinct), codes
        is_used = np.bincount(keys) > 0
        return Levels(by_variable, np.flatnonzero(is_used)), (is_used.cumsum() - 1)[keys]

    def codes(self, columns: Sequence[Column]) -> Ints:
        """The level of each of some other rows, or -1 if it is new or missing."""
        factors = [as_factor(c).recode(v) for c, v in zip(columns, self.by_variable, strict=True)]
        keys = _keys(factors)
        codes = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_known = np.all([factor.codes >= 0 for factor in factors], axis=0)
        return np.where(is_known & (self.keys[codes] == keys), codes, -1)

    def labels(self) -> list[str]:
        places = np.unravel_index(self.keys, [len(each) for each in self.by_variable])
        pairs = zip(self.by_variable, places, strict=True)
        parts = ([labels[place] for place in at.tolist()] for labels, at in pairs)
        return list(map(":".join, zip(*parts, strict=True)))


@dataclass(frozen=True, eq=False)
class Groups:
    """The random terms that share a grouping, and what was learned about them."""

    terms: tuple[RandomTerm, ...]
    designs: tuple[Design | None, ...]  # of each term's effects, or None for only an intercept
    levels: Levels

    @property
    def group(self) -> Term:
        return self.terms[0].group

    @cached_property
    def names(self) -> Names:
        runs = [[INTERCEPT] if d is None else d.names[d.columns] for d in self.designs]
        label = ":".join(v.name if isinstance(v, Name) else v.label for v in self.group.variables)
        effects = [name for run in runs for name in run]
        return Names(label, self.levels.labels(), effects, self.sizes)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(1 if d is None else len(d.names[d.columns]) for d in self.designs)

    def on(self, frame: Frame, codes: Ints | None = None) -> Grouping:
        """On any rows of the table that was fitted."""
        if codes is None:
            codes = self.levels.codes([frame.variable(node) for node in self.group.variables])
        parts = [
            np.ones((1, frame.n_rows))
            if design is None
            else _columns(Frame(design, frame.table, frame.rows, has_response=False))
            for design in self.designs
        ]
        return Grouping(codes, len(self.levels.keys), np.concatenate(parts), self.sizes)

    def codes_in(self, frame: Frame) -> tuple[Ints, Bools]:
        """Each row's level in new data, and whether it names one that the fit never saw."""
        nodes, table = self.group.variables, frame.table
        if any(name.name not in table for node in nodes for name in node.names()):
            return np.full(frame.n_rows, -1), np.zeros(frame.n_rows, dtype=bool)
        evaluator = Evaluator(table, frame.design.learned)
        factors = [as_factor(evaluator.column(node))[frame.positions] for node in nodes]
        codes = self.levels.codes(factors)
        return codes, (codes < 0) & np.all([factor.codes >= 0 for factor in factors], axis=0)

    def columns_in(self, table: Table) -> Floats:
        """The effects' columns for all of new data, with NaN where a value is missing."""
        parts = []
        for design in self.designs:
            if design is None:
                parts.append(np.ones(table.n_rows))
            else:
                frame = bind(design, table)
                parts += map(frame.spread, _columns(frame))
        return np.array(parts)


def learn_groups(frame: Frame) -> tuple[list[Groups], list[Grouping]]:
    """Each grouping of the frame's formula, and the same on the frame's rows."""
    by_group: dict[Term, list[RandomTerm]] = {}
    for term in frame.design.formula.random:
        by_group.setdefault(term.group, []).append(term)
    learned, rows = [], []
    for group, terms in by_group.items():
        columns = [frame.variable(node) for node in group.variables]
        if any(not isinstance(column, Factor) and column.ndim > 1 for column in columns):
            raise terms[0].span.error(f"`{group}` has several columns, so it cannot name groups.")
        levels, codes = Levels.of(columns)
        learned.append(Groups(tuple(terms), tuple(_design(t, frame) for t in terms), levels))
        rows.append(learned[-1].on(frame, codes))
    return learned, rows


def _design(term: RandomTerm, frame: Frame) -> Design | None:
    if not term.terms:
        return None
    formula = Formula(frame.design.formula.response, term.terms, term.intercept)
    return relearn(formula, frame)[0].design


def _columns(frame: Frame) -> Floats:
    space = np.empty((frame.dense_width, frame.n_rows))
    block = frame.block(slice(None), np.zeros(frame.width), space)
    return block.columns()[frame.design.columns]


def _keys(factors: Sequence[Factor]) -> Ints:
    keys = factors[0].codes.astype(np.intp)
    for factor in factors[1:]:
        keys = keys * len(factor.levels) + factor.codes
    return keys
