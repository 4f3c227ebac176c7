"""Split columns among error strata by sweeping out group means. No indicator is ever built."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.numerics.triangle import RANK_TOLERANCE, Triangle, triangular


class Grouping(NamedTuple):
    codes: Ints  # from 0, with every code in use
    sizes: Ints

    def means(self, values: Floats) -> Floats:
        return np.bincount(self.codes, values, len(self.sizes)) / self.sizes

    def is_constant(self, values: Floats | Ints) -> bool:
        """Whether each group has only one value."""
        sample = np.empty(len(self.sizes), dtype=values.dtype)
        sample[self.codes] = values
        return bool((sample[self.codes] == values).all())


def crossed(factors: Sequence[Ints], n_rows: int) -> Grouping:
    """A group for each combination that occurs, with the first factor varying slowest."""
    grouping = Grouping(np.zeros(n_rows, dtype=np.intp), np.array([n_rows]))
    for factor in factors:
        count = int(factor.max()) + 1
        codes = grouping.codes * count + factor
        if count * len(grouping.sizes) > 4 * n_rows:
            grouping = Grouping(*np.unique(codes, return_inverse=True, return_counts=True)[1:])
        elif (sizes := np.bincount(codes)).all():
            grouping = Grouping(codes, sizes)
        else:
            grouping = Grouping(((sizes > 0).cumsum() - 1)[codes], sizes[sizes > 0])
    return grouping


def containment(groupings: Sequence[Grouping]) -> Bools | None:
    """[j, i] says whether grouping j spans stratum i. None if it spans only part of one.

    Sweeping is exact only without such overlaps. One generic vector is enough to show them.
    """
    spans = np.eye(len(groupings), dtype=bool)
    if len(groupings) == 1:
        return spans
    probe = np.random.default_rng(0).standard_normal(len(groupings[0].codes))
    probe -= probe.mean()
    for i, part in enumerate(parts(probe, groupings[:-1])):
        for j in range(i + 1, len(groupings)):
            whole, held = part @ part, groupings[j].sizes @ groupings[j].means(part) ** 2
            spans[j, i] = held >= whole * (1 - 1e-11) or whole < 1e-18
            if not spans[j, i] and held > 1e-14 * whole:
                return None
    return spans


def degrees_of_freedom(groupings: Sequence[Grouping], spans: Bools) -> list[int]:
    """Of each stratum, and last of what lies within them all."""
    dfs: list[int] = []
    for grouping, spanned in zip(groupings, spans, strict=True):
        dfs.append(len(grouping.sizes) - 1 - int(spanned[: len(dfs)] @ np.array(dfs, dtype=int)))
    return [*dfs, len(groupings[0].codes) - 1 - sum(dfs)]


def parts(values: Floats, groupings: Sequence[Grouping]) -> Iterator[Floats]:
    """What each stratum holds of centred values, and last what is left."""
    for grouping in groupings:
        yield (part := grouping.means(values)[grouping.codes])
        values = values - part
    yield values


def triangles(columns: Floats, groupings: Sequence[Grouping]) -> list[Triangle]:
    """The triangle of each stratum of `[1 | X | y]`, transposed. It uses `columns` up."""
    variables = columns[1:]
    variables -= variables.mean(axis=1, keepdims=True)
    floors = RANK_TOLERANCE * np.sqrt(np.einsum("ij,ij->i", variables, variables))
    found = []
    for grouping in groupings:
        means = np.array([grouping.means(variable) for variable in variables])
        for variable, mean in zip(variables, means, strict=True):
            variable -= mean[grouping.codes]
        found.append(_triangle(means * np.sqrt(grouping.sizes), floors))
    return [*found, _triangle(variables, floors)]


def _triangle(variables: Floats, floors: Floats) -> Triangle:
    """A variable that left only round-off here has no part here. The constant is a stand-in."""
    factor = np.eye(len(variables) + 1)
    variables[np.sqrt(np.einsum("ij,ij->i", variables, variables)) <= floors] = 0.0
    factor[1:, 1:] = triangular(variables.T)
    return Triangle(factor, np.zeros(len(factor)), variables.shape[1] + 1)
