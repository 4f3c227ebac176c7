"""The kinds of figure that fits draw, by name. A new kind of fit merges the tables that suit it.

Matplotlib is slow to import, so a view's module is loaded only when it draws.
"""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from leanfit.display import Picture
from leanfit.errors import LeanfitError, counted, quoted, suggestion
from leanfit.models.fit import Fit, View, require_fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Deferred:
    """A view in one of this package's modules."""

    module: str
    name: str

    @property
    def function(self) -> View:
        view: View = getattr(import_module(f"{__package__}.{self.module}"), self.name)
        return view

    def __call__(self, fit: Fit, *variables: str, **options: Any) -> Picture:
        return self.function(fit, *variables, **options)


# For any fit with `fitted` and `residuals`.
RESIDUAL_VIEWS: dict[str, View] = {
    "residuals": Deferred("residuals", "standard"),
    "predictors": Deferred("residuals", "predictors"),
    "order": Deferred("residuals", "order"),
    "quantiles": Deferred("residuals", "quantiles"),
    "scale": Deferred("residuals", "spread"),
    "mcheck": Deferred("residuals", "classic_pair"),
    "map": Deferred("residuals", "on_map"),
}
# For any fit that predicts numbers, with or without intervals.
CURVE_VIEWS: dict[str, View] = {
    "fit": Deferred("curves", "fitted_line"),
    "interaction": Deferred("curves", "interaction"),
    "effects": Deferred("curves", "effects"),
    "plane": Deferred("curves", "plane"),
}
COEFFICIENT_VIEWS: dict[str, View] = {"coefficients": Deferred("coefficients", "coefficients")}
CALIBRATION_VIEWS: dict[str, View] = {"calibration": Deferred("residuals", "calibrated")}
REGRESSION_VIEWS: dict[str, View] = {
    **RESIDUAL_VIEWS,
    **CURVE_VIEWS,
    **COEFFICIENT_VIEWS,
    "influence": Deferred("residuals", "influence"),
    "added": Deferred("coefficients", "added"),
}
ESTIMATE_VIEWS = CURVE_VIEWS | COEFFICIENT_VIEWS  # The others show residuals.
GLM_VIEWS = REGRESSION_VIEWS | CALIBRATION_VIEWS
_GROUP_VIEWS: dict[str, View] = {
    "influence": Deferred("groups", "influence"),
    "groups": Deferred("groups", "group_lines"),
    "group_effects": Deferred("groups", "group_effects"),
}
MIXED_VIEWS = RESIDUAL_VIEWS | CURVE_VIEWS | COEFFICIENT_VIEWS | _GROUP_VIEWS
CURVE_FIT_VIEWS = CURVE_VIEWS | RESIDUAL_VIEWS | {"influence": REGRESSION_VIEWS["influence"]}
GROUPED_CURVE_VIEWS = {"groups": _GROUP_VIEWS["groups"]} | CURVE_FIT_VIEWS | _GROUP_VIEWS
_TREE_VIEWS: dict[str, View] = {
    "tree": Deferred("trees", "drawn"),
    "importance": Deferred("trees", "importance"),
    "pruning": Deferred("trees", "pruning"),
}
NUMBER_TREE_VIEWS = _TREE_VIEWS | CURVE_VIEWS | RESIDUAL_VIEWS
CLASS_TREE_VIEWS = _TREE_VIEWS | {"confusion": Deferred("trees", "confusion")}


def mcheck(fit: Fit) -> "Figure":
    """The classic pair of checks: residuals against fitted values, and a normal quantile plot."""
    return draw(require_fit(fit, "mcheck"), "mcheck", (), {}).figure


def draw(
    fit: Fit, kind: str | None, variables: Sequence[str], options: Mapping[str, Any]
) -> Picture:
    """One of the fit's views, or its first."""
    views = fit.views()
    name = next(iter(views)) if kind is None else str(kind).casefold()
    if name not in views:
        is_column = isinstance(kind, str) and kind in fit.frame.table
        raise LeanfitError(
            f"This model has no figure of the kind {kind!r}. "
            + (f'The kind comes first, as in `plot("fit", "{kind}")`. ' if is_column else "")
            + f"Choose {quoted(views, 'or', len(views))}."
        )
    view = views[name]
    _require_arguments(
        name, view.function if isinstance(view, Deferred) else view, variables, options
    )
    return view(fit, *variables, **options)


def _require_arguments(
    kind: str, view: View, variables: Sequence[str], options: Mapping[str, Any]
) -> None:
    """A view takes its variables by position, and its options by keyword only."""
    parameters = list(inspect.signature(view).parameters.values())[1:]
    known = {each.name: each.default for each in parameters if each.kind is each.KEYWORD_ONLY}
    for name, value in options.items():
        if name not in known:
            hint = suggestion(name, known) or "It takes none."
            raise LeanfitError(f'The "{kind}" figure has no option `{name}`. {hint}')
        if isinstance(known[name], bool) and not isinstance(value, bool):
            raise LeanfitError(f"`{name}` must be True or False, not {value!r}.")
    for variable in variables:
        if not isinstance(variable, str):
            raise LeanfitError(
                f'Name each variable in text of its own, as in `plot("{kind}", "x", "z")`, '
                f"not as a {type(variable).__name__}."
            )
    most = len(parameters) - len(known)
    if len(variables) > most and not any(each.kind is each.VAR_POSITIONAL for each in parameters):
        limit = f"{counted(most, 'variable')} at most" if most else "no variables"
        raise LeanfitError(f'The "{kind}" figure takes {limit}, but was given {quoted(variables)}.')
