"""The fit statistics that searches report, as table columns and as printed fields."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from leanfit.display import Field, numbers, percents
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats
from leanfit.selection.criteria import CRITERIA

ACCURACY_LABELS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "r_squared": "R²",
    "deviance": "Deviance",
    "mean_deviance": "Mean deviance",
    "log_loss": "Log loss",
    "brier": "Brier",
    "auc": "AUC",
    "error_rate": "Wrong",
    "baseline_error": "Wrong by guessing",
}
_LABELS = {
    "deviance": "Deviance",
    "r_squared": "R²",
    "r_squared_change": "Change",
    "adj_r_squared": "Adj. R²",
    "sigma": "S",
}


def measures(scores: Score, maximal: Fit) -> dict[str, Floats]:
    """The statistics of several submodels of `maximal`."""
    full = maximal.own_score
    finite = np.where(scores.is_perfect, np.nan, 1.0)
    return {
        "deviance": scores.deviance,
        "r_squared": scores.r_squared,
        "adj_r_squared": scores.adj_r_squared,
        "cp": scores.cp(1.0 if full.known_dispersion else full.mean_deviance),
        "sigma": scores.sigma,
        "aic": scores.aic * finite,
        "aicc": scores.aicc * finite,
        "bic": scores.bic * finite,
    }


def measure_label(fit: Fit, name: str) -> str:
    """What a statistic is called for this kind of fit, or "" if it is not worth showing."""
    return fit.measure_labels.get(name, _LABELS.get(name) or CRITERIA[name].label)


def measure_fields(fit: Fit, columns: Mapping[str, Any], names: Iterable[str]) -> list[Field]:
    """Those of the named statistics that have any value."""
    fields = []
    for name in dict.fromkeys(names):
        header, values = measure_label(fit, name), columns[name]
        if not header or np.isnan(values).all():
            continue
        if "r_squared" in name:
            fields.append(percents(header, values, 2))
        else:
            has_units = name in ("sigma", "deviance")
            fields.append(numbers(header, values, decimals=None if has_units else 2))
    return fields


def accuracy_field(name: str, values: Iterable[float]) -> Field:
    """A printed column of one measure of accuracy."""
    header = ACCURACY_LABELS[name]
    return (
        percents(header, values)
        if name in ("r_squared", "error_rate", "baseline_error")
        else numbers(header, values)
    )
