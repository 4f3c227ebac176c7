"""Hand a least-squares solution to the code that reads coefficients aloud."""

from dataclasses import replace

import numpy as np

from leanfit.models.regression import Regression
from leanfit.numerics.arrays import Bools, Floats
from leanfit.numerics.blocks import Block
from leanfit.prose.reading import Estimates


def estimates_of(fit: Regression, has_sound_errors: bool = True) -> Estimates:
    """The coefficients and their covariance. After a search, their errors are not shown."""
    solution, table, columns = fit.solution, fit.coefficients, fit.frame.design.columns
    is_kept = np.isin(np.arange(len(solution.shift)), solution.kept)[columns]
    estimates = Estimates(
        np.where(is_kept, table.estimate, 0.0),
        np.sqrt(fit.dispersion) * solution.covariance_root[:, columns],
        lambda _: table.df,
        shows_errors=has_sound_errors and not fit.chosen_by,
    )

    def is_estimable(rows: Floats) -> Bools:
        full = np.zeros((len(solution.shift), len(rows)))
        full[columns] = rows.T
        return solution.is_estimable(Block(slice(None), full - np.outer(solution.shift, full[0])))

    return estimates if is_kept.all() else replace(estimates, is_estimable=is_estimable)
