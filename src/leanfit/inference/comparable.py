"""Refuse to compare models that do not describe the same observations."""

from collections.abc import Sequence

import numpy as np

from leanfit.design import Frame
from leanfit.design.streams.stream import origins_of
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Name
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats, Ints


def require_comparable(fits: Sequence[Fit]) -> None:
    """Raise unless all the fits have the same response, rows and weights."""
    first, (response, weights) = fits[0].frame, fits[0].observed(fits[0].frame.drawn.positions)
    for fit in fits[1:]:
        frame, observed = fit.frame, fit.observed(fit.frame.drawn.positions)
        if (first.stream is None) != (frame.stream is None):
            raise LeanfitError("One model is streamed and one is not. Give both the same table.")
        responses = [each.design.formula.response for each in (first, frame)]
        is_alike = first.n_used == frame.n_used and _same(response, observed[0])
        if not is_alike and responses[0] != responses[1]:
            raise LeanfitError(
                f"The models have different responses, {quoted(responses)}, "
                "so their fits are on different scales and cannot be compared."
            )
        has_one_table = first.shape[0] == frame.shape[0]
        if not is_alike or (
            has_one_table and not _same(origins_of(first.drawn), origins_of(frame.drawn))
        ):
            raise LeanfitError(_different_rows(first, frame))
        if not _same(weights, observed[1]):
            raise LeanfitError("The models have different weights, so they cannot be compared.")
        if fit.likelihood_kind != fits[0].likelihood_kind:
            raise LeanfitError(
                f"The likelihoods of a {fits[0].family} and a {fit.family} model are not on one "
                "scale, so they cannot be compared. Use `cross_validate` on each."
            )


def _same(one: Floats | Ints, other: Floats | Ints) -> bool:
    return np.shape(one) == np.shape(other) and bool(np.allclose(one, other, rtol=1e-12, atol=0))


def _different_rows(one: Frame, other: Frame) -> str:
    sizes = f" ({one.n_used:,} and {other.n_used:,})" if one.n_used != other.n_used else ""
    problem = f"The models stand on different rows{sizes}, so they cannot be compared."
    gaps = sorted(one.left_out.gaps.keys() ^ other.left_out.gaps.keys())
    if not gaps:
        return f"{problem} Fit them to the same table, with the same `subset`."
    condition = " & ".join(f"!is.na({Name(name)})" for name in gaps)
    smaller = min(one, other, key=lambda frame: len(frame.design.formula.terms)).design.formula
    return (
        f"{problem} Missing values in {quoted(gaps)} cost one of them rows. To refit on the common "
        f"rows, give each model `subset={condition!r}`, or derive the smaller model from the "
        f"larger with `.update({str(smaller)!r})`."
    )
