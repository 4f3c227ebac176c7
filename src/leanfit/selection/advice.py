"""The result of `select`: terms by methods, where they disagree, and the recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Field, Grid, Paragraph, Picture, labels, number
from leanfit.errors import listing, quoted, require_choice
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import Bools, Floats, Ints
from leanfit.prose.styles import p_phrase
from leanfit.prose.voice import Voice
from leanfit.selection.disagreement import disagreement
from leanfit.selection.measures import measure_fields, measure_label, measures
from leanfit.selection.panel import CLOSE, Method, Panel
from leanfit.selection.selection import Selection
from leanfit.selection.trail import Trail, follow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS = 40


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Selection):
    """What each method chose, and the one `model` that is recommended."""

    search: Panel
    picks: Mapping[Method, Bools]
    overall_p: float
    is_noise: bool
    cost: float | None

    @property
    def methods(self) -> dict[str, list[str]]:
        """The terms that each method chose."""
        terms = np.array(self.maximal.terms, dtype=object)
        return {method.name: terms[model].tolist() for method, model in self.picks.items()}

    def tidy(self) -> NativeTable:
        """A row for each term: whether each method kept it, its `votes`, and the recommendation."""
        return self._table(
            {
                "term": self.maximal.terms,
                **{method.name: model for method, model in self.picks.items()},
                "votes": self._votes,
                "recommended": self.included,
            }
        )

    def plot(self) -> "Figure":
        """Terms by methods."""
        from leanfit.charts.comparisons import membership
        from leanfit.charts.style import panels

        shown, columns = self._shown, self._columns
        figure, (axes,) = panels(1, rows_of_text=len(shown))
        names = [self.maximal.terms[position] for position in shown]
        membership(axes, names, list(columns), np.array(list(columns.values())).T[shown])
        return figure

    def pictures(self) -> list[Picture]:
        kept = listing(self.model.terms, most=30) or "no terms"
        alt = f"A grid of terms by methods, marking those that each keeps. The advice is {kept}."
        return [Picture(self.plot(), alt, "A term that every method keeps is the safest choice.")]

    @property
    def title(self) -> str:
        return "Model selection"

    @property
    def starts_full(self) -> bool:
        return False

    def trail(self, method: str) -> Trail:
        """The steps that one of the stepwise methods took, such as `"backward"`."""
        walks = {each.name: (each, walk) for each, walk in self.search.walks.items()}
        chosen, walk = walks[require_choice("method", method, walks)]
        return follow(self.maximal, walk, f"{chosen.label.lower()} search by {chosen.judge}")

    def blocks(self) -> list[Block]:
        tests = self.inference()
        evidence = [tests.grid()] if tests.findings else []
        return [*super().blocks(), *evidence, *self.evidence(tests)]

    def search_blocks(self) -> list[Block]:
        if not self.maximal.terms:
            return [Paragraph(self.story())]
        trail = self.trail(next(iter(self.picks)).name)
        steps = replace(trail.steps.grid(), caption=f"Steps of the {trail.model.chosen_by}")
        verdict = [Paragraph(self._agreement()), Paragraph(self._recommendation())]
        return [*[steps] * (len(trail.rounds) > 1), self._grid(), *verdict]

    def account(self) -> list[Block]:
        """Without the figure, which would repeat the table."""
        return [*self.setting(), *self.search_blocks()]

    def story(self) -> str:
        if not self.maximal.terms:
            return "The model has no terms to choose among."
        if self.is_noise:
            return self._recommendation()
        return f"{self._recommendation()} {self._agreement()}"

    def told(self, voice: Voice) -> list[Block]:
        """In the paragraphs of `search_blocks`, so that a report says each of them once."""
        if not self.maximal.terms or self.is_noise:
            return [Paragraph(self.outcome())]
        advice = self._recommendation() if voice.tests else self.outcome()
        return [Paragraph(advice), Paragraph(self._agreement())]

    def _grid(self) -> Grid:
        terms, shown, columns = np.array(self.maximal.terms, object), self._shown, self._columns
        statistics = measure_fields(self.maximal, self._measures, ["adj_r_squared", "aic", "bic"])
        fields = [labels("Term", [*terms[shown], *(field.header for field in statistics)])]
        for place, (label, model) in enumerate(columns.items()):
            crosses = np.where(model[shown], "X", "").tolist()
            fields.append(Field(label, [*crosses, *(field.cells[place] for field in statistics)]))
        by_judge: dict[str, list[str]] = {}
        for method in self.picks:
            by_judge.setdefault(method.judge, []).append(method.label.lower())
        footnote = " ".join(f"By {judge}: {listing(names)}." for judge, names in by_judge.items())
        if hidden := len(terms) - len(shown):
            footnote += f" No method chose the other {hidden:,} terms."
        return Grid(fields, "Terms that each method keeps", footnote)

    def _agreement(self) -> str:
        return disagreement(self.maximal, np.array(list(self.picks.values())))

    def _recommendation(self) -> str:
        terms = self.model.terms
        model = quoted(terms, most=30) if terms else "the model with no predictors"
        advice = f"Recommended: {model}."
        if self.is_noise and not self.search.keep.all():
            return f"{self._why_noise()} {advice}"
        if self.cost is None and all((each == self.included).all() for each in self.picks.values()):
            return f"{advice} {self._shortfall()}".strip()
        sentences = [advice, self._shortfall(), self._rule(), self._rival_for_prediction()]
        return " ".join(filter(None, sentences))

    def _shortfall(self) -> str:
        """Say so if even the recommended model is not adequate, as `max_terms` can force."""
        p = self.maximal.test_against(self.maximal.score(self.model.terms)).p_value
        if self.search.alpha is None or not p <= self.search.alpha:
            return ""
        return f"It fits clearly worse than the maximal model ({p_phrase(p)}), as do its rivals."

    def _why_noise(self) -> str:
        which = "other predictor" if self.search.keep.any() else "predictor"
        why = "none passes a threshold that allows for their number"
        if self.search.alpha is not None:
            why = f"together they do no better than chance might ({p_phrase(self.overall_p)})"
        return f"No {which} is supported: {why}."

    def _rule(self) -> str:
        pool, merit = "the methods' models", "has the fewest coefficients"
        if self.cost is not None:
            merit = f"costs the least to measure ({number(self.cost)})"
            pool = "the best subsets" if self.search.subsets else pool
        close = f"within {CLOSE:g} of the lowest {measure_label(self.maximal, 'bic')}"
        rule = f"those {close} count as equally good, and this one {merit}."
        if self.search.alpha is None or self._shortfall():
            return f"Of {pool}, {rule}"
        if self.cost is not None:
            return f"Of {pool} that do not fit clearly worse than the maximal model, {rule}"
        if poor := [m.label.lower() for m, model in self.picks.items() if self._is_poor(model)]:
            chosen = f"What {listing(poor)} chose fits clearly worse than the maximal model."
            return f"{chosen} Of the other models, {rule}"
        return f"Of {pool}, {rule}"

    def _is_poor(self, model: Bools) -> bool:
        terms = np.array(self.maximal.terms, dtype=object)[model].tolist()
        p = self.maximal.test_against(self.maximal.score(terms)).p_value
        return self.search.alpha is not None and bool(p <= self.search.alpha)

    def _rival_for_prediction(self) -> str:
        """The rule favours few terms, so say when that is likely to cost accuracy."""
        *of_methods, own = self._measures["aic"]
        gain = own - min(of_methods)
        if not gain > CLOSE:
            return ""
        method = list(self.picks)[int(np.argmin(of_methods))]
        return (
            f"If only prediction matters, the {method.label.lower()} model may do better: its "
            f"{measure_label(self.maximal, 'aic')} is {gain:.1f} lower."
        )

    @cached_property
    def _measures(self) -> dict[str, Floats]:
        """The statistics of each method's model, and last of the recommended one."""
        terms = np.array(self.maximal.terms, dtype=object)
        scores = [self.maximal.score(terms[model]) for model in self._columns.values()]
        return measures(Score.stack(scores), self.maximal)

    @property
    def _votes(self) -> Ints:
        return np.asarray(np.sum(list(self.picks.values()), axis=0))

    @property
    def _columns(self) -> dict[str, Bools]:
        return {
            **{method.label: model for method, model in self.picks.items()},
            "Advice": self.included,
        }

    @property
    def _shown(self) -> list[int]:
        is_long = len(self.included) > _MOST_ROWS
        return [n for n, votes in enumerate(self._votes + self.included) if votes or not is_long]
