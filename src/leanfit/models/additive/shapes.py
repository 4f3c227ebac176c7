"""Each curve's shape in words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from leanfit.display import number
from leanfit.errors import listing, quoted
from leanfit.kernels.scores import Test
from leanfit.kernels.turns import Stretch, stretches
from leanfit.models.additive.partial import Partial
from leanfit.numerics.arrays import Floats
from leanfit.prose.reading import Scale
from leanfit.prose.reading.contrasts import Contrast
from leanfit.prose.reading.variables import Variable
from leanfit.prose.styles import aside, capital, sentences, statistic_text
from leanfit.prose.turns import course_words, manner_words
from leanfit.prose.voice import Voice

_STEPS, _MOST_POINTS = 201, 2_000
_STRAIGHT = 0.05  # df beyond a line's


@dataclass(frozen=True, eq=False)
class Shape:
    """What is said of one curve."""

    partial: Partial
    edf: float
    test: Test
    model_scale: Scale
    voice: Voice
    shows_errors: bool
    is_shared: bool  # whether other terms also change with its variables

    @property
    def is_clear(self) -> bool:
        """An exact fit has no test, and needs none."""
        return not self.test.p_value >= 0.05 and bool(self.partial.coefficients.any())

    def paragraph(self) -> str:
        return sentences(self.statement(), self._comparison(), self._support())

    def statement(self) -> str:
        """The shape, in one sentence."""
        names, subject = listing(each.quoted for each in self._variables), self._scale.subject
        if not self._changes:
            text = f"the data show no clear change in {subject} with {names}."
        elif len(self._variables) > 1:
            low, high = (self._place(point) for point in self._ends.T)
            text = f"{subject} {self._scale.verb} highest where {high}, and lowest where {low}."
        else:
            text = f"as {names} increases, {subject} {self._course()}."
        curve = self.partial.curve
        if curve.level is not None and not self.is_shared:
            text = f"where {quoted([curve.smooth.request.by])} is {quoted([curve.level])}, {text}"
        return capital(text)

    def _course(self) -> str:
        found, heights, manner = self._stretches, self._heights, None
        if len(found) == 1:
            is_ratio = bool(self._scale.ratio)
            manner = "steadily" if self._is_straight else manner_words(found[0], heights, is_ratio)
        ending = "s" * (self._scale.verb == "is")
        return course_words(
            found, heights, lambda n: self._say(0, self._grid[0, n]), ending, manner
        )

    def _comparison(self) -> str:
        """Points picked for their height get no interval: it would not allow for the picking."""
        is_picked = len(self._variables) > 1 or (self._changes and self._has_turns)
        stops = np.array([self._variables[0].stops])[:, [0, -1]]
        if is_picked and not self._changes:
            return ""
        points = self._ends if is_picked else stops
        (size,), (error,) = self.partial.combining(np.diff(self.partial.columns(points)))
        error = error if self.shows_errors and not is_picked else np.nan
        change = self._scale.change(self.voice, _Untested(size, error, self.partial.df, False, 0.0))
        opening = "They are" if self._scale.verb == "are" else "It is"
        if is_picked:
            return f"{opening} {change} at the highest point than at the lowest."
        low, high = (self._variables[0].say(at) for at in stops[0])
        return f"{opening} {change} where {self._variables[0].quoted} is {high} than at {low}."

    def _support(self) -> str:
        name, df = "F", [self.test.df, self.partial.df]
        if np.isinf(self.partial.df):
            name = "chi-square"
        test = statistic_text(self.voice, name, self.test.statistic, df, self.test.p_value)
        kind = "curve" if len(self._variables) == 1 else "surface"
        text = f"The {kind} uses {number(self.edf, 3)} effective df"
        if self._is_straight:
            text = f"The smoothing leaves {'a straight line' if kind == 'curve' else 'no bend'}"
        if not (test and self.shows_errors):
            return f"{text}."
        if self.voice.style == "apa":
            verdict = "was" if self.is_clear else "was not"
            return f"{text}. The term {verdict} statistically significant, {test}."
        verdict = "would seldom" if self.is_clear else "could"
        size = "so much change" if self.partial.curve.multiplier is None else "slopes so far from 0"
        return f"{text}, and chance alone {verdict} give {size}{aside(test)}."

    @cached_property
    def _scale(self) -> Scale:
        curve = self.partial.curve
        if self.is_shared:
            subject = f"the term {quoted([curve.name])}"
        elif curve.multiplier is not None:
            subject = f"the slope of {quoted([curve.multiplier])}"
        else:
            return self.model_scale
        return Scale(subject, subject, np.asarray)

    @cached_property
    def _variables(self) -> list[Variable]:
        frame = self.partial.frame.taking(self.partial.rows)
        return [Variable(node, (), frame) for node in self.partial.curve.variables]

    @cached_property
    def _grid(self) -> Floats:
        """A surface is read only where there are rows."""
        points = self.partial.points
        if len(points) == 1:
            return self.partial.grid(_STEPS)
        return points[:, :: -(-points.shape[1] // _MOST_POINTS)]

    @cached_property
    def _heights(self) -> Floats:
        return self.partial.at(self._grid)[0]

    @cached_property
    def _stretches(self) -> list[Stretch]:
        spread = np.nan_to_num(self.partial.root @ self.partial.columns(self._grid))
        return stretches(
            self._heights, lambda a, b: float(np.linalg.norm(spread[:, a] - spread[:, b]))
        )

    @cached_property
    def _ends(self) -> Floats:
        """The lowest point and the highest. On a curve, they are ends of clear stretches."""
        places = np.arange(len(self._heights))
        if len(self._variables) == 1:
            places = np.array([end for s in self._stretches if s.direction for end in s[:2]])
        heights = self._heights[places]
        return self._grid[:, places[[heights.argmin(), heights.argmax()]]]

    @cached_property
    def _changes(self) -> bool:
        """A varying slope is tested against zero, so it can be clear and yet constant."""
        if self.partial.curve.multiplier is None or not self.is_clear:
            return self.is_clear
        (size,), (error,) = self.partial.combining(np.diff(self.partial.columns(self._ends)))
        return not abs(size) < 2 * error

    @property
    def _has_turns(self) -> bool:
        return sum(bool(each.direction) for each in self._stretches) > 1

    @property
    def _is_straight(self) -> bool:
        return self.edf < self.partial.curve.smooth.n_free + _STRAIGHT

    def _place(self, point: Floats) -> str:
        return listing(
            f"{each.quoted} is near {self._say(place, at)}"
            for place, (each, at) in enumerate(zip(self._variables, point, strict=True))
        )

    def _say(self, variable: int, value: float) -> str:
        """Rounded to about a hundredth of the range, as no turn is known more closely."""
        width = float(np.ptp(self.partial.points[variable])) or 1.0
        return self._variables[variable].say(round(value, 1 - int(np.floor(np.log10(width / 2)))))


class _Untested(Contrast):
    """The curve has a test of its own."""

    @property
    def statistic(self) -> float:
        return np.nan
