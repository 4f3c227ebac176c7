"""The kinds of figure that a curve draws."""

from leanfit.models.fit import View
from leanfit.models.plots.views import CURVE_VIEWS, REGRESSION_VIEWS, RESIDUAL_VIEWS

CURVE_FIT_VIEWS: dict[str, View] = {
    **CURVE_VIEWS,
    **RESIDUAL_VIEWS,
    "influence": REGRESSION_VIEWS["influence"],
}
