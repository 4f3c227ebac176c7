"""Sentences about one mean, or the difference of two."""

from collections.abc import Sequence
from typing import NamedTuple

from leanfit.classical.result import Words
from leanfit.classical.sample_words import centres_sentence, estimate_sentence, with_figures
from leanfit.display import number
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import capital, sentences
from leanfit.prose.voice import Voice


class Means(NamedTuple):
    subject: str  # such as "the mean of `y`"
    levels: Sequence[str]
    texts: Sequence[str]  # the mean, spread and size of each
    estimate: Measure
    effect: Measure
    mu: float
    level: float
    is_paired: bool


def one_mean(voice: Voice, told: Means) -> Words:
    mu, subject = number(told.mu, 10), f"the mean of {told.levels[0]}"
    topic = f"difference between {subject} ({told.texts[0]}) and {mu}"
    if voice.style == "apa":
        return Words(topic, estimate_sentence(voice, "the mean", told.estimate, told.level))
    size = estimate_sentence(voice, "it" if voice.tests else subject, told.estimate, told.level)
    return Words(
        topic,
        size,
        f"The sample has a mean of {told.texts[0]}. Measured in standard deviations, its "
        f"distance from {mu} is {told.effect.named_amount(voice, told.level)}.",
    )


def two_means(voice: Voice, told: Means) -> Words:
    (first, second), estimate, level = told.levels, told.estimate, told.level
    is_ratio, mu = estimate.name.startswith("ratio"), number(told.mu, 10)
    topic = f"departure from {mu} of the difference" if told.mu else "difference"
    topic += f" in {told.subject} between {with_figures(told.levels, told.texts)}"
    if voice.style == "apa":
        name = f"the {estimate.name} ({first} {'over' if is_ratio else 'less'} {second})"
        return Words(topic, estimate_sentence(voice, name, estimate, level))
    tell = estimate.times if is_ratio else estimate.gap
    lead = "It" if voice.tests and not told.mu else capital(told.subject)
    spread = "the paired differences" if told.is_paired else "the values within groups"
    spread += ", on the log scale" * is_ratio
    gap = f"the difference less {mu}" if told.mu else "the difference"
    effect = told.effect.named_amount(voice, level)
    standardised = f"Measured in standard deviations of {spread}, {gap} is {effect}."
    centres = centres_sentence(
        "the geometric mean" if is_ratio else "the mean", told.levels, told.texts
    )
    size = f"{lead} is {tell(voice, first, second, level)}."
    return Words(topic, size, sentences(centres, standardised))
