"""The generalised linear model: how it is fitted, and what the searches may ask of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from leanfit.design import Frame
from leanfit.kernels.accuracy import Chances, Misses
from leanfit.kernels.dispersion import (
    Dispersion,
    dispersion_sums,
    dispersion_test,
    weights_are_frequencies,
)
from leanfit.kernels.scores import Score, Test, ratio, reduction_test
from leanfit.models.fit import Terms
from leanfit.models.generalised_scoring import NeighbourScorer
from leanfit.models.generalised_submodels import Submodels, problem_of
from leanfit.models.outcome import Outcome, learn_outcome
from leanfit.models.regression import Regression
from leanfit.models.scoring import Scorer
from leanfit.models.separation import Separation, find_separation
from leanfit.numerics.arrays import Floats, Ints, Numbers, quiet
from leanfit.numerics.families import Binomial, Family, NegativeBinomial, Observations, Poisson
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Convergence, Estimate
from leanfit.numerics.theta import excess_variance, is_poisson, maximise
from leanfit.numerics.working import Problem
from leanfit.prose import generalised_notes as wording
from leanfit.prose.linear import exactness_notes
from leanfit.prose.model import aliasing_notes


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedModel(Regression):
    """All that the searches and tests use. `GeneralisedFit` adds what the user reads."""

    outcome: Outcome
    estimate: Estimate
    firth: bool

    offers_firth: ClassVar[bool] = True

    @classmethod
    def assemble(
        cls,
        frame: Frame,
        family: Family,
        link: Link,
        firth: bool,
        notes: Sequence[str],
        outcome: Outcome | None = None,
    ) -> Self:
        """Read the response, reweight to the maximum, and look for what makes it untrustworthy."""
        if outcome is None or outcome.response != frame.design.formula.response:
            frame, outcome, remarks = learn_outcome(frame, family)
            notes = [*notes, *remarks]
        if firth:
            frame.require_held("Firth's fit")
        problem = problem_of(frame, outcome, family, link)
        return cls._finish(frame, outcome, maximise(problem, firth=firth), firth, notes)

    @classmethod
    def _finish(
        cls, frame: Frame, outcome: Outcome, estimate: Estimate, firth: bool, notes: Sequence[str]
    ) -> Self:
        fit = cls(frame, estimate.solution(), outcome, estimate, firth)
        notes = [*notes, *aliasing_notes(frame, fit.solution.kept), *fit.cautions]
        object.__setattr__(fit, "notes", tuple(notes))  # keeps what the cautions worked out
        return fit

    @property
    def family(self) -> str:
        return self._family.name

    @property
    def link(self) -> str:
        return self._link.name

    @property
    def convergence(self) -> Convergence:
        """Whether the fit settled, and after how many iterations and halved steps."""
        return self.estimate.convergence

    @cached_property
    def dispersion(self) -> float:
        """1 where the family fixes it, and else Pearson's estimate. NaN without convergence."""
        if not self.convergence.converged:
            return np.nan
        if self._family.known_dispersion:
            return 1.0
        is_perfect = self.solution.is_perfect or self.estimate.is_wholly_separated
        squares = 0.0 if is_perfect else self._pearson_sums[0]
        return float(ratio(squares, self.frame.n_used - self.solution.rank))

    @cached_property
    def _pearson_sums(self) -> Floats:
        """Of the second and the fourth powers of Pearson's residuals."""

        def of_part(part: Problem, mean: Floats) -> Floats:
            squares = np.square(part.pearson_residuals(mean))
            return np.array([squares.sum(), squares @ squares])

        return np.asarray(self.estimate.total(of_part))

    @cached_property
    def overdispersion(self) -> Dispersion | None:
        """The test of a Poisson or grouped binomial fit's variance."""
        family = self._family
        if not family.known_dispersion or isinstance(family, NegativeBinomial):
            return None
        if isinstance(family, Binomial) and self._data.trials is None:
            return None
        rank, rule, are_repeats = self.solution.rank, None, weights_are_frequencies(self._data)
        if self.separation is not None and self.estimate.exact is not None:
            if self.separation.remainder is None:
                return None
            # Rows that are fitted exactly, and the estimates that they use up, say nothing of it.
            rank, rule = self.separation.remainder.rank, self.estimate.exact.rule

        def of_part(part: Problem, mean: Floats) -> Floats:
            rows = slice(None) if rule is None else ~rule.among(part)
            return dispersion_sums(family, part.data.taking(rows), mean[rows], are_repeats)

        return dispersion_test(self.estimate.total(of_part), rank)

    @cached_property
    def separation(self) -> Separation | None:
        return find_separation(self.frame, self.estimate, self.submodels.estimate)

    @cached_property
    def submodels(self) -> Submodels:
        return Submodels(self.frame, self.outcome, self.estimate, self.firth)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        family, link, notes = self._family, self._link, []
        if not self.convergence.converged:
            notes.append(wording.not_converged(self.convergence, family, link))
        if (found := self.separation) is not None:
            lost = [self.frame.design.names[column] for column in np.flatnonzero(found.infinite)]
            cause = wording.separation_cause(found.terms, found.n_rows, found.is_complete, family)
            notes.append(wording.separated(cause, lost, family, link))
        if not self.convergence.converged:
            return tuple(notes)
        if n_pinned := self.estimate.n_pinned:
            notes.append(wording.on_boundary(n_pinned, family))
        if (excess := self._excess) is not None:
            notes.append(wording.overdispersed(excess, family, self._wider_family))
        if self._estimates_theta and is_poisson(self.estimate.problem):
            notes.append(wording.NO_THETA)
        if not family.known_dispersion and found is None:
            notes += exactness_notes(self.solution)
        return tuple(notes)

    @property
    def search_notes(self) -> tuple[str, ...]:
        return (wording.quasi_criteria(self.dispersion),) if self._family.is_quasi else ()

    @property
    def measure_labels(self) -> Mapping[str, str]:
        labels = {"r_squared": "Explained", "adj_r_squared": "Adj. explained", "sigma": ""}
        quasi = {"aic": "QAIC", "aicc": "QAICc", "bic": "QBIC"}
        return labels | quasi if self._family.is_quasi else labels

    @property
    def likelihood_kind(self) -> str:
        if self._family.is_quasi:
            return self.family
        return "counts" if isinstance(self._family, Binomial | Poisson) else "measurements"

    @property
    def is_regular(self) -> bool:
        """Whether every submodel is a slice of full rank, with a maximum near this one's."""
        design = self.frame.design
        return (
            design.always_slices
            and not (self.aliased_terms or self.firth or self._estimates_theta)
            and self.estimate.is_interior
            and self.dispersion > 0
        )

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(frame, self._family, self._link, self.firth, notes, self.outcome)

    def viewer(self) -> Callable[[Frame], Self]:
        kind, solution, outcome, on_part = (
            type(self),
            self.solution,
            self.outcome,
            self.estimate.on_part(),
        )
        known = {"dispersion": self.dispersion, "separation": self.separation}

        def view(frame: Frame) -> Any:
            fit = kind(frame, solution, outcome, on_part(replace(frame, has_response=False)), False)
            vars(fit).update(known)
            return fit

        return view

    def _submodel(self, positions: Sequence[int]) -> Self:
        if self.firth:
            return super()._submodel(positions)
        estimate = self.submodels.estimate(positions)
        return self._finish(self.frame.keeping(positions), self.outcome, estimate, False, ())

    @cached_property
    def own_score(self) -> Score:
        return self.score(self.frame.design.formula.terms)

    def score(self, terms: Terms) -> Score:
        positions = self.frame.design.formula.find(terms)
        return self.score_at(*self.submodels.rank_and_deviance(positions))

    @quiet
    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        family = self._family
        if family.is_quasi:
            log_lik = -deviance / (2 * (self.dispersion if self.dispersion > 0 else 1.0))
        else:
            log_lik = self.submodels.likelihood_constant + family.likelihood_of(
                deviance, self.frame.n_used, self.estimate.problem.sums[0]
            )
        return Score(
            rank,
            deviance,
            log_lik,
            self.frame.n_used,
            self._baseline,
            self.frame.design.formula.intercept,
            family.other_parameters,
            family.known_dispersion,
            family.is_quasi,
        )

    @property
    def null_deviance(self) -> float:
        """The deviance with only the intercept and any offset."""
        return self.submodels.null_deviance

    @cached_property
    def _baseline(self) -> float:
        """The null deviance on the scale of the submodels, each of which has its own theta."""
        if self._estimates_theta:
            return self.submodels.rank_and_deviance([])[1]
        return self.null_deviance

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        return NeighbourScorer(fits or [self])

    def reductions(self) -> tuple[Ints, Floats]:
        with np.errstate(invalid="ignore"):
            df, deviances = super().reductions()
        return df, np.where(np.isfinite(deviances), deviances, np.nan)

    def test_against(self, smaller: Score) -> Test:
        """With yes/no rows, chi-square is too generous unless there are many to a coefficient.

        Bartlett's factor mends that. This is its value for normal predictors and even chances.
        With skewed counts, a fit shrinks Pearson's dispersion, so a quasi family takes the larger
        of that and the mean deviance.
        """
        if self._family.is_quasi:
            own = self.own_score
            dispersion = np.maximum(self.dispersion, own.mean_deviance)
            reduction, df = smaller.deviance - own.deviance, own.rank - smaller.rank
            return reduction_test(reduction, df, dispersion, self._dispersion_df)
        if not (self._is_binary and self._family.known_dispersion):
            return self._deviance_test(smaller)
        n_trials = max(self.estimate.problem.sums[0], self.frame.n_used)
        return self._deviance_test(
            smaller, 1 + (self.solution.rank + smaller.rank + 2) / (2 * n_trials)
        )

    @cached_property
    def _dispersion_df(self) -> float:
        """A dispersion that rests on a few large residuals is worth fewer df, as Box showed."""
        second, fourth = self._pearson_sums / self.frame.n_used
        kurtosis = ratio(fourth, second**2)
        return float(self.own_score.df_residual / np.fmax(1.0, (kurtosis - 1) / 2))

    def _deviance_test(self, smaller: Score, factor: Numbers = 1.0) -> Test:
        own = self.own_score
        df = own.rank - smaller.rank
        if own.known_dispersion:
            # Negative binomial fits each have their own theta, so only likelihoods compare.
            reduction = 2 * (own.log_lik - smaller.log_lik)
            return reduction_test(reduction / factor, df, self.dispersion, None)
        return reduction_test(smaller.deviance - own.deviance, df, self.dispersion, own.df_residual)

    def for_selecting(self) -> tuple[Self, list[str]]:
        return self._moved_to(self._wider_family)

    def for_testing(self) -> tuple[Self, list[str]]:
        """Quasi-likelihood F tests, where the variance is in doubt. They hold in small samples."""
        fit, notes = self.for_selecting()
        # A quasi family would take the weights of repeated rows for precisions.
        has_repeats = self.frame.table_weights is not None and weights_are_frequencies(self._data)
        if fit._estimates_theta and not has_repeats:
            fit = fit._as(replace(fit._family, is_quasi=True))
        return fit, [*notes, *([] if fit.estimate.is_interior else fit.cautions)]

    def observed(self, rows: Ints) -> tuple[Floats, Floats]:
        data = self.outcome.observations(replace(self.frame, rows=rows))
        return data.y, data.weights

    @quiet
    def expected(self, rows: Ints) -> Floats:
        linear = self._predictor.linear(replace(self._predictor.frame, rows=rows))
        low, high = self._family.bounds
        # A link that is not bounded can overshoot on new rows.
        mean = np.clip(np.nan_to_num(self._link.mean(linear)), low + 1e-150, high - 1e-16)
        return np.where(np.isnan(linear), np.nan, mean)

    @quiet
    def loss(self, rows: Ints, expected: Floats | None = None) -> Floats:
        y, weights = self.observed(rows)
        mean = self.expected(rows) if expected is None else expected
        return weights * self._family.deviance(y, mean)

    def misses(self, rows: Ints, expected: Floats) -> Misses:
        misses = super().misses(rows, expected)
        misses = replace(misses, deviance=float(self.loss(rows, expected).sum()))
        if not isinstance(self._family, Binomial):
            return misses
        y, weights = self.observed(rows)
        return replace(misses, chances=Chances.of(y, expected, weights))

    def strata(self) -> Ints | None:
        return self._data.y.astype(np.intp) if self._is_binary else None

    def _moved_to(self, family: Family) -> tuple[Self, list[str]]:
        """The fit in another family, if this one is overdispersed."""
        if (excess := self._excess) is None:
            return self, []
        note = wording.moved(excess, self._family, family, self.firth)
        earlier = [each for each in self.notes if each not in self.cautions]
        fit = self.assemble(self.frame, family, self._link, False, (), self.outcome)
        return replace(fit, notes=tuple(dict.fromkeys([*earlier, *fit.notes]))), [note]

    def _as(self, family: Family) -> Self:
        problem = replace(self.estimate.problem, family=family)
        return replace(self, estimate=replace(self.estimate, problem=problem))

    @property
    def _family(self) -> Family:
        return self.estimate.problem.family

    @property
    def _link(self) -> Link:
        return self.estimate.problem.link

    @property
    def _data(self) -> Observations:
        return self.estimate.problem.data

    @property
    def _is_binary(self) -> bool:
        trials = self._data.trials
        return isinstance(self._family, Binomial) and (trials is None or bool((trials == 1).all()))

    @property
    def _estimates_theta(self) -> bool:
        return isinstance(self._family, NegativeBinomial) and not self._family.is_quasi

    @property
    def _excess(self) -> Dispersion | None:
        found = self.overdispersion
        return found if self.convergence.converged and found and found.is_excessive else None

    @property
    def _wider_family(self) -> Family:
        """Whole counts can have a likelihood, and so an AIC, if theta has a finite estimate."""
        is_count = isinstance(self._family, Poisson) and weights_are_frequencies(self._data)
        if is_count and excess_variance(self.estimate) > 0:
            return NegativeBinomial()
        return replace(self._family, is_quasi=True)
