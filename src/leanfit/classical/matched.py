"""Matched samples: pairs, or blocks that each hold every treatment once."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from leanfit.classical.samples import Given, Groups, Variable, measured
from leanfit.classical.source import NO_SOURCE, Source
from leanfit.data import Factor
from leanfit.data.columns import as_factor
from leanfit.errors import LeanfitError, counted, listing, quoted
from leanfit.inference.study import Study
from leanfit.numerics.arrays import Floats
from leanfit.results import TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Matched:
    """A row for each complete block, and a column for each treatment."""

    response: str  # "" where each treatment is a variable of its own
    factor: str
    names: tuple[str, ...]
    matrix: Floats
    n_missing: int  # whole blocks
    kind: TableKind
    scale: tuple[str, ...]
    notes: tuple[str, ...] = ()
    source: Source = NO_SOURCE  # of the blocks
    is_logged: bool = False

    @property
    def groups(self) -> Groups:
        """The same values, as if they were independent samples."""
        sizes = np.full(len(self.names), len(self.matrix))
        return Groups(
            self.response,
            self.factor,
            self.names,
            self.matrix.T.ravel(),
            sizes,
            0,
            self.kind,
            self.scale,
            Source(nodes=self.source.nodes),
            self.is_logged,
        )

    @property
    def unit(self) -> str:
        return "pair" if len(self.names) == 2 else "block"

    @property
    def noise(self) -> float:
        """The round-off in a difference of two of the values."""
        return 4 * float(np.finfo(float).eps * np.abs(self.matrix).max())

    @property
    def differences(self) -> Groups:
        """The first treatment less the second, as one sample."""
        values, sizes = self.matrix[:, 0] - self.matrix[:, 1], np.array([len(self.matrix)])
        return Groups("", "", ("difference",), values, sizes, 0, self.kind, source=self.source)

    @property
    def study(self) -> Study:
        return self.groups.study._replace(n_missing=self.n_missing)

    def logged(self) -> "Matched":
        return replace(self, matrix=np.log(self.matrix), is_logged=True)

    def draw(self, axes: "Axes") -> None:
        from leanfit.charts.distributions import linked

        linked(axes, self.matrix, self.names, self.groups.axis_name, self.scale)


def matched(given: Given, as_ranks: bool = False) -> Matched:
    """The blocks that have no missing value."""
    columns, scale = measured(given.values, as_ranks)
    notes: tuple[str, ...] = ()
    if given.group is None:
        response = factor = ""
        names = tuple(variable.name for variable in given.values)
    else:
        response, factor = given.values[0].name, given.group.name
        treatment = _levels(given.group)
        names = treatment.levels
        if given.block is None:
            columns = [columns[0][treatment.codes == code] for code in range(len(names))]
            notes = (
                "The values were matched by their order in the table. To match them by a column, "
                f"write `{response} ~ {factor} | subject`.",
            )
        else:
            block = _levels(given.block)
            columns = list(_by_block(columns[0], treatment, block, given.block.name).T)
    if len(names) < 2:
        raise LeanfitError(f"Matched samples need at least two, but there is only {quoted(names)}.")
    if len({len(column) for column in columns}) > 1:
        sizes = listing(f"`{name}` has {len(c):,}" for name, c in zip(names, columns, strict=True))
        raise LeanfitError(f"Paired samples must have the same length, but {sizes} values.")
    matrix = np.column_stack(columns)
    is_whole = np.asarray(~np.isnan(matrix).any(axis=1))
    if is_whole.sum() < 2:
        raise LeanfitError("Fewer than two pairs or blocks have all their values.")
    n_missing = len(matrix) - int(is_whole.sum())
    source = given.source._replace(gaps=[~is_whole])
    if given.block is not None:
        labels = [block.levels[n] for n in np.flatnonzero(is_whole)] if n_missing else block.levels
        source = given.source._replace(labels=labels)
    elif given.group is not None:  # A pair is then known by its first row.
        source = given.source._replace(gaps=[treatment.codes != 0], order=np.flatnonzero(is_whole))
    return Matched(
        response,
        factor,
        names,
        matrix[is_whole] if n_missing else matrix,
        n_missing,
        given.kind,
        scale,
        notes,
        source,
    )


def require_pairs(samples: Matched, instead: str) -> Matched:
    if len(samples.names) > 2:
        raise LeanfitError(
            f"A paired test compares two groups, but there are {len(samples.names):,}: "
            f"{quoted(samples.names)}. Use {instead}."
        )
    return samples


def _levels(variable: Variable) -> Factor:
    factor = as_factor(variable.column)
    if n_blank := np.count_nonzero(factor.codes < 0):
        raise LeanfitError(
            f"`{variable.name}` is missing in {counted(int(n_blank), 'row')}, which cannot be "
            "matched. Fill it in, or leave those rows out with `subset`."
        )
    return factor.recode(factor.used_levels())


def _by_block(values: Floats, treatment: Factor, block: Factor, name: str) -> Floats:
    width = len(treatment.levels)
    cells = block.codes.astype(np.intp) * width + treatment.codes
    is_sparse = len(block.levels) * width > 4 * len(values)
    # With far more cells than rows, the first blocks are enough to show a gap.
    seen = np.bincount(
        cells[cells <= len(values)] if is_sparse else cells,
        minlength=min(len(block.levels) * width, len(values) + 1),
    )
    if (seen != 1).any():
        row, column = divmod(cell := int((seen != 1).argmax()), width)
        problem = "is incomplete: it has no row" if not seen[cell] else f"has {seen[cell]} rows"
        raise LeanfitError(
            f"Block `{block.levels[row]}` of `{name}` {problem} for "
            f"`{treatment.levels[column]}`. Each block needs exactly one for each treatment. "
            "Mend it, or leave it out with `subset`."
        )
    matrix = np.empty(len(values))
    matrix[cells] = values
    return matrix.reshape(-1, width)
