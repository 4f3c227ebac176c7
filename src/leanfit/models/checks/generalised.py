"""The checks of a generalised linear model."""

from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import special

from leanfit.diagnostics import counts
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.linearity import Noise
from leanfit.diagnostics.normality import normal_shape
from leanfit.diagnostics.size import events_per_parameter, sample_size
from leanfit.diagnostics.unusual import unusual_rows
from leanfit.diagnostics.variance import equal_variance
from leanfit.errors import counted
from leanfit.kernels.dispersion import weights_are_frequencies
from leanfit.models.checks.linear import PERFECT, normal_errors, unchecked
from leanfit.models.checks.order import order_of
from leanfit.models.checks.predictors import predictor_findings
from leanfit.models.checks.refit import rows_of
from leanfit.models.checks.remedies import Shape, with_remedy
from leanfit.models.checks.working import Working, for_searching
from leanfit.models.generalised_fit import GeneralisedFit
from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.families import Binomial, Gaussian, NegativeBinomial, Poisson
from leanfit.numerics.triangle import Triangle
from leanfit.numerics.working import takes_firth

_ROUND_OFF = 1e-6  # in standard deviations
_TWO_PARTS = "Model zero against more with a binomial fit, and the other counts apart."


@quiet
def findings(fit: GeneralisedFit, order: Any) -> list[Finding]:
    sequence, whole = order_of(fit.frame, order), _working(fit.on_sample)
    if whole is None or not fit.estimate.is_interior:
        return _without_residuals(fit)
    searched = for_searching(whole, _working)
    shape = with_remedy(_shape(whole, searched), searched.fit, _assess)
    scale = fit.dispersion * _excess(fit.on_sample)
    collinearity, overlaps = predictor_findings(fit, cache(lambda: _at_null(fit)), scale)
    return [
        *_family_findings(fit.on_sample, whole),
        *shape,
        whole.independence(sequence),
        collinearity,
        *_unusual_rows(fit),
        _size(fit),
        *overlaps,
    ]


@quiet
def quantile_residuals(fit: GeneralisedFit, seed: int = 0) -> Floats:
    """Dunn and Smyth's (1996) residuals, which are standard normal if the model is right.

    Where the family names no distribution for the rows, they are scaled deviance residuals.
    """
    problem = fit.estimate.problem
    dispersion = fit.dispersion if fit.dispersion > 0 else 1.0
    steps = problem.family.cumulative(problem.data, fit.fitted, dispersion)
    if steps is None:
        return np.asarray(fit.residuals / np.sqrt(dispersion))
    # A stream of its own, or data simulated from the same seed would line up with the jitter.
    jitter = np.random.default_rng([seed, 1996]).random(len(steps.at))
    chance = steps.below + jitter * (steps.at - steps.below)
    return np.asarray(special.ndtri(np.clip(chance, 1e-16, 1 - 1e-16)))


def _without_residuals(fit: GeneralisedFit) -> list[Finding]:
    """The findings of a fit that is perfect, or that has no finite estimates."""
    found, reason = [], PERFECT
    if fit.estimate.is_interior and not fit.on_sample.estimate.is_interior:
        reason = "The sample holds too few of the rarer cases."
    if not fit.estimate.is_interior:
        reason = "The estimates must settle first."
        if fit.estimate.exact is None:
            evidence, advice = "The fit did not converge.", "Try fewer terms, or another link."
        else:
            evidence = "The predictors fit some rows exactly, so some estimates are infinite."
            advice = f"Merge rare levels or drop the term responsible. {_firth_advice(fit)}"
        found.append(Finding("convergence", "problem", evidence, advice.strip()))
    checks = ["calibration", "linearity", "independence", "collinearity"]
    return [*found, *unchecked([*checks, "outliers", "leverage", "influence"], reason), _size(fit)]


def _working(fit: Regression) -> Working | None:
    assert isinstance(fit, GeneralisedFit)
    estimate, df = fit.estimate, fit.own_score.df_residual
    problem, root = estimate.problem, estimate.root_weights
    if not (estimate.is_interior and fit.dispersion > 0 and df > 0):
        return None
    if problem.family.known_dispersion and np.abs(estimate.pearson_residuals).max() < _ROUND_OFF:
        return None
    noise = Noise(df, float(problem.family.known_dispersion))
    if _is_binary(fit):
        information = 4 * problem.data.weights @ problem.family.variance(estimate.mean)
        noise = noise._replace(information=float(information))
    residuals = np.nan_to_num(estimate.pearson_residuals / root, posinf=0.0, neginf=0.0)
    linear = estimate.last.linear - fit.frame.offset()
    return Working(fit, np.nan_to_num(root**2), residuals, linear, noise)


def _shape(working: Working, searched: Working) -> Shape:
    fit = working.fit
    assert isinstance(fit, GeneralisedFit)
    (y, weights, _), family = fit.estimate.problem.data, fit.estimate.problem.family
    variance = family.variance(fit.fitted)
    calibration = counts.calibration_check(fit.fitted, y, weights, variance, working.noise)
    linearity, bent = working.linearity(searched)
    return Shape(fit, [calibration, linearity], bent)


