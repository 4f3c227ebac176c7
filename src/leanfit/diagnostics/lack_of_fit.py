"""Whether a curve has the right form, and whether its standard errors describe its uncertainty."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import Finding, too_few
from leanfit.diagnostics.linearity import MISFIT_LIMITS
from leanfit.display import number, percent
from leanfit.errors import quoted
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.scores import reduction_test
from leanfit.numerics.arrays import Floats, Ints, quiet

_MOST_SETTINGS, _FEWEST_REPEATS = 40, 3
_LEAST_DEGREE, _MOST_DEGREE, _ROWS_PER_DEGREE = 3, 10, 4
_ALIASED = 1e-9
# How far an end of the true interval may lie from the usual one, in half-widths of that.
_NOTABLE_SHIFT, _SERIOUS_SHIFT = 0.5, 2.0


class Rivals(NamedTuple):
    """Columns that can take up what a curve misses."""

    settings: Ints | None  # if rows repeat, a code for each distinct setting of the inputs
    angles: Sequence[Floats]  # otherwise each input's ranks, from 0 to π
    degree: int

    def beside(self, residuals: Floats, rows: slice) -> Floats:
        """Some rows of those columns, and last of the residuals."""
        orders = np.arange(self.degree + 1)[:, None]
        if self.settings is not None:
            return np.vstack([self.settings[rows] == orders, residuals[rows]])
        return np.vstack([*(np.cos(orders * each[rows]) for each in self.angles), residuals[rows]])


def rivals(settings: tuple[Sequence[Floats], Sequence[Floats]], rank: int) -> Rivals:
    """A mean for each setting if rows repeat, and else slow waves along each input."""
    inputs, factors = settings
    ranked = [
        np.unique(x, return_inverse=True, return_counts=True)[1:] for x in (*inputs, *factors)
    ]
    codes = np.zeros(n_rows := len(inputs[0]), dtype=np.intp)
    for own, counts in ranked:
        if max(len(counts), codes.max()) > _MOST_SETTINGS:
            break
        codes = np.unique(codes * len(counts) + own, return_inverse=True)[1]
    else:
        if rank <= (last := int(codes.max())) < min(_MOST_SETTINGS, n_rows - _FEWEST_REPEATS):
            return Rivals(codes, (), last)
    angles = [(np.pi * (n.cumsum() - n / 2) / n_rows)[own] for own, n in ranked[: len(inputs)]]
    degree = min(n_rows // (_ROWS_PER_DEGREE * len(inputs)), rank + 1, _MOST_DEGREE)
    return Rivals(None, angles, max(degree, _LEAST_DEGREE))


@quiet
def lack_of_fit(others: Rivals, left: Floats, sizes: Floats, df: float) -> Finding:
    """The F test of the rivals, from the cross-products of what the fit leaves of them.

    `sizes` are their sums of squares before that. The residuals come last in both.
    """
    scales = np.where(sizes[:-1] > 0, sizes[:-1] ** -0.5, 0.0)
    values, axes = np.linalg.eigh(left[:-1, :-1] * scales * scales[:, None])
    is_new = values > _ALIASED
    count, total = int(is_new.sum()), left[-1, -1]
    if not count:
        evidence = "The curve has a parameter for each setting of its columns, so any form fits."
        return Finding("lack_of_fit", "unchecked", evidence)
    if df - count < 2:
        return Finding("lack_of_fit", "unchecked", too_few(df))
    taken = float((((left[-1, :-1] * scales) @ axes[:, is_new]) ** 2 / values[is_new]).sum())
    test = reduction_test(
        taken, count, max(total - taken, 1e-14 * total) / (df - count), df - count
    )
    share = min(taken / total, 1.0)
    verdict = MISFIT_LIMITS.verdict(share - count / df, test.p_value, df)
    rival = "A more flexible curve" if others.settings is None else "A mean for each setting"
    found = Finding(
        "lack_of_fit", verdict, "", "", test.statistic, test.p_value, (), "lack-of-fit F"
    )
    if verdict == "unchecked":
        return found._replace(evidence=too_few(df))
    if verdict == "ok":
        how = "only slightly better" if test.p_value < 0.05 else "no better than chance allows"
        return found._replace(evidence=f"{rival} would fit {how}.")
    return found._replace(
        evidence=f"{rival} would take up {percent(share, 0)} of the residual variation.",
        advice='The curve misses a pattern: see `plot("predictors")`, and try another form.',
    )


def curvature(table: Coefficients, profile: tuple[Floats, Floats] | None) -> Finding:
    """Whether the usual intervals, which treat the curve as flat in its parameters, are fair."""
    if profile is None:
        return Finding(
            "curvature", "unchecked", 'For a fit so large, see `tidy(interval="profile")`.'
        )
    usual = np.array(table.interval())
    shifts = np.nan_to_num(
        np.abs(profile - usual).max(axis=0) / (usual[1] - table.estimate), posinf=np.inf
    )
    worst = int(shifts.argmax())
    found = Finding("curvature", "ok", "", statistic=shifts[worst], method="shift of interval")
    if shifts[worst] < _NOTABLE_SHIFT:
        return found._replace(evidence="The usual intervals are close to those from the profile.")

    def span(low: float, high: float) -> str:
        return " to ".join(number(end, 3).replace("Inf", "infinity") for end in (low, high))

    names = quoted(compress(table.names, shifts >= _NOTABLE_SHIFT))
    return found._replace(
        verdict="problem" if shifts[worst] >= _SERIOUS_SHIFT else "doubtful",
        evidence=(
            f"The usual interval of {quoted([table.names[worst]])} is {span(*usual[:, worst])}, "
            f"but the data support {span(profile[0][worst], profile[1][worst])}."
        ),
        advice=f'For {names}, report `tidy(interval="profile")` in place of standard errors.',
    )
