"""t tests: one sample, paired, Welch's and pooled, from data or from summaries."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from leanfit.classical.matched import Matched, matched, require_pairs
from leanfit.classical.outcome import Question, question, refer
from leanfit.classical.samples import Groups, independent, is_constant, read_given, require_several
from leanfit.classical.t_result import Summary, TTest, two_sample_error
from leanfit.data.polars_table import PolarsTable
from leanfit.data.sources import is_table
from leanfit.errors import LeanfitError, require_number, warn
from leanfit.numerics.references import StudentT
from leanfit.prose.effect_sizes import Measure
from leanfit.results import recorded

if TYPE_CHECKING:
    pass


@recorded
def t_test(
    x: Any = None,
    y: Any = None,
    paired: bool = False,
    equal_var: bool = False,
    mu: float = 0,
    alternative: str = "two-sided",
    alpha: float = 0.05,
    data: Any = None,
    subset: Any = None,
    *,
    mean: Any = None,
    sd: Any = None,
    n: Any = None,
) -> TTest:
    """Test one mean, or the difference of two: the first less the second.

    Args:
        x: An array, a column's name, `"y ~ group"`, or `"y ~ group | subject"` for pairs.
        y: The second array or name, or the table.
        paired: Whether each value of `x` goes with one of `y`.
        equal_var: Pool the variances. By default this is Welch's test, which does not.
        mu: The mean, or the difference, under the null hypothesis.
        alternative: `"two-sided"`, `"less"` or `"greater"`.
        alpha: The rejection level.
        data: The table, if it is not `y`.
        subset: A condition on the table's rows.
        mean: With `sd` and `n`, in place of the data: one number each, or two each.
    """
    asked, mu = question(alpha, alternative), require_number("mu", mu)
    if not (mean is None and sd is None and n is None):
        if x is not None or data is not None:
            raise LeanfitError("Give either the data or `mean`, `sd` and `n`, not both.")
        return _t_test(_given_summaries(mean, sd, n, paired), None, equal_var, mu, asked)
    if data is None and is_table(paired):  # as in ("before", "after", data)
        data, paired = paired, False
    given = read_given([x, y], data, subset)
    if paired or given.block is not None:
        pairs = require_pairs(matched(given), "`aov` with `Error()`, or `friedman_test`")
        warn(pairs.notes)
        return t_test_of(pairs, mu, asked)
    groups = independent(given)
    if groups.factor or len(groups.names) > 1:
        require_several(groups, 2, "`aov`")
    return t_test_of(groups, mu, asked, equal_var)


def t_test_of(
    samples: Groups | Matched,
    mu: float,
    asked: Question,
    equal_var: bool = False,
    centre: str = "mean",
) -> TTest:
    """The test of samples that are already read. `centre` names what the means stand for."""
    if isinstance(samples, Matched):
        differences = samples.matrix[:, 0] - samples.matrix[:, 1]
        summaries = [
            Summary("difference", len(differences), differences.mean(), differences.var(ddof=1))
        ]
        if summaries[0].variance ** 0.5 <= samples.noise:
            raise LeanfitError(
                f"The paired differences are constant, at {summaries[0].mean:.10g}, "
                "so they have no standard error."
            )
    else:
        columns = (
            samples.names,
            samples.sizes.tolist(),
            samples.means.tolist(),
            samples.variances.tolist(),
        )
        summaries = [Summary(*row) for row in zip(*columns, strict=True)]
    return _t_test(summaries, samples, equal_var, mu, asked, centre)


def _given_summaries(mean: Any, sd: Any, n: Any, paired: bool) -> list[Summary]:
    try:
        means, sds, sizes = np.broadcast_arrays(
            *(np.array(v, float, ndmin=1) for v in (mean, sd, n))
        )
    except (TypeError, ValueError):
        means = sds = sizes = np.full(1, np.nan)
    if (
        means.shape not in ((1,), (2,))
        or means.size != np.size(mean)
        or not np.isfinite([means, sds, sizes]).all()
    ):
        raise LeanfitError("`mean`, `sd` and `n` must each be one number, or two for two samples.")
    if (sds < 0).any() or (sizes % 1).any():
        raise LeanfitError("`sd` cannot be negative, and `n` must be whole.")
    if paired and len(means) == 2:
        raise LeanfitError("A paired test needs the mean and sd of the differences, as one sample.")
    names = ["x", "y"] if len(means) == 2 else ["difference" if paired else "x"]
    return [
        Summary(name, int(k), m, s**2)
        for name, k, m, s in zip(names, sizes, means, sds, strict=True)
    ]


def _t_test(
    summaries: Sequence[Summary],
    samples: Groups | Matched | None,
    equal_var: bool,
    mu: float,
    asked: Question,
    centre: str = "mean",
) -> TTest:
    _require_spread(summaries, equal_var)
    first, *others = summaries
    if not others:
        is_paired = isinstance(samples, Matched)
        title, name = (
            ("paired t test", "mean difference") if is_paired else ("one-sample t test", "mean")
        )
        estimate, variance, df, spread = (
            first.mean,
            first.variance / first.n,
            first.n - 1.0,
            first.variance,
        )
    else:
        title, name = "pooled t test" if equal_var else "Welch's t test", "difference in means"
        estimate, (variance, df, spread) = (
            first.mean - others[0].mean,
            two_sample_error(summaries, equal_var),
        )
    test = refer("t", (estimate - mu) / variance**0.5, StudentT(df), asked)
    margin = abs(test.critical_value) * variance**0.5
    measure = Measure(name, estimate, *asked.interval(estimate - margin, estimate + margin))
    if centre == "geometric mean":
        measure = Measure("ratio of geometric means", *np.exp(measure[1:]))
    return TTest(
        title=title,
        kind=PolarsTable if samples is None else samples.kind,
        question=asked,
        test=test,
        estimate=measure,
        effect=Measure("Cohen's d", (estimate - mu) / spread**0.5),
        n=sum(each.n for each in summaries),
        n_missing=0 if samples is None else samples.n_missing,
        unit="" if samples is None else samples.unit,
        notes=samples.notes if isinstance(samples, Matched) else (),
        summaries=summaries,
        samples=samples,
        is_pooled=equal_var and bool(others),
        mu=mu,
        centre=centre,
    )


def _require_spread(summaries: Sequence[Summary], equal_var: bool) -> None:
    can_borrow = equal_var and len(summaries) == 2 and sum(each.n for each in summaries) > 2
    for each in summaries:
        if each.n < (1 if can_borrow else 2):
            raise LeanfitError(f"`{each.name}` has only {each.n} value, so it has no spread.")
    if all(each.n == 1 or is_constant(each.variance**0.5, each.mean) for each in summaries):
        names = " and ".join(f"`{each.name}`" for each in summaries)
        verb = "is" if len(summaries) == 1 else "are each"
        raise LeanfitError(f"{names} {verb} constant, so there is no standard error.")
