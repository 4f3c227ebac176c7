"""Checks that only a model with random effects needs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import FEWEST_DF, Finding, Limits
from leanfit.diagnostics.normality import normal_shape
from leanfit.errors import counted, listing, quoted
from leanfit.kernels.group_effects import FEW_GROUPS
from leanfit.numerics.arrays import Floats, Ints, quiet
from leanfit.numerics.distributions import t_two_sided

_CORRELATION = Limits(0.1, 0.3)
_NO_EFFECT = "No random effect varies over enough groups to show its shape."


class Effect(NamedTuple):
    """One random effect in each level of a grouping."""

    group: str
    name: str
    levels: Sequence[str]
    standardised: Floats  # NaN where the data say nothing of it


def group_normality(effects: Sequence[Effect]) -> Finding:
    """Shapiro and Wilk's test of the least normal effect, allowing for how many there are."""
    tested = []
    for each in effects:
        if len(values := each.standardised[np.isfinite(each.standardised)]) > FEWEST_DF:
            subject = f"The {quoted([each.name])} effects of {quoted([each.group])}"
            tested.append((normal_shape(values, len(values) - 1, subject), each))
    if not (tested := [pair for pair in tested if pair[0].verdict != "unchecked"]):
        return Finding("group_normality", "unchecked", _NO_EFFECT)
    found, worst = min(tested, key=lambda pair: (not pair[0].is_concern, pair[0].p_value))
    found = found._replace(check="group_normality", p_value=min(found.p_value * len(tested), 1.0))
    if not found.is_concern or found.p_value >= 0.05:
        how = "look normal" if found.p_value >= 0.05 else "depart from normal only slightly"
        return found._replace(verdict="ok", evidence=f"The group effects {how}.")
    farthest = worst.levels[int(np.nanargmax(np.abs(worst.standardised)))]
    return found._replace(
        verdict="doubtful",
        evidence=f"{found.evidence} The farthest is {quoted([farthest])}.",
        advice=(
            "The fixed effects seldom suffer, but predictions for new groups do. Look at "
            '`plot("group_effects")` for an odd group, or a missing predictor that divides them.'
        ),
    )


def group_count(sizes: dict[str, int]) -> Finding:
    """Whether each grouping has enough levels to show a variance."""
    counts = listing(f"{counted(size, 'level')} of {quoted([g])}" for g, size in sizes.items())
    found = Finding("groups", "ok", f"There are {counts}.", statistic=min(sizes.values()))
    if not (few := [group for group, size in sizes.items() if size < FEW_GROUPS]):
        return found
    return found._replace(
        verdict="doubtful",
        evidence=f"{found.evidence} Below {FEW_GROUPS}, a variance is a rough guess.",
        advice=f"If only the levels in hand matter, make {quoted(few)} fixed.",
    )


class Neighbours(NamedTuple):
    """The pairs of rows that follow one another within a grouping."""

    group: str
    before: Ints
    after: Ints

    @staticmethod
    def within(group: str, codes: Ints, sequence: Ints) -> "Neighbours":
        rows = sequence[codes[sequence].argsort(kind="stable")]
        is_pair = codes[rows[1:]] == codes[rows[:-1]]
        return Neighbours(group, rows[:-1][is_pair], rows[1:][is_pair])

    @quiet
    def correlation(self, residuals: Floats) -> Floats:
        before, after = residuals[..., self.before], residuals[..., self.after]
        return np.asarray(2 * (before * after).sum(-1) / (before**2 + after**2).sum(-1))


def serial_correlation(
    residuals: Floats, simulated: Floats, groupings: Sequence[Neighbours], order: str
) -> Finding:
    """Whether neighbours within a group are more alike than in residuals of simulated data.

    Fitting a group's effects makes its residuals differ, so zero is the wrong yardstick.
    """
    tests = []
    for pairs in groupings:
        null, seen = pairs.correlation(simulated), float(pairs.correlation(residuals))
        spread = null.std(ddof=1) * math.sqrt(1 + 1 / len(null))
        if spread > 1e-6 and math.isfinite(seen):
            p_value = float(t_two_sided((seen - null.mean()) / spread, len(null) - 1))
            tests.append((p_value, seen, float(null.mean()), pairs))
    if not tests:
        return Finding("independence", "unchecked", "The groups have too few rows to show this.")
    p_value, seen, expected, pairs = min(tests, key=lambda test: test[0])
    p_value = min(p_value * len(tests), 1.0)
    verdict = _CORRELATION.verdict(abs(seen - expected), p_value)
    evidence = (
        f"Within each {quoted([pairs.group])}, in {order}, neighbouring residuals have a "
        f"correlation of {seen:z.2f}, where the model expects {expected:z.2f}."
    )
    advice = (
        "The standard errors are unreliable. Give time a fixed term and a random slope, or a "
        "curve if it has those already."
    )
    found = Finding("independence", verdict, evidence, "", seen, p_value, (), "lag-1 correlation")
    return found._replace(advice=advice * found.is_concern)
