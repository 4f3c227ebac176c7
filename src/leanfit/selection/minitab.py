"""A stepwise search laid out as Minitab does, with a column for each step."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from leanfit.display import Field, Grid, labels, number, p_value
from leanfit.models.fit import Fit
from leanfit.selection.measures import measure_fields

_STATISTICS = ("sigma", "r_squared", "adj_r_squared", "cp", "aic", "bic")


def column_per_step(fits: Sequence[Fit], steps: Mapping[str, Any]) -> Grid:
    """Each coefficient with its statistic and p-value, and below them the fit statistics."""
    tables = [fit.coefficients for fit in fits]
    names = list(dict.fromkeys(name for table in tables for name in table.names))
    statistics = measure_fields(fits[0], steps, _STATISTICS)
    rows = [row for name in names for row in (name, f"  {tables[0].statistic_name}", "  p")]
    fields = [labels("Step", [*rows, *(field.header for field in statistics)])]
    for step, table in enumerate(tables):
        columns = zip(table.names, table.estimate, table.statistic, table.p_value, strict=True)
        shown = {
            name: (number(b), "" if np.isnan(t) else f"{t:.2f}", p_value(p))
            for name, b, t, p in columns
        }
        cells = [cell for name in names for cell in shown.get(name, ("", "", ""))]
        fields.append(Field(str(step), [*cells, *(field.cells[step] for field in statistics)]))
    caption = "Coefficients at each step, with textbook p-values that ignore the search"
    return Grid(fields, caption, is_test=True)
