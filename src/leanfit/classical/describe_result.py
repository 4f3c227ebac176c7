"""A description of a table: its statistics, counts, dates and outliers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.describe_columns import Grouping
from leanfit.data import Factor, Table
from leanfit.data.table import NativeTable
from leanfit.design.values import numbers as as_numbers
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
    percent,
)
from leanfit.errors import LeanfitError, counted, listing, quoted, require_number
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.segments import summarise
from leanfit.prose.description import column_sentence, outlier_sentence
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_OUTLYING = 3.0
_MOST_ROWS, _MOST_LEVELS, _MOST_TOLD, _MOST_PANELS = 60, 6, 12, 18
_MOST_CELLS = 1_000_000  # Past this, `counts` leaves out the levels that a group lacks.


class Summaries(NamedTuple):
    """Each statistic has a value for each group of the first column, then of the next."""

    names: tuple[str, ...]
    statistics: dict[str, Any]


class _Outliers(NamedTuple):
    places: Ints  # in the statistics
    rows: Ints
    values: Floats
    z: Floats


@dataclass(frozen=True, eq=False, repr=False)
class Description(Result):
    table: Table
    groups: Grouping
    level: float
    numeric: Summaries
    dated: Summaries
    factors: tuple[str, ...]
    durations: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def table_kind(self) -> TableKind:
        return type(self.table)

    def tidy(self) -> NativeTable:
        """A row for each numeric column, or for each of its groups."""
        return self._keyed(
            self.numeric.names, self._places(self.numeric.names), self._filled(self.numeric)
        )

    def glance(self) -> NativeTable:
        gaps = sum(
            int(self._filled(each)["n_missing"].sum()) for each in (self.numeric, self.dated)
        )
        return self._row(
            n=int(self.groups.sizes.sum()),
            n_groups=len(self.groups.sizes),
            n_numeric=len(self.numeric.names),
            n_factors=len(self.factors),
            n_dates=len(self.dated.names),
            n_missing=gaps
            + sum(int((self._factor(name).codes < 0).sum()) for name in self.factors),
            n_outliers=len(self._outliers(_OUTLYING).z),
        )

    @quiet
    def counts(self) -> NativeTable:
        """A row for each level of each factor: `level count share`. A null level counts gaps."""
        places, tallies, shares = [np.zeros(0, np.intp)], [np.zeros(0, np.intp)], [np.zeros(0)]
        levels: list[str | None] = []
        for k, name in enumerate(self.factors):
            group, code, tally = self._tally(name)
            names = [*self._factor(name).levels, None]
            present = np.where(code < len(names) - 1, tally, np.nan)
            levels += [names[each] for each in code.tolist()]
            places.append(k * len(self.groups.sizes) + group)
            tallies.append(tally)
            shares.append(present / np.bincount(group, np.nan_to_num(present))[group])
        values = {
            "level": levels,
            "count": np.concatenate(tallies),
            "share": np.concatenate(shares),
        }
        return self._keyed(self.factors, np.concatenate(places), values)

    def dates(self) -> NativeTable:
        """A row for each column of dates: `n n_missing min median max`. Zoned times are in UTC."""
        found = self._filled(self.dated)
        values = {name: found[name] for name in ("n", "n_missing")}
        values |= {name: _moments(found[name]) for name in ("min", "median", "max")}
        return self._keyed(self.dated.names, self._places(self.dated.names), values)

    def outliers(self, z: float = _OUTLYING) -> NativeTable:
        """The values more than `z` standard deviations from their group's mean: `row value z`."""
        if require_number("z", z) <= 0:
            raise LeanfitError(f"`z` must be above zero, not {z!r}.")
        found = self._outliers(z)
        rows = [self.table.row_label(row) for row in found.rows.tolist()]
        return self._keyed(
            self.numeric.names, found.places, {"row": rows, "value": found.values, "z": found.z}
        )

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
                labels(header, map(_day, _moments(found[key][:_MOST_ROWS])))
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
            first, last = (_day(_moments(self.dated.statistics[key])[k]) for key in ("min", "max"))
            span = f"runs from {first} to {last}" if first else "has no values"
            texts.append(f"{self._subject(self.dated.names, k, names)} {span}.")
        return [*map(Paragraph, texts), *self._outlier_blocks()]

    def _filled(self, summaries: Summaries) -> dict[str, Any]:
        """The statistics, which keep their names and types where there is no column."""
        return summaries.statistics or {
            key: v[:0] for key, v in summarise(np.zeros(1), np.ones(1, np.intp), self.level).items()
        }

    def _places(self, names: Sequence[str]) -> Ints:
        return np.arange(len(names) * len(self.groups.sizes))

    def _keyed(self, names: Sequence[str], places: Ints, values: dict[str, Any]) -> NativeTable:
        """A table that opens with the column and the group at each place."""
        columns, groups = (each.tolist() for each in np.divmod(places, len(self.groups.sizes)))
        keys = {"column": [names[k] for k in columns]}
        for name, levels in self.groups.levels.items():
            keys[f"{name}_group" if name in values or name in keys else name] = [
                levels[k] for k in groups
            ]
        return self._table(keys | values)

    def _subject(self, names: Sequence[str], place: int, groups: Sequence[str]) -> str:
        column, group = divmod(int(place), len(groups))
        return f"`{names[column]}`" + (f" for `{groups[group]}`" if self.groups.levels else "")

    def _factor(self, name: str) -> Factor:
        factor: Factor = self.groups.of(self.table[name])
        return factor

    def _values(self, name: str) -> Floats:
        return as_numbers(self.groups.of(self.table[name]))

    def _tally(self, name: str) -> tuple[Ints, Ints, Ints]:
        """The group, level and count of each cell. Missing values take the code after the last."""
        factor = self._factor(name)
        width = len(factor.levels) + 1
        cells = self.groups.codes * width + factor.codes.astype(np.intp) % width
        if (size := width * len(self.groups.sizes)) > _MOST_CELLS:
            cells, tally = np.unique(cells, return_counts=True)
        else:
            tally = np.bincount(cells, minlength=size)
            cells = np.flatnonzero((tally > 0) | (np.arange(size) % width < width - 1))
            tally = tally[cells]
        return cells // width, cells % width, tally

    @quiet
    def _outliers(self, limit: float) -> _Outliers:
        sizes, found = self.groups.sizes, self.numeric.statistics
        parts: list[Any] = [(np.zeros(0, np.intp),) * 2 + (np.zeros(0),) * 2]
        for k, name in enumerate(self.numeric.names):
            mean, sd = (found[key][k * len(sizes) : (k + 1) * len(sizes)] for key in ("mean", "sd"))
            values = self._values(name)
            z = (values - mean.repeat(sizes)) / np.where(sd > 0, sd, np.nan).repeat(sizes)
            hits = np.flatnonzero(np.abs(z) > limit)
            places = k * len(sizes) + sizes.cumsum().searchsorted(hits, "right")
            rows = hits if self.groups.rows is None else self.groups.rows[hits]
            parts.append((places, rows, values[hits], z[hits]))
        return _Outliers(*map(np.concatenate, zip(*parts, strict=True)))

    def _outlier_blocks(self) -> list[Block]:
        if not self.numeric.names:
            return []
        found, farthest = self._outliers(_OUTLYING), ""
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


def _moments(days: Floats) -> Any:
    """Days since 1970 as times, to the millisecond that a float keeps."""
    return np.rint(days * 86_400_000).astype("datetime64[ms]")


def _day(moment: np.datetime64) -> str:
    return "" if np.isnat(moment) else str(moment)[:19].removesuffix("T00:00:00").replace("T", " ")
