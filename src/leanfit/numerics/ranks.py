"""Ranks in which round-off breaks no tie."""

from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Bools, Floats

_EPSILON = float(np.finfo(float).eps)


class Ranks(NamedTuple):
    values: Floats  # from 1, with tied values sharing their mean rank
    ties: float  # the sum of t³ - t over the runs of t tied values


def starts_of_runs(ordered: Floats, noise: float = 0.0) -> Bools:
    """Along the last axis of sorted values, those that really differ from the one before.

    Values count as equal if they agree to 11 digits and their gap is nothing beside the range, as
    differences that a user worked out do; or to 15 digits; or to within `noise`.
    """
    size, span = np.abs(ordered[..., 1:]), ordered[..., -1:] - ordered[..., :1]
    allowed = np.maximum(np.minimum(1e-11 * size, 1e-9 * span), 4 * _EPSILON * size + noise)
    is_start = np.ones(ordered.shape, dtype=bool)
    is_start[..., 1:] = ordered[..., 1:] - ordered[..., :-1] > allowed
    return is_start


def midranks(values: Floats, noise: float = 0.0) -> Ranks:
    """Rank a vector, or each row of a matrix."""
    width = values.shape[-1]
    order = values.argsort(axis=-1)
    if values.ndim > 1:
        order += width * np.arange(len(values))[:, None]
    starts = np.flatnonzero(starts_of_runs(values.take(order), noise))
    ranks = np.empty(values.size)
    if len(starts) == values.size:
        ranks[order] = np.arange(1.0, width + 1)
        return Ranks(ranks.reshape(values.shape), 0.0)
    lengths = np.diff(starts, append=values.size)
    ranks[order.ravel()] = np.repeat(starts % width + (lengths + 1) / 2, lengths)
    return Ranks(ranks.reshape(values.shape), float((lengths**3.0 - lengths).sum()))
