"""The fit statistics that searches report, as table columns and as printed fields."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from leanfit.display import Field, numbers, percents
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit
from leanfit.numerics.arrays import Floats

_HEADERS = {"aic": "AIC", "aicc": "AICc", "bic": "BIC", "cp": "Cp"}
ACCURACY_LABELS = {"rmse": "RMSE", "mae": "MAE", "r_squared": "R²"}
_SHARES = {"r_squared": "R²", "r_squared_change": "Change", "adj_r_squared": "Adj. R²"}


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


def measure_fields(columns: Mapping[str, Any], names: Iterable[str]) -> list[Field]:
    """Those of the named statistics that have any value."""
    fields = []
    for name in dict.fromkeys(names):
        if np.isnan(values := columns[name]).all():
            continue
        if name in _SHARES:
            fields.append(percents(_SHARES[name], values, 2))
        elif name in _HEADERS:
            fields.append(numbers(_HEADERS[name], values, decimals=2))
        else:
            fields.append(numbers("S" if name == "sigma" else "Deviance", values))
    return fields


def accuracy_field(name: str, values: Iterable[float]) -> Field:
    """A printed column of one measure of accuracy."""
    header = ACCURACY_LABELS[name]
    return percents(header, values) if name == "r_squared" else numbers(header, values)
