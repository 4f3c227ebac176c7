"""Tail areas and quantiles. `scipy.special` loads far sooner than `scipy.stats`."""

import numpy as np
from scipy import special

from leanfit.numerics.arrays import Numbers


def t_two_sided(statistic: Numbers, df: Numbers) -> Numbers:
    """The chance of a t at least this far from zero. Infinite `df` gives the normal."""
    return 2 * special.stdtr(df, -np.abs(statistic))


def t_critical(level: float, df: Numbers) -> Numbers:
    """The t that a central interval of this level reaches."""
    return -special.stdtrit(df, (1 - level) / 2)


def f_upper(statistic: Numbers, df: Numbers, df_residual: Numbers) -> Numbers:
    """The chance of an F at least this large."""
    return special.fdtrc(df, df_residual, statistic)


def chisq_upper(statistic: Numbers, df: Numbers) -> Numbers:
    """The chance of a chi-square at least this large."""
    return special.chdtrc(df, statistic)
