"""Whether residuals could have come from a normal distribution."""

import numpy as np

from leanfit.diagnostics.finding import Finding, Limits, too_few
from leanfit.diagnostics.sampling import sample_of
from leanfit.numerics.arrays import Floats
from leanfit.numerics.moments import shape
from leanfit.numerics.normality import SHAPIRO_MOST, shapiro_wilk

_LIMITS = Limits(0.02, 0.08)  # of 1 - W
_SKEWED = 0.4
# Estimates are nearly normal from this many df, or from this many for each squared skewness.
_AMPLE_DF, _DF_PER_SKEW = 200, 50


def normality(residuals: Floats, df: float) -> Finding:
    """Shapiro and Wilk's test, on a sample if there are over 5,000 residuals."""
    found = normal_shape(residuals, df, "The residuals")
    if not found.is_concern:
        return found
    skewness, kurtosis = shape(residuals)
    if kurtosis < 3 and abs(skewness) < _SKEWED:
        advice = "Short tails do the tests little harm, but may point to a missing group."
        return found._replace(verdict="doubtful", advice=advice)
    if df >= max(_AMPLE_DF, _DF_PER_SKEW * skewness**2):
        advice = "With this many rows the tests still hold, but prediction intervals do not."
        return found._replace(verdict="doubtful", advice=advice)
    return found._replace(advice="Treat prediction intervals and borderline tests with caution.")


def normal_shape(values: Floats, df: float, subject: str) -> Finding:
    """The test and its verdict without advice. `subject` is plural, and opens the evidence."""
    if len(values) > SHAPIRO_MOST:
        values = values[sample_of(len(values), SHAPIRO_MOST)]
    if len(values) < 3 or df < 2:
        return Finding("normality", "unchecked", too_few(df))
    if not np.ptp(values) > 0:
        return Finding("normality", "unchecked", f"{subject} do not vary.")
    statistic, p_value = shapiro_wilk(values)
    verdict = _LIMITS.verdict(1 - statistic, p_value, df)
    if verdict == "unchecked":
        evidence = too_few(df)
    elif verdict != "ok":
        evidence = f"{subject} {_departure(values)}."
    elif p_value < 0.05:
        evidence = f"{subject} depart from normal only slightly."
    else:
        evidence = f"{subject} look normal."
    return Finding("normality", verdict, evidence, "", statistic, p_value, method="Shapiro-Wilk W")


def _departure(values: Floats) -> str:
    skewness, kurtosis = shape(values)
    # Long tails on both sides give a sample some skewness by chance.
    if abs(skewness) > _SKEWED and 4 * skewness**2 > kurtosis - 3:
        return f"are skewed to the {'right' if skewness > 0 else 'left'} (skewness {skewness:.1f})"
    if abs(kurtosis - 3) > 0.5:
        tails = "longer" if kurtosis > 3 else "shorter"
        return f"have {tails} tails than a normal curve (excess kurtosis {kurtosis - 3:.1f})"
    return "fall into clumps, unlike a normal curve"
