"""What fits share whose misses are on the response's own scale."""

from abc import abstractmethod

import numpy as np

from leanfit.design import Frame
from leanfit.numerics.arrays import Floats, frozen


class Residuals:
    frame: Frame

    @property
    @abstractmethod
    def fitted(self) -> Floats:
        """The fitted values of the rows used."""

    @property
    def residuals(self) -> Floats:
        """The response less the fitted value, for the rows used."""
        return frozen(self.frame.response() - self.fitted)

    @property
    def weighted_residuals(self) -> Floats:
        weights = self.frame.weights
        return self.residuals if weights is None else self.residuals * np.sqrt(weights)
