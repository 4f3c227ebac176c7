"""Tables, phrases and drawings that several tests share."""

from collections.abc import Sequence

import numpy as np

from leanfit.classical.outcome import Question
from leanfit.classical.result import Hypotheses
from leanfit.classical.samples import Groups
from leanfit.display import Field, Grid, counts, labels, number, numbers
from leanfit.numerics.arrays import Floats

_MOST_ROWS = 30


def group_grid(groups: Groups, statistics: dict[str, Floats]) -> Grid:
    """A row for each group, with its size and some statistics."""
    shown = slice(_MOST_ROWS)
    fields: list[Field] = [
        labels(groups.factor or "Sample", groups.names[shown]),
        counts("n", groups.sizes[shown]),
    ]
    fields += [numbers(name, values[shown]) for name, values in statistics.items()]
    hidden = len(groups.names) - _MOST_ROWS
    caption = groups.axis_name if groups.is_logged else groups.response
    return Grid(fields, caption, f"And {hidden:,} more groups." if hidden > 0 else "")


def moment_grid(groups: Groups) -> Grid:
    sds = np.sqrt(groups.variances)
    return group_grid(groups, {"Mean": groups.means, "SD": sds, "SE": sds / np.sqrt(groups.sizes)})


def against_value(subject: str, value: float, asked: Question) -> Hypotheses:
    """That a quantity, such as "the mean of `x`", is some value."""
    relation = asked.words("is not", "is less than", "is greater than")
    return Hypotheses(
        f"{subject} is {number(value, 10)}", f"{subject} {relation} {number(value, 10)}"
    )


def between_two(
    centre: str, response: str, levels: Sequence[str], shift: float, asked: Question
) -> Hypotheses:
    """That two samples have the same centre, such as their "mean", or ones `shift` apart."""
    first, second = levels
    subject = f"the {centre} of `{response}`" if response else f"the {centre}"
    if shift:
        return against_value(f"{subject} for {first} less that for {second}", shift, asked)
    relation = asked.words("", "lower", "higher")
    other = (
        f"is {relation} for {first} than for {second}"
        if relation
        else f"differs between {first} and {second}"
    )
    return Hypotheses(f"{subject} is the same for {first} and {second}", f"{subject} {other}")


def among_several(centre: str, response: str, collective: str) -> Hypotheses:
    subject = f"the {centre} of `{response}`" if response else f"the {centre}"
    return Hypotheses(
        f"{subject} is the same for all of {collective}", f"{subject} differs among {collective}"
    )


def observed_side(asked: Question, excess: float) -> Question:
    """The one-sided question that a two-sided rejection answers."""
    return asked._replace(alternative="greater" if excess > 0 else "less")
