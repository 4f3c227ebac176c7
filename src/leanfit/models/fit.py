"""What every kind of fit offers, to its user and to the searches."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeAlias

import numpy as np

from leanfit.data import Data
from leanfit.data.table import NativeTable
from leanfit.design import Frame, relearn
from leanfit.display import Picture
from leanfit.errors import LeanfitError, warn
from leanfit.formula import Term, expand_change
from leanfit.kernels.accuracy import Misses
from leanfit.kernels.association import term_correlations
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import Score, Test, nested_test
from leanfit.models.folding import Folded
from leanfit.models.scoring import OneByOne, Scorer
from leanfit.numerics.arrays import Floats, Ints, Numbers
from leanfit.numerics.reduce import reduce_parts
from leanfit.numerics.triangle import Triangle
from leanfit.results import Checkable, Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Terms: TypeAlias = Iterable[Term | str]
# Takes the fit, the names of any variables, and its own options.
View: TypeAlias = Callable[..., Picture]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Checkable):
    """A model fitted to a snapshot of a table."""

    frame: Frame
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    # The search that chose the terms, if one did. Classical p-values then overstate.
    chosen_by: str = field(default="", kw_only=True)

    deviance_name: ClassVar[str] = "Deviance"
    has_sums_of_squares: ClassVar[bool] = False
    has_terms_to_search: ClassVar[bool] = True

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

    @property
    def measure_labels(self) -> Mapping[str, str]:
        """This kind of fit's own names for statistics, with "" for one that it does not show."""
        return {}

    @property
    def family(self) -> str:
        return "gaussian"

    @property
    def link(self) -> str:
        return "identity"

    @property
    def likelihood_kind(self) -> str:
        """Fits can be compared only where this is the same: a density is not a probability."""
        return "measurements"

    @property
    def cautions(self) -> tuple[str, ...]:
        """The notes that bear on any test of this fit."""
        return ()

    @property
    @abstractmethod
    def dispersion(self) -> float:
        """The scale of the deviance: for a linear model, the error variance."""

    @property
    def search_notes(self) -> tuple[str, ...]:
        """What the reader of any search of this fit should know."""
        return ()

    @property
    def aliased_terms(self) -> list[int]:
        """The positions of the terms that have an aliased column."""
        return []

    @property
    def classes(self) -> tuple[str, ...]:
        """The response's levels, if `observed` and `expected` give positions among them."""
        return ()

    def refusal(self, verb: str) -> str:
        """Why a public function has no meaning for this kind of fit, or "" if it has one."""
        return ""

    def is_nested(self, small: "Fit", large: "Fit") -> bool | None:
        """Whether one is a special case of the other, if their terms cannot tell."""
        return None

    @recorded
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
    def predict(
        self, new: Data = None, interval: str | None = None, level: float = 0.95
    ) -> NativeTable:
        """`fit std_error extrapolated` for each row of `new`, and `lower upper` if asked."""

    @abstractmethod
    def views(self) -> Mapping[str, View]:
        """The kinds of figure that this fit can draw, with its default first."""

    def plot(self, kind: str | None = None, *variables: str, **options: Any) -> "Figure":
        """A figure of the fit. `list(fit.views())` names the kinds, and the first is the default.

        Args:
            kind: Such as `"residuals"`, `"fit"`, `"effects"` or `"coefficients"`.
            variables: The columns to show, for a kind that has a choice.
        """
        return self.picture(kind, *variables, **options).figure

    def picture(self, kind: str | None, *variables: str, **options: Any) -> Picture:
        from leanfit.models.plots.views import draw

        return draw(self, kind, variables, options)

    @property
    def coef(self) -> Mapping[str, float]:
        """Each coefficient by name. An aliased one is NaN."""
        table = self.coefficients
        return dict(zip(table.names, table.estimate.tolist(), strict=True))

    @property
    @abstractmethod
    def own_score(self) -> Score:
        """The score of the model with all its terms."""

    @property
    def shown_score(self) -> Score:
        """The score that the summary quotes, whose null model may differ from a search's."""
        return self.own_score

    def score(self, terms: Terms) -> Score:
        """The score of the submodel with these terms, on the same rows."""
        return self.refit(terms).own_score

    def refit(self, terms: Terms, rows: Ints | None = None) -> Self:
        """The submodel with these terms, on the same rows or on those of the table's given."""
        positions = self.frame.design.formula.find(terms)
        if rows is None:
            return self._submodel(positions)
        self.frame.require_held("A fit to chosen rows")
        return self.fit_to(replace(self.frame.keeping(positions), rows=np.asarray(rows)))

    def _submodel(self, positions: Sequence[int]) -> Self:
        return self.fit_to(self.frame.keeping(positions))

    @abstractmethod
    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        """The score that a submodel of this rank and deviance would have."""

    @abstractmethod
    def expected(self, rows: Ints) -> Floats:
        """The mean response on any rows of the table, or NaN where the fit cannot tell."""

    def loss(self, rows: Ints, expected: Floats | None = None) -> Floats:
        """The deviance of each of these rows of the table, about the fit or about `expected`."""
        response, weights = self.observed(rows)
        return weights * (response - (self.expected(rows) if expected is None else expected)) ** 2

    def observed(self, rows: Ints) -> tuple[Floats, Floats]:
        """The response and the weight of each of these rows of the table."""
        frame = replace(self.frame, rows=rows)
        return frame.response(), np.ones(len(rows)) if frame.weights is None else frame.weights

    def accuracy(self, rows: Ints, expected: Floats) -> dict[str, float]:
        """How near some predictions come to these rows of the table."""
        return self.misses(rows, expected).measures()

    def misses(self, rows: Ints, expected: Floats) -> Misses:
        """The sums behind that, which can be merged with those of other rows."""
        response, weights = self.observed(rows)
        return Misses.of(response, expected, weights)

    def strata(self) -> Ints | None:
        """A class for each row, if folds should each get their share of every class."""
        return None

    def clusters(self) -> Ints | None:
        """A group for each row, if the model says that rows of one group are alike."""
        return None

    def test_against(self, smaller: Score) -> Test:
        """Test submodels against this fit."""
        return nested_test(smaller, self.own_score)

    def for_selecting(self) -> tuple[Self, list[str]]:
        """The fit that `select` should start from, and why if it is not this one."""
        return self, []

    def for_testing(self) -> tuple[Self, list[str]]:
        """The fit whose tests can be trusted, and why if it is not this one."""
        return self, []

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        """A scorer of this fit's submodels, or of those of its refits on other rows."""
        samples = fits or [self]
        return OneByOne(self.frame.design, len(samples), samples.__getitem__)

    def resampled(self, samples: Ints) -> Scorer:
        """A scorer for each row of `samples`, which picks among the fit's rows."""
        return self.scorer([self.fit_to(self.frame.taking(rows)) for rows in samples])

    def folded(self, folds: Sequence[Ints]) -> Folded:
        """The fits that leave out each fold of the fit's rows."""
        return Folded(self, folds)

    def left_out_predictions(self) -> Floats | None:
        """Each row's prediction from all the others, if there is a short cut to them."""
        return None

    @cached_property
    def term_correlations(self) -> Floats:
        """How closely each pair of terms goes together, from 0 to 1."""
        design = self.frame.design
        return term_correlations(self._triangle(), design.owners[1:], len(design.codings))

    def _triangle(self) -> Triangle:
        return reduce_parts(replace(self.frame, has_response=False))

    def reductions(self) -> tuple[Ints, Floats]:
        """The df and the deviance that each term takes when it follows the terms before it."""
        terms = self.frame.design.formula.terms
        scores = Score.stack([self.score(terms[:count]) for count in range(len(terms) + 1)])
        return np.diff(scores.rank), -np.diff(scores.deviance)


def require_fit(value: Any, verb: str) -> Fit:
    """Return `value` if it is a fitted model."""
    if isinstance(value, Fit):
        if reason := value.refusal(verb):
            raise LeanfitError(reason)
        return value
    has_model = isinstance(getattr(value, "model", None), Fit)
    if isinstance(value, Result) and not has_model:
        raise LeanfitError(f"`{verb}` takes a fitted model, such as one from `lm` or `glm`.")
    fix = "Pass its `.model`." if has_model else 'Fit one first, as in `lm("y ~ x", data)`.'
    raise LeanfitError(f"`{verb}` takes a fitted model, not a {type(value).__name__}. {fix}")
