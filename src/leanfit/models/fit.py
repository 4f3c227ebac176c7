"""What every kind of fit offers, to its user and to the searches."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from leanfit.design import Frame, relearn
from leanfit.errors import LeanfitError, warn
from leanfit.formula import Term, expand_change
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score
from leanfit.models.scoring import OneByOne, Scorer
from leanfit.numerics.arrays import Floats, Ints
from leanfit.results import Result, TableKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leanfit.models.residual_plots import Panel

Terms: TypeAlias = Iterable[Term | str]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A model fitted to a snapshot of a table."""

    frame: Frame
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    # The search that chose the terms, if one did. Classical p-values then overstate.
    chosen_by: str = field(default="", kw_only=True)

    deviance_name: ClassVar[str] = "Deviance"

    @property
    def formula(self) -> str:
        """The formula, with `.` and the operators expanded."""
        return str(self.frame.design.formula)

    @property
    def terms(self) -> list[str]:
        """The labels of the terms, in R's order."""
        return [term.label for term in self.frame.design.formula.terms]

    @property
    def table_kind(self) -> TableKind:
        return type(self.frame.table)

    def update(self, change: str) -> Self:
        """Fit a changed formula, such as `". ~ . - a:b"`, to the same rows."""
        formula, remarks = expand_change(change, self.frame.design.formula)
        frame, losses = relearn(formula, self.frame)
        fit = replace(self.fit_to(frame, remarks + losses), chosen_by=self.chosen_by)
        warn(fit.notes)
        return fit

    @abstractmethod
    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        """A model of this kind, with these settings, on another frame."""

    @property
    @abstractmethod
    def coefficients(self) -> Coefficients:
        """The coefficients with their classical errors."""

    @abstractmethod
    def residual_panels(self) -> list["Panel"]:
        """The residual plots, each ready to be drawn alone or beside the others."""

    def plot(self) -> "Figure":
        """The four residual plots."""
        from leanfit.models.residual_plots import figure

        return figure(self.residual_panels())

    @property
    def coef(self) -> Mapping[str, float]:
        """Each coefficient by name. An aliased one is NaN."""
        table = self.coefficients
        return dict(zip(table.names, table.estimate.tolist(), strict=True))

    @property
    @abstractmethod
    def own_score(self) -> Score:
        """The score of the model with all its terms."""

    def score(self, terms: Terms) -> Score:
        """The score of the submodel with these terms, on the same rows."""
        return self.refit(terms).own_score

    def refit(self, terms: Terms, rows: Ints | None = None) -> Self:
        """The submodel with these terms, on the same rows or on some of them."""
        frame = self.frame.keeping(self.frame.design.formula.find(terms))
        return self.fit_to(frame if rows is None else frame.taking(rows))

    def scorer(self, samples: Sequence[Ints] | None = None) -> Scorer:
        """A scorer of submodels on the fit's rows, or on each of several samples of them."""
        terms = self.frame.design.formula.terms
        fits = [self] if samples is None else [self.refit(terms, rows) for rows in samples]
        return OneByOne(terms, [fit.score for fit in fits])

    def reductions(self) -> tuple[Ints, Floats]:
        """The df and the deviance that each term takes when it follows the terms before it."""
        terms = self.frame.design.formula.terms
        scores = Score.stack([self.score(terms[:count]) for count in range(len(terms) + 1)])
        return np.diff(scores.rank), -np.diff(scores.deviance)


def require_fit(value: Any, verb: str) -> Fit:
    """Return `value` if it is a fitted model."""
    if isinstance(value, Fit):
        return value
    has_model = isinstance(getattr(value, "model", None), Fit)
    fix = "Pass its `.model`." if has_model else 'Fit one first, as in `lm("y ~ x", data)`.'
    raise LeanfitError(f"`{verb}` takes a fitted model, not a {type(value).__name__}. {fix}")
