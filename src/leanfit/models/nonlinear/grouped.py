"""A curve whose parameters vary at random between groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from leanfit.data import Data, Table, as_table
from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block, Picture
from leanfit.errors import LeanfitError, quoted, require_probability, warn
from leanfit.formula.syntax import Name
from leanfit.kernels.coefficients import Coefficients
from leanfit.kernels.group_effects import Names
from leanfit.kernels.scores import Score
from leanfit.models.fit import Fit, View
from leanfit.models.mixed import faults
from leanfit.models.mixed.grouped import Grouped
from leanfit.models.mixed.groups import learn_groups
from leanfit.models.mixed.prediction import rows_in, uncertainty
from leanfit.models.nonlinear.base import CurveFit, problem_of
from leanfit.models.nonlinear.nesting import can_reproduce
from leanfit.models.nonlinear.request import Request, require_parameter
from leanfit.models.nonlinear.starting import estimate
from leanfit.models.prediction import own_variance, require_interval
from leanfit.numerics.arrays import Floats, Ints, frozen, quiet
from leanfit.numerics.nonlinear.grouped import GroupedSurface, Linearised, alternate
from leanfit.numerics.nonlinear.tangent import Tangent
from leanfit.prose import curves, grouped_curves
from leanfit.prose.mixed import group_limit
from leanfit.prose.reading import model_limits
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import recorded


class Varying(NamedTuple):
    """Which parameters vary, and between the levels of which column."""

    parameters: tuple[str, ...]
    group: str
    are_correlated: bool

    @property
    def sizes(self) -> tuple[int, ...]:
        return (len(self.parameters),) if self.are_correlated else (1,) * len(self.parameters)

    def is_within(self, other: "Varying") -> bool:
        is_freer = max(self.sizes) > 1 and not other.are_correlated
        has_all = set(self.parameters) <= set(other.parameters)
        return self.group == other.group and has_all and not is_freer


def varying_parameters(random: Any, request: Request) -> tuple[str, ...]:
    """All of them, unless some are named."""
    curve = request.curve
    if random is None:
        return curve.parameters
    names = [random] if isinstance(random, str) or not hasattr(random, "__iter__") else list(random)
    if not names:
        raise LeanfitError("`random` names no parameter. Without one, use `nls`.")
    return tuple(dict.fromkeys(require_parameter("random", name, curve) for name in names))


@dataclass(frozen=True, eq=False, repr=False)
class GroupedCurveFit(Grouped, CurveFit):
    """A curve with random parameters, by maximum likelihood."""

    varying: Varying

    @classmethod
    def assemble(
        cls, request: Request, varying: Varying, frame: Frame, notes: Sequence[str] = ()
    ) -> Self:
        design, problem = problem_of(request, frame)
        groups, (rows,) = learn_groups(frame)
        faults.require_estimable(groups, [rows])
        if len(varying.parameters) * rows.n_levels >= frame.n_rows:
            raise LeanfitError(
                f"With {quoted(varying.parameters)} varying between {rows.n_levels:,} groups, "
                f"there are too many effects for {frame.n_rows:,} rows. Name fewer in `random`."
            )
        given = request.given(design)
        pooled = estimate(problem, design, given, frame)
        start = (
            pooled.point.coefficients if pooled.has_converged or np.isnan(given).any() else given
        )
        places = [design.curve.parameters.index(name) for name in varying.parameters]
        surface = GroupedSurface(problem.surface, places, rows.codes, varying.sizes)
        try:
            estimates, mixed, grouping, has_converged = alternate(problem, surface, start)
        except np.linalg.LinAlgError:
            raise LeanfitError(grouped_curves.UNDETERMINED) from None
        parts = request, design, frozen(estimates), has_converged, mixed, groups, [grouping]
        fit = cls(frame, mixed.fixed, *parts, varying)
        return replace(fit, notes=(*notes, *(fit.cautions or fit.singular_notes)))

    def fit_of(self, request: Request, frame: Frame, notes: Sequence[str] = ()) -> Self:
        return self.assemble(request, self.varying, frame, notes)

    @recorded
    def update(
        self, change: str = ". ~ .", start: Any = None, by: Any = None, random: Any = None
    ) -> Self:
        """As for `nls`. `random` takes the place of the old list."""
        request = self._resumed.changed(change, self.frame.table, start, by)
        kept = [name for name in self.varying.parameters if name in request.curve.parameters]
        names = varying_parameters(kept if random is None else random, request)
        frame, notes = self._frame_of(request.row_formula(Name(self.varying.group)))
        fit = self.assemble(request, self.varying._replace(parameters=names), frame, notes)
        warn(fit.notes)
        return fit

    def tidy(self, level: float = 0.95) -> NativeTable:
        """A row for each parameter of a typical group, with Satterthwaite's `df`."""
        return self._table(self.coefficients.columns(require_probability("level", level)))

    def glance(self) -> NativeTable:
        score, finite = self.own_score, 1.0 if self.has_converged else np.nan
        criteria = {
            name: getattr(score, name) * finite for name in ("log_lik", "aic", "aicc", "bic")
        }
        return self._row(
            n=score.n,
            df_residual=score.n - score.n_parameters,
            sigma=self.sigma,
            **criteria,
            deviance=score.deviance,
            singular=self.is_singular,
            converged=self.has_converged,
        )

    def augment(self) -> NativeTable:
        """Every row of the data. `.fitted` includes the group effects, and `.fixed` does not."""
        return self._augmented(self.influence, {".fixed": self.typical})

    @quiet
    def predict(
        self,
        new: Data = None,
        interval: str | None = None,
        level: float = 0.95,
        weights: Any = None,
        groups: bool = True,
    ) -> NativeTable:
        """As for `lme`. A row of no known group gets the curve of a typical one."""
        interval, level = require_interval(interval, level)
        table = self.frame.table if new is None else as_table(new)
        frame, (values, columns, rows) = self._in(table, groups)
        own = own_variance(self.frame, table, weights) if interval == "prediction" else 0.0
        fit = self._defined(frame, values)
        source = Tangent(np.nan_to_num(columns))
        errors, bounds = uncertainty(self.mixed, frame, source, [rows], fit, interval, level, own)
        is_beyond = self._predictor.ranges.is_beyond(table)
        return table.beside({"fit": fit, "std_error": errors, "extrapolated": is_beyond, **bounds})

    def means(self, table: Table, uses_groups: bool) -> Floats:
        frame, found = self._in(table, uses_groups)
        return frame.spread(found.values)

    def findings(self, order: Any = None) -> list[Finding]:
        from leanfit.models.nonlinear.checks import grouped_findings

        return grouped_findings(self, order)

    def views(self) -> Mapping[str, View]:
        from leanfit.models.plots.views import GROUPED_CURVE_VIEWS

        return GROUPED_CURVE_VIEWS

    def pictures(self) -> list[Picture]:
        return [*super().pictures(), *self.group_pictures()]

    def blocks(self) -> list[Block]:
        return grouped_curves.summary(self._account, self.by_group[0], self.sigma, self.own_score)

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return grouped_curves.explanation(self._account, self.by_group[0], self.sigma, voice)

    def headline(self, voice: Voice = PLAIN) -> list[Block]:
        return grouped_curves.headline(self._account, self.by_group[0], voice)

    def limits(self, voice: Voice = PLAIN) -> list[Block]:
        return model_limits(self.frame, voice, curves.FORM_LIMIT, group_limit(self.by_group))

    @property
    def formula(self) -> str:
        names, bar = " + ".join(self.varying.parameters), "|" * min(len(self.varying.sizes), 2)
        return f"{super().formula}, random ({names} {bar} {self.varying.group})"

    @property
    def cautions(self) -> tuple[str, ...]:
        return () if self.has_converged else (grouped_curves.NOT_CONVERGED,)

    @property
    def singular_notes(self) -> list[str]:
        return [grouped_curves.singular_note(self.by_group[0])] if self.is_singular else []

    @property
    def dispersion(self) -> float:
        return self.sigma**2 if self.has_converged else np.nan

    @cached_property
    def coefficients(self) -> Coefficients:
        """The errors take the variance on its residual df, as R's summary of such a fit does."""
        n_rows, solution = self.frame.n_rows, self.solution
        variance = self.dispersion * n_rows / (n_rows - solution.rank)
        errors = np.sqrt(variance) * solution.unit_errors()[1:-1]
        df = np.full(len(errors), np.nan)
        if self.has_converged:
            df = self.mixed.satterthwaite.df(solution.covariance_root[:, 1:-1].T)
        return Coefficients(self.design.names, self.estimates, errors, df)

    @cached_property
    def own_score(self) -> Score:
        log_lik, others = self.mixed.log_lik, self.mixed.n_variance_parameters
        size, n_rows = len(self.estimates), self.frame.n_rows
        return Score(size, -2 * log_lik, log_lik, n_rows, np.nan, True, others)

    @cached_property
    def fitted(self) -> Floats:
        """The fitted values of the rows used, with their groups' effects."""
        return frozen(self._at(self.frame, self.groupings[0].codes).values)

    @property
    def source(self) -> Tangent:
        return Tangent(self._at(self.frame, self.groupings[0].codes).columns, self.frame.weights)

    def expected(self, rows: Ints) -> Floats:
        frame = replace(self.frame, rows=rows)
        return self._at(frame, self.groups[0].on(frame).codes).values

    def is_nested(self, small: Fit, large: Fit) -> bool:
        if not isinstance(small, CurveFit) or not isinstance(large, GroupedCurveFit):
            raise LeanfitError("An `nlme` fit is tested only against `nls` or `nlme` fits.")
        if isinstance(small, GroupedCurveFit) and not small.varying.is_within(large.varying):
            return False
        return can_reproduce(
            large, small.typical, float(np.var(small.typical)) * len(small.typical)
        )

    @quiet
    def _at(self, frame: Frame, codes: Ints) -> Linearised:
        places = [self.terms.index(name) for name in self.varying.parameters]
        surface = GroupedSurface(self.design.surface(frame), places, codes, self.varying.sizes)
        return surface.at(self.estimates, self.mixed.effects[0])

    def _in(self, table: Table, uses_groups: bool) -> tuple[Frame, Linearised]:
        frame, _ = self._bound(table)
        return frame, self._at(frame, rows_in(self.groups[0], frame, uses_groups, False).codes)

    @property
    def _effect_names(self) -> list[Names]:
        varying = self.varying
        return [self.groups[0].names._replace(effects=varying.parameters, sizes=varying.sizes)]
