"""The additive model: a generalised linear model with a penalty, and what that changes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from leanfit.design import Frame
from leanfit.errors import LeanfitError, quoted, suggestion
from leanfit.formula import Term
from leanfit.kernels.association import Inflation, variance_inflation
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.dispersion import (
    Dispersion,
    dispersion_sums,
    dispersion_test,
    weights_are_frequencies,
)
from leanfit.kernels.influence import Influence, glm_influence
from leanfit.kernels.scores import Score, Test, nested_test, ratio
from leanfit.kernels.smooth_tests import Tested, tested
from leanfit.models.additive import wording
from leanfit.models.additive.basis import Room, room_of
from leanfit.models.additive.curves import (
    Curve,
    curves_of,
    free_columns,
    holding_columns,
    ordinary_terms,
)
from leanfit.models.additive.partial import Partial
from leanfit.models.additive.scoring import AdditiveScore, AdditiveScorer, Evidence
from leanfit.models.fit import Terms
from leanfit.models.generalised_fit import GeneralisedFit
from leanfit.models.generalised_submodels import problem_of
from leanfit.models.outcome import Outcome, learn_outcome
from leanfit.models.scoring import Scorer
from leanfit.models.separation import Separation
from leanfit.numerics.arrays import Floats, Ints, Numbers, quiet
from leanfit.numerics.families import Binomial, Family, NegativeBinomial
from leanfit.numerics.links import Link
from leanfit.numerics.penalised import fit_penalised
from leanfit.numerics.posterior import Posterior
from leanfit.numerics.reduce import reduce_rows
from leanfit.numerics.solution import solve
from leanfit.numerics.threads import single_threaded_blas
from leanfit.prose.generalised_notes import NO_THETA, on_boundary, overdispersed
from leanfit.prose.model import aliasing_notes


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveModel(GeneralisedFit):
    """All that the searches and tests use. `AdditiveFit` adds what the user reads."""

    posterior: Posterior

    offers_firth: ClassVar[bool] = False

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
        """Read the response, find the smoothness and the coefficients, and look for trouble."""
        if outcome is None or outcome.response != frame.design.formula.response:
            frame, outcome, remarks = learn_outcome(frame, family)
            notes = [*notes, *remarks]
        bent = [curve.bent for curve in curves_of(frame.design)]
        with single_threaded_blas():  # many small products run slower on BLAS's threads
            frame = holding_columns(frame)
            problem = problem_of(frame, outcome, family, link)
            posterior = Posterior(fit_penalised(problem, bent, free_columns(frame.design)))
            fit = cls(frame, posterior.solution, outcome, posterior.estimate, firth, posterior)
        notes = [*notes, *aliasing_notes(frame, fit.solution.kept), *fit.cautions]
        object.__setattr__(fit, "notes", tuple(notes))  # keeps what the cautions worked out
        return fit

    @cached_property
    def curves(self) -> list[Curve]:
        return curves_of(self.frame.design)

    @property
    def edf(self) -> float:
        """The effective degrees of freedom, with one for each ordinary coefficient."""
        return float(self.posterior.edf.sum())

    @property
    def df_residual(self) -> float:
        return self.frame.n_rows - self.edf

    @property
    def adj_r_squared(self) -> float:
        """The share of the response's variance that is explained, on its own scale."""
        y, weights, _ = self._data
        root, centre = (
            np.sqrt(weights),
            np.average(y, weights=weights) * self.frame.design.formula.intercept,
        )
        left = ratio(np.var(root * (y - self.fitted)), np.var(root * (y - centre)))
        return float(1 - left * ratio(len(y) - 1, self.df_residual))

    @property
    def event(self) -> str:
        """What a binomial model gives the chance of."""
        return self.outcome.event_phrase if isinstance(self._family, Binomial) else ""

    @cached_property
    def ordinary_rows(self) -> Ints:
        """The places in `coefficients` that are not a smooth's."""
        design = self.frame.design
        return np.flatnonzero(np.isin(design.owners[design.columns], [-1, *ordinary_terms(design)]))

    def curves_named(self, name: str) -> list[Curve]:
        """By a curve's name, its term, or its variable."""

        def spellings(curve: Curve) -> set[str]:
            term = self.frame.design.formula.terms[curve.term]
            return {curve.name, term.label, *map(str, curve.variables), *term.columns}

        wanted = str(name).replace(" ", "")
        exact = [curve for curve in self.curves if curve.name.replace(" ", "") == wanted]
        found = exact or [
            curve
            for curve in self.curves
            if wanted in {s.replace(" ", "") for s in spellings(curve)}
        ]
        if not found:
            hint = suggestion(str(name), [curve.name for curve in self.curves])
            raise LeanfitError(f"The model has no smooth {quoted([name])}. {hint}".strip())
        return found

    def edf_of(self, curve: Curve) -> float:
        return float(self.posterior.edf[curve.columns].sum())

    @cached_property
    @quiet
    def dispersion(self) -> float:
        """1 where the family fixes it, and else Fletcher's (2012) form of Pearson's estimate."""
        if not self.convergence.converged:
            return np.nan
        if self._family.known_dispersion:
            return 1.0
        if self.solution.is_perfect or self.estimate.is_wholly_separated:
            return 0.0
        residuals, mean, variance = (
            self.estimate.pearson_residuals,
            self.fitted,
            self._family.variance,
        )
        # Every variance function is a quadratic, so this difference is its slope exactly.
        slope = np.nan_to_num((variance(2 * mean) - variance(0 * mean)) / (2 * mean))
        skew = max(float(np.mean(slope * (self._data.y - mean) / variance(mean))), -0.9)
        return float(ratio(residuals @ residuals, self.df_residual * (1 + skew)))

    @cached_property
    def overdispersion(self) -> Dispersion | None:
        family = self._family
        if not family.known_dispersion or isinstance(family, NegativeBinomial):
            return None
        separated = self.estimate.separated
        rows = slice(None) if separated is None else ~separated
        data = self._data.taking(rows)
        sums = dispersion_sums(family, data, self.fitted[rows], weights_are_frequencies(data))
        return dispersion_test(sums, round(self.edf))

    @cached_property
    def influence(self) -> Influence:
        scale = None if self._family.known_dispersion else self.dispersion
        pearson = self.estimate.pearson_residuals
        return glm_influence(self.residuals, pearson, self.leverage, scale, self.edf)

    @cached_property
    def separation(self) -> Separation | None:
        """An estimate exists only if the penalty or the rows that are not separated fix it."""
        if (separated := self.estimate.separated) is None:
            return None
        design, others = self.frame.design, np.flatnonzero(~separated)
        infinite, remainder = np.zeros(design.width, dtype=bool), None
        if len(others):
            triangle = reduce_rows(replace(self.frame.taking(others), has_response=False))
            triangle = self.posterior.with_penalty(triangle, has_ridge=False)
            columns = np.unique([0, *self.solution.kept, design.width - 1])
            remainder = solve(triangle, design.formula.intercept)
            infinite[columns] = solve(
                triangle.select(columns), design.formula.intercept
            ).undetermined()
        else:
            infinite[self.posterior.penalised.rotation.free] = True
        terms = [self.terms[term] for term in np.unique(design.owners[1:][infinite[1:-1]])]
        return Separation(int(separated.sum()), not len(others), infinite, terms, remainder)

    @cached_property
    def rooms(self) -> list[Room]:
        """How well each curve's `k` serves it, if the fit has residuals to judge by."""
        curves = self.curves if self.estimate.is_interior and self.dispersion > 0 else []
        return [room_of(self.frame, self.estimate, c, self.edf_of(c), len(curves)) for c in curves]

    @cached_property
    def cautions(self) -> tuple[str, ...]:
        family, link, notes = self._family, self._link, []
        if (found := self.separation) is not None:
            notes.append(wording.separated(found, self.frame.design, family))
        elif self._is_interpolating:
            notes.append(wording.interpolating(family))
        if not self.convergence.converged:
            return (wording.not_converged(self.convergence, family, link), *notes)
        if n_pinned := self.estimate.n_pinned:
            notes.append(on_boundary(n_pinned, family))
        cramped = {room.curve.term: room for room in self.rooms if room.is_too_small}
        notes += [f"{room.complaint} {room.advice}" for room in cramped.values()]
        if (excess := self._excess) is not None:
            notes.append(overdispersed(excess, family, self._wider_family))
        if self._estimates_theta and np.isinf(self.theta):
            notes.append(NO_THETA)
        if not family.known_dispersion and self.solution.is_perfect:
            notes.append(wording.EXACT)
        return tuple(notes)

    def partial(self, curve: Curve) -> Partial:
        own, coefficients = curve.columns, self.evidence.coefficients
        root = np.sqrt(self.dispersion) * self.solution.whitener[:, own]
        return Partial(self.frame, curve, coefficients[own], root, self.coefficients.df)

    @cached_property
    def evidence(self) -> Evidence:
        design, known = self.frame.design, self._family.known_dispersion
        parts: dict[Term, list[Tested]] = {term: [] for term in design.formula.terms}
        root, triangle = self.solution.whitener, self.estimate.last.triangle
        for position in ordinary_terms(design):
            columns = np.intersect1d(design.columns_of([position]), self.solution.kept)
            part = tested(triangle.factor, root, columns, len(columns))
            parts[design.formula.terms[position]].append(part)
        for curve in self.curves:
            columns = np.intersect1d(curve.columns, self.solution.kept)
            part = tested(triangle.unshifted, root, columns, self.posterior.test_df[columns].sum())
            parts[design.formula.terms[curve.term]].append(part)
        coefficients = self.solution.coefficients
        if self.separation is not None:
            coefficients = np.where(self.separation.infinite, np.nan, coefficients)
        return Evidence(
            parts,
            coefficients,
            root,
            self.dispersion,
            None if known else self.df_residual,
            float(self.posterior.test_df.sum()),
            -2 * self.score_at(0, self._deviance).log_lik if known else self._deviance,
            (design.formula.intercept, frozenset(design.formula.offsets)),
        )

    @cached_property
    def curve_tests(self) -> list[Test]:
        """Of each curve against zero."""
        terms, evidence = self.frame.design.formula.terms, self.evidence
        smooths = dict.fromkeys(curve.term for curve in self.curves)
        return [evidence.test([part]) for term in smooths for part in evidence.parts[terms[term]]]

    @cached_property
    def overall_test(self) -> Test:
        return self.evidence.test([part for each in self.evidence.parts.values() for part in each])

    @cached_property
    def own_score(self) -> Score:
        # Rounded, so that a term which is aliased changes nothing at all.
        score = self.score_at(round(self.posterior.aic_df, 6), self._deviance)
        return AdditiveScore(**vars(score), edf=self.edf, evidence=self.evidence)

    def inflation(self, terms: Sequence[int]) -> Inflation:
        """The VIFs under the penalty, for each df that a term uses and not for each column."""
        owners = self.frame.design.owners
        found = variance_inflation(self.solution.triangle, owners, terms)
        edf = np.bincount(owners + 1, self.posterior.edf[:-1])[1:][list(terms)]
        return found._replace(df=np.clip(np.rint(edf), found.df > 0, found.df).astype(np.intp))

    def score(self, terms: Terms) -> Score:
        positions = tuple(self.frame.design.formula.find(terms))
        if len(positions) == len(self.terms):
            return self.own_score
        if positions not in self._scores:
            self._scores[positions] = self._on_own_scale(self._submodel(positions).own_score)
        return self._scores[positions]

    def scorer(self, fits: Sequence[Self] = ()) -> Scorer:
        samples = fits or [self]
        return AdditiveScorer(self.frame.design, len(samples), samples.__getitem__)

    def test_against(self, smaller: Score) -> Test:
        return nested_test(smaller, self.own_score)

    def for_testing(self) -> tuple[Self, list[str]]:
        fit, notes = self.for_selecting()
        return fit, [*notes, *([] if fit.estimate.is_interior else fit.cautions)]

    @property
    def measure_labels(self) -> Mapping[str, str]:
        return {} if self.is_least_squares else super().measure_labels

    @property
    def is_least_squares(self) -> bool:
        return (self.family, self.link) == ("gaussian", "identity")

    def _submodel(self, positions: Sequence[int]) -> Self:
        return self.fit_to(self.frame.keeping(positions))

    def _on_own_scale(self, score: Score) -> Score:
        """A submodel's score, with the dispersion or theta that all the criteria share."""
        if self._family.is_quasi:
            return replace(score, log_lik=self.score_at(score.rank, score.deviance).log_lik)
        if not self._estimates_theta:
            return score
        deviance = self._deviance + 2 * (self.own_score.log_lik - score.log_lik)
        return replace(score, deviance=deviance, null_deviance=self._baseline)

    def _named(self, std_error: Floats) -> Coefficients:
        table = super()._named(std_error)
        return table if self._family.known_dispersion else replace(table, df=self.df_residual)

    @property
    def _is_interpolating(self) -> bool:
        """Whether the curves have bent to meet every row."""
        if self._is_binary:
            return bool(self.curves) and self.estimate.deviance < 1e-3 * self.null_deviance
        return not self._family.known_dispersion and self.df_residual < 1

    @property
    def _deviance(self) -> Numbers:
        is_exact = self.solution.is_perfect and not self._family.known_dispersion
        return 0.0 if is_exact or self.estimate.is_wholly_separated else self.estimate.deviance

    @cached_property
    def _scores(self) -> dict[tuple[int, ...], Score]:
        return {}
