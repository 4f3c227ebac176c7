"""Sentences about the differences within pairs of levels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from leanfit.display import Block, Bullets, Paragraph
from leanfit.errors import counted
from leanfit.numerics.arrays import Floats, Ints
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.styles import aside, capital, p_text, sentences, statistic_text
from leanfit.prose.voice import Voice

_MOST_TOLD = 10


@dataclass(frozen=True)
class PairWords:
    voice: Voice
    method: str
    subject: str  # such as "mean `yield`"
    levels: Sequence[str]  # as they stand in a sentence
    pairs: tuple[Ints, Ints]
    columns: Mapping[str, Floats]
    alpha: float
    symbol: str
    is_ratio: bool

    def headline(self) -> str:
        """How many pairs differ, and the widest gap."""
        voice, rows, found = self.voice, self._by_size(), self._found()
        if not len(rows):
            return "No pair could be compared."
        if voice.style == "apa":
            tally = self._tally(len(found), len(rows))
            finding = f"the {self.subject} differed significantly in {tally}"
            return f"{capital(self.method)} showed that {finding}."
        widest = found[0] if voice.tests and len(found) else rows[0]
        gap = self._gap(widest)
        if not voice.tests:
            lead = "At the widest gap, the" if len(rows) > 1 else "The"
            return f"{lead} {self.subject} is {gap}."
        tally = self._tally(len(found), len(rows))
        lead = f"At the {100 * self.alpha:g}% level, the {self.subject} clearly differs in {tally}."
        return f"{lead} {'At the widest, it' if len(rows) > 1 else 'It'} is {gap}."

    def details(self) -> list[Block]:
        """The pairs that the headline left out."""
        voice, rows, found = self.voice, self._by_size(), self._found()
        if voice.style == "apa":
            return [Paragraph(text)] if (text := self._apa_pairs()) else []
        if voice.tests:
            rows = np.concatenate([found, rows[~np.isin(rows, found)]])
        items = [f"{capital(self._gap(row))}." for row in rows[1:_MOST_TOLD].tolist()]
        hidden = len(rows) - _MOST_TOLD
        closing = sentences(
            f"`tidy()` has the other {counted(hidden, 'pair')}." if hidden > 0 else "",
            "A pair that was not found to differ may still do so."
            * (voice.tests and len(found) < len(rows)),
        )
        listed: list[Block] = [
            Paragraph(f"In the other pairs, the {self.subject} is:"),
            Bullets(items),
        ]
        return [*listed * bool(items), *[Paragraph(closing)] * bool(closing)]

    def account(self) -> str:
        """The headline and the pairs, as one paragraph in APA style."""
        return sentences(self.headline(), self._apa_pairs())

    def _by_size(self) -> Ints:
        estimate = self.columns["estimate"]
        size = np.abs(np.log(estimate) if self.is_ratio else estimate)
        rows = (-size).argsort(kind="stable")
        return rows[~np.isnan(self.columns["p_value"][rows])]

    def _found(self) -> Ints:
        rows = self._by_size()
        return rows[self.columns["p_value"][rows] <= self.alpha]

    def _tally(self, found: int, total: int) -> str:
        if total == 1:
            return "the one pair" if found else "no pair"
        if found == total:
            return f"all {total:,} pairs"
        return f"{f'{found:,}' if found else 'none'} of the {total:,} pairs"

    def _oriented(self, row: int) -> tuple[Measure, str, str]:
        """A pair with its higher level first."""
        lower, higher = (self.levels[side[row]] for side in self.pairs)
        ends = (float(self.columns[name][row]) for name in ("estimate", "conf_low", "conf_high"))
        measure = Measure("ratio" if self.is_ratio else "difference", *ends)
        if measure.value >= self.is_ratio:
            return measure, higher, lower
        return measure.inverted() if self.is_ratio else measure.flipped(), lower, higher

    def _gap(self, row: int) -> str:
        measure, higher, lower = self._oriented(row)
        tell = measure.times if self.is_ratio else measure.gap
        p = p_text(self.voice, self.columns["p_value"][row])
        return tell(self.voice, higher, lower, 1 - self.alpha, p)

    def _apa_pairs(self) -> str:
        found, p = self._found(), self.columns["p_value"]
        claims = [self._apa_claim(row) for row in found[:_MOST_TOLD].tolist()]
        said = [f"It was higher {'; '.join(claims)}."] if claims else []
        if (hidden := len(found) - _MOST_TOLD) > 0:
            said.append(f"`tidy()` has the other {counted(hidden, 'significant pair')}.")
        if len(rest := p[p > self.alpha]):
            which = f"{'other ' * bool(claims)}{'pair' if len(rest) == 1 else 'pairs'}"
            least = p_text(self.voice, rest.min())
            least = least if len(rest) == 1 else least.replace("=", "≥")
            said.append(f"For the {which}, {least}.")
        return sentences(*said)

    def _apa_claim(self, row: int) -> str:
        voice, p = self.voice, self.columns["p_value"][row]
        measure, higher, lower = self._oriented(row)
        test = p_text(voice, p)
        if self.symbol == "z":
            test = statistic_text(voice, "z", abs(self.columns["statistic"][row]), (), p)
        return f"for {higher} than for {lower}{aside(measure.text(voice, 1 - self.alpha), test)}"
