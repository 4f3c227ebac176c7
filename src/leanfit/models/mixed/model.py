"""A fitted linear mixed model, as its user sees it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from leanfit.data import Data, as_table
from leanfit.data.table import NativeTable
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Picture
from leanfit.errors import LeanfitError, require_probability
from leanfit.models.fit import View
from leanfit.models.mixed.estimates import MixedModel
from leanfit.models.mixed.prediction import predictions
from leanfit.models.prediction import require_interval
from leanfit.models.readings import estimates_of
from leanfit.prose import mixed as wording
from leanfit.prose.overall import search_limit
from leanfit.prose.reading import Reading, model_limits, scale_of
from leanfit.prose.voice import PLAIN, Voice


@dataclass(frozen=True, eq=False, repr=False)
class MixedFit(MixedModel):
    """A fitted linear mixed model."""

    def tidy(self, level: float = 0.95, errors: str | None = None) -> NativeTable:
        """A row for each fixed effect, with Satterthwaite's `df` for its test and interval."""
        if errors is not None:
            raise LeanfitError(
                "A mixed model has no robust errors. For unequal variances, give `weights=` or "
                "transform the response."
            )
        return self._table(self.coefficients.columns(require_probability("level", level)))

    def glance(self) -> NativeTable:
        """One row. The likelihood and criteria are those of the fit's `method`, as in R.

        Under REML they cannot rank models with different fixed terms. `compare` can.
        """
        score = self.score_at(self.solution.rank, -2 * self.mixed.log_lik)
        return self._row(
            n=score.n,
            df_residual=score.n - score.n_parameters,
            sigma=self.sigma,
            icc=self.shares.icc,
            marginal_r_squared=self.shares.marginal,
            conditional_r_squared=self.shares.conditional,
            statistic=self.overall_test.statistic,
            p_value=self.overall_test.p_value,
            log_lik=score.log_lik,
            aic=score.aic,
            aicc=score.aicc,
            bic=score.bic,
            deviance=score.deviance,
            method=self.method,
            singular=self.is_singular,
            converged=self.mixed.has_converged,
        )

    def augment(self) -> NativeTable:
        """Every row of the data. `.fitted` includes the group effects, and `.fixed` does not."""
        return self._augmented(self.influence, {".fixed": self.fixed_fitted})

    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        groups: bool = True,
    ) -> NativeTable:
        """Predict the formula's left side for each row of `new`, or of the fitted table.

        A row of a known group gets that group's effects. A row whose group is new, missing or
        not a column of `new` gets the mean over all groups.

        Args:
            new: A table with the predictors.
            interval: `"confidence"` for that mean, or `"prediction"` for one new observation,
                which for a new group allows for the variation between groups.
            level: The interval's level.
            weights: The new rows' weights, which a weighted fit's prediction interval needs.
            groups: `False` treats every row as one of a new group.
        """
        interval, level = require_interval(interval, level)
        if not isinstance(groups, bool | np.bool_):
            raise LeanfitError(f"`groups` must be True or False, not {groups!r}.")
        table = self.frame.table if new is None else as_table(new)
        parts = self.mixed, self._predictor, self.groups
        return table.beside(predictions(*parts, table, interval, level, weights, bool(groups)))

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.mixed.checks import findings

        return findings(self, order)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import MIXED_VIEWS

        return MIXED_VIEWS

    def pictures(self) -> list[Picture]:
        return [*super().pictures(), *self.group_pictures()]

    def blocks(self) -> list[Block]:
        return wording.summary(self.frame, self.coefficients, self._account)

    def reading(self, voice: Voice = PLAIN) -> Reading:
        """The fixed effects as changes in the user's units."""
        estimates = replace(estimates_of(self, not self.cautions), df=self.wald.df)
        voice = voice.after_search(self.chosen_by)
        return Reading(self.frame, estimates, scale_of(self.frame), voice)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.explanation(self.reading(voice), self.coefficients, self._account)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return wording.headline(self.reading(voice), self._account)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        others = wording.group_limit(self.by_group), search_limit(self.chosen_by)
        return model_limits(self.frame, voice, *others)

    @property
    def _account(self) -> wording.Account:
        return wording.Account(
            self.method,
            self.by_group,
            self.sigma,
            self.shares,
            self.mixed.log_lik,
            self.overall_test,
            self.chosen_by,
            self.mixed.has_converged,
        )
