"""What fits share that have no coefficients, and take their form from the data."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NoReturn

from leanfit.design import Frame
from leanfit.diagnostics.finding import Finding
from leanfit.diagnostics.independence import independence
from leanfit.errors import LeanfitError, quoted
from leanfit.kernels.scores import Score
from leanfit.models.checks.order import order_of
from leanfit.models.fit import Fit
from leanfit.models.prediction import Ranges
from leanfit.models.residuals import Residuals
from leanfit.numerics.arrays import Numbers


@dataclass(frozen=True, eq=False, repr=False)
class Flexible(Residuals, Fit):
    """Each variable of the formula is a predictor, however its terms combine them."""

    kind: ClassVar[str]  # such as "a tree"
    verbs: ClassVar[tuple[str, ...]] = ("cross_validate", "mcheck")
    instead: ClassVar[str] = "To choose between models, run `cross_validate` on each."

    has_terms_to_search = False

    @property
    def coefficients(self) -> NoReturn:
        raise LeanfitError(f"There are no coefficients in {self.kind}. See its `tidy()`.")

    def refusal(self, verb: str) -> str:
        if verb in self.verbs:
            return ""
        return (
            f"`{verb}` needs coefficients or a likelihood, which {self.kind} lacks. {self.instead}"
        )

    def reductions(self) -> NoReturn:
        raise LeanfitError(f"There is no table of terms for {self.kind}. {self.instead}")

    def score_at(self, rank: Numbers, deviance: Numbers) -> Score:
        self.reductions()

    def independence(self, order: object) -> Finding:
        df = self.own_score.df_residual
        return independence(self.weighted_residuals, df, order_of(self.frame, order))

    @cached_property
    def ranges(self) -> Ranges:
        return Ranges.of(self.frame)


def require_plain_predictors(frame: Frame, function: str) -> None:
    design = frame.design
    formula = design.formula
    if not formula.predictors:
        raise LeanfitError(f"`{function}` needs a predictor, as in `{formula.response} ~ x`.")
    if formula.offsets:
        raise formula.offsets[0].span.error(
            f"`{function}` takes no offset. Subtract it from the response."
        )
    for node in formula.predictors:
        if node.label in design.widths:
            raise node.span.error(
                f"{quoted([node])} has several columns. `{function}` finds curves by itself, so "
                "give it the plain variable."
            )
