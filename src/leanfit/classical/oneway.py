"""One-way analysis of variance as a single test: Welch's, or the classical one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.normality import normality_check, standardised_residuals
from leanfit.classical.outcome import Measure, question, refer_upper
from leanfit.classical.result import Hypotheses, HypothesisTest
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.spread import equal_variance_check, pooled_f
from leanfit.classical.wording import INDEPENDENCE, among_several, moment_grid
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block
from leanfit.errors import LeanfitError
from leanfit.numerics.references import FisherF
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@recorded
def oneway_test(
    *samples: Any,
    data: Any = None,
    equal_var: bool = False,
    alpha: float = 0.05,
    subset: Any = None,
) -> "OneWayTest":
    """Test whether several means are equal: `("y ~ group", data)`, or one array for each.

    By default this is Welch's test, which allows each group its own variance.
    """
    groups = require_several(independent(read_given(samples, data, subset)))
    return oneway_of(groups, equal_var, question(alpha).alpha)


def oneway_of(groups: Groups, equal_var: bool, alpha: float, centre: str = "mean") -> "OneWayTest":
    is_flat = (groups.sizes == 1) | is_constant(np.sqrt(groups.variances), groups.means)
    if is_flat.all() or (is_flat.any() and not equal_var):
        raise LeanfitError(
            f"Group `{groups.names[is_flat.argmax()]}` is constant or has one value, "
            "so it has no variance to judge its mean by."
        )
    statistic, reference, share = pooled_f(groups)
    if not equal_var:
        statistic, reference = _welch(groups)
    return OneWayTest(
        title="one-way ANOVA" if equal_var else "Welch's one-way ANOVA",
        kind=groups.kind,
        question=question(alpha),
        test=refer_upper("F", statistic, reference, alpha),
        effect=Measure("eta²", share),
        n=len(groups.values),
        n_missing=groups.n_missing,
        unit=groups.unit,
        groups=groups,
        is_pooled=equal_var,
        centre=centre,
    )


def _welch(groups: Groups) -> tuple[float, FisherF]:
    """Welch (1951): each mean is weighted by its own precision."""
    k, precision, means = (
        len(groups.names),
        groups.sizes / groups.variances,
        groups.means - groups.means[0],
    )
    shares = precision / precision.sum()
    between = precision @ (means - shares @ means) ** 2 / (k - 1)
    doubt = ((1 - shares) ** 2 / (groups.sizes - 1)).sum() / (k * k - 1)
    return between / (1 + 2 * (k - 2) * doubt), FisherF(k - 1, 1 / (3 * doubt))


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class OneWayTest(HypothesisTest):
    groups: Groups
    is_pooled: bool
    centre: str

    def hypotheses(self) -> Hypotheses:
        return among_several(self.centre, self.groups.response, self.groups.collective)

    def details(self) -> list[Block]:
        return [moment_grid(self.groups)]

    def findings(self, order: Any = None) -> list[Finding]:
        residuals = standardised_residuals(self.groups)
        found = [
            INDEPENDENCE,
            normality_check(residuals, "the values", int(self.groups.sizes.min())),
        ]
        if self.is_pooled:
            found.append(equal_variance_check(self.groups, "Use Welch's test: `equal_var=False`."))
        return found

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)
