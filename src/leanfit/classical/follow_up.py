"""Which groups differ, once a test of several has found that some do."""

from functools import partial
from typing import Any

import numpy as np

from leanfit.classical.oneway import oneway_of
from leanfit.classical.outcome import question
from leanfit.classical.rank_groups import kruskal_of
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.errors import LeanfitError
from leanfit.inference.pairwise import Pairwise, holm, pairs, range_columns
from leanfit.numerics.arrays import Floats
from leanfit.numerics.ranks import midranks
from leanfit.numerics.references import Normal
from leanfit.results import recorded


@recorded
def games_howell(
    *samples: Any, data: Any = None, alpha: float = 0.05, subset: Any = None
) -> Pairwise:
    """Compare each pair of means, where every group has its own variance.

    Give `("y ~ group", data)`, or one array for each group. This follows Welch's one-way test.
    """
    groups = require_several(independent(read_given(samples, data, subset)))
    return games_howell_of(groups, question(alpha).alpha)


@recorded
def dunn_test(
    *samples: Any,
    data: Any = None,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    subset: Any = None,
) -> Pairwise:
    """Compare each pair of groups by their mean ranks, with Holm's p-values.

    Give `("y ~ group", data)`, or one array for each group. This follows `kruskal_test`. For the
    pair B-A, `alternative="greater"` is that B ranks higher.
    """
    groups = require_several(independent(read_given(samples, data, subset), as_ranks=True))
    return dunn_of(groups, *question(alpha, alternative))


def games_howell_of(groups: Groups, alpha: float) -> Pairwise:
    if (is_flat := _flat(groups)).any():
        raise LeanfitError(
            f"Group `{groups.names[is_flat.argmax()]}` is constant or has one value, so it has no "
            "variance to judge its mean by. Leave it out with `subset`."
        )
    (first, second), variances = pairs(len(groups.names)), groups.variances / groups.sizes
    total = variances[first] + variances[second]
    doubt = sum((variances[n] / total) ** 2 / (groups.sizes[n] - 1) for n in (first, second))
    return _of_means(groups, False, np.sqrt(total), 1 / doubt, alpha)


def tukey_of(groups: Groups, alpha: float) -> Pairwise:
    if _flat(groups).all():
        raise LeanfitError(
            "Every group is constant or has one value, so there is no variance to judge means by."
        )
    (first, second), df = pairs(len(groups.names)), len(groups.values) - len(groups.names)
    variances = groups.residuals @ groups.residuals / df / groups.sizes
    std_error = np.sqrt(variances[first] + variances[second])
    return _of_means(groups, True, std_error, df, alpha)


def dunn_of(groups: Groups, alpha: float, alternative: str = "two-sided") -> Pairwise:
    n, ranks = len(groups.values), midranks(groups.values)
    if np.ptp(ranks.values) == 0:
        raise LeanfitError("The values are constant, so ranks say nothing.")
    (first, second), means = pairs(len(groups.names)), groups.sums(ranks.values) / groups.sizes
    variances = (n**3 - n - ranks.ties) / (12 * (n - 1)) / groups.sizes
    estimate, absent = means[second] - means[first], np.full(len(first), np.nan)
    z = estimate / np.sqrt(variances[first] + variances[second])
    toward = {"two-sided": np.abs(z), "greater": z, "less": -z}[alternative]
    p = Normal().above(toward) * (2 if alternative == "two-sided" else 1)
    return Pairwise(
        title="Dunn's test with Holm's adjustment",
        kind=groups.kind,
        subject=f"mean rank of {groups.subject}" if groups.response else "mean rank",
        levels=groups.names,
        centres=means,
        columns={
            "estimate": estimate,
            "conf_low": absent,
            "conf_high": absent,
            "statistic": z,
            "p_value": holm(p),
        },
        alpha=alpha,
        study=groups.study,
        basis=partial(kruskal_of, groups, alpha),
        factor=groups.factor_name,
        symbol="z",
        alternative=alternative,
    )


def _flat(groups: Groups) -> Any:
    return (groups.sizes == 1) | is_constant(np.sqrt(groups.variances), groups.means)


def _of_means(
    groups: Groups, is_pooled: bool, std_error: Floats, df: Any, alpha: float
) -> Pairwise:
    first, second = pairs(count := len(groups.names))
    estimate = groups.means[second] - groups.means[first]
    return Pairwise(
        title="Tukey's comparisons" if is_pooled else "Games-Howell comparisons",
        kind=groups.kind,
        subject=f"mean {groups.subject}",
        levels=groups.names,
        centres=groups.means,
        columns=range_columns(estimate, std_error, count, df, alpha),
        alpha=alpha,
        study=groups.study,
        basis=partial(oneway_of, groups, is_pooled, alpha),
        factor=groups.factor_name,
    )
