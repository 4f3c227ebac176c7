"""The few rows that show every level and every extreme of a column.

A design that is learned from them is the one that all the rows would give.
"""

import numpy as np

from leanfit.data import Column, Factor
from leanfit.design.spec import MAX_COLUMNS
from leanfit.numerics.arrays import Ints

_MOST_LEVELS = MAX_COLUMNS + 1  # enough for a model to refuse


def witnesses(column: Column, rows: Ints | None = None) -> Ints:
    """Among `rows`, or else all: the first at each level, or the lowest and the highest."""
    if rows is not None:
        return rows[witnesses(column[rows] if isinstance(column, Factor) else column[..., rows])]
    if isinstance(column, Factor):
        first = np.full(len(column.levels) + 1, -1)
        first[column.codes[::-1]] = np.arange(len(column))[::-1]
        return np.sort(first[:-1][first[:-1] >= 0])[:_MOST_LEVELS]
    if column.ndim == 2:  # The sum shows a row of `cbind` that has no trials.
        return np.concatenate([witnesses(each) for each in (*column, column.sum(axis=0))])
    if not len(column):
        return np.empty(0, dtype=np.intp)
    if np.isnan(column[lowest := column.argmin()]):
        return witnesses(column, np.flatnonzero(~np.isnan(column)))
    return np.array([lowest, column.argmax()])
