"""The sentences for each variable and each interaction."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from leanfit.display import Block, Paragraph, number
from leanfit.errors import listing, quoted
from leanfit.prose.reading.effects import MOST_SETTINGS, Effect, Effects, Story
from leanfit.prose.reading.moves import Move
from leanfit.prose.reading.scales import Scale
from leanfit.prose.reading.tables import effect_grid
from leanfit.prose.reading.variables import Variable, spoken
from leanfit.prose.styles import capital, sentences
from leanfit.prose.voice import Voice

MOST_SPOKEN = 4
_MOST_NAMED_FIXED = 2


@dataclass(frozen=True, eq=False)
class Teller:
    effects: Effects
    scale: Scale
    voice: Voice

    def story(self, story: Story) -> list[Block]:
        """A paragraph on one variable, with a table if it has many effects."""
        known, name, subject = story.known, story.variable.quoted, self.scale.subject
        if story.variable in self.effects.aliased:
            text = f"In these rows {name} is fixed by the other predictors, so it has no estimate."
            return [Paragraph(text)]
        if not known:
            return [Paragraph(f"These rows give no estimate for {name} by itself.")]
        opening, closing = self._opening(story), sentences(*self._remarks(story))
        n_moves = len({each.moves for each in known})
        if len(known) <= MOST_SPOKEN and n_moves in (1, len(known)):
            return [Paragraph(sentences(opening, self.statement(known), closing))]
        lead = f"the table compares {subject} between values of {name}"
        if self._is_causal(story.variable):
            lead = f"the table estimates what changing {name} does to {subject}"
        text = sentences(opening, capital(f"{self._held(known[0])}{lead}."), closing)
        caption = f"Comparisons by {story.variable.name}"
        return [Paragraph(text), effect_grid(known, self.scale, self.voice, caption)]

    def statement(self, effects: Sequence[Effect], is_alone: bool = False) -> str:
        """One move at a few settings, or a few moves at one. `is_alone` if no lead precedes it."""
        first, subject = effects[0], self.scale.subject
        move, held = first.moves[0], self._held(first, is_alone)
        sizes = [self.scale.change(self.voice, each.contrast) for each in effects]
        is_causal = self._is_causal(move.variable)
        if len({each.moves for each in effects}) > 1:
            return capital(held + self._several_moves(effects, sizes, is_causal))
        if first.setting:
            pairs = zip(sizes, effects, strict=True)
            sizes = [f"{size} when {spoken(each.setting)}" for size, each in pairs]
        if is_causal:
            action = move.action[0].lower() + move.action[1:]
            return capital(f"{held}{action} is estimated to make {subject} {_listed(sizes)}.")
        claim = f"{subject} {self.scale.verb}"
        if first.setting:
            return capital(f"{held}{move.phrase}, {claim} {_listed(sizes)}.")
        return capital(f"{held}{claim} {sizes[0]} {move.phrase}.")

    def interaction(self, effects: Sequence[Effect]) -> list[Block]:
        """What the coefficients of an interaction measure."""
        if not (known := [each for each in effects if each.contrast.exists]):
            return []
        moves, setting = known[0].moves, known[0].setting
        *inner, last = (move.variable.quoted for move in moves)
        title = f"The interaction of {listing([*inner, last])}"
        when = f" when {spoken(setting)}" if setting else ""
        if len(known) > MOST_SPOKEN or len({each.moves[:-1] for each in known}) > 1:
            what = f"comparisons by {inner[0]} differ"
            if len(inner) > 1:
                what = f"interaction of {listing(inner)} itself differs"
            caption = f"Interaction of {listing(move.variable.name for move in moves)}"
            text = f"{title} measures how much the {what} with {last}{when}."
            return [Paragraph(text), effect_grid(known, self.scale, self.voice, caption)]
        noun = self._noun(moves[0]) if len(inner) == 1 else f"the interaction of {listing(inner)}"
        scale = self.scale.of_differences()
        sizes = [
            f"{scale.change(self.voice, each.contrast)} {each.moves[-1].phrase}" for each in known
        ]
        return [Paragraph(f"{title}{when}: {noun} is {_listed(sizes)}.")]

    def _several_moves(self, effects: Sequence[Effect], sizes: list[str], is_causal: bool) -> str:
        first, subject = effects[0], self.scale.subject
        variable, moves = first.moves[0].variable, [each.moves[0] for each in effects]
        when = f"when {spoken(first.setting)}, " if first.setting else ""
        claim = f"{subject} {self.scale.verb}"
        if is_causal:
            claim = f"changing {variable.quoted} is estimated to make {subject}"
        if moves[0].shape == "curved":
            ends = [f"at {variable.say(m.end)} than at {variable.say(m.start)}" for m in moves]
            if any("times as" in size for size in sizes) or is_causal:
                ends = [f"from {variable.say(m.start)} to {variable.say(m.end)}" for m in moves]
                ends[0] = ends[0] if is_causal else f"as {variable.quoted} goes {ends[0]}"
            else:
                ends[0] = moves[0].phrase
            return f"{when}{claim} {_listed(list(map(' '.join, zip(sizes, ends, strict=True))))}."
        names = [variable.quoted, *["it"] * (len(moves) - 1)]
        gaps = [
            f"{size} where {name} is {variable.say(move.end)}"
            for size, name, move in zip(sizes, names, moves, strict=True)
        ]
        baseline = variable.say(moves[0].start)
        return f"{when}{claim} {_listed(gaps)}, compared with the baseline, {baseline}."

    def _opening(self, story: Story) -> str:
        name, shape = story.variable.quoted, story.known[0].moves[0].shape
        curve = _curve_remark(story.variable) if shape == "curved" else ""
        if not story.is_at_several_settings:
            return curve
        what = {"level": "comparison by", "curved": "curve in"}.get(shape, "slope on")
        partners = listing(each.quoted for each in story.partners)
        return sentences(curve, f"In this model, the {what} {name} depends on {partners}.")

    def _remarks(self, story: Story) -> Iterator[str]:
        known, variable = story.known, story.variable
        move = known[0].moves[0]
        if story.is_mixed_up:
            aliased = listing(each.quoted for each in self.effects.aliased) or "the aliased columns"
            yield (
                f"In these rows {variable.quoted} cannot change without {aliased}, so that figure "
                "belongs to them jointly."
            )
            return
        if move.shape == "curved" and not story.partners and not variable.is_cut:
            yield self._turns(variable)
        if len(story.effects) == 1 and not story.partners:
            yield self._elasticity(known[0]) if move.shape == "log" else ""
            yield self.example(move)
        if n_unknown := len(story.effects) - len(known):
            other = "One other comparison has" if n_unknown == 1 else f"{n_unknown:,} others have"
            yield f"{other} no estimate in these rows."
        if story.is_cut_short:
            partners = listing(each.quoted for each in story.partners)
            yield f"Only the first {MOST_SETTINGS} settings of {partners} are compared."

    def _turns(self, variable: Variable) -> str:
        turns = list(self.effects.turns(variable, {}))
        if not turns:
            return ""
        places = listing(
            f"a {'peak' if is_peak else 'trough'} near {variable.say(at, 3)}"
            for at, is_peak in turns
        )
        return f"Within the data, the curve has {places}."

    def _elasticity(self, effect: Effect) -> str:
        if not self.scale.ratio or self.scale.ratio == "odds ratio":
            return ""
        move = effect.moves[0]
        power = self.scale.factor * effect.contrast.estimate / math.log(move.end / move.start)
        return (
            f"This is a power law with exponent {number(power, 3)}: a rise of 1% in "
            f"{move.variable.quoted} goes with a {'fall' if power < 0 else 'rise'} of about "
            f"{number(abs(power), 3)}%."
        )

    def example(self, move: Move) -> str:
        """The same change in the user's own units, where the model's are hard to picture."""
        if not self.scale.is_indirect:
            return ""
        variable = move.variable
        start, end = move.start, move.end
        if move.shape != "level":
            start, end = variable.stops[0], variable.stops[-1]
        fitted = self.effects.fitted([{variable: start}, {variable: end}])
        before, after = (self.scale.level(self.voice, each.estimate) for each in fitted)
        if not (before and after):
            return ""
        case = "In the reference case, " if len(self.effects.layout.variables) > 1 else ""
        return capital(
            f"{case}{self.scale.quantity} is {before} where {variable.quoted} is "
            f"{variable.say(start)}, and {after} where it is {variable.say(end)}."
        )

    def _noun(self, move: Move) -> str:
        """The name of a move's effect."""
        variable, kind = move.variable, self.scale.ratio or "change"
        if move.shape in ("straight", "log"):
            return f"the {kind} {move.phrase}"
        old, new = variable.say(move.start), variable.say(move.end)
        return f"the {kind} as {variable.quoted} goes from {old} to {new}"

    def _held(self, effect: Effect, is_alone: bool = False) -> str:
        """What stays fixed, where it is short to say. Else the lead of the list says it once."""
        variables = self.effects.layout.variables
        named = {effect.moves[0].variable, *effect.setting, *self.effects.aliased}
        if not (others := [each.quoted for each in variables if each not in named]):
            return ""
        if names_what_is_fixed(variables):
            return f"with {listing(others)} held fixed, "
        return "with the other predictors held fixed, " if is_alone else ""

    def _is_causal(self, variable: Variable) -> bool:
        return all(name in self.voice.randomised for name in variable.columns)


def _curve_remark(variable: Variable) -> str:
    readers, design = variable.readers, variable.frame.design
    lead = f"The model is not a straight line in {variable.quoted}"
    if len(readers) > 1 or readers[0].label in design.widths:
        return f"{lead}: the coefficients of {quoted(readers)} work together, and none is a slope."
    return f"{lead}: its coefficient is the change for each unit of {quoted(readers)}."


def names_what_is_fixed(variables: Sequence[Variable]) -> bool:
    return len(variables) <= _MOST_NAMED_FIXED + 1


def _listed(items: Sequence[str]) -> str:
    """Long items, which may have an "and" of their own."""
    if len(items) < 2:
        return "".join(items)
    mark = ";" if any(" and " in item for item in items) else ","
    return f"{f'{mark} '.join(items[:-1])}{mark} and {items[-1]}"
