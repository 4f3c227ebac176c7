"""The result of correlating every pair of columns."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.correlation_result import COEFFICIENTS, correlation_limits, shape_caveat
from leanfit.classical.outcome import Question
from leanfit.data.table import NativeTable
from leanfit.display import (
    Block,
    Bullets,
    Field,
    Grid,
    Heading,
    Paragraph,
    Picture,
    counts,
    labels,
    numbers,
    p_values,
)
from leanfit.errors import (
    counted,
    quoted,
    require_choice,
)
from leanfit.inference.study import Study
from leanfit.kernels.relations import Relation
from leanfit.numerics import pairwise
from leanfit.numerics.arrays import Bools, Floats
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.limits import require_randomised
from leanfit.prose.styles import joined, p_text, sentences
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_COLUMNS, _MOST_PAIRS = 12, 15  # in print
_MOST_TOLD = 6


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

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        rows, n_tested = self._told(voice), int((~np.isnan(self.p_values)).sum())
        tally = ""
        if voice.tests:
            verdict = "significantly" if voice.style == "apa" else "clearly"
            verb = ("was", "were") if voice.style == "apa" else ("is", "are")
            count = f"{len(rows):,}" if len(rows) else "none"
            tally = (
                f"Of the {counted(n_tested, 'pair')} of columns, {count} {verb[len(rows) > 1]} "
                f"{verdict} correlated at the {100 * self.alpha:g}% level"
                + ", with Holm's allowance for their number" * (n_tested > 1)
                + " and leaving out the spurious ones" * bool(self.found_relations)
                + "."
            )
        if not len(rows):
            rest = "That does not show that the columns are unrelated."
            return [
                Paragraph(
                    sentences(tally, rest) if tally else "No pair has a correlation of its own."
                )
            ]
        be = "was" if voice.style == "apa" else "is"
        return [
            Paragraph(
                sentences(
                    tally, f"The strongest correlation {be} of {self._pair_text(voice, rows[0])}."
                )
            )
        ]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        blocks, rows = self.headline(voice), self._told(voice)[1:_MOST_TOLD]
        if len(rows):
            items = [f"{self._pair_text(voice, row)}." for row in rows.tolist()]
            closing = (
                "Each interval is for its own pair, with no allowance for the number of pairs."
            )
            blocks += [Paragraph("Next in strength:"), Bullets(items), Paragraph(closing)]
        return blocks

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        require_randomised(voice, self.names)
        cause = "A correlation does not show that one column causes another."
        if assigned := voice.randomised:
            cause = (
                f"{quoted(assigned)} {'was' if len(assigned) == 1 else 'were'} assigned at random, "
                "so such a column's correlations with later measurements, beyond what chance would "
                "give, can be read as cause and effect. The other correlations cannot."
            )
        sizes = self.moments.n[self._pairs()]
        uneven = (
            f"Each pair uses its own complete rows, from {sizes.min():,} to {sizes.max():,} of "
            "them, so the pairs do not all describe the same cases."
        ) * bool(np.ptp(sizes))
        return Study().limits(
            replace(voice, randomised=()), cause, shape_caveat(self.method), uneven
        )

    def pictures(self) -> list[Picture]:
        estimates = Voice("estimates")
        alt = f"A heat map of the correlations among {len(self.names):,} columns."
        if len(rows := self._told(estimates)):
            alt += f" The strongest is of {self._pair_text(estimates, rows[0])}."
        caption = (
            f"{COEFFICIENTS[self.method]} for each pair. A deeper colour is a stronger correlation."
        )
        return [Picture(self.plot(), alt.replace("`", ""), caption)]

    def _told(self, voice: Voice) -> Any:
        """The pairs worth a sentence, strongest first."""
        is_told = ~np.isnan(self.estimates) & ~self._is_spurious()[self._pairs()]
        if voice.tests:
            is_told &= pairwise.holm(self.p_values) <= self.alpha
        order = self._order()
        return order[is_told[order]]

    def _pair_text(self, voice: Voice, row: int) -> str:
        first, second = (side[row] for side in self._pairs())
        r, n = float(self.estimates[row]), int(self.moments.n[first, second])
        ends = correlation_limits(r, n, self.method, Question(self.alpha))
        p = p_text(voice, pairwise.holm(self.p_values)[row])
        coefficient = Measure(COEFFICIENTS[self.method], r, *ends).text(voice, 1 - self.alpha)
        figures = joined(coefficient, f"n = {n:,}", p and f"adjusted {p}")
        names = f"`{self.names[first]}` with `{self.names[second]}`"
        return f"{names}, {figures}" if voice.style == "apa" else f"{names} ({figures})"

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
