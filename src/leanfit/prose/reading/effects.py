"""Which comparisons tell a model's story, and their values. No wording is here."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from math import prod
from typing import NamedTuple

import numpy as np

from leanfit.prose.reading.contrasts import Contrast, Estimates, Layout
from leanfit.prose.reading.moves import Move, difference, moves_of
from leanfit.prose.reading.variables import Setting, Variable

MOST_SETTINGS = 12
_MOST_CHANGES = 200
_GRID = 201


class Effect(NamedTuple):
    """What one move does at a setting of its partners. More moves make an interaction."""

    moves: tuple[Move, ...]
    setting: Setting
    contrast: Contrast


class Story(NamedTuple):
    """The effects of one variable."""

    variable: Variable
    partners: list[Variable]
    effects: list[Effect]
    is_cut_short: bool = False  # whether its partners have more settings than these
    is_mixed_up: bool = False  # whether the effects include those of aliased columns

    @property
    def known(self) -> list[Effect]:
        return [each for each in self.effects if each.contrast.exists]

    @property
    def is_at_several_settings(self) -> bool:
        return any(each.setting != self.effects[0].setting for each in self.effects)


@dataclass(frozen=True, eq=False)
class Effects:
    layout: Layout
    estimates: Estimates
    favoured: Collection[str] = ()  # columns whose effects lead any interaction that they are in

    @cached_property
    def stories(self) -> list[Story]:
        """For each variable that varies and is not inside a smooth, the leading ones first."""
        ranked = sorted(self._moves, key=lambda each: not self._leads(each))
        order = {each: place for place, each in enumerate(self.layout.variables)}
        ranked.sort(key=lambda each: min(map(order.__getitem__, [each, *self._partners(each)])))
        return [self._story(each) for each in ranked if self._moves[each]]

    @cached_property
    def interactions(self) -> list[list[Effect]]:
        """For each set of variables that share a term, the differences of their differences."""
        shared = dict.fromkeys(frozenset(each) for each in self.layout.members if len(each) > 1)
        return [
            self._interaction(sorted(members, key=self._rank))
            for members in shared
            if all(self._moves.get(each) for each in members)
        ]

    @cached_property
    def aliased(self) -> list[Variable]:
        """The variables that have no coefficient at all, as the others determine them."""
        if self.estimates.is_estimable is None:
            return []
        design = self.layout.frame.design
        has_error = np.asarray(self.estimates.root.any(axis=0))
        return [
            each
            for each, terms in self.layout.terms_of.items()
            if not has_error[np.subtract(design.columns_of(terms), design.columns.start)].any()
            and has_error.any()
        ]

    def fitted(self, settings: Sequence[Setting]) -> list[Contrast]:
        return self.estimates.contrasts(self.layout.rows(settings))

    def turns(self, variable: Variable, setting: Setting) -> Iterator[tuple[float, bool]]:
        """Where a curve changes direction within the data, and whether each is a peak."""
        grid = np.linspace(*variable.span, _GRID)
        rises = np.sign(np.diff(self._curve(variable, setting, grid.tolist())))
        for place in np.flatnonzero(rises[:-1] * rises[1:] < 0).tolist():
            near = np.linspace(grid[place], grid[place + 2], _GRID).tolist()
            heights = rises[place] * np.array(self._curve(variable, setting, near))
            yield near[int(heights.argmax())], bool(rises[place] > 0)

    def _curve(self, variable: Variable, setting: Setting, values: list[float]) -> list[float]:
        rows = self.layout.rows([{**setting, variable: at} for at in values], variable)
        return list(self.estimates.estimate(rows - rows[0]))

    @cached_property
    def _moves(self) -> dict[Variable, list[Move]]:
        smooths = set(self.layout.frame.design.formula.smooths)
        return {
            each: moves_of(each, self.layout, self._settings(each))
            for each in self.layout.variables
            if each.is_factor or smooths.isdisjoint(each.readers)
        }

    def _partners(self, variable: Variable) -> list[Variable]:
        return self.layout.partners(variable)

    def _settings(self, variable: Variable) -> list[Setting]:
        """Its partners at each of their stops, without the middle ones if there are several."""
        partners = self._partners(variable)
        stops = product(*(_stops(each, len(partners)) for each in partners))
        return [dict(zip(partners, at, strict=True)) for at in islice(stops, MOST_SETTINGS)]

    def _rank(self, variable: Variable) -> tuple[bool, bool, int, int]:
        is_favoured = any(name in self.favoured for name in variable.columns)
        n_moves = len(self._moves.get(variable, ()))
        place = self.layout.variables.index(variable)
        return not is_favoured, variable.is_discrete, n_moves, place

    def _leads(self, variable: Variable) -> bool:
        """One side of an interaction is told in full, as the other would only repeat it."""
        partners = (each for each in self._partners(variable) if self._moves.get(each))
        return all(self._rank(variable) < self._rank(each) for each in partners)

    def _story(self, variable: Variable) -> Story:
        partners = self._partners(variable)
        settings: list[Setting] = [{each: each.typical for each in partners}]
        n_wanted = prod(len(_stops(each, len(partners))) for each in partners)
        if is_leader := self._leads(variable):
            settings = self._settings(variable)
        changes = [((move,), at) for move in self._moves[variable] for at in settings]
        story = Story(variable, partners, self._effects(changes, self.estimates))
        if not story.known and not partners and self.estimates.is_estimable:
            effects = self._effects(changes, replace(self.estimates, is_estimable=None))
            # Only an aliased column's own contrast is exactly zero.
            if effects := [each for each in effects if each.contrast.estimate]:
                return Story(variable, partners, effects, is_mixed_up=True)
        return story._replace(is_cut_short=is_leader and n_wanted > len(settings))

    def _interaction(self, members: Sequence[Variable]) -> list[Effect]:
        """At typical values of any variable that is in a higher interaction with them all."""
        above = (each for each in self.layout.members if set(members) < set(each))
        setting = {each: each.typical for term in above for each in term if each not in members}
        combined = islice(product(*(self._moves[each] for each in members)), _MOST_CHANGES)
        return self._effects([(moves, setting) for moves in combined], self.estimates)

    def _effects(
        self, changes: Sequence[tuple[tuple[Move, ...], Setting]], estimates: Estimates
    ) -> list[Effect]:
        contrasts = estimates.contrasts(difference(self.layout, changes))
        if changes[0][1]:  # Effects at settings are named alike, though one may be a coefficient.
            contrasts = [each._replace(is_coefficient=False) for each in contrasts]
        return [Effect(*change, each) for change, each in zip(changes, contrasts, strict=True)]


def _stops(variable: Variable, n_partners: int) -> list[float]:
    stops = variable.stops
    return stops if variable.is_discrete or n_partners == 1 else [stops[0], stops[-1]]
