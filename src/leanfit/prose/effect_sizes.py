"""Estimates and effect sizes with their intervals, as each style writes them."""

import math
from typing import NamedTuple

from leanfit.display import percent
from leanfit.errors import quoted
from leanfit.prose.styles import aside, bounded, figure, interval_text, joined, span_text
from leanfit.prose.voice import Voice

# APA's symbols. Those in the first table cannot pass 1, and so lose their leading zero.
_BOUNDED = {
    "eta²": "η²",
    "partial eta²": "ηp²",
    "epsilon²": "ε²",
    "Kendall's W": "W",
    "rank-biserial r": "rank-biserial r",
    "Cramér's V": "V",
    "Pearson's r": "r",
    "Spearman's rho": "rs",
    "Kendall's tau": "τ",
}
_STANDARDISED = {"Cohen's d": "d", "Cohen's w": "w"}
_SYMBOLS = _BOUNDED | _STANDARDISED | {"odds ratio": "OR"}
_BARE_LEVELS = {"yes", "no", "y", "n", "true", "false"}
_STRENGTHS = ((0.9, "very strong"), (0.7, "strong"), (0.4, "moderate"), (0.0, "weak"))


class Measure(NamedTuple):
    """An estimate or an effect size. The name is as it stands in a sentence."""

    name: str = ""
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan

    def value_text(self, voice: Voice) -> str:
        return self._written(voice, self.value)

    def interval_text(self, voice: Voice, level: float) -> str:
        low, high = self.low, self.high
        if not (math.isfinite(low) or math.isfinite(high)):
            return ""
        if math.isfinite(low) and math.isfinite(high) and self.name not in _BOUNDED | _STANDARDISED:
            return interval_text(voice, low, high, level)
        ends = self._written(voice, low), self._written(voice, high)
        if voice.style == "apa" or math.isfinite(high - low):
            return span_text(voice, *ends, level)
        bound = f"at most {ends[1]}" if math.isinf(low) else f"at least {ends[0]}"
        return f"{100 * level:g}% CI {bound}"

    def text(self, voice: Voice, level: float) -> str:
        """`Cohen's d = 0.49, 95% CI -0.02 to 1.01`, or nothing if there is no value."""
        if math.isnan(self.value):
            return ""
        name = _SYMBOLS.get(self.name, self.name) if voice.style == "apa" else self.name
        return joined(f"{name} = {self.value_text(voice)}", self.interval_text(voice, level))

    def amount(self, voice: Voice, level: float) -> str:
        """`3.7 (95% CI -0.171 to 7.57)`, to follow "is"."""
        if voice.style == "apa":
            return joined(self.value_text(voice), self.interval_text(voice, level))
        return self.value_text(voice) + aside(self.interval_text(voice, level))

    def named_amount(self, voice: Voice, level: float) -> str:
        """`0.49 (Cohen's d, 95% CI -0.02 to 1.01)`, to follow "is"."""
        return self.value_text(voice) + aside(self.name, self.interval_text(voice, level))

    def share_of(self, voice: Voice, whole: str, level: float) -> str:
        """`22% of the variation (95% CI 5% to 40%)`."""
        ends = share_text(self.low), share_text(self.high)
        span = "" if math.isnan(self.low) else span_text(voice, *ends, level)
        return f"{share_text(self.value)}{whole and f' of {whole}'}{aside(span)}"

    def flipped(self) -> "Measure":
        """A difference, taken the other way round."""
        return Measure(self.name, -self.value, -self.high, -self.low)

    def inverted(self) -> "Measure":
        """A ratio, taken the other way round."""
        value, high, low = (1 / each if each else math.inf for each in self[1:])
        return Measure(self.name, value, low, high)

    def times(self, voice: Voice, first: str, second: str, level: float, *more: str) -> str:
        """`2.1 times as high for A as for B (95% CI 1.2 to 3.7)`."""
        claim = f"{self.value_text(voice)} times as high for {first} as for {second}"
        return claim + aside(self.interval_text(voice, level), *more)

    def gap(self, voice: Voice, first: str, second: str, level: float, *more: str) -> str:
        """`3.7 higher for A than for B (95% CI 0.17 lower to 7.57 higher)`."""
        low, high = self.low, self.high
        ends = [_sided(voice, end) for end in (low, high)]
        if not (math.isfinite(low) or math.isfinite(high)):
            span = ""
        elif math.isinf(low):
            span = f"at {'least' if high < 0 else 'most'} {ends[1]}"
        elif math.isinf(high):
            span = f"at {'least' if low > 0 else 'most'} {ends[0]}"
        elif low < 0 <= high:
            span = " to ".join(ends)
        else:
            near, far = sorted([abs(low), abs(high)])
            sizes = interval_text(voice, near, far).partition("CI ")[2]
            span = f"{sizes} {'lower' if low < 0 else 'higher'}"
        claim = f"{_sided(voice, self.value)} for {first} than for {second}"
        claim = claim if self.value else f"the same for {first} as for {second}"
        return claim + aside(span and f"{100 * level:g}% CI {span}", *more)

    def _written(self, voice: Voice, value: float) -> str:
        if math.isinf(value):
            return "∞" if value > 0 else "-∞"
        if self.name in _STANDARDISED:
            return f"{value:z.{3 if 0 < abs(value) < 0.005 else 2}f}"
        if self.name in _BOUNDED:
            return bounded(voice, value, 3 if 0 < abs(value) < 0.005 else 2)
        return figure(voice, value, self._digits)

    @property
    def _digits(self) -> int:
        """Enough to tell the value from the ends of its interval."""
        width = self.high - self.low
        if not (0 < width < abs(self.value) < math.inf):
            return 3
        return min(max(3, math.ceil(math.log10(abs(self.value) / width)) + 2), 12)


def share_text(share: float) -> str:
    """A percentage that is not rounded to none or all."""
    if 0 < share < 0.0005 or 0.9995 < share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return percent(share, 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0)


def level_text(factor: str, level: str) -> str:
    """A level in a sentence. One such as `0` or `yes` means nothing without its factor."""
    is_bare = not any(map(str.isalpha, level)) or level.casefold() in _BARE_LEVELS
    return f"{quoted([factor])} = {level}" if factor and is_bare else quoted([level])


def strength_of(r: float) -> str:
    """A rough word for the size of a correlation."""
    return next(word for least, word in _STRENGTHS if round(abs(r), 2) >= least)


def _sided(voice: Voice, value: float) -> str:
    return f"{figure(voice, abs(value))} {'lower' if value < 0 else 'higher'}"
