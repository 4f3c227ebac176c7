"""Read a generalised linear model's response, and refuse values that its family cannot have."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from leanfit.data import Factor
from leanfit.data.columns import level_label
from leanfit.design import Frame
from leanfit.design.values import numbers
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Node, is_call
from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.families import Binomial, Family, Observations, Poisson


@dataclass(frozen=True)
class Outcome:
    """What was learned of the response, so that a fit to some of the rows reads it alike."""

    response: Node
    event: str | None  # the level that counts as 1
    is_grouped: bool  # whether a proportion's weights are its numbers of trials

    def observations(self, frame: Frame) -> Observations:
        column, weights = frame.variable(self.response), frame.weights
        weights = np.ones(frame.n_rows) if weights is None else weights
        if isinstance(column, Factor) and self.event is not None:
            is_event = column.codes == column.levels.index(self.event)
            return Observations(is_event.astype(float), weights)
        values = numbers(column)
        if values.ndim == 2:
            trials = values.sum(axis=0)
            return Observations(values[0] / trials, weights * trials, trials)
        return Observations(values, weights, weights if self.is_grouped else None)

    @property
    def event_phrase(self) -> str:
        """What a binomial model gives the chance of."""
        if self.event is not None:
            return f"{quoted([self.response])} being `{self.event}`"
        if is_call(self.response, "cbind"):
            return " rather than ".join(quoted([part]) for part in self.response.children)
        return quoted([self.response]) if self.is_grouped else f"{quoted([self.response])} being 1"


def learn_outcome(frame: Frame, family: Family) -> tuple[Frame, Outcome, list[str]]:
    """The frame less any rows with no trials, the outcome, and notes."""
    response = frame.design.formula.response
    column, is_binomial = frame.variable(response), isinstance(family, Binomial)
    if isinstance(column, Factor) and (is_binomial or not column.is_boolean):
        return frame, Outcome(response, _event(frame, column, family), False), []
    values = numbers(column)
    if values.ndim == 2:
        if not is_binomial:
            raise response.span.error("A response of two columns needs a binomial family.")
        for part, counts in zip(response.children, values, strict=True):
            _refuse(frame, part, counts < 0, counts, "Successes and failures cannot be negative")
        frame, counts = _with_trials(frame, values.sum(axis=0) > 0), values
    else:
        hint = _BINOMIAL_HINT if is_binomial else ""
        rule = f"The {family.name} family needs {family.demands}"
        _refuse(frame, response, ~family.allows(values), values, rule, hint)
        counts = values if frame.weights is None else values * frame.weights
    is_fraction = _is_off_whole(values, 1e-9)
    needs_counts = isinstance(family, Binomial | Poisson) and not family.is_quasi
    # A proportion is often rounded, so its counts need only come close.
    is_unsound = is_fraction and needs_counts and _is_off_whole(counts, 0.05)
    notes = [_fraction_note(response, is_binomial)] if is_unsound else []
    return frame, Outcome(response, None, is_binomial and is_fraction), notes


def _is_off_whole(values: Floats, tolerance: float) -> bool:
    return bool(np.abs(values - np.rint(values)).max() > tolerance)


_BINOMIAL_HINT = (
    " For counts, write `cbind(successes, failures)`. For two codes such as 1 and 2, "
    "put the response in `factor()`."
)


def _event(frame: Frame, column: Factor, family: Family) -> str:
    response, levels = frame.design.formula.response, column.used_levels()
    name = quoted([response])
    if not isinstance(family, Binomial):
        raise LeanfitError(
            f"The {family.name} family needs {family.demands}, but {name} is text: "
            f"`{column.levels[column.codes[0]]}` in row {frame.row_label(0)}."
        )
    if column.is_boolean:
        return "True"
    if len(levels) > 2:
        row = int(np.sort(np.unique(column.codes, return_index=True)[1])[2])
        third = column.levels[column.codes[row]]
        raise LeanfitError(
            f"A binomial response has two classes, but {name} has {len(levels):,}: "
            f"{quoted(levels)}. Row {frame.row_label(row)} brings the third, `{third}`. "
            f'To model one class against the rest, write `I({response} == "{third}") ~ ...`.'
        )
    if len(levels) < 2:
        raise LeanfitError(
            f"{name} is `{levels[0]}` in every row used, so there is nothing to model."
        )
    return levels[1]


def _refuse(
    frame: Frame, node: Node, is_bad: Bools, values: Floats, rule: str, hint: str = ""
) -> None:
    if is_bad.any():
        row = int(is_bad.argmax())
        raise LeanfitError(
            f"{rule}, but {quoted([node])} is {level_label(values[row])} in row "
            f"{frame.row_label(row)}.{hint}"
        )


def _with_trials(frame: Frame, has_trials: Bools) -> Frame:
    if has_trials.all():
        return frame
    if not has_trials.any():
        raise LeanfitError("No row has any successes or failures.")
    kept = frame.where(_HasTrials((frame.design.formula.response,)))
    empty = frame.left_out.zero_weight + frame.n_used - kept.n_used
    return replace(kept, left_out=replace(frame.left_out, zero_weight=empty))


class _HasTrials(NamedTuple):
    reads: tuple[Node]

    def keeps(self, frame: Frame) -> Bools:
        return np.asarray(numbers(frame.variable(self.reads[0])).sum(axis=0) > 0)


def _fraction_note(response: Node, is_binomial: bool) -> str:
    problem = (
        f"{quoted([response])} does not come to whole counts, so the tests and AIC are unsound."
    )
    if is_binomial:
        return f'{problem} Give each row\'s number of trials as `weights`, or use "quasibinomial".'
    return f'{problem} Model the count with `offset(log(exposure))`, or use "quasipoisson".'
