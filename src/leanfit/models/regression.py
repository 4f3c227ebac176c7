"""What fits share whose linear predictor comes from one least-squares solution."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Picture
from leanfit.kernels.influence import Influence
from leanfit.models.fit import Fit, View
from leanfit.models.prediction import Predictor
from leanfit.numerics.arrays import Floats
from leanfit.numerics.solution import Solution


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

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import GLM_VIEWS, REGRESSION_VIEWS

        return REGRESSION_VIEWS if self.family == "gaussian" else GLM_VIEWS

    def pictures(self) -> list[Picture]:
        from leanfit.models.plots.choice import model_pictures

        return model_pictures(self)

    def check_pictures(self) -> list[Picture]:
        from leanfit.models.plots.choice import check_pictures

        return check_pictures(self)
