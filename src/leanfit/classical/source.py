"""Where a test's values came from, kept so that checks can name rows and put them in order."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from leanfit.data import Table
from leanfit.formula.syntax import Name, Node, is_call
from leanfit.inference.study import columns_of
from leanfit.numerics.arrays import Bools, Ints


class Source(NamedTuple):
    """It holds only what reading the samples has already worked out."""

    table: Table | None = None
    picked: Bools | None = None  # by `subset`
    nodes: Mapping[str, Node] | None = None  # each variable's expression, by its name
    gaps: Sequence[Bools] = ()  # the missing values in each run of the values
    order: Ints | None = None  # in which the rest were then arranged
    labels: Sequence[str] = ()  # of blocks that span several rows, which have no positions

    def positions(self) -> Ints:
        """The row of the table, or the place in its array, of each value."""
        places = np.concatenate([np.flatnonzero(~is_gap) for is_gap in self.gaps])
        places = places if self.order is None else places[self.order]
        return places if self.picked is None else np.flatnonzero(self.picked)[places]

    def row_label(self, place: int) -> str:
        if self.labels:
            return self.labels[place]
        position = int(self.positions()[place])
        return str(position + 1) if self.table is None else self.table.row_label(position)

    def plain_name(self, name: str) -> str:
        """`dose` for `factor(dose)`, whose levels are the column's own values."""
        is_recoded = self.nodes and name in self.nodes and is_call(self.nodes[name], "factor")
        inner = self.nodes[name].children if self.nodes and is_recoded else ()
        return inner[0].name if len(inner) == 1 and isinstance(inner[0], Name) else name

    def columns(self, name: str) -> tuple[str, ...]:
        """The columns behind a variable."""
        return columns_of([self.nodes[name]]) if self.nodes and name in self.nodes else (name,)


NO_SOURCE = Source()
