"""Sentences about columns that are computed from each other."""

from collections.abc import Sequence

from leanfit.errors import quoted
from leanfit.kernels.relations import Relation

_MOST_NOTES = 6


def relation_notes(relations: Sequence[Relation], names: Sequence[str]) -> list[str]:
    notes = [_note(relation, names) for relation in relations[:_MOST_NOTES]]
    if len(relations) > _MOST_NOTES:
        notes.append(
            f"There are {len(relations):,} such sets of columns. `relations()` lists them."
        )
    return notes


def _note(relation: Relation, names: Sequence[str]) -> str:
    *sources, last = (names[place] for place in relation.columns)
    if relation.kind == "constant":
        return (
            f"{quoted([*sources, last])} sum to a constant, apart from any rounding, so one can "
            "rise only if another falls. Their correlations are spurious."
        )
    if relation.kind == "monotone":
        return (
            f"`{last}` and `{sources[0]}` put the rows in the same order, or in exactly the "
            "reverse. If one is a transform of the other, their correlation is spurious."
        )
    if len(sources) == 1:
        return f"`{last}` is {quoted(sources)} on another scale, so their correlation is spurious."
    how = "a product or ratio" if relation.kind == "product" else "a sum or difference"
    return (
        f"`{last}` can be computed from {quoted(sources)} as {how}, "
        "so its correlations with them are spurious."
    )
