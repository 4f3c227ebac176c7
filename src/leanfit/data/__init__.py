"""Any source of data to one snapshot that hands out columns."""

from leanfit.data.columns import Column, Factor
from leanfit.data.datasets import dataset
from leanfit.data.sources import Data, as_column, as_rows, as_table
from leanfit.data.streams import Chunks
from leanfit.data.table import Table

__all__ = [
    "Chunks",
    "Column",
    "Data",
    "Factor",
    "Table",
    "as_column",
    "as_rows",
    "as_table",
    "dataset",
]
