"""Give every piece of a large text file the types that the whole would get.

A first pass keeps the cells that decide each column's type. A piece is then typed with those cells
below its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from leanfit.data.files.columns import with_types
from leanfit.data.files.options import Account

_DECIDING_CELLS = 2_000  # distinct ones in a column, beyond which only a surprise adds more


@dataclass(eq=False)
class Typist:
    separator: str = ","
    deciding: dict[str, pl.Series] = field(default_factory=dict)
    # Of each column that has come as text: its type, and whether it has a fault.
    readings: dict[str, tuple[pl.DataType, bool]] = field(default_factory=dict)
    first_faults: dict[str, str] = field(default_factory=dict)
    has_decimals: bool = False
    is_settled: bool = False

    def learn(self, rows: pl.DataFrame, account: Account) -> None:
        self.has_decimals |= any(dtype.is_float() for dtype in rows.dtypes)
        typed = self.typed(rows, account)
        self.first_faults = account.faults | self.first_faults
        for column in rows:
            name, is_surprise = column.name, False
            if column.dtype == pl.String:
                reading = typed[name].dtype, name in account.faults
                is_surprise, self.readings[name] = self.readings.get(name) != reading, reading
            kept = self.deciding.get(name, pl.Series(name, dtype=pl.String))
            if is_surprise or len(kept) < _DECIDING_CELLS:
                distinct = column.drop_nulls().unique(maintain_order=True)
                if column.dtype != pl.String:
                    distinct = distinct.head(_DECIDING_CELLS).cast(pl.String)
                # Adding nothing copies the text out of its piece's buffers.
                self.deciding[name] = pl.concat([kept, distinct]).unique(maintain_order=True) + ""

    def settle(self, account: Account) -> None:
        """A piece's fault stands only if all the deciding cells together still have it."""
        self.deciding = {name: self.deciding[name] for name in self.readings}
        typed = self._typed(list(self.deciding.values()), account)
        account.faults.update({k: self.first_faults.get(k, v) for k, v in account.faults.items()})
        self.readings = {name: (typed[name].dtype, False) for name in self.readings}
        self.is_settled = True

    def typed(self, rows: pl.DataFrame, account: Account) -> pl.DataFrame:
        # Whole numbers in one piece may be levels beside the words in another.
        texts = [
            column.cast(pl.String)
            for column in rows
            if column.dtype == pl.String or self._is_text(column.name)
        ]
        below = [self.deciding.get(column.name, column.clear()) for column in texts]
        typed = self._typed([pl.concat(pair) for pair in zip(texts, below, strict=True)], account)
        return rows.with_columns(typed[column.name].head(rows.height) for column in texts)

    def _is_text(self, name: str) -> bool:
        return self.is_settled and name in self.readings and self.readings[name][0] == pl.String

    def _typed(self, columns: Sequence[pl.Series], account: Account) -> pl.DataFrame:
        height = max(map(len, columns), default=0)
        table = pl.DataFrame([each.extend_constant(None, height - len(each)) for each in columns])
        return with_types(table, account, self.separator, self.has_decimals)
