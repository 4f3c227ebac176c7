"""One equation for each group, with the factors' coefficients added in."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from math import prod

import numpy as np

from leanfit.data import Factor
from leanfit.design import Frame
from leanfit.design.spec import Part
from leanfit.display import Grid, labels
from leanfit.formula.syntax import Node
from leanfit.numerics.arrays import Floats, Ints
from leanfit.prose.model import equation_text
from leanfit.prose.reading.contrasts import Layout
from leanfit.prose.reading.variables import Variable

_MOST_GROUPS = 9
_MOST_SLOPES = 3


def _splits(layout: Layout) -> list[Variable]:
    """The factors, and any 0/1 column that is one side of an interaction or of a pair."""
    levels = layout.frame.design.levels
    return [
        each
        for each in layout.variables
        if each.is_discrete and each.readers == (each.node,)
        if each.node.label in levels or layout.partners(each) or len(layout.variables) == 2
    ]


def group_equations(layout: Layout, values: Floats, left_side: str) -> list[Grid]:
    """A table for the groups that occur, if they are few and their equations are short."""
    frame, splits = layout.frame, _splits(layout)
    sizes = [len(each.stops) for each in splits]
    factors = (
        node for node in frame.design.formula.predictors if node.label in frame.design.levels
    )
    has_all_factors = set(factors) <= {each.node for each in splits}
    if not has_all_factors or not 1 < prod(sizes) <= _MOST_GROUPS**2:
        return []
    cells = np.flatnonzero(np.bincount(np.ravel_multi_index(list(map(_codes, splits)), sizes)))
    if len(cells) > _MOST_GROUPS:
        return []
    groups, equations, slopes = [], [], set()
    for cell in zip(*np.unravel_index(cells, sizes), strict=True):
        group = {each: each.stops[place] for each, place in zip(splits, cell, strict=True)}
        sums = _summed(frame, values, {each.node: at for each, at in group.items()})
        if len(sums) > _MOST_SLOPES + 1:
            return []
        groups.append(group)
        slopes.add(tuple(pair for pair in sums.items() if pair[0]))
        equations.append(equation_text(left_side, frame, sums.items()))
    # Many equations that differ only in their constants are no clearer than one.
    if len(slopes) == 1 and (not any(slopes) or (len(splits) > 1 and len(max(slopes)) > 1)):
        return []
    names = [labels(each.name, [each.text(group[each]) for group in groups]) for each in splits]
    return [Grid([*names, labels("Equation", equations)], "The equation in each group")]


def _codes(variable: Variable) -> Ints:
    values = variable.values
    codes = values.codes if isinstance(values, Factor) else values != variable.stops[0]
    return np.asarray(codes, dtype=np.intp)


def _summed(frame: Frame, values: Floats, group: Mapping[Node, float]) -> dict[str, float]:
    """The group's coefficient for each product of the other variables, and "" for its constant."""
    design = frame.design
    values = np.nan_to_num(values if design.formula.intercept else np.append(0.0, values))
    sums: dict[str, float] = defaultdict(float)
    if design.formula.intercept:
        sums[""] = values[0]
    for parts, start, _ in design.codings:
        places = product(*(range(part.width) for part in reversed(parts)))
        for column, place in enumerate(places, start):
            pairs = list(zip(parts, reversed(place), strict=True))
            if weight := prod(_value(part, n, group) for part, n in pairs):
                names = (
                    part.variable.label + (f"[{n + 1}]" if part.width > 1 else "")
                    for part, n in pairs
                    if part.variable not in group
                )
                sums[":".join(names)] += weight * values[column]
    return dict(sorted(sums.items(), key=lambda pair: bool(pair[0])))


def _value(part: Part, place: int, group: Mapping[Node, float]) -> float:
    """What one of a part's columns is within the group, or 1 if it varies there."""
    if part.first_level is None:
        return group.get(part.variable, 1.0)
    return float(group[part.variable] == place + part.first_level)
