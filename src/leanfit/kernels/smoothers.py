"""The approximate F test between two linear smoothers (Cleveland and Devlin 1988)."""

from typing import NamedTuple

import numpy as np

from leanfit.kernels.scores import FTest, ratio
from leanfit.numerics.distributions import f_upper


class Misfit(NamedTuple):
    """A residual sum of squares. For a projection, both traces are the residual df."""

    squares: float
    df: float  # the trace of its quadratic form
    df_squared: float  # and of that form's square


def smoother_test(simpler: Misfit, freer: Misfit, freest: Misfit | None = None) -> FTest:
    """The error variance is that of the freest fit in view."""
    freest, gap = freest or freer, simpler.df - freer.df
    if not (gap > 1e-8 and freest.df > 0):
        return FTest(0, np.nan, np.nan, np.nan)
    df = ratio(gap**2, abs(simpler.df_squared - freer.df_squared))
    df_error = freest.df**2 / freest.df_squared
    statistic = ratio(max(simpler.squares - freer.squares, 0) / gap, freest.squares / freest.df)
    return FTest(df, df_error, statistic, f_upper(statistic, df, df_error))
