"""Find the rows that a model fits exactly by sending some coefficients to infinity.

The reweighting loop shows which rows to suspect. The verdict is geometric: a row is separated if
some direction takes it towards its bound, takes no other suspect away from its own, and leaves
all the remaining rows where they are.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints, quiet
from leanfit.numerics.blocks import Block, Wrapper, per_row, scan
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.triangle import Triangle, inverse, triangular
from leanfit.numerics.working import Problem

# Once the deviance has settled, a step that is still this long may be heading for infinity.
_LONG_STEP = 0.01
_NEGLIGIBLE = 1e-8  # of a direction's length over all the rows
# A larger linear programme is not solved. Every suspect that can move then counts as separated.
_MOST_CELLS = 100_000


@dataclass(frozen=True, eq=False)
class Suspects:
    """A rule for the rows that are fitted all but exactly, which each part can apply alone."""

    coefficients: Floats
    threshold: float  # of a row's deviance
    directions: Floats | None = None  # A suspect must move along one of these,
    escape: Floats | None = None  # and advance along this.

    @quiet
    def among(self, part: Problem) -> Bools:
        deviances = part.data.weights * part.deviances(slice(None), part.means(self.coefficients))
        rows = (deviances <= self.threshold) & (part.heading != 0)
        if (directions := self.directions) is not None:
            reach = per_row(
                part.source, part.shift, lambda b: np.abs(b.combine(directions)).max(0), True
            )
            rows &= reach > _NEGLIGIBLE
            if self.escape is not None and rows.any():
                rows[rows] = _moves(part, directions, rows) @ self.escape > 0.5
        return np.asarray(rows)


class Separated(NamedTuple):
    rule: Suspects
    n_rows: int


def separated_rows(
    problem: Problem, kept: Ints, suspects: Suspects, step: Floats | None = None
) -> Separated | None:
    """Of the rows that are fitted all but exactly, those that have no finite linear predictor.

    The next `step`, if it is known, clears most fits cheaply.
    """
    if not problem.heading.any():
        return None
    if step is not None and not problem.fold(partial(_is_advancing, suspects, step), any):
        return None
    directions = _free_directions(problem, kept, suspects)
    if not len(directions):
        return None
    rule = replace(suspects, directions=directions)
    n_rows = problem.total(lambda part: int(rule.among(part).sum()))
    if 0 < n_rows * len(directions) <= _MOST_CELLS:
        moves = problem.fold(
            lambda part: _moves(part, directions, rule.among(part)), np.concatenate
        )
        if (escape := _escape(moves)) is not None:
            return _if_any(replace(rule, escape=escape), int((moves @ escape > 0.5).sum()))
    return _if_any(rule, n_rows)


def _if_any(rule: Suspects, n_rows: int) -> Separated | None:
    return Separated(rule, n_rows) if n_rows else None


def _is_advancing(suspects: Suspects, step: Floats, part: Problem) -> bool:
    advance = part.heading * per_row(part.source, part.shift, lambda block: block.combine(step))
    return bool((is_long := advance > _LONG_STEP).any() and suspects.among(part)[is_long].any())


def reduce_others(problem: Problem, rule: Suspects | None) -> Triangle:
    """The unweighted triangle of the rows that a rule does not pick."""

    def of_part(part: Problem) -> Triangle:
        rows = np.ones(part.n_rows, dtype=bool) if rule is None else ~rule.among(part)
        triangle = reduce_rows(_Only(part.source, rows), part.shift)
        return replace(triangle, n_rows=int(rows.sum()))

    return problem.fold(of_part, Triangle.merge)


def _free_directions(problem: Problem, kept: Ints, suspects: Suspects) -> Floats:
    """A row for each way to change the coefficients that moves none of the other rows."""
    every, held = (reduce_others(problem, rule).factor[:, kept] for rule in (None, suspects))
    whitener = inverse(triangular(every))
    _, lengths, axes = np.linalg.svd(held @ whitener, full_matrices=False)
    directions = np.zeros((len(kept), problem.source.width))
    directions[:, kept] = axes @ whitener.T
    return np.asarray(directions[lengths < _NEGLIGIBLE])


def _moves(problem: Problem, directions: Floats, rows: Bools) -> Floats:
    """How far each direction takes each of these rows towards its bound, out of a whole of 1."""

    def measure(block: Block) -> Floats:
        return block.combine(directions).T[rows[block.rows]]

    runs = scan(problem.source, problem.shift, lambda run: list(map(measure, run)), True)
    moves = np.concatenate([part for run in runs for part in run])
    return np.asarray(moves * (problem.heading[rows] / np.linalg.norm(moves, axis=1))[:, None])


def _escape(moves: Floats) -> Floats | None:
    """The mix of the directions that advances most rows while none retreats; None if all can."""
    n_rows, n_directions = moves.shape
    if (moves @ moves.mean(axis=0) > _NEGLIGIBLE).all():
        return None
    from scipy import optimize, sparse

    # Each row earns up to 1 for the distance that it advances.
    best = optimize.linprog(
        np.append(np.zeros(n_directions), -np.ones(n_rows)),
        sparse.hstack([sparse.csr_array(-moves), sparse.identity(n_rows)]),
        np.zeros(n_rows),
        bounds=[(None, None)] * n_directions + [(0, 1)] * n_rows,
    )
    return np.asarray(best.x[:n_directions]) if best.success else None


@dataclass(frozen=True)
class _Only(Wrapper):
    """Weighs some rows as 1, and the others as 0."""

    rows: Bools

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        block = self.inner.block(rows, shift, buffer)
        block.weights = self.rows[rows].astype(float)
        return block
