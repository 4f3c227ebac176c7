"""Cut the predictors' box into cells, and blend values at the cells' corners into a surface."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from leanfit.numerics.arrays import Bools, Floats, Ints

_MARGIN = 0.005  # of each coordinate's range, by which the box overlaps the points


@dataclass(frozen=True, eq=False)
class Cells:
    """A k-d tree. The last axis of each array runs over its nodes, with the root first."""

    axis: Ints  # that the node is cut across
    cut: Floats  # infinite in a leaf
    child: Ints  # the lower half, which the upper follows. A leaf is its own
    corners: Ints  # the vertex at each corner of a leaf, in the order of `_corner_sides`
    vertices: Floats
    depth: int

    def leaf_of(self, points: Floats) -> Ints:
        if len(points) == 1:
            leaves, tops = self._along_line
            return np.asarray(leaves[tops.searchsorted(points[0])])
        node, each = np.zeros(points.shape[1], dtype=np.intp), np.arange(points.shape[1])
        for _ in range(self.depth):
            node = self.child[node] + (points[self.axis[node], each] > self.cut[node])
        return node

    def blend(self, points: Floats) -> tuple[Ints, Floats]:
        """Some vertices for each point, and the weights of their value and of each slope.

        The shapes are (vertices, points) and (1 + coordinates, vertices, points).
        """
        own = self.corners.take(self.leaf_of(points), axis=1)
        if len(points) != 2:
            at = self.vertices.take(own, axis=1)
            return own, _hermite(points, at, at[:, ::-1])
        # In a plane, a neighbour's corner may lie along an edge. The surface stays continuous as
        # the Boolean sum of two blends, each between a pair of edges that heed such corners.
        every = np.concatenate([self._along_edges(points, own, 0), own, own])
        every[4:8] = self._along_edges(points, own, 1)
        at = self.vertices.take(every, axis=1)
        across = np.array([at[0, np.arange(12) ^ 2], at[1, np.arange(12) ^ 1]])
        weights = _hermite(points, at, across)
        weights[:, 8:] *= -1
        return every, weights

    def _along_edges(self, points: Floats, corners: Ints, axis: int) -> Ints:
        """Each corner moved along `axis` to the last vertex before the point."""
        stops, keys, order, sorted_keys = self._lines[axis]
        last_below = np.maximum(stops.searchsorted(points[axis]) - 1, 0)
        start = keys[corners] // len(stops) * len(stops)
        place = sorted_keys.searchsorted(start + last_below, side="right") - 1
        return np.asarray(order[place + _corner_sides(2)[axis, :, None]])

    @cached_property
    def _lines(self) -> list[tuple[Floats, Ints, Ints, Ints]]:
        """For each axis, the vertices ranked by the line that they are on and their place on it."""
        stops = [np.unique(each) for each in self.vertices]
        ranks = [stop.searchsorted(each) for stop, each in zip(stops, self.vertices, strict=True)]
        keys = [ranks[1 - axis] * len(stops[axis]) + ranks[axis] for axis in (0, 1)]
        return [(s, k, k.argsort(), np.sort(k)) for s, k in zip(stops, keys, strict=True)]

    @cached_property
    def _along_line(self) -> tuple[Ints, Floats]:
        leaves = np.flatnonzero(np.isinf(self.cut))
        tops = self.vertices[0, self.corners[1, leaves]]
        order = tops.argsort()
        return leaves[order], tops[order]


def divide(points: Floats, most: int) -> tuple[Cells, Ints]:
    """Halve cells until none has over `most` points. Also gives the points cell by cell."""
    low, high = points.min(axis=1), points.max(axis=1)
    margin = _MARGIN * np.maximum(high - low, 1e-10 * np.maximum(-low, high))
    order = points[0].argsort() if len(points) == 1 else np.arange(points.shape[1])
    points = points.take(order, axis=1)
    boxes = [(tuple((low - margin).tolist()), tuple((high + margin).tolist()), 0, len(order), 0)]
    vertices: dict[tuple[float, ...], int] = {}
    nodes, corners = [], []
    for node, (bottom, top, start, stop, depth) in enumerate(boxes):
        if stop - start > most:
            axis = _sort_widest(points[:, start:stop], order[start:stop])
            size, cut = _near_median(points[axis, start:stop])
            if bottom[axis] < cut < top[axis]:
                nodes.append((axis, cut, len(boxes)))
                corners.append([0] * 2 ** len(points))
                boxes.append((bottom, _moved(top, axis, cut), start, start + size, depth + 1))
                boxes.append((_moved(bottom, axis, cut), top, start + size, stop, depth + 1))
                continue
        nodes.append((0, np.inf, node))
        places = product(*zip(bottom, top, strict=True))
        corners.append([vertices.setdefault(place, len(vertices)) for place in places])
    axes, cuts, children = map(np.array, zip(*nodes, strict=True))
    at = np.array(list(vertices)).T.copy()
    return Cells(axes, cuts, children, np.array(corners).T.copy(), at, boxes[-1][-1]), order


def _sort_widest(points: Floats, order: Ints) -> int:
    """Sort both in place along the coordinate of widest range."""
    if len(points) == 1:
        return 0
    axis = int((points.max(axis=1) - points.min(axis=1)).argmax())
    ranked = points[axis].argsort()
    points[:], order[:] = points.take(ranked, axis=1), order[ranked]
    return axis


def _near_median(values: Floats) -> tuple[int, float]:
    """How many of some sorted values go below the cut, and the last of them. Ties stay together."""
    size = (len(values) + 1) // 2
    if size == len(values):
        return size, np.nan
    if (middle := values[size]) == values[size - 1]:
        before, after = int(values.searchsorted(middle)), int(values.searchsorted(middle, "right"))
        nearest = after if after - size <= size - before else before
        if 0 < nearest < len(values):
            size = nearest
    return size, float(values[size - 1])


def _moved(corner: tuple[float, ...], axis: int, value: float) -> tuple[float, ...]:
    return (*corner[:axis], value, *corner[axis + 1 :])


@cache
def _corner_sides(n_axes: int) -> Bools:
    """For each axis and corner, whether the corner is at the top."""
    return np.array(list(product([False, True], repeat=n_axes))).T


def _hermite(points: Floats, at: Floats, across: Floats) -> Floats:
    """Cubic weights of vertices whose influence ends at the coordinates `across` from them."""
    offset = points[:, None] - at
    share = offset / (across - at)
    fading = np.square(1 - share)
    of_value = fading * (1 + 2 * share)
    weights = np.empty((len(points) + 1, *at.shape[1:]))
    weights[0] = of_value.prod(axis=0)
    np.multiply(fading, offset, out=weights[1:])
    for shift in range(1, len(points)):
        weights[1:] *= of_value[np.arange(len(points)) - shift]
    return weights
