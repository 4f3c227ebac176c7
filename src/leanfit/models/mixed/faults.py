"""Random terms that the data cannot estimate, and what to do about each."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from leanfit.design import Frame
from leanfit.errors import LeanfitError, counted, quoted
from leanfit.models.mixed.groups import Groups
from leanfit.numerics.arrays import Floats
from leanfit.numerics.mixed import Grouping
from leanfit.numerics.projection import project
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import norms, triangular

_ALIASED = 1e-9


def require_random_terms(frame: Frame) -> None:
    formula = frame.design.formula
    if not formula.random:
        raise LeanfitError(
            f"`lme` needs a random term, as in `{formula} + (1 | group)`, where `group` is the "
            "column that says which rows belong together. Without one, use `lm`."
        )


def require_estimable(groups: Sequence[Groups], rows: Sequence[Grouping]) -> None:
    """Refuse a grouping whose variances no data of this shape could show."""
    for each, grouping in zip(groups, rows, strict=True):
        _require_repeats(each, grouping)
    for (one, first), (other, second) in combinations(zip(groups, rows, strict=True), 2):
        is_same = first.n_levels == second.n_levels and first.parents_in(second) is not None
        if is_same and set(one.names.effects) & set(other.names.effects):
            raise other.terms[0].span.error(
                f"{quoted([one.group, other.group])} divide the rows into the same groups, so "
                "their variances cannot be told apart. Keep only one of them."
            )


def _require_repeats(groups: Groups, rows: Grouping) -> None:
    name, n_rows, span = quoted([groups.group]), len(rows.codes), groups.terms[0].span
    if rows.n_levels < 2:
        raise span.error(
            f"{name} has only one level, `{groups.names.levels[0]}`, in the rows used, so there "
            "is no variation between groups to estimate. Drop the term, or use `lm`."
        )
    if rows.n_levels == n_rows:
        raise span.error(
            f"{name} has one row per level, so variation between groups cannot be told from the "
            "error. Group by a column whose values repeat, or drop the term."
        )
    for term, run, size in zip(groups.terms, rows.runs, rows.sizes, strict=True):
        if size * rows.n_levels >= n_rows:
            raise term.span.error(
                f"`{term}` has {size:,} effects for each of {rows.n_levels:,} groups, but there "
                f"are only {counted(n_rows, 'row')}, so they cannot be told from the error. "
                f"Try `(1 | {term.group})`."
            )
        if term.terms and (aliased := _first_aliased(rows.columns[run])) is not None:
            raise term.span.error(
                f"In `{term}`, {quoted([groups.names.effects[run][aliased]])} is constant or "
                "fixed by the effects before it, so it has no variance of its own. Drop it."
            )


def require_room(
    frame: Frame, ordinary: Solution, groups: Sequence[Groups], rows: Sequence[Grouping]
) -> None:
    """Refuse an effect that the fixed terms already estimate for every level."""
    for each, grouping in zip(groups, rows, strict=True):
        if grouping.n_levels > ordinary.rank:
            continue
        # One arbitrary set of effects is in the span only if all sets are.
        added = grouping.columns * np.sin(1.0 + grouping.codes) ** 3
        source = replace(frame, has_response=False)
        found = project(source, ordinary, frame.weights, lambda at, a=added: a[:, at])  # type: ignore[misc]
        if (is_spanned := found.left.diagonal() < 1e-12 * found.products.diagonal()).any():
            effect = each.names.effects[int(is_spanned.argmax())]
            raise each.terms[0].span.error(
                f"The fixed terms already give each level of {quoted([each.group])} its own "
                f"{quoted([effect])}, so nothing is left for the random term. Make the grouping "
                "either fixed or random, not both."
            )


def overlap_notes(groups: Sequence[Groups], rows: Sequence[Grouping]) -> list[str]:
    return [
        f"The terms {quoted(each.terms)} share an effect, so the data cannot tell how its "
        f"variance splits between them. The fixed effects are not affected. Use one term for "
        f"{quoted([each.group])}, or for a factor `f`, `(1 | {each.group}/f)`."
        for each, grouping in zip(groups, rows, strict=True)
        if len(each.terms) > 1 and _first_aliased(grouping.columns) is not None
    ]


def _first_aliased(columns: Floats) -> int | None:
    factor = triangular(columns.T)
    # Beside a constant, a column far from zero is judged by its spread, as a fixed term is.
    is_centred = (np.ptp(columns[0]) == 0) & (np.arange(len(columns)) > 0)
    whole = norms(factor)
    least = np.maximum(_ALIASED * np.where(is_centred, norms(factor[1:]), whole), 1e-13 * whole)
    is_aliased = np.abs(factor.diagonal()) <= least
    return int(is_aliased.argmax()) if is_aliased.any() else None
