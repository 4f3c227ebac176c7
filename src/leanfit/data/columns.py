"""The two kinds of column that models see: arrays of numbers, and factors."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leanfit.errors import quoted, warn_of_data

BOOLEAN_LEVELS = ("False", "True")
SHORT_TEXT = 1_000  # rows, up to which `from_text` is the quickest
_MOST_NAMED = 4


@dataclass(frozen=True, eq=False)
class Factor:
    """A position in `levels` for each row, or -1 where the value is missing."""

    codes: NDArray[np.signedinteger[Any]]
    levels: tuple[str, ...]
    ordered: bool = False

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Any) -> "Factor":
        return Factor(self.codes[rows], self.levels, self.ordered)

    @property
    def is_boolean(self) -> bool:
        return self.levels == BOOLEAN_LEVELS

    def counts(self) -> NDArray[np.intp]:
        """The number of rows at each level."""
        return np.bincount(np.add(self.codes, 1, dtype=np.intp), minlength=len(self.levels) + 1)[1:]

    def used_levels(self) -> tuple[str, ...]:
        """The levels that occur."""
        # The first rows usually show every level, which saves reading the rest.
        counts = self[:4096].counts()
        if len(self) > 4096 and not counts.all():
            counts = self.counts()
        return self.levels if counts.all() else tuple(compress(self.levels, counts.tolist()))

    def recode(self, levels: Sequence[str]) -> "Factor":
        """The same values under other levels. A value that is not among them becomes missing."""
        if tuple(levels) == self.levels:
            return self
        return labelled(self.codes, self.levels, levels, self.ordered)


Column: TypeAlias = NDArray[Any] | Factor


def labelled(
    codes: NDArray[Any],
    labels: Sequence[str],
    levels: Sequence[str] | None = None,
    ordered: bool = False,
) -> Factor:
    """The factor whose row i reads `labels[codes[i]]`. Levels sort ignoring case unless given."""
    if levels is None:
        levels = sorted(set(labels), key=lambda level: (level.casefold(), level.swapcase()))
    position = {level: code for code, level in enumerate(levels)}
    lookup = [*(position.get(label, -1) for label in labels), -1]
    narrow = np.array(lookup, np.min_scalar_type(-len(levels) - 1))
    if lookup[:-1] == list(range(len(labels))):
        return Factor(codes.astype(narrow.dtype), tuple(levels), ordered)
    return Factor(narrow.take(codes), tuple(levels), ordered)


def from_text(values: Sequence[str | None]) -> Factor:
    """A factor from Python strings: quicker than a table library for a short column."""
    position = {value: code for code, value in enumerate(dict.fromkeys(values))}
    codes = np.fromiter(map(position.__getitem__, values), np.intp, len(values))
    if (gap := position.pop(None, None)) is not None:
        codes = np.where(codes == gap, -1, codes - (codes > gap))
    return labelled(codes, list(map(str, position)))


def from_booleans(truth: NDArray[Any], missing: NDArray[np.bool_] | None = None) -> Factor:
    """A factor with the levels False and True."""
    codes = truth.astype(np.int8)
    if missing is not None:
        codes[missing] = -1
    return Factor(codes, BOOLEAN_LEVELS)


def as_factor(column: Column) -> Factor:
    """A factor as it is, or one level for each distinct number, in numeric order."""
    if isinstance(column, Factor):
        return column
    import polars as pl

    distinct = np.sort(pl.Series(column).unique().to_numpy())
    distinct = distinct[~np.isnan(distinct)]
    codes = np.searchsorted(distinct, column)
    codes[codes == len(distinct)] = -1
    if column.dtype.kind in "iu":
        labels = pl.Series(distinct).cast(pl.String).to_list()
        return Factor(codes.astype(np.min_scalar_type(-len(labels) - 1)), tuple(labels))
    labels = list(map(level_label, distinct))
    return labelled(codes, labels, list(dict.fromkeys(labels)))


def level_label(value: object) -> str:
    """The name of the level for a value, the same for 4, 4.0 and "4"."""
    if isinstance(value, float | np.floating):
        # Going through text keeps a 32-bit 0.1 from reading 0.100000001490116.
        number = float(str(value))
        return str(int(number)) if number.is_integer() and abs(number) < 2**63 else f"{number:.15g}"
    return str(value)


def case_doubt(name: str, levels: Sequence[str]) -> list[str]:
    """A note on levels that differ only by case. `Male` and `male` are one, `AA` and `Aa` two."""
    if len(set(map(str.casefold, levels))) == len(levels):
        return []
    spellings: dict[str, list[str]] = {}
    for level in sorted(levels):
        spellings.setdefault(level.casefold(), []).append(level)
    alike = [group for group in spellings.values() if len(group) > 1]
    named = "; ".join(map(quoted, alike[:_MOST_NAMED])) + "; and more" * (len(alike) > _MOST_NAMED)
    members = ", ".join(f'"{level}"' for level in alike[0])
    return [
        f"{quoted([name])} has levels that differ only by letter case, and they are kept apart: "
        f"{named}. If they mean the same, read the file with `merge_case={[name]!r}` "
        f"(`--merge-case`), or write `merge({name}, c({members}))` in the formula."
    ]


def warn_of_case(name: str, column: Column) -> None:
    if isinstance(column, Factor) and (doubt := case_doubt(name, column.levels)):
        warn_of_data(doubt)


def is_missing(column: Column) -> NDArray[np.bool_]:
    """Which rows have no value."""
    if isinstance(column, Factor):
        return column.codes < 0
    gaps: NDArray[np.bool_] = np.isnan(column)
    return gaps if gaps.ndim == 1 else np.asarray(gaps.any(axis=0))


def days(values: NDArray[Any]) -> NDArray[np.float64]:
    """Dates as days since 1970, and durations as days."""
    elapsed = values - np.datetime64(0, "D") if values.dtype.kind == "M" else values
    return np.asarray(elapsed / np.timedelta64(1, "D"))
