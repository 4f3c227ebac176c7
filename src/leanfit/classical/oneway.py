"""One-way analysis of variance as a single test: Welch's, or the classical one."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.outcome import question, refer_upper
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    instead_of_means,
    mean_checks,
    standardised_residuals,
)
from leanfit.classical.sample_words import (
    drawing_of,
    several_words,
    share_sentence,
)
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.spread import equal_variance_check, pooled_f
from leanfit.classical.wording import among_several, moment_grid
from leanfit.diagnostics.finding import Finding
from leanfit.display import Block
from leanfit.errors import LeanfitError
from leanfit.inference.study import Study
from leanfit.kernels.effect_limits import share_limits
from leanfit.numerics.arrays import Floats
from leanfit.numerics.references import FisherF
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.voice import Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

USE_WELCH = "Use Welch's test, with `equal_var=False`, and then `games_howell` for the pairs."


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
        instead = instead_of_means(self.groups, "`kruskal_test`")
        found = mean_checks(self.groups, "The values within groups", instead, order)
        if self.is_pooled:
            found.append(equal_variance_check(self.groups, USE_WELCH))
        return found

    def draw(self, axes: "Axes") -> None:
        self.groups.draw(axes)

    @property
    def study(self) -> Study:
        return self.groups.study

    def effect_interval(self) -> Measure:
        name, share, _, _ = self.effect
        k = len(self.groups.names)
        return Measure(name, share, *share_limits(share, k - 1, self.n - k, self.question.tail))

    def words(self, voice: Voice) -> Words:
        whole = "the variation" + " of the logs" * self.groups.is_logged
        share = share_sentence(voice, self.effect_interval(), self.level, whole)
        return several_words(voice, self.groups, self.centre, share)

    def drawing(self) -> Drawing:
        return drawing_of(self.groups)

    def normal_values(self) -> Floats:
        return standardised_residuals(self.groups)
