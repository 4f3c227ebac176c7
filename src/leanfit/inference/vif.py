"""Variance inflation factors."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from leanfit.data.table import NativeTable
from leanfit.diagnostics.collinearity import NOTABLE_VIF, SERIOUS_VIF, collinearity
from leanfit.display import Block, Code, Grid, Heading, Paragraph, Picture, counts, labels, numbers
from leanfit.errors import LeanfitError, quoted, warn
from leanfit.kernels.association import Inflation, variance_inflation
from leanfit.models.checks.predictors import basic_terms
from leanfit.models.fit import Fit, require_fit
from leanfit.models.regression import Regression
from leanfit.numerics.reduce import reduce_rows
from leanfit.prose.voice import PLAIN, Voice
from leanfit.results import Result, TableKind, recorded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MEANING = (
    "A variance inflation factor (VIF) says how many times larger a coefficient's variance is "
    f"because its predictor overlaps the others. From {NOTABLE_VIF:.0f} it deserves a look, and "
    f"{SERIOUS_VIF:.0f} or more is a problem."
)
_PRODUCTS = (
    "Products and powers overlap their own variables by construction. That does no harm, and "
    "centring the variables lowers it."
)


@recorded
def vif(fit: Fit) -> "Inflations":
    """How much each term's overlap with the others inflates the variance of its coefficients.

    A term of several columns, such as a factor, gets the generalised VIF.
    """
    fit = require_fit(fit, "vif")
    design, names = fit.frame.design, fit.terms
    if not names:
        raise LeanfitError("`vif` compares predictors, and this model has none.")
    if isinstance(fit, Regression):
        triangle = fit.solution.triangle
    else:
        triangle = reduce_rows(replace(fit.frame, has_response=False))
    basic, aliased = basic_terms(design.formula), [names[term] for term in fit.aliased_terms]
    found = variance_inflation(triangle, design.owners, range(len(names)))
    has_products = len(basic) < len(names)
    plain = variance_inflation(triangle, design.owners, basic) if has_products else found
    finding = collinearity([names[term] for term in basic], plain, aliased, has_products)
    verdict = " ".join(filter(None, [finding.evidence, finding.advice, _PRODUCTS * has_products]))
    notes = []
    if aliased:
        notes.append(f"The VIFs leave out the aliased columns of {quoted(aliased)}.")
    if not design.formula.intercept and not design.levels:
        notes.append("The model has no intercept. The VIFs are those that it would have with one.")
    warn(notes)
    return Inflations(fit.formula, tuple(names), found, verdict, fit.table_kind, tuple(notes))


@dataclass(frozen=True, eq=False, repr=False)
class Inflations(Result):
    formula: str
    terms: tuple[str, ...]
    found: Inflation
    verdict: str
    kind: TableKind
    notes: tuple[str, ...] = ()

    @property
    def table_kind(self) -> TableKind:
        return self.kind

    def tidy(self) -> NativeTable:
        """`term df vif`, and `vif_per_df`, the df-th root, which the usual limits apply to."""
        df, values = self.found
        columns = {"df": df.copy(), "vif": values.copy(), "vif_per_df": self.found.per_df}
        return self._table({"term": list(self.terms), **columns})

    def glance(self) -> NativeTable:
        """The term with the largest VIF per df."""
        worst = int(np.fmax(self.found.per_df, 0.0).argmax())
        values = {"vif": self.found.vif[worst], "vif_per_df": self.found.per_df[worst]}
        return self._row(term=self.terms[worst], **values)

    def plot(self) -> "Figure":
        """Each term's VIF per df, against the two limits."""
        from leanfit.charts.inflation import inflation_dots

        return inflation_dots(self.terms, self.found.per_df, (NOTABLE_VIF, SERIOUS_VIF))

    def pictures(self) -> list[Picture]:
        return [Picture(self.plot(), "Each term's variance inflation factor, on a log scale.")]

    def blocks(self) -> list[Block]:
        df, values = self.found
        fields = [labels("Term", self.terms), counts("df", df), numbers("VIF", values, decimals=2)]
        if (df > 1).any():
            fields.append(numbers("VIF per df", self.found.per_df, decimals=2))
        title = Heading("Variance inflation", 1)
        return [title, Code(self.formula), Grid(fields), Paragraph(self.verdict)]

    def sentences(self, voice: Voice = PLAIN) -> list[Block]:
        return [Paragraph(self.verdict), Paragraph(_MEANING)]
