"""The kinds of figure that fits draw, by name."""

from collections.abc import Mapping, Sequence
from typing import Any

from leanfit.display import Picture
from leanfit.errors import require_choice
from leanfit.models.fit import Fit, View
from leanfit.models.plots.residuals import figure, standard_panels
from leanfit.models.regression import Regression


def draw(
    fit: Fit, kind: str | None, variables: Sequence[str], options: Mapping[str, Any]
) -> Picture:
    views = fit.views()
    view = views[next(iter(views)) if kind is None else require_choice("kind", kind, views)]
    return view(fit, *variables, **options)


def residuals(fit: Regression) -> Picture:
    shown = standard_panels(
        fit.fitted,
        getattr(fit, "weighted_residuals", fit.residuals),
        fit.influence.standardized,
        fit.leverage,
        fit.solution.rank,
        fit.frame.row_label,
    )
    return Picture(figure(shown), "Four plots of the residuals.")


REGRESSION_VIEWS: dict[str, View] = {"residuals": residuals}
