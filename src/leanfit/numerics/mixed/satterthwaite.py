"""Degrees of freedom by Satterthwaite's method, as Kuznetsova and others (2017) set it out."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from leanfit.numerics.arrays import Floats, quiet
from leanfit.numerics.mixed.likelihood import Point
from leanfit.numerics.mixed.search import FLAT, natural_units
from leanfit.numerics.triangle import inverse

_DIFFERENCE = 1e-4


class Satterthwaite(NamedTuple):
    """Contrasts are rows, in coordinates where the estimates are uncorrelated with variance 1."""

    # How the estimates' covariance moves with each independent error in the variance parameters.
    slopes: Floats
    errors: Floats  # those errors, one to a row, each of variance 2
    df_error: int  # were the parameters known

    def df(self, contrasts: Floats) -> Floats:
        """For the t test of each contrast."""
        changes = [(contrasts @ slope * contrasts).sum(axis=1) for slope in self.slopes]
        return self.matched(np.square(contrasts).sum(axis=1), changes)

    @quiet
    def matched(self, variance: Floats, changes: Iterable[Floats]) -> Floats:
        """Those of a chi-square that is as uncertain as a variance that changes so."""
        doubt = sum(np.square(np.where(variance > 0, each / variance, 0.0)) for each in changes)
        return np.asarray(1 / (doubt + np.full(len(variance), 1 / self.df_error)))

    def joint_df(self, contrasts: Floats) -> float:
        """For the F test of all the contrasts, by matching its mean (Fai and Cornelius 1996)."""
        df = self.df(np.linalg.svd(contrasts, full_matrices=False)[2])
        if df.min() <= 2:
            return min(float(df.max()), 2.0)
        return float(2 + 1 / np.mean(1 / (df - 2)))


@quiet
def satterthwaite(point: Point) -> Satterthwaite:
    """By central differences. The error variance is profiled out, and adds its own df."""
    model, units, own = point.likelihood, natural_units(point), point.fixed_factor

    def measured(move: Floats) -> tuple[Floats, Floats]:
        near = model.at(point.parameters + _DIFFERENCE * move)
        factor = near.fixed_factor
        root = own[:-1, :-1] @ inverse(factor[:-1, :-1]) * (factor[-1, -1] / own[-1, -1])
        return near.gradient * units, root @ root.T

    pairs = [zip(measured(move), measured(-move), strict=True) for move in np.diag(units)]
    changes = [[(up - down) / (2 * _DIFFERENCE) for up, down in pair] for pair in pairs]
    curvature, slopes = (np.array(each) for each in zip(*changes, strict=True))
    sizes, axes = np.linalg.eigh(np.nan_to_num(curvature + curvature.T) / 2)
    is_curved = sizes > FLAT * max(sizes[-1], 1.0)
    errors = (axes[:, is_curved] / np.sqrt(sizes[is_curved])).T
    return Satterthwaite(np.tensordot(errors, slopes, 1), errors * units, model.df)
