"""Any source of data to one snapshot that hands out columns."""

from leanfit.data.columns import Column, Factor
from leanfit.data.datasets import dataset
from leanfit.data.sources import Data, as_column, as_table
from leanfit.data.table import Table

__all__ = ["Column", "Data", "Factor", "Table", "as_column", "as_table", "dataset"]
