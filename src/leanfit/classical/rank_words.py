"""Sentences about Wilcoxon's tests. Ordered answers have no steps to measure, and get counts."""

from typing import NamedTuple

import numpy as np

from leanfit.classical.result import HypothesisTest, Words
from leanfit.classical.sample_words import (
    centres_sentence,
    estimate_sentence,
    measured,
    median_texts,
    with_figures,
)
from leanfit.classical.samples import Groups
from leanfit.display import number
from leanfit.errors import quoted
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import Normal
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import joined, p_text, sentences
from leanfit.prose.voice import Voice


class Ranked(NamedTuple):
    groups: Groups
    estimate: Measure
    effect: Measure
    mu: float
    level: float

    def topic(self, voice: Voice) -> str:
        groups, mu = self.groups, number(self.mu, 10)
        samples = with_figures(groups.levels, median_texts(voice, groups))
        if len(groups.names) == 1:
            return f"difference between the centre of {samples} and {mu}"
        gap = f"departure from {mu} of the difference" if self.mu else "difference"
        return f"{gap}{f' in {groups.subject}' * bool(groups.response)} between {samples}"

    def medians(self, voice: Voice) -> str:
        groups = self.groups
        subject = measured("median", groups.response)
        return centres_sentence(subject, groups.levels, median_texts(voice, groups))


def signed_words(voice: Voice, told: Ranked, values: Floats, subject: str) -> Words:
    """`values` are those of one sample, or the differences within pairs."""
    groups, mu, level = told.groups, number(told.mu, 10), told.level
    name = f"the Hodges-Lehmann estimate of {subject}"
    name = "its Hodges-Lehmann estimate" if voice.style == "plain" else name
    size = "" if groups.scale else estimate_sentence(voice, name, told.estimate, level)
    if voice.style == "apa":
        return Words(told.topic(voice), size)
    above, below = int((values > told.mu).sum()), int((values < told.mu).sum())
    is_paired, verb = len(groups.names) == 2, "is" if above == 1 else "are"
    what = "differences" if is_paired else "values"
    tally = f"{what}, {above:,} {verb} above {mu} and {below:,} below"
    if is_paired and not told.mu:
        tally = f"pairs, {groups.levels[0]} is higher in {above:,} and lower in {below:,}"
    tally = f"Of the {len(values):,} {tally}."
    effect = f"On a scale from -1 to 1, the effect is {told.effect.named_amount(voice, level)}."
    return Words(
        told.topic(voice), size or tally, sentences(told.medians(voice), size and tally, effect)
    )


def shift_words(voice: Voice, told: Ranked) -> Words:
    groups, level, (first, second) = told.groups, told.level, told.groups.levels
    if voice.style == "apa":
        name = f"the Hodges-Lehmann estimate of the shift ({first} less {second})"
        size = "" if groups.scale else estimate_sentence(voice, name, told.estimate, level)
        return Words(told.topic(voice), size)
    chance = Measure("", *((1 + each) / 2 for each in told.effect[1:]))
    shifted = f", less {number(told.mu, 10)}," if told.mu else ""
    wins = (
        f"A value for {first}{shifted} is higher than one for {second} in "
        f"{chance.share_of(voice, 'pairings', level)}, with ties counting half."
    )
    if groups.scale:
        return Words(told.topic(voice), wins, told.medians(voice))
    subject = quoted([groups.response]) if groups.response else "A value"
    size = f"{subject} is typically {told.estimate.gap(voice, first, second, level)}."
    return Words(told.topic(voice), size, sentences(told.medians(voice), wins))


def rank_figures(result: HypothesisTest, voice: Voice, symbol: str) -> str:
    """The sum of ranks under APA's symbol, with its z where the p-value comes from that."""
    value, reference, z = result.statistic, result.test.reference, ""
    if isinstance(reference, Normal):
        gap, sides = value - reference.mean, result.question.alternative
        toward = {"less": -1, "greater": 1}.get(sides, int(np.sign(gap)))
        z = f"z = {(gap - toward * reference.continuity) / reference.sd:z.2f}"
    effect = result.effect_interval().text(voice, result.level)
    return joined(f"{symbol} = {number(value, 15)}", z, p_text(voice, result.p_value), effect)
