"""How well a model fits, and every criterion and test that follows from that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from leanfit.numerics.arrays import Numbers
from leanfit.numerics.distributions import chisq_upper, f_upper


@dataclass(frozen=True)
class Score:
    """The fit of one model, or of many when the measures are arrays."""

    rank: Numbers
    deviance: Numbers
    log_lik: Numbers
    n: Numbers
    null_deviance: Numbers
    intercept: bool
    other_parameters: int = 1  # estimated beside the coefficients, such as the error variance
    known_dispersion: bool = False
    # Without a likelihood, `log_lik` is the quasi-likelihood at the maximal model's dispersion.
    is_quasi: bool = False
    held_out: Numbers = np.nan  # the deviance under cross-validation, if a search asked for it

    # The fields that differ from model to model.
    measures: ClassVar[tuple[str, ...]] = (
        *("rank", "deviance", "log_lik"),
        *("n", "null_deviance", "held_out"),
    )

    @staticmethod
    def stack(scores: Sequence["Score"]) -> "Score":
        """Several scores as one."""
        arrays: dict[str, Any] = {
            name: np.array([getattr(s, name) for s in scores]) for name in scores[0].measures
        }
        ndim = arrays["deviance"].ndim
        arrays = {name: a.reshape(a.shape + (1,) * (ndim - a.ndim)) for name, a in arrays.items()}
        return replace(scores[0], **arrays)

    def __getitem__(self, index: Any) -> "Score":
        shape, parts = np.shape(self.deviance), {}
        for name in self.measures:
            if isinstance(value := getattr(self, name), np.ndarray):
                parts[name] = (value if value.shape == shape else np.broadcast_to(value, shape))[
                    index
                ]
        return replace(self, **parts)

    @property
    def df_residual(self) -> Numbers:
        return self.n - self.rank

    @property
    def is_perfect(self) -> Numbers:
        """Whether the likelihood is unbounded. `log_lik` then only serves to rank such fits."""
        return (self.deviance == 0) & (not self.known_dispersion)

    @property
    def has_likelihood(self) -> Numbers:
        """Whether the likelihood and its criteria can be shown as this model's own."""
        return np.logical_not(self.is_perfect | self.is_quasi)

    @property
    def test_name(self) -> str:
        return "Chi-square" if self.known_dispersion else "F"

    @property
    def n_parameters(self) -> Numbers:
        return self.rank + self.other_parameters

    @property
    def aic(self) -> Numbers:
        return 2 * (self.n_parameters - self.log_lik)

    @property
    def aicc(self) -> Numbers:
        k = self.n_parameters
        return self.aic + ratio(2 * k * (k + 1), self.n - k - 1)

    @property
    def bic(self) -> Numbers:
        return np.log(self.n) * self.n_parameters - 2 * self.log_lik

    @property
    def mean_deviance(self) -> Numbers:
        return ratio(self.deviance, self.df_residual)

    @property
    def sigma(self) -> Numbers:
        return np.sqrt(self.mean_deviance)

    @property
    def r_squared(self) -> Numbers:
        is_null = self.rank == self.intercept  # exactly zero then, whatever the round-off
        return (1 - ratio(self.deviance, self.null_deviance)) * np.logical_not(is_null) + 0.0

    @property
    def adj_r_squared(self) -> Numbers:
        return 1 - (1 - self.r_squared) * ratio(self.n - self.intercept, self.df_residual)

    @property
    def floor(self) -> Numbers:
        """The least deviance that any model within this one can have."""
        return self.deviance

    def own_test(self, other: "Score") -> "Test | None":
        """The test against a nested model, for a kind that does not compare deviances."""
        return None

    def error_df(self, other: "Score") -> "Numbers | None":
        """The second df of that test, if it is an F whose df are not the residuals'."""
        return None

    def cp(self, dispersion: Numbers) -> Numbers:
        """Mallows' Cp, given the dispersion of the maximal model."""
        return ratio(self.deviance, dispersion) - self.n + 2 * self.rank


class Test(NamedTuple):
    df: Numbers
    statistic: Numbers
    p_value: Numbers


class FTest(NamedTuple):
    """One F test, whose second df are its own."""

    df: float
    df_error: float
    statistic: float
    p_value: float


def ratio(top: Numbers, bottom: Numbers) -> Numbers:
    """A quotient, or NaN where the divisor is not positive."""
    if isinstance(bottom, np.ndarray):
        return (top / np.where(bottom > 0, bottom, np.nan))[()]
    return top / (bottom if bottom > 0 else np.nan)


def reduction_test(
    reduction: Numbers, df: Numbers, dispersion: Numbers, df_residual: Numbers | None
) -> Test:
    """Test a fall in deviance: by F, or by chi-square where `df_residual` is None."""
    scaled = ratio(np.maximum(reduction, 0), np.where(df > 0, dispersion, 0))
    if df_residual is None:
        return Test(df, scaled, chisq_upper(scaled, df))
    statistic = ratio(scaled, df)
    return Test(df, statistic, f_upper(statistic, df, df_residual))


def nested_test(one: Score, other: Score) -> Test:
    """Test the smaller of two nested models against the larger, whichever comes first."""
    if (test := one.own_test(other)) is not None:
        return test
    df = np.abs(one.rank - other.rank)
    if one.known_dispersion:
        return reduction_test(
            2 * np.sign(one.rank - other.rank) * (one.log_lik - other.log_lik), df, 1.0, None
        )
    reduction = np.sign(one.rank - other.rank) * (other.deviance - one.deviance)
    df_residual = np.minimum(one.df_residual, other.df_residual)
    dispersion = np.where(one.rank > other.rank, one.mean_deviance, other.mean_deviance)
    return reduction_test(reduction, df, dispersion, df_residual)


def gaussian_log_lik(rss: Numbers, n: Numbers, log_weights: Numbers) -> Numbers:
    """The maximised likelihood of a least-squares fit, given the sum of the weights' logs."""
    return 0.5 * (log_weights - n * (np.log(rss * (2 * np.pi / n)) + 1))
