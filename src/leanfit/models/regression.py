"""What fits share whose linear predictor comes from one least-squares solution."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from operator import attrgetter
from typing import Any, Self, TypeVar

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.design import Frame, relearn
from leanfit.display import Picture
from leanfit.errors import LeanfitError
from leanfit.kernels.influence import Influence
from leanfit.models.coefficients import sandwich_errors, sandwich_variances
from leanfit.models.fit import Fit, View
from leanfit.models.prediction import Predictor
from leanfit.numerics.arrays import Floats, frozen
from leanfit.numerics.solution import Solution
from leanfit.prose.model import sample_phrase

_Out = TypeVar("_Out")
_Fit = TypeVar("_Fit", bound="Regression")


def by_row(measure: Callable[[_Fit], Floats]) -> Callable[[_Fit], Floats]:
    """For a property with a value for each row used, which a streamed fit gathers in a pass."""

    @wraps(measure)
    def gathered(fit: _Fit) -> Floats:
        if fit.frame.stream is None:
            return frozen(measure(fit))
        return frozen(np.concatenate(fit.over_parts(attrgetter(measure.__name__))))

    return gathered


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Fit):
    solution: Solution

    @property
    def aliased_terms(self) -> list[int]:
        owners = np.delete(self.frame.design.owners, self.solution.kept)
        return sorted(set(owners[owners >= 0].tolist()))

    @property
    @abstractmethod
    def fitted(self) -> Floats: ...

    @property
    @abstractmethod
    def residuals(self) -> Floats: ...

    @property
    @abstractmethod
    def leverage(self) -> Floats: ...

    @property
    @abstractmethod
    def influence(self) -> Influence: ...

    def viewer(self) -> Callable[[Frame], Self]:
        """Makes a fit with these estimates on one part of a stream's rows. It holds no rows."""
        raise NotImplementedError

    def over_parts(self, work: Callable[[Self], _Out]) -> list[_Out]:
        """What `work` makes of this fit on each part of its rows."""
        if self.frame.stream is None:
            return [work(self)]
        view = self.viewer()
        return self.frame.each(lambda part: work(view(part)))

    @cached_property
    def seen(self) -> Self:
        """This fit on the rows at hand, which for a stream are its sample and its extremes."""
        if self.frame.stream is None:
            return self
        seen = self.viewer()(replace(self.frame, stream=None))
        whole = {"own_score": self.own_score, "coefficients": self.coefficients}
        vars(seen).update(whole, chosen_by=self.chosen_by)
        vars(seen._predictor)["widest"] = np.inf
        return seen

    @cached_property
    def on_sample(self) -> Self:
        """This fit, or for a stream the same model fitted to its random sample."""
        if self.frame.stream is None:
            return self
        try:
            return self.fit_to(relearn(self.frame.design.formula, self.frame.drawn)[0])
        except LeanfitError:  # The sample lacks a rare level or outcome, which the extremes have.
            return self.fit_to(replace(self.frame, stream=None))

    def _sandwich_errors(self, kind: str) -> Floats:
        def variances(fit: Regression) -> Floats:
            frame = fit._predictor.frame
            return sandwich_variances(frame, fit.solution, fit._pulls, fit.leverage, kind)

        return sandwich_errors(np.sum(self.over_parts(variances), axis=0), self.solution, kind)

    @property
    def _pulls(self) -> Floats:
        """The working residuals times their weights."""
        raise NotImplementedError

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(replace(self.frame, has_response=False), self.solution)

    def _augmented(self, influence: Influence, others: Mapping[str, Floats]) -> NativeTable:
        columns = {
            ".fitted": self.fitted,
            ".residual": self.residuals,
            ".std_residual": influence.standardized,
            ".studentized": influence.studentized,
            ".leverage": self.leverage,
            ".cooks_d": influence.cooks_d,
            **others,
        }
        spread = {name: self.frame.spread(values) for name, values in columns.items()}
        return self.frame.table.extended(spread)

    @property
    def check_scope(self) -> str:
        if not (sample := sample_phrase(self.frame)):
            return ""
        return (
            f"The residuals were checked in {sample}. Unusual rows were sought there, and among "
            "the extremes of each variable."
        )

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import GLM_VIEWS, REGRESSION_VIEWS

        return REGRESSION_VIEWS if self.family == "gaussian" else GLM_VIEWS

    def picture(self, kind: str | None, *variables: str, **options: Any) -> Picture:
        from leanfit.models.plots.choice import noting_sample
        from leanfit.models.plots.views import ESTIMATE_VIEWS, draw

        fit = self.seen if str(kind).casefold() in ESTIMATE_VIEWS else self.on_sample
        return noting_sample(self.frame, [draw(fit, kind, variables, options)])[0]

    def pictures(self) -> list[Picture]:
        from leanfit.models.plots.choice import model_pictures, noting_sample

        return noting_sample(self.frame, model_pictures(self.seen))

    def check_pictures(self) -> list[Picture]:
        from leanfit.models.plots.choice import check_pictures, noting_sample

        return noting_sample(self.frame, check_pictures(self.on_sample))
