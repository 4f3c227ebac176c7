"""What the linear predictor stands for, and how a change in it is spoken of."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from leanfit.design import Frame
from leanfit.design.transforms import Scaling
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.formula.syntax import Call, Constant, Node, unbracket
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.links import LINKS
from leanfit.prose.reading.contrasts import Contrast
from leanfit.prose.reading.variables import name_of
from leanfit.prose.styles import aside, figure, interval_text, p_text, span_text, statistic_text
from leanfit.prose.voice import Voice

_LOG_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0, "log1p": math.e}
_SYMBOLS = {"odds ratio": "OR", "rate ratio": "IRR", "risk ratio": "RR"}


@dataclass(frozen=True)
class Scale:
    subject: str  # what a coefficient changes: "the odds of `low` being 1"
    quantity: str  # what a fitted value is, in the user's units: "the chance of `low` being 1"
    back: Callable[[Floats], Floats]  # from the linear predictor to that quantity
    ratio: str = ""  # its name, where changes multiply
    factor: float = 1.0  # from the linear predictor to the subject, or to its natural logarithm
    is_chance: bool = False

    @property
    def verb(self) -> str:
        return "are" if self.ratio == "odds ratio" else "is"

    @property
    def is_indirect(self) -> bool:
        """Whether a change in the subject needs an example in the quantity to make it plain."""
        return self.subject != self.quantity

    def of_differences(self) -> "Scale":
        """For an interaction, whose ratio compares two ratios."""
        return replace(self, ratio="ratio") if self.ratio else self

    @quiet
    def shown(self, linear: float) -> float:
        """A change as a difference in the subject, or as a ratio."""
        return float(np.exp(self.factor * linear)) if self.ratio else self.factor * linear

    def change(self, voice: Voice, contrast: Contrast) -> str:
        """Such as "3.2 lower (95% CI 1.1 to 5.3 lower, p = 0.0030)"."""
        size = self._size(voice, contrast.estimate)
        if voice.style == "apa" or self.ratio:
            return size + self._details(voice, contrast, is_said="times" in size)
        return size + aside(self._worded_interval(voice, contrast), self._test(voice, contrast))

    def _details(self, voice: Voice, contrast: Contrast, is_said: bool) -> str:
        """The signed estimate or the ratio, its interval and its test, in brackets."""
        value, span = self.cells(voice, contrast)
        is_named = self.ratio and (not is_said or (span and self.ratio in _SYMBOLS))
        named = f"{self.ratio} {value}" if is_named else ""
        if voice.style == "apa" and (span or self.ratio):
            plain = "b" if contrast.is_coefficient and self.factor == 1 else "difference"
            named = f"{_SYMBOLS.get(self.ratio, self.ratio or plain)} = {value}"
        return aside(named, span, self._test(voice, contrast))

    def cells(self, voice: Voice, contrast: Contrast) -> tuple[str, str]:
        """The signed estimate or the ratio, and its interval."""
        digits, (low, high) = self._digits(contrast.estimate), map(self.shown, contrast.interval)
        value = figure(voice, self.shown(contrast.estimate), digits)
        return value, interval_text(voice, low, high, digits=digits)

    @quiet
    def level(self, voice: Voice, linear: float) -> str:
        """A fitted value in the user's units, or nothing if the linear predictor has none."""
        value = float(self.back(np.array(linear)))
        if not self.is_chance:
            return figure(voice, value, 4) if math.isfinite(value) else ""
        if not 0 <= value <= 1:
            return ""
        if not 1e-4 <= value <= 0.9995:
            return "under 0.01%" if value < 0.5 else "over 99.9%"
        return f"{number(100 * value, 3)}%"

    @quiet
    def fitted(self, voice: Voice, contrast: Contrast) -> str:
        """A fitted value with its interval, where the interval can be carried back."""
        linear = np.array([contrast.interval[0], contrast.estimate, contrast.interval[1]])
        steps = np.diff(self.back(linear))
        low, value, high = (self.level(voice, at) for at in linear[:: -1 if steps[0] < 0 else 1])
        has_interval = low and high and low != high and steps[0] * steps[1] > 0
        return value and value + aside(span_text(voice, low, high) if has_interval else "")

    def _digits(self, linear: float) -> int:
        """A ratio near 1 needs more digits to show how far from 1 it is."""
        if not self.ratio or not linear:
            return 3
        return 3 + int(np.clip(-math.log10(abs(self.factor * linear)), 0, 8))

    def _size(self, voice: Voice, linear: float) -> str:
        value, way = self.shown(linear), "lower" if linear < 0 else "higher"
        if not self.ratio:
            return f"{figure(voice, abs(value))} {way}" if value else "the same"
        if not 0.01 <= value < 2:
            return f"{figure(voice, value)} times as high"
        return f"{number(100 * abs(value - 1), 3)}% {way}" if linear else "the same"

    def _worded_interval(self, voice: Voice, contrast: Contrast) -> str:
        low, high = map(self.shown, contrast.interval)
        if low < 0 < high:
            return f"95% CI {figure(voice, -low)} lower to {figure(voice, high)} higher"
        if high <= 0:
            return f"{interval_text(voice, -high, -low)} lower"
        return interval_text(voice, low, high)

    def _test(self, voice: Voice, contrast: Contrast) -> str:
        if not contrast.std_error > 0:
            return ""
        if voice.style != "apa":
            return p_text(voice, contrast.p_value)
        name = "z" if math.isinf(contrast.df) else "t"
        return statistic_text(voice, name, contrast.statistic, [contrast.df], contrast.p_value)


