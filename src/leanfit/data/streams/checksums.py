"""Tell whether two passes over a table met the same values, in whatever order."""

import math
import zlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from leanfit.data.columns import Column, Factor
from leanfit.data.table import Table
from leanfit.errors import LeanfitError

# A query that adds numbers up in parallel gives other last digits each time.
_ROUND_OFF = 1e-11


class Checksum(NamedTuple):
    n_numbers: int
    n_texts: int
    total: float
    squares: float

    def matches(self, other: "Checksum") -> bool:
        if self[:2] != other[:2]:
            return False
        size = math.sqrt((self.n_numbers + self.n_texts) * self.squares)
        return not (
            abs(self.total - other.total) > _ROUND_OFF * size
            or abs(self.squares - other.squares) > _ROUND_OFF * self.squares
        )


def checksums(table: Table) -> dict[str, Checksum]:
    sums = {}
    for name in table.names:
        with suppress(LeanfitError):
            sums[name] = _checksum(table[name])
    return sums


def added(parts: Sequence[Mapping[str, Checksum]]) -> dict[str, Checksum]:
    """The checksums of several chunks together, which must agree on each column's type."""
    sums = {}
    for name in dict.fromkeys(name for part in parts for name in part):
        own = (part[name] for part in parts if name in part)
        sums[name] = both = Checksum(*map(sum, zip(*own, strict=True)))
        if both.n_numbers and both.n_texts:
            raise LeanfitError(
                f"`{name}` holds numbers in one part of the table and text in another. "
                "Give it one type throughout."
            )
    return sums


def require_same(seen: dict[str, Checksum], found: Mapping[str, Checksum], table: str) -> None:
    """Compare with the earlier passes, and remember the columns that are new."""
    for name, checksum in found.items():
        if not seen.setdefault(name, checksum).matches(checksum):
            raise changed(f"`{name}` in {table}")


def changed(what: str) -> LeanfitError:
    return LeanfitError(
        f"The data has changed since it was first read: {what} is no longer the same. "
        "Fit the model again."
    )


def _checksum(column: Column) -> Checksum:
    if isinstance(column, Factor):
        counts = column.counts()
        used = np.flatnonzero(counts)
        texts = (column.levels[code].encode("utf-8", "replace") for code in used.tolist())
        marks = np.array([zlib.crc32(text) for text in texts], dtype=float)
        return Checksum(0, int(counts.sum()), counts[used] @ marks, counts[used] @ marks**2)
    values = column.astype(float, copy=False)
    with np.errstate(all="ignore"):
        if not math.isfinite(total := values.sum()):
            total = (values := values[np.isfinite(values)]).sum()
        return Checksum(len(values), 0, float(total), float(np.einsum("i,i", values, values)))
