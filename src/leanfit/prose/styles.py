"""Numbers, intervals and tests, written as each style writes them."""

import math
from collections.abc import Sequence

from leanfit.display import number
from leanfit.prose.voice import Voice

_APA_SYMBOLS = {"chi-square": "χ²", "chi-squared": "χ²"}


def p_phrase(p: float) -> str:
    """A p-value as it stands in a plain sentence."""
    return "p < 0.0001" if p < 1e-4 else f"p = {p:.4f}" if p < 0.1 else f"p = {p:.2f}"


def figure(voice: Voice, value: float, digits: int = 3) -> str:
    """A number. APA has two decimals, or more where those would leave under two digits."""
    if voice.style != "apa" or not math.isfinite(value) or not 0.1 <= abs(value) < 1e12:
        return "0.00" if voice.style == "apa" and not value else number(value, digits)
    whole_digits = math.floor(math.log10(abs(value))) + 1
    return f"{value:.{max(2, digits - whole_digits) if digits > 3 else 2}f}"


def bounded(voice: Voice, value: float, decimals: int = 2) -> str:
    """A number that cannot pass 1, such as r or R². APA drops its leading zero."""
    while decimals < 6 and abs(value) < 1 and abs(round(value, decimals)) == 1:
        decimals += 1
    text = f"{value:z.{decimals}f}"
    return text.replace("0.", ".", 1) if voice.style == "apa" and abs(value) < 1 else text


def p_text(voice: Voice, p: float) -> str:
    """`p = 0.0312`, or in APA `p = .031`. Nothing where the style has no tests."""
    if not voice.tests or math.isnan(p):
        return ""
    if voice.style != "apa":
        return p_phrase(p)
    if p < 0.001 or p > 0.999:
        return "p < .001" if p < 0.001 else "p > .999"
    return f"p = {bounded(voice, p, 3)}"


def statistic_text(
    voice: Voice, name: str, statistic: float, df: Sequence[float], p: float, n: int | None = None
) -> str:
    """`F = 254.97 on 2 and 28 df, p < 0.0001`, or in APA `F(2, 28) = 254.97, p < .001`.

    Nothing where the style has no tests. APA gives a chi-square its sample size, `n`.
    """
    if not voice.tests or math.isnan(statistic):
        return ""
    counts = [f"{d:.0f}" if d == round(d) else f"{d:.2f}" for d in df if math.isfinite(d)]
    value = f"{statistic:z.2f}" if abs(statistic) < 1e12 else number(statistic)
    if voice.style == "apa":
        symbol = _APA_SYMBOLS.get(name.casefold(), name)
        inside = ", ".join([*counts, *([f"N = {n}"] if n and symbol == "χ²" else [])])
        text = f"{symbol}({inside}) = {value}" if inside else f"{symbol} = {value}"
    else:
        text = f"{name} = {value}" + (f" on {' and '.join(counts)} df" if counts else "")
    return joined(text, p_text(voice, p))


def interval_text(
    voice: Voice, low: float, high: float, level: float = 0.95, digits: int = 3, unit: str = ""
) -> str:
    """`95% CI 4.17 to 5.25`, or in APA `95% CI [4.17, 5.25]`. Nothing if an end is missing."""
    if math.isnan(low) or math.isnan(high):
        return ""
    while digits < 12 and low < high and figure(voice, low, digits) == figure(voice, high, digits):
        digits += 1
    ends = [figure(voice, end, digits) + unit for end in (low, high)]
    return span_text(voice, ends[0], ends[1], level)


def span_text(voice: Voice, low: str, high: str, level: float = 0.95) -> str:
    """An interval whose ends are already written, as by `bounded`."""
    span = f"[{low}, {high}]" if voice.style == "apa" else f"{low} to {high}"
    return f"{100 * level:g}% CI {span}"


def joined(*parts: str) -> str:
    """The parts that are not empty, with commas between."""
    return ", ".join(filter(None, parts))


def aside(*parts: str) -> str:
    """The parts in brackets, after a space, or nothing if all are empty."""
    return f" ({text})" if (text := joined(*parts)) else ""


def sentences(*parts: str) -> str:
    """The parts that are not empty, with spaces between."""
    return " ".join(filter(None, parts))


def capital(text: str) -> str:
    """With a first capital, and any others kept."""
    return text[:1].upper() + text[1:]
