"""Linear mixed models on arrays, by the profiled likelihood of Bates and others (2015)."""

from leanfit.numerics.mixed.groups import Grouping
from leanfit.numerics.mixed.solution import MixedSolution, solve_mixed

__all__ = ["Grouping", "MixedSolution", "solve_mixed"]
