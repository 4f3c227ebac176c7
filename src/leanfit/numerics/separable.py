"""Find the rows that a model fits exactly by sending some coefficients to infinity.

The reweighting loop shows which rows to suspect. The verdict is geometric: a row is separated if
some direction takes it towards its bound, takes no other suspect away from its own, and leaves
all the remaining rows where they are.
"""

from dataclasses import dataclass

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.blocks import Block, Wrapper, per_row, scan
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.triangle import inverse, triangular
from leanfit.numerics.working import Problem

# Once the deviance has settled, a step that is still this long may be heading for infinity.
_LONG_STEP = 0.01
_NEGLIGIBLE = 1e-8  # of a direction's length over all the rows
# A larger linear programme is not solved. Every suspect that can move then counts as separated.
_MOST_CELLS = 100_000


def separated_rows(
    problem: Problem, kept: Ints, is_exact: Bools, step: Floats | None = None
) -> Bools | None:
    """Of the rows that are fitted all but exactly, those that have no finite linear predictor.

    The next `step`, if it is known, clears most fits cheaply.
    """
    source, shift = problem.source, problem.shift
    if not is_exact.any() or not (suspects := is_exact & (problem.heading != 0)).any():
        return None
    if step is not None:
        advance = problem.heading * per_row(source, shift, lambda block: block.combine(step))
        if not (advance[suspects] > _LONG_STEP).any():
            return None
    directions = _free_directions(problem, kept, ~suspects)
    if not len(directions):
        return None
    reach = per_row(source, shift, lambda block: np.abs(block.combine(directions)).max(0), True)
    suspects &= reach > _NEGLIGIBLE
    if 0 < suspects.sum() * len(directions) <= _MOST_CELLS:
        suspects[suspects] = _can_advance(_moves(problem, directions, suspects))
    return suspects if suspects.any() else None


def _free_directions(problem: Problem, kept: Ints, is_held: Bools) -> Floats:
    """A row for each way to change the coefficients that moves none of the held rows."""
    every, held = (
        reduce_rows(_Only(problem.source, rows), problem.shift).factor[:, kept]
        for rows in (np.ones_like(is_held), is_held)
    )
    whitener = inverse(triangular(every))
    _, lengths, axes = np.linalg.svd(held @ whitener, full_matrices=False)
    directions = np.zeros((len(kept), problem.source.width))
    directions[:, kept] = axes @ whitener.T
    return np.asarray(directions[lengths < _NEGLIGIBLE])


def _moves(problem: Problem, directions: Floats, rows: Bools) -> Floats:
    """How far each direction takes each of these rows towards its bound."""

    def measure(block: Block) -> Floats:
        return block.combine(directions).T[rows[block.rows]]

    runs = scan(problem.source, problem.shift, lambda run: list(map(measure, run)), True)
    moves = np.concatenate([part for run in runs for part in run])
    return np.asarray(moves * problem.heading[rows, None])


def _can_advance(moves: Floats) -> Bools:
    """The most rows that one mix of the directions can advance while none retreats."""
    moves = moves / np.linalg.norm(moves, axis=1, keepdims=True)
    n_rows, n_directions = moves.shape
    if (moves @ moves.mean(axis=0) > _NEGLIGIBLE).all():
        return np.ones(n_rows, dtype=bool)
    from scipy import optimize, sparse

    # Each row earns up to 1 for the distance that it advances.
    best = optimize.linprog(
        np.append(np.zeros(n_directions), -np.ones(n_rows)),
        sparse.hstack([sparse.csr_array(-moves), sparse.identity(n_rows)]),
        np.zeros(n_rows),
        bounds=[(None, None)] * n_directions + [(0, 1)] * n_rows,
    )
    return best.x[n_directions:] > 0.5 if best.success else np.ones(n_rows, dtype=bool)


@dataclass(frozen=True)
class _Only(Wrapper):
    """Weighs some rows as 1, and the others as 0."""

    rows: Bools

    def block(self, rows: slice, shift: Floats, buffer: Floats) -> Block:
        block = self.inner.block(rows, shift, buffer)
        block.weights = self.rows[rows].astype(float)
        return block