def _assess(fit: Regression) -> Shape | None:
    working = _working(fit)
    return None if working is None else _shape(working, working)


def _family_findings(fit: GeneralisedFit, working: Working) -> list[Finding]:
    """Whether the response scatters about its mean as the family says."""
    family, df = fit.estimate.problem.family, working.noise.df
    pearson = fit.estimate.pearson_residuals
    if isinstance(family, Gaussian):
        # The weights are not those of the solution, so the test makes a regression of its own.
        plain = Working(fit, np.ones(len(pearson)), pearson, working.linear, working.noise)
        return normal_errors(plain, fit.fitted)
    if _is_binary(fit):
        return unchecked(["distribution", "dispersion"], "A yes or a no is fixed by its mean.")
    wider = "quasibinomial" if isinstance(family, Binomial) else "negative_binomial"
    if (excess := fit.overdispersion) is not None:
        quasi = replace(family, is_quasi=True).name
        if not weights_are_frequencies(fit.estimate.problem.data):
            wider = quasi
        spread = counts.dispersion(excess, df, family.name, wider, quasi)
    else:
        spread = equal_variance(pearson, working.linear, df)._replace(check="dispersion")
    is_wide = excess is not None and excess.is_excessive
    found = [_distribution(fit, df, spread.advice if is_wide else ""), spread]
    if isinstance(family, Poisson) and not family.is_quasi:
        found += _zeros(fit, df, f'Try `family="{wider}"`.' if is_wide else _TWO_PARTS)
    return found


def _distribution(fit: GeneralisedFit, df: float, advice: str) -> Finding:
    problem = fit.estimate.problem
    few = slice(0, 1000)
    if problem.family.is_quasi:
        return Finding("distribution", "unchecked", "A quasi family assumes no distribution.")
    if problem.family.cumulative(problem.data.taking(few), fit.fitted[few], fit.dispersion) is None:
        return Finding("distribution", "unchecked", "The response is not made of whole counts.")
    found = normal_shape(quantile_residuals(fit), df, "The quantile residuals")
    advice = advice or 'Use `tidy(errors="HC3")`, whose errors do not rely on the family.'
    return found._replace(check="distribution", advice=advice * found.is_concern)


def _zeros(fit: GeneralisedFit, df: float, advice: str) -> list[Finding]:
    data, family = fit.estimate.problem.data, fit.estimate.problem.family
    if not weights_are_frequencies(data):
        return []
    mean = fit.fitted
    if isinstance(family, NegativeBinomial):
        mean = family.theta * np.log1p(mean / family.theta)
    return [counts.zeros((data.y == 0) * 1.0, np.exp(-mean), data.weights, df, advice)]


def _unusual_rows(fit: GeneralisedFit) -> list[Finding]:
    influence, df = fit.seen.influence, fit.own_score.df_residual - 1.0
    if fit.estimate.problem.family.known_dispersion:
        # Overdispersion has its own check, and would otherwise make every row look unusual.
        excess = _excess(fit.on_sample, fit.on_sample.residuals)
        studentized = influence.studentized / np.sqrt(excess)
        influence = influence._replace(studentized=studentized, cooks_d=influence.cooks_d / excess)
        df = np.inf
    return unusual_rows(rows_of(fit, influence, df))


def _excess(fit: GeneralisedFit, residuals: Floats | None = None) -> float:
    """By what factor the residuals, Pearson's by default, outgrow a fixed dispersion."""
    if not fit.estimate.problem.family.known_dispersion:
        return 1.0
    if _is_binary(fit):
        # A weight repeats its row, which makes the row's residual larger but no more surprising.
        return 1.0 if residuals is None else max(float(fit.estimate.problem.data.weights.mean()), 1)
    values = fit.estimate.pearson_residuals if residuals is None else residuals
    return max(float(values @ values / fit.own_score.df_residual), 1.0)


def _size(fit: GeneralisedFit) -> Finding:
    problem, rank = fit.estimate.problem, fit.own_score.rank
    weight, events = problem.sums.tolist()
    n_slopes, remedy = round(rank - problem.intercept), _firth_advice(fit)
    if isinstance(problem.family, Binomial):
        rarer = min(events, weight - events)
        return events_per_parameter(
            rarer, f"{counted(round(rarer), 'case')} of the rarer outcome", n_slopes, remedy
        )
    if fit.family != "poisson":
        return sample_size(fit.frame.n_used, rank)
    # With a known variance, a table of few but large counts holds plenty of information.
    return events_per_parameter(events, counted(round(events), "event"), n_slopes, remedy)


def _firth_advice(fit: GeneralisedFit) -> str:
    problem = fit.estimate.problem
    is_open = fit.offers_firth and takes_firth(problem.family, problem.link) and not fit.firth
    return "`firth=True` keeps the estimates finite and less biased." * is_open


def _at_null(fit: GeneralisedFit) -> Triangle:
    """The working problem of all the columns where the model has only its intercept."""
    problem = fit.estimate.problem
    coefficients = np.zeros(problem.source.width)
    coefficients[0] = fit.submodels.estimate([]).coefficients[0]
    return problem.linearise(coefficients).triangle


def _is_binary(fit: GeneralisedFit) -> bool:
    return fit.strata() is not None
