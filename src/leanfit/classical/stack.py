"""Turn samples that stand one in each column into a table that a formula can use."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from leanfit.classical.samples import independent, read_given
from leanfit.data import Data
from leanfit.data.table import NativeTable


def stack(data: Data, columns: Sequence[str] | None = None, subset: Any = None) -> NativeTable:
    """A table of `group` and `value`, from some or all of the columns. Blank cells are left out."""
    names = [columns] if isinstance(columns, str) else list(columns or ())
    groups = independent(read_given(names, data, subset))
    labels = groups.kind.texts(groups.names, np.repeat(np.arange(len(groups.sizes)), groups.sizes))
    return groups.kind.build({"group": labels, "value": groups.values})
