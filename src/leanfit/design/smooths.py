"""Smooth terms: what `s(x, k = 10, by = g)` learns, and the columns that it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from leanfit.data.columns import Column, Factor, as_factor
from leanfit.design.values import Value, numbers, one_column
from leanfit.errors import LeanfitError, counted, quoted, suggestion
from leanfit.formula import Formula
from leanfit.formula.syntax import Call, Constant, Node, is_call
from leanfit.numerics import thin_plate
from leanfit.numerics.arrays import Floats
from leanfit.numerics.threads import single_threaded_blas

_LARGEST_K = 1_000


class Request(NamedTuple):
    """The arguments of a call of `s`."""

    variables: tuple[Node, ...]
    k: int
    by: Node | None

    @property
    def name(self) -> str:
        """The smooth as tables show it, without its options."""
        return f"s({', '.join(map(str, self.variables))})"

    @property
    def inputs(self) -> tuple[Node, ...]:
        return self.variables if self.by is None else (*self.variables, self.by)

    def written(self, k: int) -> Call:
        """The call with another `k`."""
        by = () if self.by is None else (("by", self.by),)
        return Call("s", self.variables, (("k", Constant(float(k))), *by))


@dataclass(frozen=True, eq=False)
class Smooth:
    """One curve, one for each level of a factor, or one that multiplies a number."""

    request: Request
    basis: thin_plate.Basis
    n_distinct: int
    levels: tuple[str, ...] = ()  # every level of `by`
    n_skipped: int = 0  # 1 if the first level has no curve, and the others differ from it
    has_constant: bool = False  # a varying coefficient is not centred

    @property
    def n_free(self) -> int:
        """How many of each curve's columns, which come first, are not penalised."""
        return self.basis.n_free + self.has_constant

    @property
    def most_k(self) -> int:
        return min(self.n_distinct, _LARGEST_K)

    @property
    def can_grow(self) -> bool:
        return self.request.k < self.most_k

    @property
    def curve_width(self) -> int:
        return self.basis.width + self.has_constant

    @property
    def curve_levels(self) -> Sequence[str | None]:
        return self.levels[self.n_skipped :] or (None,)

    @property
    def width(self) -> int:
        return self.curve_width * len(self.curve_levels)

    def curve_columns(self, points: Floats) -> Floats:
        """The columns of one curve, before `by` multiplies them."""
        columns = self.basis(points)
        return np.vstack([np.ones(points.shape[1]), columns]) if self.has_constant else columns

    def __call__(self, *values: Value) -> Value:
        """The columns, given the value of each input. A row with a gap has NaN."""
        columns = self.curve_columns(_points(values[: len(self.request.variables)]))
        if self.request.by is None:
            return columns
        if not self.levels:
            return columns * one_column(numbers(values[-1]))
        return (self._indicators(values[-1])[:, None] * columns).reshape(self.width, -1)

    def _indicators(self, by: Value) -> Floats:
        assert isinstance(by, Factor | np.ndarray)
        factor = as_factor(by)
        if unseen := sorted(set(factor.used_levels()) - set(self.levels)):
            raise LeanfitError(
                f"{quoted([self.request.by])} has the level {quoted(unseen)} in the new data, "
                f"which the model never saw. {suggestion(unseen[0], self.levels)}"
            )
        codes = factor.recode(self.levels).codes
        shown = np.arange(self.n_skipped, len(self.levels))[:, None]
        return np.where(codes < 0, np.nan, codes == shown)


