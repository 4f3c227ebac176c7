"""Deal a stream's rows into folds, by a rule that each chunk can apply alone."""

import zlib
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leanfit.data.columns import as_factor
from leanfit.design.frame import Frame
from leanfit.design.streams.stream import lots, origins_of
from leanfit.errors import LeanfitError
from leanfit.formula.syntax import Name, Node
from leanfit.numerics.arrays import Bools, Ints


@dataclass(frozen=True)
class Dealer:
    """At random, by rows or by a column's groups; or else by that column's `labels`."""

    n_folds: int
    seed: int
    test_size: float | None = None  # for one fold, of this share
    column: str | None = None
    labels: tuple[str, ...] = ()

    @property
    def has_groups(self) -> bool:
        return self.column is not None and not self.labels

    @property
    def reads(self) -> tuple[Node, ...]:
        return () if self.column is None else (Name(self.column),)

    def folds(self, frame: Frame) -> Ints:
        """Each row's fold, or -1 if it is never held out."""
        if self.column is None:
            return self._dealt(origins_of(frame))
        factor = as_factor(frame.variable(Name(self.column)))
        if (is_blank := factor.codes < 0).any():
            row = frame.row_label(int(is_blank.argmax()))
            raise LeanfitError(f"`{self.column}` is missing in row {row}.")
        if self.labels:
            return factor.recode(self.labels).codes.astype(np.intp)
        keys = [zlib.crc32(level.encode("utf-8", "replace")) for level in factor.levels]
        return self._dealt(np.array(keys)).take(factor.codes)

    def _dealt(self, keys: Ints) -> Ints:
        drawn = lots(keys, self.seed)
        if self.test_size is None:
            return (drawn * self.n_folds).astype(np.intp)
        return np.where(drawn < self.test_size, 0, -1)


class Outside(NamedTuple):
    """Keeps the rows that are not in a fold."""

    dealer: Dealer
    fold: int

    @property
    def reads(self) -> tuple[Node, ...]:
        return self.dealer.reads

    def keeps(self, frame: Frame) -> Bools:
        return np.asarray(self.dealer.folds(frame) != self.fold)
