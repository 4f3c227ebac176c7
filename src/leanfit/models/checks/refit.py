"""The fit without some rows, beside the original."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.design.streams.stream import origins_of
from leanfit.diagnostics.unusual import Rows
from leanfit.display import Block, Field, Grid, Paragraph, labels, number, numbers, percent
from leanfit.errors import LeanfitError
from leanfit.kernels.influence import Influence
from leanfit.kernels.scores import ratio
from leanfit.models.fit import Fit
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Bools, Ints

_MOST_COEFFICIENTS = 10


def rows_of(fit: Regression, influence: Influence, df: float) -> Rows:
    """What the checks of unusual rows need. `df` is that of a studentized residual."""
    pulls = fit.seen.leverage, influence.cooks_d, without(fit)
    return Rows(influence.studentized, df, fit.frame.row_label, *pulls, fit.frame.n_used)


def without(fit: Fit) -> Callable[[Ints], tuple[Block, ...]]:
    """A function from rows to the comparison, which refits only once for the same rows."""

    frame = fit.frame

    @cache
    def compared(rows: tuple[int, ...]) -> tuple[Block, ...]:
        which = f"row {fit.frame.row_label(rows[0])}" if len(rows) == 1 else "those rows"
        if 2 * len(rows) > fit.frame.n_rows:
            return ()
        try:
            other = fit.fit_to(
                frame.where(_Except(origins_of(frame)[list(rows)]), frame.n_used - len(rows))
            )
        except LeanfitError as error:
            return (Paragraph(f"The model cannot be fitted without {which}. {error}"),)
        return _side_by_side(fit, other, which)

    return lambda rows: compared(tuple(sorted(rows.tolist())))


class _Except(NamedTuple):
    origins: Ints
    reads: tuple[()] = ()

    def keeps(self, frame: Frame) -> Bools:
        return ~np.isin(origins_of(frame), self.origins)


def _side_by_side(fit: Fit, other: Fit, which: str) -> tuple[Block, ...]:
    before, after = fit.coefficients, other.coefficients
    moves = ratio(after.estimate - before.estimate, before.std_error)
    is_lost = np.isnan(after.estimate) & ~np.isnan(before.estimate)
    sizes = np.where(is_lost, np.inf, np.fmax(np.abs(moves), 0.0))
    # The coefficients of a smooth mean nothing one by one.
    readable = np.flatnonzero([not name.startswith("s(") for name in before.names])
    shown = np.sort(readable[np.argsort(-sizes[readable], kind="stable")[:_MOST_COEFFICIENTS]])
    if not len(shown):
        return ()
    fields: list[Field] = [
        labels("Term", [before.names[row] for row in shown.tolist()]),
        numbers("All rows", before.estimate[shown]),
        numbers("Without", after.estimate[shown]),
        numbers("Change in SEs", moves[shown], decimals=1),
    ]
    notes = []
    if len(shown) < len(readable):
        notes.append(f"These {len(shown)} of the {len(readable):,} coefficients move most.")
    if is_lost.any():
        notes.append("A blank cannot be estimated from the other rows.")
    old, new = fit.own_score, other.own_score
    if fit.has_sums_of_squares and np.isfinite(new.sigma + new.r_squared):
        notes.append(
            f"S goes from {number(old.sigma)} to {number(new.sigma)}, "
            f"and R² from {percent(old.r_squared)} to {percent(new.r_squared)}."
        )
    return (Grid(fields, f"The fit with and without {which}", " ".join(notes)),)
