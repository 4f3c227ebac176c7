"""Fit a generalised linear model with penalised columns, smoothed by REML (Wood 2011).

Newton's method finds the coefficients for given smoothing parameters. The deviance's expansion
about them then proposes better parameters without reading a row, and Laplace's approximation to
the restricted likelihood judges the proposal.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from leanfit.errors import LeanfitError, counted
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.blocks import Block, per_row, total
from leanfit.numerics.curvature import curvature, drift
from leanfit.numerics.families import Gaussian, NegativeBinomial
from leanfit.numerics.restricted import Misfit, best_theta, with_theta
from leanfit.numerics.reweighting import Convergence, reweight
from leanfit.numerics.rotation import Rotation, rotation_of
from leanfit.numerics.smoothness import Criterion, Expansion, Penalty, Trial, solved
from leanfit.numerics.triangle import Triangle
from leanfit.numerics.working import Problem

MAX_ROUNDS = 100
_MOST_STEPS, _MOST_HALVINGS, _MOST_RETREATS = 60, 30, 8
# What one more step would gain, as a share of the penalised deviance.
_LAST_DECREMENT, _SETTLED = 1e-11, 1e-8
# In minus twice the restricted log-likelihood.
_LAST_GAIN, _CLEAR_GAIN = 1e-5, 4.0


class Penalised(NamedTuple):
    """Coefficients here are for the rotated columns."""

    problem: Problem  # with the estimate of any theta
    rotation: Rotation
    criterion: Criterion
    best: Trial
    convergence: Convergence

    @property
    def least_deviance(self) -> float:
        """Any less is round-off."""
        return Misfit(self.problem, self.rotation.n_free).least_deviance


class _State(NamedTuple):
    rows: "_Rows"
    criterion: Criterion
    trial: Trial
    is_settled: bool

    @property
    def value(self) -> float:
        return self.criterion.value(self.trial)

    @property
    def slack(self) -> float:
        """The round-off in the value."""
        return 1e-8 + 1e-13 * len(self.rows.problem.data.y)


@quiet
def fit_penalised(problem: Problem, bent: Sequence[Ints], free: Ints) -> Penalised:
    """`bent` has each curve's penalised columns. Of the `free` ones, the later are aliased."""
    triangle = problem.linearise(None).triangle
    rotation = rotation_of(triangle, bent, free, problem.intercept, bool(problem.heading.any()))
    if not problem.family.known_dispersion and rotation.n_free >= triangle.n_rows:
        raise LeanfitError(
            f"With only {counted(triangle.n_rows, 'row')}, the straight parts of the terms fit "
            "exactly, and leave nothing to judge a curve by. Use fewer terms."
        )
    here, record = _search(_first_state(_Rows(problem, rotation, triangle)))
    if (rival := _rival(here)) is not None:
        here, later = _search(rival)
        record = later._replace(iterations=record.iterations + later.iterations)
    record = record._replace(converged=bool(record.converged))
    return Penalised(here.rows.problem, rotation, here.criterion, here.trial, record)


def _rival(here: _State) -> _State | None:
    """Any clearly better optimum. A stiff start can pass a fast wave off as noise."""
    start = solved(here.criterion.expansion, here.rows.penalty, here.rows.rotation.supple)
    if start is None:
        return None
    aim = here.criterion.minimise(start, here.slack)
    if not here.criterion.value(aim) < here.value - _CLEAR_GAIN:
        return None
    there = _towards(here, aim, None, 1.0)
    return there if there and there.is_settled and there.value < here.value - _CLEAR_GAIN else None


def _search(here: _State) -> tuple[_State, Convergence]:
    slack, halvings = here.slack, 0
    for rounds in range(1, MAX_ROUNDS + 1):
        aim = here.criterion.minimise(here.trial, slack)
        theta, gain = here.rows.next_theta(here)
        gain += here.value - here.criterion.value(aim)
        if gain < _LAST_GAIN + 10 * slack:
            return here, Convergence(here.is_settled, rounds, halvings, gain)
        for count in range(_MOST_RETREATS):
            there = _towards(here, aim, theta, 0.5**count)
            if there is not None and there.value < here.value:
                break
        else:
            # What is left to gain is lost in the round-off of the fits.
            return here, Convergence(here.is_settled and gain < 1e-3, rounds, halvings, gain)
        here, halvings = there, halvings + count
    return here, Convergence(here.is_settled and gain < 1e-4, MAX_ROUNDS, halvings, gain)


def _towards(here: _State, aim: Trial, theta: float | None, share: float) -> _State | None:
    """The state that lies a share of the way to a proposal."""
    rows, now = here.rows, here.trial
    if theta is not None:
        rows = rows.with_theta(rows.theta ** (1 - share) * theta**share)
    smoothing = now.smoothing + share * (aim.smoothing - now.smoothing)
    guess = solved(here.criterion.expansion, rows.penalty, smoothing)
    starts = [*([guess.coefficients] if guess else []), here.criterion.expansion.coefficients]
    return rows.settle(smoothing, starts)


def _first_state(rows: "_Rows") -> _State:
    def starts() -> Iterator[Floats]:
        expansion = rows.least_squares(np.zeros(len(rotation.matrix)))
        if guess := solved(expansion, rows.penalty, rotation.stiff):
            yield guess.coefficients
        # That gave some row an impossible mean. The unpenalised columns alone can avoid it.
        nothing = np.zeros(rows.problem.source.width)
        yield rotation.of_free(reweight(rows.problem, nothing, rotation.free).coefficients)

    rotation = rows.rotation
    state = rows.settle(rotation.stiff, starts())
    if state is None:
        raise LeanfitError(
            f"With the {rows.problem.link.name} link, no curve was found that gives every row a "
            f"possible mean. Try the {rows.problem.family.safe_link} link."
        )
    return state


