"""The generalised linear model: how it is fitted, and how its submodels are scored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from leanfit.design import Frame
from leanfit.kernels import accuracy
from leanfit.kernels.dispersion import Dispersion, dispersion_test, weights_are_frequencies
from leanfit.kernels.scores import Score, Test, ratio, reduction_test
from leanfit.models.fit import Terms
from leanfit.models.generalised_scoring import NeighbourScorer
from leanfit.models.outcome import Outcome, learn_outcome
from leanfit.models.regression import Regression
from leanfit.models.scoring import Scorer
from leanfit.models.separation import Separation, find_separation
from leanfit.numerics.arrays import Floats, Ints, Numbers, quiet
from leanfit.numerics.families import Binomial, Family, NegativeBinomial, Observations, Poisson
from leanfit.numerics.links import Link
from leanfit.numerics.reweighting import Convergence, Estimate, newton_step, reweight
from leanfit.numerics.theta import maximise
from leanfit.numerics.working import Problem
from leanfit.prose import generalised_notes as wording
from leanfit.prose.model import aliasing_notes


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedModel(Regression):
    """All that the searches and tests use. `GeneralisedFit` adds what the user reads."""

    outcome: Outcome
    estimate: Estimate
    firth: bool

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
        problem = _problem(frame, outcome.observations(frame), family, link)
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
        """1 where the family fixes it, and else Pearson's estimate."""
        if self._family.known_dispersion:
            return 1.0
        squares = 0.0 if self.solution.is_perfect else self._pearson @ self._pearson
        return float(ratio(squares, self.frame.n_rows - self.solution.rank))

    @cached_property
    def overdispersion(self) -> Dispersion | None:
        """The test of a Poisson or grouped binomial fit's variance."""
        family = self._family
        if not family.known_dispersion or isinstance(family, NegativeBinomial):
            return None
        data, mean, rank = self._data, self._mean, self.solution.rank
        if (is_exact := self.estimate.separated) is not None:
            # Rows that are fitted exactly, and the estimates that they use up, say nothing of it.
            data = Observations(*(None if part is None else part[~is_exact] for part in data))  # type: ignore[arg-type]
            mean, rank = mean[~is_exact], max(rank - 1, 0)
        return dispersion_test(family, data, mean, rank)

    @cached_property
    def separation(self) -> Separation | None:
        return find_separation(self.frame, self.estimate, self.estimate_of)

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        notes = []
        if not self.convergence.converged:
            notes.append(wording.not_converged(self.convergence, self._family, self._link))
        if (found := self.separation) is not None:
            lost = [self.frame.design.names[column] for column in np.flatnonzero(found.infinite)]
            notes.append(
                wording.separated(
                    found.terms, lost, found.n_rows, found.is_complete, self._family, self._link
                )
            )
        if (excess := self._excess) is not None:
            notes.append(wording.overdispersed(excess, self._family, self._wider_family))
        return (*notes, *wording.other_cautions(self._family, self.solution))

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
            and self.convergence.converged
            and self.estimate.separated is None
            and self.dispersion > 0
        )

    def fit_to(self, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(frame, self._family, self._link, self.firth, notes, self.outcome)

    def _submodel(self, positions: Sequence[int]) -> Self:
        if self.firth:
            return super()._submodel(positions)
        return self._finish(
            self.frame.keeping(positions), self.outcome, self.estimate_of(positions), False, ()
        )

    def estimate_of(self, positions: Sequence[int]) -> Estimate:
        """The maximum likelihood of a submodel, started from this model's triangle."""
        design = self.frame.design
        if len(positions) == len(design.codings) and not self.firth:
            return self.estimate
        problem = _problem(self.frame.keeping(positions), self._data, self._family, self._link)
        start = None
        if (
            self.estimate.separated is None
            and self.convergence.converged
            and design.is_slice(positions)
        ):
            triangle = self.estimate.triangle.select(
                np.array([0, *design.columns_of(positions), -1])
            )
            start, _ = newton_step(triangle, triangle.eliminate(None, problem.intercept)[0])
        estimate = maximise(problem, start)
        return estimate if estimate.convergence.converged or start is None else maximise(problem)

    @cached_property
    def own_score(self) -> Score:
        return self.score(self.frame.design.formula.terms)

    def score(self, terms: Terms) -> Score:
        estimate = self.estimate_of(self.frame.design.formula.find(terms))
        deviance, family = max(estimate.deviance, 0.0), estimate.problem.family
        if family != self._family:
            # Each model has its own theta. Measured from one saturated model, deviances compare.
            deviance += 2 * (self._likelihood_constant - family.likelihood_constant(self._data))
        elif not family.known_dispersion and deviance <= 1e-13 * self.null_deviance:
            deviance = 0.0
        return self.score_at(len(estimate.kept), deviance)

    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        family = self._family
        if family.is_quasi:
            log_lik = -deviance / (2 * (self.dispersion if self.dispersion > 0 else 1.0))
        else:
            log_lik = self._likelihood_constant + family.likelihood_of(deviance, self._data)
        return Score(
            rank,
            deviance,
            log_lik,
            self.frame.n_rows,
            self.null_deviance,
            self.frame.design.formula.intercept,
            family.other_parameters,
            family.known_dispersion,
            family.is_quasi,
        )

    @cached_property
    @quiet
    def null_deviance(self) -> float:
        """The deviance with only the intercept and any offset."""
        problem, data = self.estimate.problem, self._data
        if problem.intercept and problem.offset is not None:
            return reweight(
                _problem(self.frame.keeping([]), data, self._family, self._link)
            ).deviance
        if problem.intercept and not np.ptp(data.y):
            return 0.0
        if problem.intercept:
            mean = np.average(data.y, weights=data.weights, keepdims=True)
        else:
            mean = self._link.mean(np.zeros(1) if problem.offset is None else problem.offset)
        return float(data.weights @ self._family.deviance(data.y, mean))

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        return NeighbourScorer(fits or [self])

    def test_against(self, smaller: Score) -> Test:
        if self._family.known_dispersion or self.own_score.is_perfect:
            return super().test_against(smaller)
        own = self.own_score
        reduction = smaller.deviance - own.deviance
        return reduction_test(reduction, own.rank - smaller.rank, self.dispersion, own.df_residual)

    def for_selecting(self) -> tuple[Self, list[str]]:
        return self._moved_to(self._wider_family)

    def for_testing(self) -> tuple[Self, list[str]]:
        """Quasi-likelihood F tests, where the variance is in doubt. They hold in small samples."""
        has_frequencies = self.frame.table_weights is not None and weights_are_frequencies(
            self._data
        )
        if self._estimates_theta and not has_frequencies:
            return self._as(replace(self._family, is_quasi=True)), []
        return self._moved_to(
            self._wider_family if has_frequencies else replace(self._family, is_quasi=True)
        )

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

    def loss(self, rows: Ints, expected: Floats | None = None) -> Floats:
        y, weights = self.observed(rows)
        return weights * self._family.deviance(
            y, self.expected(rows) if expected is None else expected
        )

    def accuracy(self, rows: Ints, expected: Floats) -> dict[str, float]:
        deviance = float(self.loss(rows, expected).sum())
        measures = {
            **super().accuracy(rows, expected),
            "deviance": deviance,
            "mean_deviance": deviance / len(rows),
        }
        if isinstance(self._family, Binomial):
            y, weights = self.observed(rows)
            measures |= accuracy.classification(y, expected, weights)
        return measures

    def strata(self) -> Ints | None:
        is_binary = isinstance(self._family, Binomial) and self._data.trials is None
        return self._data.y.astype(np.intp) if is_binary else None

    def _moved_to(self, family: Family) -> tuple[Self, list[str]]:
        """The fit in another family, if this one is overdispersed."""
        if (excess := self._excess) is None:
            return self, []
        note = wording.moved(excess, self._family, family)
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
    def _estimates_theta(self) -> bool:
        return isinstance(self._family, NegativeBinomial) and not self._family.is_quasi

    @property
    def _excess(self) -> Dispersion | None:
        found = self.overdispersion
        return found if self.convergence.converged and found and found.is_excessive else None

    @property
    def _wider_family(self) -> Family:
        """Whole counts can have a likelihood, and so an AIC. Other responses go without."""
        is_count = isinstance(self._family, Poisson) and weights_are_frequencies(self._data)
        return NegativeBinomial() if is_count else replace(self._family, is_quasi=True)

    @cached_property
    def _likelihood_constant(self) -> float:
        return self._family.likelihood_constant(self._data)

    @cached_property
    @quiet
    def _mean(self) -> Floats:
        return self._link.mean(self.estimate.last.linear)

    @cached_property
    def _pearson(self) -> Floats:
        data, mean = self._data, self._mean
        return np.asarray((data.y - mean) * np.sqrt(data.weights / self._family.variance(mean)))


def _problem(frame: Frame, data: Observations, family: Family, link: Link) -> Problem:
    formula = frame.design.formula
    offset = np.asarray(frame.offset()) if formula.offsets else None
    return Problem.of(
        replace(frame, has_response=False), formula.intercept, data, offset, family, link
    )
