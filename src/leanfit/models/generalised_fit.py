"""`glm`, and what its result shows: tables, predictions, plots and words."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from leanfit.data import Data, Table, as_rows
from leanfit.data.table import NativeTable
from leanfit.design import Frame, learn
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block
from leanfit.errors import LeanfitError, quoted, require_choice, require_probability, warn
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.influence import Influence, glm_influence
from leanfit.kernels.scores import Score, Test
from leanfit.models.coefficients import wald
from leanfit.models.generalised import GeneralisedModel
from leanfit.models.predicting import INSTEAD_OF_AUGMENT, Destination, predict_rows
from leanfit.models.prediction import own_variance
from leanfit.models.readings import estimates_of
from leanfit.models.regression import by_row
from leanfit.numerics.arrays import Bools, Floats, quiet
from leanfit.numerics.distributions import t_critical
from leanfit.numerics.families import FAMILIES, Binomial, Family, Gaussian, Poisson
from leanfit.numerics.links import LINKS, Link
from leanfit.numerics.profile import profile_bound
from leanfit.numerics.theta import is_poisson
from leanfit.numerics.working import takes_firth
from leanfit.prose import generalised as wording
from leanfit.prose.generalised_notes import impossible_means, open_predictions
from leanfit.prose.overall import search_limit
from leanfit.prose.reading import Reading, model_limits, scale_of
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded

_SPELLINGS = {"normal": "gaussian", "negbin": "negativebinomial", "nb": "negativebinomial"}


@recorded
def glm(
    formula: str,
    data: Data,
    family: str = "gaussian",
    link: str | None = None,
    weights: Any = None,
    subset: Any = None,
    firth: bool = False,
) -> "GeneralisedFit":
    """Fit a generalised linear model by maximum likelihood.

    Args:
        formula: A binomial response may be 0/1, boolean, text with two levels,
            `cbind(successes, failures)`, or a proportion with its trials as `weights`.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path. A large file, a
            pattern, a LazyFrame or a Dask table is streamed.
        family: `"gaussian"`, `"binomial"`, `"poisson"`, `"gamma"`, `"quasibinomial"`,
            `"quasipoisson"` or `"negative_binomial"`.
        link: By default the family's own, as in R.
        weights: As in `lm`; and so is `subset`.
        firth: Penalise the likelihood by Firth's method, which keeps estimates finite under
            separation. For the binomial logit and Poisson log models.
    """
    fit = fit_generalised(formula, data, family, link, weights, subset, firth)
    warn(fit.notes)
    return fit


def fit_generalised(
    formula: str, data: Data, family: str, link: str | None, weights: Any, subset: Any, firth: bool
) -> "GeneralisedFit":
    """`glm`, but it keeps its notes to itself."""
    distribution = family_named(family)
    frame, notes = learn(formula, as_rows(data), weights, subset)
    chosen = link_named(link, distribution, frame.design.formula.response.label)
    if firth and not takes_firth(distribution, chosen):
        raise LeanfitError("Firth's fit is for the binomial logit and the Poisson log models.")
    return GeneralisedFit.assemble(frame, distribution, chosen, bool(firth), notes)


def family_named(name: str) -> Family:
    letters = re.sub(r"[\W_]", "", str(name).casefold())
    by_letters = {known.replace("_", ""): family for known, family in FAMILIES.items()}
    found = by_letters.get(_SPELLINGS.get(letters, letters))
    return found or FAMILIES[require_choice("family", name, FAMILIES)]


def link_named(name: str | None, family: Family, response: str) -> Link:
    spelling = family.links[0] if name is None else str(name).casefold()
    if spelling not in family.links:
        raise LeanfitError(
            f"The {family.name} family cannot model {quoted([response])} with the link {name!r}. "
            f"Choose {quoted(family.links, 'or')}."
        )
    return LINKS[spelling]


@dataclass(frozen=True, eq=False, repr=False)
class GeneralisedFit(GeneralisedModel):
    """A fitted generalised linear model."""

    @property
    @by_row
    def fitted(self) -> Floats:
        """The fitted means of the rows used."""
        return self.estimate.mean

    @property
    @by_row
    def residuals(self) -> Floats:
        """The deviance residuals of the rows used."""
        size = np.sqrt(np.maximum(self.estimate.last.deviances, 0))
        return np.asarray(np.copysign(size, self._data.y - self.estimate.mean))

    @property
    @by_row
    def leverage(self) -> Floats:
        """Each used row's share in its own fitted value."""
        leverage = self._predictor.unit_variance * self.estimate.root_weights**2
        return np.asarray(np.minimum(leverage, 1.0))

    @quiet
    def tidy(
        self,
        level: float = 0.95,
        errors: str | None = None,
        exponentiate: bool = False,
        interval: str = "wald",
    ) -> NativeTable:
        """A row for each coefficient. One that is aliased, or does not exist, has nulls.

        Args:
            level: The confidence level.
            errors: `"HC0"` to `"HC3"` for errors that do not rely on the family's variance.
            exponentiate: Give the estimate and interval as odds ratios or rate ratios.
                `std_error` stays on the link's scale.
            interval: `"wald"`, or `"profile"` for intervals from the likelihood itself.
        """
        level = require_probability("level", level)
        is_profile = require_choice("interval", interval, ("wald", "profile")) == "profile"
        if errors is not None and is_profile:
            raise LeanfitError("A profile interval uses the likelihood, so it takes no `errors`.")
        if exponentiate and self.link not in ("log", "logit", "cloglog"):
            raise LeanfitError(
                f"With the {self.link} link, exponentiated coefficients are not ratios."
            )
        columns = (self.coefficients if errors is None else self._robust(errors)).columns(level)
        if is_profile:
            columns["conf_low"], columns["conf_high"] = self._profile(level)
        if exponentiate:
            for name in ("estimate", "conf_low", "conf_high"):
                columns[name] = np.exp(columns[name])
        return self._table(columns)

    def glance(self) -> NativeTable:
        """One row: the deviances, the test of all terms, the criteria and the convergence."""
        return self._row(**self._overall())

    def _overall(self) -> dict[str, Any]:
        score, test = self.shown_score, self.overall_test
        shown = 1.0 if score.has_likelihood and self.convergence.converged else np.nan
        return {
            "n": score.n,
            "df_residual": score.df_residual,
            "deviance": score.deviance,
            "null_deviance": score.null_deviance,
            "deviance_explained": score.r_squared,
            "dispersion": self.dispersion,
            **({"theta": self.theta} if self._estimates_theta else {}),
            "statistic": test.statistic,
            "p_value": test.p_value,
            **{name: getattr(score, name) * shown for name in ("log_lik", "aic", "aicc", "bic")},
            "converged": self.convergence.converged,
            "iterations": self.convergence.iterations,
        }

    def augment(self) -> NativeTable:
        """Every row of the data, with its fitted mean, residuals and influence.

        `.residual` is the deviance residual, as in R.
        """
        self.frame.require_held("`augment`", INSTEAD_OF_AUGMENT)
        linear, separated = self.estimate.last.linear, self.estimate.separated
        others = {
            ".linear": linear if separated is None else np.where(separated, np.nan, linear),
            ".deviance_residual": self.residuals,
            ".pearson_residual": self.estimate.pearson_residuals,
        }
        return self._augmented(self.influence, others)

    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        scale: str = "response",
        to: Destination = None,
    ) -> NativeTable:
        """Predict the mean for each row of `new`, or of the fitted table.

        Args:
            new: A table with the predictors.
            interval: `"confidence"`. It is made on the link's scale, so it stays in range.
                A Gaussian fit also has `"prediction"`.
            level: The interval's level.
            scale: `"response"` or `"link"`.
            to: A CSV or Parquet file for the rows and their predictions. Its path is returned.
        """
        level = require_probability("level", level)
        is_mean = require_choice("scale", scale, ("response", "link")) == "response"
        interval = interval and require_choice("interval", interval, ("confidence", "prediction"))
        if interval == "prediction" and not (isinstance(self._family, Gaussian) and is_mean):
            raise LeanfitError(
                f"This {self.family} fit has no prediction interval for one observation. "
                'Use `interval="confidence"` for the mean.'
            )
        return predict_rows(self.frame, new, to, partial(self._predict, interval, level, is_mean))

    @quiet
    def _predict(
        self, interval: str | None, level: float, is_mean: bool, table: Table
    ) -> NativeTable:
        link = self._link if is_mean else LINKS["identity"]
        predicted, (low, high) = self._predictor.on(table), self._family.bounds
        linear, error = predicted.linear, np.sqrt(self.dispersion * predicted.unit_variance)
        is_open = self._open_rows(predicted.frame)
        error = np.where(is_open, np.nan, error)
        mean = link.mean(linear) if is_mean else np.where(is_open, np.nan, linear)
        if is_mean and (n_beyond := int(((mean < low) | (mean > high)).sum())):
            warn([impossible_means(n_beyond, self._family, self._link)])
        columns: dict[str, Any] = {
            "fit": mean,
            "std_error": error * np.abs(link.slope(linear, mean)),
            "extrapolated": predicted.extrapolated,
        }
        critical = t_critical(level, self.coefficients.df)
        if interval == "confidence":
            ends = link.span(linear - critical * error, linear + critical * error)
            columns["lower"], columns["upper"] = np.clip(ends, low, high) if is_mean else ends
        elif interval:
            own = self.dispersion * own_variance(self.frame, table, None)
            margin = critical * np.sqrt(columns["std_error"] ** 2 + own)
            columns |= {"lower": mean - margin, "upper": mean + margin}
        return table.beside(columns)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.checks.generalised import findings

        return findings(self, order)

    def blocks(self) -> list[Block]:
        return wording.summary(self._facts())

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.explanation(self._facts(), self.reading(voice))

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.headline(self._facts(), self.reading(voice))

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, search_limit(self.chosen_by))

    def reading(self, voice: Voice = PLAIN) -> Reading:
        """The coefficients as changes in the user's units."""
        facts = self._facts()
        scale = scale_of(self.frame, self.link, facts.event, isinstance(self._family, Poisson))
        estimates = estimates_of(self, facts.has_sound_tests)
        return Reading(self.frame, estimates, scale, voice.after_search(self.chosen_by))

    @property
    def theta(self) -> float:
        """The negative binomial's shape: the variance is mean + mean² / theta."""
        if is_poisson(self.estimate.problem):
            return np.inf
        return float(getattr(self._family, "theta", np.nan))

    @cached_property
    def coefficients(self) -> Coefficients:
        return self._named(np.sqrt(self.dispersion) * self.solution.unit_errors())

    @cached_property
    def overall_test(self) -> Test:
        """The test of all the terms together."""
        null = self.score([])
        test = self._deviance_test(null)
        return test if np.isfinite(null.deviance) else Test(test.df, np.nan, np.nan)

    @property
    def shown_score(self) -> Score:
        return replace(self.own_score, null_deviance=self.null_deviance)

    def _open_rows(self, new: Frame) -> Bools:
        """The rows of a new table that separation leaves without a finite linear predictor."""
        if not self.convergence.converged:
            warn(self.cautions)
        if self.separation is None:
            return np.zeros(new.table.n_rows, dtype=bool)
        is_open = new.spread(self.separation.leaves_open(new).astype(float)) == 1
        if is_open.any():
            warn([open_predictions(int(is_open.sum()))])
        return np.asarray(is_open)

    @property
    def _pulls(self) -> Floats:
        return self.estimate.root_weights * self.estimate.pearson_residuals

    def _robust(self, kind: str) -> Coefficients:
        errors = self._sandwich_errors(kind)
        return self._named(errors if self.convergence.converged else errors * np.nan)

    def _named(self, std_error: Floats) -> Coefficients:
        df = np.inf if self._family.known_dispersion else self.frame.n_used - self.solution.rank
        table = wald(self.frame, self.solution, std_error, df)
        if self.separation is None:
            return table
        exists = np.where(self.separation.infinite[self.frame.design.columns], np.nan, 1.0)
        return replace(table, estimate=table.estimate * exists, std_error=table.std_error * exists)

    def _profile(self, level: float) -> Floats:
        self.frame.require_held("A profile interval", "With so many rows, the default is as good.")
        table, first = self.coefficients, self.frame.design.columns.start
        target = self.dispersion * t_critical(level, np.inf) ** 2
        bounds = np.full((2, len(table.names)), np.nan)
        for row in np.flatnonzero(table.std_error > 0).tolist():
            for end, side in enumerate((-1, 1)):
                bounds[end, row] = profile_bound(
                    self.estimate, self.solution, row + first, target, side, self.firth
                )
        return bounds

    @cached_property
    def influence(self) -> Influence:
        scale = None if self._family.known_dispersion else self.dispersion
        pearson = self.estimate.pearson_residuals
        return glm_influence(self.residuals, pearson, self.leverage, scale, self.solution.rank)

    def _facts(self) -> wording.Described:
        return wording.Described(
            frame=self.frame,
            family=self._family,
            link=self.link,
            event=self.outcome.event_phrase if isinstance(self._family, Binomial) else "",
            coefficients=self.coefficients,
            score=self.shown_score,
            overall=self.overall_test,
            dispersion=self.dispersion,
            theta=self.theta,
            convergence=self.convergence,
            is_separated=self.separation is not None,
            has_sound_tests=self._excess is None and not self.estimate.n_pinned,
            firth=self.firth,
            chosen_by=self.chosen_by,
            cautions=self.cautions,
        )
