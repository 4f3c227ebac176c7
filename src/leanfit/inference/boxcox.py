"""Box and Cox's search for the power of the response that suits a linear model best."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Code, Facts, Heading, Paragraph, Picture, percent
from leanfit.errors import LeanfitError, counted, quoted, require_probability, warn
from leanfit.formula import parse_expression
from leanfit.kernels.powers import LADDER, PowerProfile, likelihood_drop
from leanfit.models.fit import Fit, require_fit
from leanfit.models.linear import LinearFit
from leanfit.numerics.arrays import Floats, frozen
from leanfit.numerics.distributions import chisq_upper
from leanfit.prose.styles import aside, p_text, span_text
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_GRID = np.arange(-30, 31) / 10
_TOLERANCE = 1e-6
_NEAR = 0.1  # a power on the ladder this close to the best serves as well in practice
_CLOSE_UP = 25  # more points of the profile, around its peak


@recorded
def boxcox(fit: Fit, level: float = 0.95) -> "BoxCox":
    """The power of the response, from -3 to 3, under which a linear model fits best.

    Args:
        fit: From `lm`, with a response above zero.
        level: The level of the power's confidence interval.
    """
    from scipy import optimize

    level, profile = require_probability("level", level), _profile_of(require_fit(fit, "boxcox"))
    values = profile.log_lik(_GRID)
    top = int(values.argmax())

    def at(power: float) -> float:
        return float(profile.log_lik(np.array([power]))[0])

    bounds = _GRID[max(top - 1, 0)], _GRID[min(top + 1, len(_GRID) - 1)]
    peak = optimize.minimize_scalar(
        lambda power: -at(power), bounds=bounds, method="bounded", options={"xatol": _TOLERANCE}
    )
    best, most = max([(peak.x, -peak.fun), (_GRID[top], values[top])], key=lambda pair: pair[1])
    floor = most - likelihood_drop(level)

    def end(side: int) -> float:
        beyond = _GRID[(side * (_GRID - best) > 0) & (values < floor)]
        if not len(beyond):
            return math.nan
        nearest = beyond[np.abs(beyond - best).argmin()]
        return float(optimize.brentq(lambda power: at(power) - floor, best, nearest, xtol=1e-9))

    low, high = end(-1), end(1)
    near = np.linspace(4 * low - 3 * best, 4 * high - 3 * best, _CLOSE_UP * (high - low < 1))
    added = np.setdiff1d(np.clip([best, *near], _GRID[0], _GRID[-1]), _GRID)
    powers, order = np.unique(np.append(_GRID, added), return_index=True)
    log_lik = np.append(values, profile.log_lik(added))[order]
    notes = []
    if abs(best) == _GRID[-1]:
        notes.append(f"The likelihood is still rising at {best:.0f}, where the search stops.")
    warn(notes)
    return BoxCox(fit, float(best), low, high, level, frozen(powers), frozen(log_lik), tuple(notes))


def _profile_of(fit: Fit) -> PowerProfile:
    if not isinstance(fit, LinearFit):
        raise LeanfitError("`boxcox` takes a model from `lm`. In a `glm`, choose the link instead.")
    frame, formula = fit.frame, fit.frame.design.formula
    frame.require_held("`boxcox`", "`check()` suggests a transform from a sample.")
    response, name = frame.response(), formula.response.label
    if formula.offsets:
        raise LeanfitError("An offset is on the response's own scale, so `boxcox` cannot move it.")
    if (is_low := response <= 0).any():
        fix = f"I({name} + {math.floor(1 - response.min())})"
        raise LeanfitError(
            f"`boxcox` needs a response above zero, but {quoted([name])} is zero or less in "
            f"{counted(int(is_low.sum()), 'row')}, first in row "
            f"{frame.row_label(int(is_low.argmax()))}. Add a constant, as in {quoted([fix])}."
        )
    is_inner = (response > response.min()) & (response < response.max())
    if fit.own_score.df_residual < 2 or not is_inner.any():
        raise LeanfitError(
            "Every power fits this model equally well. `boxcox` needs a response with three or "
            "more distinct values, and two more rows than coefficients."
        )
    return PowerProfile(frame, fit.solution, response, frame.weights, formula.intercept)


@dataclass(frozen=True, eq=False, repr=False)
class BoxCox(Result):
    """An end of the interval is NaN if it lies beyond the powers searched."""

    fit: Fit
    power: float
    conf_low: float
    conf_high: float
    level: float
    powers: Floats
    log_lik: Floats
    notes: tuple[str, ...] = ()

    @property
    def table_kind(self) -> TableKind:
        return self.fit.table_kind

    @property
    def rounded(self) -> float:
        """The easiest power to interpret that the data allow, or else the best to one decimal."""
        allowed = (p for p in LADDER if not (p < self.conf_low or p > self.conf_high))
        near = (power for power in LADDER if abs(power - self.power) <= _NEAR)
        return next(allowed, next(near, round(self.power, 1)))

    @property
    def formula(self) -> str:
        """The model's formula with that power of the response."""
        formula = self.fit.frame.design.formula
        spelling = LADDER.get(self.rounded, f"I({{}}^{self.rounded:g})")
        response = parse_expression(spelling.format(formula.response.label))
        return str(replace(formula, response=response))

    def tidy(self) -> NativeTable:
        """The profile: `power log_lik`."""
        return self._table({"power": self.powers.copy(), "log_lik": self.log_lik.copy()})

    def glance(self) -> NativeTable:
        """The best power, its interval and rounding, and the likelihood-ratio test of power 1."""
        statistic, p_value = self._test
        return self._row(
            power=self.power,
            conf_low=self.conf_low,
            conf_high=self.conf_high,
            rounded=self.rounded,
            statistic=statistic,
            p_value=p_value,
            formula=self.formula,
        )

    def plot(self) -> "Figure":
        """The profile, with the best power and its interval."""
        from leanfit.charts.boxcox import power_profile

        interval = self.conf_low, self.conf_high
        drop, level = likelihood_drop(self.level), percent(self.level, 0)
        return power_profile(self.powers, self.log_lik, interval, drop, level, self._response)

    def pictures(self) -> list[Picture]:
        alt = f"The log-likelihood of each power of the response. It peaks at {self.power:z.2f}."
        return [Picture(self.plot(), alt)]

    def blocks(self) -> list[Block]:
        facts = {"Best power": f"{self.power:z.2f}{aside(self._interval(PLAIN))}"}
        facts["Against no transform"] = p_text(PLAIN, self._test[1])
        return [
            Heading("Box-Cox transform", 1),
            Code(self.fit.formula),
            Facts(facts),
            *self._advice,
        ]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        found = (
            f"The model fits best with {quoted([self._response])} raised to the power "
            f"{self.power:z.2f}{aside(self._interval(voice))}, where 1 is no change and 0 stands "
            "for the log."
        )
        caution = Paragraph(
            "Coefficients and predictions are then on the new scale, so R² and AIC do not compare "
            "with this model's. Check the new fit too: one unusual row can decide the power."
        )
        return [Paragraph(found), *self._advice, *[caution] * (self.rounded != 1)]

    @property
    def _response(self) -> str:
        return self.fit.frame.design.formula.response.label

    @property
    def _test(self) -> tuple[float, float]:
        statistic = 2 * float(self.log_lik.max() - self.log_lik[self.powers == 1][0])
        return statistic, float(chisq_upper(statistic, 1))

    @property
    def _advice(self) -> list[Block]:
        if self.rounded == 1:
            return [Paragraph("No transform would do much better, so keep the response as it is.")]
        order = " A negative power reverses the signs of the slopes." * (self.rounded < 0)
        lead = f"A convenient power near the best is {self.rounded:z.2g}.{order} Try:"
        return [Paragraph(lead), Code(self.formula)]

    def _interval(self, voice: Voice) -> str:
        low = f"below {_GRID[0]:.0f}" if math.isnan(self.conf_low) else f"{self.conf_low:z.2f}"
        high = f"above {_GRID[-1]:.0f}" if math.isnan(self.conf_high) else f"{self.conf_high:z.2f}"
        return span_text(voice, low, high, self.level)