def request_of(call: Call) -> Request:
    """Read a call of `s`, and refuse what it cannot mean."""
    variables, options = call.arguments, dict(call.keywords)
    for name, node in call.keywords:
        if name == "bs" and node == Constant("re"):
            raise node.span.error("For a random effect, use `lme` with a term such as `(1 | g)`.")
        if name not in ("k", "by") and (name, node) != ("bs", Constant("tp")):
            raise node.span.error(
                f"A smooth is a thin-plate spline whose options are `k` and `by`. "
                f"Leave out `{name} = {node}`."
            )
    if number := next((node for node in variables if isinstance(node, Constant)), None):
        raise number.span.error("A smooth takes columns. Name its size, as in `s(x, k = 5)`.")
    if not 1 <= len(set(variables)) == len(variables) <= thin_plate.MOST_VARIABLES:
        raise call.span.error("A smooth takes one, two or three different variables.")
    least = thin_plate.n_polynomials(len(variables)) + 1
    match options.get("k"):
        case None:
            size = thin_plate.default_size(len(variables))
        case Constant(float(k)) if k.is_integer() and least <= k <= _LARGEST_K:
            size = int(k)
        case other:
            raise other.span.error(f"`k` must be a whole number from {least} to {_LARGEST_K:,}.")
    return Request(variables, size, options.get("by"))


def smooth_inputs(formula: Formula) -> list[Node]:
    """All that the smooths read. Each smooth must be a term of its own."""
    own = {term.label for term in formula.terms}
    for term in formula.terms:
        if len(term.variables) > 1 and any(is_call(node, "s") for node in term.variables):
            raise next(node for node in term.variables if is_call(node, "s")).span.error(
                f"A smooth cannot be part of an interaction, as it is in {quoted([term])}. For a "
                "curve in each group write `g + s(x, by = g)`, and for a surface `s(x, z)`."
            )
    for variable in formula.variables:
        for node in variable.walk():
            if is_call(node, "s") and (node is not variable or node.label not in own):
                raise node.span.error("A smooth is a term of its own, as in `y ~ s(log(x))`.")
    return [node for call in formula.smooths for node in request_of(call).inputs]


def learn_smooth(call: Call, formula: Formula, column: Callable[[Node], Column]) -> Smooth:
    """Place the knots, given a way to read a variable on the rows used."""
    request = request_of(call)
    points, counts = thin_plate.distinct(
        _points([_measured(node, column(node)) for node in request.variables])
    )
    _require_room(call, request, points)
    with single_threaded_blas():  # many small products run slower on BLAS's threads
        basis = thin_plate.thin_plate(points, counts, request.k)
    if request.by is None:
        return Smooth(request, basis, len(counts))
    if not isinstance(by := column(request.by), Factor):
        return Smooth(request, basis, len(counts), has_constant=bool(np.ptp(one_column(by))))
    if len(levels := by.used_levels()) < 2:
        raise request.by.span.error(
            f"{quoted([request.by])} has only one level, `{levels[0]}`, in the rows used. "
            "Leave out `by`."
        )
    others = map(request_of, formula.smooths)
    has_common = any(o.variables == request.variables and o.by is None for o in others)
    return Smooth(request, basis, len(counts), levels, int(by.ordered and has_common))


def _points(values: Sequence[Value]) -> Floats:
    return np.array([one_column(numbers(value)) for value in values])


def _measured(node: Node, column: Column) -> Floats:
    if isinstance(column, Factor):
        raise node.span.error(
            f"A smooth needs numbers, but {quoted([node])} is a factor. Make it an ordinary term, "
            f"or write `{node} + s(x, by = {node})` for a curve in each of its levels."
        )
    if column.ndim > 1:
        raise node.span.error("Each variable of a smooth must be one column.")
    return column


def _require_room(call: Call, request: Request, points: Floats) -> None:
    n_variables, count = points.shape
    if count < request.k:
        noun = "distinct value" if n_variables == 1 else "distinct combination"
        if count > thin_plate.n_polynomials(n_variables):
            fix = f"Write `{request.written(count)}`"
            fix += " or a lower `k`." if count > thin_plate.n_polynomials(n_variables) + 1 else "."
        else:
            fix = "That is too few for a curve: use an ordinary term."
        raise call.span.error(
            f"`k` is {request.k}, but the rows used have only {counted(count, noun)} of "
            f"{quoted(request.variables)}. {fix}"
        )
    if n_variables > 1:
        centred = points - points.mean(axis=1, keepdims=True)
        if np.linalg.matrix_rank(centred / np.abs(centred).max(), tol=1e-9) < n_variables:
            raise call.span.error(
                f"One of {quoted(request.variables)} is constant, or follows from the rest, so "
                "they span no surface. Leave it out of the smooth."
            )
