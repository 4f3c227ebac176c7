"""A table of columns that need no converting, for working a model out at chosen values."""

from collections.abc import Mapping
from typing import Any

from leanfit.data.columns import Column
from leanfit.data.table import Columns, NativeTable, Table


class ArrayTable(Table):
    """Results for its rows come back as a dict of arrays."""

    def __init__(self, columns: Mapping[str, Column], size: int) -> None:
        super().__init__(range(size), list(columns))
        self._columns = list(columns.values())

    def _convert(self, position: int) -> Column:
        return self._columns[position]

    @staticmethod
    def build(columns: Columns) -> NativeTable:
        return dict(columns)

    def extended(self, columns: Mapping[str, Any]) -> NativeTable:
        return dict(zip(self.names, self._columns, strict=True)) | dict(columns)
