"""Satterthwaite's t and F tests of the fixed effects."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leanfit.design import Design
from leanfit.kernels.scores import FTest
from leanfit.numerics.arrays import Floats
from leanfit.numerics.distributions import f_upper
from leanfit.numerics.mixed.satterthwaite import Satterthwaite
from leanfit.numerics.solution import Solution
from leanfit.numerics.triangle import triangular

NO_TEST = FTest(0, np.nan, np.nan, np.nan)


@dataclass(frozen=True, eq=False)
class Wald:
    """Holds no rows. A contrast is a row with an entry for each coefficient."""

    design: Design
    solution: Solution
    sigma: float
    satterthwaite: Satterthwaite

    def df(self, contrasts: Floats) -> Floats:
        return self.satterthwaite.df(self._whitened(contrasts))

    def test(self, contrasts: Floats) -> FTest:
        """That all the contrasts, which must be independent, are zero."""
        return self._test(self._whitened(contrasts))

    def after(
        self, before: Sequence[int], tested: Sequence[int], is_sequential: bool = False
    ) -> FTest:
        """Test the terms at some positions, adjusted for others and ignoring the rest.

        The df depend a little on which contrasts state the hypothesis. These are the usual ones:
        each coefficient alone, or in a sequential table each with those that follow it.
        """
        design, solution, intercept = self.design, self.solution, self.design.formula.intercept
        columns = np.array([0] * intercept + design.columns_of([*before, *tested]), dtype=np.intp)
        order, _ = solution.triangle.eliminate(columns, intercept)
        if not len(own := np.flatnonzero(np.isin(design.owners[order], tested))):
            return NO_TEST
        shifted = solution.triangle.shifted_by(solution.shift)
        factor = triangular(shifted[:, np.append(order, solution.kept)])[own]
        block = factor[:, own]
        block = np.diag(block.diagonal()) if is_sequential else block
        contrasts = np.linalg.solve(block, factor[:, len(order) :])
        return self._test(contrasts @ solution.whitener[:, solution.kept].T)

    def _whitened(self, contrasts: Floats) -> Floats:
        return contrasts @ self.solution.covariance_root[:, self.design.columns].T

    def _test(self, whitened: Floats) -> FTest:
        df, df_error = len(whitened), self.satterthwaite.joint_df(whitened)
        along = self.solution.effects @ np.linalg.qr(whitened.T)[0] / self.sigma
        statistic = float(along @ along) / df
        return FTest(df, df_error, statistic, float(f_upper(statistic, df, df_error)))
