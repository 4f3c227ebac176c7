"""What curves share, with groups or without."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn, Self

import numpy as np

from leanfit.data import Table
from leanfit.design import Frame, bind, relearn
from leanfit.design.curve import CurveDesign
from leanfit.display import Picture
from leanfit.errors import LeanfitError, counted, quoted, suggestion, warn
from leanfit.formula import expand, parse_formula
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, Terms, View
from leanfit.models.folding import Folded, Prediction
from leanfit.models.linear import require_numeric_response
from leanfit.models.nonlinear.request import Request
from leanfit.models.regression import Regression
from leanfit.models.residuals import Residuals
from leanfit.numerics.arrays import Floats, Ints, Numbers, frozen, quiet
from leanfit.numerics.nonlinear.descent import Problem
from leanfit.numerics.nonlinear.surface import Surface
from leanfit.prose.curves import Account

_VERBS = ("anova", "compare", "cross_validate", "mcheck")
_INSTEAD = (
    "To test a parameter, read `tidy()`. To test a simpler curve, fit it too, and give both fits "
    "to `anova` or `compare`."
)


@dataclass(frozen=True, eq=False, repr=False)
class CurveFit(Residuals, Regression):
    """`solution` is least squares in the plane that touches the curve at the estimates.

    The frame's own formula only names the columns, and so settles which rows are used.
    """

    request: Request
    design: CurveDesign
    estimates: Floats
    has_converged: bool

    has_terms_to_search = False

    @property
    def formula(self) -> str:
        """The formula, with the factors of any parameters that have a value for each level."""
        by = self.design.by
        parts = [
            f"{', '.join(name for name in by if by[name] == column)} by {column}"
            for column in self.design.levels
        ]
        return str(self.design.curve) + (f", with {'; '.join(parts)}" if parts else "")

    @property
    def terms(self) -> list[str]:
        """The names of the parameters."""
        return list(self.design.curve.parameters)

    @property
    def coef(self) -> Mapping[str, float]:
        return dict(zip(self.design.names, self.estimates.tolist(), strict=True))

    @property
    def aliased_terms(self) -> list[int]:
        return []

    @cached_property
    def typical(self) -> Floats:
        """The curve at the estimates, on the rows used, without any group's effects."""
        return frozen(self._on(self.frame))

    @property
    def surface(self) -> Surface:
        return self.design.surface(self.frame)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import CURVE_FIT_VIEWS

        return CURVE_FIT_VIEWS

    def pictures(self) -> list[Picture]:
        columns = self.frame.design.formula.predictors
        return [self.views()["fit" if len(columns) < 3 else "effects"](self)]

    def folded(self, folds: Sequence[Ints]) -> Folded:
        return _CurveFolded(self, folds)

    def refusal(self, verb: str) -> str:
        if verb in _VERBS:
            return ""
        return f"`{verb}` works on a model's terms, and a curve has none. {_INSTEAD}"

    def refit(self, terms: Terms, rows: Ints | None = None) -> NoReturn:
        raise LeanfitError(f"A curve has no terms that can be left out one by one. {_INSTEAD}")

    def reductions(self) -> NoReturn:
        self.refit([])

    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        self.refit([])

    @abstractmethod
    def fit_of(self, request: Request, frame: Frame, notes: Sequence[str] = ()) -> Self:
        """Another curve, with this fit's other settings."""

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.fit_of(self._resumed, frame, notes)

    @cached_property
    def _resumed(self) -> Request:
        if not self.has_converged:
            return self.request
        return self.request.resuming(self.design, self.estimates)

    def _frame_of(self, row_formula: str) -> tuple[Frame, list[str]]:
        return relearn(expand(parse_formula(row_formula), ())[0], self.frame)

    def _bound(self, table: Table) -> tuple[Frame, Surface]:
        """The rows of new data that have every column, and the curve on them."""
        frame = bind(self.frame.design, table)
        surface = self.design.surface(frame)
        for name, (_, codes) in zip(self.terms, surface.levels, strict=True):
            if codes is not None and (codes < 0).any():
                column = self.design.by[name]
                raise LeanfitError(
                    f"In row {frame.row_label(int(codes.argmin()))} of the new data, "
                    f"{quoted([column])} has a level that the model never saw. "
                    + suggestion("", self.design.levels[column])
                )
        return frame, surface

    def _defined(self, frame: Frame, values: Floats) -> Floats:
        """Predictions for every row of the frame's table."""
        if count := int((is_undefined := ~np.isfinite(values)).sum()):
            warn([f"No prediction for {counted(count, 'row')}: the curve is undefined there."])
        return frame.spread(np.where(is_undefined, np.nan, values))

    @quiet
    def _on(self, frame: Frame) -> Floats:
        surface = self.design.surface(frame)
        return surface.values(surface.parameters(self.estimates))

    @property
    def _account(self) -> Account:
        return Account(self.frame, self.design, self.formula, self.coefficients, self.has_converged)


def problem_of(request: Request, frame: Frame) -> tuple[CurveDesign, Problem]:
    require_numeric_response(frame)
    design = CurveDesign.learn(request.curve, request.by, frame)
    surface, bounds = design.surface(frame), request.bounds(design)
    design.require_defined(surface, frame)
    size = len(design.keys) if bounds is None else int((bounds.lower < bounds.upper).sum())
    if not size:
        raise LeanfitError("The bounds fix every parameter, so there is nothing to estimate.")
    if frame.n_rows < size:
        raise LeanfitError(
            f"The curve has {counted(size, 'parameter')} to estimate, but only "
            f"{counted(frame.n_rows, 'row')}. Use a simpler curve, or more rows."
        )
    return design, Problem(surface, frame.response(), frame.weights, bounds)


class _CurveFolded(Folded):
    def predict(self, fold: int, model: Fit) -> Prediction:
        rows = self.fit.frame.positions[self.folds[fold]]
        values = model.expected(rows)
        if (is_lost := ~np.isfinite(values)).any():
            raise LeanfitError(
                f"Without its fold, row {self.fit.frame.table.row_label(int(rows[is_lost][0]))} "
                "has no prediction: its level of `by` is unknown, or the curve is undefined there. "
                "Use more folds, or leave out rare levels."
            )
        return Prediction(values, [], 0)
