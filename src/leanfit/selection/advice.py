"""The result of `select`: terms by methods, where they disagree, and the recommendation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.display import Block, Field, Grid, Note, Paragraph, labels, number
from leanfit.errors import listing, quoted, require_choice
from leanfit.kernels.scores import Score
from leanfit.numerics.arrays import Bools
from leanfit.prose.model import p_phrase
from leanfit.selection.hypotheses import CORRELATED
from leanfit.selection.measures import measure_fields, measure_label, measures
from leanfit.selection.selection import Selection
from leanfit.selection.trail import Trail, follow

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from leanfit.selection.recommend import Panel

# Models this near in BIC are equally adequate: Kass and Raftery's "not worth more than a mention".
ADEQUATE = 2.0
_MOST_PAIRS = 4
_MOST_ROWS = 40


class Method(NamedTuple):
    name: str
    label: str
    judge: str


@dataclass(frozen=True, eq=False, repr=False)
class Advice(Selection):
    """What each method chose, and the one `model` that is recommended."""

    search: "Panel"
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

    @property
    def title(self) -> str:
        return "Model selection"

    def trail(self, method: str) -> Trail:
        """The steps that one of the stepwise methods took, such as `"backward"`."""
        walks = {each.name: (each, walk) for each, walk in self.search.walks.items()}
        chosen, walk = walks[require_choice("method", method, walks)]
        return follow(self.maximal, walk, f"{chosen.label.lower()} search by {chosen.judge}")

    def blocks(self) -> list[Block]:
        tests = self.inference()
        return [*super().blocks(), tests.grid(), *tests.sentences(), *map(Note, tests.notes)]

    def search_blocks(self) -> list[Block]:
        trail = self.trail(next(iter(self.picks)).name)
        steps = replace(trail.step_grid(), caption=f"Steps of the {trail.model.chosen_by}")
        return [
            steps,
            self._grid(),
            Paragraph(self._agreement()),
            Paragraph(self._recommendation()),
        ]

    def story(self) -> str:
        return f"{self._recommendation()} {self._agreement()}"

    def _grid(self) -> Grid:
        terms, shown, columns = np.array(self.maximal.terms, object), self._shown, self._columns
        scores = Score.stack([self.maximal.score(terms[model]) for model in columns.values()])
        statistics = measure_fields(
            self.maximal, measures(scores, self.maximal), ["adj_r_squared", "aic", "bic"]
        )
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
        terms, votes = np.array(self.maximal.terms, dtype=object), self._votes
        is_disputed = (votes > 0) & (votes < len(self.picks))
        if not is_disputed.any():
            return "All the methods chose the same terms."
        correlations = self.maximal.term_correlations * self._are_separate * (votes > 0)
        pairs: dict[frozenset[int], str] = {}
        for term in sorted(np.flatnonzero(is_disputed), key=lambda n: -correlations[n].max()):
            if (r := correlations[term, other := correlations[term].argmax()]) >= CORRELATED:
                pairs.setdefault(
                    frozenset([int(term), int(other)]),
                    f"{quoted([terms[term]])} with {quoted([terms[other]])} ({r:.2f})",
                )
        sentences = [f"The methods disagree about {quoted(terms[is_disputed])}."]
        if pairs:
            sentences.append(
                "Predictors that are correlated can stand in for each other, which is the likely "
                "cause for "
                f"{listing(pairs.values(), most=_MOST_PAIRS)}."
            )
        is_weak = is_disputed & (correlations.max(axis=1) < CORRELATED)
        if is_weak.any():
            which = f"For {quoted(terms[is_weak])}, correlation" if pairs else "Correlation"
            sentences.append(
                f"{which} with another chosen term is not the cause: the methods differ in how "
                "much evidence they ask for, and in which moves they can see."
            )
        return " ".join(sentences)

    def _recommendation(self) -> str:
        terms, has_kept = self.model.terms, self.search.keep.any()
        model = quoted(terms, most=30) if terms else "the model with no predictors"
        if self.is_noise and not self.search.keep.all():
            which = "other " if has_kept else ""
            why = "none passes a threshold that allows for their number"
            if not np.isnan(self.overall_p) and len(self.picks) > 2:
                why = f"together they do no better than chance might ({p_phrase(self.overall_p)})"
            return f"No {which}predictor is supported: {why}. Recommended: {model}."
        bic = measure_label(self.maximal, "bic")
        pool = "the methods' models" if self.cost is None else "the best subsets"
        merit = (
            "has the fewest coefficients"
            if self.cost is None
            else f"is the cheapest, at {number(self.cost)}"
        )
        return (
            f"Recommended: {model}. Of {pool}, those within {ADEQUATE:g} of the lowest {bic} count "
            f"as equally adequate, and among them this one {merit}."
        )

    @property
    def _are_separate(self) -> Bools:
        """Which pairs of terms share no variable. A term is bound to go with its own square."""
        columns = [set(term.columns) for term in self.maximal.frame.design.formula.terms]
        return np.array([[one.isdisjoint(other) for other in columns] for one in columns])

    @property
    def _votes(self) -> np.ndarray:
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
