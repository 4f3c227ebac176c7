"""What fits share whose linear predictor comes from one least-squares solution."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.models.fit import Fit
from leanfit.models.prediction import Predictor
from leanfit.numerics.solution import Solution


@dataclass(frozen=True, eq=False, repr=False)
class Regression(Fit):
    solution: Solution

    @property
    def aliased_terms(self) -> list[int]:
        owners = np.delete(self.frame.design.owners, self.solution.kept)
        return sorted(set(owners[owners >= 0].tolist()))

    @cached_property
    def _predictor(self) -> Predictor:
        return Predictor(self.frame, self.solution)
