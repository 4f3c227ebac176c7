"""Analysis of variance with error strata: repeated measures, mixed designs and split plots."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from leanfit.classical.aov_checks import sphericity_check, subject_checks
from leanfit.classical.aov_notes import order_notes, overlaps, slope_notes
from leanfit.classical.aov_story import Story
from leanfit.classical.closing import quantile_pictures
from leanfit.classical.strata_layout import Layout
from leanfit.data.table import NativeTable
from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.unusual import Rows, outliers
from leanfit.display import Picture
from leanfit.errors import quoted, warn
from leanfit.formula import Term
from leanfit.inference.analysis import Stratified
from leanfit.inference.anova import type_notes
from leanfit.inference.coding import sum_coded
from leanfit.inference.means import Differences, estimates, reference_rows, squared_distances
from leanfit.inference.squares import least_squares_reductions, no_type_three, variance_columns
from leanfit.kernels import strata as sweeping
from leanfit.kernels.scores import ratio
from leanfit.kernels.sphericity import Sphericity, residual_sphericity
from leanfit.models.checks.order import order_of
from leanfit.models.linear import require_numeric_response
from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.blocks import centred, per_row
from leanfit.numerics.distributions import f_upper
from leanfit.numerics.solution import Solution, solve
from leanfit.numerics.triangle import Triangle
from leanfit.results import TableKind


class Stratum(NamedTuple):
    name: str
    position: int  # among the layout's groupings, or one past them for the rows themselves
    df: int
    solution: Solution

    @property
    def df_residual(self) -> int:
        return self.df - self.solution.rank + 1

    @property
    def rss(self) -> float:
        return self.solution.rss if self.df_residual else 0.0


def stratified(layout: Layout, type: int, alpha: float, notes: Sequence[str]) -> "StrataAov":
    """The analysis, with a warning of what its reader should know."""
    found = _fitted(layout, type, alpha)
    if type == 3 and len(lost := np.delete(found.frame.design.owners, found.pooled.kept)):
        raise no_type_three([found.terms[n] for n in np.unique(lost)])
    result = replace(found, given_notes=tuple(notes), notes=(*notes, *found.design_notes()))
    vars(result)["columns"] = found.columns  # The notes needed it, so it is already worked out.
    warn(result.notes)
    return result


def _fitted(layout: Layout, type: int, alpha: float) -> "StrataAov":
    require_numeric_response(layout.frame)
    frame = sum_coded(layout.frame) if type == 3 else layout.frame
    block, shift = centred(frame, slice(0, frame.n_rows))
    columns = block.columns()
    shift[1:] += columns[1:].mean(axis=1)
    triangles = sweeping.triangles(columns, layout.groupings)
    dfs = sweeping.degrees_of_freedom(layout.groupings, layout.spans)
    strata = tuple(
        Stratum(name, position, df, solve(replace(triangle, shift=shift, n_rows=df + 1), True))
        for position, (name, df, triangle) in enumerate(
            zip([*layout.names, "Within"], dfs, triangles, strict=True)
        )
        if df
    )
    return StrataAov(frame=frame, layout=layout, strata=strata, type=type, alpha=alpha)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StrataAov(Story, Stratified):
    """Each term is tested against the error of the stratum in which it varies."""

    frame: Frame
    layout: Layout
    strata: tuple[Stratum, ...]
    type: int
    alpha: float
    notes: tuple[str, ...] = ()
    given_notes: tuple[str, ...] = ()  # those that do not depend on the type

    @property
    def table_kind(self) -> TableKind:
        return self.frame.table.__class__

    @property
    def formula(self) -> str:
        return f"{self.frame.design.formula} + {self.layout.error}"

    @property
    def terms(self) -> list[str]:
        return [term.label for term in self.frame.design.formula.terms]

    @property
    def title(self) -> str:
        return "ANOVA with error strata"

    def with_type(self, type: int) -> "StrataAov":
        return stratified(self.layout, type, self.alpha, self.given_notes)

    def glance(self) -> NativeTable:
        """One row: the counts, and the error of the lowest stratum."""
        lowest = self._lowest
        return self._row(
            n=self.frame.n_rows,
            n_subjects=len(self.layout.groupings[0].sizes),
            n_incomplete=self.layout.n_incomplete,
            n_missing=int(self.frame.left_out.missing),
            n_strata=len(self.strata),
            df_residual=lowest.df_residual,
            sigma=float(ratio(lowest.rss, lowest.df_residual) ** 0.5),
        )

    @cached_property
    def columns(self) -> dict[str, Any]:
        tables = [self._table_of(stratum) for stratum in self.strata]
        joined = {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
        return joined | {name: joined[name].tolist() for name in ("stratum", "term")}

    @cached_property
    def pooled(self) -> Solution:
        """Least squares over all the strata together."""
        return solve(Triangle.merge([stratum.solution.triangle for stratum in self.strata]), True)

    def design_notes(self) -> list[str]:
        design, tested = self.frame.design, self.columns["term"]
        repeats = int(self.layout.groupings[0].sizes.max())
        notes = [*slope_notes(self.frame, repeats), *type_notes(design, self.type, tested)]
        if self.type == 1:
            if lost := [term for term in self.terms if term not in tested]:
                notes.append(f"No test for {quoted(lost)}, which earlier terms account for.")
            if any(overlaps(design, stratum.solution) for stratum in self.strata):
                notes += order_notes(design)
        if split := [term for term in self.terms if tested.count(term) > 1]:
            notes.append(
                f"The table has {quoted(split)} in more than one stratum, as the design is not "
                f"balanced within the levels of {quoted(self.layout.names[:1])}. "
                "The conclusions use the lowest stratum."
            )
        rows = zip(self.columns["stratum"], tested, self.columns["p_value"], strict=True)
        if bare := dict.fromkeys(s for s, term, p in rows if term != "Residuals" and np.isnan(p)):
            notes.append(f"No error is left in the stratum {quoted(bare)} to test terms against.")
        return notes

    def findings(self, order: Any = None) -> list[Finding]:
        layout, columns, residuals = self.layout, self.columns, self._residuals(self._lowest)
        found = subject_checks(self.frame, residuals, layout.groupings[0], layout.names[0])
        order_of(self.frame, order)  # Refuse a bad one. The strata already model the dependence.
        if (lowest := self._lowest).name == "Within" and lowest.rss:
            scores = residuals / np.sqrt(lowest.rss / len(residuals))
            found.append(outliers(Rows(scores, np.inf, self.frame.row_label)))
        for name in dict.fromkeys(columns["stratum"]):
            row = columns["stratum"].index(name)
            figures = Sphericity(*(columns[c][row] for c in ("epsilon", "mauchly_w", "mauchly_p")))
            if figures.epsilon < 1 or not np.isnan(figures.p_value):
                found.append(sphericity_check(name, figures))
        return found

    def check_pictures(self) -> list[Picture]:
        return quantile_pictures(self._residuals(self._lowest))

    @quiet
    def differences(self, term: Term) -> Differences:
        levels, rows = reference_rows(self.layout.frame, term)
        # The reference rows are in the usual coding, and every term has a Type I row.
        own = self if self.type == 1 else _fitted(self.layout, 1, self.alpha)
        strata, solution = own.strata, own.pooled
        if sum(stratum.solution.rank - 1 for stratum in strata) >= solution.rank:
            # Some effect is spread over strata. Only the lowest is free of subjects' effects.
            places = zip(own.columns["stratum"], own.columns["term"], strict=True)
            homes = [name for name, label in places if label == term.label] or [strata[-1].name]
            strata = tuple(stratum for stratum in strata if stratum.name == homes[-1])
            solution = strata[0].solution
        means, estimate = estimates(solution, rows)
        means += np.mean(self.frame.offset())
        pulls = (rows - rows[0]) @ solution.whitener[1:].T @ solution.whitener[1:]
        shares = np.array(
            [squared_distances(pulls @ s.solution.triangle.factor[1:].T) for s in strata]
        )
        is_used = shares > 1e-9 * shares.sum(axis=0)
        dfs = np.array([[stratum.df_residual] for stratum in strata])
        variances = np.where(is_used, shares * [[s.rss] for s in strata] / dfs, 0)
        total = variances.sum(axis=0)
        df = np.round(1 / np.where(is_used, (variances / total) ** 2 / dfs, 0).sum(axis=0), 9)
        used = [stratum.name for stratum, row in zip(strata, is_used, strict=True) if row.any()]
        remark = f"The error is that of the stratum {quoted(used)}." if used else ""
        if len(used) > 1:
            remark = f"The errors are those of the strata {quoted(used)}, on Satterthwaite's df."
        return Differences(levels, means, estimate, np.sqrt(total), df, remark)

    @property
    def _lowest(self) -> Stratum:
        return next((s for s in reversed(self.strata) if s.df_residual), self.strata[-1])

    def _table_of(self, stratum: Stratum) -> dict[str, Any]:
        df, squares = least_squares_reductions(stratum.solution, self.frame.design, self.type)
        table = variance_columns(self.terms, df, squares, stratum.df_residual, stratum.rss)
        is_term = np.append(np.ones(len(table["term"]) - 1), np.nan)
        squares, errors = table["sum_sq"] * is_term, sum(each.rss for each in self.strata)
        total = sum(each.solution.triangle.spread[-1] ** 2 for each in self.strata)
        epsilon, w, p = self._sphericity(stratum) if df.any() else Sphericity()
        dfs = table["df"] * epsilon, stratum.df_residual * epsilon
        table = {
            "stratum": [stratum.name] * len(is_term),
            **table,
            "eta_sq": ratio(squares, total),
            "partial_eta_sq": ratio(squares, squares + (stratum.rss or np.nan)),
            "generalised_eta_sq": ratio(squares, squares + errors),
            "mauchly_w": w * is_term,
            "mauchly_p": p * is_term,
            "epsilon": epsilon * is_term,
            "p_value_gg": f_upper(table["statistic"], *dfs),
        }
        return table if stratum.df_residual else {name: v[:-1] for name, v in table.items()}

    def _residuals(self, stratum: Stratum) -> Floats:
        solution = stratum.solution
        misfit = per_row(self.frame, solution.shift, lambda b: b.combine(solution.to_residual))
        parts = sweeping.parts(misfit - misfit.mean(), self.layout.groupings)
        return next(part for n, part in enumerate(parts) if n == stratum.position)

    def _sphericity(self, stratum: Stratum) -> Sphericity:
        """Of the innermost unit that is measured repeatedly, if each met every condition alike."""
        spans = self.layout.spans
        units = [u for u in range(stratum.position) if spans[u, :u].all() and spans[u:, u].all()]
        if not units or not stratum.rss:
            return Sphericity()
        conditions = self.layout.conditions(unit := self.layout.groupings[units[-1]])
        shape = len(unit.sizes), len(conditions.sizes)
        cells = sweeping.crossed([unit.codes, conditions.codes], self.frame.n_rows)
        if len(cells.sizes) < shape[0] * shape[1] or np.ptp(cells.sizes) or stratum.df % shape[0]:
            return Sphericity()
        matrix, contrasts = (
            cells.means(self._residuals(stratum)).reshape(shape),
            stratum.df // shape[0],
        )
        # Replicates, or a condition's effect that the model omits, are no part of the covariance.
        held = cells.sizes[0] * np.square(matrix - matrix.mean(axis=0)).sum()
        if stratum.df_residual % contrasts or abs(held / stratum.rss - 1) > 1e-7:
            return Sphericity()
        return residual_sphericity(matrix, contrasts, stratum.df_residual // contrasts)