def scale_of(frame: Frame, link: str = "identity", event: str = "", counts: bool = False) -> Scale:
    """The scale of a model with this link.

    Args:
        frame: Its response and offsets are read.
        link: The link's name.
        event: What a binomial model gives the chance of, such as "`low` being 1".
        counts: Whether the response is a count, whose ratios are rate ratios.
    """
    formula = frame.design.formula
    if link == "identity":
        scale = _transformed(frame, formula.response)
    else:
        mean = f"the chance of {event}" if event else f"the mean of {_named(formula.response)}"
        subject, ratio = f"the {link} of {mean}", ""
        if link == "logit":
            subject, ratio = f"the odds of {event}", "odds ratio"
        elif link == "log":
            subject, ratio = mean, "risk ratio" if event else "rate ratio" if counts else "ratio"
        elif link in ("sqrt", "inverse"):
            subject = f"the {'square root' if link == 'sqrt' else 'reciprocal'} of {mean}"
        scale = Scale(subject, mean, LINKS[link].mean, ratio, is_chance=bool(event))
    return _net_of_offsets(scale, frame) if formula.offsets else scale


def _transformed(frame: Frame, response: Node) -> Scale:
    """Undo what the formula did to the response, where that can be done."""
    mean = f"the mean of {_named(response)}"
    if not isinstance(response, Call) or not response.arguments:
        return Scale(mean, mean, np.asarray)
    inner = _named(response.arguments[0])
    if base := _log_base(response):
        if response.function == "log1p":
            inner = quoted([f"{response.arguments[0]} + 1"])
        mean = f"the geometric mean of {inner}"
        return Scale(mean, mean, lambda linear: base**linear, "ratio", math.log(base))
    if isinstance(scaling := frame.design.learned.get(response.label), Scaling):
        mean, spread = f"the mean of {inner}", scaling.spread
        return Scale(mean, mean, lambda linear: scaling.centre + spread * linear, factor=spread)
    if response.function in ("sqrt", "logit"):
        return Scale(mean, f"the typical value of {inner}", LINKS[response.function].mean)
    return Scale(mean, mean, np.asarray)


def _log_base(node: Node) -> float:
    """The base of a logarithm, or 0 for anything else."""
    if not isinstance(node, Call) or node.function not in _LOG_BASES:
        return 0.0
    match node.children[1:]:
        case ():
            return _LOG_BASES[node.function]
        case (Constant(float(base)),) if base > 1:
            return base
    return 0.0


def _net_of_offsets(scale: Scale, frame: Frame) -> Scale:
    """No contrast counts the offset, so say what is left without it."""
    offsets = [offset.children[0] for offset in frame.design.formula.offsets]
    first = offsets[0]
    is_exposure = isinstance(first, Call) and first.function == "log" and len(first.children) == 1
    if is_exposure and len(offsets) == 1 and scale.ratio and not scale.is_chance:
        rate = f"{scale.subject} per unit of {_named(first.children[0])}"
        if scale.ratio == "rate ratio":
            rate = rate.replace("the mean", "the rate", 1)
        if scale.factor == 1:
            return replace(scale, subject=rate, quantity=rate)
    net = f" (before the offset {quoted(offsets)})"
    return replace(scale, subject=scale.subject + net, quantity=scale.quantity + net)


def _named(node: Node) -> str:
    return quoted([name_of(unbracket(node))])
