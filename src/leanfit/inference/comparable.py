"""Refuse to compare models that do not describe the same observations."""

from collections.abc import Sequence

import numpy as np

from leanfit.design import Frame
from leanfit.errors import LeanfitError, quoted
from leanfit.formula.syntax import Name
from leanfit.models.fit import Fit


def require_comparable(fits: Sequence[Fit]) -> None:
    """Raise unless all the fits have the same response, rows and weights."""
    first, (response, weights) = fits[0].frame, fits[0].observed(fits[0].frame.positions)
    for fit in fits[1:]:
        frame, observed = fit.frame, fit.observed(fit.frame.positions)
        responses = [each.design.formula.response for each in (first, frame)]
        is_alike = first.n_rows == frame.n_rows and _same(response, observed[0])
        if not is_alike and responses[0] != responses[1]:
            raise LeanfitError(
                f"The models have different responses, {quoted(responses)}, "
                "so their fits are on different scales and cannot be compared."
            )
        has_one_table = first.table.n_rows == frame.table.n_rows
        if not is_alike or (has_one_table and not _same(first.positions, frame.positions)):
            raise LeanfitError(_different_rows(first, frame))
        if not _same(weights, observed[1]):
            raise LeanfitError("The models have different weights, so they cannot be compared.")
        if fit.likelihood_kind != fits[0].likelihood_kind:
            raise LeanfitError(
                f"The likelihoods of a {fits[0].family} and a {fit.family} model are not on one "
                "scale, so they cannot be compared. Use `cross_validate` on each."
            )


def _same(one: object, other: object) -> bool:
    return bool(np.allclose(np.asarray(one), np.asarray(other), rtol=1e-12, atol=0))


def _different_rows(one: Frame, other: Frame) -> str:
    sizes = f" ({one.n_rows:,} and {other.n_rows:,})" if one.n_rows != other.n_rows else ""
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
