"""The correlations between all pairs of a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.correlation import COEFFICIENTS
from leanfit.classical.describe_columns import chosen_columns, finite_numbers
from leanfit.classical.samples import Variable, is_constant, measured
from leanfit.data import Data, Factor, Table, as_table
from leanfit.data.table import NativeTable
from leanfit.design.rows import subset_mask
from leanfit.display import (
    Block,
    Field,
    Grid,
    Heading,
    Paragraph,
    counts,
    labels,
    number,
    numbers,
    p_values,
)
from leanfit.errors import (
    LeanfitError,
    counted,
    listing,
    quoted,
    require_choice,
    require_probability,
    warn,
)
from leanfit.kernels.relations import Relation, find_relations
from leanfit.numerics import pairwise
from leanfit.numerics.arrays import Bools, Floats
from leanfit.prose.relations import relation_notes
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS, _MOST_PAIRS = 12, 15  # in print


@recorded
def correlations(
    data: Data,
    method: str = "pearson",
    columns: Sequence[str] | None = None,
    alpha: float = 0.05,
    subset: Any = None,
) -> "Correlations":
    """Correlate every pair of columns, each on the rows where both have a value.

    Args:
        data: The table.
        method: `"pearson"`, or `"spearman"` or `"kendall"`, which also take ordered factors.
        columns: The columns to use. By default, all that the method can take.
        alpha: The level at which Holm's p-values are judged.
        subset: A condition on the table's rows.
    """
    method, alpha = (
        require_choice("method", method, COEFFICIENTS),
        require_probability("alpha", alpha),
    )
    table = as_table(data)
    values, skipped, notes = _varying_columns(
        table, columns, method != "pearson", subset_mask(subset, table)
    )
    names, arrays = tuple(values), list(values.values())
    moments = pairwise.moments(arrays)
    estimates, p = pairwise.pair_tests(arrays, moments, method)
    relations = tuple(find_relations(arrays, moments.n.diagonal()))
    notes += relation_notes(relations, names)
    if n_lacking := int(np.isnan(estimates).sum()):
        notes.append(
            f"There is no correlation for {counted(n_lacking, 'pair')} of columns, which share "
            "fewer than 3 rows or do not both vary in them."
        )
    warn(notes)
    return Correlations(
        type(table),
        method,
        alpha,
        names,
        moments,
        estimates,
        p,
        relations,
        tuple(skipped),
        tuple(notes),
    )


def _varying_columns(
    table: Table, wanted: Sequence[str] | None, as_ranks: bool, picked: Bools | None
) -> tuple[dict[str, Floats], list[str], list[str]]:
    """The columns to correlate, those that are not numbers, and notes on any others."""
    found, skipped = chosen_columns(table, wanted)
    values, flat = {}, []
    for name, column in found.items():
        if not isinstance(column, Factor):
            each = finite_numbers(table, name, picked)
        elif wanted is not None or column.is_boolean or (as_ranks and column.ordered):
            each = _scores(Variable(name, column if picked is None else column[picked]), as_ranks)
        else:
            skipped.append(name)
            continue
        if _varies(each[:100]) or _varies(each):
            values[name] = each
        else:
            flat.append(name)
    notes = (
        [f"Left out for being constant or having fewer than 3 values: {quoted(flat)}."]
        if flat
        else []
    )
    if len(values) < 2:
        has = f"there is only {quoted(values)}" if values else "there are none"
        raise LeanfitError(
            " ".join([f"Correlations need two numeric columns that vary, but {has}.", *notes])
        )
    return values, skipped, notes


def _scores(variable: Variable, as_ranks: bool) -> Floats:
    if isinstance(variable.column, Factor) and variable.column.ordered and not as_ranks:
        raise LeanfitError(f'`{variable.name}` is an ordered factor, so use `method="spearman"`.')
    return measured([variable], as_ranks)[0][0]


def _varies(values: Floats) -> bool:
    present = values[~np.isnan(values)]
    return len(present) > 2 and not is_constant((present.max() - present.min()) / 2, present[0])


@dataclass(frozen=True, eq=False, repr=False)
class Correlations(Result):
    """`estimates` and `p_values` run along the rows of the upper triangle."""

    kind: TableKind
    method: str
    alpha: float
    names: tuple[str, ...]
    moments: pairwise.Moments
    estimates: Floats
    p_values: Floats
    found_relations: tuple[Relation, ...]
    skipped: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def table_kind(self) -> TableKind:
        return self.kind

    def tidy(self) -> NativeTable:
        """A row for each pair: `x y n estimate p_value p_holm spurious`."""
        pairs, names = self._pairs(), np.array(self.names, dtype=object)
        return self._table(
            {
                "x": names[pairs[0]].tolist(),
                "y": names[pairs[1]].tolist(),
                "n": self.moments.n[pairs],
                "estimate": self.estimates,
                "p_value": self.p_values,
                "p_holm": pairwise.holm(self.p_values),
                "spurious": self._is_spurious()[pairs],
            }
        )

    def glance(self) -> NativeTable:
        sizes = self.moments.n[self._pairs()]
        return self._row(
            method=self.method,
            n_columns=len(self.names),
            n_pairs=len(sizes),
            n_min=int(sizes.min()),
            n_max=int(sizes.max()),
            n_rejected=int((pairwise.holm(self.p_values) <= self.alpha).sum()),
            n_spurious=int(self._is_spurious().sum()) // 2,
        )

    def matrix(self, of: str = "estimate") -> NativeTable:
        """The square table of `"estimate"`, `"p_value"`, `"p_holm"` or `"n"`."""
        of = require_choice("of", of, ("estimate", "p_value", "p_holm", "n"))
        if of == "n":
            return self._labelled(self.moments.n)
        if of == "estimate":
            return self._labelled(self._square(self.estimates, 1))
        return self._labelled(
            self._square(self.p_values if of == "p_value" else pairwise.holm(self.p_values), np.nan)
        )

    def covariances(self) -> NativeTable:
        """The square table of the values' covariances, whatever the method."""
        return self._labelled(self.moments.covariance)

    def relations(self) -> NativeTable:
        """A row for each set of columns that are computed from each other: `kind columns`."""
        found = self.found_relations
        members = [", ".join(self.names[k] for k in each.columns) for each in found]
        return self._table({"kind": [each.kind for each in found], "columns": members})

    def plot(self) -> "Figure":
        """A heat map."""
        from leanfit.charts.correlations import heat_map

        return heat_map(
            self._square(self.estimates, 1),
            self.names,
            self._is_spurious(),
            COEFFICIENTS[self.method],
        )

    def blocks(self) -> list[Block]:
        blocks: list[Block] = [Heading(f"Correlations: {COEFFICIENTS[self.method]}", 1)]
        if 2 < len(self.names) <= _MOST_COLUMNS:
            blocks.append(self._triangle())
        blocks.append(self._strongest())
        if self.skipped:
            blocks.append(Paragraph(f"Left out for not being numbers: {quoted(self.skipped)}."))
        return blocks

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        pairs, order = self._pairs(), self._order()
        is_clear = (pairwise.holm(self.p_values) <= self.alpha) & ~self._is_spurious()[pairs]
        clear, n_tested = order[is_clear[order]], int((~np.isnan(self.p_values)).sum())
        strongest = [
            f"`{self.names[pairs[0][k]]}` with `{self.names[pairs[1][k]]}` "
            f"({number(self.estimates[k], 2)})"
            for k in clear[:3]
        ]
        aside = " and setting the spurious ones aside" if self.found_relations else ""
        lead = f"After allowing for {counted(n_tested, 'test')} by Holm's method{aside}"
        text = (
            f"{lead}, no pair is clearly correlated at the {self.alpha:g} level. That does not "
            "show that the columns are unrelated."
        )
        if strongest:
            text = (
                f"{lead}, there is evidence of a correlation in {counted(len(clear), 'pair')} at "
                "the "
                f"{self.alpha:g} level. The strongest {'is' if len(clear) == 1 else 'are'} "
                f"{listing(strongest)}."
            )
        shape = "a straight line" if self.method == "pearson" else "a trend in one direction"
        caution = (
            f"{COEFFICIENTS[self.method]} measures only {shape}, so plot the pairs that matter. A "
            "correlation does not show that one column causes another."
        )
        return [Paragraph(text), Paragraph(caution)]

    def _pairs(self) -> tuple[Any, Any]:
        return np.triu_indices(len(self.names), 1)

    def _order(self) -> Any:
        return (-np.abs(self.estimates)).argsort(kind="stable")

    def _square(self, values: Floats, diagonal: float) -> Floats:
        square, pairs = np.full(self.moments.n.shape, float(diagonal)), self._pairs()
        square[pairs] = square[pairs[::-1]] = values
        return square

    def _labelled(self, square: Any) -> NativeTable:
        header = "column"
        while header in self.names:
            header += "_"
        return self._table({header: list(self.names), **dict(zip(self.names, square, strict=True))})

    def _is_spurious(self) -> Bools:
        marks = np.zeros(self.moments.n.shape, dtype=bool)
        for kind, members in self.found_relations:
            for first, second in combinations(members, 2):
                marks[first, second] |= kind == "constant" or second == members[-1]
        return marks | marks.T

    def _triangle(self) -> Grid:
        square = self._square(self.estimates, np.nan)
        square[self._pairs()] = np.nan
        fields = [
            numbers(name, square[1:, k], decimals=3) for k, name in enumerate(self.names[:-1])
        ]
        return Grid([labels("", self.names[1:]), *fields])

    def _strongest(self) -> Grid:
        shown = self._order()[:_MOST_PAIRS]
        first, second = (side[shown] for side in self._pairs())
        fields = [
            labels(
                "Pair",
                (f"{self.names[i]}, {self.names[j]}" for i, j in zip(first, second, strict=True)),
            ),
            counts("n", self.moments.n[first, second]),
            numbers(COEFFICIENTS[self.method].split()[1], self.estimates[shown], decimals=3),
            p_values("p", self.p_values[shown]),
            p_values("Holm's p", pairwise.holm(self.p_values)[shown]),
            Field(
                "",
                ["spurious" * bool(mark) for mark in self._is_spurious()[first, second]],
                numeric=False,
            ),
        ]
        total = len(self.estimates)
        rest = (
            f"The strongest {_MOST_PAIRS} of {total:,} pairs. `tidy()` has them all. "
            if total > _MOST_PAIRS
            else ""
        )
        return Grid(fields, footnote=f"{rest}Holm's p allows for testing every pair.")
