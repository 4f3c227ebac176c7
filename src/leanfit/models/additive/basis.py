"""Whether each curve's `k` leaves it room for the shape in the data."""

from typing import NamedTuple

import numpy as np

from leanfit.design import Frame
from leanfit.design.values import numbers
from leanfit.diagnostics.sampling import sample_of
from leanfit.display import percent
from leanfit.errors import quoted
from leanfit.kernels.smooth_tests import Leftover, leftover
from leanfit.models.additive.curves import Curve
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.reweighting import Estimate
from leanfit.prose.styles import p_phrase

_MOST_ROWS = 20_000
_CELLS_PER_COLUMN, _FEWEST_CELLS, _ROWS_PER_CELL = 4, 24, 3
_ALPHA = 0.005  # over all the curves
_NOTABLE = 0.02  # of the residuals' variance
_CROWDED = 0.9  # of the df that the basis allows


class Room(NamedTuple):
    curve: Curve
    edf: float
    pattern: Leftover | None
    is_too_small: bool

    @property
    def is_crowded(self) -> bool:
        """Whether the basis, and not the penalty, is what limits the curve."""
        smooth = self.curve.smooth
        used, allowed = self.edf - smooth.n_free, smooth.curve_width - smooth.n_free
        return smooth.can_grow and used > _CROWDED * allowed

    @property
    def complaint(self) -> str:
        assert self.pattern is not None
        return (
            f"`k = {self.curve.smooth.request.k}` looks too small for {quoted([self.curve.name])}: "
            f"a pattern along it still makes up {percent(self.pattern.share, 0)} of the residuals' "
            f"variance ({p_phrase(self.pattern.p_value)})."
        )

    @property
    def advice(self) -> str:
        smooth = self.curve.smooth
        larger = smooth.request.written(min(2 * smooth.request.k, smooth.most_k))
        return f"Try {quoted([larger])}, and raise `k` until the curve stops changing."


@quiet
def room_of(frame: Frame, estimate: Estimate, curve: Curve, edf: float, n_curves: int) -> Room:
    """Look for a pattern in the residuals that is too fine for the basis to follow."""
    rows = curve.rows(frame)
    if len(rows) > _MOST_ROWS:
        rows = rows[sample_of(len(rows), _MOST_ROWS)]
    if not (curve.smooth.can_grow and len(rows)):
        return Room(curve, edf, None, False)
    weights = estimate.root_weights[rows]
    if curve.multiplier is not None:
        weights = weights * numbers(frame.variable(curve.multiplier, rows))
    wanted = max(_CELLS_PER_COLUMN * curve.smooth.request.k, _FEWEST_CELLS)
    cells = _cells(curve.points(frame, rows), min(wanted, len(rows) // _ROWS_PER_CELL))
    found = leftover(cells, estimate.pearson_residuals[rows], weights, edf)
    is_small = found is not None and found.p_value < _ALPHA / n_curves and found.share > _NOTABLE
    return Room(curve, edf, found, is_small)


def _cells(points: Floats, count: int) -> Ints:
    """About this many cells of neighbouring points, cut at each variable's quantiles."""
    across = max(round(count ** (1 / len(points))), 1)
    cells = np.zeros(points.shape[1], dtype=np.intp)
    for values in points:
        edges = np.sort(values)[np.arange(1, across) * len(values) // across]
        cells = cells * across + np.searchsorted(edges, values, side="right")
    return cells
