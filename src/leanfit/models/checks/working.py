"""A fit as the weighted least-squares problem that it last solved."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from leanfit.data import Column
from leanfit.design import Frame
from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.independence import Order, independence
from leanfit.diagnostics.linearity import Curves, Noise, curves, linearity
from leanfit.diagnostics.sampling import sample_of
from leanfit.diagnostics.variance import Explained
from leanfit.errors import LeanfitError
from leanfit.formula.syntax import Node
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.blocks import per_row
from leanfit.numerics.projection import Projection, project
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.solution import solve

_HELD_CELLS = 2_000_000  # of the model matrix, for the exact moments of Durbin and Watson's d
_SEARCHED_ROWS, _ROWS_PER_COLUMN = 10_000, 10


@dataclass(frozen=True, eq=False)
class Working:
    fit: Regression
    weights: Floats | None
    residuals: Floats  # on the scale of the linear predictor, without their weights
    linear: Floats  # the linear predictor less any offset
    noise: Noise

    @property
    def frame(self) -> Frame:
        return replace(self.fit.frame, has_response=False)

    @property
    def weighted_residuals(self) -> Floats:
        return self.residuals if self.weights is None else self.residuals * np.sqrt(self.weights)

    def linearity(self, searched: "Working") -> tuple[Finding, Node | None]:
        """The finding, and the predictor that bends most in `searched`, which may be a sample."""
        nodes = straight_predictors(self.fit.frame)
        values = [numbers(searched.fit.frame.variable(node)) for node in nodes]
        if searched is self:
            both = self._curves([self.linear, *values])
            on_fitted, on_predictors = both.taking(slice(1)), both.taking(slice(1, None))
        else:
            on_fitted, on_predictors = self._curves([self.linear]), searched._curves(values)
        names = [node.label for node in nodes]

        def unevenness(position: int | None) -> float:
            if position is None:
                return self._unevenness(self.linear)
            return searched._unevenness(values[position])

        finding, bent = linearity(on_fitted, on_predictors, names, self.noise, unevenness)
        return finding, None if bent is None else nodes[bent]

    @quiet
    def on_predictors(self) -> Explained:
        """Regress the squared residuals on the predictors, with a constant and without weights."""
        frame, solution = replace(self.frame, table_weights=None), self.fit.solution
        if self.weights is not None:
            solution = solve(reduce_rows(frame), intercept=True)
        elif not frame.design.formula.intercept:
            solution = solve(solution.triangle, intercept=True)
        squares = np.square(self.weighted_residuals / np.abs(self.weighted_residuals).max())
        squares -= squares.mean()
        found = project(frame, solution, None, lambda rows: squares[None, rows])
        effects = found.effects[0, 1:]

        def leader() -> tuple[str, Column]:
            columns = solution.factor[1:-1, 1:-1]
            closest = (np.abs(effects @ columns) / np.linalg.norm(columns, axis=0)).argmax()
            term = frame.design.formula.terms[frame.design.owners[solution.kept[1 + closest]]]
            values = frame.variable(term.variables[0])
            is_matrix = isinstance(values, np.ndarray) and values.ndim > 1
            return term.variables[0].label, values[0] if is_matrix else values

        return Explained(float(effects @ effects / found.products[0, 0]), len(effects), leader)

    def independence(self, order: Order | None) -> Finding:
        frame, solution, basis = self.frame, self.fit.solution, None
        if order is not None and frame.n_rows * frame.width <= _HELD_CELLS:
            space = np.empty((frame.dense_width, frame.n_rows))
            block = frame.block(slice(0, frame.n_rows), solution.shift, space)
            basis = replace(block, weights=self.weights).weighted().combine(solution.whitener)
        return independence(self.weighted_residuals, self.noise.df, order, basis)

    def _curves(self, variables: Sequence[Floats]) -> Curves:
        return curves(self._project(self._powers(variables)), self.noise)

    @quiet
    def _unevenness(self, variable: Floats) -> float:
        """The sandwich variance of the variable's best curve, over its classical variance."""
        powers, solution = self._powers([variable]), self.fit.solution
        found = self._project(powers)
        slopes = np.linalg.lstsq(found.left[:2, :2], found.left[:2, 2], rcond=1e-9)[0]
        spanned = slopes @ found.effects[:2] @ solution.whitener
        curve = per_row(
            self.frame, solution.shift, lambda b: slopes @ powers(b.rows)[:2] - b.combine(spanned)
        )
        weights = 1.0 if self.weights is None else self.weights
        heights, squares = weights * curve**2, weights * (self.residuals - curve) ** 2
        dispersion = 1.0 if self.noise.information else max(squares.mean(), self.noise.least)
        return float(np.fmax(heights @ squares / (heights.sum() * dispersion), 1.0))

    def _project(self, others: Callable[[slice], Floats]) -> Projection:
        return project(self.frame, self.fit.solution, self.weights, others)

    @quiet
    def _powers(self, variables: Sequence[Floats]) -> Callable[[slice], Floats]:
        """Builds any rows of the variables' squares, then their cubes, and last the residuals."""
        count = len(variables)
        values = np.array(variables).reshape(count, len(self.residuals))
        size = np.abs(values).max(axis=1, keepdims=True)
        if self.fit.frame.design.formula.intercept:
            values -= values.mean(axis=1, keepdims=True)
        reach = np.abs(values).max(axis=1, keepdims=True)
        values *= np.where(reach > 1e-12 * size, 1 / reach, 0.0)

        def powers(rows: slice) -> Floats:
            squares = np.square(values[:, rows])
            return np.concatenate([squares, squares * values[:, rows], self.residuals[None, rows]])

        return powers


def for_searching(whole: Working, working_of: Callable[..., Working | None]) -> Working:
    """A large fit again on a sample, which shows any bend that is large enough to matter."""
    frame = whole.fit.frame
    most = max(_SEARCHED_ROWS, _ROWS_PER_COLUMN * frame.width)
    if whole.noise.information is not None:  # rare events need more rows to say as much
        most = int(most * max(frame.n_rows / whole.noise.information, 1))
    if frame.n_rows <= 2 * most:
        return whole
    try:
        return working_of(whole.fit.fit_to(frame.taking(sample_of(frame.n_rows, most)))) or whole
    except LeanfitError:  # The sample may lack what made the fit possible, such as any event.
        return whole


def straight_predictors(frame: Frame) -> list[Node]:
    """The numeric variables that have a slope of their own."""
    design = frame.design
    nodes = (term.variables[0] for term in design.formula.terms if term.order == 1)
    return [n for n in nodes if n.label not in design.levels and n.label not in design.widths]
