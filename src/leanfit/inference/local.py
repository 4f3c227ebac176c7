"""Approximate F tests between loess fits, or between one and a linear model."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from leanfit.errors import LeanfitError, quoted
from leanfit.inference.tables import BETWEEN, NESTED, TestTable, tabulated
from leanfit.kernels.smoothers import Misfit, smoother_test
from leanfit.models.fit import Fit
from leanfit.models.linear import LinearFit
from leanfit.models.local.model import LocalFit

_APPROXIMATE = "The tests are approximate, and assume that the freer fit has no bias."


def between(fits: Sequence[Fit]) -> TestTable:
    misfits = [_misfit(fit) for fit in fits]
    ranked = sorted(zip(misfits, fits, strict=True), key=lambda pair: -pair[0].df)
    for (_, small), (_, large) in pairwise(ranked):
        inner, outer = _columns_of(small), _columns_of(large)
        if not inner <= outer:
            raise LeanfitError(
                f"The simpler model reads {quoted(sorted(inner - outer))} and the other does not, "
                "so no test applies. Run `cross_validate` on each."
            )
    pairs = [sorted(pair, key=lambda each: -each.df) for pair in pairwise(misfits)]
    tests = [smoother_test(simpler, freer, ranked[-1][0]) for simpler, freer in pairs]
    df, df_error, statistic, p_value = np.array([[np.nan] * 4, *tests]).T
    columns = {
        "model": [_label(fit) for fit in fits],
        "df_residual": np.array([each.df for each in misfits]),
        "deviance": np.array([each.squares for each in misfits]),
        "df": df,
        "statistic": statistic,
        "p_value": p_value,
    }
    frames, question = [fit.frame for fit in fits], f"{BETWEEN} {_APPROXIMATE}"
    return tabulated(ranked[-1][1], NESTED, question, columns, frames=frames, df_error=df_error)


def _misfit(fit: Fit) -> Misfit:
    if isinstance(fit, LocalFit):
        return fit.misfit
    if not isinstance(fit, LinearFit):
        raise LeanfitError("A loess fit is tested only against `loess` or `lm` fits.")
    score = fit.own_score
    return Misfit(score.deviance, score.df_residual, score.df_residual)


def _label(fit: Fit) -> str:
    return (
        f"{fit.formula}, span {fit.settings.span:g}" if isinstance(fit, LocalFit) else fit.formula
    )


def _columns_of(fit: Fit) -> set[str]:
    return {name for term in fit.frame.design.formula.terms for name in term.columns}