@dataclass(frozen=True, eq=False)
class _Rows:
    """The passes over the rows. Least squares needs none: its triangle stands for them."""

    problem: Problem
    rotation: Rotation
    first: Triangle  # of the working response, from the data themselves

    @property
    def penalty(self) -> Penalty:
        return self.rotation.penalty

    @property
    def theta(self) -> float:
        return float(getattr(self.problem.family, "theta", np.nan))

    def with_theta(self, theta: float) -> "_Rows":
        return replace(self, problem=with_theta(self.problem, theta))

    def settle(self, smoothing: Floats, starts: Iterable[Floats]) -> _State | None:
        """Minimise the penalised deviance, from the first start that is possible."""
        diagonal = self.penalty.diagonal(smoothing)
        here = next(filter(None, map(self._expand, starts)), None)
        for steps_left in reversed(range(_MOST_STEPS)):
            if here is not None and (trial := solved(here, self.penalty, smoothing)) is None:
                here = self._expand(here.coefficients, is_expected=True)
                trial = here and solved(here, self.penalty, smoothing)
            if here is None or trial is None:
                return None
            if self._is_within(trial, _LAST_DECREMENT) or not steps_left:
                break
            if not (there := self._descend(here, trial, diagonal)):
                break
            here = there
        assert here is not None
        assert trial is not None
        criterion = Criterion(here, self.penalty, self._tilt(trial), self._misfit)
        return _State(self, criterion, trial, self._is_within(trial, _SETTLED))

    def least_squares(self, coefficients: Floats) -> Expansion:
        columns = self._first_columns
        residuals = self.first.factor[:, -1] - columns @ coefficients
        return Expansion(
            coefficients, float(residuals @ residuals), residuals @ columns, columns.T @ columns
        )

    def next_theta(self, here: _State) -> tuple[float | None, float]:
        """A better theta, if there is one to estimate, and what it promises to gain."""
        problem = self.problem
        if not isinstance(problem.family, NegativeBinomial) or problem.family.is_quasi:
            return None, 0.0
        original = here.trial.coefficients @ self.rotation.matrix
        linear = per_row(problem.source, problem.shift, lambda b: problem.linear(b, original))
        nudged, nudge = with_theta(problem, self.theta * np.exp(1e-4)), 1e-4
        lean = here.trial.covariance @ here.criterion.tilt

        def slope(block: Block) -> Floats:
            columns, at = block.combine(self.rotation.matrix), linear[block.rows]
            before, after = (curvature(each, block.rows, at) for each in (problem, nudged))
            change = _variances(columns, here.trial) @ (after.observed - before.observed)
            return np.asarray((change + lean @ columns @ (after.score - before.score)) / nudge)

        tilt = float(total(problem.source, problem.shift, slope, full_width=True))
        return best_theta(problem, problem.link.mean(linear), tilt)

    def _is_within(self, trial: Trial, share: float) -> bool:
        return bool(trial.decrement <= share * trial.objective + self._misfit.least_deviance)

    def _descend(self, here: Expansion, trial: Trial, diagonal: Floats) -> Expansion | None:
        """Halve a Newton step until it lowers the penalised deviance."""
        step = trial.coefficients - here.coefficients
        ceiling = (here.deviance + diagonal @ here.coefficients**2) * (1 + 1e-13)
        for count in range(_MOST_HALVINGS):
            there = self._expand(here.coefficients + step / 2**count)
            if there and there.deviance + diagonal @ there.coefficients**2 <= ceiling:
                return there
        return None

    def _expand(self, coefficients: Floats, is_expected: bool = False) -> Expansion | None:
        """None if some row has no possible mean."""
        if self._is_least_squares:
            return self.least_squares(coefficients)
        problem, original = self.problem, coefficients @ self.rotation.matrix

        def sums(block: Block) -> Floats:
            rows, columns = block.rows, block.combine(self.rotation.matrix)
            linear = problem.linear(block, original)
            found = curvature(problem, rows, linear)
            packed = np.zeros((len(columns) + 1, len(columns) + 1))
            packed[:-1, :-1] = (
                columns * (found.expected if is_expected else found.observed) @ columns.T
            )
            packed[-1, :-1] = columns @ found.score
            deviances = problem.deviances(rows, found.mean)
            packed[-1, -1] = problem.data.weights[rows] @ deviances
            return packed

        packed = total(problem.source, problem.shift, sums, full_width=True)
        if not np.isfinite(packed).all():
            return None
        return Expansion(coefficients, packed[-1, -1], packed[-1, :-1], packed[:-1, :-1])

    def _tilt(self, trial: Trial) -> Floats:
        """The gradient of the log determinant, through the weights."""
        if self._is_least_squares:
            return np.zeros_like(trial.coefficients)
        problem, original = self.problem, trial.coefficients @ self.rotation.matrix

        def sums(block: Block) -> Floats:
            columns = block.combine(self.rotation.matrix)
            change = drift(problem, block.rows, problem.linear(block, original))
            return np.asarray(columns @ (change * _variances(columns, trial)))

        return total(problem.source, problem.shift, sums, full_width=True)

    @cached_property
    def _misfit(self) -> Misfit:
        return Misfit(self.problem, self.rotation.n_free)

    @cached_property
    def _first_columns(self) -> Floats:
        return self.first.factor @ self.rotation.matrix.T

    @property
    def _is_least_squares(self) -> bool:
        return isinstance(self.problem.family, Gaussian) and self.problem.link.name == "identity"


def _variances(columns: Floats, trial: Trial) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", trial.covariance @ columns, columns))
