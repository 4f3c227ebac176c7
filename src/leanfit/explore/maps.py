"""`plot_map`: a variable by longitude and latitude."""

from typing import Any

import numpy as np

from leanfit.charts import grids
from leanfit.charts.figure import Figure
from leanfit.charts.groups import colour_key
from leanfit.charts.maps import draw_map, frame_map
from leanfit.charts.scatters import points
from leanfit.charts.style import panels
from leanfit.data import Data
from leanfit.errors import LeanfitError
from leanfit.explore.chart import colour_groups
from leanfit.explore.reading import read_variables
from leanfit.explore.variables import Variable, complete_rows
from leanfit.numerics.arrays import Floats

_LATITUDES, _LONGITUDES = ("lat",), ("lon", "lng")  # how their names start
_SHAPE = "`value ~ longitude + latitude`"


def plot_map(formula: str, data: Data, subset: Any = None) -> Figure:
    """Draw each row at its place, coloured by a variable.

    Args:
        formula: `value ~ longitude + latitude`, in degrees. With no value, just the places.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        subset: A mask, or a condition such as `"depth > 300"`.
    """
    reading = read_variables(formula, data, subset)
    if len(reading.right) != 2 or reading.given:
        raise LeanfitError(f"A map's formula is {_SHAPE}, with nothing more on the right.")
    east, north = reading.right
    if _is_named(east, _LATITUDES) or _is_named(north, _LONGITUDES):
        east, north = north, east
    rows = complete_rows([*([] if reading.left is None else [reading.left]), east, north])
    x, y = _degrees(east[rows], "longitude", 360), _degrees(north[rows], "latitude", 90)
    figure, (axes,) = panels(1)
    notes = reading.footnotes(len(x))
    value = None if reading.left is None else reading.left[rows]
    if value is not None and not value.levels and not value.is_date:
        draw_map(axes, x, y, value.values, value.name, note=". ".join(notes))
        return figure
    colour = None if value is None else colour_groups(value)
    crowding = points(axes, *frame_map(axes, x, y), None if colour is None else colour.codes)
    if colour is not None:
        colour_key(axes, colour.levels, colour.name, has_shapes=True)
    return grids.sign_off(figure, [crowding, *notes])


def _is_named(each: Variable, starts: tuple[str, ...]) -> bool:
    return each.name.casefold().startswith(starts)


def _degrees(each: Variable, role: str, limit: float) -> Floats:
    if each.levels or each.is_date:
        raise LeanfitError(
            f"The {role} must be a number of degrees, but `{each.name}` is not numbers."
        )
    if abs(farthest := each.values[np.abs(each.values).argmax()]) > limit:
        raise LeanfitError(
            f"`{each.name}` reaches {farthest:g}, so it is not a {role} in degrees. The order is "
            f"{_SHAPE}. For other coordinates, use `plot` with `north ~ east * value`."
        )
    return each.values
