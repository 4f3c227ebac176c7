"""An analysis of variance with one error. It is a linear fit that shows its ANOVA table."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np

from leanfit.classical.aov_checks import cells_of, design_checks, factors_of
from leanfit.classical.aov_notes import order_notes, overlaps, slope_notes
from leanfit.classical.aov_story import Story
from leanfit.classical.oneway import OneWayTest, oneway_of
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Paragraph, Picture
from leanfit.errors import warn
from leanfit.inference.anova import term_columns, type_notes
from leanfit.inference.study import concern_notes
from leanfit.inference.tables import effect_grids
from leanfit.models.linear import LinearFit
from leanfit.prose.model import textbook_caveat
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WAYS = {1: "one", 2: "two", 3: "three", 4: "four"}
_MOST_SOLVED = 200  # More groups than this are checked from their totals, without coefficients.


def is_one_way(frame: Frame) -> bool:
    """Whether the model is one mean for each group, and nothing more."""
    formula = frame.design.formula
    is_plain = formula.intercept and not formula.offsets and frame.table_weights is None
    return is_plain and len(formula.predictors) == len(frame.design.levels) == 1


@dataclass(frozen=True, eq=False, repr=False)
class AovFit(Story, LinearFit):  # type: ignore[misc]  # `tidy` is another table, without options.
    """Whatever takes a linear fit takes this. `as_lm()` shows the coefficients."""

    type: int = field(default=1, kw_only=True)
    alpha: float = field(default=0.05, kw_only=True)

    @property
    def formula(self) -> str:
        return str(self.frame.design.formula)

    @property
    def title(self) -> str:
        count = len(self.frame.design.levels)
        if count < len(self.frame.design.formula.predictors):
            return "ANCOVA" if count else "ANOVA"
        return f"{_WAYS[count]}-way ANOVA" if count in _WAYS else "ANOVA"

    @cached_property
    def columns(self) -> dict[str, Any]:
        return term_columns(self, self.type)

    @recorded
    def as_lm(self) -> LinearFit:
        """The same fit as `lm` gives it: `tidy()` has coefficients, and `plot()` residuals."""
        return LinearFit(self.frame, self.solution, notes=self.notes, chosen_by=self.chosen_by)

    def with_design_notes(self) -> Self:
        design, notes = self.frame.design, slope_notes(self.frame)
        if self.type > 1:
            notes += type_notes(design, self.type, self.columns["term"])
        elif overlaps(design, self.solution):
            notes += order_notes(design)
        return replace(self, notes=(*self.notes, *notes)) if notes else self

    @recorded
    def update(self, change: str) -> Self:
        plain = super().update(change)
        fit = plain.with_design_notes()
        warn(fit.notes[len(plain.notes) :])
        return fit

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self._alike(LinearFit.assemble(frame, notes))

    def findings(self, order: Any = None) -> list[Finding]:
        if self._test and len(self._test.groups.names) > _MOST_SOLVED:
            return self._test.findings(order)
        return design_checks(self.as_lm(), order, is_one_way(self.frame))

    def check_pictures(self) -> list[Picture]:
        if self._test and len(self._test.groups.names) > _MOST_SOLVED:
            return self._test.check_pictures()
        return self.as_lm().check_pictures()

    def write_up(self) -> str:
        """Sentences to paste into a report."""
        text = self._test.write_up() if self._test else super().write_up()
        return f"{text} {textbook_caveat(self.chosen_by)}" if self.chosen_by else text

    def body(self) -> list[Block]:
        if self.chosen_by:
            caveat = Paragraph(textbook_caveat(self.chosen_by))
            return [*self._opening(), *self._table_blocks(), caveat]
        if not self._test:
            return super().body()
        tables = [*self._table_blocks(), *effect_grids(self.columns)]
        return [*self._opening(), *self._test.details(), *tables, *self._test.stage_blocks()]

    def blocks(self) -> list[Block]:
        return self.body() if self.chosen_by else super().blocks()

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        if self.chosen_by:
            return self.as_lm().headline(voice)
        return self._test.headline(voice) if self._test else super().headline(voice)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        if self.chosen_by:
            return self.as_lm().sentences(voice)
        if not self._test:
            return super().sentences(voice)
        return [*self._test.account(voice), *concern_notes(voice, self.findings())]

    def pictures(self) -> list[Picture]:
        """The groups or their means, or with a covariate the figures of a linear fit."""
        design = self.frame.design
        is_all_factors = design.levels and len(design.levels) == len(design.formula.predictors)
        return super().pictures() if is_all_factors else self.as_lm().pictures()

    def plot(self, kind: str | None = None, *variables: str, **options: Any) -> "Figure":
        """The groups or their means, or else any kind of figure that a linear fit draws."""
        if kind is not None:
            return LinearFit.plot(self, kind, *variables, **options)
        return self._test.plot() if self._test else Story.plot(self)

    def _submodel(self, positions: Sequence[int]) -> Self:
        return self._alike(self.as_lm()._submodel(positions))

    def _alike(self, fit: LinearFit) -> Self:
        alike = AovFit(fit.frame, fit.solution, notes=fit.notes, type=self.type, alpha=self.alpha)
        return cast(Self, alike)

    @cached_property
    def _test(self) -> OneWayTest | None:
        """A one-way design is one test, which is told in full."""
        if not is_one_way(self.frame) or np.isnan(self.columns["p_value"][0]):
            return None
        groups = cells_of(self.frame, factors_of(self.frame), self.frame.response())
        return oneway_of(groups, True, self.alpha)
