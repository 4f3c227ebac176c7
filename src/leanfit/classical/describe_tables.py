"""The tables of a description: its statistics, counts, dates and outliers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from leanfit.classical.describe_columns import Grouping
from leanfit.data import Factor, Table
from leanfit.data.table import NativeTable
from leanfit.design.values import numbers as as_numbers
from leanfit.errors import LeanfitError, require_number
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.segments import summarise
from leanfit.results import Result, TableKind

if TYPE_CHECKING:
    pass

OUTLYING = 3.0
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
class Tabulated(Result):
    """`Description` adds how these are printed, told and drawn."""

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
            n_outliers=len(self._outliers(OUTLYING).z),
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
        values |= {name: as_times(found[name]) for name in ("min", "median", "max")}
        return self._keyed(self.dated.names, self._places(self.dated.names), values)

    def outliers(self, z: float = OUTLYING) -> NativeTable:
        """The values more than `z` standard deviations from their group's mean: `row value z`."""
        if require_number("z", z) <= 0:
            raise LeanfitError(f"`z` must be above zero, not {z!r}.")
        found = self._outliers(z)
        rows = [self.table.row_label(row) for row in found.rows.tolist()]
        return self._keyed(
            self.numeric.names, found.places, {"row": rows, "value": found.values, "z": found.z}
        )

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


def as_times(days: Floats) -> Any:
    """Days since 1970 as times, to the millisecond that a float keeps."""
    return np.rint(days * 86_400_000).astype("datetime64[ms]")
