"""A fitted mixed model's numbers, and what searches ask of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from leanfit.data import Table
from leanfit.design import Frame, bind
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.group_effects import Shares
from leanfit.kernels.scores import FTest, Score
from leanfit.models.coefficients import wald
from leanfit.models.fit import Terms
from leanfit.models.linear import require_numeric_response
from leanfit.models.mixed import faults
from leanfit.models.mixed.grouped import Grouped
from leanfit.models.mixed.groups import learn_groups
from leanfit.models.mixed.prediction import rows_in
from leanfit.models.mixed.scoring import Evidence, MixedScore, MixedScorer
from leanfit.models.mixed.wald import Wald
from leanfit.models.scoring import Scorer
from leanfit.numerics.arrays import Floats, Ints, Numbers, frozen
from leanfit.numerics.blocks import RowSource
from leanfit.numerics.mixed import Grouping, MixedSolution, solve_mixed
from leanfit.prose import mixed_notes
from leanfit.prose.model import aliasing_notes


@dataclass(frozen=True, eq=False, repr=False)
class MixedModel(Grouped):
    """`solution` is that of the fixed effects, by generalised least squares."""

    method: str

    @classmethod
    def assemble(cls, frame: Frame, method: str, notes: Sequence[str] = ()) -> Self:
        require_numeric_response(frame)
        faults.require_random_terms(frame)
        groups, rows = learn_groups(frame)
        faults.require_estimable(groups, rows)
        mixed = _solved(frame, rows, method)
        faults.require_room(frame, mixed.ordinary, groups, rows)
        notes = [*notes, *faults.overlap_notes(groups, rows)]
        return cls(frame, mixed.fixed, mixed, groups, rows, method)._noted(notes)

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(frame, self.method, notes)

    def on_same_rows(self, frame: Frame) -> Self:
        """The fit of other fixed terms, with these rows and random terms."""
        mixed = _solved(frame, self.groupings, self.method)
        fit = type(self)(frame, mixed.fixed, mixed, self.groups, self.groupings, self.method)
        return fit._noted()

    @property
    def random_factors(self) -> set[str]:
        """The labels of the factors among the random slopes."""
        designs = (design for each in self.groups for design in each.designs if design)
        return {label for design in designs for label in design.levels}

    @property
    def cautions(self) -> tuple[str, ...]:
        return () if self.mixed.has_converged else (mixed_notes.NOT_CONVERGED,)

    @property
    def search_notes(self) -> tuple[str, ...]:
        return (mixed_notes.BY_ML,) if self.method == "REML" else ()

    @property
    def measure_labels(self) -> Mapping[str, str]:
        hidden = ("r_squared", "r_squared_change", "adj_r_squared", "cp", "sigma")
        return {"deviance": self.deviance_name, **dict.fromkeys(hidden, "")}

    @cached_property
    def fitted(self) -> Floats:
        """The fitted values of the rows used, with their groups' effects."""
        return frozen(self.fixed_fitted + self.mixed.added(self.groupings))

    @cached_property
    def fixed_fitted(self) -> Floats:
        """The same without those effects."""
        return frozen(self._predictor.linear(self._predictor.frame))

    @cached_property
    def wald(self) -> Wald:
        return Wald(self.frame.design, self.solution, self.sigma, self.mixed.satterthwaite)

    @cached_property
    def coefficients(self) -> Coefficients:
        table = wald(self.frame, self.solution, self.sigma * self.solution.unit_errors(), np.nan)
        df = self.wald.df(np.eye(len(table.names)))
        return replace(table, df=np.where(np.isnan(table.estimate), np.nan, df))

    @cached_property
    def overall_test(self) -> FTest:
        """The F test of all the fixed terms together."""
        return self.wald.after([], range(len(self.terms)))

    @cached_property
    def shares(self) -> Shares:
        fixed = np.var(self.fixed_fitted - self.frame.offset(), ddof=1) * bool(self.terms)
        groups = self.dispersion * self.mixed.unit_spreads(self.groupings).mean(axis=1)
        return Shares(float(fixed), groups, float(self.dispersion * np.mean(1 / self._weights)))

    @cached_property
    def own_score(self) -> Score:
        return self._score_of(self.frame, self.mixed.by_maximum_likelihood())

    def score(self, terms: Terms) -> Score:
        positions = self.frame.design.formula.find(terms)
        if len(positions) == len(self.terms):
            return self.own_score
        frame = self.frame.keeping(positions)
        return self._score_of(frame, _solved(frame, self.groupings, "ML"))

    def score_at(self, rank: Numbers, deviance: Numbers) -> MixedScore:
        intercept, others = self.frame.design.formula.intercept, self.mixed.n_variance_parameters
        n_rows = self.frame.n_rows
        return MixedScore(rank, deviance, -deviance / 2, n_rows, np.nan, intercept, others)

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        samples = fits or [self]
        return MixedScorer(self.frame.design, len(samples), samples.__getitem__)

    def expected(self, rows: Ints) -> Floats:
        frame = replace(self._predictor.frame, rows=rows)
        return self._predictor.linear(frame) + self.mixed.added([g.on(frame) for g in self.groups])

    def means(self, table: Table, uses_groups: bool) -> Floats:
        frame = bind(self.frame.design, table)
        rows = [rows_in(each, frame, uses_groups, needs_spread=False) for each in self.groups]
        return frame.spread(self._predictor.linear(frame) + self.mixed.added(rows))

    def _submodel(self, positions: Sequence[int]) -> Self:
        return self.on_same_rows(self.frame.keeping(positions))

    def _score_of(self, frame: Frame, mixed: MixedSolution) -> Score:
        rank, log_lik = mixed.ordinary.rank, mixed.log_lik
        evidence = Evidence(self, frame, rank, log_lik)
        return replace(self.score_at(rank, -2 * log_lik), evidence=evidence)

    def _noted(self, earlier: Sequence[str] = ()) -> Self:
        notes = [*earlier, *aliasing_notes(self.frame, self.solution.kept), *self.cautions]
        return replace(self, notes=(*notes, *self.singular_notes))

    @property
    def singular_notes(self) -> list[str]:
        terms = self.frame.design.formula.random
        return mixed_notes.singular_notes(terms, self.by_group) if self.is_singular else []

    @property
    def source(self) -> RowSource:
        return self._predictor.frame


def _solved(frame: Frame, rows: Sequence[Grouping], method: str) -> MixedSolution:
    intercept = frame.design.formula.intercept
    return solve_mixed(frame, intercept, rows, frame.weights, method == "REML")
