"""All that is said of a model's coefficients."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

from leanfit.design import Frame
from leanfit.display import Block, Grid, Paragraph
from leanfit.errors import listing
from leanfit.prose.reading.contrasts import Estimates, Layout
from leanfit.prose.reading.effects import Effects, Story
from leanfit.prose.reading.equations import group_equations
from leanfit.prose.reading.intercept import intercept_words, origin_remark
from leanfit.prose.reading.scales import Scale
from leanfit.prose.reading.tables import MOST_ROWS, clarity, effect_grid
from leanfit.prose.reading.telling import Teller, names_what_is_fixed
from leanfit.prose.styles import sentences
from leanfit.prose.voice import Voice

_MOST_PARAGRAPHS = 8
_MOST_IN_HEADLINE = 3


@dataclass(frozen=True, eq=False)
class Reading:
    """A number inside a smooth is held fixed like any other, but is not itself read."""

    frame: Frame
    estimates: Estimates
    scale: Scale
    voice: Voice

    def equations(self, left_side: str) -> list[Grid]:
        """A table with one for each group, where factors make that clearer."""
        return group_equations(self.effects.layout, self.estimates.values, left_side)

    def blocks(self) -> list[Block]:
        """The intercept, each variable, each interaction, and what the data leave open."""
        text = self.intercept()
        return [*([Paragraph(text)] if text else []), *self.comparisons()]

    def intercept(self) -> str:
        return intercept_words(self.effects, self.scale, self.voice)

    def comparisons(self) -> list[Block]:
        """All but the intercept."""
        effects, blocks = self.effects, list[Block]()
        stories = effects.stories
        if stories and not names_what_is_fixed(effects.layout.variables):
            blocks.append(Paragraph("Each comparison below holds the other predictors fixed."))
        if len(stories) > _MOST_PARAGRAPHS:
            simple = [each for each in stories if self._fits_a_table(each)]
            stories = [each for each in stories if not self._fits_a_table(each)]
            blocks += self._table(simple)
        interactions = effects.interactions
        waiting, told = interactions[:_MOST_PARAGRAPHS], set()
        for story in stories[: 2 * _MOST_PARAGRAPHS]:
            blocks += self._teller.story(story)
            told.add(story.variable)
            for each in [e for e in waiting if told >= {move.variable for move in e[0].moves}]:
                blocks += self._teller.interaction(each)
                waiting.remove(each)
        is_long = len(stories) > 2 * _MOST_PARAGRAPHS or len(interactions) > _MOST_PARAGRAPHS
        constants = listing(each.quoted for each in effects.layout.variables if not each.varies)
        remarks = [
            constants and f"With one value in every row, {constants} can have no estimate.",
            origin_remark(effects.layout) if interactions else "",
            "The other terms are too many to read here: see `tidy()`." if is_long else "",
            self._left_open(),
        ]
        return [*blocks, *(Paragraph(text) for text in remarks if text)]

    def clearest(self, among: Collection[str] | None = None) -> str:
        """A sentence on a randomised variable, or on the one whose effect stands out most.

        `among` names the columns that it may be about.
        """
        stories = [
            each
            for each in self.effects.stories
            if each.known and not each.is_mixed_up
            if among is None or all(name in among for name in each.variable.columns)
        ]
        if not stories:
            return ""
        story = max(
            stories,
            key=lambda each: (
                self._is_randomised(each),
                not each.partners or each.is_at_several_settings,
                max(map(clarity, each.known)),
            ),
        )
        effects, best = story.known, max(story.known, key=clarity)
        if story.partners:
            effects = [each for each in effects if each.moves == best.moves]
        if len(effects) > _MOST_IN_HEADLINE:
            remark = f"That is the clearest of {len(story.known):,} such comparisons."
            return sentences(self._teller.statement([best], is_alone=True), remark)
        statement = self._teller.statement(effects, is_alone=True)
        is_simple = len(self.effects.layout.variables) == len(story.effects) == 1
        return sentences(statement, self._teller.example(best.moves[0]) if is_simple else "")

    @cached_property
    def effects(self) -> Effects:
        return Effects(Layout(self.frame), self.estimates, self.voice.randomised)

    @cached_property
    def _teller(self) -> Teller:
        return Teller(self.effects, self.scale, self.voice)

    def _is_randomised(self, story: Story) -> bool:
        return any(name in self.voice.randomised for name in story.variable.columns)

    def _fits_a_table(self, story: Story) -> bool:
        is_plain = not (story.partners or story.is_mixed_up or self._is_randomised(story))
        return is_plain and len(story.effects) == len(story.known) <= MOST_ROWS // 2

    def _table(self, stories: list[Story]) -> list[Block]:
        if not (effects := [each for story in stories for each in story.effects]):
            return []
        measure = self.scale.ratio or "difference"
        text = f"The table gives the {measure} in {self.scale.subject} that goes with each change."
        if self.scale.ratio:
            text = f"The table gives the factor by which {self.scale.subject} {self.scale.verb} "
            text += "multiplied for each change."
        caption = "Comparisons, one predictor at a time"
        return [Paragraph(text), effect_grid(effects, self.scale, self.voice, caption, 25)]

    def _left_open(self) -> str:
        """Name the lone effects whose intervals run both ways."""
        names = [
            story.variable.quoted
            for story in self.effects.stories
            if len(story.effects) == 1 and math.prod(story.effects[0].contrast.interval) < 0
            if not story.partners
        ]
        if not names:
            return ""
        return sentences(
            f"For {listing(names)}, the data are compatible with a change in either direction.",
            "That is not the same as showing no relation.",
        )


@runtime_checkable
class Readable(Protocol):
    """A fit whose coefficients can be read aloud."""

    def reading(self, voice: Voice) -> Reading: ...
