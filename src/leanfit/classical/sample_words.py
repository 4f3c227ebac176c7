"""Sentences about samples: their centres, how far apart those lie, and their pictures."""

from collections.abc import Sequence

import numpy as np

from leanfit.classical.matched import Matched
from leanfit.classical.result import Drawing, Words
from leanfit.classical.samples import Groups
from leanfit.display import number
from leanfit.errors import counted, listing, quoted
from leanfit.numerics.arrays import Floats
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import aside, capital, figure, joined, sentences
from leanfit.prose.voice import Voice

_MOST_LISTED = 6


def measured(centre: str, response: str) -> str:
    """Such as "the mean of `y`"."""
    return f"the {centre} of {quoted([response])}" if response else f"the {centre}"


def moment_text(voice: Voice, mean: float, sd: float, n: int, is_logged: bool = False) -> str:
    """`M = 20.66, SD = 6.61, n = 30` in APA, or else `20.66 (SD 6.61, n = 30)`."""
    size = f"n = {n:,}"
    if is_logged:
        centre = figure(voice, np.exp(mean), 4)
        return joined(f"GM = {centre}", size) if voice.style == "apa" else centre + aside(size)
    spread = "" if np.isnan(sd) else figure(voice, sd)
    if voice.style == "apa":
        return joined(f"M = {figure(voice, mean)}", spread and f"SD = {spread}", size)
    # The mean keeps the decimals that its spread needs, however far it is from zero.
    extra = int(np.log10(abs(mean) / sd)) if 0 < sd < abs(mean) else 0
    return number(mean, min(max(4, 3 + extra), 15)) + aside(spread and f"SD {spread}", size)


def moment_texts(voice: Voice, groups: Groups) -> list[str]:
    rows = zip(groups.means, np.sqrt(groups.variances), groups.sizes.tolist(), strict=True)
    return [moment_text(voice, *row, groups.is_logged) for row in rows]


def median_text(voice: Voice, groups: Groups, median: float) -> str:
    """A median of ordered answers is one of their levels, or lies between two."""
    if not groups.scale:
        return figure(voice, median, 4)
    levels = dict.fromkeys(groups.scale[int(end(median)) - 1] for end in (np.floor, np.ceil))
    return "between " * (len(levels) > 1) + quoted(levels)


def median_texts(voice: Voice, groups: Groups) -> list[str]:
    texts = []
    for median, n in zip(groups.medians, groups.sizes.tolist(), strict=True):
        centre, size = median_text(voice, groups, median), f"n = {n:,}"
        texts.append(f"Mdn = {centre}, {size}" if voice.style == "apa" else centre + aside(size))
    return texts


def with_figures(levels: Sequence[str], texts: Sequence[str]) -> str:
    """Each sample with its statistics in brackets, as APA has them."""
    return listing(f"{level} ({text})" for level, text in zip(levels, texts, strict=True))


def centres_sentence(subject: str, levels: Sequence[str], texts: Sequence[str]) -> str:
    each = listing(f"{text} for {level}" for level, text in zip(levels, texts, strict=True))
    return f"{capital(subject)} is {each}."


def estimate_sentence(voice: Voice, name: str, estimate: Measure, level: float) -> str:
    be = "was" if voice.style == "apa" else "is"
    return f"{capital(name)} {be} {estimate.amount(voice, level)}."


def several_words(voice: Voice, groups: Groups, centre: str, share: str) -> Words:
    """Of the "mean", "geometric mean" or "median" of several samples. `share` is their effect."""
    is_ranked, levels = centre == "median", groups.levels
    centres = groups.medians if is_ranked else groups.means
    texts = (median_texts if is_ranked else moment_texts)(voice, groups)
    subject = measured(centre, groups.response)
    low, high = ends = int(centres.argmin()), int(centres.argmax())
    topic = f"difference in {measured('ranks', groups.response) if is_ranked else subject}"
    topic += f" among {groups.collective}"
    is_short = len(levels) <= _MOST_LISTED
    if voice.style == "apa":
        if is_short:
            order = (-centres).argsort(kind="stable").tolist()
            listed = with_figures([levels[n] for n in order], [texts[n] for n in order])
            return Words(topic, "", f"From the highest {centre} down, the order was {listed}.")
        lowest, highest = (with_figures([levels[n]], [texts[n]]) for n in ends)
        return Words(topic, "", f"The {centre} was lowest for {lowest} and highest for {highest}.")
    least, most = (_centre_text(voice, groups, centres[n], is_ranked) for n in ends)
    span = f"runs from {least} for {levels[low]} to {most} for {levels[high]}"
    span = span if centres[low] < centres[high] else f"is {least} in every group"
    lead = "It" if voice.tests and not is_ranked else capital(subject)
    if is_short and len(levels) > 2:
        return Words(
            topic,
            sentences(f"{lead} {span}.", share),
            centres_sentence(f"the {centre}", levels, texts),
        )
    return Words(topic, sentences(f"{lead} {span}.", share))


def share_sentence(voice: Voice, effect: Measure, level: float, whole: str) -> str:
    share = effect.share_of(voice, whole, level)
    return f"The differences account for {share}."


def _centre_text(voice: Voice, groups: Groups, centre: float, is_ranked: bool) -> str:
    if is_ranked:
        return median_text(voice, groups, centre)
    centres = np.exp(groups.means) if groups.is_logged else groups.means
    width = np.ptp(centres)
    extra = int(np.log10(np.abs(centres).max() / width)) if 0 < width < np.abs(centres).max() else 0
    return number(np.exp(centre) if groups.is_logged else centre, min(4 + extra, 15))


def drawing_of(samples: Groups | Matched) -> Drawing:
    """What `samples.draw` shows."""
    groups = samples.groups if isinstance(samples, Matched) else samples
    what = quoted([groups.axis_name]) if groups.response else "the values"
    medians, levels = groups.medians, groups.levels
    low, high = (median_text(Voice(), groups, end) for end in (medians.min(), medians.max()))
    span = f"The median is {low}."
    if low != high:
        lowest, highest = levels[medians.argmin()], levels[medians.argmax()]
        span = f"The median runs from {low} for {lowest} to {high} for {highest}."
    if isinstance(samples, Matched):
        lines = counted(len(samples.matrix), samples.unit)
        return Drawing(
            f"Lines that join {what} within each of {lines}. {span}",
            f"Each thin line is one {samples.unit}. The thick line joins the medians.",
        )
    by = f" by `{groups.factor_name}`" if groups.factor else f" of {quoted(groups.names)}"
    return Drawing(
        f"A box plot of {what}{by}. {span}",
        f"{capital(what)}{by}. A box spans the middle half, with a line at the median.",
    )


def histogram_drawing(values: Floats, what: str, mark: str = "") -> Drawing:
    """What `charts.distributions.histogram` shows."""
    return Drawing(
        f"A histogram of {what}, from {number(values.min())} to {number(values.max())}, with a "
        f"median of {number(np.median(values))}.",
        sentences(f"{capital(what)}, with the normal curve of the same mean and spread.", mark),
    )
