"""Whether the residuals curve, with the fitted values or with a predictor."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from leanfit.diagnostics.finding import CONCERNS, Finding, Limits, too_few
from leanfit.display import percent
from leanfit.errors import quoted
from leanfit.kernels.scores import ratio, reduction_test
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.distributions import chisq_upper, f_upper
from leanfit.numerics.projection import Projection

# Of the residual variation. Such curves are a tenth and a fifth of the noise in height.
MISFIT_LIMITS = Limits(0.01, 0.04)
_SECOND_LOOK = 4  # how much clearer than RESET a predictor's own test must be to count alone
_ALIASED = 1e-9  # the share of a power's sum of squares below which the model already has it


class Noise(NamedTuple):
    """What a misfit is measured against."""

    df: float
    least: float = 0.0  # the dispersion, if the family sets a floor to it
    # For yes/no rows, four times the sum of their variances: their number, at even chances.
    information: float | None = None

    def p_value(self, statistic: float, df: float) -> float:
        """Of a chi-square for yes/no rows, and else of an F."""
        if self.information is None:
            return float(f_upper(statistic, df, self.df - df))
        return float(chisq_upper(statistic, df))

    def in_words(self, share: float) -> str:
        if self.information is None:
            return f"accounts for {percent(min(share, 1), 0)} of the residual variation"
        points = min(50 * share**0.5, 50)
        return f"would move an even chance by about {points:.0f} percentage points"


class Curves(NamedTuple):
    """The tests of adding the square and the cube of each of some variables."""

    df: Floats  # 0 where the model has both already
    statistic: Floats
    p_value: Floats
    share: Floats

    def taking(self, which: slice) -> "Curves":
        return Curves(*(values[which] for values in self))


@quiet
def curves(projection: Projection, noise: Noise) -> Curves:
    """From the projection of all the squares, then all the cubes, and last the residuals."""
    left, count = projection.left, len(projection.products) // 2
    first, second = slice(0, count), slice(count, -1)
    own, floor = left.diagonal(), _ALIASED * projection.products.diagonal()
    has_square = own[first] > floor[first]
    per_square = np.where(has_square, 1 / own[first], 0.0)
    shared = left.diagonal(count)[:count]
    cube = own[second] - shared**2 * per_square
    has_cube = cube > floor[second]
    pull = left[-1, second] - shared * per_square * left[-1, first]
    reduction = left[-1, first] ** 2 * per_square + np.where(has_cube, pull**2 / cube, 0.0)
    df = has_square + has_cube * 1.0
    if noise.information is not None:
        test = reduction_test(reduction, df, 1.0, None)
        return Curves(df, test.statistic, test.p_value, reduction / noise.information)
    rest = np.maximum(own[-1] - reduction, 1e-14 * own[-1])
    dispersion = np.maximum(ratio(rest, noise.df - df), noise.least)
    test = reduction_test(reduction, df, dispersion, noise.df - df)
    share = reduction / max(own[-1], noise.least * noise.df)
    return Curves(df, test.statistic, test.p_value, share)


def linearity(
    on_fitted: Curves,
    on_predictors: Curves,
    names: Sequence[str],
    noise: Noise,
    unevenness: Callable[[int | None], float] = lambda position: 1.0,
) -> tuple[Finding, int | None]:
    """Ramsey's RESET, and the position of the predictor that bends most, if any clearly does.

    Each predictor is tested too, as one with a small slope could bend unseen by RESET.
    `unevenness` says how many times noisier the rows are that carry a predictor's curve, or for
    None that of the fitted values. Unequal variances would otherwise pass for a curve.
    """
    statistic, p_value = float(on_fitted.statistic[0]), float(on_fitted.p_value[0])
    method = "RESET F" if noise.information is None else "RESET chi-square"
    found = Finding("linearity", "ok", "", "", statistic, p_value, (), method)
    n_tests = int(np.count_nonzero(on_predictors.df))
    if not (on_fitted.df[0] or n_tests):
        return found._replace(evidence="The model has no slope to bend."), None

    def steady_p(position: int | None) -> float:
        df, value, chance, _ = (
            each[position or 0] for each in (on_fitted if position is None else on_predictors)
        )
        return noise.p_value(value / max(unevenness(position), 1), df) if chance < 0.05 else 1.0

    share, along, bent = float(on_fitted.share[0]), "the fitted values", None
    verdict = MISFIT_LIMITS.verdict(share, p_value, noise.df)
    if verdict in CONCERNS:
        verdict = MISFIT_LIMITS.verdict(share, steady_p(None), noise.df)
    if n_tests:
        # The share breaks ties among p-values that have fallen to zero.
        worst = int(np.lexsort((-on_predictors.share, on_predictors.p_value))[0])
        own_share, own_p = float(on_predictors.share[worst]), steady_p(worst) * n_tests
        own = MISFIT_LIMITS.verdict(own_share, _SECOND_LOOK * own_p)
        if own in CONCERNS or (verdict in CONCERNS and own_p < 0.05):
            bent = worst
        if bent is not None and (own == "problem" or verdict != "problem"):
            verdict = "doubtful" if own == "ok" else own
            along, share = quoted([names[worst]]), own_share
    if verdict == "unchecked":
        return found._replace(verdict=verdict, evidence=too_few(noise.df)), None
    if verdict == "ok":
        how = "a curve too slight or unsure to matter" if p_value < 0.05 else "no clear curve"
        return found._replace(evidence=f"The residuals show {how}."), None
    evidence = f"The residuals follow a curve in {along}, which {noise.in_words(share)}."
    if bent is None:
        advice = "Look for a missing interaction or predictor."
    else:
        advice = f"Let the data choose the curve, with {quoted([f's({names[bent]})'])} in `gam`."
    return found._replace(verdict=verdict, evidence=evidence, advice=advice), bent
