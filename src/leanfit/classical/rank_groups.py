"""Rank tests of several groups: Kruskal and Wallis's, and Friedman's for blocks."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.matched import Matched, matched
from leanfit.classical.outcome import question, refer_upper
from leanfit.classical.result import Drawing, Hypotheses, HypothesisTest, Words
from leanfit.classical.sample_checks import (
    INDEPENDENCE,
    sequence_check,
)
from leanfit.classical.sample_words import (
    drawing_of,
    several_words,
    share_sentence,
)
from leanfit.classical.samples import Groups, independent, read_given, require_several
from leanfit.classical.spread import equal_variance_check
from leanfit.classical.wording import group_grid
from leanfit.diagnostics.finding import Finding, Limits
from leanfit.display import Block, Grid
from leanfit.errors import LeanfitError, counted, warn
from leanfit.inference.study import Study
from leanfit.kernels.effect_limits import share_limits
from leanfit.numerics.arrays import Floats
from leanfit.numerics.ranks import midranks
from leanfit.numerics.references import ChiSquare
from leanfit.prose.effect_sizes import Measure
from leanfit.prose.voice import Voice
from leanfit.results import recorded

if TYPE_CHECKING:
    from matplotlib.axes import Axes

RANK_CAVEAT = (
    "Ranks show which values tend to be higher. They say nothing of means, and they speak of "
    "medians only if the samples have the same shape."
)
_FEWEST_FOR_CHI_SQUARE = 5


@recorded
def kruskal_test(
    *samples: Any, data: Any = None, alpha: float = 0.05, subset: Any = None
) -> "RankTest":
    """Test whether groups rank alike: `("y ~ group", data)`, or one array for each.

    The values may be an ordered factor. `dunn_test` then says which groups differ.
    """
    return kruskal_of(
        require_several(independent(read_given(samples, data, subset), as_ranks=True)), alpha
    )


@recorded
def friedman_test(
    *samples: Any, data: Any = None, alpha: float = 0.05, subset: Any = None
) -> "RankTest":
    """Test whether treatments rank alike within blocks.

    Give `("y ~ treatment | block", data)`, or a column or array for each treatment.
    """
    blocks = matched(read_given(samples, data, subset), as_ranks=True)
    warn(blocks.notes)
    return friedman_of(blocks, alpha)


def kruskal_of(groups: Groups, alpha: float) -> "RankTest":
    n, ranks = len(groups.values), midranks(groups.values)
    spread = (n**3 - n - ranks.ties) / 12
    between = (groups.sums(ranks.values - (n + 1) / 2) ** 2 / groups.sizes).sum()
    return _result(
        "Kruskal-Wallis test", "H", "epsilon²", groups, ranks.values, between, spread, n - 1, alpha
    )


def friedman_of(blocks: Matched, alpha: float) -> "RankTest":
    (n, k), ranks = blocks.matrix.shape, midranks(blocks.matrix)
    spread = (n * (k**3 - k) - ranks.ties) / 12
    between = ((ranks.values.sum(axis=0) - n * (k + 1) / 2) ** 2).sum() / n
    return _result(
        "Friedman test",
        "chi-square",
        "Kendall's W",
        blocks,
        ranks.values,
        between,
        spread,
        n * (k - 1),
        alpha,
    )


def _result(
    title: str,
    symbol: str,
    effect: str,
    samples: Groups | Matched,
    ranks: Floats,
    between: float,
    spread: float,
    df_total: int,
    alpha: float,
) -> "RankTest":
    """Both statistics are the share of the ranks' variation that lies between groups, scaled."""
    if spread <= 1e-9 * len(ranks) ** 2:
        where = " within every block" if isinstance(samples, Matched) else ""
        raise LeanfitError(f"The values are constant{where}, so ranks say nothing.")
    asked, share = question(alpha), between / spread
    return RankTest(
        title=title,
        kind=samples.kind,
        question=asked,
        test=refer_upper(symbol, df_total * share, ChiSquare(len(samples.names) - 1), asked.alpha),
        effect=Measure(effect, share),
        n=len(ranks),
        n_missing=samples.n_missing,
        unit=samples.unit,
        notes=samples.notes if isinstance(samples, Matched) else (),
        samples=samples,
        ranks=ranks,
    )


def rank_grid(groups: Groups, ranks: Floats) -> Grid:
    grid = group_grid(
        groups, {"Median": groups.medians, "Mean rank": groups.sums(ranks) / groups.sizes}
    )
    key = ", ".join(f"{n} = {level}" for n, level in enumerate(groups.scale, 1))
    return Grid(grid.fields, grid.caption, f"{grid.footnote} {key}".strip())


def same_shape_check(groups: Groups) -> Finding:
    """A rank test stays a fair guide to which values are higher, so this never fails outright."""
    advice = "Read the result as about which values tend to be higher, and not about medians."
    found = equal_variance_check(groups, advice, Limits(2, np.inf))
    return found._replace(
        check="equal_spread", verdict="doubtful" if found.is_concern else found.verdict
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RankTest(HypothesisTest):
    samples: Groups | Matched
    ranks: Floats

    def hypotheses(self) -> Hypotheses:
        groups = self._groups
        subject = f"values of `{groups.response}`" if groups.response else "values"
        within = " within blocks" if isinstance(self.samples, Matched) else ""
        return Hypotheses(
            f"{subject}{within} have the same distribution for all of {groups.collective}",
            f"{subject}{within} rank higher for some of {groups.collective} than for others",
        )

    def details(self) -> list[Block]:
        return [rank_grid(self._groups, self.ranks.T.ravel())]

    def findings(self, order: Any = None) -> list[Finding]:
        is_blocked, fewest = isinstance(self.samples, Matched), int(self._groups.sizes.min())
        size = (
            f"There are {counted(fewest, 'block')}."
            if is_blocked
            else f"The smallest group has {counted(fewest, 'value')}."
        )
        enough = Finding("sample_size", "ok", size)
        if fewest < _FEWEST_FOR_CHI_SQUARE:
            advice = "With so few values the approximation is rough, so doubt a borderline result."
            enough = enough._replace(verdict="doubtful", advice=advice)
        if isinstance(self.samples, Matched):
            return [INDEPENDENCE, enough]
        ranks = self.samples.with_values(self.ranks)
        return [sequence_check(ranks, order), enough, same_shape_check(self.samples)]

    @property
    def study(self) -> Study:
        return self.samples.study

    def effect_interval(self) -> Measure:
        """Each effect size is an eta² of the ranks, and borrows its interval."""
        name, share, _, _ = self.effect
        df = len(self.samples.names) - 1
        df_error = df * (self.n - 1) if isinstance(self.samples, Matched) else self.n - df - 1
        return Measure(name, share, *share_limits(share, df, df_error, self.question.tail))

    def words(self, voice: Voice) -> Words:
        whole = "the variation in rank" + " within blocks" * isinstance(self.samples, Matched)
        share = share_sentence(voice, self.effect_interval(), self.level, whole)
        return several_words(voice, self._groups, "median", share)

    def drawing(self) -> Drawing:
        return drawing_of(self.samples)

    def caveat(self) -> str:
        return RANK_CAVEAT

    def draw(self, axes: "Axes") -> None:
        self.samples.draw(axes)

    @property
    def _groups(self) -> Groups:
        return self.samples.groups if isinstance(self.samples, Matched) else self.samples
