"""`gam`, and what its result shows: tables, plots and words."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from leanfit.data import Data, as_table
from leanfit.data.table import NativeTable
from leanfit.design import learn
from leanfit.design.evaluate import Evaluator
from leanfit.design.values import numbers
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Picture
from leanfit.errors import LeanfitError, quoted, require_probability, warn
from leanfit.models.additive import summary
from leanfit.models.additive.model import AdditiveModel
from leanfit.models.fit import View
from leanfit.models.generalised_fit import family_named, link_named
from leanfit.numerics.arrays import quiet
from leanfit.numerics.distributions import t_critical
from leanfit.prose.overall import search_limit
from leanfit.prose.reading import model_limits
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded

_GRID_STEPS = (100, 30, 10)  # along each variable, for a smooth of one, two or three
_CURVES = (
    "A curve is least certain near the ends of its data, and its small bends may be noise. The "
    "intervals and tests take the chosen smoothness as known, so doubt a result near the margin."
)


@recorded
def gam(
    formula: str,
    data: Data,
    family: str = "gaussian",
    link: str | None = None,
    weights: Any = None,
    subset: Any = None,
) -> "AdditiveFit":
    """Fit a generalised additive model, with the smoothness of each curve chosen by REML.

    Args:
        formula: Ordinary terms and thin-plate smooths: `s(x)`, `s(x, k = 20)`, a surface
            `s(x, z)`, a curve for each level `g + s(x, by = g)`, or a slope that varies,
            `s(x, by = z)`. `k` limits how far a curve can bend.
        data: A Polars, pandas or Arrow table, a dict of columns, or a path.
        family: As in `glm`; and so is `link`.
        weights: As in `lm`; and so is `subset`.
    """
    distribution = family_named(family)
    frame, notes = learn(formula, as_table(data), weights, subset, allows="smooth")
    chosen = link_named(link, distribution, frame.design.formula.response.label)
    fit = AdditiveFit.assemble(frame, distribution, chosen, False, notes)
    warn(fit.notes)
    return fit


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveFit(AdditiveModel):
    """A fitted generalised additive model."""

    def tidy(
        self,
        level: float = 0.95,
        errors: str | None = None,
        exponentiate: bool = False,
        interval: str = "wald",
    ) -> NativeTable:
        """A row for each ordinary coefficient, as in `glm`, and then one for each curve.

        A curve has `edf`, and its test's `df`, `statistic` and `p_value`, but no estimate. With
        robust `errors` it has no test.
        """
        if interval == "profile":
            raise LeanfitError("A penalised fit has no profile intervals. Leave out `interval`.")
        table = super().tidy(level, errors, exponentiate, interval)
        columns = {name: table[name].to_numpy() for name in table.columns}
        rows, blank = self.ordinary_rows, np.full(len(self.curves), np.nan)
        names = columns.pop("term")
        df, statistic, p_value = np.array(self.curve_tests, dtype=float).reshape(-1, 3).T
        tests = {"statistic": statistic, "p_value": p_value} if errors is None else {}
        is_estimated = np.isin(rows + self.frame.design.columns.start, self.solution.kept)
        return self._table(
            {
                "term": [*(names[row] for row in rows), *(curve.name for curve in self.curves)],
                **{n: np.append(each[rows], tests.get(n, blank)) for n, each in columns.items()},
                "edf": np.append(is_estimated, [self.edf_of(curve) for curve in self.curves]),
                "df": np.append(np.full(len(rows), np.nan), df),
            }
        )

    def glance(self) -> NativeTable:
        """One row. `edf` counts the ordinary coefficients too, and AIC charges a little more."""
        row = self._overall() | {"df_residual": self.df_residual, "edf": self.edf}
        if self.is_least_squares:
            row |= {"sigma": np.sqrt(self.dispersion), "r_squared": self.shown_score.r_squared}
        return self._row(**row, adj_r_squared=self.adj_r_squared)

    @quiet
    def partial_effect(self, term: str, new: Data = None, level: float = 0.95) -> NativeTable:
        """One curve on the link's scale: `effect std_error lower upper`.

        Args:
            term: The curve, as `tidy()` names it.
            new: A table with the curve's variables. Without it, the result starts with a grid
                of them across the data.
            level: The level of the intervals, each of which is for one point.
        """
        level, (curve, *others) = require_probability("level", level), self.curves_named(term)
        if others:
            raise LeanfitError(
                f"Name one curve: {quoted([c.name for c in (curve, *others)], 'or')}."
            )
        partial = self.partial(curve)
        if new is None:
            points = partial.grid(_GRID_STEPS[len(curve.variables) - 1])
        else:
            evaluator = Evaluator(as_table(new), self.frame.design.learned)
            points = np.array([numbers(evaluator.column(node)) for node in curve.variables])
        effect, error = partial.at(points)
        margin = t_critical(level, partial.df) * error
        columns = {"effect": effect, "std_error": error}
        columns |= {"lower": effect - margin, "upper": effect + margin}
        if new is not None:
            return evaluator.table.beside(columns)
        return self._table(dict(zip(map(str, curve.variables), points, strict=True)) | columns)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.additive.plots import smooths

        others = {
            name: view
            for name, view in super().views().items()
            if not (self.curves and name in ("coefficients", "added"))
        }
        return {"smooths": smooths, **others} if self.curves else others

    def pictures(self) -> list[Picture]:
        from leanfit.models.additive.plots import smooths

        others = super().pictures()
        # With one term, the fit over the data says all that its partial effect would.
        return [smooths(self), *others] if self.curves and len(self.terms) > 1 else others

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.additive.checks import findings

        return findings(self, order)

    def blocks(self) -> list[Block]:
        return summary.summary(self)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return summary.explanation(self, self.reading(voice))

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return summary.headline(self, self.reading(voice))

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        others = _CURVES if self.curves else "", search_limit(self.chosen_by)
        return model_limits(self.frame, voice, *others)
