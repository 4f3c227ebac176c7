"""Predict for rows of known groups, of new groups, or of no group in particular."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from leanfit.data import Table
from leanfit.design import Frame
from leanfit.errors import counted, quoted, warn
from leanfit.models.mixed.groups import Groups
from leanfit.models.prediction import Predictor, own_variance
from leanfit.numerics.arrays import Floats
from leanfit.numerics.blocks import RowSource
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.mixed import Grouping, MixedSolution


def predictions(
    mixed: MixedSolution,
    predictor: Predictor,
    groups: Sequence[Groups],
    table: Table,
    interval: str | None,
    level: float,
    weights: Any,
    uses_groups: bool,
) -> dict[str, Any]:
    fixed, is_one_row = predictor.on(table), interval == "prediction"
    frame = fixed.frame
    rows = [rows_in(each, frame, uses_groups, is_one_row) for each in groups]
    fit = fixed.linear + frame.spread(mixed.added(rows))
    own = own_variance(predictor.frame, table, weights) if is_one_row else 0.0
    errors, bounds = uncertainty(mixed, frame, frame, rows, fit, interval, level, own)
    return {"fit": fit, "std_error": errors, "extrapolated": fixed.extrapolated, **bounds}


def uncertainty(
    mixed: MixedSolution,
    frame: Frame,
    source: RowSource,
    rows: Sequence[Grouping],
    fit: Floats,
    interval: str | None,
    level: float,
    own: Floats | float,
) -> tuple[Floats, dict[str, Floats]]:
    """The standard errors of some predictions, and the ends of any interval.

    A new observation has its `own` variance, and that of each grouping that it is new to.
    """

    def of_mean(solution: MixedSolution) -> Floats:
        return solution.sigma**2 * frame.spread(solution.unit_variance(source, rows))

    def of_one_row(solution: MixedSolution) -> Floats:
        unknown = (solution.unit_spreads(rows) * [each.codes < 0 for each in rows]).sum(axis=0)
        return of_mean(solution) + solution.sigma**2 * (frame.spread(unknown) + own)

    errors = np.sqrt(np.where(np.isnan(fit), np.nan, of_mean(mixed)))
    if interval is None:
        return errors, {}
    variance_of = of_one_row if interval == "prediction" else of_mean
    margin = t_critical(level, mixed.df_of(variance_of)) * np.sqrt(variance_of(mixed))
    return errors, {"lower": fit - margin, "upper": fit + margin}


def rows_in(groups: Groups, frame: Frame, uses_groups: bool, needs_spread: bool) -> Grouping:
    """A variable with only a random slope is read only for the rows that need it."""
    blank = np.zeros((sum(groups.sizes), frame.n_rows))
    rows = Grouping(np.full(frame.n_rows, -1), len(groups.levels.keys), blank, groups.sizes)
    if uses_groups:
        codes, is_unseen = groups.codes_in(frame)
        rows = replace(rows, codes=codes)
        if count := int(is_unseen.sum()):
            note = (
                f"In {counted(count, 'row')}, {quoted([groups.group])} has a level that the model "
                "never saw. Such a row is predicted as one of a new group."
            )
            warn([note])
    if not (is_needed := (rows.codes >= 0) | needs_spread).any():
        return rows
    columns = groups.columns_in(frame.table)[:, frame.positions]
    return replace(rows, columns=np.where(is_needed, columns, 0.0))
