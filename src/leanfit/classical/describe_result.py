"""A description of a table, as it is printed, told and drawn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.describe_tables import OUTLYING, Summaries, Tabulated, as_times
from leanfit.display import (
    Block,
    Field,
    Grid,
    Heading,
    Paragraph,
    Picture,
    counts,
    labels,
    number,
    numbers,
    percent,
)
from leanfit.errors import counted, listing, quoted
from leanfit.inference.study import Study
from leanfit.numerics.arrays import Ints
from leanfit.prose.description import (
    column_sentence,
    is_skewed,
    outlier_sentence,
    overview_sentence,
)
from leanfit.prose.limits import require_randomised
from leanfit.prose.voice import PLAIN, Voice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_LEVELS, _MOST_TOLD, _MOST_PANELS = 60, 6, 12, 18


@dataclass(frozen=True, eq=False, repr=False)
class Description(Tabulated):
    def plot(self) -> "Figure":
        """Histograms, or boxes by group, and bar charts of the factors."""
        from leanfit.charts.style import panels

        shown = {*self.numeric.names, *self.factors, *self.dated.names}
        names = [name for name in self.table.names if name in shown]
        title = (
            f"The first {_MOST_PANELS} of {len(names):,} columns"
            if len(names) > _MOST_PANELS
            else ""
        )
        figure, grid = panels(len(names[:_MOST_PANELS]), 2 if len(names) < 5 else 3, title=title)
        for axes, name in zip(grid, names, strict=False):
            self._draw(axes, name)
        return figure

    def blocks(self) -> list[Block]:
        by = f" by {listing(self.groups.levels)}" if self.groups.levels else ""
        blocks: list[Block] = [
            Heading(f"Description of {counted(int(self.groups.sizes.sum()), 'row')}{by}", 1)
        ]
        if self.numeric.names:
            blocks += self._numeric_grids()
        if self.factors:
            blocks.append(self._factor_grid())
        if self.dated.names:
            found = self.dated.statistics
            headers = {"Earliest": "min", "Median": "median", "Latest": "max"}
            fields = [
                labels(header, map(_day, as_times(found[key][:_MOST_ROWS])))
                for header, key in headers.items()
            ]
            blocks.append(self._grid(self.dated.names, [*_sizes(found), *fields], "Dates"))
        if self.durations:
            blocks.append(Paragraph(f"Durations are in days: {quoted(self.durations)}."))
        return [*blocks, *self._outlier_blocks()]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        found, names = self.numeric.statistics, self.groups.names
        places = self._places(self.numeric.names)
        texts = [
            column_sentence(
                voice,
                self._subject(self.numeric.names, k, names),
                {key: v[k] for key, v in found.items()},
                self.level,
            )
            for k in places[:_MOST_TOLD]
        ]
        if len(places) > _MOST_TOLD:
            texts.append(
                "`tidy()` has the other "
                f"{counted(len(places) - _MOST_TOLD, 'summary', 'summaries')}."
            )
        texts += [self._factor_sentence(name) for name in self.factors[:_MOST_TOLD]]
        for k in self._places(self.dated.names)[:_MOST_TOLD]:
            first, last = (_day(as_times(self.dated.statistics[key])[k]) for key in ("min", "max"))
            span = f"runs from {first} to {last}" if first else "has no values"
            texts.append(f"{self._subject(self.dated.names, k, names)} {span}.")
        return [*self.headline(voice), *map(Paragraph, texts), *self._outlier_blocks()]

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        def having(summaries: Summaries, is_so: Any) -> list[str]:
            by_column = is_so.reshape(len(summaries.names), len(self.groups.sizes)).any(axis=1)
            return list(compress(summaries.names, by_column))

        numeric, dated, found = self.numeric, self.dated, self._filled(self.numeric)
        gaps = [
            n for each in (numeric, dated) for n in having(each, self._filled(each)["n_missing"])
        ]
        gaps += [name for name in self.factors if (self._factor(name).codes < 0).any()]
        skewed = having(numeric, is_skewed(found["skewness"], found["skewness_z"]))
        kinds = {
            "numeric": len(numeric.names),
            "categorical": len(self.factors),
            "date": len(dated.names),
        }
        return [Paragraph(overview_sentence(int(self.groups.sizes.sum()), kinds, gaps, skewed))]

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        require_randomised(voice, by := list(self.groups.levels))
        cause = ""
        if observed := [name for name in by if name not in voice.randomised]:
            cause = (
                f"A difference among the levels of {quoted(observed, 'or')} does not show a cause."
            )
        if voice.randomised:
            cause += (
                f" Random assignment of {quoted(voice.randomised)} lets its differences be read as "
                "cause and effect, once `compare_groups` has weighed them against chance."
            )
        return Study().limits(replace(voice, randomised=()), cause.strip())

    def pictures(self) -> list[Picture]:
        by = f" by {listing(self.groups.levels)}" if self.groups.levels else ""
        names = [*self.numeric.names, *self.dated.names]
        parts = [
            f"{'box plots' if by else 'histograms'} of {listing(names)}" if names else "",
            f"bar charts of {listing(self.factors)}" if self.factors else "",
        ]
        alt = f"A panel for each column{by}: {'; '.join(filter(None, parts))}."
        return [Picture(self.plot(), alt, f"The distribution of each column{by}.")]

    def _subject(self, names: Sequence[str], place: int, groups: Sequence[str]) -> str:
        column, group = divmod(int(place), len(groups))
        return f"`{names[column]}`" + (f" for `{groups[group]}`" if self.groups.levels else "")

    def _outlier_blocks(self) -> list[Block]:
        if not self.numeric.names:
            return []
        found, farthest = self._outliers(OUTLYING), ""
        if len(found.z):
            k = np.abs(found.z).argmax()
            subject = self._subject(self.numeric.names, found.places[k], self.groups.names)
            row = self.table.row_label(int(found.rows[k]))
            farthest = (
                f"{number(found.values[k], 6)} in row {row} of {subject} (z = "
                f"{number(found.z[k], 3)})"
            )
        return [Paragraph(outlier_sentence(len(found.z), farthest, self.numeric.statistics["n"]))]

    def _grid(self, names: Sequence[str], fields: list[Field], caption: str) -> Grid:
        groups, places = self.groups.names, self._places(names)
        shown = [divmod(place, len(groups)) for place in places[:_MOST_ROWS].tolist()]
        keys = [labels("Column", ("" if group else names[column] for column, group in shown))]
        if self.groups.levels:
            keys.append(
                labels(", ".join(self.groups.levels), (groups[group] for _, group in shown))
            )
        rest = (
            f"The first {_MOST_ROWS} of {len(places):,} rows." if len(places) > _MOST_ROWS else ""
        )
        return Grid([*keys, *fields], caption, rest)

    def _numeric_grids(self) -> list[Block]:
        names, found = self.numeric

        def plain(headers: dict[str, str], digits: int = 4) -> list[Field]:
            # Each row has its own units, so the cells share no number of decimals.
            return [
                Field(header, [number(v, digits) for v in found[key][:_MOST_ROWS]])
                for header, key in headers.items()
            ]

        centre = plain({"Mean": "mean"}, 5) + plain(
            {"SD": "sd", "SE": "se_mean", f"{100 * self.level:g}% CI ±": "ci_half_width"}
        )
        shape = plain({"Min": "min", "Q1": "q1", "Median": "median", "Q3": "q3", "Max": "max"}, 5)
        shape += [
            numbers(header, found[key][:_MOST_ROWS], decimals=2)
            for header, key in {"Skew": "skewness", "Kurtosis": "kurtosis"}.items()
        ]
        return [
            self._grid(names, [*_sizes(found), *centre], "Centre and spread"),
            self._grid(names, shape, "Shape"),
        ]

    def _factor_grid(self) -> Grid:
        rows: list[tuple[int, int, str]] = []
        for name in self.factors[:_MOST_ROWS]:
            levels, (group, code, tally) = self._factor(name).levels, self._tally(name)
            for k, size in enumerate(self.groups.sizes[: _MOST_ROWS - len(rows)].tolist()):
                is_here = (group == k) & (code < len(levels)) & (tally > 0)
                n = int(tally[is_here].sum())
                rows.append((n, size - n, _levels_text(levels, code[is_here], tally[is_here])))
        present, gaps, texts = zip(*rows, strict=True)
        fields = _sizes({"n": np.array(present), "n_missing": np.array(gaps)})
        return self._grid(self.factors, [*fields, labels("Levels", texts)], "Counts")

    def _factor_sentence(self, name: str) -> str:
        factor = self._factor(name)
        tally = factor.counts()
        if not tally.any():
            return f"`{name}` has no values."
        if tally.max() == 1:
            return f"`{name}` never repeats a value, so it may name the rows."
        top = [factor.levels[k] for k in np.flatnonzero(tally == tally.max())]
        commonest = f"is {quoted(top)}, with" if len(top) == 1 else f"are {quoted(top)}, each with"
        return (
            f"`{name}` has {counted(int(np.count_nonzero(tally)), 'level')}. The commonest "
            f"{commonest} "
            f"{counted(int(tally.max()), 'row')} ({percent(tally.max() / tally.sum(), 0)})."
        )

    def _draw(self, axes: "Axes", name: str) -> None:
        from leanfit.charts.description import bars_by_group, sample_by_group

        groups, by = self.groups, ", ".join(self.groups.levels)
        if name in self.factors:
            bars_by_group(
                axes, *self._tally(name), self._factor(name).levels, groups.names, (name, by)
            )
            return
        samples = np.split(self._values(name), groups.sizes.cumsum()[:-1])
        title = f"{name} (days)" if name in self.durations else name
        sample_by_group(axes, samples, groups.names, (title, by), name in self.dated.names)


def _sizes(found: dict[str, Any]) -> list[Field]:
    gaps = [counts("Missing", found["n_missing"][:_MOST_ROWS])] if found["n_missing"].any() else []
    return [counts("n", found["n"][:_MOST_ROWS]), *gaps]


def _levels_text(levels: Sequence[str], codes: Ints, tally: Ints) -> str:
    shown = np.sort((-tally).argsort(kind="stable")[:_MOST_LEVELS])
    texts = [
        f"{levels[codes[k]]}: {tally[k]} ({percent(tally[k] / tally.sum(), 0)})" for k in shown
    ]
    rest = [f"and {len(tally) - _MOST_LEVELS:,} more"] if len(tally) > _MOST_LEVELS else []
    return ", ".join([*texts, *rest])


def _day(moment: np.datetime64) -> str:
    return "" if np.isnat(moment) else str(moment)[:19].removesuffix("T00:00:00").replace("T", " ")
