"""One equation for each group, with the factors' coefficients added in."""

from collections import defaultdict
from itertools import product
from math import prod

import numpy as np

from leanfit.data import Factor
from leanfit.design import Frame
from leanfit.design.spec import Part
from leanfit.display import Code
from leanfit.numerics.arrays import Floats
from leanfit.prose.model import equation_text
from leanfit.prose.reading.contrasts import Layout

_MOST_GROUPS = 8
_MOST_SLOPES = 3


def group_equations(layout: Layout, values: Floats, left_side: str) -> list[Code]:
    """For the groups that occur, if they are few and their equations are short."""
    frame = layout.frame
    design = frame.design
    factors = [each for each in layout.variables if each.node.label in design.levels]
    sizes = [len(each.stops) for each in factors]
    n_coded = sum(node.label in design.levels for node in design.formula.predictors)
    if not factors or len(factors) < n_coded or prod(sizes) > _MOST_GROUPS:
        return []
    codes = [each.values.codes for each in factors if isinstance(each.values, Factor)]
    counts = np.bincount(np.ravel_multi_index(codes, sizes))
    equations = []
    for cell in zip(*np.unravel_index(np.flatnonzero(counts), sizes), strict=True):
        group = dict(zip(factors, map(int, cell), strict=True))
        sums = _summed(frame, values, {each.node.label: at for each, at in group.items()})
        if len(sums) > _MOST_SLOPES + 1:
            return []
        name = ", ".join(f"{each.name} = {each.text(at)}" for each, at in group.items())
        equations.append(Code(f"{name}:  {equation_text(left_side, frame, sums.items())}"))
    return equations


def _summed(frame: Frame, values: Floats, levels: dict[str, int]) -> dict[str, float]:
    """The group's coefficient for each product of numbers, with "" for its constant."""
    design = frame.design
    values = np.nan_to_num(values if design.formula.intercept else np.append(0.0, values))
    sums: dict[str, float] = defaultdict(float)
    if design.formula.intercept:
        sums[""] = values[0]
    for parts, start, _ in design.codings:
        places = product(*(range(part.width) for part in reversed(parts)))
        for column, place in enumerate(places, start):
            pairs = list(zip(parts, reversed(place), strict=True))
            if all(_is_on(part, n, levels) for part, n in pairs):
                names = (
                    part.variable.label + (f"[{n + 1}]" if part.width > 1 else "")
                    for part, n in pairs
                    if part.first_level is None
                )
                sums[":".join(names)] += values[column]
    return dict(sorted(sums.items(), key=lambda pair: bool(pair[0])))


def _is_on(part: Part, place: int, levels: dict[str, int]) -> bool:
    return part.first_level is None or levels[part.variable.label] == place + part.first_level
