"""What the searches of a least-squares model's subsets take and give."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from leanfit.numerics.arrays import Bools, Floats, Ints

# A node of the search is a state for each term. Its models are those that drop some loose terms.
OUT, FIXED, LOOSE = 0, 1, 2
States: TypeAlias = NDArray[np.int8]
# By size, the RSS above which a model is of no interest. They fall as the search goes on.
Limits: TypeAlias = Callable[[], Floats]
# Models that tie but for round-off are all looked at, so that the one with fewest terms can win.
TIE = 1e-9


class Problem(NamedTuple):
    products: Floats  # of the columns, and last of the response
    starts: Ints  # each term's first column, and the end of the last
    sizes: Ints  # what each term adds to a model's size
    needs: Bools  # whether term i needs term j
    is_flat: bool  # whether no term needs another
    max_terms: int
    n_best: int  # of each size


class Found(NamedTuple):
    """The models of interest from one stretch of a search."""

    models: Bools
    rss: Floats
    n_nodes: int
