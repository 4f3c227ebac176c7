"""Choose the test that suits a comparison of groups, and say why."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from leanfit.classical.chosen import Chosen
from leanfit.classical.follow_up import dunn_of, games_howell_of, tukey_of
from leanfit.classical.matched import Matched, matched
from leanfit.classical.normality import Shape, judge_shape
from leanfit.classical.oneway import oneway_of
from leanfit.classical.outcome import Question, question
from leanfit.classical.rank_groups import friedman_of, kruskal_of
from leanfit.classical.repeated import block_residuals, paired_follow_up, repeated_of
from leanfit.classical.result import HypothesisTest
from leanfit.classical.sample_checks import (
    standardised_residuals,
)
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.spread import BALANCED, levene_p
from leanfit.classical.t_tests import t_test_of
from leanfit.classical.wilcoxon import rank_sum_of, signed_rank_of
from leanfit.errors import LeanfitError, warn
from leanfit.inference.pairwise import Pairwise
from leanfit.prose.styles import p_phrase
from leanfit.results import recorded

_Samples = TypeVar("_Samples", Groups, Matched)

# Pooling variances is safe only for groups of nearly one size, and then only if nothing speaks
# against it. A lax test of variances followed by a pooled test would reject too often.
_LEVENE_DOUBT = 0.2
# Past this many groups, a table of all the pairs helps nobody.
_MOST_FOLLOWED_UP = 30


class Route(NamedTuple):
    test: HypothesisTest
    follow_up: Pairwise | None
    why: str


@recorded
def compare_groups(
    *samples: Any,
    data: Any = None,
    paired: bool = False,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
) -> Chosen:
    """Look at the design and the data, pick a test and its follow-up, and say why.

    Give `("y ~ group", data)`, `("y ~ group | subject", data)` for matched values, or a column or
    array for each group. Means are compared where the data allow it; else geometric means, if logs
    mend the shape; else ranks.
    """
    asked, given = question(alpha, alternative), read_given(samples, data, subset)
    if paired or given.block is not None:
        blocks = matched(given, as_ranks=True)
        warn(blocks.notes)
        design = "The values are matched, in {:,} sets of {:,}.".format(*blocks.matrix.shape)
        compared, scaled, why = _scale(_one_tailed_only_for_two(blocks, asked))
        route = _for_blocks(scaled, compared, asked)
        notes = blocks.notes
    else:
        groups = require_several(independent(given, as_ranks=True))
        design = f"There are {len(groups.names):,} groups, taken to be independent."
        compared, transformed, why = _scale(_one_tailed_only_for_two(groups, asked))
        route, notes = _for_groups(transformed, compared, asked), ()
    pairs = route.follow_up
    if pairs is not None and compared == "geometric means":
        pairs = pairs.as_ratios(f"geometric {pairs.subject}")
    return Chosen(route.test, pairs, compared, (design, why, route.why), notes)


def _one_tailed_only_for_two(samples: _Samples, asked: Question) -> _Samples:
    if asked.alternative != "two-sided" and len(samples.names) > 2:
        raise LeanfitError(
            f"A one-tailed test needs two groups, but there are {len(samples.names):,}."
        )
    return samples


def _scale(samples: _Samples) -> tuple[str, _Samples, str]:
    """What to compare, the samples on that scale, and why."""
    if samples.scale:
        return "ranks", samples, "The answers are ordered categories, which have ranks but no mean."
    shape = _shape(samples)
    if shape.verdict == "unchecked":
        return "means", samples, "There are too few values to judge normality, so it is assumed."
    if not shape.is_harmful:
        return "means", samples, f"As to normality, the residuals show {shape.evidence}."
    values, problem = (
        samples.matrix if isinstance(samples, Matched) else samples.values,
        f"The residuals show {shape.evidence}",
    )
    if values.min() <= 0:
        return "ranks", samples, f"{problem}, and values of zero or less rule out logs."
    logs = samples.logged()
    if (mended := _shape(logs)).is_harmful:
        return "ranks", samples, f"{problem}, and logs do not mend that."
    return "geometric means", logs, f"{problem}. Those of the logs show {mended.evidence}."


def _shape(samples: Groups | Matched) -> Shape:
    if isinstance(samples, Groups):
        return judge_shape(standardised_residuals(samples), int(samples.sizes.min()))
    residuals = block_residuals(samples)
    # The two residuals of a pair mirror each other, and together would hide any skew.
    return judge_shape(
        residuals[:, 0] if len(samples.names) == 2 else residuals.ravel(), len(residuals)
    )


def _for_groups(groups: Groups, compared: str, asked: Question) -> Route:
    alpha, centre = asked.alpha, compared.removesuffix("s")
    if len(groups.names) == 2 and compared == "ranks":
        why = "The Mann-Whitney test compares their ranks."
        return Route(rank_sum_of(groups, 0.0, asked), None, why)
    if len(groups.names) == 2:
        why = "Welch's t test holds whether or not the variances are equal."
        return Route(t_test_of(groups, 0.0, asked, centre=centre), None, why)
    test: HypothesisTest
    pairs: Callable[[Groups, float], Pairwise]
    if compared == "ranks":
        why = "The Kruskal-Wallis test compares their ranks, and Dunn's test the pairs."
        test, pairs = kruskal_of(groups, alpha), dunn_of
    else:
        is_pooled, why = _pooling(groups)
        test = oneway_of(groups, is_pooled, alpha, centre)
        pairs = tukey_of if is_pooled else games_howell_of
    return Route(test, pairs(groups, alpha) if _needs_follow_up(test, groups.names) else None, why)


def _pooling(groups: Groups) -> tuple[bool, str]:
    pooled = "the classical ANOVA and Tukey's comparisons apply"
    welch = "Welch's ANOVA and Games-Howell comparisons apply, as they pool nothing"
    if ((groups.sizes == 1) | is_constant(np.sqrt(groups.variances), groups.means)).any():
        return True, f"A group has no variance of its own, so only {pooled}."
    if (p_value := levene_p(groups)) < _LEVENE_DOUBT:
        return False, f"The variances may differ (Levene's {p_phrase(p_value)}), so {welch}."
    if groups.sizes.max() > BALANCED * groups.sizes.min():
        return (
            False,
            f"With unequal sizes, even a small difference in variance would mislead, so {welch}.",
        )
    return (
        True,
        f"The groups are alike in size, and nothing suggests unequal variances, so {pooled}.",
    )


def _for_blocks(blocks: Matched, compared: str, asked: Question) -> Route:
    alpha, centre, is_ranked = asked.alpha, compared.removesuffix("s"), compared == "ranks"
    if len(blocks.names) == 2:
        if is_ranked:
            return Route(
                signed_rank_of(blocks, 0.0, asked),
                None,
                "The signed-rank test ranks the differences.",
            )
        return Route(
            t_test_of(blocks, 0.0, asked, centre=centre),
            None,
            "The paired t test works on the differences.",
        )
    test = friedman_of(blocks, alpha) if is_ranked else repeated_of(blocks, alpha, centre)
    why = (
        "Friedman's test ranks within each set."
        if is_ranked
        else "A repeated-measures ANOVA allows for the matching."
    )
    if not _needs_follow_up(test, blocks.names):
        return Route(test, None, why)
    pair_test = signed_rank_of if is_ranked else t_test_of
    return Route(test, paired_follow_up(blocks, alpha, test, pair_test), why)


def _needs_follow_up(test: HypothesisTest, names: tuple[str, ...]) -> bool:
    return test.rejected and len(names) <= _MOST_FOLLOWED_UP
