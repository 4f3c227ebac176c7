"""Checks of a family for counts or proportions: its variance, its zeros and its means."""

import numpy as np

from leanfit.diagnostics.calibration import bins_of
from leanfit.diagnostics.finding import Finding, Limits, too_few
from leanfit.diagnostics.linearity import MISFIT_LIMITS, Noise
from leanfit.display import number
from leanfit.errors import counted
from leanfit.kernels.dispersion import Dispersion
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import chisq_upper, t_two_sided

_OVER = Limits(1.1, 1.5)  # standard errors are then 5% and 18% too small
_UNDER = 0.7
_ZEROS = Limits(0.02, 0.08)  # the extra zeros, as a share of the rows


def dispersion(found: Dispersion, df: float, family: str, wider: str, quasi: str) -> Finding:
    """`wider` and `quasi` name the families to try for too much variance and too little."""
    ratio, p_value = found
    verdict = _OVER.verdict(ratio, p_value, df)
    if found.is_excessive and verdict != "problem":  # as the fit itself has warned
        verdict = "doubtful"
    evidence = f"The variance is {number(ratio, 3)} times what the {family} family expects."
    finding = Finding("dispersion", verdict, evidence, "", ratio, p_value, (), "Pearson's ratio")
    if finding.is_concern:
        advice = f'The standard errors are too small. Refit with `family="{wider}"`.'
        return finding._replace(advice=advice)
    if ratio < _UNDER and p_value > 0.995:
        advice = f'The standard errors are larger than need be. Try `family="{quasi}"`.'
        return finding._replace(verdict="doubtful", advice=advice)
    return finding._replace(evidence=too_few(df)) if verdict == "unchecked" else finding


@quiet
def zeros(is_zero: Floats, chance: Floats, repeats: Floats, df: float, advice: str) -> Finding:
    """The number of zero counts against the number that the fit expects."""
    seen, expected = float(repeats @ is_zero), float(repeats @ chance)
    # The 1 keeps a single zero from looking impossible where almost none are expected.
    z = (seen - expected) / np.sqrt(repeats @ (chance * (1 - chance)) + 1)
    p_value = float(t_two_sided(z, np.inf))
    verdict = _ZEROS.verdict(abs(seen - expected) / repeats.sum(), p_value, df)
    if not seen and expected < 0.5:
        return Finding("zeros", "ok", "No count is zero, and the fit expects none to be.")
    wanted = number(expected, 2) if expected >= 0.1 else "almost none"
    evidence = f"The counts hold {counted(round(seen), 'zero')}, and the fit expects {wanted}."
    finding = Finding("zeros", verdict, evidence, "", float(z), p_value, (), "z for zeros")
    if not finding.is_concern:
        return finding._replace(evidence=too_few(df)) if verdict == "unchecked" else finding
    if not seen:
        advice = "If a zero could not have been recorded, model the count less one."
    elif seen < expected:
        advice = 'Try `family="quasipoisson"`, which assumes only the mean and the variance.'
    return finding._replace(advice=advice)


@quiet
def calibration_check(
    expected: Floats, observed: Floats, weights: Floats, variance: Floats, noise: Noise
) -> Finding:
    """Hosmer and Lemeshow's test, for any family. `variance` is each row's at unit weight."""
    bins = bins_of(expected)
    misses = np.bincount(bins, weights * (observed - expected))
    if (df := len(misses) - 2) < 1:
        return Finding("calibration", "unchecked", "There are too few distinct fitted values.")
    variances, totals = np.bincount(bins, weights * variance), np.bincount(bins, weights)
    if noise.information is None:
        pearson = float(weights @ ((observed - expected) ** 2 / variance))
        parts = misses**2 / variances / max(pearson / noise.df, noise.least)
    else:
        # Without the addition, one surprise in a bin of near certainties would fail the check.
        parts = misses**2 / (variances + 0.25 * np.minimum(totals / np.bincount(bins), 1))
    statistic = float(parts.sum())
    p_value = float(chisq_upper(statistic, df))
    share = (statistic - df) / (noise.information or noise.df)
    verdict = MISFIT_LIMITS.verdict(share, 2 * p_value, noise.df)
    found = Finding("calibration", verdict, "", "", statistic, p_value, (), "Hosmer-Lemeshow")
    if verdict == "unchecked":
        return found._replace(evidence=too_few(noise.df))
    if verdict == "ok":
        how = "closely enough" if p_value < 0.05 else "as closely as chance allows"
        return found._replace(evidence=f"Observed means match the fitted ones {how}.")
    worst = int(parts.argmax())
    wanted = np.bincount(bins, weights * expected)[worst] / totals[worst]
    seen = np.bincount(bins, weights * observed)[worst] / totals[worst]
    return found._replace(
        evidence=f"Rows with a fitted mean near {number(wanted, 3)} average {number(seen, 3)}.",
        advice="Try another link, or look for a missing curve or interaction.",
    )
