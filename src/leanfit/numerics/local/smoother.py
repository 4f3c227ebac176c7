"""A loess surface, fitted by least squares or robustly."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.numerics.arrays import Floats, Ints
from leanfit.numerics.local.cells import Cells, divide
from leanfit.numerics.local.polynomials import Neighbourhoods, Polynomials

_CELL_SHARE = 0.2  # of a neighbourhood's points, the most that a cell may hold
_ROBUST_FITS = 4
_REJECTED = 6  # median absolute residuals, at which a row's weight reaches zero
_LEAST_WEIGHT = 1e-24  # so that a neighbourhood of nothing but outliers still has a fit
_ROUND_OFF = 1e-12  # of the response's typical size
BLENDED_AT_ONCE = 4_096


@dataclass(frozen=True, eq=False)
class Smoother:
    """Points, responses and weights stand cell by cell. `order` gives their first places."""

    cells: Cells
    order: Ints
    response: Floats  # less `level`, which keeps a large mean from costing digits
    level: float
    weights: Floats | None
    plain: Polynomials  # with those weights alone
    final: Polynomials
    robustness: Floats | None = None

    @property
    def neighbourhoods(self) -> Neighbourhoods:
        return self.plain.neighbourhoods

    def at(self, points: Floats) -> Floats:
        """The surface at points within the cells."""
        return self._blended(self.final, points) + self.level

    def beyond(self, points: Floats) -> tuple[Floats, Polynomials]:
        """A polynomial's value at each of any points, and those polynomials without robustness."""
        own = self.neighbourhoods
        places = Neighbourhoods.around(own.points, points, own.degree, own.span)
        final = plain = places.fit(self.response, self.weights)
        if self.robustness is not None:
            final = places.fit(self.response, self.final.weights)
        return np.where(final.ranks > 0, final.features[:, 0] + self.level, np.nan), plain

    @cached_property
    def residuals(self) -> Floats:
        residuals = self.response - self._blended(self.final, self.neighbourhoods.points)
        is_exact = np.abs(residuals).max() <= _ROUND_OFF * np.abs(self.response).max()
        return np.zeros(len(residuals)) if is_exact else residuals

    @cached_property
    def noise(self) -> Floats:
        """Weighted residuals that measure the fit's error.

        A robust fit varies as least squares would on pseudo-values, so these are theirs.
        """
        heights = 1.0 if self.weights is None else np.sqrt(self.weights)
        residuals = self.residuals
        if self.robustness is None or not (typical := np.median(np.abs(residuals * heights))):
            return residuals * heights
        sizes = np.square(residuals * heights / (_REJECTED * typical))
        slopes = np.sqrt(self.robustness) * np.where(
            self.robustness > _LEAST_WEIGHT, 1 - 5 * sizes, 0
        )
        pseudo = self.response - residuals + self.robustness * residuals / slopes.mean()
        again = self.neighbourhoods.fit(pseudo, self.weights)
        return np.asarray((pseudo - self._blended(again, self.neighbourhoods.points)) * heights)

    def restored(self, values: Floats) -> Floats:
        """A value for each point, back in the order that the points were given."""
        restored = np.empty_like(values)
        restored[self.order] = values
        return restored

    def robust(self) -> "Smoother":
        """Fit again a few times, each with bisquare weights from the last residuals."""
        smoother = replace(self, robustness=np.ones(len(self.order)))
        for _ in range(_ROBUST_FITS - 1):
            sizes = np.abs(smoother.residuals)
            if (typical := np.median(sizes)) <= _ROUND_OFF * np.median(np.abs(self.response)):
                break
            shares = np.minimum(sizes / (_REJECTED * typical), 1.0)
            robustness = np.maximum(np.square(1 - np.square(shares)), _LEAST_WEIGHT)
            weights = robustness if self.weights is None else robustness * self.weights
            final = self.neighbourhoods.fit(self.response, weights)
            smoother = replace(self, final=final, robustness=robustness)
        return smoother

    def _blended(self, polynomials: Polynomials, points: Floats) -> Floats:
        features, values = polynomials.features.T, np.empty(points.shape[1])
        for first in range(0, len(values), BLENDED_AT_ONCE):
            rows = slice(first, first + BLENDED_AT_ONCE)
            vertices, weights = self.cells.blend(points[:, rows])
            np.einsum("ijk,ijk->k", features.take(vertices, axis=1), weights, out=values[rows])
        return values


def lay_out(points: Floats, span: float, degree: int) -> tuple[Cells, Ints, Neighbourhoods]:
    """The cells, the points' order within them, and a neighbourhood about each vertex."""
    cells, order = divide(points, int(min(points.shape[1] * (span * _CELL_SHARE), 1e18)))
    places = Neighbourhoods.around(points.take(order, axis=1), cells.vertices, degree, span)
    return cells, order, places


def smooth(
    cells: Cells, order: Ints, places: Neighbourhoods, response: Floats, weights: Floats | None
) -> Smoother:
    """The least-squares surface."""
    level = float(np.partition(response, len(response) // 2)[len(response) // 2])
    response, weights = response[order] - level, None if weights is None else weights[order]
    plain = places.fit(response, weights)
    return Smoother(cells, order, response, level, weights, plain, plain)


def trimmed_spreads(points: Floats) -> Floats:
    """Each coordinate's standard deviation without its outer tenths, or with them if it must."""
    trim = -(-points.shape[1] // 10)
    middle = np.sort(points)[:, trim : points.shape[1] - trim]
    varies = middle[:, 0] < middle[:, -1]
    return np.asarray(np.where(varies, middle.std(axis=1), points.std(axis=1)))
