"""Where each curve of an additive model stands among the design's columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from leanfit.data import Factor
from leanfit.data.columns import as_factor
from leanfit.design import Design, Frame
from leanfit.design.evaluate import Evaluator
from leanfit.design.smooths import Smooth
from leanfit.design.values import numbers
from leanfit.formula.syntax import Node
from leanfit.numerics.arrays import Floats, Ints

# The columns of all the smooths are kept between passes, up to this size.
_HELD_CELLS = 25_000_000


@dataclass(frozen=True, eq=False)
class Curve:
    """A smooth, or its part for one level of `by`. It has a smoothing parameter of its own."""

    term: int
    smooth: Smooth
    level: str | None
    columns: Ints

    @property
    def variables(self) -> tuple[Node, ...]:
        return self.smooth.request.variables

    @property
    def multiplier(self) -> Node | None:
        """The number whose slope this curve is, if it is one."""
        return self.smooth.request.by if self.level is None else None

    @property
    def name(self) -> str:
        """Such as `s(x)`, or `s(x):group[a]`."""
        request = self.smooth.request
        level = "" if self.level is None else f"[{self.level}]"
        return request.name + ("" if request.by is None else f":{request.by}{level}")

    @property
    def bent(self) -> Ints:
        """The columns that are penalised."""
        return self.columns[self.smooth.n_free :]

    def rows(self, frame: Frame) -> Ints:
        """The frame's rows that the curve applies to."""
        if self.level is None or (by := self.smooth.request.by) is None:
            return np.arange(frame.n_rows)
        column = frame.variable(by)
        factor = column if isinstance(column, Factor) else as_factor(column)
        return np.flatnonzero(factor.codes == factor.levels.index(self.level))

    def points(self, frame: Frame, rows: Ints) -> Floats:
        """A row for each variable."""
        return np.array([numbers(frame.variable(node, rows)) for node in self.variables])


def curves_of(design: Design) -> list[Curve]:
    curves = []
    for term, smooth in _smooths(design):
        columns = np.reshape(design.columns_of([term]), (-1, smooth.curve_width))
        for level, own in zip(smooth.curve_levels, columns, strict=True):
            curves.append(Curve(term, smooth, level, own))
    return curves


def ordinary_terms(design: Design) -> list[int]:
    """The positions of the terms that are not smooths."""
    return sorted(set(range(len(design.codings))) - {term for term, _ in _smooths(design)})


def free_columns(design: Design) -> Ints:
    """Those with no penalty. The curves' come first, so `x` is the one aliased in `x + s(x)`."""
    straight = (curve.columns[: curve.smooth.n_free] for curve in curves_of(design))
    ordinary = design.columns_of(ordinary_terms(design))
    return np.concatenate([[0] * design.formula.intercept, *straight, ordinary]).astype(np.intp)


def holding_columns(frame: Frame) -> Frame:
    """The frame with its smooths worked out once, if they are of a size to keep."""
    design, table, known = frame.design, frame.table, dict(frame.known)
    # A factor's levels would each need a copy of the rows, and some may lie outside a subset.
    plain = [(term, smooth) for term, smooth in _smooths(design) if not smooth.levels]
    if table.n_rows * sum(smooth.width for _, smooth in plain) > _HELD_CELLS:
        return frame
    for term, _ in plain:
        if (call := design.formula.terms[term].variables[0]).label not in known:
            known[call.label] = Evaluator(table, design.learned).column(call)
    return replace(frame, known=known)


def _smooths(design: Design) -> Iterator[tuple[int, Smooth]]:
    for position, term in enumerate(design.formula.terms):
        if isinstance(smooth := design.learned.get(term.label), Smooth):
            yield position, smooth
